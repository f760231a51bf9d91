"""Games in files."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..core.game import Game
from ..util.errors import MorpionError
from ..util.files import FilePath, naming, read_text, write_file
from . import documents, msr, pentasol, pymorpion

__all__ = ["load", "save"]

WRITERS: dict[str, Callable[[Game], str]] = {
    ".msr": partial(msr.dumps, compact=True),
    ".json": partial(msr.dumps, compact=False),
    ".psol": pentasol.dumps,
    ".txt": pentasol.dumps,
}
# Below any title. A title may begin with a bracket too, but not with a list of objects or lists.
_RECORD = re.compile(r"^[^\S\n]*(\{|MS\d+:|\[\s*[\[\]{])", re.IGNORECASE | re.MULTILINE)


def load(path: FilePath, variant: str | None = None) -> Game:
    """Read MSR, Pentasol or PyMorpionSolitaire's JSON, under any name, and replay it by the rules.

    With `variant`, the moves are judged by that variant instead of the one that the file names.
    """
    with naming(path):
        return _loads(re.sub("\r\n?", "\n", read_text(path, msr.MAX_BYTES)), variant)


def save(game: Game, path: FilePath) -> None:
    """Write atomically: compact MSR to `.msr`, MSR to `.json`, Pentasol to `.psol` or `.txt`."""
    with naming(path):
        if (suffix := Path(path).suffix.lower()) not in WRITERS:
            raise MorpionError(f"the name of a game file must end in one of {', '.join(WRITERS)}")
        text = msr.within_limit(WRITERS[suffix](game))
    write_file(path, text)


def _loads(text: str, variant: str | None) -> Game:
    if not text.strip():
        raise MorpionError("the file is empty")
    if not (found := _RECORD.search(text)):
        return pentasol.loads(text, variant)
    above, record = text.count("\n", 0, found.start()), text[found.start(1) :]
    if found[1].endswith(":"):
        document = documents.parse(msr.unpack(record))
        return msr.game_of(document, variant, lambda _: f"line {above + 1}")
    text = "\n" * above + " " * len(found[0].removesuffix(found[1])) + record  # Keeps each place.
    document = documents.parse(text)
    names = documents.fields(document, "the record").keys()
    theirs = "variant" not in names and names & {"linelength", "disjoint", "initialdots"}
    reader = pymorpion.game_of if theirs else msr.game_of
    return reader(document, variant, partial(documents.place_of_move, text))
