"""A notebook as a Markdown post, with front matter and its pictures."""

import base64
import datetime
import hashlib
import itertools
import json
import mimetypes
import re
import tomllib
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

import yaml
from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter
from nbconvert.filters import strip_ansi
from nbformat import NotebookNode

from .. import records
from ..records.pictures import PNG_KEYWORD
from ..util import paths
from ..util.errors import MorpionError, brief
from ..util.files import FilePath, as_path, naming, read_bytes, write_file
from ..viz import exports, pictures
from . import markdown, series, stamps
from .gallery import as_text, picture_link

NOTEBOOK_ONLY = "notebook-only"  # A cell's tag, or a span's class.
_IMAGES = ("image/gif", "image/png", "image/jpeg", "image/svg+xml")
_MEDIA = ("image/", "video/", "audio/", "text/vtt")
_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+) *\n(.*?\n)\1 *$", re.DOTALL | re.MULTILINE)
# The lines that `Run` prints about itself.
_NOTICE = re.compile(
    r"^(Read the stored |Read \S+\.(csv|safetensors)\b|Saved as |Writing to |Computing |Resuming "
    r"|Accepted |This run differs |(.*, s|S)eed \d+; .* cores?\b).*\n?",
    re.MULTILINE,
)


def export_post(
    notebook: FilePath,
    folder: FilePath,
    *,
    code: bool = True,
    date: datetime.date | str | None = None,
    jekyll: bool = False,
) -> Path:
    """Write a notebook's text and saved outputs as `folder/NAME.md`, with images in `NAME_files`.

    `notebook` is a file, or the number or name of one in `notebooks`.
    """
    path, folder = series.find_notebook(notebook), as_path(folder)
    content, post = series.read_notebook(path), _Post(path, code, jekyll)
    cells = [cell for cell in content.cells if cell.cell_type == "code" and cell.source.strip()]
    if cells and not any(cell.get("execution_count") or cell.outputs for cell in cells):
        raise MorpionError(f"{path}: it has no outputs: run it and save it first")
    with naming(path):
        try:
            _refuse_failed(cells)
            stamps.refuse_stale(path.stem, content)
            stamps.mark_findings(path.stem, content)
        except (TypeError, AttributeError) as error:
            raise MorpionError(f"its outputs are damaged ({error})") from None
    parts = []
    for number, cell in enumerate(content.cells, 1):
        if code or NOTEBOOK_ONLY not in cell.metadata.get("tags", []):
            try:
                parts += post.parts(cell)
            except MorpionError as error:
                raise MorpionError(f"{path}: cell {number}: {error}") from None
            except (ValueError, TypeError, AttributeError) as error:
                raise MorpionError(f"{path}: cell {number} is damaged ({error})") from None
    text = _with_front_matter("\n\n".join(filter(str.strip, parts)), post.front, path.stem, date)
    for name, image in post.files.items():
        write_file(folder / name, image)
    write_file(file := folder / f"{path.stem}.md", text.rstrip() + "\n")
    return file


def _refuse_failed(cells: list[NotebookNode]) -> None:
    """A failed magic leaves only a line of text, or papermill's word."""
    for number, cell in enumerate(cells, 1):
        causes = [f"{x.get('ename')}: {x.get('evalue')}" for x in cell.outputs if "ename" in x]
        causes += [x.text for x in cell.outputs if str(x.get("text")).startswith("UsageError: ")]
        has_failed = causes or cell.metadata.get("papermill", {}).get("exception")
        if has_failed and "raises-exception" not in cell.metadata.get("tags", []):
            cause = brief(" ".join(causes[0].split())) if causes else "papermill stopped there"
            raise MorpionError(f"code cell {number} failed ({cause}): mend it, and run it again")


def _with_front_matter(text: str, own: str, name: str, date: datetime.date | str | None) -> str:
    """The author's `own` stays as typed. A site prints the title itself, so that moves there."""
    title, description, untitled = markdown.opening(text)
    given, lines = yaml.load(own, yaml.BaseLoader) or {}, []
    for field, words in (("title", title or name), ("description", description)):
        if words and field not in given:
            lines.append(f"{field}: {json.dumps(words, ensure_ascii=False)}\n")
    if date is not None:
        try:
            lines.append(f"date: {datetime.date.fromisoformat(str(date).strip()[:10])}\n")
        except ValueError:
            raise MorpionError(f"the date must be like 2026-03-31, not {brief(date)}") from None
        own = re.sub(r"(?m)^date *:.*\n", "", own)
    body = untitled if given.get("title", title) == title else text
    return "".join(["---\n", own, *lines, "---\n\n", body.lstrip("\n")])


