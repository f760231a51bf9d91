"""Which stored results are out of date, and recomputing or accepting them. Internal."""

from collections.abc import Sequence
from pathlib import Path

from ..util import paths
from ..util.errors import MorpionError, brief
from . import freshness, parameters, series, stored


def committed_files() -> list[Path]:
    names = {path.relative_to(top) for top in (paths.home(), paths.SHIPPED) for path in _in(top)}
    return [paths.find(name.as_posix())[0] for name in sorted(names)]


def out_of_date(files: Sequence[Path]) -> dict[Path, str]:
    notes = {path: freshness.note_of(path) for path in files}
    causes = {path: stored.why_out_of_date(path, note) for path, note in notes.items()}
    return {path: f"{why}. {stored.how_long(notes[path])}" for path, why in causes.items() if why}


def edited_notebooks(names: Sequence[str]) -> list[Path]:
    """Of these, or of all, those whose code is not what their committed outputs came from."""
    edited = []
    for file in map(series.find_notebook, names or series.notebooks()):
        for record in paths.find(series.record_file(file.stem))[:1]:
            cells = series.cells_digest(series.read_notebook(file))
            if parameters.read_record(record).get("cells") != cells:
                edited.append(file)
    return edited


def chosen(names: Sequence[str], out_dir: str = "") -> tuple[list[Path], list[str]]:
    """The files of the results among `names`, or of all if there is none, and the notebooks."""
    folders = [*sorted(paths.home().glob("runs/*")), *([Path(out_dir)] if out_dir else [])]
    files = [*committed_files(), *(path for folder in folders for path in _in(folder))]
    stems = {name.removesuffix(".csv").removesuffix(".safetensors"): name for name in names}
    named = [path for path in files if path.stem in stems]
    others = [name for stem, name in stems.items() if stem not in {path.stem for path in named}]
    for name in others:
        if not series.matches(Path(name).name) and not Path(name).is_file():
            raise MorpionError(f"{brief(name)} is neither a stored result nor a notebook")
    return named or files, others


def made_by(notebooks: Sequence[str], files: Sequence[Path]) -> list[Path]:
    names = {series.find_notebook(each).stem for each in notebooks}
    return [path for path in files if _notebook_of(path) in names]


def notebooks_of(files: Sequence[Path]) -> list[str]:
    if not (names := sorted({*filter(None, map(_notebook_of, files))})):
        raise MorpionError(f"we cannot tell which notebook makes {files[0].stem}: name that too")
    return names


def accept(files: Sequence[Path], reason: str) -> None:
    """For a change to the library. One to a notebook's cells is accepted by running them."""
    accepted = []
    for path in out_of_date(files):
        keys = freshness.keys_of(path, note := freshness.note_of(path))
        if keys and freshness.library_changes(keys[0]):
            accepted.append((path, note, keys[0]))
    if accepted:
        freshness.accept(accepted, reason)
    for path, *_ in accepted:
        print(f"Accepted {paths.shown(path)}.")


def _notebook_of(path: Path) -> str:
    keys = freshness.keys_of(path, freshness.note_of(path))
    by_number = series.matches(series.number_of(path.stem) or "?")
    return keys[0]["notebook"] if keys else "".join(by_number[:1])


def _in(folder: Path) -> list[Path]:
    tables = [path.with_suffix(".csv") for path in folder.glob("data/results/*.json")]
    return sorted([*tables, *folder.glob("data/models/*.safetensors")])
