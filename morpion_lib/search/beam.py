"""Beam search on a learned value, or on a reader's heuristic. Internal; see docs/search.md.

Beams follow one another, each wider than the last. Every position expanded counts as a playout.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from ..core import engine, lanes
from ..core.engine import CELL_SHIFT, Opening
from ..core.kernels import inlined, kernel, lean
from ..heuristics.scoring import score_moves
from ..util.errors import between
from ..value import evaluator
from ..value.evaluator import WIDTH, Position, Weights, wide
from ..value.playouts import walk
from .search_state import Task, copy_moves, new_record

WIDEST = 4096
DETOUR = 3.0
Cost = Annotated[float, between(0, 10**6)]  # Of noise or of a detour, in moves.
_MOVES = WIDEST * 192  # A beam of longer games holds fewer.
_CHILDREN = 4  # At most, for one position.
_MOST_WORK = 250_000_000  # Pairs of legal moves compared, between two readings of the clock.
_DOT_CODES = np.random.PCG64(1).random_raw(engine.SIZE**2).view(np.int64)


class Beam(NamedTuple):
    paths: np.ndarray  # [depth % 2, slot * depth + turn]
    sums: np.ndarray  # [depth % 2 * WIDEST + slot, channel] Before the path's last move.
    hashes: np.ndarray  # [depth % 2, slot] Of the set of dots.
    stage: Any  # A record: the `depth` and `width` now, and how many `beams` have ended.


class Settings(NamedTuple):
    width: int
    detour: float
    noise: float


class Children(NamedTuple):
    values: np.ndarray  # [child] Its rating, less any detour.
    parents: np.ndarray  # [child] Its parent's slot in the beam.
    moves: np.ndarray  # [child] The move from there.
    made: np.ndarray  # [1] How many there are.


def new_beam() -> Beam:
    return Beam(
        paths=np.zeros((2, _MOVES), np.int32),
        sums=np.zeros((2 * WIDEST, WIDTH), np.float32),
        hashes=np.zeros((2, WIDEST), np.int64),
        stage=new_record("depth", "width", "beams"),
    )


@kernel
def new_children(positions: int) -> Children:
    most = _CHILDREN * positions
    parents, moves = np.empty(most, np.int32), np.empty(most, np.int32)
    return Children(np.empty(most), parents, moves, np.zeros(1, np.int64))


def width_of(beam: Beam, first: int, growth: float) -> int:
    return int(min(WIDEST, first * growth ** min(int(beam.stage.beams), 100)))


@kernel
def sum_up(opening: Opening, weights: Weights, beam: Beam, moves: np.ndarray) -> None:
    """Give its sums to a beam that has one position, after these moves."""
    position = evaluator.new_position()
    evaluator.set_up(weights, position, opening)
    for move in moves[:-1]:
        evaluator.draw(weights, position, np.int64(move), weights.line, np.int64(0))
    lanes.store(beam.sums, len(moves) % 2 * WIDEST, wide(position.sums, 0))


@kernel
def deepen(task: Task, weights: Weights, beam: Beam, settings: Settings) -> np.ndarray:
    """Take a beam on, move by move. Returns its longest game if it ends, and else no moves.

    A run's first beam goes on to its end whatever the budget is, so that the run has a game.
    On a dense start that would take minutes, so the run gets a quick game first.
    """
    opening, counts = task.opening, task.counts
    position, stage = evaluator.new_position(), beam.stage
    evaluator.set_up(weights, position, opening)
    if not stage.depth:
        stage.width, beam.hashes[0, 0] = 1, 0
        lanes.store(beam.sums, 0, wide(position.sums, 0))
    children = new_children(settings.width)
    undo_stack = np.zeros((engine.MAX_SCORE + 1, 2), np.int64)
    work = 0
    while counts.playouts < task.until or (stage.depth and not counts.score):
        depth = stage.depth
        children.made[0] = 0
        for slot in range(stage.width):
            path = beam.paths[depth % 2, slot * depth : (slot + 1) * depth]
            walk(opening, weights, position, undo_stack, path)
            legal = _judge(task, weights, position, beam, slot)
            moves = position.moves[:legal]
            offer_best(moves, position.values, opening.reach, slot, settings.detour, children)
        counts.playouts += stage.width
        if not children.made[0]:
            copy_moves(position.played, path, depth)
            position.played[depth] = position.moves[0]
            stage.depth = 0
            stage.beams += 1
            return position.played[: depth + 1]
        work += legal * legal * stage.width
        if work > _MOST_WORK and not counts.score:
            _keep_any_ending(task, position, path, legal)
        room = min(settings.width, _MOVES // (depth + 1), 1 + _MOST_WORK // max(1, legal * legal))
        select(beam, children, room, settings.noise, task.key + stage.beams)
    return position.played[:0]


@kernel
def _keep_any_ending(task: Task, position: Position, path: np.ndarray, count: int) -> None:
    board = position.board.copy()
    score = len(path)
    opening = task.opening
    copy_moves(task.best, path, score)
    while count:
        task.best[score] = position.moves[0]
        score += 1
        count = engine.play(
            board, position.moves, count, position.moves[0], opening.length, opening.reach
        )
    task.counts.score = score


@lean
def _judge(task: Task, weights: Weights, position: Position, beam: Beam, slot: int) -> int:
    """Fill in the position's `moves` and their `values`. Returns their number."""
    depth = beam.stage.depth
    moves = position.moves
    values = position.values
    opening, row = task.opening, depth % 2 * WIDEST + slot
    if depth:
        last = np.int64(beam.paths[depth % 2, (slot + 1) * depth - 1])
        undoing = evaluator.change(weights, position, last, weights.line)
        lanes.store(beam.sums, row, wide(beam.sums, row) - undoing)
    lanes.store(position.sums, 0, wide(beam.sums, row))
    count = engine.find_moves(position.board, moves, position.spare, opening.length)
    length, reach = opening.length, opening.reach
    if task.scorer.address:
        path = beam.paths[depth % 2, slot * depth : (slot + 1) * depth]
        score_moves(task.scorer, opening, position.board, moves[:count], path, values)
    else:
        evaluator.judge_moves(weights, position, np.int64(0), count, length, reach)
    for index in range(count):  # A game that ends here is not taken on.
        if task.scorer.address:
            if not engine.count_after(position.board, moves, count, moves[index], length, reach):
                values[index] = -np.inf
        elif not values[index]:
            values[index] = -np.inf
    return count