class _Post:
    def __init__(self, notebook: Path, with_code: bool, jekyll: bool) -> None:
        self._notebook = notebook
        self._with_code = with_code
        self._jekyll = jekyll
        self.front = ""
        self.files = dict[str, bytes]()
        self._begun = False

    def parts(self, cell: NotebookNode) -> list[str]:
        source = _normalised(cell.source)
        if cell.cell_type != "code" and not self._begun:
            source, self._begun = self._without_front_matter(source, cell), bool(source)
        if cell.cell_type == "markdown":
            return [_kept_from_liquid(self._prose(source, cell.get("attachments", {})))]
        if cell.cell_type != "code":
            return [source]
        outputs: list[str] = []
        for text in filter(str.strip, map(self._output, cell.outputs)):
            # Under a picture that is alone in its paragraph, Quarto would repeat the caption.
            if outputs and re.fullmatch(r"!\[.*\)", outputs[-1]) and re.match(r"\*[^*]", text):
                outputs[-1] += f"  \n{text}"
            else:
                outputs.append(text)
        if self._with_code:
            outputs.insert(0, _fenced(source, "python"))
        return [*map(_kept_from_liquid, outputs)]

    def _without_front_matter(self, source: str, cell: NotebookNode) -> str:
        if not (found := _FRONT_MATTER.match(source)):
            return source
        try:
            front = yaml.safe_dump(tomllib.loads(found[2])) if found[1] == "+++" else found[2]
            if not isinstance(yaml.load(front, yaml.BaseLoader), dict):
                return source  # Words between two rules.
        except (yaml.YAMLError, tomllib.TOMLDecodeError) as error:
            if cell.cell_type == "markdown":
                return source
            cause = " ".join(str(error).split())
            raise MorpionError(f"the front matter is not valid: {cause}") from None
        self.front = front
        return source[found.end() :]

    def _prose(self, text: str, attachments: dict) -> str:
        text = markdown.without_spans(_normalised(text), NOTEBOOK_ONLY, self._with_code)
        text = markdown.relinked(text, lambda address: quote(self._copy(address, attachments)))
        return _normalised(markdown.for_kramdown(text) if self._jekyll else text)

    def _copy(self, address: str, attachments: dict) -> str:
        # Pasted pictures are all called image.png, so a name holds only within its cell.
        for name, bundle in attachments.items():
            if unquote(address) == unquote(f"attachment:{name}"):
                kind, data = next(iter(bundle.items()))
                return self._keep(_decoded(kind, data), kind)
        name = unquote(urlsplit(address).path)
        # A run's copy of a notebook lies in the run's folder, away from its pictures.
        files = [folder / name for folder in (self._notebook.parent, paths.home() / "notebooks")]
        file = next(filter(Path.is_file, files), files[0])
        with naming(name):
            image = read_bytes(file, records.MAX_PICTURE_BYTES)
            if not (kind := mimetypes.guess_type(name)[0] or "").startswith(_MEDIA):
                raise MorpionError("only pictures, videos and sounds are copied into a post")
        return self._keep(image, kind, file.name)

    def _output(self, output: NotebookNode) -> str:
        data, with_code = output.get("data", {}), self._with_code
        if output.get("metadata", {}).get("needs_kernel"):
            return ""
        if output.output_type == "stream":
            if output.name == "stderr" and ("\r" in output.text or not with_code):
                return ""
            return _fenced(output.text if with_code else _NOTICE.sub("", output.text))
        if output.output_type == "error":
            return _fenced(f"{output.ename}: {output.evalue}") if with_code else ""
        if kind := next((kind for kind in _IMAGES if kind in data), None):
            return self._picture(_decoded(kind, data[kind]), kind, output.metadata.get(kind, {}))
        if text := data.get("text/markdown") or data.get("text/latex"):
            return self._prose(text, {}) if with_code or not text.startswith("```python") else ""
        if "text/html" in data:
            return self._prose(_from_html(data["text/html"]), {})
        # A bare value needs its code.
        return _fenced(data.get("text/plain", "")) if with_code else ""

    def _picture(self, image: bytes, kind: str, notes: dict) -> str:
        """The notebook holds a light copy. The file at print resolution may be from another run."""
        alt = str(notes.get("alt", "A figure"))
        home, above = paths.home(), self._notebook.absolute().parent.parent
        folders = [home / notes.get("folder", ""), above, home, *home.glob("runs/*")]
        for saved in (file for folder in folders for file in folder.glob("figures/*/*")):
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
        suffix = Path(name).suffix or mimetypes.guess_extension(kind) or ""
        numbered = (f"figure_{number}{suffix}" for number in itertools.count(len(self.files) + 1))
        names = filter(None, itertools.chain([name], numbered))
        files = (f"{self._notebook.stem}_files/{each}" for each in names)
        file = next(each for each in files if self.files.get(each, image) == image)
        self.files[file] = image
        return file


def _normalised(text: str) -> str:
    """As a Markdown parser has it. An indent on the first line may make it code, so it stays."""
    text = re.sub(r"\r\n?", "\n", text).replace("\0", "\ufffd")
    return re.sub(r"\A\s*\n|\A (?=\S)", "", text).rstrip()


def _kept_from_liquid(text: str) -> str:
    """Jekyll takes braces for a template, even in code. Other sites see only two comments."""
    if re.search(r"\{[{%]", text):
        return f"<!-- {{% raw %}} -->\n\n{text}\n\n<!-- {{% endraw %}} -->"
    return text


def _decoded(kind: str, data: str) -> bytes:
    return data.encode() if kind == "image/svg+xml" and "<" in data else base64.b64decode(data)


def _fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{strip_ansi(text).rstrip()}\n{fence}" if text.strip() else ""


def _from_html(html: str) -> str:
    page = BeautifulSoup(html, "html.parser")
    for each in page.find_all(["style", "script"]):
        each.decompose()
    return (_Converter(heading_style="atx").convert_soup(page) if page.table else str(page)).strip()


class _Converter(MarkdownConverter):
    """Hugo leaves out HTML, so the text round a table becomes Markdown too."""

    def escape(self, text: str, parent_tags: set[str]) -> str:
        return re.sub(r"\S+", lambda word: as_text(word[0]), text)

    def convert_table(self, table: Tag, text: str, parent_tags: set[str]) -> str:
        caption = as_text(table.caption.get_text()) if table.caption else ""
        return f"\n\n{caption}\n\n{_table(table)}\n\n"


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
