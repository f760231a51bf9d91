"""The baselines as search methods: play game after game, and keep the best. Internal."""

from functools import partial

import numpy as np

from .. import engine, playouts
from . import tally


def new_state(beta: float = 0.0) -> tally.State:
    return tally.new_tally() | {"beta": np.full(1, beta)}


def advance(
    opening: engine.Opening,
    key: int,
    until: int,
    counts: np.ndarray,
    best: np.ndarray,
    beta: np.ndarray,
) -> None:
    play = partial(playouts.weighted_games, beta=beta[0]) if beta[0] else playouts.random_games
    first = int(counts[tally.PLAYOUTS])
    scores, history = np.empty(until - first, np.int16), np.empty((1, len(best)), np.int32)
    play(opening, key, first, scores, history)
    counts[tally.PLAYOUTS] = until
    for index in np.flatnonzero(scores > counts[tally.SCORE])[:1]:
        play(opening, key, first + index, scores[:1], best[None])
        counts[tally.PLAYOUTS], counts[tally.SCORE] = first + index + 1, scores[0]
