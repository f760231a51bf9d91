"""Long results: computed once, and used again only for the same code and inputs. Internal."""

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from platform import python_version
from typing import Any

import numpy as np
import pandas as pd

from ..util import paths
from ..util.digests import Dependencies, digest
from ..util.errors import MorpionError, brief
from ..util.files import locked, write_file
from ..util.machine import hardware
from . import freshness, inputs, library, tables
from .freshness import Key, Note
from .parameters import plain

SHORT_SECONDS = 300  # A result that took no longer is computed again when the library changes.
_EARLIER = "replaced"  # In a run's folder: the results that others have replaced.
_PACKAGES = {"clingo", "numba", "numpy", "pandas", "scipy", "torch"}
_RUN_NOTEBOOKS = {"morpion_lib.experiments.sweeps", "morpion_lib.experiments.runner"}


class OutOfDateError(MorpionError):
    """A long result needs its author's decision. A batch goes on with the other notebooks."""


@dataclass
class Result:
    """What a notebook asks for."""

    file: str  # Within a run's folder.
    compute: Callable[[Path], Any]
    parameters: dict[str, Any]
    load: Callable[[Path], Any] = tables.load_table
    save: Callable[[Any, Path], None] | None = None  # For a model.
    depends_on: Any = None  # If `compute` is the library's: all that it is given.


