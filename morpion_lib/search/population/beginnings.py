"""What a pool can begin from: a beam's game, or annealed lines."""

import numpy as np

from ...cnn.judging import Judge
from ...core import engine
from ...core.kernels import kernel
from ...value.evaluator import Weights
from .. import beam, beams
from ..free import annealing
from ..free.annealing import Conditions, LineSet
from ..search_state import Task, keep_if_best, seed_rng
from . import free_start, replay
from .pool import Pool, offer

STEPS_A_PLAYOUT = 100  # Of annealing from a single line.
_HOT, _COLD = 0.22, 0.115  # In dots, for 5T.
_WARMER_IN_5D = 1.5
_FOUNDERS = 300  # Games made from the annealed sets, for the pool to begin with.


def add_game(task: Task, pool: Pool, game: np.ndarray) -> None:
    offer(pool, game, task.key, int(task.counts.playouts))
    keep_if_best(task, game)


def add_beam(
    task: Task, pool: Pool, model: Weights | Judge, own: beam.Beam, settings: beam.Settings
) -> bool:
    """Take a beam on, and give its game to the pool. Returns whether it has ended."""
    game = beams.deepen(task, model, own, settings)
    add_game(task, pool, game)
    return len(game) > 0


@kernel
def game_from_lines(task: Task, lines: np.ndarray) -> np.ndarray:
    """A finished game that plays what it can of some lines, in the codes of `annealing`."""
    moves = np.empty(len(lines), np.int32)
    for index in range(len(lines)):
        moves[index] = annealing.as_move(lines[index])
    work, rng = replay.new_workspace(task.scorer), np.zeros(1, np.int64)
    seed_rng(rng, task.key, task.counts.playouts, 0)
    replay.rank_parent(work, moves)
    return work.child[: replay.replay(task.opening, work, moves[:0], replay.OWN, rng[0] | 1)]


@kernel
def free_game_from_lines(task: Task, lines: np.ndarray) -> np.ndarray:
    """The same, from a start that suits the lines."""
    work = free_start.new_workspace(task, None)
    seed_rng(work.peeler.rng, task.key, task.counts.playouts, 0)
    return work.child[: free_start.from_lines(work, lines, len(task.best_start))]


@kernel
def anneal(task: Task, pool: Pool, own: LineSet, lines: int, length: int) -> None:
    """Grow a set of about so many `lines` for `length` playouts, and then found the pool on it."""
    key = task.key
    counts = task.counts
    began = pool.clock.started_at
    rng, warmth = np.zeros(1, np.int64), 1.0 if task.opening.reach == 3 else _WARMER_IN_5D
    # A set that condenses while it is too large takes a long shape, which needs fewer dots.
    large = lines * (1.1 + 0.2 * engine.random_bits(key, began, 0) * 2.0**-32)
    while counts.playouts < min(task.until, began + length):
        playout = counts.playouts
        if playout == began:
            annealing.begin(own)
        seed_rng(rng, key, playout, free_start.SEED_DRAW)
        halves = 2 * (playout - began) / length  # It cools in one half, and shrinks in the other.
        temperature = warmth * (_HOT + (_COLD - _HOT) * min(1, halves))
        target = large + (1.03 * lines - large) * max(0, halves - 1)
        conditions = Conditions(temperature, target, len(task.best_start), 0.0)
        annealing.walk(own, rng, STEPS_A_PLAYOUT, conditions, task.opening)
        counts.playouts += 1
        if counts.playouts == began + length:
            _found_pool(task, pool, own, playout)


@kernel
def _found_pool(task: Task, pool: Pool, own: LineSet, playout: int) -> None:
    work, dots = free_start.new_workspace(task, None), len(task.best_start)
    seed_rng(work.peeler.rng, task.key, playout, free_start.SEED_DRAW)
    for founder in range(_FOUNDERS):
        lines = annealing.lines_in(own.longest[founder % annealing.SURPLUSES])
        if len(lines):
            length = free_start.from_lines(work, lines, dots)
            if length > dots:
                offer(pool, work.child[:length], task.key, playout)
