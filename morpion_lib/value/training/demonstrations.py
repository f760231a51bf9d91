"""Demonstrations: long games, found by search from random openings, to learn from. Internal.

A demonstration, which `Recipe` and the checkpoints call a lesson, is a row: how many of its
moves were random, its score, then its moves.
"""

import numpy as np

from ...core import engine
from ...core.engine import LINE_MASK, Opening
from ...core.kernels import kernel
from ...search import beam, breeding, learned, pool, repair
from ...search.search_state import PLAYOUTS, SCORE, Task, count_playout, keep_if_best
from ..evaluator import Weights

COLUMNS = 2 + 256  # No game from the cross is known to come near 256 moves.
FEWEST_RANDOM, MOST_RANDOM = 2, 12
_REPLAYS, _RECENT, _BEAM_WIDTH, _BEAM_NOISE = 1000, 1000, 30, 0.3
_STEPS = np.array(engine.STEPS)


def opening_of(cross: Opening, key: int, number: int) -> Opening:
    """Where a demonstration begins: the cross after a few random moves."""
    board, moves, count = cross.board.copy(), np.resize(cross.moves, 1000), len(cross.moves)
    spread = MOST_RANDOM - FEWEST_RANDOM + 1
    played: list[int] = []
    for turn in range(FEWEST_RANDOM + engine.pick(engine.random_bits(key, number, 0), spread)):
        played.append(int(moves[engine.pick(engine.random_bits(key, number, 1 + turn), count)]))
        count = engine.play(board, moves, count, played[-1], cross.length, cross.reach)
    return cross._replace(board=board, moves=moves[:count], played=np.array(played, np.int32))


def find_demonstration(
    cross: Opening, key: int, earlier: np.ndarray, weights: Weights, playouts: int, number: int
) -> np.ndarray:
    """Search one opening. The pool begins from a beam's game and the `earlier` demonstrations."""
    opening, state = opening_of(cross, key, number), pool.new_state(0, True, 0.0, 0)
    own_key, counts = key ^ engine.random_bits(key, number, -1), state.pop("counts")
    task = Task(opening, own_key, playouts, counts, state.pop("best"))
    one_beam = task._replace(until=1, counts=counts.copy())
    game = beam.deepen(one_beam, weights, beam.new_beam(), _BEAM_WIDTH, beam.DETOUR, _BEAM_NOISE)
    keep_if_best(task, game)
    pool.offer(pool.pool_in(state), game, own_key, 0)
    if len(earlier):
        _replay_earlier(task, earlier[-_RECENT:], pool.pool_in(state))
    while counts[PLAYOUTS] < playouts:
        pool.advance(task, **state)
    return _as_row(task)


def find_from_start(
    start: Opening,
    known: np.ndarray,
    odds: np.ndarray | None,
    key: int,
    weights: Weights,
    playouts: int,
    number: int,
) -> np.ndarray:
    """Search a start that the caller gave. The pool begins from a beam's game and a `known` one."""
    state, own_key = repair.new_state(0), key ^ engine.random_bits(key, number, -1)
    task = Task(start, own_key, playouts, state.pop("counts"), state.pop("best"))
    one_beam, games = task._replace(until=1, counts=task.counts.copy()), pool.pool_in(state)
    found = beam.deepen(one_beam, weights, beam.new_beam(), _BEAM_WIDTH, beam.DETOUR, _BEAM_NOISE)
    for game in (found, known):
        keep_if_best(task, game)
        pool.offer(games, game, own_key, 0)
    while task.counts[PLAYOUTS] < playouts:
        repair.advance(task, **state) if odds is None else learned.evolve(task, games, odds, 0)
    return _as_row(task)


def _as_row(task: Task) -> np.ndarray:
    first = task.opening.played
    moves = [*first, *task.best[: task.counts[SCORE]]][: COLUMNS - 2]
    return np.array([len(first), len(moves), *moves] + [0] * COLUMNS, np.int32)[:COLUMNS]


@kernel
def turned_line(move: int, symmetry: int, cross: Opening) -> int:
    """A move's line after one of the 8 symmetries of the cross."""
    x, y, direction, position = engine.unpack(move)
    dx, dy = _STEPS[direction]
    x, y, mirror = x - position * dx, y - position * dy, cross.dots[0, 1] + cross.dots[-1, 1]
    if symmetry & 1:
        x, dx = mirror - x, -dx
    if symmetry & 2:
        y, dy = mirror - y, -dy
    if symmetry & 4:
        x, y, dx, dy = y, x, dy, dx
    backward = dx < 0 or (dx == 0 and dy < 0)
    direction = 0 if dy == 0 else 1 if dx == 0 else 3 if dx == dy else 2
    return engine.pack(x, y, direction, (cross.length - 1) * backward) & LINE_MASK


@kernel
def _replay_earlier(task: Task, earlier: np.ndarray, population: pool.Pool) -> None:
    """Seed the pool with playouts that prefer the lines of earlier demonstrations."""
    opening, key = task.opening, task.key
    workspace, lines = breeding.new_workspace(task.scorer), np.empty(COLUMNS, np.int32)
    for playout in range(_REPLAYS):
        demonstration = earlier[engine.pick(engine.random_bits(key, playout, 0), len(earlier))]
        symmetry, parent = engine.random_bits(key, playout, 1) & 7, lines[: demonstration[1]]
        for turn in range(len(parent)):
            parent[turn] = turned_line(demonstration[2 + turn], symmetry, opening)
        breeding.rank_parent(workspace, parent, True)
        salt = engine.random_bits(key, playout, 2) << 20 | 1
        score = breeding.replay(opening, workspace, parent[:0], breeding.OWN, salt)
        breeding.rank_parent(workspace, parent, False)
        count_playout(task, workspace.child, score)
        pool.offer(population, workspace.child[:score], key, playout)