@dataclass
class Store:
    """The results that one run can see, as its parameters stand."""

    notebook: str
    folder: Path
    writes_to: Path  # Another folder, in a commit. What is read from the run comes from here.
    flags: str  # Those of `morpion run` that give this run.
    used: list[str]  # Modules that stored results have brought in, for a result that reads others.

    def get(self, result: Result, reuse: bool, accept: str | None) -> tuple[Any, Path]:
        """The result and its file. Unless that is the committed one, the run's folder gets it."""
        if not callable(result.compute):
            raise MorpionError(f"compute must be a function, not {brief(result.compute)}")
        found = Dependencies([result.depends_on or result.compute, result.parameters])
        if found.modules & _RUN_NOTEBOOKS:
            found.unknown = "it runs notebooks, which keep their own results"
        own = self.folder / result.file
        uses = library.among([*found.modules, *_modules(result.load)])
        key: Key = {"notebook": self.notebook, "code": found.names, "files": {}, "uses": uses}
        key["library"] = library.digests(uses)
        library.refuse_edited([*key["library"], *(found.modules - {*uses})])
        self.used += uses
        if found.unknown:
            print(f"Computing {own.name} each time, because {found.unknown}.")
        elif not reuse:
            print(f"Computing {own.name}.")
        elif path := self._stored(result, key, accept, found.texts):
            value, where = result.load(path), freshness.note_of(path).get("hardware")
            print(f"Read the stored {own.name}{f', computed on {where}' if where else ''}.")
            self._adopt(path, result.file)
            return value, path
        return self._compute(result, found, key), own

    def current(self, path: Path, load: Callable[[Path], Any]) -> Any:
        """Another notebook's result, unless it is out of date."""
        note = freshness.note_of(path)
        if why := why_out_of_date(path, note):
            raise self._refusal(path, note, why)
        print(f"Read the stored {paths.shown(path)}.")
        self.used += _modules(load)
        self.look_for(path.relative_to(path.parents[2]))
        return load(path)

    def look_for(self, file: Path | str) -> None:
        """A result that is being computed depends on this file, even if there is none yet."""
        sys.audit("open", str(self.writes_to / file), "r", 0)

    def _stored(self, result: Result, key: Key, accept: str | None, texts: set[str]) -> Path | None:
        """The file that is current for this key. If none is, say why, or stop."""
        notes, name = self._notes(result.file), Path(result.file).name
        keys = {path: freshness.keys_of(path, note) for path, note in notes.items()}
        same = {path: [x for x in keys[path] if not self._differences(x, key)] for path in notes}
        current = [path for path in notes if not all(map(freshness.library_changes, same[path]))]
        # With no key to compare, a result is this run's only by where it lies and its parameters.
        places = [self.folder / result.file]
        if not self.flags:
            places = [*paths.find(result.file), *places]
        alike = [path for path in places if path in notes and _agree(notes[path], result)]
        if accept is not None and alike and alike[0] not in current:
            key["files"] = inputs.named_by(texts, self.writes_to)
            if old := next(iter(keys[alike[0]]), None):  # What it went on to read still counts.
                key["files"] |= inputs.as_they_are(old["files"], self.writes_to)
                key["uses"] = library.among([*key["uses"], *old["uses"]])
            freshness.accept([(alike[0], notes[alike[0]], key)], accept)
            print(f"Accepted {paths.shown(alike[0])}.")
            return alike[0]
        if current:
            return current[0]
        outdated = [path for path in notes if same[path]]
        outdated += [path for path in alike if not keys[path] and "key" not in notes[path]]
        if outdated:
            path, why = outdated[0], why_out_of_date(outdated[0], notes[outdated[0]])
            if (seconds := seconds_of(notes[path])) is None or seconds > SHORT_SECONDS:
                raise self._refusal(self._adopt(path, result.file), notes[path], why)
        elif known := [path for path in notes if keys[path]]:
            path, why = known[0], freshness.in_words(self._differences(keys[known[0]][0], key))
        else:
            print(f"Computing {name}, because none is stored.")
            return None
        print(f"Computing {name} again, because {why}. {how_long(notes[path])}")
        return None

    def _adopt(self, path: Path, file: str) -> Path:
        """Make it this run's result, where its later notebooks will find it."""
        if path != (own := self.folder / file):
            set_aside(own)
            if path in paths.find(file):
                return path
            copy(path, own)
        return own

    def _notes(self, file: str) -> dict[Path, Note]:
        """Of each copy, in the order of preference. Another run's damaged file is no matter."""
        near = [path for path in paths.find(file, self.folder) if _parts(path)[-1].exists()]
        notes = {path: freshness.note_of(path) for path in near}
        for folder in (self.folder, *sorted(paths.home().glob("runs/*"))):
            for top in (folder, *sorted(folder.glob(f"{_EARLIER}/*"))):
                if (path := top / file) not in notes and path.is_file():
                    with suppress(MorpionError):
                        notes[path] = freshness.note_of(path)
        return notes

    def _differences(self, theirs: Key, ours: Key) -> list[str]:
        """In the reader's code and files."""
        if theirs["code"] == ours["code"]:
            return inputs.changed(theirs["files"], self.writes_to)
        names = [n for n, each in ours["code"].items() if theirs["code"].get(n, each) != each]
        return [f"`{name}`" if name else "its code or a parameter" for name in names or [""]]

    def _compute(self, result: Result, found: Dependencies, key: Key) -> Any:
        own, scratch = self.folder / result.file, self.folder / "checkpoints"
        work = scratch / f"{own.stem}-{digest([key['code'], key['library']])}"
        before, ignored = len(self.used), [scratch, self.folder / _EARLIER]
        with locked(scratch / f"{own.stem}.lock", own, "another run is computing it"):
            found.reset()
            watching = inputs.watching(work, self.writes_to, ignored, found.texts)
            with watching as watch, _timed(work) as clock, found.alone():
                value = result.compute(work)
            key["uses"] = sorted({*key["uses"], *self.used[before:]})
            key |= {"files": watch.files(), "library": library.digests(key["uses"])}
            note = {"parameters": plain(result.parameters), "key": key}
            note |= {"versions": _versions(found.modules), "seconds": float(clock.read_text())}
            new = work / "result" / own.name  # So that a refusal leaves the old one in its place.
            if result.save:
                if not hasattr(value, "provenance"):
                    value.provenance = {}
                # A training has its own seconds, which leave out the rest of `compute`.
                note["total_seconds"] = note["seconds"]
                note["seconds"] = value.provenance.get("seconds", note["seconds"])
                value.provenance.update(note)
                result.save(value, new)
            else:
                _save_table(value, new, note | {"hardware": hardware()})
            set_aside(own)
            copy(new, own)
            shutil.rmtree(work, ignore_errors=True)
            watch.journal.unlink(missing_ok=True)
            clock.unlink()
        return value if result.save else result.load(own)

    def _refusal(self, path: Path, note: Note, why: str) -> OutOfDateError:
        name = path.stem if freshness.keys_of(path, note) else self.notebook
        command = f"morpion results {name}{self.flags}"
        return OutOfDateError(
            f"{paths.shown(path)} is out of date, because {why}. {how_long(note)} "
            f'Run `{command} --recompute`, or `{command} --accept "REASON"` if it would be the same'
        )


