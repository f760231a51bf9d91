"""MSR 0.1, the Morpion Solitaire Record format of sjourdois/morpion-solitaire. Internal."""

import base64
import json
import re
import zlib
from typing import Any

from ..errors import MorpionError, brief
from ..game import Game, Move
from ..starts import start_dots
from ..version import __version__

MAX_BYTES = 2_000_000
MAX_DEPTH = 32

_MOVE_FIELDS = ("x", "y", "dir", "pos")
_METADATA = {
    "description": str,
    "author": str,
    "source": str,
    "transcribed_by": str,
    "tags": list,
    "solver": dict,
}
_TYPE_NAMES = {str: "text", list: "a list", dict: "an object"}


class _Object(dict[str, Any]):
    """A JSON object that remembers its names as written, repeats included."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.names = [name.lower() for name, _ in pairs]


def dumps(game: Game, compact: bool) -> str:
    if unknown := [name for name in game.metadata if name not in _METADATA]:
        raise MorpionError(f"MSR has no field {brief(unknown[0])}: use {', '.join(_METADATA)}")
    xs, ys = zip(*game.dots, strict=True)
    record = {
        "version": "0.1",
        "variant": game.variant,
        "score": game.score,
        "available_moves": len(game.legal_moves()),
        "terminal": game.is_over,
        "bbox": [min(xs), min(ys), max(xs), max(ys)],
        "producer": f"morpion-lib/{__version__}",
        **_metadata(game.metadata),
    }
    if game.start != start_dots("cross", int(game.variant[0])):
        record["initial_dots"] = game.start
    record["moves"] = [dict(zip(_MOVE_FIELDS, move, strict=True)) for move in game.history]
    try:
        text = json.dumps(record, indent=None if compact else 1, allow_nan=False) + "\n"
    except (TypeError, ValueError, RecursionError) as error:
        raise MorpionError(f"the metadata cannot be written as JSON: {error}") from None
    if len(text) > MAX_BYTES:
        raise MorpionError(f"the record is larger than the limit of {MAX_BYTES:,} bytes")
    _parse_json(text)  # Never write what `loads` would refuse.
    if compact:
        packed = zlib.compress(text.encode(), 9, wbits=-zlib.MAX_WBITS)
        return f"MS1:{base64.urlsafe_b64encode(packed).decode().rstrip('=')}\n"
    return text


def loads(text: str, variant: str | None = None) -> Game:
    record = _fields(_parse_json(_json_text(text)), "the record", "variant", "moves")
    version = record.get("version", "0.1")
    if not re.fullmatch(r"0\.\d+|\d+", str(version).strip()):
        raise MorpionError(f"MSR version {brief(version)} is not supported: this reads 0.x")
    for name in ("moves", "initial_dots"):
        if not isinstance(record.get(name, []), list):
            raise MorpionError(f'"{name}" must be a list, not {brief(record[name])}')
    game = Game(variant or record["variant"], record.get("initial_dots", "cross"))
    for number, entry in enumerate(record["moves"], 1):
        move = _fields(entry, f"move {number}", *_MOVE_FIELDS)
        game.play(Move(*(move[name] for name in _MOVE_FIELDS)))
    game.metadata = json.loads(json.dumps(_metadata(record)))  # As plain dicts.
    return game


def _json_text(text: str) -> str:
    """The record's JSON: unpacked, or with any title above it blanked to keep line numbers."""
    if not text.strip():
        raise MorpionError("the file is empty")
    found = re.search(r"^[ \t]*(?:[{\[]|MS(\d+):)", text, re.IGNORECASE | re.MULTILINE)
    if not found:
        raise MorpionError('not an MSR game, which begins with "{" or "MS1:"')
    if found[1] is None:
        return "\n" * text.count("\n", 0, found.start()) + text[found.start() :]
    if found[1] != "1":
        raise MorpionError(f"the envelope {brief(found[0].strip())} is not supported, only MS1:")
    letters = "".join(text[found.end() :].split()).rstrip("=")
    unpacker = zlib.decompressobj(-zlib.MAX_WBITS)
    try:
        packed = base64.b64decode(letters + "=" * (-len(letters) % 4), b"-_", validate=True)
        content = unpacker.decompress(packed, MAX_BYTES + 1)
    except (ValueError, zlib.error) as error:
        raise MorpionError(f'the text after "MS1:" is cut short or damaged ({error})') from None
    if len(content) > MAX_BYTES:
        raise MorpionError(f"the record unpacks to more than the limit of {MAX_BYTES:,} bytes")
    if not unpacker.eof:
        raise MorpionError(f'the text after "MS1:" is cut short, at {len(letters)} characters')
    if unpacker.unused_data:
        raise MorpionError("more text follows the end of the compact record")
    return content.decode()


def _parse_json(text: str) -> Any:
    too_deep = MorpionError(f"the JSON is nested deeper than the limit of {MAX_DEPTH} levels")
    try:
        document = json.loads(text, object_pairs_hook=_Object)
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


def _fields(entry: Any, what: str, *required: str) -> dict[str, Any]:
    if not isinstance(entry, _Object):
        raise MorpionError(f"{what} must be a JSON object, not {brief(entry)}")
    fields = {name.lower(): value for name, value in entry.items() if value is not None}
    for name in required:
        if name not in fields:
            raise MorpionError(f'{what} has no "{name}"')
        if entry.names.count(name) > 1:
            raise MorpionError(f'in {what}, "{name}" is given twice')
    return fields


def _metadata(fields: dict[str, Any]) -> dict[str, Any]:
    metadata = {name: fields[name] for name in _METADATA if fields.get(name)}
    for name, value in metadata.items():
        if not isinstance(value, _METADATA[name]):
            raise MorpionError(
                f'"{name}" must be {_TYPE_NAMES[_METADATA[name]]}, not {brief(value)}'
            )
    return metadata
