"""Pentasol, the text format in which published games circulate. Internal; see docs/formats.md."""

import re

from ..core.game import Game, Move
from ..core.starts import start_dots
from ..core.symmetry import in_usual_frame
from ..util.errors import IllegalMoveError, MorpionError, brief
from . import comments

_SIGNS = {"H": "-", "V": "|", "DP": "/", "DN": "\\"}
_DIRECTIONS = {sign: direction for direction, sign in _SIGNS.items()}
_CORNER = 3  # The reference point is this cell of the cross, both across and down.
_WRITTEN_AT = 25  # Where published files have the cross's first row and column.
_CENTRE = 2  # Of a line: it is k steps from the dot.

_POINT = r"\(? ?([+-]?[0-9]{1,6})(?: ?[,;] ?| )([+-]?[0-9]{1,6}) ?\)?"
_REFERENCE = re.compile(_POINT)
_MOVE = re.compile(_POINT + r"[ ,;]*([-|/\\])[ ,;]*([+-]?) ?([0-9]{1,6})")
_MISTYPED_MOVE = re.compile(r"\W?\w{1,3} ?[,;.] ?\w{1,3} ?[)\]}] ?[-|/\\].{0,4}")  # Not a title.
# It begins or ends as a move does, so it may be a damaged one, and is not a note.
_PART_OF_A_MOVE = re.compile(rf"^{_POINT}|^\(\W*\d{{0,3}}\W*$|[-|/\\][ ,;]*[+-]? ?\d\W*$")


def can_hold(game: Game) -> bool:
    return game.variant[0] == "5" and in_usual_frame(game).start == start_dots("cross", 5)


def dumps(game: Game) -> str:
    if not can_hold(game):
        limit = "the cross" if game.variant[0] == "5" else "lines of five"
        raise MorpionError(f"Pentasol has only {limit}: save this game as .txt or .msr")
    lines = comments.heading(game)
    lines.append(f"({_WRITTEN_AT + _CORNER},{_WRITTEN_AT + _CORNER})")
    for x, y, direction, position in in_usual_frame(game).history:
        k = _CENTRE - position
        offset = f"{k:+}" if k else "0"
        lines.append(f"({x + _WRITTEN_AT},{y + _WRITTEN_AT}) {_SIGNS[direction]} {offset}")
    return "\n".join(lines) + "\n"


def loads(text: str, variant: str | None) -> Game:
    lines = text.split("\n")
    game = None
    sign = 1
    variant, contents = variant or comments.variant_in(lines), [*map(comments.content_of, lines)]
    last = max((n for n, content in enumerate(contents, 1) if _may_be_a_move(content)), default=0)
    for number, content in enumerate(contents, 1):
        if game and game.score and number > last:  # The rest is a note.
            break
        try:
            if not game and _is_of_msrs_program(content):
                game, sign = _cross(variant, 1, 1), -1
            if game and content:
                game.play(_move(content, game.score + 1, sign))
            elif content:
                game = _begin(content, variant)
        except MorpionError as error:
            raise type(error)(f"line {number}, {brief(content)}: {error}") from None
    if not game:
        raise MorpionError(
            'not a game: MSR begins with "{" or "MS1:", and Pentasol with a point such as (28,28)'
        )
    game.metadata = comments.metadata_in(lines)
    return in_usual_frame(game)


def _may_be_a_move(content: str) -> bool:
    return bool(_PART_OF_A_MOVE.search(content) or _MISTYPED_MOVE.fullmatch(content))


def _is_of_msrs_program(first: str) -> bool:
    """That one writes no reference point, the cross's corner at (1, 1), and k's opposite sign."""
    found = _MOVE.fullmatch(first)
    return bool(found and all(0 <= int(value) <= 11 for value in found.groups()[:2]))


def _cross(variant: str, left: int, top: int) -> Game:
    if variant[0] != "5":
        raise MorpionError(f"Pentasol has only lines of five, so it cannot be {variant}")
    return Game(variant, [(left + x, top + y) for x, y in start_dots("cross", 5)])


def _begin(content: str, variant: str) -> Game | None:
    """The cross in the file's own coordinates, which errors then quote. None for a title."""
    if point := _REFERENCE.fullmatch(content):
        return _cross(variant, *(int(value) - _CORNER for value in point.groups()))
    is_a_move = _MOVE.fullmatch(content) or _MISTYPED_MOVE.fullmatch(content)
    if is_a_move or (_REFERENCE.match(content) and content[0] == "("):
        raise MorpionError(
            "the reference point, such as (28,28), must come first, alone on its line"
        )
    return None


def _move(content: str, number: int, k_sign: int) -> Move:
    if not (found := _MOVE.fullmatch(content)):
        raise MorpionError(
            f"expected move {number} as (column,row), then one of - | / \\, then -2 to +2"
        )
    x, y, sign, minus, steps = found.groups()
    if int(steps) > _CENTRE:
        raise IllegalMoveError(
            f"move {number} is illegal: its dot is {steps} steps from the centre of a line of five"
        )
    return Move(int(x), int(y), _DIRECTIONS[sign], _CENTRE - k_sign * int(minus + steps))
