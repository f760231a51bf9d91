"""Children whose start may change too. A game is laid out as `peeling` describes."""

from typing import NamedTuple

import numpy as np

from ...core import engine
from ...core.engine import BLOCKED, CELL_SHIFT, LINE_MASK, MARGIN, SIZE, Opening
from ...core.kernels import inlined, kernel, lean
from ..free import annealing, peeling
from ..search_state import Task, copy_moves, draw, seed_rng
from . import by_chance, replay
from .pool import Pool, is_stalled
from .replay import DEMOTED, OTHER, OWN

OFFSPRING, BUCKET_GAMES = 16, 256
SEED_DRAW = 100  # After the pool's own random numbers.
_CELLS_A_DOT = 1.4  # In the square of a random start.
_MOST_TAKEN_OUT, _MOST_DRAWN = 2, 4  # Lines, in one swap.
_SWAPS_IN_TEN, _SWAPS_IF_STALLED = 3, 5


class Workspace(NamedTuple):
    replay: replay.Workspace
    peeler: peeling.Peeler
    opening: Opening  # Its board has the start of the game being bred.
    fence: np.ndarray  # [row] An empty board.
    grid: np.ndarray  # [row] A board with all the dots of the parent or the child.
    lines: np.ndarray  # [index] Those that are to be peeled.
    options: np.ndarray  # [index] The lines that a swap could draw.
    child: np.ndarray  # [dot, then turn] The game being made.


@kernel
def new_workspace(task: Task, _model: None) -> Workspace:
    fence = task.opening.board.copy()
    fence[:BLOCKED] = 0
    given = task.opening
    return Workspace(
        replay.new_workspace(task.scorer),
        peeling.new_peeler(),
        Opening(fence.copy(), given.moves, given.dots, given.played, given.length, given.reach),
        fence,
        fence.copy(),
        np.empty(engine.MAX_SCORE, np.int32),
        np.empty(engine.MAX_MOVES, np.int32),
        np.empty(engine.MAX_SCORE, np.int32),
    )


@inlined
def mark(work: Workspace, parent: np.ndarray) -> None:
    replay.rank_parent(work.replay, parent)


@lean
def make_child(task: Task, work: Workspace, pool: Pool, _shortest: int) -> int:
    playout, dots = task.counts.playouts, len(task.best_start)
    parent = pool.parent[: pool.clock.parent_score]
    seed_rng(work.peeler.rng, task.key, playout, SEED_DRAW)
    if pool.clock.offspring_left == OFFSPRING:
        _restart_elsewhere(work, parent, dots)
    way = draw(work.peeler.rng, 10)
    swaps = _SWAPS_IF_STALLED if is_stalled(pool, playout) else _SWAPS_IN_TEN
    if not len(parent):
        return _from_random_dots(work, dots)
    if way < swaps:
        return _swap_lines(work, parent, dots)
    if way == swaps:
        return _move_a_dot(work, parent, dots)
    return _same_start(work, parent, dots, task.key, playout)


@inlined
def _lay_dots(board: np.ndarray, fence: np.ndarray, dots: np.ndarray) -> None:
    copy_moves(board, fence, 2 * BLOCKED)
    for dot in dots:
        x, y, _, _ = engine.unpack(dot)
        engine.add_dot(board, x, y)


@lean
def _add_start_dots(work: Workspace, placed: int, dots: int, near: np.ndarray) -> None:
    """Fill the child's start with cells that are empty on `work.grid`, beside those of `near`."""
    rng = work.peeler.rng
    while placed < dots:
        x, y, _, _ = engine.unpack(near[draw(rng, len(near))])
        x, y = x + draw(rng, 3) - 1, y + draw(rng, 3) - 1
        while not MARGIN <= min(x, y) <= max(x, y) < SIZE - MARGIN or (work.grid[y] >> x) & 1:
            x, y = (x + draw(rng, 3) - 1) & 63, (y + draw(rng, 3) - 1) & 63
            if draw(rng, 8):
                x, y, _, _ = engine.unpack(near[draw(rng, len(near))])
        engine.add_dot(work.grid, x, y)
        work.child[placed] = (y << 6 | x) << CELL_SHIFT
        placed += 1


@lean
def _restart_elsewhere(work: Workspace, game: np.ndarray, dots: int) -> None:
    """Give a game another start and order, for the same lines."""
    peeler = work.peeler
    needed = peeling.peel(peeler, game[dots:])
    if needed < dots:  # Spare dots go anywhere else.
        _lay_dots(work.grid, work.fence, game)
        _add_start_dots(work, needed, dots, game)
        copy_moves(game[needed:], work.child[needed:], dots - needed)
    for index in range(needed):
        game[index] = peeler.start[index] << CELL_SHIFT
    copy_moves(game[dots:], peeler.moves, len(game) - dots)


@lean
def _finish(work: Workspace, dots: int, moves: np.ndarray) -> int:
    """Replay the ranked `moves` from the child's start, and return its length with the start."""
    _lay_dots(work.opening.board, work.fence, work.child[:dots])
    draw(work.peeler.rng, 1)
    score = replay.replay(work.opening, work.replay, moves, OWN, work.peeler.rng[0] | 1)
    copy_moves(work.child[dots:], work.replay.child, score)
    return dots + score


