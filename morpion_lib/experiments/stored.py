"""Long results: when a stored one is read, and how a new one is kept. Internal.

docs/experiments.md gives the rule.
"""

import filecmp
import json
import sys
import textwrap
from collections.abc import Callable
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from platform import python_version
from typing import Any

import numpy as np
import pandas as pd

from ..util import paths
from ..util.digests import digest, plain
from ..util.errors import MorpionError, brief
from ..util.files import locked, replacing, write_file
from ..util.machine import hardware
from ..util.tensors import read_arrays, write_arrays
from . import history, parameters, seal, tables
from .destination import COMMITTING, Destination
from .resuming import resumable

Note = dict[str, Any]  # A table's JSON, or a model's provenance.
BRAKE_SECONDS = 300
EARLIER_CODE = "computed by earlier code"
_PACKAGES = ("clingo", "numba", "numpy", "pandas", "scipy", "torch")


class NotReadError(MorpionError):
    """The brake. A batch goes on with its other notebooks."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]  # IPython shows this in place of the calls that led here.


@dataclass
class Result:
    """What a notebook asks for. The defaults are for a table."""

    file: str  # Within a run's folder.
    compute: Callable[[Path], Any]
    keywords: dict[str, Any]
    load: Callable[[Path], Any] = tables.load_table
    save: Callable[[Any, Path], None] | None = None


def get(result: Result, run: Destination) -> tuple[Any, Path]:
    """The result, and the file that it was read from or saved to."""
    if not callable(result.compute):
        raise MorpionError(f"compute must be a function, not {brief(result.compute)}")
    name, switches, notes = Path(result.file).name, run.values(), _notes(result.file, run)
    asked = {"parameters": run.parameters(), "keywords": plain(result.keywords)}
    same = [path for path in notes if _answers(path, notes[path], asked, run)]
    cells = history.code_digest(run.names)
    code = digest([cells, sorted(history.modules().values())])
    if same and switches["reuse"]:
        path, note = same[0], notes[same[0]] | asked
        if note.get("code") != code:
            note.setdefault("mark", EARLIER_CODE)
        value = read(path, result.load, note)
        if run.is_committing:
            copy(path, run.target(result.file), note)
        elif path not in paths.find(result.file, run.folder):
            _replace(run.folder / result.file, path)
        return value, path
    if same and not switches["recompute"]:
        why, committed = seal.objection(run), [x for x in paths.find(result.file) if x in same]
        if committed and not why:
            return read(committed[0], result.load), committed[0]
        if not 0 <= _seconds(note := notes[same[0]]) <= BRAKE_SECONDS:
            raise NotReadError(_question(name, why or "it has not been committed", note))
    print(f"Computing {name}.", *[_how_long(notes[path]) for path in same or notes][:1])
    seal.departures.append(f"this kernel has computed {name}")
    value = _compute(result, asked | {"code": code}, digest([asked, cells]), run)
    if run.is_committing:
        copy(run.usual_folder / result.file, run.target(result.file))
    return value, run.usual_folder / result.file


def read(path: Path, load: Callable[[Path], Any], note: Note | None = None) -> Any:
    value, committed = load(path), paths.find(path.relative_to(path.parents[2]).as_posix())
    if not any(filecmp.cmp(path, each, shallow=False) for each in committed):
        seal.departures.append(f"this kernel has read {paths.shown(path)}, which is not committed")
    shown = path.name if note or path in committed else paths.shown(path)
    note = note or note_of(path)
    print(f"Read {shown}, {_story(note)}." if {"date", "seconds"} & {*note} else f"Read {shown}.")
    return value


def note_of(path: Path) -> Note:
    if path.suffix == ".csv":
        return tables.load_note(path)
    return read_arrays(path, None)[1].get("provenance", {})


def copy(path: Path, target: Path, note: Note | None = None) -> None:
    """With another note, if one is given. The numbers stay as they are, byte for byte."""
    with ExitStack() as files:  # Both are written before either takes its place.
        for old, new in zip(parts(path), parts(target), strict=True):
            files.enter_context(replacing(new)).write(old.read_bytes())
    if not note or note == note_of(path):
        return
    if path.suffix == ".csv":
        write_file(target.with_suffix(".json"), json.dumps(note, indent=1) + "\n")
    else:
        arrays, header = read_arrays(path, None)
        write_arrays(target, header["kind"], arrays, header | {"provenance": note})


def parts(path: Path) -> list[Path]:
    """`copy` puts the last in its place first, so no table is left without a note."""
    return [path, path.with_suffix(".json")] if path.suffix == ".csv" else [path]


def _notes(file: str, run: Destination) -> dict[Path, Note]:
    """Of each copy, the latest first. Another run's damaged file is no matter."""
    notes, needed = {}, [] if run.values()["recompute"] else paths.find(file, run.usual_folder)
    for path in paths.find(file, run.usual_folder, *sorted(paths.home().glob("runs/*"))):
        with nullcontext() if path in needed else suppress(MorpionError):
            if path.parents[2].name != COMMITTING:
                notes[path] = note_of(path)
    return dict(sorted(notes.items(), key=lambda pair: pair[1].get("date", ""), reverse=True))


