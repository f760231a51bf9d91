"""Whose code is whose, and its source as Python loaded it. Internal."""

import __future__

import ast
import linecache
import os
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any
from warnings import catch_warnings

PACKAGE = Path(__file__).resolve().parents[1]
_NO_EFFECT = ("ctx", "kind", "type_comment", "annotation", "returns")
Definition = ast.FunctionDef | ast.Lambda
_definitions: dict[tuple[CodeType, str], Definition | None] = {}


@cache
def _installed_folders() -> tuple[str, ...]:
    sites = [*site.getsitepackages(), site.getusersitepackages()]
    folders = {str(PACKAGE), sysconfig.get_path("stdlib"), f"{sys.base_prefix}/DLLs", *sites}
    for each in distributions(path=[entry for entry in sys.path if entry not in sites]):
        if each.read_text("RECORD"):  # It was installed there, as by `pip install --target`.
            tops = {file.parts[0] for file in each.files or ()} - {".."}
            folders |= {str(each.locate_file(top)) for top in tops}
    return tuple(os.path.realpath(each) + os.sep for each in folders)


@cache
def is_own(file: str) -> bool:
    """Whether a file is the reader's, and not Python's, a package's or this library's."""
    return not any(x.startswith(_installed_folders()) for x in (file, os.path.realpath(file)))


def definition(function: FunctionType) -> Definition | None:
    """A function's syntax tree, if we have a text that compiles to the very code that it runs."""
    code, file = function.__code__, function.__code__.co_filename
    if (code, file) not in _definitions:
        linecache.checkcache(file)
        texts = ["".join(linecache.getlines(file))]
        if file.startswith("<"):  # The body of a magic, such as %%time, has no file.
            cells = [cell for cell in function.__globals__.get("In", ()) if "_magic(" in cell]
            values = [vars(node).get("value") for cell in cells for node in ast.walk(parsed(cell))]
            texts += [each.lstrip("\n") for each in values if isinstance(each, str)]
        tree = next((x for x in map(parsed, texts) if _compiles_to(x, code)), None)
        _definitions[code, file] = _definition_in(tree, code) if tree else None
    return _definitions[code, file]


def _definition_in(tree: ast.Module, code: CodeType) -> Definition | None:
    starts = {
        (line, at) for line, _, at, end in code.co_positions() if at is not None and at != end
    }
    found: Definition | None = None
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            first = min([node.lineno, *(each.lineno for each in node.decorator_list)])
            if (node.name, first) == (code.co_name, code.co_firstlineno):
                found = node
        elif isinstance(node, ast.Lambda) and node.lineno == code.co_firstlineno:
            body = node.body  # Of the lambdas on a line, take the innermost that holds the code.
            low, high = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
            if code.co_name == "<lambda>" and all(low <= each < high for each in starts):  # type: ignore[operator]
                found = node
    return found


def parsed(text: str) -> ast.Module:
    """Text that is not Python gives an empty tree."""
    with suppress(SyntaxError, ValueError), catch_warnings(action="ignore"):
        return ast.parse(text)
    return ast.Module([], [])


def _compiles_to(tree: ast.Module, code: CodeType) -> bool:
    """A file is compiled whole, and a cell statement by statement, which gives other code."""
    flags = code.co_flags & __future__.annotations.compiler_flag
    for part in (tree.body, *([each] for each in tree.body)):
        with suppress(SyntaxError), catch_warnings(action="ignore"):
            if code in within(compile(ast.Module(part, []), "", "exec", flags, True)):
                return True
    return False


def within(code: CodeType) -> Iterator[CodeType]:
    """The code itself, and that of the functions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from within(constant)


def outline(node: Any) -> Any:
    """A syntax tree without docstrings or annotations, in one form for every version of Python."""
    if isinstance(node, list):
        return [outline(each) for each in node if not _is_idle(each)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if not isinstance(node, ast.AST):
        return node
    if isinstance(node, ast.JoinedStr):  # Some versions leave empty pieces in an f-string.
        return ["f", outline([each for each in node.values if getattr(each, "value", 0) != ""])]
    fields = {name: outline(each) for name, each in ast.iter_fields(node) if name not in _NO_EFFECT}
    return [type(node).__name__, {name: each for name, each in fields.items() if each}]


def _is_idle(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
