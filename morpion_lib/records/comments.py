"""The `# name: value` comments that keep a text file's variant and metadata. Internal."""

import json
import re
import unicodedata
from contextlib import suppress
from typing import Any

from ..core.game import Game
from ..core.rules import rules_name, variant_label
from ..core.starts import DASHES
from ..util.errors import MorpionError
from . import documents, metadata

_NOTE = re.compile(r"\s*#\s*(\w+)\s*:(.*)")


def heading(game: Game) -> list[str]:
    notes = {"variant": variant_label(game.variant, game.start)} | metadata.to_write(game.metadata)
    return [f"# {name}: {_written(value)}" for name, value in notes.items()]


def content_of(line: str) -> str:
    """A line without its comment, and without what a word processor or a forum has added."""
    plain = unicodedata.normalize("NFKC", line).partition("#")[0].translate(DASHES)
    return " ".join(plain.split()).strip(" ,;`")


def variant_in(lines: list[str]) -> str:
    for number, note in enumerate(map(_NOTE.fullmatch, lines), 1):
        if note and note[1].lower() == "variant":
            try:
                return rules_name(re.split(r"[,;(]|\s+-", note[2])[0].strip(' "'))
            except MorpionError as error:
                raise MorpionError(f"line {number}: {error}") from None
    return "5T"


def _written(value: Any) -> str:
    plain = isinstance(value, str) and value.isprintable() and value == value.strip(' "')
    return value if plain else json.dumps(value)


def metadata_in(lines: list[str]) -> dict[str, Any]:
    """A comment that does not fit its name is only a comment."""
    notes: dict[str, Any] = {}
    for note in filter(None, map(_NOTE.fullmatch, lines)):
        name, text = note[1].lower(), note[2].strip()
        kind = metadata.FIELDS.get(name)
        if name in notes or not kind:
            continue
        if kind is str:
            notes[name] = text
        with suppress(MorpionError):
            if isinstance(value := documents.parse(text), kind):
                notes[name] = value
    return metadata.known(notes)
