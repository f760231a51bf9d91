"""JSON with limits, and with the places of things for error messages. Internal."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from ..core.game import Game, Move
from ..util.errors import MorpionError, brief

MAX_DEPTH = 32
_PUNCTUATION = re.compile(r"[\s,:]*")


class _Object(dict[str, Any]):
    """A JSON object that remembers its names as written, repeats included."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.names = [name.lower() for name, _ in pairs]


def parse(text: str, may_go_on: bool = False) -> Any:
    """With `may_go_on`, a fence or a note may follow on later lines, but not another record."""
    too_deep = MorpionError(f"the JSON is nested deeper than the limit of {MAX_DEPTH} levels")
    try:
        decoder = json.JSONDecoder(object_pairs_hook=_Object)
        document, end = decoder.raw_decode(text, len(text) - len(text.lstrip()))
        if text[end:].strip() and not (may_go_on and is_a_note(text[end:])):
            raise json.JSONDecodeError("more text follows the record", text, end)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        cause = (
            "not valid JSON" if text.rstrip().endswith("}") else "the JSON is cut short or damaged"
        )
        raise MorpionError(f"{place}: {cause} ({error.msg})") from None
    except RecursionError:
        raise too_deep from None
    except ValueError:
        raise MorpionError("the JSON has a number with thousands of digits") from None
    level = [document]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
        ]
    if any(isinstance(value, dict | list) for value in level):
        raise too_deep
    return document


def is_a_note(rest: str) -> bool:
    """Whether what follows a record can be passed over."""
    line, _, later = rest.partition("\n")
    return not line.strip("` \t") and not re.search(r'(?i)\bMS\d+:|"\w+"\s*:', later)


def fields(entry: Any, what: str, *required: str) -> dict[str, Any]:
    """An object's fields that are not null, by their names in lower case."""
    if not isinstance(entry, _Object):
        raise MorpionError(f"{what} must be a JSON object, not {brief(entry)}")
    found = {name.lower(): value for name, value in entry.items() if value is not None}
    for name in required:
        if name.lower() not in found:
            raise MorpionError(f'{what} has no "{name}"')
        if entry.names.count(name.lower()) > 1:
            raise MorpionError(f'in {what}, "{name}" is given twice')
    return found


def list_in(record: dict[str, Any], name: str) -> list[Any]:
    if not isinstance(value := record[name.lower()], list):
        raise MorpionError(f'"{name}" must be a list, not {brief(value)}')
    return value


def replay(
    game: Game, entries: list[Any], to_move: Callable[[Any, str], Move], place: Callable[[int], str]
) -> None:
    """Play a move for each entry. An error begins with `place(index)`."""
    for index, entry in enumerate(entries):
        try:
            game.play(to_move(entry, f"move {index + 1}"))
        except MorpionError as error:
            raise type(error)(f"{place(index)}: {error}") from None


def place_of_entry(text: str, field: str, index: int) -> str:
    """Where an entry of a list begins, in a record that `parse` has accepted."""
    members = _items(text, text.index("{"))
    moves = next(
        begins
        for (name, _), (_, begins) in zip(members, members, strict=True)
        if name.lower() == field
    )
    _, begins = next(islice(_items(text, moves), index, None))
    line, column = text.count("\n", 0, begins) + 1, begins - text.rfind("\n", 0, begins)
    return f"line {line}, column {column}"


def _items(text: str, bracket: int) -> Iterator[tuple[Any, int]]:
    """The values, names among them, that follow an opening bracket, and where each begins."""
    end, decoder = bracket + 1, json.JSONDecoder()
    while gap := _PUNCTUATION.match(text, end):
        value, end = decoder.raw_decode(text, gap.end())
        yield value, gap.end()
