"""What a record says about a game besides its moves. Internal."""

import json
from typing import Any

from ..core.game import Game
from ..util.errors import MorpionError, brief
from . import documents

FIELDS = {
    "description": str,
    "author": str,
    "source": str,
    "transcribed_by": str,
    "tags": list,
    "solver": dict,
}
_TYPE_NAMES = {str: "text", list: "a list", dict: "an object"}


def known(fields: dict[str, Any]) -> dict[str, Any]:
    """Those of the fields that are metadata and not empty, checked, as plain lists and dicts."""
    found = {name: fields[name] for name in FIELDS if fields.get(name)}
    for name, value in found.items():
        if not isinstance(value, FIELDS[name]):
            raise MorpionError(f'"{name}" must be {_TYPE_NAMES[FIELDS[name]]}, not {brief(value)}')
    return json.loads(json.dumps(found))


def to_write(fields: dict[str, Any]) -> dict[str, Any]:
    """As `known`, but whatever would be dropped, or refused when read, is refused now."""
    if unknown := [name for name in fields if name not in FIELDS]:
        raise MorpionError(f"a record has no field {brief(unknown[0])}: use {', '.join(FIELDS)}")
    try:
        text = json.dumps(fields, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise MorpionError(f"the metadata cannot be written as JSON: {error}") from None
    return known(documents.parse(text))


def credit(game: Game, kept: int) -> str:
    """The description of another game that begins with `kept` moves of this one."""
    author = f" by {game.metadata['author']}" if game.metadata.get("author") else ""
    source = f" ({game.metadata['source']})" if game.metadata.get("source") else ""
    return f"The first {kept} moves are those of a game of {game.score}{author}{source}."
