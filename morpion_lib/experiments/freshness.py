"""Whether a stored result is what today's library would give, or is accepted as such. Internal.

A result's note has a key: digests of the reader's `code` and `files`, and of the modules of the
`library` that it `uses`. An acceptance gives the result a second key, and leaves its file alone.
"""

import json
from pathlib import Path
from typing import Any

from ..util import paths
from ..util.digests import digest
from ..util.errors import MorpionError
from ..util.files import reading_json, write_file
from ..util.tensors import read_arrays
from . import library, tables

Note = dict[str, Any]  # A table's JSON, or a model's provenance.
Key = dict[str, Any]
FILE = "data/accepted.json"
FORMAT = 1
MAX_BYTES = 100_000_000
EARLIER_RELEASE = "an earlier release made it"


def note_of(path: Path) -> Note:
    if path.suffix == ".csv":
        return tables.load_note(path)
    return read_arrays(path, None)[1].get("provenance", {})


def keys_of(path: Path, note: Note) -> list[Key]:
    """The accepted key first. There is none for a quick table, or from an earlier release."""
    name, keys = _name(path, note), []
    for file in paths.find(FILE):
        for acceptance in _acceptances(file):
            if entry := acceptance["results"].get(name):
                keys.append(entry | {"library": acceptance["library"]})
    return [*keys, note["key"]] if note.get("key") else keys


def library_changes(key: Key) -> list[str]:
    now = library.digests(key["uses"])
    gone = [name for name in key["uses"] if name in key["library"] and name not in now]
    return gone + [name for name in now if key["library"].get(name) != now[name]]


def in_words(names: list[str]) -> str:
    more = f" and {len(names) - 4} more" if len(names) > 4 else ""
    return f"{', '.join(names[:4])}{more} {'has' if len(names) == 1 else 'have'} changed"


def accept(results: list[tuple[Path, Note, Key]], reason: str) -> None:
    """Make each result current for its key and today's library, in place of earlier acceptances."""
    if not reason.strip():
        raise MorpionError("an acceptance needs a reason")
    file, entries = paths.home() / FILE, {}
    for path, note, key in results:
        entries[_name(path, note)] = {name: key[name] for name in key if name != "library"}
    kept = _acceptances(file) if file.exists() else []
    now = library.digests(name for entry in entries.values() for name in entry["uses"])
    for each in kept:
        each["results"] = {name: x for name, x in each["results"].items() if name not in entries}
    last = kept[-1] if kept else {}
    if last.get("reason") == reason and last["library"] | now == now | last["library"]:
        last["library"], last["results"] = last["library"] | now, last["results"] | entries
    else:
        kept.append({"reason": reason, "results": entries, "library": now})
    content = {"format": FORMAT, "acceptances": [each for each in kept if each["results"]]}
    write_file(file, json.dumps(content, indent=1) + "\n")


def _name(path: Path, note: Note) -> str:
    """It names these very numbers, wherever they are copied."""
    return f"{path.stem} {digest(note)}"


def _acceptances(file: Path) -> list[dict[str, Any]]:
    with reading_json(file, MAX_BYTES, [FORMAT], "restore it") as content:
        return [
            each | {name: {**each[name]} for name in ("results", "library")}
            for each in content["acceptances"]
        ]
