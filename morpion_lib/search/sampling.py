"""Players as search methods: play game after game, and keep the best. Internal."""

import threading
from functools import partial

import numpy as np

from ..core import playouts
from ..core.game import Game
from ..players.kinds import Kernel, Player
from .search_state import PLAYOUTS, SCORE, State, Task, new_search_state


def new_state(beta: float = 0.0) -> State:
    return new_search_state() | {"beta": np.full(1, beta)}


def advance(task: Task, beta: np.ndarray) -> None:
    play = partial(playouts.weighted_games, beta=beta[0]) if beta[0] else playouts.random_games
    _keep_best(task, partial(play, task.opening))


class PlayerMethod:
    """Any player as a method."""

    def __init__(self, player: Player, origin: Game) -> None:
        self._player, self._origin, self._thread = player, origin, threading.local()
        self.new_state = new_search_state

    def advance(self, task: Task) -> None:
        if not hasattr(self._thread, "play"):  # A kernel may have working memory.
            self._thread.play = self._player._kernel(self._origin)
        if not self._player._compiled:  # It may not play the same game twice.
            task = task._replace(until=min(task.until, int(task.counts[PLAYOUTS]) + 1))
        _keep_best(task, self._thread.play)


def _keep_best(task: Task, play: Kernel) -> None:
    counts, first = task.counts, int(task.counts[PLAYOUTS])
    scores, history = np.empty(task.until - first, np.int16), np.empty_like(task.best[None])
    play(playouts.Games(task.key, first, scores, history))
    counts[PLAYOUTS] = task.until
    for index in np.flatnonzero(scores > counts[SCORE])[:1].tolist():
        counts[PLAYOUTS], counts[SCORE] = first + index + 1, scores[index]
        if len(scores) > 1:  # `history` has the last game alone.
            play(playouts.Games(task.key, first + index, scores[:1], history))
        task.best[: counts[SCORE]] = history[0, : counts[SCORE]]
