"""The good games that a run meets on its way, one for each family. Internal."""

from typing import NamedTuple

import numpy as np

from ..core.engine import CELL_SHIFT, Opening
from ..core.game import Game
from ..core.likeness import Shape
from .search_state import State, counts_in

INTERVAL = 100_000  # Playouts between looks. By the clock, a seed would not repeat them.
MOST_FAMILIES = 30  # For a run.


class Peak(NamedTuple):
    """A game as the kernels hold it, and the playout at which the run held it."""

    playouts: int
    start: list[int]  # Empty unless the start is free.
    moves: list[int]

    @classmethod
    def of(cls, game: np.ndarray, dots: int, playouts: int = 0) -> "Peak":
        """From a method's array, which begins with so many `dots` of a free start."""
        return cls(playouts, game[:dots].tolist(), game[dots:].tolist())

    def shape(self, opening: Opening) -> Shape:
        codes = np.array([*self.start, *opening.played, *self.moves], np.int64)
        dots = np.stack([codes >> CELL_SHIFT & 63, codes >> CELL_SHIFT + 6], 1)
        if self.start:
            return Shape(dots, len(self.start))
        return Shape(np.r_[opening.dots, dots], len(opening.dots))

    def game(self, origin: Game) -> Game:
        """With every move checked by `Game.play`."""
        game, moves = origin.copy(), [*map(origin._decode, self.moves)]
        if self.start:
            dots = [origin._decode(code)[:2] for code in self.start]
            left, top = map(min, zip(*dots, strict=True))
            game = Game(game.variant, [(x - left, y - top) for x, y in dots])
            moves = [move._replace(x=move.x - left, y=move.y - top) for move in moves]
        for move in moves:
            game.play(move)
        return game

    def credited(self, origin: Game, method: str, seed: int) -> Game:
        """The game, with all that is needed to find it again."""
        game = self.game(origin)
        found = {"method": method, "seed": seed, "nodes_explored": self.playouts}
        game.metadata = origin.metadata | {"solver": {"tool": "morpion-lib", **found}}
        return game


def best_of(state: State, playouts: int) -> Peak:
    start = state["best_start"].tolist() if "best_start" in state else []
    return Peak(playouts, start, state["best"][: counts_in(state).score].tolist())


def with_peak(opening: Opening, peaks: tuple[Peak, ...], new: Peak) -> tuple[Peak, ...]:
    """The longest first. A game is left out if a longer one, or an earlier equal, is related."""
    shape, longer = new.shape(opening), [p for p in peaks if len(p.moves) >= len(new.moves)]
    if len(longer) == MOST_FAMILIES or any(p.shape(opening).is_related(shape) for p in longer):
        return peaks
    shorter = [p for p in peaks[len(longer) :] if not shape.is_related(p.shape(opening))]
    return (*longer, new, *shorter)[:MOST_FAMILIES]
