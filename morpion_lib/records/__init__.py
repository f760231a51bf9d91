"""Games in files."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..core.game import Game, given_game
from ..core.rules import rules_name
from ..util.errors import MorpionError
from ..util.files import FilePath, as_text, naming, read_bytes, write_file
from . import documents, msr, pentasol, pictures, plain_list, pymorpion, web_game

__all__ = ["load", "save"]

WRITERS: dict[str, Callable[[Game], str]] = {
    ".msr": partial(msr.dumps, compact=True),
    ".json": partial(msr.dumps, compact=False),
    ".psol": pentasol.dumps,
    ".txt": lambda game: (pentasol if pentasol.can_hold(game) else plain_list).dumps(game),
}
MAX_PICTURE_BYTES = 50_000_000
# Below any title. A title may begin with a bracket too, but not with a list of objects or lists.
_RECORD = re.compile(r"^(?:[^\S\n]|[>`])*(\{|MS\d+:|\[\s*[\[\]{])", re.IGNORECASE | re.MULTILINE)
# How other files begin. The first that fits names the file.
_NO_GAMES = {
    r"%PDF-": "a PDF",
    r"%!PS": "PostScript",
    r"\{\\rtf": "rich text, not plain text",
    r"(?i)\s*<(!DOCTYPE )?html": "a web page",
    r'\{\s*"cells"': "a notebook",
    r"[^\0-\x08]*[\0-\x08]": "not text, nor a PNG",
}


def load(path: FilePath, variant: str | None = None) -> Game:
    """Read a game in any format that docs/formats.md lists, under any name, and replay it.

    With `variant`, the moves are judged by that variant instead of the one that the file names.
    """
    with naming(path):
        return game_in(read_bytes(path, MAX_PICTURE_BYTES), variant)


def game_in(content: bytes, variant: str | None = None) -> Game:
    content = pictures.record_in(content) or content
    try:
        if len(content) > msr.MAX_BYTES:
            raise MorpionError(f"the file is larger than the limit of {msr.MAX_BYTES:,} bytes")
        return _loads(re.sub("\r\n?", "\n", as_text(content)), variant)
    except MorpionError:
        for beginning, kind in _NO_GAMES.items():
            if re.match(beginning, as_text(content[:200])):
                raise MorpionError(f"not a game file: it is {kind}") from None
        raise


def save(game: Game, path: FilePath) -> None:
    """Write atomically: compact MSR to `.msr`, MSR to `.json`, Pentasol to `.psol` or `.txt`.

    A game that Pentasol cannot hold goes to `.txt` as a plain list of dots and moves.
    """
    game = given_game("game", game)
    with naming(path):
        if (suffix := Path(path).suffix.lower()) not in WRITERS:
            raise MorpionError(f"the name of a game file must end in one of {', '.join(WRITERS)}")
        text = msr.within_limit(WRITERS[suffix](game))
    write_file(path, text)


def _loads(text: str, variant: str | None) -> Game:
    variant = variant and rules_name(variant)
    if not text.strip():
        raise MorpionError("the file is empty")
    if not (found := _RECORD.search(text)):
        return (plain_list if plain_list.is_one(text) else pentasol).loads(text, variant)
    above, record = text.count("\n", 0, found.start()), text[found.start(1) :]
    if found[1].endswith(":"):
        document = documents.parse(msr.unpack(record))
        return msr.game_of(document, variant, lambda _: f"line {above + 1}")
    text = "\n" * above + " " * len(found[0].removesuffix(found[1])) + record  # Keeps each place.
    document = documents.parse(text, may_go_on=True)
    names = documents.fields(document, "the record").keys()
    place = partial(documents.place_of_entry, text, "moves")
    if "variant" not in names and names & {"linelength", "disjoint", "initialdots"}:
        return pymorpion.game_of(document, variant, place)
    if "variant" not in names and names & {"segmentlength", "notouchingrule", "grid"}:
        return web_game.game_of(document, variant, partial(documents.place_of_entry, text, "grid"))
    return msr.game_of(document, variant, place)
