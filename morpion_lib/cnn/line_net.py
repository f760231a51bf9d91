"""A network that chooses a move from a grid's image, by passing messages between its lines."""

from typing import Any, NamedTuple

import torch
from torch import nn
from torch.nn import functional as F

from ..core.engine import STEPS
from ..util.errors import whole_number
from .drawing import SIZE

_MARGIN = 5  # Of blank cells, so that no line looks past the edge.
_SIDE = SIZE + 2 * _MARGIN


class LineNet(nn.Module):
    """Images (n, 94, 94) -> logits (n, 4, 32, 32), and the moves that remain (n,)."""

    task = "play"

    def __init__(self, channels: int = 48, rounds: int = 6) -> None:
        super().__init__()
        size = whole_number("channels", channels, 1, 512)
        rounds = whole_number("rounds", rounds, 1, 64)
        self.architecture = {"channels": size, "rounds": rounds}
        self.provenance: dict[str, Any] = {}  # How it was trained.
        self.read = two_layers(17, size, size)
        self.at_cell = nn.ModuleList(nn.Linear(size, size) for _ in range(rounds))
        self.at_line = nn.ModuleList(two_layers(3 * size, size, size) for _ in range(rounds))
        self.overview = two_layers(size, size, size)
        self.policy = two_layers(size, size, 1)
        self.value = two_layers(size, size, 1)

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        places, pixels, cells, segments, grids = open_lines(images)
        lines = self.read(pixels) + self.read(pixels.flip(1))  # The same from either end.
        for number, (at_cell, at_line) in enumerate(zip(self.at_cell, self.at_line, strict=True)):
            # The divisors keep these sums near 1.
            crossing = cells.spread(at_cell(cells.gather(lines) / 4).relu())
            overlapping = segments.spread(segments.gather(lines)) / 8
            lines = lines + at_line(torch.cat([lines, crossing, overlapping], dim=1))
            if number == len(self.at_line) // 2 - 1:  # Each line is told about the whole grid.
                lines = lines + grids.spread(self.overview(grids.gather(lines.relu()) / 64))
        logits = images.new_zeros(len(images), 4, _SIDE, _SIDE)
        logits[places] = self.policy(lines)[:, 0].to(logits.dtype)
        return F.pad(logits, [-_MARGIN] * 4), 10 * self.value(grids.gather(lines.relu()) / 64)[:, 0]


def two_layers(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


class Links:
    """Which lines belong to which groups, such as those through one cell.

    `lines` is in ascending order, and `groups` numbers the group of each entry.
    """

    def __init__(self, lines: torch.Tensor, groups: torch.Tensor, sizes: tuple[int, int]) -> None:
        def starts(members: torch.Tensor, size: int) -> torch.Tensor:
            counts = members.bincount(minlength=size)
            return counts.cumsum(0) - counts

        self.by_line = groups, starts(lines, sizes[0])
        self.by_group = lines[groups.argsort(stable=True)], starts(groups, sizes[1])

    def gather(self, lines: torch.Tensor) -> torch.Tensor:
        """For each group, the sum of its lines' rows."""
        return _Sums.apply(lines, self.by_group, self.by_line)

    def spread(self, groups: torch.Tensor) -> torch.Tensor:
        """For each line, the sum of its groups' rows."""
        return _Sums.apply(groups, self.by_line, self.by_group)


class _Sums(torch.autograd.Function):
    """The gradient is the opposite sum, which is far quicker than the one that torch derives."""

    @staticmethod
    def forward(context: Any, rows: torch.Tensor, bags: tuple, opposite: tuple) -> torch.Tensor:
        context.opposite = opposite
        return F.embedding_bag(bags[0], rows.detach().contiguous(), bags[1], mode="sum")

    @staticmethod
    def backward(context: Any, slopes: torch.Tensor) -> Any:  # type: ignore[override]
        members, starts = context.opposite
        return F.embedding_bag(members, slopes.contiguous(), starts, mode="sum"), None, None


class OpenLines(NamedTuple):
    """The lines that could yet be drawn, in a stack of images."""

    places: tuple[torch.Tensor, ...]  # Each [line]: its image, direction, middle row and column.
    pixels: torch.Tensor  # [line, 17] The nine cells round its middle, and the segments between.
    cells: Links  # to its empty cells
    segments: Links  # to its four segments
    grids: Links  # to its image


def open_lines(images: torch.Tensor) -> OpenLines:
    """Every five cells in a row that have two dots or more, and no segment drawn between them."""
    device, padded = images.device, F.pad(images, [3 * _MARGIN + 1, 3 * _MARGIN + 3] * 2)
    # Of each cell, the pixel of its dot, and the first of each segment that leaves it.
    planes = [padded[:, 1 + dy :: 3, 1 + dx :: 3][:, :_SIDE, :_SIDE] for dx, dy in ((0, 0), *STEPS)]
    pixels = torch.stack(planes, dim=3).flatten()
    steps = torch.tensor([dy * _SIDE + dx for dx, dy in STEPS], device=device)[:, None]
    along, directions = torch.arange(-8, 9, device=device), torch.arange(4, device=device)[:, None]
    sight = 5 * steps * (along // 2) + (1 + directions) * (along % 2)  # [direction, 17]

    # A line's number is 4 * its middle cell + its direction. Each dot counts for 20 lines.
    dots = planes[0].flatten().nonzero()[:, :, None]
    through = 4 * (dots + steps * along[6:11]) + directions
    (found,) = (through.flatten().bincount() >= 2).nonzero(as_tuple=True)
    found = found[pixels[5 * (found[:, None] // 4) + sight[found % 4, 5:12:2]].sum(1) == 0]
    middles, direction = found // 4, found % 4
    seen = 5 * middles[:, None] + sight[direction]

    def sharing(places: torch.Tensor) -> Links:
        lines, columns = (pixels[places] == 0).nonzero(as_tuple=True)
        blanks, groups = places[lines, columns].unique(return_inverse=True)
        return Links(lines, groups, (len(found), len(blanks)))

    image, row, column = middles // _SIDE**2, middles // _SIDE % _SIDE, middles % _SIDE
    grids = Links(torch.arange(len(found), device=device), image, (len(found), len(images)))
    cells, segments = sharing(seen[:, 4:13:2]), sharing(seen[:, 5:12:2])
    return OpenLines((image, direction, row, column), pixels[seen], cells, segments, grids)