@lean
def _same_start(work: Workspace, parent: np.ndarray, dots: int, key: int, playout: int) -> int:
    """A child as the usual pool makes it."""
    copy_moves(work.child, parent, dots)
    _lay_dots(work.opening.board, work.fence, parent[:dots])
    score = by_chance.breed(work.opening, work.replay, parent[dots:], key, playout)
    copy_moves(work.child[dots:], work.replay.child, score)
    return dots + score


@lean
def _from_random_dots(work: Workspace, dots: int) -> int:
    """A child with no parent. Its start lies in a square, and allows at least one move."""
    side = max(5, int(np.sqrt(dots * _CELLS_A_DOT)))
    length = dots
    corner = (SIZE - side) // 2
    rng = work.peeler.rng
    while length == dots:
        _lay_dots(work.grid, work.fence, work.child[:0])
        placed = 0
        while placed < dots:
            x, y = corner + draw(rng, side), corner + draw(rng, side)
            if not (work.grid[y] >> x) & 1:
                engine.add_dot(work.grid, x, y)
                work.child[placed] = (y << 6 | x) << CELL_SHIFT
                placed += 1
        length = _finish(work, dots, work.child[:0])
    return length


@lean
def _move_a_dot(work: Workspace, parent: np.ndarray, dots: int) -> int:
    """A child with one start dot moved beside the parent's grid."""
    copy_moves(work.child, parent, dots)
    work.child[draw(work.peeler.rng, dots)] = parent[dots - 1]
    _lay_dots(work.grid, work.fence, parent)
    _add_start_dots(work, dots - 1, dots, parent)
    return _finish(work, dots, parent[dots:])


@lean
def _fit_start(work: Workspace, needed: int, dots: int, near: np.ndarray) -> None:
    """Give the child the start that was peeled, with dots dropped or added to make the number."""
    peeler, rng = work.peeler, work.peeler.rng
    while needed > dots:
        dropped = draw(rng, needed)
        needed -= 1
        copy_moves(peeler.start[dropped:], peeler.start[dropped + 1 :], needed - dropped)
    for index in range(needed):
        work.child[index] = peeler.start[index] << CELL_SHIFT
    _add_start_dots(work, needed, dots, near)


@lean
def from_lines(work: Workspace, lines: np.ndarray, dots: int) -> int:
    """A child that plays what it can of some annealed lines, whose start may be of any size."""
    for index in range(len(lines)):
        work.lines[index] = annealing.as_move(lines[index])
    needed = peeling.peel(work.peeler, work.lines[: len(lines)])
    moves = work.peeler.moves[: len(lines)]
    _lay_dots(work.grid, work.fence, moves)
    for cell in work.peeler.start[:needed]:
        engine.add_dot(work.grid, cell & 63, cell >> 6)
    _fit_start(work, needed, dots, moves)
    replay.rank_parent(work.replay, moves)
    return _finish(work, dots, moves)


@inlined
def _full_rows(work: Workspace) -> int:
    """List the lines that could be drawn through five dots of `work.grid`, and count them."""
    grid, found = work.grid, 0
    for row in range(BLOCKED):
        full = grid[row] & grid[row] >> 1
        full &= full >> 2 & grid[row] >> 4 & ~grid[BLOCKED + row]
        while full:
            line, full = row << 6 | engine.lowest_bit(full), full & full - 1
            work.options[found] = line
            found += work.replay.ranks[line] != DEMOTED
    return found


@lean
def _swap_lines(work: Workspace, parent: np.ndarray, dots: int) -> int:
    """A child with a line or two taken out, and others drawn through dots that are there."""
    peeler = work.peeler
    grid = work.grid
    lines = work.lines
    options = work.options
    rng = peeler.rng
    ranks = work.replay.ranks
    score = len(parent) - dots
    _lay_dots(grid, work.fence, parent)
    for _ in range(1 + draw(rng, _MOST_TAKEN_OUT)):
        ranks[parent[dots + draw(rng, score)] & LINE_MASK] = DEMOTED
    kept = 0
    for move in parent[dots:]:
        if ranks[move & LINE_MASK] != DEMOTED:
            lines[kept] = move
            kept += 1
            engine.block(grid, move, work.opening.reach)
    found = _full_rows(work)
    total = kept
    needed = -1
    tries = 0
    while found and tries < _MOST_DRAWN:
        chosen = draw(rng, found)
        found -= 1
        lines[total], options[chosen] = options[chosen], options[found]
        new = lines[total]
        if not (grid[BLOCKED + (new >> 6)] >> (new & 63)) & 1:
            needed = peeling.peel(peeler, lines[: total + 1])
            tries += 1
            if needed >= 0:
                engine.block(grid, new, work.opening.reach)
                ranks[new] = OWN
                total += 1
    if total == kept:  # The usual children cover this case.
        replay.rank_lines(work.replay, parent[dots:], OWN)
        return 0
    if needed < 0:
        needed = peeling.peel(peeler, lines[:total])
    _fit_start(work, needed, dots, parent)
    length = _finish(work, dots, peeler.moves[:total])
    for new in lines[kept:total]:
        ranks[new] = OTHER
    replay.rank_lines(work.replay, parent[dots:], OWN)
    return length