def why_out_of_date(path: Path, note: Note) -> str:
    """As far as that can be told without its notebook. Empty if it is current."""
    if not (keys := freshness.keys_of(path, note)):
        return "" if "key" in note else freshness.EARLIER_RELEASE
    changes = [
        freshness.library_changes(key) or inputs.changed(key["files"], path.parents[2])
        for key in keys
    ]
    return freshness.in_words(changes[0]) if all(changes) else ""


def how_long(note: Note) -> str:
    if (seconds := seconds_of(note)) is None:
        return "How long it took last time is not on record."
    amount, unit = (seconds, "s") if seconds < 120 else (seconds / 60, "minutes")
    return f"Last time it took {amount:,.0f} {unit}{'' if 'seconds' in note else ' of core time'}."


def copy(path: Path, target: Path) -> None:
    for old, new in zip(_parts(path), _parts(target), strict=True):
        write_file(new, old.read_bytes())


def set_aside(path: Path) -> None:
    """Take a result out of its run's `data`, but keep it, in case an edit is undone."""
    if parts := [each for each in _parts(path) if each.exists()]:
        run, name = path.parents[2], digest([each.read_bytes().hex() for each in parts])
        folder = run / _EARLIER / name / path.parent.relative_to(run)
        folder.mkdir(parents=True, exist_ok=True)
        for each in reversed(parts):
            each.replace(folder / each.name)


def _parts(path: Path) -> list[Path]:
    """The last one is written last, and so shows that the result is whole."""
    return [path, path.with_suffix(".json")] if path.suffix == ".csv" else [path]


def seconds_of(note: Note) -> float | None:
    return note.get("total_seconds", note.get("seconds", note.get("core_seconds")))


@contextmanager
def _timed(work: Path) -> Iterator[Path]:
    """Make the folder, and yield a file that gets all the seconds that have gone into it."""
    clock, began = work.with_name(f"{work.name}.seconds"), time.perf_counter()
    earlier = float(clock.read_text()) if work.exists() and clock.exists() else 0
    work.mkdir(parents=True, exist_ok=True)
    try:
        yield clock
    finally:
        write_file(clock, f"{earlier + time.perf_counter() - began:.1f}")


def _agree(note: Note, result: Result) -> bool:
    theirs = note.get("parameters", {})
    return all(theirs.get(name, each) == each for name, each in plain(result.parameters).items())


def _versions(modules: set[str]) -> dict[str, str]:
    names = {name.partition(".")[0] for name in modules} | _PACKAGES
    found = {name: getattr(sys.modules.get(name), "__version__", None) for name in sorted(names)}
    return {"python": python_version()} | {name: str(x) for name, x in found.items() if x}


def _modules(load: Any) -> list[str]:
    return [] if load is tables.load_table else [getattr(load, "func", load).__module__]


def _save_table(table: Any, path: Path, note: Note) -> None:
    try:
        tables.save_table(table, path, note)
    except MorpionError as error:
        if hasattr(error, "table"):
            is_a_table = isinstance(table, pd.DataFrame | pd.Series)
            with np.printoptions(threshold=sys.maxsize):
                write_file(path, table.to_csv() if is_a_table else str(table))
            error.args = (f"{error}. It is kept as text in {paths.shown(path)}",)
        raise
