"""What must be as committed, for a notebook of the series to read our results. Internal."""

import json
from typing import Any

from ..util import paths
from ..util.files import reading_json, write_file
from . import history, parameters, series
from .destination import Destination

LIBRARY = "data/seal/library.json"
FORMAT = 1
_MAX_BYTES = 1_000_000
_RESTART = "If you have undone that, restart the kernel and run the cells again from the top"
departures: list[str] = []  # What this kernel has computed, or has read from a run's folder.


def file_of(notebook: str) -> str:
    return f"data/seal/{notebook}.json"


def text_of(**content: Any) -> str:
    return json.dumps({"format": FORMAT, **content}, indent=1) + "\n"


def is_library_sealed() -> bool:
    with reading_json(paths.SHIPPED / LIBRARY, _MAX_BYTES, [FORMAT], "run `make seal`") as seal:
        return seal["digest"] == history.library_digest()


def seal_library() -> None:
    """`make seal` calls this, after the tests that replay the stored searches."""
    write_file(paths.SHIPPED / LIBRARY, text_of(digest=history.library_digest()))


def objection(run: Destination) -> str:
    """Why this kernel may not read the committed results. Empty if it may."""
    if run.notebook not in series.NAMES:
        return "only the notebooks of the series, 00 to 15, read a stored result unasked"
    cells = parameters.code_among(history.cells(), run.names)
    if not cells or not (found := paths.find(file_of(run.notebook))):
        return f"this is not a run of the committed notebook {run.notebook}"
    with reading_json(found[0], _MAX_BYTES, [FORMAT], "restore it") as seal:
        committed, values = [*seal["cells"]], {**seal["parameters"]}
    ran = {series.cell_digest(cell): cell for cell in cells}
    for place, (each, cell) in enumerate(ran.items()):
        if [each] != committed[place : place + 1]:
            line = f"cell [{history.cells().index(cell) + 1}], `{series.first_line(cell)}`,"
            if each not in committed:
                return f"this kernel has run {line} which is new or edited. {_RESTART}"
            return f"a cell above {line} was not run first. Restart the kernel, and run them all"
    if changed := parameters.changes(run.parameters(), values):
        return f"this run has {parameters.in_words(changed)}"
    if not is_library_sealed():
        return "the library has been edited. If its searches are as they were, run `make seal`"
    return f"{departures[0]}. A restart of the kernel forgets that" if departures else ""
