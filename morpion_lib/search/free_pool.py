"""The pool with a free start: the start is bred with the game. Internal; see docs/search.md."""

import numpy as np

from ..core import engine
from ..core.engine import kernel
from . import breeding, free_breeding, pool
from .peeling import draw
from .pool import LAST_GAIN, OFFSPRING_LEFT, PARENT_SCORE, STARTED_AT, TOP, Pool
from .search_state import PLAYOUTS, SCORE, State, Task, copy_moves, keep_if_best


@kernel
def _evolve(task: Task, games: Pool, best_start: np.ndarray, tune: np.ndarray) -> None:
    key, counts, clock, dots = task.key, task.counts, games.clock, len(best_start)
    work = free_breeding.new_workspace(task.opening, task.scorer)
    parent, rng, stop = games.parent[: clock[PARENT_SCORE]], work.peeler.rng, False
    breeding.rank_parent(work.breeding, parent[dots:], True)
    while counts[PLAYOUTS] < task.until and not stop:
        playout = counts[PLAYOUTS]
        rng[0] = engine.random_bits(key, playout, 100) << 31 ^ engine.random_bits(key, playout, 101)
        wide, narrow, period = int(tune[6]), int(tune[7]), int(tune[8])
        window = wide - (wide - narrow + 1) * ((playout - clock[STARTED_AT]) % period) // period
        if not clock[OFFSPRING_LEFT]:
            breeding.rank_parent(work.breeding, parent[dots:], False)
            if clock[TOP] > dots:
                pool.pick_parent(games, window, tune[9], key, playout)
                clock[OFFSPRING_LEFT] = int(tune[10])
                parent = games.parent[: clock[PARENT_SCORE]]
                free_breeding.restart_elsewhere(work, parent, dots)
                breeding.rank_parent(work.breeding, parent[dots:], True)
            else:
                parent = games.parent[:0]
        way = draw(rng, 1000) / 1000
        if len(parent) <= dots:
            free_breeding.random_start(work, dots, int(np.sqrt(dots * tune[11])))
            length = free_breeding.finish(work, dots, parent[:0])
        elif way < tune[0]:
            length = free_breeding.swap_lines(work, parent, dots, tune)
        elif way < tune[0] + tune[1]:
            length = free_breeding.move_a_dot(work, parent, dots, tune)
        else:
            length = free_breeding.same_start(work, parent, dots, key, playout)
        clock[OFFSPRING_LEFT] = max(0, clock[OFFSPRING_LEFT] - 1)
        counts[PLAYOUTS] += 1
        if length > dots:
            stop = keep_if_best(task, work.child[dots:length])
            if stop:
                copy_moves(best_start, work.child, dots)
            if length >= clock[TOP] - window:
                pool.admit(games, work.child[:length], key, playout)
        behind = counts[SCORE] - (clock[TOP] - dots)
        if playout - clock[LAST_GAIN] >= tune[12] * (1 + tune[13] * 0.5 ** (behind / tune[14])):
            pool.empty(games, playout)
            stop = True
