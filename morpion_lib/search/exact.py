"""Whether a game can end on given dots, decided by the solver clingo. Internal."""

from collections.abc import Iterable, Iterator
from itertools import count, takewhile
from typing import NamedTuple

from ..core.game import STEPS, Game
from ..core.starts import Dot, Start, given_dot
from ..util.errors import MorpionError, given_list, whole_number

MOST_DOTS = 1000
Line = tuple[Dot, ...]

_RULES = """
{ drawn(L) } :- in_row(L, _).
:- drawn(L), drawn(M), clash(L, M).

% Each line adds one dot, and each dot is added by one line.
1 { adds(L, P) : needs(L, P, _, _, _, _) } 1 :- drawn(L).
:- new(P), not 1 { adds(L, P) } 1.

% A line waits for its other dots. An answer set has no dot that waits for itself.
placed(start).
placed(P) :- adds(L, P), needs(L, P, A, B, C, D), placed(A), placed(B), placed(C), placed(D).
:- new(P), not placed(P).

% The rows fall short of their room by the spare lines in all. This follows from the rules
% above, but the solver cannot count well enough to see it.
short(R, K) :- room(R, N), spare(S), K = 1..N, K <= S + 1, { drawn(L) : in_row(L, R) } N - K.
:- spare(S), not S { short(R, K) } S.
#show drawn/1.
"""


class Verdict(NamedTuple):
    """A `game` with the dots, or None. If it is not `decided`, the solver gave up."""

    game: Game | None
    decided: bool


def play_dots(
    dots: Iterable[Dot], *, variant: str = "5T", start: Start = "cross", conflicts: int = 1_000_000
) -> Verdict:
    """Find a game that adds exactly these dots to the start, or prove that there is none."""
    import clingo  # Late: no other search needs it.

    game, conflicts = Game(variant, start), whole_number("conflicts", conflicts, 1, 10**9)
    new = _given_dots(dots) - set(game.start)
    opening = game._opening()
    rows = list(_rows(new.union(game.start), opening.length))
    rooms = [-(-len(row) // (opening.reach + 1)) for row in rows]
    if sum(rooms) < len(new):
        return Verdict(None, True)
    solver = clingo.Control(["--warn=none", f"--solve-limit={conflicts}"])
    solver.add("\n".join([*_facts(rows, rooms, new, opening.reach), _RULES]))
    solver.ground()
    drawn: list[list[clingo.Symbol]] = []

    def keep(model: clingo.Model) -> None:
        drawn.extend(atom.arguments[0].arguments for atom in model.symbols(shown=True))

    with solver.solve(on_model=keep, async_=True) as solving:
        while not solving.wait(0.1):  # In short waits, so that Ctrl-C is heard.
            pass
        result = solving.get()
    if not result.satisfiable:
        return Verdict(None, not result.unknown)
    lines = {rows[row.number][place.number] for row, place in drawn}
    while lines:
        move = min(move for move in game.legal_moves() if tuple(game.line(move)) in lines)
        lines.remove(tuple(game.line(move)))
        game.play(move)
    return Verdict(game, True)


def _given_dots(dots: Iterable[Dot]) -> set[Dot]:
    listed = given_list("dots", dots, Iterable)
    if len(listed) > MOST_DOTS:
        raise MorpionError(f"there are {len(listed):,} dots; the most is {MOST_DOTS:,}")
    return {given_dot(f"dot {number}", dot) for number, dot in enumerate(listed, 1)}


def _rows(dots: set[Dot], length: int) -> Iterator[list[Line]]:
    """For each unbroken row of dots, in any direction, the lines that fit in it, in order."""
    for dx, dy in STEPS.values():
        for x, y in sorted(dots):
            if (x - dx, y - dy) not in dots:
                ray = ((x + step * dx, y + step * dy) for step in count())
                row = tuple(takewhile(dots.__contains__, ray))
                if len(row) >= length:
                    yield [row[at : at + length] for at in range(len(row) - length + 1)]


def _facts(rows: list[list[Line]], rooms: list[int], new: set[Dot], reach: int) -> Iterator[str]:
    numbers = {dot: str(number) for number, dot in enumerate(sorted(new))}
    yield f"spare({sum(rooms) - len(new)}). new(0..{len(new) - 1})."
    for row, (lines, room) in enumerate(zip(rows, rooms, strict=True)):
        yield f"room({row}, {room})."
        for place, line in enumerate(lines):
            yield f"in_row({(row, place)}, {row})."
            yield f"clash({(row, place)}, ({row}, {place + 1}..{place + reach}))."
            on_line = [numbers[dot] for dot in line if dot in new]
            for dot in on_line:
                others = [other for other in on_line if other != dot] + ["start"] * 4
                yield f"needs({(row, place)}, {dot}, {', '.join(others[:4])})."
