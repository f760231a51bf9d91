"""The source of a reader's own functions, in a notebook or in a file. Internal."""

import ast
import dis
import linecache
import site
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

_INSTALLED = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
_NO_EFFECT = ("ctx", "kind", "type_comment", "annotation", "returns")


def is_installed(module: str, file: str | None) -> bool:
    """Whether code belongs to a library, ours included, and so is not the reader's."""
    is_library = (file or "<frozen").startswith((*_INSTALLED, "<frozen"))
    return module != "__main__" and (is_library or module.partition(".")[0] == "morpion_lib")


def is_own(function: Any) -> bool:
    if not isinstance(function, FunctionType):
        return False
    return not is_installed(function.__globals__.get("__name__", ""), function.__code__.co_filename)


def definition(function: FunctionType) -> ast.FunctionDef | ast.Lambda | None:
    """A function's syntax tree, if Python still has its source."""
    code = function.__code__
    found: ast.FunctionDef | ast.Lambda | None = None
    starts = {
        (line, at) for line, _, at, end in code.co_positions() if at is not None and at != end
    }
    for node in _functions_in("".join(linecache.getlines(code.co_filename))):
        if isinstance(node, ast.FunctionDef):
            first = min([node.lineno, *(each.lineno for each in node.decorator_list)])
            found = node if (node.name, first) == (code.co_name, code.co_firstlineno) else found
        elif (code.co_name, code.co_firstlineno) == ("<lambda>", node.lineno):
            body = node.body  # Of the lambdas on a line, take the innermost that holds the code.
            low, high = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
            found = node if all(low <= start < high for start in starts) else found  # type: ignore[operator]
    return found


@lru_cache(maxsize=64)
def _functions_in(text: str) -> list[ast.FunctionDef | ast.Lambda]:
    with suppress(SyntaxError):
        nodes = ast.walk(ast.parse(text))
        return [node for node in nodes if isinstance(node, ast.FunctionDef | ast.Lambda)]
    return []


def outline(node: Any) -> Any:
    """A syntax tree without docstrings or annotations, in one form for every version of Python."""
    if isinstance(node, list):
        return [outline(each) for each in node if not _is_idle(each)]
    if isinstance(node, ast.Constant):
        return repr(node.value)
    if not isinstance(node, ast.AST):
        return node
    if isinstance(node, ast.JoinedStr):  # Some versions leave empty pieces in an f-string.
        return ["f", outline([each for each in node.values if getattr(each, "value", 0) != ""])]
    fields = {name: each for name, each in ast.iter_fields(node) if name not in _NO_EFFECT}
    return [type(node).__name__, {name: outline(each) for name, each in fields.items() if each}]


def _is_idle(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def globals_of(function: FunctionType) -> dict[str, Any]:
    """The global names that a function reads, with their present values."""
    names = sorted(set(_global_names(function.__code__)) & function.__globals__.keys())
    return {name: function.__globals__[name] for name in names if not name.startswith("__")}


def _global_names(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def closure_of(function: FunctionType) -> dict[str, Any]:
    """The names that a function takes from the function round it, where they have a value."""
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):
            found[name] = cell.cell_contents
    return found
