"""Which stored results are out of date, and recomputing or accepting them. Internal."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..util import paths
from ..util.errors import MorpionError, brief
from . import freshness, parameters, series, stored

LONGEST_SECONDS = 900  # A result that took longer is recomputed only if it is named.


def committed_files() -> list[Path]:
    names = {path.relative_to(top) for top in (paths.home(), paths.SHIPPED) for path in _in(top)}
    return [paths.find(name.as_posix())[0] for name in sorted(names)]


def longest() -> list[str]:
    """The names of the committed results that took longest: record hunts and long trainings."""
    seconds = {path.stem: stored.seconds_of(freshness.note_of(path)) for path in committed_files()}
    return [name for name, each in seconds.items() if each and each > LONGEST_SECONDS]


def out_of_date(files: Sequence[Path]) -> dict[Path, str]:
    found = {}
    for path in files:
        try:
            if why := stored.why_out_of_date(path, note := freshness.note_of(path)):
                found[path] = f"{why}. {stored.how_long(note)}"
        except MorpionError as error:
            found[path] = str(error)
    return found


def edited_notebooks(names: Sequence[str]) -> list[Path]:
    files = map(series.find_notebook, names or series.notebooks())
    return [file for file in files if parameters.is_edited(file.stem, series.read_notebook(file))]


def chosen(names: Sequence[str], out_dir: str = "") -> tuple[list[Path], list[str]]:
    """The files of the results among `names`, or of all if there is none, and the notebooks."""
    folders = sorted(paths.home().glob("runs/*"))
    if out_dir:
        folders.append(parameters.folder_for({}, os.path.abspath(os.path.expanduser(out_dir))))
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
        if (key := _key_of(path)) and freshness.library_changes(key):
            accepted.append((path, freshness.note_of(path), key))
    if accepted:
        freshness.accept(accepted, reason)
    for path, *_ in accepted:
        print(f"Accepted {paths.shown(path)}.")


def _key_of(path: Path) -> freshness.Key:
    with suppress(MorpionError, IndexError):  # It is damaged, or has none.
        return freshness.keys_of(path, freshness.note_of(path))[0]
    return {}


def _notebook_of(path: Path) -> str:
    by_number = series.matches(series.number_of(path.stem) or "?")
    return _key_of(path).get("notebook", "".join(by_number[:1]))


def _in(folder: Path) -> list[Path]:
    tables = [path.with_suffix(".csv") for path in folder.glob("data/results/*.json")]
    return sorted([*tables, *folder.glob("data/models/*.safetensors")])
