"""A notebook as a Markdown post, with front matter and its pictures."""

import base64
import datetime
import hashlib
import json
import mimetypes
import re
from pathlib import Path
from urllib.parse import quote, unquote

from bs4 import BeautifulSoup, Tag
from nbconvert.filters import strip_ansi
from nbformat import NotebookNode

from .. import records
from ..records.pictures import PNG_KEYWORD
from ..util.errors import MorpionError, brief
from ..util.files import FilePath, as_path, naming, write_file
from ..viz import exports, pictures
from . import series
from .gallery import as_text, picture_link

__all__ = ["export_post"]

NOTEBOOK_ONLY = "notebook-only"  # A cell's tag, or a span's class.
_IMAGES = ("image/gif", "image/png", "image/jpeg", "image/svg+xml")
# Code comes first, to be passed over. A link within the repository would be dead in a post.
_LOCAL_LINK = re.compile(r"(`+)[^`]*\1|(?<!!)\[([^\[\]]*)\]\((?![a-z]+:|#)[^()]*\)")
_SPAN = re.compile(f'<span class="{NOTEBOOK_ONLY}">(.*?)</span>', re.DOTALL)
# The lines that `Run` prints about itself.
_NOTICE = re.compile(
    r"^(Read the stored |Saved as |Writing to |Computing |This run differs |Findings in the "
    r"|The code that made |A parameter has changed|To give this copy "
    r"|(.*, s|S)eed \d+; .* cores).*\n?",
    re.MULTILINE,
)


def export_post(
    notebook: FilePath,
    folder: FilePath,
    *,
    code: bool = True,
    date: datetime.date | str | None = None,
) -> Path:
    """Write a notebook's text and saved outputs as `folder/NAME.md`, with images in `NAME_files`.

    `notebook` is a file, or the number or name of one in `notebooks`.
    """
    path, folder = series.find_notebook(notebook), as_path(folder)
    content, post = series.read_notebook(path), _Post(path, code)
    cells = [cell for cell in content.cells if cell.cell_type == "code" and cell.source.strip()]
    if cells and not any(cell.get("execution_count") or cell.outputs for cell in cells):
        raise MorpionError(f"{path}: it has no outputs: run it and save it first")
    parts = []
    for number, cell in enumerate(content.cells, 1):
        if code or NOTEBOOK_ONLY not in cell.metadata.get("tags", []):
            try:
                parts += post.parts(cell)
            except (ValueError, TypeError, AttributeError) as error:
                raise MorpionError(f"{path}: cell {number} is damaged ({error})") from None
    text = _with_front_matter("\n\n".join(filter(str.strip, parts)), path.stem, date)
    for name, image in post.files.items():
        write_file(folder / name, image)
    write_file(file := folder / f"{path.stem}.md", text.rstrip() + "\n")
    return file


def _with_front_matter(text: str, title: str, date: datetime.date | str | None) -> str:
    """A site prints the title itself, so the first heading moves there."""
    if heading := re.match(r"\s*# +(.*)\n*", text):
        title, text = heading[1], text[heading.end() :]
    paragraph = re.search(r"\A[\w*].*?(?=\n\n|\Z)", text, re.DOTALL)
    fields = {"title": title, "description": paragraph[0] if paragraph else ""}
    lines = []
    for name, value in fields.items():
        words = " ".join(re.sub(r"\[([^\]]*)\]\([^)]*\)|[*`]", r"\1", value).split())
        lines += [f"{name}: {json.dumps(words, ensure_ascii=False)}"] * bool(words)
    if date is not None:
        try:
            lines.append(f"date: {datetime.date.fromisoformat(str(date).strip()[:10])}")
        except ValueError:
            raise MorpionError(f"the date must be like 2026-03-31, not {brief(date)}") from None
    return "\n".join(["---", *lines, "---", "", text])


