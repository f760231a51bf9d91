"""Players as search methods: play game after game, and keep the best. Internal."""

import threading
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np

from ..core import playouts
from ..core.game import Game
from ..players.kinds import Kernel, Player
from ..util.errors import finite_number
from .search_state import Method, Scratch, State, Task


@dataclass
class RandomGames(Method):
    def advance(self, task: Task, _state: State, _scratch: Scratch) -> None:
        _keep_best(task, partial(playouts.random_games, task.opening))


@dataclass
class WeightedGames(RandomGames):
    beta: Annotated[float, finite_number] = 10.0

    def advance(self, task: Task, state: State, scratch: Scratch) -> None:
        if self.beta:
            _keep_best(task, partial(playouts.weighted_games, task.opening, beta=self.beta))
        else:
            super().advance(task, state, scratch)


class PlayerMethod(Method):
    """Any player as a method."""

    def __init__(self, player: Player, origin: Game) -> None:
        self._player = player
        self._origin = origin
        self._thread = threading.local()

    def rehearse(self, _task: Task, _state: State) -> None:
        """A player is compiled for its own position, in `catch_up`."""

    def sample(self) -> list[int]:
        return self._origin.copy().play_out(self._player)._played

    def catch_up(self, task: Task, state: State, scratch: Scratch) -> bool:
        self.advance(task._replace(until=int(task.counts.playouts)), state, scratch)
        return True

    def advance(self, task: Task, _state: State, _scratch: Scratch) -> None:
        if not hasattr(self._thread, "play"):  # A kernel may have working memory.
            self._thread.play = self._player._kernel(self._origin)
        if not self._player._compiled:  # It may not play the same game twice.
            task = task._replace(until=min(task.until, int(task.counts.playouts) + 1))
        _keep_best(task, self._thread.play)


def _keep_best(task: Task, play: Kernel) -> None:
    counts, first = task.counts, int(task.counts.playouts)
    scores, history = np.empty(task.until - first, np.int16), np.empty_like(task.best[None])
    play(playouts.Games(task.key, first, scores, history))
    counts.playouts = task.until
    if (is_better := scores > counts.score).any():
        index = int(is_better.argmax())
        counts.playouts, counts.score = first + index + 1, scores[index]
        if len(scores) > 1:  # `history` has the last game alone.
            play(playouts.Games(task.key, first + index, scores[:1], history))
        task.best[: counts.score] = history[0, : counts.score]
