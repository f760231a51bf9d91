"""Finding and reading notebooks. Any file in `notebooks` is one. Internal."""

import os
import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from ..util import paths
from ..util.errors import MorpionError, brief
from ..util.files import FilePath, as_path, naming, read_text

MAX_NOTEBOOK_BYTES = 100_000_000


def notebooks() -> dict[str, Path]:
    """By name, in reading order. One at home takes the place of the one that was shipped."""
    folders = paths.SHIPPED / "notebooks", paths.home() / "notebooks"
    found = {path.stem: path for folder in folders for path in folder.glob("[!.]*.ipynb")}
    return dict(sorted(found.items()))


def number_of(name: str) -> str:
    """The digits that begin a notebook's name, if they do."""
    return found[1] if (found := re.match(r"(\d+)_", name)) else ""


def matches(wanted: str) -> list[str]:
    """The notebooks meant by "1", "01", or a name with or without its number."""
    stem, names = wanted.lower().removesuffix(".ipynb"), notebooks()
    exact = [name for name in names if name.lower() == stem]
    close = [
        name for name in names if number_of(name) and stem.zfill(2) in name.lower().split("_", 1)
    ]
    # JupyterLab's duplicate of a notebook has its number too, but no figures of its own.
    return exact or [name for name in close if paths.find(record_file(name))] or close


def find_notebook(wanted: FilePath) -> Path:
    """The file of a notebook that is given by its path, its number or its name."""
    path = as_path(str(wanted) if type(wanted) is int else wanted)  # type: ignore[comparison-overlap]
    if os.path.isfile(path) or (len(path.parts) > 1 and not matches(path.name)):
        return path
    if len(found := matches(path.name)) > 1:
        raise MorpionError(f"{brief(str(wanted))} could be {' or '.join(found)}: give its name")
    if not found:
        raise MorpionError(f"unknown notebook {brief(str(wanted))}: use {', '.join(notebooks())}")
    return notebooks()[found[0]]


def record_file(name: str) -> str:
    """Where the parameters of a notebook's run are kept, beside its figures."""
    return f"figures/{name}/parameters.json"


def read_notebook(path: Path) -> NotebookNode:
    with naming(path):
        text = read_text(path, MAX_NOTEBOOK_BYTES)
        try:
            notebook = nbformat.reads(text, as_version=4)
        except (ValueError, AttributeError, TypeError, RecursionError, nbformat.ValidationError):
            raise MorpionError("not a whole Jupyter notebook") from None
        for number, cell in enumerate(notebook.cells, 1):
            needed = ["cell_type", "source", "metadata"]
            needed += ["outputs"] * (cell.get("cell_type") == "code")
            if missing := [field for field in needed if cell.get(field) is None]:
                raise MorpionError(
                    f"not a whole Jupyter notebook: cell {number} has no {missing[0]}"
                )
    return notebook
