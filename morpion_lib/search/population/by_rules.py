"""Children whose new moves try to repair their parent's grid, by a few written rules."""

from typing import NamedTuple

import numpy as np

from ...core import engine
from ...core.engine import BLOCKED, CELL_SHIFT, LINE_MASK, Opening
from ...core.kernels import inlined, kernel, lean
from ..search_state import Task, draw, seed_rng
from . import replay
from .pool import Pool
from .replay import DEMOTED, OTHER, OWN

OFFSPRING, BUCKET_GAMES = 8, 64
_REWIND_ONE_IN = 10
# What a line that is not the parent's gains or loses, beside a random amount below 1,024.
_RESTORES_A_DOT = 1024
_OVERLAPS_THE_PARENT = -1536
_TOUCHES = 300
_LEAVES_A_GAP = -400
_RANK_SHIFT, _MOVE_BITS = 14, 26


class Workspace(NamedTuple):
    replay: replay.Workspace
    child: np.ndarray  # [turn] The game being made.
    parent_dots: np.ndarray  # [cell] 1 where the parent added a dot.
    rng: np.ndarray  # [1] The state of `draw`.


@kernel
def new_workspace(task: Task, _model: None) -> Workspace:
    work = replay.new_workspace(task.scorer)
    return Workspace(work, work.child, np.zeros(engine.SIZE**2, np.uint8), np.zeros(1, np.int64))


@inlined
def mark(work: Workspace, parent: np.ndarray) -> None:
    replay.rank_parent(work.replay, parent)
    for cell in range(engine.SIZE**2):
        work.parent_dots[cell] = 0
    for move in parent:
        work.parent_dots[move >> CELL_SHIFT] = 1


@inlined
def make_child(task: Task, work: Workspace, pool: Pool, _shortest: int) -> int:
    seed_rng(work.rng, task.key, task.counts.playouts, 0)
    parent = pool.parent[: pool.clock.parent_score]
    return _breed(task.opening, work, parent)


@lean
def _breed(opening: Opening, work: Workspace, parent: np.ndarray) -> int:
    workspace, child, dots, rng = work
    board, moves = workspace.board, workspace.moves
    length, reach = opening.length, opening.reach
    kept = len(parent)
    repairs = draw(rng, _REWIND_ONE_IN) > 0 and kept > 0
    if repairs:
        for _ in range(1 + draw(rng, replay.MOST_DEMOTED)):
            workspace.ranks[parent[draw(rng, kept)] & LINE_MASK] = DEMOTED
    else:
        kept = max(0, kept - 1 - draw(rng, kept * 2 // 5))
    score, salt = replay.lay_parent(opening, workspace, parent[:kept]), rng[0] | 1
    count = engine.find_moves(board, moves, workspace.spare, length)
    while count:
        favourite = 0
        for index in range(count):
            move = moves[index]
            line = move & LINE_MASK
            priority = replay.shuffled(move, salt) >> 54 & 1023
            rank = np.int64(workspace.ranks[line]) if repairs else OTHER
            if rank == OTHER:
                priority += _neatness(board, line)
                if repairs:
                    priority += _RESTORES_A_DOT * dots[move >> CELL_SHIFT]
                    priority += _OVERLAPS_THE_PARENT * _overlaps(workspace.ranks, line, reach)
            favourite = max(favourite, ((rank + 1 << _RANK_SHIFT) + priority) << _MOVE_BITS | move)
        child[np.uint64(score)] = move = favourite & (1 << _MOVE_BITS) - 1
        count = engine.play(board, moves, count, move, length, reach)
        score += 1
    replay.rank_lines(workspace, parent, OWN)
    return score


@inlined
def _overlaps(ranks: np.ndarray, line: int, reach: int) -> int:
    found = False
    for apart in range(1, reach + 1):
        found |= (ranks[np.uint64(line - apart)] == OWN) | (ranks[np.uint64(line + apart)] == OWN)
    return found


@inlined
def _neatness(board: np.ndarray, line: int) -> int:
    """A line should begin where the last on its track ends, and leave no gap too short to use."""
    near = board[np.uint64(BLOCKED + (line >> 6))] >> (line & 63) - 4
    behind, ahead = near >> 3 & 1, near >> 5 & 1
    gaps = np.int64(near & 7 != 0) * (1 - behind) + np.int64(near >> 6 & 7 != 0) * (1 - ahead)
    return _TOUCHES * (behind + ahead) + _LEAVES_A_GAP * gaps
