"""A reader's generator of games as a search method. Internal; see docs/experiments.md."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..core.game import Game
from ..util.errors import MorpionError, brief
from .search_state import PLAYOUTS, Task, count_playout, new_search_state

_CATCH_UP_SECONDS = 0.5


class GeneratorMethod:
    """`search(game, rng, **options)` yields finished games, and each counts as a playout.

    A generator cannot be saved. A run resumes by going through its games again, off the clock.
    """

    def __init__(self, search: Callable[..., Iterator[Game]], origin: Game, options: Any) -> None:
        self._search, self._origin, self._options = search, origin, options
        self._key, self._played, self._games = -1, 0, iter(list[Game]())
        self.new_state = new_search_state

    def catch_up(self, key: int, playouts: int) -> bool:
        """Work toward where a checkpoint left the run, and say whether it has got there."""
        if key != self._key or self._played > playouts:
            self._key, self._played, self._games = key, 0, self._endless(key)
        deadline = time.monotonic() + _CATCH_UP_SECONDS
        while self._played < playouts and time.monotonic() < deadline:
            self._next()
        return self._played == playouts

    def advance(self, task: Task) -> None:
        while task.counts[PLAYOUTS] < task.until:
            moves = np.array(self._next()._played[self._origin.score :], np.int32)
            if count_playout(task, moves, len(moves)):
                return

    def _endless(self, key: int) -> Iterator[Game]:
        rng = np.random.default_rng(key)
        while True:
            before = self._played
            yield from self._search(self._origin.copy(), rng, **self._options)
            if self._played == before:
                raise MorpionError(f"`{self._search.__name__}` ended without yielding a game")

    def _next(self) -> Game:
        game, origin, name = next(self._games), self._origin, self._search.__name__
        if not isinstance(game, Game) or not game.is_over:
            raise MorpionError(f"`{name}` must yield finished games, not {brief(game)}")
        rules, fixed = (game.variant, game.start), game._played[: origin.score]
        if (rules, fixed) != ((origin.variant, origin.start), origin._played):
            raise MorpionError(
                f"`{name}` must yield games that go on from the one that it is given"
            )
        self._played += 1
        return game
