"""Games in files."""

from pathlib import Path

from ..errors import MorpionError
from ..files import FilePath, naming, read_text, write_file
from ..game import Game
from . import msr

__all__ = ["load", "save"]


def load(path: FilePath, variant: str | None = None) -> Game:
    """Read an MSR file, in either encoding, and replay it by the rules.

    With `variant`, the moves are judged by that variant instead of the one that the file names.
    """
    with naming(path):
        return msr.loads(read_text(path, msr.MAX_BYTES), variant)


def save(game: Game, path: FilePath) -> None:
    """Write a game atomically: compact MSR to `.msr`, readable MSR to `.json`."""
    with naming(path):
        suffix = Path(path).suffix.lower()
        if suffix not in (".msr", ".json"):
            raise MorpionError("the name of a game file must end in .msr or .json")
        text = msr.dumps(game, compact=suffix == ".msr")
    write_file(path, text)