class _Post:
    def __init__(self, notebook: Path, with_code: bool) -> None:
        self._notebook, self._with_code, self.files = notebook, with_code, dict[str, bytes]()

    def parts(self, cell: NotebookNode) -> list[str]:
        if cell.cell_type == "markdown":
            return [self._prose(cell)]
        if cell.cell_type != "code":
            return [cell.source]
        source = [_fenced(cell.source, "python")] * self._with_code
        outputs = "\n\n".join(filter(str.strip, map(self._output, cell.outputs)))
        # Under a picture that is alone in its paragraph, Quarto would repeat the caption.
        return [*source, re.sub(r"(?m)^(!\[.*\))\n\n(?=\*[^*])", "\\1  \n", outputs)]

    def _prose(self, cell: NotebookNode) -> str:
        text = _SPAN.sub(r"\1" if self._with_code else "", cell.source).strip()
        text = _LOCAL_LINK.sub(lambda found: found[2] or found[0], text)
        # Pasted pictures are all called image.png, so a name holds only within its cell.
        for name, bundle in sorted(cell.get("attachments", {}).items(), reverse=True):
            kind, data = next(iter(bundle.items()))
            link = quote(self._keep(_decoded(kind, data), kind))
            for written in {name, quote(name), unquote(name)}:
                text = text.replace(f"attachment:{written}", link)
        return text

    def _output(self, output: NotebookNode) -> str:
        data, with_code = output.get("data", {}), self._with_code
        if output.get("metadata", {}).get("needs_kernel"):
            return ""
        if output.output_type == "stream":
            if output.name == "stderr" and ("\r" in output.text or not with_code):
                return ""
            return _fenced(output.text if with_code else _NOTICE.sub("", output.text))
        if output.output_type == "error":
            return _fenced(f"{output.ename}: {output.evalue}") * with_code
        if kind := next((kind for kind in _IMAGES if kind in data), None):
            return self._picture(_decoded(kind, data[kind]), kind, output.metadata.get(kind, {}))
        if text := data.get("text/markdown") or data.get("text/latex"):
            return text if with_code or not text.startswith("```python") else ""
        if "text/html" in data:
            return _from_html(data["text/html"])
        return _fenced(data.get("text/plain", "")) * with_code  # A bare value needs its code.

    def _picture(self, image: bytes, kind: str, notes: dict) -> str:
        """The notebook holds a light copy. The file at print resolution may be from another run."""
        alt = str(notes.get("alt", "A figure"))
        for saved in self._notebook.absolute().parent.parent.glob("figures/*/*.*"):
            if saved.name == notes.get("file"):
                with naming(saved):
                    full = saved.read_bytes()
                if hashlib.sha256(full).hexdigest() == notes.get("sha256"):
                    return picture_link(self._keep(full, kind, saved.name), alt)
        if not notes and f"tEXt{PNG_KEYWORD}\0".encode() in image:  # A game that showed itself.
            game = records.game_in(image)
            image, alt = exports.render(pictures.draw(game), "png"), f"A game of {game.score} moves"
        return picture_link(self._keep(image, kind), alt)

    def _keep(self, image: bytes, kind: str, name: str = "") -> str:
        folder = f"{self._notebook.stem}_files"
        if not name or f"{folder}/{name}" in self.files:
            name = f"figure_{len(self.files) + 1}{mimetypes.guess_extension(kind) or ''}"
        self.files[f"{folder}/{name}"] = image
        return f"{folder}/{name}"


def _decoded(kind: str, data: str) -> bytes:
    return data.encode() if kind == "image/svg+xml" and "<" in data else base64.b64decode(data)


def _fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{strip_ansi(text).rstrip()}\n{fence}" if text.strip() else ""


def _from_html(html: str) -> str:
    page = BeautifulSoup(html, "html.parser")
    for each in page.find_all(["style", "script"]):
        each.decompose()
    return "\n\n".join(map(_table, page.find_all("table"))) or str(page).strip()


def _table(table: Tag) -> str:
    """Markdown has one row of headings and no merged cells, so pandas's are spread out."""
    rows, cells = table.find_all("tr"), dict[tuple[int, int], str]()
    for y, row in enumerate(rows):
        x = 0
        for cell in row.find_all(["th", "td"]):
            while (y, x) in cells:
                x += 1
            down, across = (
                min(1000, int(str(cell.get(each, "1")))) for each in ("rowspan", "colspan")
            )
            text = as_text(cell.get_text())
            cells |= {(y + dy, x + dx): text for dy in range(down) for dx in range(across)}
    width = max((x + 1 for _, x in cells), default=0)
    grid = [[cells.get((y, x), "") for x in range(width)] for y in range(len(rows))]
    top = max(1, len(table.select("thead tr")))
    headings = [" ".join(filter(None, column)) for column in zip(*grid[:top], strict=True)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * width, *grid[top:]])