def _answers(path: Path, note: Note, asked: Note, run: Destination) -> bool:
    """Whether it is stored with these parameters."""
    if "keywords" in note:
        return all(note[name] == each for name, each in asked.items())
    # Earlier releases noted only some of them, and the folder tells the rest.
    changed = parameters.without_looks(run.changes())
    folders = [run.usual_folder, parameters.folder_for(changed, "")]
    folders += [] if changed else [paths.home(), paths.SHIPPED]
    ours, theirs = asked["parameters"] | asked["keywords"], note.get("parameters", {})
    return path.parents[2] in folders and theirs | ours == ours | theirs


def _compute(result: Result, note: Note, key: str, run: Destination) -> Any:
    """It resumes earlier work with the same `key`."""
    own, scratch = run.usual_folder / result.file, run.usual_folder / "checkpoints"
    work = scratch / f"{own.stem}-{key}"
    lock = locked(scratch / f"{own.stem}.lock", own, "another run is computing it")
    with lock, resumable(work, own.name) as clock:
        value, new = result.compute(work), work / "result" / own.name
        note = note | {"date": datetime.now(UTC).isoformat(timespec="seconds")}
        note |= {"seconds": round(clock(), 1), "versions": _versions()}
        if result.save:
            # A training has its own seconds and hardware, which leave out the rest of `compute`.
            made = {"hardware": hardware()} | getattr(value, "provenance", {})
            made.pop("mark", None)
            times = {
                "seconds": made.get("seconds", note["seconds"]),
                "total_seconds": note["seconds"],
            }
            value.provenance = made | note | times
            result.save(value, new)
        else:
            _save_table(value, new, note | {"hardware": hardware()})
        _replace(own, new)
    return value if result.save else result.load(own)


def _replace(own: Path, new: Path) -> None:
    """A slow result with other parameters moves to a folder of its own, where `reuse` finds it."""
    with suppress(MorpionError):  # There may be none, or a damaged one.
        notes = note_of(own), note_of(new)
        old, given = ([each.get("parameters"), each.get("keywords")] for each in notes)
        if old != given and _seconds(notes[0]) > BRAKE_SECONDS:
            folder = parameters.folder_for({"kept": digest(old, 8)}, "")
            copy(own, folder / own.relative_to(own.parents[2]))
    copy(new, own)


def _question(name: str, why: str, note: Note) -> str:
    paragraphs = (
        f"{name} was not read, because {why}.",
        f"It was {_story(note)}, with these parameters. {_how_long(note)}",
        "To read it as it is, set `reuse = True` in the parameter cell, or add --reuse to the "
        "command. To compute it again, set `recompute = True`, or add --recompute.",
    )
    return "\n\n".join(textwrap.fill(each, 90, break_on_hyphens=False) for each in paragraphs)


def _seconds(note: Note) -> float:
    """Negative if they are not on record."""
    return next((note[x] for x in ("total_seconds", "seconds", "core_seconds") if x in note), -1)


def _how_long(note: Note) -> str:
    if (seconds := _seconds(note)) < 0:
        return "How long it took last time is not on record."
    amount, unit = (seconds, "s") if seconds < 120 else (seconds / 60, "minutes")
    return f"Last time it took {amount:,.0f} {unit}{'' if 'seconds' in note else ' of core time'}."


def _story(note: Note) -> str:
    when = f"on {note['date'][:10]}" if "date" in note else "by an earlier release"
    details = "; ".join(note[name] for name in ("mark", "hardware") if note.get(name))
    return f"stored {when}{f' ({details})' if details else ''}"


def _versions() -> dict[str, str]:
    loaded = {name: str(sys.modules[name].__version__) for name in _PACKAGES if name in sys.modules}
    return {"python": python_version()} | loaded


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
