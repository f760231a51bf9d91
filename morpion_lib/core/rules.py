"""A variant and a start, placed on the engine's board. Internal."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..util.errors import MorpionError, OffBoardError, brief
from . import engine
from .starts import NAMES, Dot, Start, start_dots

VARIANTS = ("5T", "5D", "4T", "4D")
_FREE_DOTS = 36  # Of 5T# and 5D#.


@dataclass(frozen=True, eq=False)
class Rules:
    variant: str
    start: tuple[Dot, ...]
    origin: Dot  # The board cell of the players' (0, 0).
    opening: engine.Opening


def variant_name(variant: object, others: tuple[str, ...] = ()) -> str:
    """The usual spelling of a variant: "5T" for "5t" or "T5". An error offers the `others` too."""
    name = "".join(sorted(variant.strip().upper())) if isinstance(variant, str) else ""
    if name not in VARIANTS:
        raise MorpionError(f"unknown variant {brief(variant)}: use {', '.join(VARIANTS + others)}")
    return name


def is_free(variant: object) -> bool:
    """Whether it is 5T# or 5D#, the names of the games from any 36 dots."""
    return isinstance(variant, str) and variant.strip().endswith("#") and "5" in variant


def rules_name(variant: object) -> str:
    """As `variant_name`, but 5T# and 5D# give the rules that they are played by."""
    return variant_name(str(variant).strip()[:-1] if is_free(variant) else variant, ("5T#", "5D#"))


def variant_label(variant: str, start: tuple[Dot, ...]) -> str:
    """The name to show beside a score, so that it is not taken for a record from the cross."""
    left, top = map(min, zip(*start, strict=True))
    shifted = tuple((x - left, y - top) for x, y in start)
    if any(shifted == start_dots(name, int(variant[0])) for name in NAMES):
        return variant
    if variant[0] != "5":
        return f"{variant} ({len(start)} dots)"
    return f"{variant}#" if len(start) == _FREE_DOTS else f"{variant}# ({len(start)} dots)"


def rules_for(variant: str, start: Start) -> Rules:
    name = variant_name(variant)
    return _centred(name, start_dots(start, int(name[0])))


@lru_cache(maxsize=64)
def _centred(variant: str, start: tuple[Dot, ...]) -> Rules:
    length = int(variant[0])
    reach = length - 2 if variant[1] == "T" else length - 1
    dots = np.array(start, dtype=np.int64)
    origin = (engine.SIZE - 1 - dots.min(axis=0) - dots.max(axis=0)) // 2
    board, moves = engine.set_up(dots + origin, length)
    opening = engine.Opening(board, moves, dots + origin, np.empty(0, np.int32), length, reach)
    return Rules(variant, start, (int(origin[0]), int(origin[1])), opening)


def off_board(what: str) -> OffBoardError:
    return OffBoardError(
        f"{what} would leave the board, which is {engine.SPAN}×{engine.SPAN} cells "
        "centred on the start"
    )
