"""Asking the solver for a game with the dots of another, but for one that is added or moved."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from ...core import engine
from ...core.engine import BLOCKED, STEPS, Opening
from ...core.starts import Dot
from ..exact import CONFLICTS_A_STEP, Line, Solver
from ..search_state import NO_MOVES

MOST_CONFLICTS = 300_000  # For one game. Near the record, a whole answer takes 10,000 to 100,000.
# The solver's work counts as the playouts that would take about as long.
_PLAYOUTS_TO_SET_UP, _PLAYOUTS_A_CONFLICT = 20_000, 20


class Trial(NamedTuple):
    """A fraction of a second of the solver's work."""

    playouts: int
    lines: np.ndarray = NO_MOVES  # Of a game that it has found, in the codes of `annealing`.
    proves_full: bool = False


def dot_trials(opening: Opening, game: np.ndarray, is_moving: bool) -> Iterator[Trial]:
    """Look for one game with one more dot, or for all those with one dot moved."""
    given = {(x, y) for x, y in opening.dots.tolist()} | _dots_of(opening.played)
    new = _dots_of(game)
    dots = given | new
    border = _border(dots, opening.length)
    movable = sorted(dot for dot in new if is_moving and _room_lost(dots, dot, opening) <= 1)
    if not border:
        yield Trial(1, proves_full=not is_moving)
        return
    solver = Solver(opening, given, new, movable, border, lambda line: _is_barred(opening, line))
    yield Trial(_PLAYOUTS_TO_SET_UP)
    steps = 0
    for taken in movable if is_moving else [None]:
        tried: set[Dot] = set()
        while steps < MOST_CONFLICTS // CONFLICTS_A_STEP:
            answer = solver.ask(taken, tried)
            steps += 1
            lines = np.array([_code(line) for line in answer.lines or ()], np.int32)
            is_impossible = answer.decided and answer.lines is None
            playouts = 1 + _PLAYOUTS_A_CONFLICT * answer.conflicts
            yield Trial(playouts, lines, is_impossible and not is_moving)
            if is_impossible or (answer.lines and not is_moving):
                break
            tried.update(dot for line in answer.lines or () for dot in line if dot in border)


def _dots_of(moves: np.ndarray) -> set[Dot]:
    return {engine.unpack(move)[:2] for move in moves.tolist()}


def _run(dots: set[Dot], dot: Dot, dx: int, dy: int) -> int:
    """How many dots follow this cell without a break."""
    (x, y), count = dot, 0
    while (x + (count + 1) * dx, y + (count + 1) * dy) in dots:
        count += 1
    return count


def _border(dots: set[Dot], length: int) -> set[Dot]:
    """The empty cells that would complete a line. No game could add any other."""
    near = {(x + dx, y + dy) for x, y in dots for dx, dy in product((-1, 0, 1), repeat=2)}
    return {
        cell
        for cell in near - dots
        for dx, dy in STEPS
        if _run(dots, cell, dx, dy) + _run(dots, cell, -dx, -dy) >= length - 1
    }


def _room_lost(dots: set[Dot], dot: Dot, opening: Opening) -> int:
    """How many fewer lines the rows would have room for without this dot."""

    def room(size: int) -> int:
        return max(0, size - opening.length + opening.reach + 1) // (opening.reach + 1)

    sides = [(_run(dots, dot, dx, dy), _run(dots, dot, -dx, -dy)) for dx, dy in STEPS]
    return sum(room(ahead + behind + 1) - room(ahead) - room(behind) for ahead, behind in sides)


def _code(line: Line) -> int:
    (x, y), (next_x, next_y) = line[:2]
    return (y << 6 | x) << 2 | STEPS.index((next_x - x, next_y - y))


def _is_barred(opening: Opening, line: Line) -> bool:
    """By a fixed move, or by the edge of the board."""
    row, place = engine.locate(_code(line) & 3, *line[0])
    return bool(opening.board[BLOCKED + row] >> place & 1)
