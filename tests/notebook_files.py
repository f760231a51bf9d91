"""Reading notebooks, and the folders that they write."""

import sys
from pathlib import Path

import nbformat

ROOT = Path(__file__).parents[1]
MORPION = [sys.executable, "-m", "morpion_lib"]


def read(folder, name):
    return nbformat.read(folder / "notebooks" / f"{name}.ipynb", as_version=4)


def contents(*folders):
    return {path: path.read_bytes() for top in folders for path in top.rglob("*") if path.is_file()}


def printed(notebook):
    """All the text that a notebook's run gave, but for library code that it shows."""
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    kinds = ("text/markdown", "text/html", "text/plain")
    texts = [output.get("data", {}).get(kind, "") for output in outputs for kind in kinds]
    texts += [output.get("text", "") for output in outputs]
    return "\n".join(text for text in texts if not text.startswith("```"))
