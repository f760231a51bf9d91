"""What every method's state holds: its counts and its best game. Internal.

A method is a module with `new_state` and `advance`. Its state is a `dict` of arrays, so that it can
be saved or sent anywhere. `advance(opening, key, until, **state)` plays on until `until` playouts
are done, and returns early at a new best game. Each random number is a hash of the key and the
playout's number, so where a search is cut into slices makes no difference to it.
"""

import numpy as np

from .. import engine
from ..engine import inlined

PLAYOUTS, SCORE, PASSES = range(3)  # The entries of `counts`.
State = dict[str, np.ndarray]


def new_tally() -> State:
    return {"counts": np.zeros(3, np.int64), "best": np.zeros(engine.MAX_SCORE, np.int32)}


@inlined
def copy_moves(target: np.ndarray, source: np.ndarray, number: int) -> None:
    for index in range(number):
        target[index] = source[index]


@inlined
def count_playout(counts: np.ndarray, best: np.ndarray, game: np.ndarray, score: int) -> bool:
    """Count a finished game. Returns whether it is the new best."""
    counts[PLAYOUTS] += 1
    better = score > counts[SCORE]
    if better:
        counts[SCORE] = score
        copy_moves(best, game, score)
    return better
