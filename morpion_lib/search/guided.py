"""Beams of the value, each followed by some playouts of the pool. Internal; see docs/search.md."""

import numpy as np

from ..core import engine
from ..value.evaluator import Weights
from . import beam, pool
from .search_state import PLAYOUTS, SCORE, State, Task, keep_if_best

FIRST_WIDTH, GROWTH = 30, 1.5
_DRAWS = -1  # No playout has this number.


def new_state(noise: float, breeding: float, completing: float) -> State:
    own = {
        "schedule": np.array([noise, breeding, completing], float),
        "next_beam": np.zeros(1, np.int64),  # The playout at which it begins, or began.
    }
    return pool.new_state(pool.PATIENCE, True, 0.0, 0) | beam.new_beam()._asdict() | own


def advance(
    task: Task, weights: Weights, schedule: np.ndarray, next_beam: np.ndarray, **state: np.ndarray
) -> None:
    noise, breeding, completing = schedule.tolist()
    own = beam.Beam(*(state.pop(name) for name in beam.Beam._fields))
    key, until, counts, population = task.key, task.until, task.counts, pool.pool_in(state)
    playouts, rounds, begins = map(int, (counts[PLAYOUTS], own.stage[beam.ROUND], next_beam[0]))
    if pool.has_restarted(population):  # A beam would lead it back to the games that it gave up.
        begins = until + 1
    # With nothing to do, this and the calls below still compile all that later ones need.
    pool.advance(task._replace(until=min(until, begins)), **state)
    if playouts < min(until, begins):
        return
    completes, cut = (engine.random_bits(key, _DRAWS, 2 * rounds + draw) for draw in (0, 1))
    is_completing = begins == playouts < until and completes < completing * 2**32
    kept = engine.pick(cut, int(counts[SCORE]) * 2 // 3) * is_completing
    if completing:
        beam.begin_after(task.opening, weights, own, task.best[:kept])
    game = beam.deepen(
        task, weights, own, beam.width_of(own, FIRST_WIDTH, GROWTH), beam.DETOUR, noise
    )
    pool.offer(population, game, key, int(counts[PLAYOUTS]))
    keep_if_best(task, game)
    if len(game):
        next_beam[0] = counts[PLAYOUTS] + int(breeding * (counts[PLAYOUTS] - begins))
