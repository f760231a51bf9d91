"""A convolutional network that chooses a move from a grid's image. `LineNet` plays better."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import nn
from torch.nn import functional as F

from ..util.errors import given_list, whole_number


class MoveNet(nn.Module):
    """Images (n, 94, 94) -> logits (n, 4, 32, 32), and the moves that remain (n,)."""

    task = "play"

    def __init__(self, channels: int = 32, dilations: Sequence[int] = (1, 1, 2, 1, 2, 1)) -> None:
        super().__init__()
        channels = whole_number("channels", channels, 1, 512)
        steps = [whole_number("a dilation", n, 1, 8) for n in given_list("dilations", dilations)]
        whole_number("the number of dilations", len(steps), 1, 64)
        self.architecture = {"channels": channels, "dilations": steps}
        self.provenance: dict[str, Any] = {}  # How it was trained.

        def two_layers(outputs: int) -> nn.Module:
            first, second = nn.Linear(channels, channels), nn.Linear(channels, outputs)
            return nn.Sequential(first, nn.ReLU(), second)

        self.first = nn.Linear(7 * 7, channels)
        self.layers = nn.ModuleList(
            nn.Conv2d(channels, channels, 3, padding=step, dilation=step) for step in steps
        )
        self.overview = two_layers(channels)
        self.policy = nn.Conv2d(channels, 4, 1)
        self.value = two_layers(1)

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        images, turn_back = upright(images)
        # Only the cells on or beside a dot count, so we can crop to those.
        near = F.max_pool2d(images[:, None, ::3, ::3], 3, stride=1, padding=1)
        _, rows, columns = near.amax(0).nonzero().T
        top = rows.min()
        bottom = rows.max() + 1
        left = columns.min()
        right = columns.max() + 1
        near = near[..., top:bottom, left:right]
        # A convolution with a stride of 3 gives each cell the 7×7 pixels round it.
        windows = F.pad(images, [3] * 4).unfold(1, 7, 3).unfold(2, 7, 3)
        cells = self.first(windows[:, top:bottom, left:right].flatten(3)).permute(0, 3, 1, 2)
        for number, layer in enumerate(self.layers):
            active = cells.relu() * near
            cells = cells + layer(active)
            if number == len(self.layers) // 2:  # Each cell is told about the whole grid.
                cells = cells + self.overview(active.sum((2, 3)) / 64)[..., None, None]
        active = cells.relu() * near
        logits = F.pad(self.policy(active) * near, [left, 32 - right, top, 32 - bottom])
        return turn_back(logits), 10 * self.value(active.sum((2, 3)) / 64)[:, 0]


def upright(images: torch.Tensor) -> tuple[torch.Tensor, Any]:
    """Mirror each grid so that it leans the same way. Also returns what undoes that for logits."""
    dots, offsets = images[:, ::3, ::3], torch.arange(32, device=images.device) - 15.5
    down, across = dots.sum(2) @ offsets, dots.sum(1) @ offsets
    is_high = down < 0
    is_left = across < 0
    is_tall = down.abs() > across.abs()
    images = torch.where(is_high[:, None, None], images.flip(1), images)
    images = torch.where(is_left[:, None, None], images.flip(2), images)
    images = torch.where(is_tall[:, None, None], images.mT, images)

    def turn_back(logits: torch.Tensor) -> torch.Tensor:
        rows_swap, diagonals_swap = [1, 0, 2, 3], [0, 1, 3, 2]  # Of the four directions.
        logits = torch.where(is_tall[:, None, None, None], logits.mT[:, rows_swap], logits)
        logits = torch.where(
            is_left[:, None, None, None], logits.flip(3)[:, diagonals_swap], logits
        )
        return torch.where(is_high[:, None, None, None], logits.flip(2)[:, diagonals_swap], logits)

    return images, turn_back
