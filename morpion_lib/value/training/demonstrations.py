"""Demonstrations: long games, found by search, to learn from. Internal."""

import numpy as np

from ...core import engine
from ...core.engine import LINE_MASK, Opening
from ...core.kernels import kernel
from ...search import beam
from ...search.population import beginnings, pool, presets, replay
from ...search.population.parts import Population
from ...search.search_state import State, Task, arrays_in, count_playout, counts_in
from ..evaluator import Weights
from .selfplay import FIRST_MOVE, LENGTH

COLUMNS = FIRST_MOVE + 256  # No game from the cross is known to come near 256 moves.
FEWEST_RANDOM, MOST_RANDOM = 2, 12
_REPLAYS, _RECENT = 1000, 1000
_BEAM = beam.Settings(width=30, detour=beam.DETOUR, noise=0.3)
_STEPS = np.array(engine.STEPS)


def opening_of(cross: Opening, key: int, number: int) -> Opening:
    """Where a demonstration begins: the cross after a few random moves."""
    spread = MOST_RANDOM - FEWEST_RANDOM + 1
    position = cross
    for turn in range(FEWEST_RANDOM + engine.pick(engine.random_bits(key, number, 0), spread)):
        choice = engine.pick(engine.random_bits(key, number, 1 + turn), len(position.moves))
        position = engine.after(position, position.moves[choice : choice + 1])
    return position


def key_of(key: int, number: int) -> int:
    """That of one demonstration's search."""
    return key ^ engine.random_bits(key, number, -1)


def find_from_cross(
    cross: Opening, key: int, earlier: np.ndarray, weights: Weights, playouts: int, number: int
) -> np.ndarray:
    """Search one opening. The pool begins from a beam's game and the `earlier` demonstrations."""
    method, own_key = presets.pool(patience=0), key_of(key, number)
    task, state = _after_a_beam(method, opening_of(cross, key, number), own_key, weights, playouts)
    if len(earlier):
        _replay_earlier(task, earlier[-_RECENT:], arrays_in(state, pool.Pool))
    return _search(method, task, state)


def find_from_start(
    start: Opening,
    known: np.ndarray,
    odds: np.ndarray | None,
    key: int,
    weights: Weights,
    playouts: int,
) -> np.ndarray:
    """Search a start that the caller gave. The pool begins from a beam's game and a `known` one."""
    method = presets.repair(0) if odds is None else presets.learned(odds, width=0, patience=0)
    task, state = _after_a_beam(method, start, key, weights, playouts)
    beginnings.add_game(task, arrays_in(state, pool.Pool), known)
    return _search(method, task, state)


def _after_a_beam(
    method: Population, opening: Opening, key: int, weights: Weights, playouts: int
) -> tuple[Task, State]:
    """A new run whose pool has a beam's game. The beam's playouts are not counted."""
    state = method.new_state()
    task = Task(opening, key, playouts, counts_in(state), state["best"])
    games = arrays_in(state, pool.Pool)
    beginnings.add_beam(task._replace(until=1), games, weights, beam.new_beam(), _BEAM)
    task.counts.playouts = games.clock.last_gain = 0
    return task, state


def _search(method: Population, task: Task, state: State) -> np.ndarray:
    while task.counts.playouts < task.until:
        method.advance(task, state, {})
    first = task.opening.played
    moves = [*first, *task.best[: task.counts.score]][: COLUMNS - FIRST_MOVE]
    return np.array([len(first), len(moves), *moves] + [0] * COLUMNS, np.int32)[:COLUMNS]


@kernel
def turned_line(move: int, symmetry: int, cross: Opening) -> int:
    """A move's line after one of the 8 symmetries of the cross."""
    x, y, direction, position = engine.unpack(move)
    dx, dy = _STEPS[direction]
    x -= position * dx
    y -= position * dy
    mirror = cross.dots[0, 1] + cross.dots[-1, 1]
    if symmetry & 1:
        x, dx = mirror - x, -dx
    if symmetry & 2:
        y, dy = mirror - y, -dy
    if symmetry & 4:
        x, y = y, x
        dx, dy = dy, dx
    is_backward = dx < 0 or (dx == 0 and dy < 0)
    position = cross.length - 1 if is_backward else 0
    return engine.pack(x, y, engine.direction_along(dx, dy), position) & LINE_MASK


@kernel
def _replay_earlier(task: Task, earlier: np.ndarray, population: pool.Pool) -> None:
    """Seed the pool with playouts that prefer the lines of earlier demonstrations."""
    opening, key = task.opening, task.key
    workspace, lines = replay.new_workspace(task.scorer), np.empty(COLUMNS, np.int32)
    for playout in range(_REPLAYS):
        demonstration = earlier[engine.pick(engine.random_bits(key, playout, 0), len(earlier))]
        symmetry, parent = engine.random_bits(key, playout, 1) & 7, lines[: demonstration[LENGTH]]
        for turn in range(len(parent)):
            parent[turn] = turned_line(demonstration[FIRST_MOVE + turn], symmetry, opening)
        replay.rank_parent(workspace, parent)
        salt = engine.random_bits(key, playout, 2) << 20 | 1
        score = replay.replay(opening, workspace, parent[:0], replay.OWN, salt)
        count_playout(task, workspace.child, score)
        pool.offer(population, workspace.child[:score], key, playout)
