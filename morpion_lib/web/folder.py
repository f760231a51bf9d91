"""Writing an export without replacing any file but those of an earlier one. Internal."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..util.errors import MorpionError
from ..util.files import naming, read_bytes, write_file

_LIST = "morpion-export.txt"  # A digest and a name for each file that an export has written.
_MAX_BYTES = 500_000_000


def refuse_others_files(folder: Path, names: Iterable[str]) -> None:
    ours = _earlier(folder)
    for name in names:
        if os.path.lexists(path := folder / name) and _line(name, _content(path)) not in ours:
            raise MorpionError(
                f"{path} is not from an earlier export, or has been edited: "
                "move it, or choose another folder"
            )


def write(folder: Path, content: Mapping[str, bytes]) -> None:
    refuse_others_files(folder, content)
    lines = _earlier(folder) | {_line(name, each) for name, each in content.items()}
    write_file(folder / _LIST, "\n".join(sorted(lines)) + "\n")  # First, in case of Ctrl-C.
    for name in sorted(content, key=lambda name: name.endswith(".html")):
        write_file(folder / name, content[name])


def _earlier(folder: Path) -> set[str]:
    if os.path.exists(folder / _LIST):
        return set(_content(folder / _LIST).decode(errors="replace").splitlines())
    return set()


def _content(path: Path) -> bytes:
    with naming(path):
        return read_bytes(path, _MAX_BYTES)


def _line(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}  {name}"
