"""Annealing the lines of a long game, while its start may borrow one dot.

In a long game nearly every row is full, and each line waits for others, so no line can move alone.
With one more dot given, whole rows can slide. Whenever the dot is paid back, the set is a game.
"""

from typing import NamedTuple

import numpy as np

from ...core.engine import direction_of
from ...core.kernels import kernel, lean
from ..search_state import Task, seed_rng
from . import annealing
from .annealing import COUNT, MOST_LINES, Conditions, LineSet
from .peeling import first_cell_and_step

STEPS_A_PLAYOUT = 50  # They take about as long.
# In moves. Settings from 0.33 to 0.5, and from 1 to 3, did about as well from the cross.
_TEMPERATURE, _PRICE = 0.4, 2.0
# A borrowed dot can be worth ten moves. If they all counted, it would never be paid back.
_MOST_GAIN = 2
_LONGEST_LOAN = 3000  # Playouts. After so long with no good game, the set returns to the last.
_MOST_LOSS = 6  # A game is good if it is this close to the longest.


class Walk(NamedTuple):
    """Two games, as `annealing.keep` notes them."""

    longest: np.ndarray  # [1 + index] The longest so far.
    latest: np.ndarray  # [1 + index] The last that was nearly as long.
    latest_at: np.ndarray  # [1] The playout that met `latest`.


def new_walk() -> Walk:
    longest, latest = np.zeros((2, 1 + MOST_LINES), np.int32)
    return Walk(longest, latest, np.zeros(1, np.int64))


@lean
def begin(task: Task, own: LineSet, walk: Walk, moves: np.ndarray) -> None:
    if not len(task.best_start):
        annealing.give_dots(own, task.opening.board)
    for index, move in enumerate(moves):
        walk.latest[index] = first_cell_and_step(move)[0] << 2 | direction_of(move)
    annealing.set_lines(own, walk.latest[: len(moves)])
    annealing.keep(own, walk.latest)
    annealing.keep(own, walk.longest)
    walk.latest_at[0] = task.counts.playouts


@kernel
def anneal(task: Task, own: LineSet, walk: Walk) -> None:
    counts = task.counts
    dots = len(task.best_start)
    rng = np.zeros(1, np.int64)
    while counts.playouts < task.until:
        playout = counts.playouts
        if playout - walk.latest_at[0] > _LONGEST_LOAN:
            annealing.set_lines(own, annealing.lines_in(walk.latest))
            walk.latest_at[0] = playout
        seed_rng(rng, task.key, playout, 0)
        conditions = Conditions(_TEMPERATURE, float(walk.latest[COUNT] + _MOST_GAIN), dots, _PRICE)
        for _ in range(STEPS_A_PLAYOUT):
            has_changed = annealing.step(own, rng, conditions, task.opening)
            if has_changed and annealing.surplus(own, dots) <= 0:
                if own.sizes.lines >= walk.longest[COUNT] - _MOST_LOSS:
                    annealing.keep(own, walk.latest)
                    walk.latest_at[0] = playout
                if own.sizes.lines >= walk.longest[COUNT]:
                    annealing.keep(own, walk.longest)
        counts.playouts += 1
