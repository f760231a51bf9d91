"""The dots that a game begins with: by name, as a list, or from a file."""

import csv
import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from ..util.errors import MorpionError, brief, whole_number
from ..util.files import FilePath, naming, read_text
from . import engine

Dot = tuple[int, int]
Start = FilePath | Iterable[Sequence[int]]

MAX_FILE_BYTES = 1_000_000
MAX_COORDINATE = 1_000_000

_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]*)?(e[+-]?[0-9]+)?")
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]{1,6}[!?]).*")  # A spreadsheet's #REF! is no comment.
_BRACKETED = re.compile(r"\(\s*([0-9][0-9.]*)\s*\)")  # How a spreadsheet may show a negative.
DASHES = str.maketrans("−\u2010\u2011\u2012–—", "------")  # A word processor's.

# The top left quarter of each start; the rest is its mirror image.
_QUARTERS = {
    ("cross", 4): ("..oo", "..o.", "ooo.", "o..."),
    ("cross", 5): ("...oo", "...o.", "...o.", "oooo.", "o...."),
    ("pipe", 5): ("...oo", "..o..", ".o...", "o..oo", "o..o."),
}
_QUARTERS["pipe", 4] = _QUARTERS["pipe", 5]
NAMES = ("cross", "pipe")


def start_dots(start: Start, length: int) -> tuple[Dot, ...]:
    """The sorted dots of a start, for lines of `length` dots."""
    if isinstance(start, str) and start.lower() in NAMES:
        return _unfold(_QUARTERS[start.lower(), length])
    if isinstance(start, str | os.PathLike):
        if not os.path.exists(start):
            raise MorpionError(f"unknown start {str(start)!r}: use cross, pipe or a file of dots")
        with naming(start):
            return _sorted_dots(_parse(read_text(start, MAX_FILE_BYTES)))
    return _sorted_dots(start)


@cache
def _unfold(quarter: tuple[str, ...]) -> tuple[Dot, ...]:
    last = {4: 6, 5: 9}[len(quarter)]
    dots = [(x, y) for y, row in enumerate(quarter) for x, mark in enumerate(row) if mark == "o"]
    return tuple(sorted({(u, v) for x, y in dots for u in (x, last - x) for v in (y, last - y)}))


def given_dot(name: str, dot: Any, limit: int | None = None) -> Dot:
    """`dot` as two ints, neither further than `limit` from 0, or an error that names it."""
    try:
        x, y = (whole_number("", value, limit and -limit, limit) for value in dot)
    except (TypeError, ValueError):
        within = f" within ±{limit:,}" if limit else ""
        raise MorpionError(f"{name} must be two whole numbers{within}, not {brief(dot)}") from None
    return x, y


def _sorted_dots(start: Any) -> tuple[Dot, ...]:
    if not isinstance(start, Iterable):
        raise MorpionError(f"a start is cross, pipe, a file or a list of dots, not {brief(start)}")
    dots = {
        given_dot(f"dot {number} of the start", dot, MAX_COORDINATE)
        for number, dot in enumerate(start, 1)
    }
    if not dots:
        raise MorpionError("the start has no dots")
    width, height = (max(axis) - min(axis) + 1 for axis in zip(*dots, strict=True))
    if max(width, height) > engine.SPAN:
        raise MorpionError(
            f"the start spans {width}×{height} cells; the board has {engine.SPAN}×{engine.SPAN}"
        )
    return tuple(sorted(dots))


def _is_a_title(fields: list[str]) -> bool:
    """It must not be a mistyped dot, such as "1;2 oops", "1o,2o" or "l,O"."""
    if _NUMBER.fullmatch(fields[0]) or _NUMBER.fullmatch(fields[-1]):
        return False
    text = " ".join(fields)
    return bool(re.search(r"[^\W\d]{3}", text)) or not re.search(r"\d|^-?[ilo]+ -?[ilo]+$", text)


def _cells(content: str, separator: str) -> list[str]:
    # No cell that matters is as long as csv's own limit, at which it raises.
    row = csv.reader([content[:100_000]], delimiter=separator, skipinitialspace=True)
    return [cell.strip() for cell in next(row)]


def _header(content: str) -> tuple[str, int, int] | None:
    """The separator of a table with further columns, and which columns are x and y."""
    for separator in ",;\t|":
        names = _cells(content, separator)
        if len(names) > 2 and names.count("x") == names.count("y") == 1:
            return separator, names.index("x"), names.index("y")
    return None


def _is_a_dot(fields: list[str]) -> bool:
    """A word may follow as its label. Of three numbers, any could be the label."""
    values = [float(field) for field in fields[:2] if _NUMBER.fullmatch(field)]
    is_whole = len(values) == 2 and all(value.is_integer() for value in values)
    return is_whole and all(label[0].isalpha() for label in fields[2:3])


def _parse(text: str) -> list[Dot]:
    """One `x, y` a line, below an optional title and header."""
    dots: list[Dot] = []
    order = 1
    begun = False
    table = None
    for number, line in enumerate(text.splitlines(), 1):
        content = _COMMENT.sub("", unicodedata.normalize("NFKC", line)).lower().translate(DASHES)
        content = _BRACKETED.sub(r" -\1 ", content)
        if not (fields := re.findall(r"""[^\s,;|()\[\]`"']+""", content)):
            continue
        if table:
            separator, *columns = table
            cells = dict(enumerate(_cells(content, separator)))
            fields = [cells.get(column, "") for column in columns]
        if _is_a_dot(fields):
            x, y = (int(float(field)) for field in fields[:2][::order])
            dots.append((x, y))
        elif not begun and (table := _header(content)):
            pass
        elif not begun and len(fields) <= 3 and fields[:2] in (["x", "y"], ["y", "x"]):
            order = 1 if fields[0] == "x" else -1
        elif not begun and _is_a_title(fields):
            continue
        else:
            advice = ": more columns need a header, such as label,x,y" if len(fields) > 2 else ""
            raise MorpionError(
                f"line {number}: expected two whole numbers or a # comment, "
                f"not {brief(line)}{advice}"
            )
        begun = True
    return dots
