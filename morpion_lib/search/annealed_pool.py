"""Rounds of annealing, each finished by the free pool. Internal; see docs/search.md."""

import numpy as np

from ..core import engine
from ..core.kernels import kernel
from . import annealing, free_breeding, free_pool, pool
from .annealing import LineSet
from .pool import STARTED_AT, Pool
from .search_state import PLAYOUTS, State, Task

STEPS, MOST_STEPS = 40_000_000, 10**12  # In a round.
MOST_LINES = 600
_STEPS_A_PLAYOUT = 100
_HOT, _COLD = 0.22, 0.115  # In dots, for 5T.
_WARMER_IN_5D = 1.5
_FOUNDERS = 300  # Games made from the annealed sets, for the pool to begin with.


def usual_lines(variant: str, dots: int) -> int:
    """Roughly the best score from so many dots."""
    return round((207 if variant == "5T" else 103) * (dots / free_pool.DOTS) ** 1.5)


def new_state(dots: int, lines: int, steps: int, patience: int) -> State:
    schedule = {"schedule": np.array([lines, -(-steps // _STEPS_A_PLAYOUT)])}
    line_set = {f"set_{name}": each for name, each in annealing.new_line_set()._asdict().items()}
    return free_pool.new_state(dots, patience) | line_set | schedule


def advance(task: Task, schedule: np.ndarray, **state: np.ndarray) -> None:
    own = LineSet(*(state.pop(f"set_{name}") for name in LineSet._fields))
    games, playouts, (lines, length) = pool.pool_in(state), task.counts[PLAYOUTS], schedule.tolist()
    warm_up = -(-length // 8)
    if playouts < min(warm_up, task.until):  # So that a run shorter than a round finds a fair game.
        free_pool.advance(task._replace(until=min(warm_up, task.until)), **state)
        if task.counts[PLAYOUTS] == warm_up:
            pool.empty(games, warm_up - 1)
        return
    is_annealing = playouts < games.clock[STARTED_AT] + length
    # With nothing to do, these calls still compile all that later ones need.
    _anneal(task, own, games, len(state["best_start"]), lines, length)
    free_pool.advance(task._replace(until=0 if is_annealing else task.until), **state)


@kernel
def _anneal(task: Task, own: LineSet, games: Pool, dots: int, lines: int, length: int) -> None:
    key, counts, reach, began = task.key, task.counts, task.opening.reach, games.clock[STARTED_AT]
    rng, warmth = np.zeros(1, np.int64), 1.0 if reach == 3 else _WARMER_IN_5D
    # A set that condenses while it is too large takes a long shape, which needs fewer dots.
    large = lines * (1.1 + 0.2 * engine.random_bits(key, began, 0) * 2.0**-32)
    while counts[PLAYOUTS] < min(task.until, began + length):
        playout = counts[PLAYOUTS]
        if playout == began:
            annealing.begin(own)
        free_pool.seed_rng(rng, key, playout)
        halves = 2 * (playout - began) / length  # It cools in one half, and shrinks in the other.
        temperature = warmth * (_HOT + (_COLD - _HOT) * min(1, halves))
        target = large + (1.03 * lines - large) * max(0, halves - 1)
        annealing.walk(own, rng, _STEPS_A_PLAYOUT, temperature, target, reach, dots)
        counts[PLAYOUTS] += 1
        if counts[PLAYOUTS] == began + length:
            _found_pool(task, own, games, dots, playout)


@kernel
def _found_pool(task: Task, own: LineSet, games: Pool, dots: int, playout: int) -> None:
    work = free_breeding.new_workspace(task.opening, task.scorer)
    free_pool.seed_rng(work.peeler.rng, task.key, playout)
    for founder in range(_FOUNDERS):
        longest = own.longest[founder % annealing.SURPLUSES]
        for index in range(longest[0]):
            line = longest[1 + index]
            work.lines[index] = engine.pack(line >> 2 & 63, line >> 8, line & 3, 0)
        if longest[0]:
            length = free_breeding.from_lines(work, work.lines[: longest[0]], dots)
            if length > dots:
                pool.offer(games, work.child[:length], task.key, playout)
