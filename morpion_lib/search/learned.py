"""Pools that begin from a value's beam, and breed by a policy. Internal; see docs/search.md."""

import numpy as np

from ..core.kernels import kernel
from ..value.evaluator import Weights
from . import beam, completing, pool, repair
from .pool import STARTED_AT, TOP, Pool
from .search_state import PLAYOUTS, State, Task, count_playout, keep_if_best

PATIENCE, WIDTH, NOISE, _DETOUR = 300_000, 500, 2.0, 6.0
_BEFORE_THE_BEAM = 1000  # Playouts, so that a short run has a game.


def new_state(width: int, noise: float, patience: int) -> State:
    own = {
        "beams": np.array([width, noise], float),
        "seeded": np.full(1, -1),
    }  # The last pool's start.
    return repair.new_state(patience) | beam.new_beam()._asdict() | own


def advance(
    task: Task,
    weights: Weights,
    odds: np.ndarray,
    options: np.ndarray,
    beams: np.ndarray,
    seeded: np.ndarray,
    **state: np.ndarray,
) -> None:
    own, games = beam.Beam(*map(state.pop, beam.Beam._fields)), Pool(**state)
    (width, noise), started = beams.tolist(), int(games.clock[STARTED_AT])
    begins = started + _BEFORE_THE_BEAM if width and seeded[0] != started else task.until
    is_breeding = task.counts[PLAYOUTS] < min(task.until, begins)
    # With nothing to do, these calls still compile all that later ones need.
    evolve(task._replace(until=min(task.until, begins)), games, odds, int(options[0]))
    if width and not is_breeding:
        game = beam.deepen(task, weights, own, int(width), _DETOUR, noise)
        pool.offer(games, game, task.key, int(task.counts[PLAYOUTS]))
        keep_if_best(task, game)
        if len(game):
            seeded[0] = started


@kernel
def evolve(task: Task, games: Pool, odds: np.ndarray, patience: int) -> None:
    key, counts, stop = task.key, task.counts, False
    breeder = completing.new_breeder(odds, task.scorer, games)
    child = breeder.workspace.child
    while counts[PLAYOUTS] < task.until and not stop:
        playout = counts[PLAYOUTS]
        window = pool.window_at(games, playout)
        parent = games.parent[: completing.next_parent(breeder, games, window, key, playout)]
        score, _ = completing.breed(task.opening, breeder, parent, key, playout, 0.0, odds)
        stop = count_playout(task, child, score)
        if score >= games.clock[TOP] - window:
            pool.admit(games, child[:score], key, playout)
        stop |= repair.restarts(task, games, patience, playout)
