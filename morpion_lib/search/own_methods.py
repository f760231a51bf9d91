"""A reader's generator of games as a search method. Internal; see docs/experiments.md."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..core.game import Game
from ..util.errors import MorpionError, brief
from .search_state import Method, Scratch, State, Task, count_playout


class GeneratorMethod(Method):
    """`search(game, rng, **options)` yields finished games, and each counts as a playout.

    A generator cannot be saved. A run resumes by going through its games again, off the clock.
    """

    def __init__(self, search: Callable[..., Iterator[Game]], origin: Game, options: Any) -> None:
        self._search = search
        self._origin = origin
        self._options = options

    def rehearse(self, _task: Task, _state: State) -> None:
        """There is nothing to compile."""

    def sample(self) -> list[int]:
        return self._next({"games": self._endless(0), "played": 0})._played

    def catch_up(self, task: Task, _state: State, scratch: Scratch) -> bool:
        if not scratch:
            scratch.update(games=self._endless(task.key), played=0)
        if scratch["played"] < task.counts.playouts:
            self._next(scratch)
        return scratch["played"] == task.counts.playouts

    def advance(self, task: Task, _state: State, scratch: Scratch) -> None:
        while task.counts.playouts < task.until:
            moves = np.array(self._next(scratch)._played[self._origin.score :], np.int32)
            if count_playout(task, moves, len(moves)):
                return

    def _endless(self, key: int) -> Iterator[Game]:
        rng = np.random.default_rng(key)
        while True:
            has_yielded = False
            for game in self._search(self._origin.copy(), rng, **self._options):
                has_yielded = True
                yield game
            if not has_yielded:
                raise MorpionError(f"`{self._search.__name__}` ended without yielding a game")

    def _next(self, scratch: Scratch) -> Game:
        game = next(scratch["games"])
        origin = self._origin
        name = self._search.__name__
        if not isinstance(game, Game) or not game.is_over:
            raise MorpionError(f"`{name}` must yield finished games, not {brief(game)}")
        rules, fixed = (game.variant, game.start), game._played[: origin.score]
        if (rules, fixed) != ((origin.variant, origin.start), origin._played):
            raise MorpionError(
                f"`{name}` must yield games that go on from the one that it is given"
            )
        scratch["played"] += 1
        return game
