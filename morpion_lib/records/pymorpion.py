"""The JSON games of gillioz/PyMorpionSolitaire. Internal."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ..core.game import STEPS, Game, Move
from ..core.symmetry import in_usual_frame
from ..util.errors import IllegalMoveError, MorpionError, brief, whole_number
from . import documents

FIELDS = ("LineLength", "Disjoint", "InitialDots", "Moves")


def game_of(document: Any, variant: str | None, place: Callable[[int], str]) -> Game:
    record = documents.fields(document, "the record", *FIELDS)
    named = variant_in(record, "LineLength", "Disjoint")
    game = Game(variant or named, documents.list_in(record, "InitialDots"))
    documents.replay(game, documents.list_in(record, "Moves"), partial(move_of, game), place)
    return in_usual_frame(game)


def variant_in(record: dict[str, Any], length: str, disjoint: str) -> str:
    segments = whole_number(f'"{length}", which counts segments,', record[length.lower()], 3, 4)
    if not isinstance(flag := record[disjoint.lower()], bool):
        raise MorpionError(f'"{disjoint}" must be true or false, not {brief(flag)}')
    return f"{segments + 1}{'D' if flag else 'T'}"


def move_of(game: Game, entry: Any, what: str) -> Move:
    if not isinstance(entry, list) or len(entry) != 6:
        raise MorpionError(f"{what} must be [x1, y1, x2, y2, dot x, dot y], not {brief(entry)}")
    x1, y1, x2, y2, x, y = (whole_number(f"each coordinate of {what}", value) for value in entry)
    length, ends = int(game.variant[0]), [(x1, y1), (x2, y2)]
    for direction in STEPS:
        for position in range(length):
            line = game.line(move := Move(x, y, direction, position))
            if [line[0], line[-1]] in (ends, ends[::-1]):
                return move
    raise IllegalMoveError(
        f"{what} is illegal: {brief(ends[0])} and {brief(ends[1])} are not the ends of a line of "
        f"{length} through its dot {brief((x, y))}"
    )
