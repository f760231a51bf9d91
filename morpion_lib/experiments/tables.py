"""Tables in files: a plain CSV, and beside it a JSON with its types and its making. Internal."""

import hashlib
import io
import json
import re
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..core.game import Game, Move
from ..records import game_in, msr
from ..util.errors import MorpionError, brief
from ..util.files import naming, read_text, reading_json, write_file
from ..viz.plotted import inert

FORMAT = 3  # Format 1 had no layout, so its types are guessed. Format 2 had no games.
MAX_BYTES = 1_000_000_000
# What JSON has no form for: its name in the file, how to take it apart, and how to make it again.
_KINDS: dict[Any, tuple[str, Any, Any]] = {
    tuple: ("tuple", list, tuple),
    dict: ("dict", lambda each: [*map(list, each.items())], dict),
    np.ndarray: ("array", lambda each: [each.tolist(), each.dtype.str], lambda x: np.array(*x)),
    Game: ("game", lambda x: msr.dumps(x, compact=True).strip(), lambda x: game_in(x.encode())),
    pd.Interval: ("interval", lambda x: [x.left, x.right, x.closed], lambda x: pd.Interval(*x)),
    pd.Timestamp: ("time", str, pd.Timestamp),
    date: ("date", str, date.fromisoformat),
    pd.Timedelta: ("duration", str, pd.Timedelta),
    type(pd.NA): ("NA", str, lambda _: pd.NA),
    type(pd.NaT): ("NaT", str, lambda _: pd.NaT),
}
_MOVES_AS_TEXT = ("07_census", "08_atlas_", "08_climb", "08_race", "13_trials")  # Until format 3.
_READERS: dict[str, Any] = {"b": "True".__eq__, "i": int, "u": int, "f": float}
_MAKERS = {name: make for name, _, make in _KINDS.values()}


def save_table(table: Any, path: Path, note: dict[str, Any]) -> None:
    """Refuses a table that would not come back as it is. The error has it as `table`."""
    try:
        if not isinstance(table, pd.DataFrame):
            raise TypeError(f"it must be a DataFrame, not {brief(table)}")
        text, layout = _written(table)
        pd.testing.assert_frame_equal(
            _read(text, layout), table, check_exact=True, check_freq=False
        )
    except (TypeError, ValueError, AssertionError) as error:
        refusal = MorpionError(f"the table {path.stem} cannot be stored: {error}")
        refusal.table = table  # type: ignore[attr-defined]
        raise refusal from None
    note = {"format": FORMAT, **note, "layout": layout, "sha256": _digest(text)}
    write_file(path, text)
    write_file(path.with_suffix(".json"), json.dumps(note, indent=1) + "\n")


def load_note(path: Path) -> dict[str, Any]:
    advice = "restore it, or run with --recompute"
    with reading_json(path.with_suffix(".json"), MAX_BYTES, [1, 2, FORMAT], advice) as note:
        return note


def load_table(path: Path) -> pd.DataFrame:
    note = load_note(path)
    with naming(path):
        text = read_text(path, MAX_BYTES)
        if _digest(text) != note.get("sha256"):
            raise MorpionError("changed since it was computed: restore it, or run with --recompute")
        if note["format"] == 1:
            table = pd.read_csv(io.StringIO(text)) if text.strip() else pd.DataFrame()
        else:
            table = _read(text, note["layout"])
    if note["format"] < 3 and "moves" in table and path.stem.startswith(_MOVES_AS_TEXT):
        games = [
            _released_game(row, note.get("parameters", {})) for row in table.to_dict("records")
        ]
        return table.assign(moves=games).rename(columns={"moves": "game"})
    return table


def _released_game(row: dict, setting: dict[str, Any]) -> Any:
    """Moves were written as direction:x:y:place or as x:y:direction:place."""
    if not isinstance(row["moves"], str):
        return np.nan
    usual = setting.get("variant", "5T")
    variant = row.get("variant", usual)  # Notebook 13's second variant is played from the cross.
    game = Game(variant, setting.get("start", "cross") if variant == usual else "cross")
    for word in row["moves"].split():
        x, y, place = map(int, re.findall(r"-?\d+", word))
        game.play(Move(x, y, re.sub("[^A-Z]", "", word), place))
    return game


def _digest(text: str) -> str:
    return hashlib.sha256("\n".join(filter(None, text.splitlines())).encode()).hexdigest()


