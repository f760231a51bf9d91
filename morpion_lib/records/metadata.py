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
# As MSR's schema has them. It allows further fields.
_SOLVER_FIELDS: dict[str, tuple[tuple[type, ...], str]] = {
    **dict.fromkeys(("tool", "method"), ((str,), "text")),
    **dict.fromkeys(("seed", "nodes_explored"), ((int,), "a whole number from 0 up")),
    "elapsed_secs": ((int, float), "a number from 0 up"),
}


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
    found = known(documents.parse(text))
    if not all(isinstance(tag, str) for tag in found.get("tags", [])):
        raise MorpionError(f'each of "tags" must be text, not {brief(found["tags"])}')
    for name, value in found.get("solver", {}).items():
        kinds, words = _SOLVER_FIELDS.get(name, ((type(value),), ""))
        if type(value) not in kinds or (words and str not in kinds and value < 0):
            raise MorpionError(f'the solver\'s "{name}" must be {words}, not {brief(value)}')
    return found


def described(game: Game) -> str:
    author = f" by {game.metadata['author']}" if game.metadata.get("author") else ""
    source = f" ({game.metadata['source']})" if game.metadata.get("source") else ""
    return f"a game of {game.score}{author}{source}"


def credit(game: Game, kept: int) -> str:
    """The description of another game that begins with `kept` moves of this one."""
    return f"The first {kept} moves are those of {described(game)}."
