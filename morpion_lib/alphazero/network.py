"""The residual network that gives a position's value and a logit for each move."""

from typing import Any

import numpy as np
import torch
from torch import nn

from ..cnn.networks import copy_of
from ..util.errors import whole_number
from ..util.machine import has_bfloat16
from .connect import Connect


class ResidualNet(nn.Module):
    """From (n, planes, rows, columns) to logits (n, moves) and values (n,)."""

    def __init__(self, game: Connect, channels: int = 32, blocks: int = 4) -> None:
        super().__init__()
        self.architecture = {
            "channels": whole_number("channels", channels, 1, 256),
            "blocks": whole_number("blocks", blocks, 0, 40),
        }
        self.provenance: dict[str, Any] = {}  # How it was trained.

        def layer(inputs: int) -> nn.Conv2d:
            return nn.Conv2d(inputs, channels, 3, padding=1)

        self.first = layer(game.shape[0])
        self.blocks = nn.ModuleList(
            nn.Sequential(layer(channels), nn.ReLU(inplace=True), layer(channels))
            for _ in range(blocks)
        )
        self.policy = nn.Conv2d(channels, 1, 1)
        self.value = nn.Sequential(nn.Linear(2 * channels, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, planes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        cells = self.first(planes).relu_()
        for block in self.blocks:
            cells = block(cells).add_(cells).relu_()
        legal = planes[:, -1:]
        # Not minus infinity, which times a probability of 0 would be NaN.
        logits = torch.where(legal > 0, self.policy(cells).float(), -1e4).flatten(1)
        pooled = torch.cat([cells.mean((2, 3)), cells.amax((2, 3))], dim=1)
        value = self.value(pooled)[:, 0].float()
        return logits, value.tanh()


def quick_type(device: torch.device) -> torch.dtype:
    """bfloat16 where the processor has instructions for it. Elsewhere it is far slower."""
    return torch.bfloat16 if device.type == "cpu" and has_bfloat16() else torch.float32


def as_input(planes: np.ndarray, device: torch.device, kind: torch.dtype) -> torch.Tensor:
    return torch.from_numpy(planes).to(device, kind, memory_format=torch.channels_last)


class Frozen:
    """A copy of a network, as the search calls it."""

    def __init__(self, network: nn.Module, kind: torch.dtype = torch.float32) -> None:
        self._device, self._kind = next(network.parameters()).device, kind
        self.network = copy_of(network).eval().requires_grad_(False)
        self.network.to(dtype=kind, memory_format=torch.channels_last)  # type: ignore[call-overload]

    @torch.inference_mode()
    def __call__(self, planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        size = len(planes)
        if size > 8:  # torch prepares each size of batch anew, and remembers only so many.
            planes = np.resize(planes, (size + -size % 8, *planes.shape[1:]))
        logits, values = self.network(as_input(planes, self._device, self._kind))
        return logits[:size].contiguous().cpu().numpy(), values[:size].contiguous().cpu().numpy()
