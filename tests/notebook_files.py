"""Reading notebooks, and the folders that they write."""

import html
import re
import sys
from pathlib import Path
from urllib.parse import unquote

import mistune
import nbformat

ROOT = Path(__file__).parents[1]
# The README lists ours, so a reader's own notebooks fail no test.
SERIES = sorted({*re.findall(r"notebooks/(\d\d_\w+)\.ipynb", (ROOT / "README.md").read_text())})
MORPION = [sys.executable, "-m", "morpion_lib"]


def read(folder, name):
    return nbformat.read(folder / "notebooks" / f"{name}.ipynb", as_version=4)


def contents(*folders):
    return {path: path.read_bytes() for top in folders for path in top.rglob("*") if path.is_file()}


def output_texts(notebook, *kinds):
    """A run's outputs of these MIME types or "stream", but for library code that it shows."""
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    bundles = [{"stream": output.get("text", ""), **output.get("data", {})} for output in outputs]
    texts = [bundle.get(kind, "") for bundle in bundles for kind in kinds]
    return [text for text in texts if not text.startswith("```")]


def printed(notebook):
    shown = output_texts(notebook, "text/markdown", "text/html", "text/plain")
    return "\n".join(shown + output_texts(notebook, "stream"))


def write_notebook(path, parameters, *sources, text=""):
    """With no kernelspec, as some editors save one."""
    cells = [nbformat.v4.new_code_cell(source) for source in (parameters, *sources)]
    cells[0].metadata.tags = ["parameters"]
    cells.append(nbformat.v4.new_markdown_cell(text, metadata={"tags": ["findings"]}))
    path.parent.mkdir(exist_ok=True)
    nbformat.write(nbformat.v4.new_notebook(cells=cells), path)


def pictures_in(page):
    """Each picture's file and alt text, as a Markdown reader of someone else's sees them."""

    def walk(nodes):
        for node in nodes:
            if node["type"] == "image":
                alt = html.unescape("".join(child["raw"] for child in node["children"]))
                yield page.parent / unquote(node["attrs"]["url"]), alt
            yield from walk(node.get("children", []))

    return dict(walk(mistune.create_markdown(renderer=None)(page.read_text())))
