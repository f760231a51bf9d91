"""Networks in files: safetensors, with the architecture and the training in the header."""

import hashlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch

from ..core.rules import variant_name
from ..util import paths
from ..util.errors import MorpionError
from ..util.files import FilePath, naming
from ..util.tensors import Arrays, Header, read_arrays, write_arrays
from .networks import GridNet

__all__ = ["find_network", "fingerprint", "load_network", "save_network"]

_Network = TypeVar("_Network", bound=torch.nn.Module)


def save_network(network: GridNet, path: FilePath) -> None:
    """Write the weights, `network.architecture` and `network.provenance`, atomically."""
    header = {"architecture": network.architecture, "provenance": network.provenance}
    write_arrays(path, "network", as_arrays(network.state_dict()), header)


def load_network(path: FilePath) -> GridNet:
    return read_module(path, "network", lambda header: GridNet(**header["architecture"]))[0]


def find_network(name: str = "counting", variant: str = "5T", *folders: Path) -> GridNet:
    """A network that the notebooks trained for `variant`: from a run's folder, or the default."""
    variant = variant_name(variant)
    for path in paths.find_model(name, variant, *folders):
        if trained_for(network := load_network(path)) == variant:
            return network
    raise MorpionError(
        f"no {name} network is trained for {variant}: "
        f"`morpion run 03 04 -p variant {variant}` trains one"
    )


def trained_for(network: GridNet) -> str | None:
    """The variant that a notebook trained the network on."""
    return network.provenance.get("parameters", {}).get("variant")


def fingerprint(network: torch.nn.Module) -> str:
    """A short digest of the weights, to tie a result to the network that gave it."""
    values = b"".join(array.tobytes() for array in as_arrays(network.state_dict()).values())
    return hashlib.sha256(values).hexdigest()[:12]


def read_module(
    path: FilePath, kind: str, build: Callable[[Header], _Network]
) -> tuple[_Network, Header]:
    """A file's weights and provenance, in the module that `build` makes from its header."""
    tensors, header = read_arrays(path, kind, framework="pt")
    with naming(path):
        try:
            network = build(header)
            network.load_state_dict(tensors)
            network.provenance = dict(header["provenance"])  # type: ignore[assignment]
        except (KeyError, TypeError, RuntimeError):
            raise MorpionError("the weights do not fit the architecture in the header") from None
        if not all(value.isfinite().all() for value in tensors.values()):
            raise MorpionError("some weights are not finite numbers")
    return network.eval(), header


def as_arrays(tensors: Mapping[str, Any]) -> Arrays:
    """numpy has no bfloat16, so that is widened."""
    return {
        name: np.array(
            (each.float() if each.dtype == torch.bfloat16 else each).cpu().numpy(), order="C"
        )
        for name, each in tensors.items()
    }


def as_tensors(arrays: Arrays, device: torch.device) -> dict[str, torch.Tensor]:
    return {name: torch.tensor(array, device=device) for name, array in arrays.items()}


def training_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
