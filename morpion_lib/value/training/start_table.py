"""The starts that a training's games begin from, as arrays for the kernels. Internal."""

import hashlib
from collections.abc import Iterable

import numpy as np

from ...core import engine
from ...core.game import Game
from ...core.rules import rules_for
from ...util.errors import MorpionError, given_list

# With these, a start has room for the 20 dots that a recipe may add, and for as many fewer.
FEWEST_DOTS = 21
MOST_DOTS = 64
WIDEST = 40


def fenced_cross(variant: str) -> engine.Opening:
    opening = rules_for(variant, "cross").opening
    return opening._replace(board=engine.fence(opening)[0])


def opening_from(fenced: engine.Opening, dots: np.ndarray) -> engine.Opening:
    """The same rules and fence, with other dots, which must lie well inside it."""
    board, moves = engine.set_up(dots, fenced.length)
    board[engine.BLOCKED :] = fenced.board[engine.BLOCKED :]
    return fenced._replace(board=board, moves=moves, dots=dots)


class StartTable:
    """The starts of some games, with the moves of each. With none given, the cross alone."""

    def __init__(
        self, variant: str, games: Iterable[Game] | None = None, widest: int = WIDEST
    ) -> None:
        self.variant, self.is_given = variant, games is not None
        given = [Game(variant)] if games is None else given_list("starts", games, Game)
        if not given:
            raise MorpionError("starts must have at least one game")
        self.cross = fenced_cross(variant)
        self.sizes = np.array([len(game.start) for game in given])
        self.dots = np.zeros((len(given), MOST_DOTS, 2), np.int64)
        self._moves = [np.array(game._played, np.int32) for game in given]
        for index, game in enumerate(given):
            if fault := self._fault(game, widest):
                raise MorpionError(f"starts[{index}] {fault}")
            self.dots[index, : len(game.start)] = game._rules.opening.dots

    @property
    def fingerprint(self) -> str:
        content = self.dots.tobytes() + b"".join(moves.tobytes() for moves in self._moves)
        return hashlib.sha256(content).hexdigest()[:12]

    def game(self, number: int) -> tuple[engine.Opening, np.ndarray]:
        """Where that demonstration begins, and the moves that were given with its start."""
        index = number % len(self.sizes)
        return opening_from(self.cross, self.dots[index, : self.sizes[index]]), self._moves[index]

    def _fault(self, game: Game, widest: int) -> str:
        if game.variant != self.variant:
            return f"is a game of {game.variant}, not of {self.variant}"
        if not FEWEST_DOTS <= len(game.start) <= MOST_DOTS:
            return f"has {len(game.start)} dots: training takes {FEWEST_DOTS} to {MOST_DOTS}"
        if (side := np.ptp(game._rules.opening.dots, axis=0).max() + 1) > widest:
            return f"is {side} cells across: training takes {widest} at most"
        return "" if len(game._rules.opening.moves) else "has no legal move"
