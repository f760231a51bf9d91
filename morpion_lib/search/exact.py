"""Whether a game can end on given dots, decided by the solver clingo. Internal."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import count, takewhile
from typing import Any, NamedTuple

from ..core.engine import STEPS, Opening
from ..core.game import Game
from ..core.starts import Dot, Start, given_dot
from ..util.errors import MorpionError, given_list, whole_number

MOST_DOTS = 1000
CONFLICTS_A_STEP = 2000  # A fraction of a second, so that Ctrl-C and the clock are heard.
Line = tuple[Dot, ...]

_RULES = """
% A game has one dot of the border, if there is a border.
1 { new(P) : border(P) } 1 :- border(_).
barred(L) :- through(L, P), not new(P).

{ drawn(L) } :- in_row(L, _), not barred(L).
:- drawn(L), drawn(M), clash(L, M).

% A line places a dot once its others are there. An answer set has no dot that waits for itself.
% Which dot that is follows from the lines. Letting the solver choose it takes five times as long.
placed(start).
placed(P) :- drawn(L), needs(L, P, A, B, C, D), placed(A), placed(B), placed(C), placed(D).
:- new(P), not placed(P).

% Packing each row from one end gives its room. All the room, less what the rows fall short of it,
% is the number of lines, and there must be one for each new dot.
packed(M) :- in_row(M, _), not barred(M), not packed(L) : clash(L, M).
short(R, K) :- most(R, N), K = 1..N,
    #sum { 1, L : packed(L), in_row(L, R); -1, L : drawn(L), in_row(L, R) } >= K.
:- #sum { 1, L : packed(L); -1, R, K : short(R, K); -1, P : new(P) } != 0.
"""


class Verdict(NamedTuple):
    """A `game` with the dots, or None. If it is not `decided`, the solver gave up."""

    game: Game | None
    decided: bool


class Answer(NamedTuple):
    lines: list[Line] | None
    decided: bool
    conflicts: int


class Solver:
    """Looks for the lines of a game that adds the `new` dots to the `given` ones.

    If there is a `border`, the game adds one dot of that too. Only the rules are taken from
    `opening`.
    """

    def __init__(
        self,
        opening: Opening,
        given: set[Dot],
        new: set[Dot],
        border: Collection[Dot] = (),
        is_barred: Callable[[Line], bool] = lambda _line: False,
    ) -> None:
        import clingo  # Late: most searches do not need it.

        numbers = {dot: number for number, dot in enumerate(sorted(new.union(border)))}
        rows = list(_rows(given.union(numbers), opening.length))
        lines = [line for row in rows for line in row]
        facts = [*_facts(rows, numbers, {*border}, opening.reach)]
        facts += [f"barred({number})." for number, line in enumerate(lines) if is_barred(line)]
        facts += [f"new({numbers[dot]})." for dot in sorted(new)]
        facts += [f"border({numbers[dot]})." for dot in sorted(border)]
        self._control = clingo.Control(["--warn=none"])
        self._control.add("\n".join([*facts, _RULES]))
        self._control.ground()
        atoms = self._control.symbolic_atoms.by_signature("drawn", 1)
        self._drawn = {lines[atom.symbol.arguments[0].number]: atom.literal for atom in atoms}

    def ask(self, conflicts: int = CONFLICTS_A_STEP) -> Answer:
        """Work for a while. The next call goes on with what this one has learned."""
        self._control.configuration.solve.solve_limit = str(conflicts)  # type: ignore[union-attr]
        lines: list[Line] = []

        def keep(model: Any) -> None:
            lines.extend(line for line, literal in self._drawn.items() if model.is_true(literal))

        # On its own thread: a Ctrl-C that landed in one of its callbacks would end the process.
        with self._control.solve(on_model=keep, async_=True) as solving:
            result = solving.get()
        spent = self._control.statistics["solving"]["solvers"]["conflicts"]
        return Answer(lines if result.satisfiable else None, not result.unknown, int(spent))


def play_dots(
    dots: Iterable[Dot], *, variant: str = "5T", start: Start = "cross", conflicts: int = 1_000_000
) -> Verdict:
    """Find a game that adds exactly these dots to the start, or prove that there is none."""
    game, conflicts = Game(variant, start), whole_number("conflicts", conflicts, 1, 10**9)
    solver = Solver(game._opening(), set(game.start), _given_dots(dots) - set(game.start))
    for left in range(conflicts, 0, -CONFLICTS_A_STEP):
        answer = solver.ask(conflicts=min(left, CONFLICTS_A_STEP))
        if answer.decided:
            break
    if answer.lines is None:
        return Verdict(None, answer.decided)
    lines = set(answer.lines)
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
    for dx, dy in STEPS:
        for x, y in sorted(dots):
            if (x - dx, y - dy) not in dots:
                ray = ((x + step * dx, y + step * dy) for step in count())
                row = tuple(takewhile(dots.__contains__, ray))
                if len(row) >= length:
                    yield [row[at : at + length] for at in range(len(row) - length + 1)]


def _facts(
    rows: list[list[Line]], numbers: dict[Dot, int], optional: set[Dot], reach: int
) -> Iterator[str]:
    number = 0  # Of the line.
    for row, lines in enumerate(rows):
        yield f"most({row}, {-(-len(lines) // (reach + 1))})."
        for place, line in enumerate(lines):
            yield f"in_row({number}, {row})."
            yield f"clash({number - min(place, reach)}..{number - 1}, {number})."
            yield from (f"through({number}, {numbers[dot]})." for dot in line if dot in optional)
            on_line = [str(numbers[dot]) for dot in line if dot in numbers]
            for dot in on_line:
                others = [other for other in on_line if other != dot] + ["start"] * 4
                yield f"needs({number}, {dot}, {', '.join(others[:4])})."
            number += 1
