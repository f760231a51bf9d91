"""MSR 0.1, the Morpion Solitaire Record format of sjourdois/morpion-solitaire. Internal."""

import base64
import json
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..core.game import Game, Move
from ..core.rules import rules_name
from ..core.starts import start_dots
from ..util.errors import MorpionError, brief
from ..util.files import as_text
from ..version import __version__
from . import documents, metadata

MAX_BYTES = 2_000_000
_MOVE_FIELDS = ("x", "y", "dir", "pos")


def dumps(game: Game, compact: bool) -> str:
    xs, ys = zip(*game.dots, strict=True)
    record = {
        "version": "0.1",
        "variant": game.variant,
        "score": game.score,
        "available_moves": len(game.legal_moves()),
        "terminal": game.is_over,
        "bbox": [min(xs), min(ys), max(xs), max(ys)],
        "producer": f"morpion-lib/{__version__}",
        **metadata.to_write(game.metadata),
    }
    if game.start != start_dots("cross", int(game.variant[0])):
        record["initial_dots"] = game.start
    record["moves"] = [dict(zip(_MOVE_FIELDS, move, strict=True)) for move in game.history]
    text = within_limit(json.dumps(record, indent=None if compact else 1) + "\n")
    if compact:
        packed = zlib.compress(text.encode(), 9, wbits=-zlib.MAX_WBITS)
        return f"MS1:{base64.urlsafe_b64encode(packed).decode().rstrip('=')}\n"
    return text


def within_limit(text: str) -> str:
    if len(text.encode()) > MAX_BYTES:
        raise MorpionError(f"the record is larger than the limit of {MAX_BYTES:,} bytes")
    return text


def game_of(document: Any, variant: str | None, place: Callable[[int], str]) -> Game:
    record = documents.fields(document, "the record", "variant", "moves")
    version = record.get("version", "0.1")
    if not re.fullmatch(r"0\.\d+|\d+", str(version).strip()):
        raise MorpionError(f"MSR version {brief(version)} is not supported: this reads 0.x")
    start = documents.list_in(record, "initial_dots") if "initial_dots" in record else "cross"
    game = Game(rules_name(variant or record["variant"]), start)
    documents.replay(game, documents.list_in(record, "moves"), _move, place)
    game.metadata = metadata.known(record)
    return game


def _move(entry: Any, what: str) -> Move:
    move = documents.fields(entry, what, *_MOVE_FIELDS)
    return Move(*(move[name] for name in _MOVE_FIELDS))


def unpack(text: str) -> str:
    """The JSON in a compact record."""
    envelope, _, body = text.partition(":")
    if envelope.upper() != "MS1":
        raise MorpionError(f"the envelope {brief(envelope + ':')} is not supported, only MS1:")
    # Only the packed data knows where it ends, so its lines are taken one at a time.
    unpacker = zlib.decompressobj(-zlib.MAX_WBITS)
    content = bytearray()
    letters = ""
    count = 0
    lines = iter(body.split("\n"))
    for line in lines:
        new = "".join(line.split()).lstrip(">").rstrip("`=")
        letters, count = letters + new, count + len(new)
        whole = len(letters) // 4 * 4
        try:
            content += unpacker.decompress(_decoded(letters[:whole]), MAX_BYTES + 1 - len(content))
            letters = letters[whole:]
            if len(content) > MAX_BYTES:
                break
            if len(letters) > 1 or unpacker.eof:
                with suppress(zlib.error):  # These letters may instead go on in the next line.
                    trial = unpacker.copy()
                    last = trial.decompress(_decoded(letters), MAX_BYTES)
                    if trial.eof:
                        unpacker = trial
                        content += last
        except (ValueError, zlib.error) as error:
            raise MorpionError(f'the text after "MS1:" is cut short or damaged ({error})') from None
        if unpacker.eof:
            break
    if len(content) > MAX_BYTES:
        raise MorpionError(f"the record unpacks to more than the limit of {MAX_BYTES:,} bytes")
    if not unpacker.eof:
        raise MorpionError(f'the text after "MS1:" is cut short, at {count} characters')
    if unpacker.unused_data or not documents.is_a_note("\n".join(["", *lines])):
        raise MorpionError("more text follows the end of the compact record")
    return as_text(bytes(content))


def _decoded(letters: str) -> bytes:
    return base64.b64decode(letters + "=" * (-len(letters) % 4), b"-_", validate=True)
