"""The value's definition, in torch. The kernels that play and train are tested against it."""

import numpy as np
import torch
from torch import nn

from ..cnn.encoding import to_planes
from ..core.engine import STEPS
from ..core.game import Game
from .evaluator import EMBEDDING_LIMIT, EMBEDDING_SCALE, OUTPUT_SCALE, SUM_SCALE
from .model import ValueModel
from .patterns import SIGHT, pattern_numbers


def patterns_of(game: Game) -> torch.Tensor:
    """(rows, columns, 4): what each cell on or near the grid sees in each direction."""
    planes = np.pad(to_planes(game, None), [(SIGHT, SIGHT), (SIGHT, SIGHT), (0, 0)]).astype(int)
    codes = np.zeros((*planes.shape[:2], 4), int)
    for direction, (dx, dy) in enumerate(STEPS):
        for bit, step in enumerate(range(-SIGHT, SIGHT + 1)):
            there = np.roll(planes, (-step * dy, -step * dx), axis=(0, 1))
            codes[..., direction] |= there[..., 0] << bit
            if step < SIGHT:
                codes[..., direction] |= there[..., 1 + direction] << 9 + bit
    return torch.tensor(pattern_numbers(int(game.variant[0]))[codes].astype(int))


class PatternNet(nn.Module):
    """Patterns (..., rows, columns, 4) -> the moves that remain."""

    def __init__(self, model: ValueModel) -> None:
        super().__init__()
        self.layers = nn.ParameterDict({k: torch.tensor(v) for k, v in model.parameters.items()})

    def forward(self, patterns: torch.Tensor) -> torch.Tensor:
        layers = self.layers
        exact = layers["embeddings"]
        rounded = (exact * EMBEDDING_SCALE).round().clamp(
            -EMBEDDING_LIMIT, EMBEDDING_LIMIT
        ) / EMBEDDING_SCALE
        table = rounded.detach() + (exact - exact.detach())  # Gradients pass the rounding.
        diagonal = torch.tensor([0, 0, 1, 1]) * (len(table) // 2)
        embedded = table[patterns + diagonal] * (patterns > 0)[..., None]
        sums = embedded.sum(-2).relu().sum((-3, -2)) / SUM_SCALE
        units = (sums @ layers["hidden"] + layers["bias"][0]).relu()
        curved, straight = units @ layers["output"][0], sums @ layers["linear"][0]
        return OUTPUT_SCALE * (curved + straight + layers["offset"][0, 0])
