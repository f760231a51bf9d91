"""Making a finished run the committed one. Nothing else writes `figures` or `data`. Internal."""

import os
from contextlib import ExitStack
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from ..util import paths
from ..util.errors import MorpionError
from ..util.files import replacing
from . import gallery, parameters, series, stored


def commit(name: str, notebook: NotebookNode, gathered: Path, usual_folder: Path) -> Path:
    """Put the files that were `gathered`, and the notebook, at home. Returns the notebook's."""
    home, record_file = paths.home(), series.record_file(name)
    for other in gathered.glob(series.record_file("*")):
        if other.parent.name != name:
            raise MorpionError(f'{name} calls itself {other.parent.name}: write Run("{name}", ...)')
    before, after = ({*_files_of(top / record_file)} for top in (home, gathered))
    if (gathered / record_file).exists():
        record = parameters.read_record(gathered / record_file)
        _refuse_others_files(name, record["files"])
        cells = series.cells_digest(notebook)
        parameters.write_record(
            gathered / record_file, record["parameters"], record["files"], cells=cells
        )
    found = [path for top in ("figures", "data") for path in (gathered / top).rglob("*")]
    files = {path.relative_to(gathered): path.read_bytes() for path in found if path.is_file()}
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
            table.unlink()
            table.with_suffix(".json").unlink()
    # Those in `runs` would stand in for the committed ones, whose parameters are now the default.
    for each in before | after:
        for folder in {usual_folder, parameters.folder_for({}, "")}:
            if not each.endswith(".msr"):
                stored.set_aside(folder / each)
    return home / saved


def _refuse_others_files(name: str, files: list[str]) -> None:
    for other in series.notebooks().keys() - {name}:
        if taken := {*files}.intersection(_files_of(paths.home() / series.record_file(other))):
            raise MorpionError(f"{min(taken)} belongs to {other}: give yours another name")


def _files_of(record: Path) -> list[str]:
    return parameters.read_record(record)["files"] if record.exists() else []
