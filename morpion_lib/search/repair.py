"""The pool, with children that try to repair their parent's grid. Internal; see docs/search.md."""

import numpy as np

from ..core import engine
from ..core.engine import BLOCKED, LINE_MASK, Opening
from ..core.kernels import inlined, kernel, lean
from . import breeding, pool
from .breeding import DEMOTED, OWN, Workspace
from .peeling import CELL_SHIFT, draw
from .pool import LAST_GAIN, OFFSPRING_LEFT, PARENT_SCORE, TOP, Pool
from .search_state import PLAYOUTS, SCORE, State, Task, count_playout

PATIENCE = 800_000
_BUCKET_GAMES, _OFFSPRING, _REWIND_ONE_IN = 64, 8, 10
_LEADER_SHARE = 12  # A pool at the run's best waits for this part of the playouts so far.
# What a line that is not the parent's gains or loses, beside a random amount below 1,024.
_RESTORES_A_DOT, _OVERLAPS_THE_PARENT, _TOUCHES, _LEAVES_A_GAP = 1024, -1536, 300, -400
_RANK_SHIFT, _MOVE_BITS = 14, 26


def new_state(patience: int) -> State:
    return pool.new_state(patience, True, 0.0, 0, _BUCKET_GAMES)


def advance(task: Task, options: np.ndarray, **state: np.ndarray) -> None:
    _evolve(task, Pool(**state), int(options[0]))


@kernel
def _evolve(task: Task, games: Pool, patience: int) -> None:
    key, counts, clock, stop = task.key, task.counts, games.clock, False
    workspace, rng = breeding.new_workspace(task.scorer), np.zeros(1, np.int64)
    parent, parent_dots = games.parent[: clock[PARENT_SCORE]], np.zeros(engine.SIZE**2, np.uint8)
    _mark(workspace, parent_dots, parent, True)
    while counts[PLAYOUTS] < task.until and not stop:
        playout = counts[PLAYOUTS]
        window = pool.window_at(games, playout)
        if clock[TOP] and not clock[OFFSPRING_LEFT]:
            _mark(workspace, parent_dots, parent, False)
            pool.pick_parent(games, window, 1.0, key, playout)
            parent, clock[OFFSPRING_LEFT] = games.parent[: clock[PARENT_SCORE]], _OFFSPRING
            _mark(workspace, parent_dots, parent, True)
        rng[0] = engine.random_bits(key, playout, 0) << 31 ^ engine.random_bits(key, playout, 1)
        score = _breed(task.opening, workspace, parent, parent_dots, rng)
        clock[OFFSPRING_LEFT] = max(0, clock[OFFSPRING_LEFT] - 1)
        stop = count_playout(task, workspace.child, score)
        if score >= clock[TOP] - window:
            pool.admit(games, workspace.child[:score], key, playout)
        stop |= restarts(task, games, patience, playout)


@inlined
def restarts(task: Task, games: Pool, patience: int, playout: int) -> bool:
    """Empty the pool if it has gone too long with no gain, and say so."""
    is_leader = games.clock[TOP] == task.counts[SCORE]
    allowance = max(patience, playout // _LEADER_SHARE * is_leader)
    is_stalled = patience > 0 and playout - games.clock[LAST_GAIN] >= allowance
    if is_stalled:
        pool.empty(games, playout)
    return is_stalled


@inlined
def _mark(workspace: Workspace, dots: np.ndarray, parent: np.ndarray, is_parent: bool) -> None:
    breeding.rank_parent(workspace, parent, is_parent)
    for move in parent:
        dots[move >> CELL_SHIFT] = is_parent


@lean
def _breed(
    opening: Opening, workspace: Workspace, parent: np.ndarray, dots: np.ndarray, rng: np.ndarray
) -> int:
    """Leave a child of the marked `parent` in `workspace.child`, and return its score."""
    board, moves, spare, ranks, child, _, _ = workspace
    length, reach, kept = opening.length, opening.reach, len(parent)
    repairs = draw(rng, _REWIND_ONE_IN) > 0 and kept > 0
    if repairs:
        for _ in range(1 + draw(rng, breeding.MOST_DEMOTED)):
            ranks[parent[draw(rng, kept)] & LINE_MASK] = DEMOTED
    else:
        kept = max(0, kept - 1 - draw(rng, kept * 2 // 5))
    score, salt = breeding.lay_parent(opening, workspace, parent[:kept]), rng[0] | 1
    count = engine.find_moves(board, moves, spare, length)
    while count:
        favourite = 0
        for index in range(count):
            move = moves[index]
            line, priority = (
                move & LINE_MASK,
                (move * 0x2545F4914F6CDD1D ^ salt) * salt >> 54 & 1023,
            )
            rank = np.int64(ranks[line]) if repairs else breeding.OTHER
            if rank == breeding.OTHER:
                priority += _neatness(board, line)
                if repairs:
                    priority += _RESTORES_A_DOT * dots[move >> CELL_SHIFT]
                    priority += _OVERLAPS_THE_PARENT * _overlaps(ranks, line, reach)
            favourite = max(favourite, ((rank + 1 << _RANK_SHIFT) + priority) << _MOVE_BITS | move)
        child[np.uint64(score)] = move = favourite & (1 << _MOVE_BITS) - 1
        score, count = score + 1, engine.play(board, moves, count, move, length, reach)
    breeding.rank_parent(workspace, parent, True)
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
