"""A notebook's parameters: its cell lists them, and the committed run's are on file. Internal."""

import ast
import json
import os
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from nbformat import NotebookNode

from ..core.rules import variant_name
from ..core.starts import NAMES, start_dots
from ..util import paths
from ..util.digests import deep_digest, digest
from ..util.errors import MorpionError, brief, finite_number, true_or_false, whole_number
from ..util.files import reading_json, real_path, write_file
from ..viz.themes import theme_name
from . import series

Values = dict[str, Any]
FORMAT = 2
MAX_BYTES = 10_000_000
# Every run has these, whether or not its notebook's cell lists them.
LOOKS: Values = {"theme": "light", "pdf": False}
SWITCHES: Values = {"out_dir": "", "smoke": False, "recompute": False}


def cell_of(notebook: NotebookNode) -> NotebookNode | None:
    return next(
        (each for each in notebook.cells if "parameters" in each.metadata.get("tags", [])), None
    )


def assignments(source: str) -> Iterator[tuple[str, ast.expr]]:
    """Each name that a cell sets, and what it sets it to. Magics are passed over."""
    try:
        statements = ast.parse(re.sub(r"(?m)^([ \t]*)[%!].*", r"\1pass", source)).body
    except SyntaxError as error:
        raise MorpionError(f"line {error.lineno} of the parameter cell: {error.msg}") from None
    for node in statements:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                pairs = [(target, node.value)]
                if isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple):
                    pairs = list(zip(target.elts, node.value.elts, strict=False))
                yield from ((name.id, value) for name, value in pairs if isinstance(name, ast.Name))


def values_in(notebook: NotebookNode) -> Values:
    """Those of the parameter cell. They need nothing from another cell: 5, "5T" or 10**6."""
    values: Values = {}
    for name, node in assignments(cell.source if (cell := cell_of(notebook)) else ""):
        names = {"__builtins__": {"list": list, "range": range, "int": int, "float": float}}
        try:
            values[name] = eval(ast.unparse(node), names | values)
        except Exception:
            raise MorpionError(
                f"line {node.lineno} of the parameter cell: {name} must be a plain value, "
                f'such as 5, "5T" or [1, 2], not {brief(ast.unparse(node))}'
            ) from None
    return valid_values(values, LOOKS | SWITCHES)


def with_values(source: str, values: Mapping[str, Any]) -> str:
    """The cell with these values in place of its own. Its comments stay."""
    lines = source.encode().split(b"\n")
    for name, node in reversed(list(assignments(source))):
        if name in values:
            first = node.lineno - 1
            last = (node.end_lineno or 0) - 1
            value = values[name]
            text = json.dumps(value) if isinstance(value, str) else repr(value)
            start, end = lines[first][: node.col_offset], lines[last][node.end_col_offset :]
            lines[first : last + 1] = [start + text.encode() + end]
    return b"\n".join(lines).decode()


def plain(value: Any) -> Any:
    """A value as it comes back from JSON. What JSON cannot hold becomes its digest."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return [*map(plain, value)]
    if isinstance(value, Mapping):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, float) and value != value:
        return "nan"
    return value if isinstance(value, str | int | float | None) else deep_digest(value)


def valid_value(name: str, value: Any, default: Any) -> Any:
    """A parameter's value in its one canonical form, or an error that names it."""
    if isinstance(default, bool):
        return true_or_false(name, value)
    if name == "seed":
        return whole_number(name, value, 0)
    if isinstance(default, int | float):
        number = finite_number(name, value)
        return plain(value) if isinstance(default, int) else number
    if name == "variant" and isinstance(default, str):
        return variant_name(value)
    if name == "start" and isinstance(default, str | list):
        if isinstance(value, str) and value.lower() in NAMES:
            return value.lower()
        return plain(start_dots(value, 5))
    if name == "theme":
        return theme_name(value)
    if isinstance(default, str) and not isinstance(value, str | os.PathLike):
        raise MorpionError(f"{name} must be text, not {brief(value)}")
    if isinstance(default, list | tuple):
        if not isinstance(items := plain(value), list) or (default and not items):
            raise MorpionError(
                f"{name} must be a list such as {brief(default)}, not {brief(value)}"
            )
        if default and all(type(each) in (int, float) for each in default):
            for item in items:
                finite_number(f"each of {name}", item)
    return plain(value)


def valid_values(values: Mapping[str, Any], defaults: Mapping[str, Any]) -> Values:
    return {
        name: valid_value(name, value, defaults.get(name, value)) for name, value in values.items()
    }


def changes(values: Mapping[str, Any], baseline: Mapping[str, Any]) -> Values:
    """The values that make this another run than the baseline's. A new parameter is one."""
    usual = LOOKS | dict(baseline) | SWITCHES
    return {
        name: values[name]
        for name in sorted(values.keys() - {"out_dir", "recompute"})
        if name not in usual or values[name] != usual[name]
    }


def in_words(changed: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {brief(value)}" for name, value in changed.items())


def label(changed: Mapping[str, Any]) -> str:
    """A folder's name that tells the changes."""
    if not (names := sorted(changed)):
        return "default"
    text = "_".join(name if changed[name] is True else f"{name}-{changed[name]}" for name in names)
    if re.fullmatch(r"[\w.-]{1,80}", text):
        return text
    return f"{re.sub(r'[^A-Za-z0-9_.-]', '', '_'.join(names))[:60]}-{digest(changed, 8)}"


def folder_for(changed: Mapping[str, Any], out_dir: str) -> Path:
    """`out_dir` if it is given, and else a folder under `runs` that is named after the changes."""
    if not out_dir:
        return paths.home() / "runs" / label(changed)
    folder = real_path(paths.home() / os.path.expanduser(out_dir))
    for top in map(real_path, (paths.home(), paths.SHIPPED)):
        if folder == top or any(folder.is_relative_to(top / name) for name in ("data", "figures")):
            raise MorpionError(f"{folder} holds the committed run: choose another folder")
    return folder


def read_record(path: Path) -> dict[str, Any]:
    """A run's `parameters`, its `files` in `data` and, if it is committed, its `cells`' digest."""
    advice = "restore it, or delete it and run its notebook"
    with reading_json(path, MAX_BYTES, [1, FORMAT], advice) as record:
        if record["format"] == 1:
            record["files"] = [f"data/records/{name}.msr" for name in record["games"]]
        for file in record["files"]:  # A commit deletes the tables that it lists.
            if not re.fullmatch(r"data/\w+/[^/\\]+", file):
                raise ValueError(f"{brief(file)} is not in data")
        return record | {"parameters": {**record["parameters"]}, "files": [*record["files"]]}


def write_record(
    path: Path, values: Mapping[str, Any], files: Collection[str], **more: str
) -> None:
    kept = {name: value for name, value in values.items() if name not in ("out_dir", "recompute")}
    record = {"format": FORMAT, "parameters": kept, "files": sorted(files), **more}
    write_file(path, json.dumps(record, indent=1) + "\n")


def is_edited(name: str, notebook: NotebookNode) -> bool:
    """Whether it has a committed run, which is not known to be of this code."""
    found = paths.find(series.record_file(name))
    return bool(found) and read_record(found[0]).get("cells") != series.cells_digest(notebook)


def committed(notebook: str) -> Values | None:
    found = paths.find(series.record_file(notebook))
    return read_record(found[0])["parameters"] if found else None
