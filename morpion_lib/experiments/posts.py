"""A notebook as a Markdown post with its images, through nbconvert."""

import base64
import hashlib
import re
from pathlib import Path

from nbconvert import MarkdownExporter
from nbformat import NotebookNode

from ..util.errors import MorpionError
from ..util.files import FilePath, write_file
from . import series
from .gallery import picture_link

__all__ = ["export_post"]

_IMAGES = {"image/gif": ".gif", "image/png": ".png", "image/jpeg": ".jpg"}
# Code comes first, to be passed over. A link within the repository would be dead in a post.
_LOCAL_LINK = re.compile(r"(`+)[^`]*\1|(?<!!)\[([^\[\]]*)\]\((?![a-z]+:|#)[^()]*\)")


def export_post(notebook: FilePath, folder: FilePath, *, code: bool = True) -> Path:
    """Write a notebook's text and saved outputs as `folder/NAME.md`, with images in `NAME_files`.

    `notebook` is a file, or the number or name of one in `notebooks`.
    """
    path = series.find_notebook(notebook)
    content, files = series.read_notebook(path), dict[str, bytes]()
    cells = [cell for cell in content.cells if cell.cell_type == "code" and cell.source.strip()]
    if cells and not any(cell.get("execution_count") or cell.outputs for cell in cells):
        raise MorpionError(f"{path}: it has no outputs: run it and save it first")
    for cell in content.cells:
        if cell.cell_type == "markdown":
            cell.source = _LOCAL_LINK.sub(lambda found: found[2] or found[0], cell.source)
        for output in cell.get("outputs", []):
            _link_picture(output, path, files)
    places = {"unique_key": "output", "output_files_dir": f"{path.stem}_files"}
    text, resources = MarkdownExporter(exclude_input=not code).from_notebook_node(content, places)
    for name, image in (files | resources.get("outputs", {})).items():
        write_file(Path(folder) / name, image)
    write_file(post := Path(folder) / f"{path.stem}.md", text)
    return post


def _link_picture(output: NotebookNode, notebook: Path, files: dict[str, bytes]) -> None:
    """Turn a picture into a link with alt text. nbconvert would give it none, and drop a GIF."""
    if not (kind := next((kind for kind in _IMAGES if kind in output.get("data", {})), None)):
        return
    image, notes = base64.b64decode(output.data[kind]), output.metadata.get(kind, {})
    name = f"figure_{len(files) + 1}{_IMAGES[kind]}"
    # The notebook holds a light copy. The file at print resolution may be from another run.
    for saved in notebook.absolute().parent.parent.glob(f"figures/*/*{_IMAGES[kind]}"):
        full = saved.read_bytes() if saved.name == notes.get("file") else b""
        if hashlib.sha256(full).hexdigest() == notes.get("sha256"):
            image, name = full, saved.name
    files[link := f"{notebook.stem}_files/{name}"] = image
    output.data = {"text/markdown": picture_link(link, str(notes.get("alt", "A figure")))}
