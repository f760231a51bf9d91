"""Asking the solver for a game with the dots of another, but for one that is added or moved."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from ...core import engine
from ...core.engine import BLOCKED, STEPS, Opening
from ...core.starts import Dot
from ..exact import CONFLICTS_A_STEP, Answer, Line, Solver
from ..search_state import NO_MOVES

_MOST_STEPS = 100_000 // CONFLICTS_A_STEP  # Near the record, most answers take a tenth of that.
# The solver's work counts as the playouts that would take about as long.
_PLAYOUTS_TO_SET_UP, _PLAYOUTS_A_CONFLICT = 20_000, 20


class Trial(NamedTuple):
    """A fraction of a second of the solver's work."""

    playouts: int
    lines: np.ndarray = NO_MOVES  # Of a game that it has found, in the codes of `annealing`.
    proves_full: bool = False


def dot_trials(opening: Opening, game: np.ndarray, is_moving: bool) -> Iterator[Trial]:
    """Look for a game with one more dot, or for all those with one dot moved.

    The first question goes on to the most promising moves of a dot, which are the few that leave
    the rows their room. It tries to add a dot to each game that those give.
    """
    given = {(x, y) for x, y in opening.dots.tolist()} | _dots_of(opening.played)
    new = _dots_of(game)
    if not is_moving:
        for trial in _add_a_dot(opening, given, new):
            yield trial
        if len(trial.lines):
            return
    for trial, moved in _move_a_dot(opening, given, new, keeps_room=not is_moving):
        yield trial
        if moved and not is_moving:
            for further in _add_a_dot(opening, given, moved):
                yield further._replace(proves_full=False)
            if len(further.lines):
                return


def _add_a_dot(opening: Opening, given: set[Dot], new: set[Dot]) -> Iterator[Trial]:
    if not (border := _border(given | new, opening.length)):
        yield Trial(1, proves_full=True)
        return
    solver = Solver(opening, given, new, (), border, partial(_is_barred, opening))
    yield Trial(_PLAYOUTS_TO_SET_UP)
    for _ in range(_MOST_STEPS):
        answer = solver.ask()
        yield _trial(answer)._replace(proves_full=answer.decided and answer.lines is None)
        if answer.decided:
            return


def _move_a_dot(
    opening: Opening, given: set[Dot], new: set[Dot], keeps_room: bool
) -> Iterator[tuple[Trial, set[Dot] | None]]:
    """Trials, each with the new dots of the game that it has found."""
    dots = given | new
    border = _border(dots, opening.length)
    losses = {dot: lost for dot in sorted(new) if (lost := _room_lost(dots, dot, opening)) <= 1}
    if not border or not losses:
        return
    solver = Solver(opening, given, new, losses, border, partial(_is_barred, opening))
    yield Trial(_PLAYOUTS_TO_SET_UP), None
    steps = 0
    for taken, lost in losses.items():
        rest = dots - {taken}
        tried = {dot for dot in border if (_room_lost(rest, dot, opening) >= lost) != keeps_room}
        while tried != border and steps < _MOST_STEPS:
            answer = solver.ask(taken, tried)
            steps += 1
            added = border.intersection(chain(*answer.lines or ()))
            yield _trial(answer), new - {taken} | added if added else None
            if answer.decided and not added:
                break
            tried |= added


def _trial(answer: Answer) -> Trial:
    lines = np.array([_code(line) for line in answer.lines or ()], np.int32)
    return Trial(1 + _PLAYOUTS_A_CONFLICT * answer.conflicts, lines)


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
