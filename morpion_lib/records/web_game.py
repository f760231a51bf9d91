"""The JSON of the web game in gillioz/MorpionSolitaire. Internal; see docs/formats.md."""

from collections.abc import Callable
from typing import Any

from ..core.game import Game, Move
from ..core.symmetry import in_usual_frame
from ..util.errors import MorpionError, brief
from . import documents, pymorpion


def game_of(document: Any, variant: str | None, place: Callable[[int], str]) -> Game:
    record = documents.fields(document, "the record", "SegmentLength", "NoTouchingRule", "Grid")
    named = pymorpion.variant_in(record, "SegmentLength", "NoTouchingRule")
    if not (entries := documents.list_in(record, "Grid")):
        raise MorpionError('"Grid" is empty, and its first entry must be the start')
    start = _elements(entries[0], "the start")
    if any(kind != "dot" for kind, _ in start):
        raise MorpionError(f"{place(0)}: the start must have only dots")
    game = Game(variant or named, [numbers for _, numbers in start])

    def move(entry: Any, what: str) -> Move:
        found = sorted(_elements(entry, what), key=lambda each: each[0])
        if [(kind, len(numbers)) for kind, numbers in found] != [("dot", 2), ("line", 4)]:
            raise MorpionError(f"{what} must have one dot, and one line with two ends")
        return pymorpion.move_of(game, found[1][1] + found[0][1], what)

    documents.replay(game, entries[1:], move, lambda index: place(index + 1))
    return in_usual_frame(game)


def _elements(entry: Any, what: str) -> list[tuple[str, list]]:
    """Each one's type, and the x and y of each of its points."""
    found = []
    for element in documents.list_in(documents.fields(entry, what, "Elements"), "Elements"):
        fields = documents.fields(element, f"an element of {what}", "Type", "Coordinates")
        if (kind := str(fields["type"]).lower()) not in ("dot", "line"):
            raise MorpionError(f"{what} has an element of the unknown type {brief(fields['type'])}")
        points = documents.list_in(fields, "Coordinates")
        places = [documents.fields(point, f"a point of {what}", "X", "Y") for point in points]
        found.append((kind, [each[axis] for each in places for axis in "xy"]))
    return found
