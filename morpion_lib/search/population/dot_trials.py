"""Asking the solver for a game with the dots of another, but for one that is added or moved."""

from collections.abc import Generator, Iterator
from functools import partial
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from ...core import engine
from ...core.engine import BLOCKED, STEPS, Opening
from ...core.starts import Dot
from ..exact import Line, Solver
from ..search_state import NO_MOVES

# Of the solver, for a game's own dots and for others. Near the record, most answers take under ten.
_MOST_STEPS, _MOST_STEPS_ELSEWHERE = 30, 12
# The solver's work counts as the playouts that would take about as long.
_PLAYOUTS_TO_SET_UP, _PLAYOUTS_A_CONFLICT = 15_000, 20


class Trial(NamedTuple):
    """A fraction of a second of the solver's work."""

    playouts: int
    lines: np.ndarray = NO_MOVES  # [index] Of a game found, in the codes of `annealing`.
    proves_full: bool = False


def dot_trials(opening: Opening, game: np.ndarray, is_moving: bool) -> Iterator[Trial]:
    """Look for a game with one more dot, or for all those with one dot moved.

    The first question goes on to the most promising moves of a dot, which are the few that give
    back the room that it leaves. It tries to add a dot to each game that those give.
    """
    given = {(x, y) for x, y in opening.dots.tolist()} | _dots_of(opening.played)
    new = _dots_of(game)

    def add(dots: set[Dot], places: set[Dot]) -> Generator[Trial, None, set[Dot]]:
        """Returns the place that a game has been found for, if any."""
        if not places:
            yield Trial(1, proves_full=dots == new)
            return set()
        solver = Solver(opening, given, dots, places, partial(_is_barred, opening))
        yield Trial(_PLAYOUTS_TO_SET_UP)
        for _ in range(_MOST_STEPS if dots == new else _MOST_STEPS_ELSEWHERE):
            lines, decided, conflicts = solver.ask()
            codes = np.array([_code(line) for line in lines or ()], np.int32)
            is_full = decided and lines is None and dots == new
            yield Trial(1 + _PLAYOUTS_A_CONFLICT * conflicts, codes, is_full)
            if decided:
                break
        return places.intersection(chain(*lines or ()))

    if not is_moving and (yield from add(new, _border(given | new, opening.length))):
        return
    for taken in sorted(new):
        rest = given | new - {taken}
        if (lost := _room_lost(rest, taken, opening)) > 1:
            continue
        places = _border(rest, opening.length) - {taken}
        promising = {dot for dot in places if _room_lost(rest, dot, opening) >= max(1, lost)}
        places = places - promising if is_moving else promising
        while places and (found := (yield from add(new - {taken}, places))):
            places -= found
            moved, border = new - {taken} | found, _border(rest | found, opening.length)
            if not is_moving and (yield from add(moved, border)):
                return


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
