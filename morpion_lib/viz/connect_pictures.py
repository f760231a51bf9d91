"""Positions of the connect games, drawn."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from ..util.arguments import checked
from ..util.errors import MorpionError, brief
from .themes import COLOURS, lightness

if TYPE_CHECKING:
    from ..alphazero import Connect


@checked
def draw_position(
    axes: Axes, game: "Connect", moves: Sequence[int], probabilities: np.ndarray | None = None
) -> None:
    """The first player's stones are crosses. A probability for each cell is shown in per cent."""
    if not hasattr(game, "in_a_row"):
        raise MorpionError(f"game must be of type Connect, not {brief(game)}")
    size = min(20, 130 / max(game.rows, game.columns))
    for (row, column), stone in np.ndenumerate(game.board(moves)):
        colour = {1: COLOURS[0], -1: COLOURS[1], 0: "#8883"}[stone]
        axes.add_patch(Circle((column, row), 0.45, color=colour, linewidth=0))
        percent = 0 if probabilities is None else 100 * probabilities[row * game.columns + column]
        if stone:
            mark, ink = "x" if stone > 0 else "o", "black" if lightness(colour) > 0.5 else "white"
            axes.text(column, row, mark, color=ink, size=size, ha="center", va="center")
        elif percent >= 0.5:
            axes.text(column, row, f"{percent:.0f}", size=0.8 * size, ha="center", va="center")
    axes.set(xlim=(-0.5, game.columns - 0.5), ylim=(game.rows - 0.5, -0.5), aspect="equal")
    axes.set_axis_off()
