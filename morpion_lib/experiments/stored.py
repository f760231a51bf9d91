"""Long results: computed once, and used again only for the same code and values. Internal."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ..util import paths
from ..util.errors import MorpionError, brief
from ..util.files import write_file
from ..util.fingerprints import digest
from ..util.machine import hardware
from ..util.tensors import read_arrays
from . import results
from .destination import Destination

Note = dict[str, Any]  # A table's JSON, or a model's provenance.


@dataclass(frozen=True)
class Key:
    """All that a result depends on."""

    parameters: dict[str, Any]
    code: dict[str, str] | None  # From `dependencies`; None if no notebook's code has a part.
    # A value's or an agent's parameters are fields of its provenance, and not under "parameters".
    is_flat: bool = False

    @property
    def digest(self) -> str:
        return digest([self.parameters, self.code], 12)

    def as_note(self) -> Note:
        note = {} if self.is_flat else {"parameters": self.parameters}
        return note | ({} if self.code is None else {"code": self.code})

    def differences(self, note: Note) -> list[str]:
        """Why a stored result is not this one. One with no code on record is taken on trust."""
        if self.digest in note.get("equivalent", []):
            return []
        theirs = note if self.is_flat else note.get("parameters", {})
        names = self.parameters if self.is_flat else self.parameters | theirs
        found = [
            f"{name} was {brief(theirs.get(name))} and is now {brief(self.parameters.get(name))}"
            for name in names
            if theirs.get(name) != self.parameters.get(name)
        ]
        ours, code = self.code or {}, note.get("code", self.code or {})
        # A name that only one of them has is there because some code that both have has changed.
        changed = [name for name in ours if ours[name] != code.get(name, ours[name])]
        found += [f"`{name}` has changed" if name else "the code has changed" for name in changed]
        return found or ["the code has changed"] * (ours != code)


@dataclass(frozen=True)
class Kind:
    """How one kind of result is kept."""

    noun: str
    read_note: Callable[[Path], Note]
    load: Callable[[Path], Any]
    save: Callable[[Any, Path, Note], None]
    suffixes: tuple[str, ...] = (".safetensors",)


def _save_table(table: Any, path: Path, note: Note) -> None:
    if not isinstance(table, pd.DataFrame):
        raise MorpionError(f"a long table must be a DataFrame, not {brief(table)}")
    results.save_table(table, path, note | {"hardware": hardware()})


TABLE = Kind("result", results.load_provenance, results.load_table, _save_table, (".csv", ".json"))


def model_kind(kind: str, load: Callable[[Path], Any], save: Callable[[Any, Path], None]) -> Kind:
    def save_with_note(model: Any, path: Path, note: Note) -> None:
        if not hasattr(model, "provenance"):
            model.provenance = {}
        # Training keeps its own time, which is right across interruptions.
        model.provenance.update(
            note | {"seconds": model.provenance.get("seconds", note["seconds"])}
        )
        save(model, path)

    def read_note(path: Path) -> Note:
        return read_arrays(path, kind)[1].get("provenance", {})

    return Kind("weights", read_note, load, save_with_note)


class Store:
    def __init__(self, destination: Destination) -> None:
        self._destination, self._seen = destination, set[str]()

    def get(self, relative: str, key: Key, kind: Kind, compute: Callable[[Path], Any]) -> Any:
        """The result at `relative` in a run's folder: as stored, or else computed and stored."""
        destination, values = self._destination, self._destination.values()
        from_the_top, name = relative not in self._seen, Path(relative).name
        self._seen.add(relative)
        # A smoke run's results are its own, and say nothing about the committed ones.
        copies = [] if values["smoke"] else destination.copies(relative)
        notes = {path: kind.read_note(path) for path in copies}
        same = [path for path, note in notes.items() if not key.differences(note)]
        committed = paths.find(relative)
        is_committed = bool(set(same) & set(committed)) or (destination.is_new and not committed)
        if not is_committed and not destination.changes().keys() - {"theme", "pdf"}:
            destination.mark_edited(from_the_top)
        if same and not values["recompute"]:
            return self._read(same[0], notes[same[0]], relative, key, kind)
        if notes and not same:
            note = next(iter(notes.values()))
            why = "; ".join(key.differences(note)[:6])
            print(f"Computing {name} again, because {why}. {_how_long(note)}")
        elif not notes and not values["smoke"] and not is_committed:
            print(f"Computing {name}, because none is stored.")
        began = time.perf_counter()
        with self.checkpoints(Path(relative).stem, key.digest) as folder:
            result = compute(folder)
            note = key.as_note() | {"seconds": round(time.perf_counter() - began, 1)}
            kind.save(result, self._targets(relative, kind)[0], note)
        # A table is read back, so that this run sees just what later ones will.
        return kind.load(destination.folder / relative) if kind is TABLE else result

    @contextmanager
    def checkpoints(self, name: str, key: str) -> Iterator[Path]:
        folder = self._destination.scratch / "checkpoints" / f"{name}-{key}"
        yield folder
        shutil.rmtree(folder, ignore_errors=True)

    def _read(self, path: Path, note: Note, relative: str, key: Key, kind: Kind) -> Any:
        result, where = kind.load(path), note.get("hardware")
        print(
            f"Read the stored {kind.noun} {path.name}{f', computed on {where}' if where else ''}."
        )
        if key.code is not None and "code" not in note:
            print("The code that made it is unknown: if you have changed it, set recompute = True.")
        if path != self._destination.folder / relative:  # For a sweep, and for later notebooks.
            for target in self._targets(relative, kind):
                write_file(target, path.with_suffix(target.suffix).read_bytes())
        return result

    def _targets(self, relative: str, kind: Kind) -> list[Path]:
        stem = relative.removesuffix(kind.suffixes[0])
        return [self._destination.target(stem + suffix) for suffix in kind.suffixes]


def _how_long(note: Note) -> str:
    if not isinstance(seconds := note.get("seconds", note.get("core_seconds")), int | float):
        return "How long it took last time is not on record."
    amount, unit = (seconds, "s") if seconds < 120 else (seconds / 60, "minutes")
    return f"Last time it took {amount:,.0f} {unit}{'' if 'seconds' in note else ' of core time'}."
