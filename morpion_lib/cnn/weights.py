"""Networks in files: safetensors, with the architecture and the training in the header."""

import copy
import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..core.rules import variant_name
from ..util import paths
from ..util.arguments import checked
from ..util.errors import MorpionError, brief
from ..util.files import FilePath, naming
from ..util.machine import has_bfloat16
from ..util.tensors import Arrays, Header, read_arrays, write_arrays
from .line_net import LineNet
from .move_net import MoveNet
from .networks import GridNet, is_plain

_COMPILED = "_orig_mod"  # Where `torch.compile` keeps the module that it wraps.


@checked
def save_network(network: torch.nn.Module, path: FilePath) -> None:
    """Write any module's weights and provenance, and the architecture of ours, atomically."""
    network = getattr(network, _COMPILED, network)
    is_ours = any(is_plain(network, kind) for kind in (GridNet, LineNet, MoveNet))
    write_module(path, "network", network, is_ours, {})


@checked
def load_network(path: FilePath, into: Any = None) -> Any:
    """One of ours; or `into`, a module of the kind that was saved, with the file's weights."""
    return read_module(path, "network", _build, into)[0]


def _build(header: Header) -> torch.nn.Module:
    architecture = header["architecture"]
    if "rounds" in architecture:
        return LineNet(**architecture)
    return MoveNet(**architecture) if "dilations" in architecture else GridNet(**architecture)


def load_for(variant: str, path: FilePath) -> Any:
    """`load_network`, but one that was trained for another variant is refused."""
    network, variant = load_network(path), variant_name(variant)
    if trained_for(network) not in (None, variant):
        with naming(path):
            raise MorpionError(f"trained for {trained_for(network)}, but the variant is {variant}")
    return network


@checked
def find_network(name: str = "counting", variant: str = "5T", *folders: Path) -> Any:
    """A network that the notebooks trained for `variant`: from a run's folder, or the default."""
    return load_network(network_file(name, variant, *folders))


def network_file(name: str, variant: str, *folders: Path) -> Path:
    variant = variant_name(variant)
    for path in paths.find_model(name, variant, *folders):
        if trained_for(load_network(path)) == variant:
            return path
    notebooks = "10 11" if name == "image_player" else "03 04"
    raise MorpionError(
        f"no {name} network is trained for {variant}: "
        f"`morpion run {notebooks} -p variant {variant}` trains one"
    )


def trained_for(network: GridNet) -> str | None:
    """The variant that a notebook trained the network on."""
    return network.provenance.get("parameters", {}).get("variant")


@checked
def fingerprint(network: torch.nn.Module) -> str:
    """A short digest of the weights, to tie a result to the network that gave it."""
    values = b"".join(array.tobytes() for array in as_arrays(network.state_dict()).values())
    return hashlib.sha256(values).hexdigest()[:12]


def write_module(path: FilePath, kind: str, network: Any, is_ours: bool, header: Header) -> None:
    """No code is stored, so a module that we cannot build again is only named."""
    if is_ours:
        header = header | {"architecture": network.architecture}
    else:
        header = header | {"module": type(network).__name__}
    header["provenance"] = getattr(network, "provenance", {})
    write_arrays(path, kind, as_arrays(_uncompiled(network.state_dict())), header)


def read_module(
    path: FilePath, kind: str, build: Callable[[Header], Any], into: Any
) -> tuple[Any, Header]:
    """A file's weights and provenance, in `into`, or in what `build` makes from its header."""
    tensors, header = read_arrays(path, kind, framework="pt")
    with naming(path):
        if into is None and "module" in header:
            raise MorpionError(
                f"it holds the weights of a {brief(header['module'])} of your own, and no code: "
                "give a module of that kind as `into`"
            )
        if into is None and not all(value.isfinite().all() for value in tensors.values()):
            raise MorpionError("some weights are not finite numbers")
        try:
            network = build(header) if into is None else into
            _load_weights(network, tensors)
            network.provenance = dict(header["provenance"])
        except (KeyError, TypeError, RuntimeError) as error:
            wanted = "architecture in the header" if into is None else "module given"
            cause = " ".join(str(error).split())[:300]
            raise MorpionError(f"the weights do not fit the {wanted} ({cause})") from None
    return network.eval(), header


def _uncompiled(state: Mapping[str, Any]) -> dict[str, Any]:
    return {name.replace(f"{_COMPILED}.", ""): value for name, value in state.items()}


def _load_weights(network: torch.nn.Module, tensors: Mapping[str, Any]) -> None:
    """Weights that do not fit leave the module as it was."""
    before = copy.deepcopy(network.state_dict())
    names = dict(zip(_uncompiled(before), before, strict=True))
    try:
        network.load_state_dict({names.get(n, n): each for n, each in _uncompiled(tensors).items()})
    except RuntimeError:
        with suppress(RuntimeError):  # A lazy layer cannot go back to having no weights.
            network.load_state_dict(before)
        raise


def as_arrays(tensors: Mapping[str, Any]) -> Arrays:
    """numpy has no bfloat16, so that is widened."""
    arrays = {}
    for name, each in tensors.items():
        try:
            wide = each.float() if each.dtype == torch.bfloat16 else each
            arrays[name] = np.array(wide.cpu().numpy(), order="C")
        except (AttributeError, TypeError, ValueError):
            raise MorpionError(f"the module's {name} is no plain tensor: {brief(each)}") from None
    return arrays


def as_tensors(arrays: Arrays, device: torch.device) -> dict[str, torch.Tensor]:
    return {name: torch.tensor(array, device=device) for name, array in arrays.items()}


def training_device() -> torch.device:
    """The one that MORPION_DEVICE names, or else a GPU if there is one."""
    if asked := os.environ.get("MORPION_DEVICE"):
        try:
            return torch.empty(0, device=asked.strip().lower()).device
        except (RuntimeError, AssertionError):
            raise MorpionError(
                f"MORPION_DEVICE is {brief(asked)}, which torch cannot use"
            ) from None
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


@contextmanager
def one_thread_if(is_quicker: bool) -> Iterator[None]:
    usual = torch.get_num_threads()
    torch.set_num_threads(1 if is_quicker else usual)
    try:
        yield
    finally:
        torch.set_num_threads(usual)


def mixed_precision() -> torch.autocast:
    """A context in which networks compute in bfloat16, where that is quicker."""
    device = training_device().type
    is_quicker = has_bfloat16() if device == "cpu" else device == "cuda"
    return torch.autocast(device, torch.bfloat16, enabled=is_quicker)