def _written(table: pd.DataFrame) -> tuple[str, dict[str, Any]]:
    """The index comes first, unless it only counts the rows."""
    index, labels = table.index, table.columns
    counts_rows = index.name is None and index.equals(pd.RangeIndex(len(table)))
    levels = [] if counts_rows else _levels(index)
    headings, kinds = [], []
    columns: dict[int, Any] = {}
    for values in [*levels, *(column for _, column in table.items())]:
        kinds.append(kind := _kind_of(values))
        headings.append(_heading(values.name))
        is_json = kind.get("json")
        columns[len(columns)] = (
            [json.dumps(_encoded(x)) for x in values] if is_json else values.array
        )
    text = pd.DataFrame(columns).to_csv(index=False, header=headings, lineterminator="\n")
    header = [[_kind_of(each), _encoded([*each])] for each in _levels(labels)]
    return text, {"rows": len(table), "index": len(levels), "columns": kinds, "header": header}


def _heading(label: Any) -> str:
    """For people. The label itself is in the layout."""
    parts = label if isinstance(label, tuple) else [label]
    words = [word for part in parts if part is not None for word in str(part).split()]
    return inert(" ".join(words) or "unnamed")


def _levels(index: pd.Index) -> list[pd.Index]:
    return [index.get_level_values(level) for level in range(index.nlevels)]


def _kind_of(values: Any) -> dict[str, Any]:
    """Numbers and ordinary text are written as they are, and any other column as JSON."""
    kind = {"name": _encoded(values.name), "type": str(values.dtype)}
    if isinstance(values.dtype, pd.CategoricalDtype):
        categories = values.dtype.categories
        kind["categories"] = [_kind_of(categories), _encoded([*categories]), values.dtype.ordered]
    if values.dtype.kind not in "biuf" and ("categories" in kind or not all(map(_is_text, values))):
        kind["json"] = True
    return kind


def _is_text(cell: Any) -> bool:
    if type(cell) is str:
        return bool(cell.strip()) and cell.isprintable() and inert(cell) == cell
    return type(cell) is float and np.isnan(cell)


def _encoded(value: Any) -> Any:
    if isinstance(value, np.number | np.bool_ | np.str_):
        value = value.item()
    if type(value) in (str, int, float, bool, type(None)):
        return value
    if type(value) is list:
        return [*map(_encoded, value)]
    if type(value) not in _KINDS:
        raise TypeError(f"it holds a {type(value).__name__}; use numbers, text, lists or games")
    name, parts, _ = _KINDS[type(value)]
    return {name: _encoded(parts(value))}


def _decoded(value: Any) -> Any:
    if isinstance(value, dict):
        ((name, parts),) = value.items()
        return _MAKERS[name](_decoded(parts))
    return [*map(_decoded, value)] if isinstance(value, list) else value


def _column(kind: dict[str, Any], cells: Any) -> pd.Series:
    dtype = kind["type"]
    if "categories" in kind:
        own, categories, ordered = kind["categories"]
        dtype = pd.CategoricalDtype(_column(own, _decoded(categories)), ordered)
    return pd.Series(cells, name=_decoded(kind["name"]), dtype=object).astype(dtype)


def _as_index(levels: list[pd.Series]) -> pd.Index:
    indexes = [pd.Index(each, dtype=each.dtype, tupleize_cols=False) for each in levels]
    return indexes[0] if len(indexes) == 1 else pd.MultiIndex.from_arrays(indexes)


def _cell(kind: dict[str, Any]) -> Callable[[str], Any]:
    """How to read a cell. pandas's own reader guesses types, and may round a last digit."""
    if kind.get("json"):
        return lambda text: _decoded(json.loads(text))
    read = _READERS.get(pd.api.types.pandas_dtype(kind["type"]).kind, str)
    return lambda text: read(text) if text else np.nan


def _read(text: str, layout: dict[str, Any]) -> pd.DataFrame:
    columns = []
    if kinds := layout["columns"]:
        cells = pd.read_csv(io.StringIO(text), dtype=object, na_filter=False).to_numpy().T
        columns = [_column(x, [*map(_cell(x), own)]) for x, own in zip(kinds, cells, strict=True)]
    levels, rest = columns[: layout["index"]], dict(enumerate(columns[layout["index"] :]))
    table = pd.DataFrame(rest, pd.RangeIndex(layout["rows"]))
    table.columns = _as_index([_column(kind, _decoded(each)) for kind, each in layout["header"]])
    return table.set_axis(_as_index(levels)) if levels else table
