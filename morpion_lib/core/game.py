"""`Game` and `Move`: the engine as people use it."""

from collections.abc import Iterable
from copy import deepcopy
from functools import lru_cache
from itertools import pairwise, repeat
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..util.arguments import checked
from ..util.errors import IllegalMoveError, MorpionError, brief, given, whole_number
from . import engine
from .rules import off_board, rules_for, variant_label
from .starts import Dot, Start

if TYPE_CHECKING:
    from ..players.kinds import Strategy

DIRECTIONS = ("H", "V", "DP", "DN")
STEPS = dict(zip(DIRECTIONS, engine.STEPS, strict=True))


class Move(NamedTuple):
    """A new dot (x, y), the direction of its line, and the dot's index along that line.

    x grows to the right and y downward. The directions step by H (1, 0), V (0, 1),
    DP (1, -1) and DN (1, 1).
    """

    x: int
    y: int
    direction: str
    position: int


class Game:
    """One game of Morpion Solitaire.

    `variant` is 5T, 5D, 4T or 4D. `start` is "cross", "pipe", a list of (x, y) dots, or the
    path of a file that has one dot a line. `metadata` holds the author, source and so on.
    """

    @checked
    def __init__(
        self, variant: str = "5T", start: Start = "cross", moves: Iterable[Move] = ()
    ) -> None:
        self._rules = rules_for(variant, start)
        self.metadata: dict[str, Any] = {}
        self._replay([])
        for move in moves:
            self.play(move)

    @property
    def variant(self) -> str:
        """ "5T", "5D", "4T" or "4D", whatever the start."""
        return self._rules.variant

    @property
    def start(self) -> tuple[Dot, ...]:
        """The dots that the game began with."""
        return self._rules.start

    @property
    def score(self) -> int:
        """The number of moves played."""
        return len(self._played)

    @property
    def history(self) -> list[Move]:
        """The moves played, in order."""
        return [*map(_decoded, self._played, repeat(self._rules.origin))]

    @property
    def dots(self) -> list[Dot]:
        """The start's dots, then the added ones in order."""
        return [*self.start, *[move[:2] for move in self.history]]

    @property
    def is_over(self) -> bool:
        """Whether no move is left."""
        return not len(self._legal)

    def legal_moves(self) -> list[Move]:
        """A dot that completes several lines is a move for each."""
        return [*map(_decoded, self._legal.tolist(), repeat(self._rules.origin))]

    @checked
    def line(self, move: Move) -> list[Dot]:
        """The dots that a move's line passes through, in order."""
        dx, dy = STEPS[move.direction]
        offsets = range(-move.position, self._rules.opening.length - move.position)
        return [(move.x + offset * dx, move.y + offset * dy) for offset in offsets]

    def play(self, move: Move) -> "Game":
        """Play a move. An illegal one raises `IllegalMoveError` and changes nothing."""
        move = self._well_formed(move)
        code = self._encode(move)
        if code not in self._legal.tolist():
            raise IllegalMoveError(f"{self._name(move)} is illegal: {self._broken_rule(move)}")
        if not engine.on_board(code):
            raise off_board(self._name(move))
        self._advance(code)
        return self

    def play_out(self, player: "Strategy | None" = None, seed: int = 0) -> "Game":
        """Play to the end: at random, with a player, or as a function `player(game)` chooses."""
        from ..players.kinds import RandomPlayer, as_player  # Late: players are built on Game.

        as_player(RandomPlayer() if player is None else player)._finish(self, seed, 0)
        return self

    def undo(self, moves: int = 1) -> "Game":
        """Take back the last moves."""
        if whole_number("the number of moves to undo", moves, 0) > self.score:
            raise MorpionError(f"cannot undo {moves}: the score is {self.score}")
        self._replay(self._played[: self.score - moves])
        return self

    def copy(self) -> "Game":
        """An independent game in the same position."""
        twin = object.__new__(type(self))
        twin._rules = self._rules
        twin._legal = self._legal
        twin._board = self._board.copy()
        twin._played, twin.metadata = self._played.copy(), deepcopy(self.metadata)
        return twin

    __copy__ = copy

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and (
            (self.variant, self.start, self._played) == (other.variant, other.start, other._played)
        )

    def __repr__(self) -> str:
        label = variant_label(self.variant, self.start)
        return f"<Game {label}: score {self.score}, {len(self._legal)} legal moves>"

    def _repr_png_(self) -> bytes:
        from ..viz.pictures import png  # Late, so that the rules load without matplotlib.

        return png(self)

    def _opening(self) -> engine.Opening:
        """This position, for a kernel to play on from."""
        played = np.array(self._played, np.int32)
        return self._rules.opening._replace(board=self._board, moves=self._legal, played=played)

    def _opening_to_judge(self) -> engine.Opening:
        """The same, for a kernel that tries every legal move."""
        if not engine.all_on_board(self._legal, len(self._legal)):
            raise off_board("a legal move")
        return self._opening()

    def _replay(self, codes: list[int]) -> None:
        self._board = self._rules.opening.board.copy()
        self._legal = self._rules.opening.moves
        self._played: list[int] = []
        self._advance(*codes)

    def _advance(self, *codes: int) -> None:
        """Play moves that are known to be legal."""
        if not codes:  # A game that never moves need not compile anything more.
            return
        length, reach = self._rules.opening.length, self._rules.opening.reach
        moves = np.concatenate([self._legal, np.empty(4 * length * len(codes), np.int32)])
        path = np.array(codes, np.int32)
        count = engine.play_all(self._board, moves, len(self._legal), path, length, reach)
        self._legal = moves[:count].copy()
        self._played += codes

    def _encode(self, move: Move) -> int:
        x, y = move.x + self._rules.origin[0], move.y + self._rules.origin[1]
        if not (0 <= x < engine.SIZE and 0 <= y < engine.SIZE):
            return engine.OFF_BOARD
        return engine.pack(x, y, DIRECTIONS.index(move.direction), move.position)

    def _decode(self, code: int) -> Move:
        return _decoded(code, self._rules.origin)

    def _name(self, move: Move) -> str:
        return f"move {self.score + 1} (dot {brief(move[:2])}, direction {move.direction})"

    def _well_formed(self, move: Any) -> Move:
        try:
            if not isinstance(move, tuple | list) or len(move) != len(Move._fields):
                raise MorpionError(f"expected (x, y, direction, position), not {brief(move)}")
            x, y, direction, position = move
            if not isinstance(direction, str) or direction.strip().upper() not in DIRECTIONS:
                raise MorpionError(f"the direction must be H, V, DP or DN, not {brief(direction)}")
            last = self._rules.opening.length - 1
            return Move(
                whole_number("x", x),
                whole_number("y", y),
                direction.strip().upper(),
                whole_number("the dot's position in its line", position, 0, last),
            )
        except MorpionError as error:
            raise IllegalMoveError(f"move {self.score + 1} is illegal: {error}") from None

    def _broken_rule(self, move: Move) -> str:
        dots, line = set(self.dots), self.line(move)
        if (move.x, move.y) in dots:
            return "there is a dot there already"
        if missing := [dot for dot in line if dot not in dots and dot != (move.x, move.y)]:
            return f"its line has no dot at {', '.join(map(brief, missing))}"
        parallel = [
            (number, self.line(other))
            for number, other in enumerate(self.history, 1)
            if other.direction == move.direction
        ]
        for number, other_line in parallel:
            if set(pairwise(line)) & set(pairwise(other_line)):
                return f"its line shares a segment with that of move {number}"
        number = next(number for number, other_line in parallel if set(line) & set(other_line))
        return f"its line touches that of move {number} end to end, which {self.variant} forbids"


@lru_cache(maxsize=2**14)  # To make a `Move` takes ten times as long as to find it again.
def _decoded(code: int, origin: Dot) -> Move:
    x, y, direction, position = engine.unpack(code)
    return Move(x - origin[0], y - origin[1], DIRECTIONS[direction], position)


def given_game(name: str, game: Any) -> Game:
    return given(name, game, Game, "a Game, such as `load` gives")
