"""Tables in files: a plain CSV, and beside it a JSON that says how it was made. Internal."""

import hashlib
import io
import json
from pathlib import Path
from typing import Any

import pandas as pd

from ..util.errors import MorpionError, brief
from ..util.files import naming, read_text, write_file

FORMAT = 1
MAX_BYTES = 1_000_000_000


def save_table(table: pd.DataFrame, path: Path, provenance: dict[str, Any]) -> None:
    text = table.to_csv(index=False, lineterminator="\n")
    note = {"format": FORMAT, **provenance, "sha256": _digest(text)}
    write_file(path, text)
    write_file(path.with_suffix(".json"), json.dumps(note, indent=1) + "\n")


def load_provenance(path: Path) -> dict[str, Any]:
    with naming(path.with_suffix(".json")):
        try:
            note = json.loads(read_text(path.with_suffix(".json"), MAX_BYTES))
            version = note["format"]
        except (json.JSONDecodeError, RecursionError, KeyError, TypeError):
            raise MorpionError("damaged: restore it, or run with --recompute") from None
        if version != FORMAT:
            raise MorpionError(f"format {brief(version)} needs a newer morpion_lib")
    return note


def load_table(path: Path) -> pd.DataFrame:
    expected = load_provenance(path).get("sha256")
    with naming(path):
        text = read_text(path, MAX_BYTES)
        if _digest(text) != expected:
            raise MorpionError("changed since it was computed: restore it, or run with --recompute")
    return pd.read_csv(io.StringIO(text)) if text.strip() else pd.DataFrame()


def _digest(text: str) -> str:
    return hashlib.sha256("\n".join(filter(None, text.splitlines())).encode()).hexdigest()
