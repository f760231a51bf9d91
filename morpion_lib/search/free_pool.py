"""The pool with a free start: the start is bred with the game. Internal; see docs/search.md."""

import math

import numpy as np

from ..core import engine
from ..core.kernels import kernel, lean
from . import breeding, free_breeding, pool
from .peeling import CELL_SHIFT, draw
from .pool import LAST_GAIN, OFFSPRING_LEFT, PARENT_SCORE, STARTED_AT, TOP, Pool
from .search_state import PLAYOUTS, SCORE, State, Task, copy_moves, keep_if_best

DOTS, FEWEST_DOTS, MOST_DOTS = 36, 4, 64
PATIENCE = 500_000
_CELLS_A_DOT = 1.4  # In the square of a random start.
_STALL = 200_000  # Playouts with no gain, after which a pool searches more widely.
_SEED_DRAW = 100  # After those of `pool`.


def new_state(dots: int, patience: int) -> State:
    return pool.new_state(patience, False, 0.0, 0) | {"best_start": np.zeros(dots, np.int32)}


def advance(task: Task, options: np.ndarray, best_start: np.ndarray, **state: np.ndarray) -> None:
    side = max(5, int(math.sqrt(len(best_start) * _CELLS_A_DOT)))
    _evolve(task, Pool(**state), best_start, side, int(options[0]))


@kernel
def _evolve(task: Task, games: Pool, best_start: np.ndarray, side: int, patience: int) -> None:
    key, counts, clock, dots = task.key, task.counts, games.clock, len(best_start)
    work = free_breeding.new_workspace(task.opening, task.scorer)
    parent, rng, stop = games.parent[: clock[PARENT_SCORE]], work.peeler.rng, False
    breeding.rank_parent(work.breeding, parent[dots:], True)
    while counts[PLAYOUTS] < task.until and not stop:
        playout = counts[PLAYOUTS]
        seed_rng(rng, key, playout)
        is_stalled = clock[TOP] > 0 and playout - clock[LAST_GAIN] > _STALL
        widest, narrowest, period, swaps = (
            (25, 3, 400_000, 5) if is_stalled else (10, 4, 100_000, 3)
        )
        phase = (playout - clock[STARTED_AT]) % period
        window = widest - (widest - narrowest + 1) * phase // period
        if not clock[OFFSPRING_LEFT]:
            breeding.rank_parent(work.breeding, parent[dots:], False)
            if clock[TOP]:
                pool.pick_parent(games, window, 1.0 * is_stalled, key, playout)
            parent = games.parent[: clock[PARENT_SCORE]]
            if len(parent):
                free_breeding.restart_elsewhere(work, parent, dots)
                breeding.rank_parent(work.breeding, parent[dots:], True)
        way = draw(rng, 10)
        if not len(parent):
            length = free_breeding.from_random_dots(work, dots, side)
        elif way < swaps:
            length = free_breeding.swap_lines(work, parent, dots)
        elif way == swaps:
            length = free_breeding.move_a_dot(work, parent, dots)
        else:
            length = free_breeding.same_start(work, parent, dots, key, playout)
        clock[OFFSPRING_LEFT] = max(0, clock[OFFSPRING_LEFT] - 1)
        counts[PLAYOUTS] += 1
        if length > dots:
            if length - dots > counts[SCORE] and fits(work.child[:length], dots):
                stop = keep_if_best(task, work.child[dots:length])
                copy_moves(best_start, work.child, dots)
            if length >= clock[TOP] - window:
                pool.admit(games, work.child[:length], key, playout)
        behind = counts[SCORE] + dots - clock[TOP]
        if patience and playout - clock[LAST_GAIN] >= _allowance(patience, playout, behind):
            pool.empty(games, playout)
            stop = True


@lean
def seed_rng(rng: np.ndarray, key: int, playout: int) -> None:
    rng[0] = engine.random_bits(key, playout, _SEED_DRAW) << 31
    rng[0] ^= engine.random_bits(key, playout, _SEED_DRAW + 1)


@lean
def _allowance(patience: int, playout: int, behind: int) -> int:
    """The playouts with no gain that a pool gets, when it is so far behind the run's best."""
    behind = max(0, behind)
    usual = patience >> min(5, behind // 4)
    return max(usual, min(playout // 60, patience) * 10 >> min(60, behind))


@lean
def fits(game: np.ndarray, dots: int) -> bool:
    """Whether the game stays on a board that is centred on its start, as a `Game`'s is."""
    for shift in (CELL_SHIFT, CELL_SHIFT + 6):
        low, high = engine.SIZE, 0
        for dot in game[:dots]:
            low, high = min(low, dot >> shift & 63), max(high, dot >> shift & 63)
        for move in game:
            place = (move >> shift & 63) + (engine.SIZE - 1 - low - high) // 2
            if not engine.MARGIN <= place < engine.SIZE - engine.MARGIN:
                return False
    return True
