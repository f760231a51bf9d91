"""Finding and reading notebooks. Any file in `notebooks` is one. Internal."""

import ast
import json
import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from ..util import paths, source
from ..util.digests import digest
from ..util.errors import MorpionError, brief
from ..util.files import FilePath, as_path, naming, read_text

MAX_NOTEBOOK_BYTES = 100_000_000
INJECTED = "injected-parameters"  # papermill's tag.
NAMES = (
    "00_guide",
    "01_rules_and_random_play",
    "02_data_encoding",
    "03_yes_no_classifier",
    "04_counting_moves",
    "05_beta_sweep",
    "06_weighted_play",
    "07_search",
    "08_record_grids",
    "09_free_start",
    "10_looking_ahead",
    "11_image_player",
    "12_alphazero",
    "13_alphazero_morpion",
    "14_learning_in_search",
    "15_neurosolver",
)


def notebooks() -> dict[str, Path]:
    """By name, in reading order. One at home takes the place of the one that was shipped."""
    folders = paths.SHIPPED / "notebooks", paths.home() / "notebooks"
    found = {path.stem: path for folder in folders for path in folder.glob("[!.]*.ipynb")}
    return dict(sorted(found.items()))


def number_of(name: str) -> str:
    """The digits that begin a notebook's name, if they do."""
    return found[1] if (found := re.match(r"(\d+)_", name)) else ""


def prefix_of(name: str) -> str:
    """Of a notebook's tables."""
    return number_of(name) or name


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


def name_of(notebook: Any) -> str:
    """The name that a `Run` goes by. Its notebook need not be in `notebooks`."""
    name = Path(notebook).name.removesuffix(".ipynb") if isinstance(notebook, str | Path) else ""
    if matches(name) or name.isdecimal():
        return find_notebook(name).stem
    if not re.fullmatch(r"\w[\w .()-]*", name):
        raise MorpionError(f"a run takes the name of its notebook's file, not {brief(notebook)}")
    return name


def own_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if INJECTED not in cell.metadata.get("tags", [])]


def code_of(notebook: NotebookNode) -> list[str]:
    return [cell.source for cell in own_cells(notebook) if cell.cell_type == "code"]


def first_line(cell: str) -> str:
    return cell.strip().partition("\n")[0][:100]


@lru_cache(maxsize=10_000)
def cell_digest(cell: str) -> str:
    return digest(_outline(cell.strip()))


def cells_digest(notebook: NotebookNode) -> str:
    return digest([*map(_outline, code_of(notebook))])


def _outline(cell: str) -> Any:
    """Its code, without comments or layout. A cell with IPython's magic counts as it is written."""
    with suppress(SyntaxError):
        return source.outline(ast.parse(cell))
    return cell


def record_file(name: str) -> str:
    """Where the parameters of a notebook's run are kept, beside its figures."""
    return f"figures/{name}/parameters.json"


def read_notebook(path: Path) -> NotebookNode:
    with naming(path):
        text = read_text(path, MAX_NOTEBOOK_BYTES)
        try:
            for number, cell in enumerate(json.loads(text).get("cells", []), 1):
                _check_cell(number, cell)
            notebook = nbformat.convert(nbformat.reader.reads(text), 4)
        except MorpionError:
            raise
        except (ValueError, AttributeError, TypeError, RecursionError, nbformat.ValidationError):
            raise MorpionError("not a whole Jupyter notebook") from None
    return notebook


def _check_cell(number: int, cell: dict) -> None:
    """Only what we rely on: editors save notebooks that nbformat's own schema would refuse."""
    kinds: dict[str, Any] = {"cell_type": str, "source": str | list, "metadata": dict}
    if cell.get("cell_type") == "code":
        kinds["outputs"] = list
    faults = [name for name, kind in kinds.items() if not isinstance(cell.get(name), kind)]
    if not faults and not isinstance(cell["metadata"].get("tags", []), list):
        faults = ["tags"]
    if not faults and not all("output_type" in each for each in cell.get("outputs", [])):
        faults = ["outputs"]
    if faults:
        raise MorpionError(f"not a whole Jupyter notebook: cell {number} has no valid {faults[0]}")
