"""Arrays in files: safetensors, with a JSON header of ours and a checksum. Internal."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from .errors import MorpionError, brief
from .files import FilePath, naming, write_file

_FORMATS = {"search": 3, "value model": 2, "value checkpoint": 2}  # The newest, if it is not 1.
MAX_BYTES = 500_000_000
MAX_HEADER_BYTES = 99_000_000  # safetensors allows 100 MB, with its list of the tensors.
Arrays = dict[str, np.ndarray]
Header = dict[str, Any]
Checksum = Callable[[Arrays, Header], str]
# Release 0.1.0 wrote these kinds with no checksum. The others go to kernels, which check no
# bounds, so they must have one.
_ONCE_UNCHECKED = ("network", "checkpoint", "value model", "agent")


def sha256(arrays: Arrays, header: Header) -> str:
    return hashlib.sha256(json.dumps(header).encode() + safetensors.numpy.save(arrays)).hexdigest()


def write_arrays(
    path: FilePath, kind: str, arrays: Arrays, header: Header, checksum: Checksum = sha256
) -> None:
    header = {"kind": kind, "format": _FORMATS.get(kind, 1), **header}
    header["sha256"] = checksum(arrays, header)
    with naming(path):  # What could not be read back must not replace what can.
        size = len(json.dumps(text := json.dumps(header)))
        if size > MAX_HEADER_BYTES:
            raise MorpionError(f"its header would pass the limit of {MAX_HEADER_BYTES:,} bytes")
        if size + sum(array.nbytes for array in arrays.values()) > MAX_BYTES:
            raise MorpionError(f"it would be larger than the limit of {MAX_BYTES:,} bytes")
    write_file(path, safetensors.numpy.save(arrays, {"morpion": text}))


def read_arrays(
    path: FilePath, kind: str | None, checksum: Checksum = sha256, framework: str = "np"
) -> tuple[dict[str, Any], Header]:
    """The arrays, as numpy's ("np") or torch's ("pt"), and the header. None is any kind."""
    with naming(path):
        if Path(path).stat().st_size > MAX_BYTES:
            raise MorpionError(f"the file is larger than the limit of {MAX_BYTES:,} bytes")
        try:
            with safetensors.safe_open(path, framework) as file:
                header = json.loads((file.metadata() or {}).get("morpion", "{}"))
                found = header.get("kind") if isinstance(header, dict) else None
                kind = kind or str(found or "model")
                ours = found == kind
                arrays = {name: file.get_tensor(name) for name in file.keys() if ours}  # noqa: SIM118
        except (safetensors.SafetensorError, ValueError, TypeError, RecursionError) as error:
            raise MorpionError(f"not a whole safetensors file, or damaged ({error})") from None
        if not (kind and ours):
            raise MorpionError(f"not a {kind} saved by morpion_lib")
        if header.get("format") not in range(1, _FORMATS.get(kind, 1) + 1):
            raise MorpionError(f"format {brief(header.get('format'))} needs a newer morpion_lib")
        if "sha256" in header or kind not in _ONCE_UNCHECKED:
            plain = {name: np.asarray(array) for name, array in arrays.items()}
            if header.pop("sha256", None) != checksum(plain, header):
                raise MorpionError(
                    "damaged, or from another run (its checksum does not match): "
                    "restore it, or delete it to start again"
                )
    return arrays, header
