"""Making a finished run the committed one. Nothing else writes `figures` or `data`. Internal."""

import os
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from ..util import paths
from ..util.errors import MorpionError
from ..util.files import replacing
from . import gallery, parameters, seal, series, stored


def commit(name: str, notebook: NotebookNode, gathered: Path, usual_folder: Path) -> Path:
    """Put the files that were `gathered`, and the notebook, at home. Returns the notebook's."""
    home, record_file = paths.home(), series.record_file(name)
    for other in gathered.glob(series.record_file("*")):
        if other.parent.name != name:
            raise MorpionError(f'{name} calls itself {other.parent.name}: write Run("{name}", ...)')
    values = parameters.LOOKS | parameters.SWITCHES | parameters.values_in(notebook)
    record: dict[str, Any] = {"parameters": values, "files": []}
    if (gathered / record_file).exists():
        record = parameters.read_record(gathered / record_file)
    before, after = {*_files_of(home / record_file)}, {*record["files"]}
    _refuse_others_files(name, after)
    cells = series.cells_digest(notebook)
    parameters.write_record(gathered / record_file, record["parameters"], after, cells=cells)
    found = [path for top in ("figures", "data") for path in (gathered / top).rglob("*")]
    files = {path.relative_to(gathered): path.read_bytes() for path in found if path.is_file()}
    if name in series.NAMES:
        code = map(series.cell_digest, parameters.code_among(series.code_of(notebook), values))
        sealed = {"cells": [*dict.fromkeys(code)], "parameters": parameters.of_a_result(values)}
        files[Path(seal.file_of(name))] = seal.text_of(**sealed).encode()
    files[Path(gallery.PAGE)] = gallery.page(home, gathered).encode()
    text = nbformat.writes(notebook).replace(f"{paths.shown(gathered)}/", "") + "\n"
    files[saved := Path("notebooks", f"{name}.ipynb")] = text.encode()

    figures = Path("figures", name)
    earlier = {Path(picture).stem for picture in gallery.captions_in(home / figures)}
    with ExitStack() as replacements:  # All are on the disk before the first takes its place.
        for path, content in files.items():
            if not (home / path).is_file() or (home / path).read_bytes() != content:
                file = replacements.enter_context(replacing(home / path))
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
    for path in (home / figures).glob("*"):
        if path.stem in earlier and figures / path.name not in files:
            path.unlink()
    for table in (home / each for each in before - after if each.endswith(".csv")):
        if table.exists():
            stored.copy(table, usual_folder / table.relative_to(home))
            for part in stored.parts(table):
                part.unlink()
    for result in after:
        own, new = usual_folder / result, gathered / result
        with suppress(MorpionError):  # Either may be missing, or be a game.
            if stored.note_of(own).get("date") == stored.note_of(new).get("date"):
                for part in stored.parts(own):  # It would stand in for the committed one.
                    part.unlink()
    return home / saved


def _refuse_others_files(name: str, files: set[str]) -> None:
    for other in series.notebooks().keys() - {name}:
        if taken := files.intersection(_files_of(paths.home() / series.record_file(other))):
            raise MorpionError(f"{min(taken)} belongs to {other}: give yours another name")


def _files_of(record: Path) -> list[str]:
    return parameters.read_record(record)["files"] if record.exists() else []