@inlined
def offer_best(
    moves: np.ndarray, values: np.ndarray, reach: int, slot: int, detour: float, children: Children
) -> None:
    """Append the best children of the position in `slot`."""
    count = len(moves)
    for _ in range(_CHILDREN):
        best = 0
        for index in range(count):
            if values[index] > values[best]:
                best = index
        if values[best] == -np.inf:
            break
        made = children.made[0]
        children.values[made], children.parents[made] = values[best], slot
        children.moves[made], values[best] = moves[best], -np.inf
        children.made[0] += 1
        # A move that leaves a better one legal mostly leads to the same games in another order.
        for index in range(count):
            values[index] -= detour * engine.survives(moves[index], moves[best], reach)


@kernel
def select(beam: Beam, children: Children, room: int, noise: float, key: int) -> np.ndarray:
    """Make the next beam of the best children, one for each set of dots. Returns which it took."""
    depth, made = beam.stage.depth, children.made[0]
    old, new = depth % 2, 1 - depth % 2
    hashes, costs = np.empty(made, np.int64), np.empty(made)
    for child in range(made):
        hashes[child] = (
            beam.hashes[old, children.parents[child]]
            ^ _DOT_CODES[children.moves[child] >> CELL_SHIFT]
        )
        costs[child] = (
            noise * engine.random_bits(key, hashes[child], 0) * 2.0**-32 - children.values[child]
        )
    taken = np.zeros(4 * made, np.int64)
    chosen = np.zeros(made, np.bool_)
    size = 0
    for child in np.argsort(costs):
        place = hashes[child] % len(taken)
        while taken[place] and taken[place] != hashes[child]:
            place = (place + 1) % len(taken)
        chosen[child], taken[place] = not taken[place], hashes[child]
        size += chosen[child]
        if size == room:
            break
    slot = -1
    for kept in range(made):  # In their parents' order, for `walk`.
        if not chosen[kept]:
            continue
        slot += 1
        parent, path = children.parents[kept], beam.paths[new, slot * (depth + 1) :]
        copy_moves(path, beam.paths[old, parent * depth :], depth)
        path[depth], beam.hashes[new, slot] = children.moves[kept], hashes[kept]
        lanes.store(beam.sums, new * WIDEST + slot, wide(beam.sums, old * WIDEST + parent))
    beam.stage.depth, beam.stage.width = depth + 1, size
    return chosen
