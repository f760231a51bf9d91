"""A notebook's parameters: its cell lists them, and the committed run's are on file. Internal."""

import ast
import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from ..core.rules import variant_name
from ..core.starts import NAMES, start_dots
from ..util import paths
from ..util.digests import digest, plain
from ..util.errors import MorpionError, brief, finite_number, true_or_false, whole_number
from ..util.files import reading_json, real_path, write_file
from ..viz.themes import theme_name
from . import series

Values = dict[str, Any]
FORMAT = 2
MAX_BYTES = 10_000_000
# Every run has these, whether or not its notebook's cell lists them.
LOOKS: Values = {"theme": "light", "pdf": False}
SWITCHES: Values = {"out_dir": "", "smoke": False, "recompute": False, "reuse": False}
_NO_EFFECT = {"out_dir", "recompute", "reuse"}  # On what a run is.
_CALLS = {"list": list, "range": range, "int": int, "float": float}  # All that a value may call.


def cell_of(notebook: NotebookNode, tag: str = "parameters") -> NotebookNode | None:
    return next((each for each in notebook.cells if tag in each.metadata.get("tags", [])), None)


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


@lru_cache(maxsize=10_000)
def only_assigned(cell: str) -> set[str] | None:
    """The names that a cell sets, if it does nothing but give them plain values."""
    try:
        tree = ast.parse(cell)
    except SyntaxError:
        return None
    nodes = [*ast.walk(tree)]
    calls = {ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)}
    targets = [node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)]
    names = {ast.unparse(node) for node in targets if not isinstance(node, ast.Tuple)}
    is_plain = all(isinstance(node, ast.Assign | ast.AnnAssign) for node in tree.body)
    return names if is_plain and calls <= {*_CALLS} and all(map(str.isidentifier, names)) else None


def code_among(cells: Iterable[str], names: Collection[str]) -> list[str]:
    """The cells that do more than set those parameters."""
    return [x for x in cells if (own := only_assigned(x)) is None or not own.issubset(names)]


def values_in(notebook: NotebookNode, tag: str = "parameters") -> Values:
    """Those of the parameter cell. They need nothing from another cell: 5, "5T" or 10**6."""
    values: Values = {}
    for name, node in assignments(cell.source if (cell := cell_of(notebook, tag)) else ""):
        try:
            values[name] = eval(ast.unparse(node), {"__builtins__": _CALLS} | values)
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
        if (
            not isinstance(items := plain(value), list)
            or isinstance(value, Set)
            or (default and not items)
        ):
            raise MorpionError(
                f"{name} must be a list such as {brief(default)}, not {brief(value)}"
            )
        if default and all(type(each) in (int, float) for each in default):
            for item in items:
                finite_number(f"each of {name}", item)
    return (
        plain(value)
        if isinstance(value, range | os.PathLike) or hasattr(value, "tolist")
        else value
    )


def as_literal(name: str, value: Any) -> Any:
    """A value that reaches the notebook as it is, or an error."""
    with suppress(ValueError, SyntaxError):
        if ast.literal_eval(repr(value)) == value:
            return value
    raise MorpionError(
        f'{name} must be a plain value, such as 5, "5T" or [1, 2], not {brief(value)}'
    )


def valid_values(values: Mapping[str, Any], defaults: Mapping[str, Any]) -> Values:
    return {
        name: valid_value(name, value, defaults.get(name, value)) for name, value in values.items()
    }


def changes(values: Mapping[str, Any], baseline: Mapping[str, Any]) -> Values:
    """The values that make this another run than the baseline's. A new parameter is one."""
    usual = plain(LOOKS | dict(baseline) | SWITCHES)
    return {
        name: plain(values[name])
        for name in sorted(values.keys() - _NO_EFFECT)
        if name not in usual or plain(values[name]) != usual[name]
    }


def without_looks(values: Mapping[str, Any]) -> Values:
    return {name: value for name, value in values.items() if name not in LOOKS}


def of_a_result(values: Mapping[str, Any]) -> Values:
    """Those that a long result is stored with."""
    return {name: plain(x) for name, x in without_looks(values).items() if name not in _NO_EFFECT}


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
    path: Path, values: Mapping[str, Any], files: Collection[str], **more: Any
) -> None:
    kept = {name: plain(value) for name, value in values.items() if name not in _NO_EFFECT}
    record = {"format": FORMAT, "parameters": kept, "files": sorted(files), **more}
    write_file(path, json.dumps(record, indent=1) + "\n")


def is_edited(name: str, notebook: NotebookNode) -> bool:
    """Whether it has a committed run, which is not known to be of this code."""
    found = paths.find(series.record_file(name))
    return bool(found) and read_record(found[0]).get("cells") != series.cells_digest(notebook)


def committed(notebook: str) -> Values | None:
    found = paths.find(series.record_file(notebook))
    return read_record(found[0])["parameters"] if found else None
