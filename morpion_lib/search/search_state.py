"""What all search methods share. Internal.

A method is a module with `new_state(**options)` and `advance(task, **arrays)`. A run's state is a
dict of arrays, so that it can be saved or sent anywhere. `advance` plays on until `task.until`
playouts are done, and returns early at a new best game. Each random number is a hash of the key and
the playout's number, so where a search is cut into slices makes no difference to it.
"""

from typing import NamedTuple

import numpy as np

from ..core import engine
from ..core.kernels import inlined
from ..heuristics.scoring import NO_SCORER, Scorer

PLAYOUTS, SCORE, PASSES = range(3)  # The entries of `counts`.
State = dict[str, np.ndarray]


class Task(NamedTuple):
    """What `advance` is to do, and the two arrays that every state has."""

    opening: engine.Opening
    key: int
    until: int
    counts: np.ndarray
    best: np.ndarray
    scorer: Scorer = NO_SCORER  # A reader's heuristic.


def new_search_state() -> State:
    return {"counts": np.zeros(3, np.int64), "best": np.zeros(engine.MAX_SCORE, np.int32)}


@inlined
def copy_moves(target: np.ndarray, source: np.ndarray, number: int) -> None:
    for index in range(number):
        target[index] = source[index]


@inlined
def count_playout(task: Task, game: np.ndarray, score: int) -> bool:
    """Count a finished game. Returns whether it is the new best."""
    task.counts[PLAYOUTS] += 1
    return keep_if_best(task, game[:score])


@inlined
def keep_if_best(task: Task, game: np.ndarray) -> bool:
    better = len(game) > task.counts[SCORE]
    if better:
        task.counts[SCORE] = len(game)
        copy_moves(task.best, game, len(game))
    return better
