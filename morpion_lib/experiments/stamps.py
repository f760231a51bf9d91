"""Which code made a notebook's outputs, and whether its findings are theirs. Internal.

A `Run` stamps its first line of output, and brings that stamp up to date after each cell.
"""

import textwrap
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from IPython import get_ipython
from IPython.display import display
from nbformat import NotebookNode

from ..util.errors import MorpionError
from . import history, parameters, seal, series
from .destination import Destination

_KEY = "morpion_run"
_latest: list[Callable[[], None]] = []  # What renews the stamp of the latest `Run`.


def show(line: str, run: Destination) -> None:
    history.modules()  # A module may be edited later, and not loaded again.
    if not hasattr(shell := get_ipython(), "kernel"):  # Only a notebook keeps outputs.
        print(line)
        return

    def stamp() -> dict[str, Any]:
        cells, differs = [*map(series.cell_digest, history.cells())], True
        with suppress(MorpionError):
            differs = bool(parameters.without_looks(run.changes()))
            differs |= run.notebook in series.NAMES and bool(seal.objection(run))
        return {_KEY: {"notebook": run.notebook, "cells": cells, "differs": differs}}

    shown = display({"text/plain": line}, raw=True, metadata=stamp(), display_id=True)
    _latest[:] = [lambda: shown.update({"text/plain": line}, raw=True, metadata=stamp())]
    shell.events.register("post_run_cell", _renew)


def _renew(result: Any) -> None:
    if result and result.info.store_history:
        history.modules()
        _latest[0]()


def stamp_of(notebook: NotebookNode) -> dict[str, Any]:
    """The latest `Run`'s. It is empty if the outputs have none."""
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    stamps = [each.get("metadata", {}).get(_KEY, {}) for each in outputs]
    return max(stamps, key=lambda each: len(each.get("cells", [])), default={})


def restamp(notebook: NotebookNode) -> None:
    """After a run of all its cells, once each."""
    stamp_of(notebook).update(cells=_digests(notebook), is_whole=True)


def _digests(notebook: NotebookNode) -> list[str]:
    return [series.cell_digest(cell.source) for cell in notebook.cells if cell.cell_type == "code"]


def refuse_stale(name: str, notebook: NotebookNode) -> None:
    """Refuse a numbered notebook whose code is not the code that made its outputs."""
    stamp = stamp_of(notebook)
    if not series.number_of(name := stamp.get("notebook", name)):
        return
    is_edited, made_by = (
        parameters.is_edited(name, notebook),
        dict(enumerate(stamp.get("cells", []), 1)),
    )
    if not stamp and is_edited:
        raise MorpionError("its code is not that of its committed run: commit a run of it")
    cells = [each for each in notebook.cells if each.cell_type == "code" and each.source.strip()]
    while cells and not cells[-1].get("execution_count") and not cells[-1].outputs:
        cells.pop()  # They have not been reached.
    # If all that was run is in the notebook, and is committed, the older outputs hold too.
    ours = {series.cell_digest(cell.source) for cell in cells}
    if not stamp or (parameters.committed(name) and not is_edited and ours >= {*made_by.values()}):
        return
    for number, cell in enumerate(cells, 1):
        if made_by.get(cell.get("execution_count")) != series.cell_digest(cell.source):
            raise MorpionError(
                f"code cell {number} (`{series.first_line(cell.source)}`) is not the code "
                "that made its outputs: run all the cells again, and save it"
            )
    if stamp.get("is_whole") and stamp["cells"] != _digests(notebook)[: len(stamp["cells"])]:
        raise MorpionError("a code cell has gone or moved: run all the cells again, and save it")


def mark_findings(name: str, notebook: NotebookNode) -> None:
    """Text cannot follow a changed run, so a cell tagged `findings` says whose they are."""
    name = (stamp := stamp_of(notebook)).get("notebook", name)
    differs = stamp.get("differs") or parameters.is_edited(name, notebook)
    with suppress(MorpionError):  # A value may mean nothing here, such as a style's file.
        saved, given = (parameters.values_in(notebook, x) for x in ("parameters", series.INJECTED))
        changed = parameters.changes(saved | given, parameters.committed(name) or saved)
        differs = differs or parameters.without_looks(changed)
    for cell in notebook.cells:
        if differs and cell.cell_type == "markdown" and "findings" in cell.metadata.get("tags", []):
            cell.metadata.tags.remove("findings")
            quoted = textwrap.indent(cell.source, "> ", lambda _: True)
            cell.source = (
                f"*The committed run found the following. This run differs from it.*\n\n{quoted}"
            )
