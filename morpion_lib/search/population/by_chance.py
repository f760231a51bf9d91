"""Children whose new moves come by chance, or by a reader's heuristic."""

import numpy as np

from ...core import engine
from ...core.engine import LINE_MASK, Opening
from ...core.kernels import inlined, kernel, lean
from ..search_state import Task
from . import replay
from .pool import Pool
from .replay import DEMOTED, MOST_DEMOTED, OTHER, OWN, Workspace

OFFSPRING, BUCKET_GAMES = 16, 256
_REWIND_SHARE = 0.2
# Which of a playout's random numbers does what. The pool's own come after these.
_WAY, _AMOUNT, _SALT, _MORE_SALT, _DEMOTION = range(5)

mark = replay.rank_parent


@kernel
def new_workspace(task: Task, _model: None) -> Workspace:
    return replay.new_workspace(task.scorer)


@inlined
def make_child(task: Task, work: Workspace, pool: Pool, _shortest: int) -> int:
    parent = pool.parent[: pool.clock.parent_score]
    return breed(task.opening, work, parent, task.key, task.counts.playouts)


@lean
def breed(opening: Opening, work: Workspace, parent: np.ndarray, key: int, playout: int) -> int:
    """Take back the parent's last moves, or demote a few of its lines, and play on."""
    way = engine.random_bits(key, playout, _WAY) * 2.0**-32
    amount = engine.random_bits(key, playout, _AMOUNT)
    salt = engine.random_bits(key, playout, _SALT) << 32
    salt |= engine.random_bits(key, playout, _MORE_SALT) | 1
    if way < _REWIND_SHARE or not len(parent):
        kept = max(0, len(parent) - 1 - engine.pick(amount, len(parent) * 2 // 5))
        return replay.replay(opening, work, parent[:kept], OTHER, salt)
    demoted = 1 + engine.pick(amount, MOST_DEMOTED)
    _rank_demoted(work, parent, key, playout, demoted, DEMOTED)
    score = replay.replay(opening, work, parent, OWN, salt)
    _rank_demoted(work, parent, key, playout, demoted, OWN)
    return score


@inlined
def _rank_demoted(
    work: Workspace, parent: np.ndarray, key: int, playout: int, count: int, rank: int
) -> None:
    for number in range(count):
        turn = engine.pick(engine.random_bits(key, playout, _DEMOTION + number), len(parent))
        work.ranks[parent[turn] & LINE_MASK] = rank
