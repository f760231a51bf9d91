"""Whose code is whose, and its source as Python loaded it. Internal."""

import __future__

import ast
import dis
import linecache
import os
import re
import site
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from importlib.metadata import distributions
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple
from warnings import catch_warnings

PACKAGE = Path(__file__).resolve().parents[1]
# This library's files as they were when it was imported, since they may be edited afterwards.
LIBRARY = {
    path: path.read_bytes()
    for path in PACKAGE.rglob("*.py")
    if path.stem.isidentifier()  # Not an editor's copy.
}
_NO_EFFECT = ("ctx", "kind", "type_comment", "annotation", "returns")
_versions: dict[str, set[str]] = defaultdict(set)  # Each text that a reader's file has had.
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


@lru_cache(maxsize=20_000)
def is_installed(file: str) -> bool:
    """Whether a file belongs to Python, to a package or to this library, and not to the reader."""
    forms = file, os.path.realpath(file)
    return any((each + os.sep).startswith(_installed_folders()) for each in forms)


def is_own(value: Any) -> bool:
    """Whether this is a function, a class or a module that the reader wrote."""
    if type(value) is FunctionType:
        module = sys.modules.get(value.__globals__.get("__name__", ""))
        return is_own(module) if module else not is_installed(value.__code__.co_filename)
    if issubclass(type(value), type):
        module = sys.modules.get(value.__module__)
        return is_own(module) if module else not _is_a_package(value.__module__)
    if not issubclass(type(value), ModuleType):
        return False
    name, spec = vars(value).get("__name__", ""), vars(value).get("__spec__")
    if name == "__main__":
        return True
    if spec is None:
        return not _is_a_package(name)
    places = [spec.origin] if spec.has_location else spec.submodule_search_locations or ()
    return not all(map(is_installed, places))


def _is_a_package(name: str) -> bool:
    top = sys.modules.get(name.partition(".")[0])
    return getattr(top, "__spec__", None) is not None and not is_own(top)


def own_modules() -> dict[str, ModuleType]:
    """The reader's files that have been imported."""
    main, loaded = sys.modules["__main__"], list(sys.modules.items())
    own = {name: each for name, each in loaded if is_own(each) and each is not main}
    return {name: each for name, each in own.items() if vars(each).get("__spec__")}


def remember(file: str) -> set[str]:
    """Keep a file's present text, since its code may stay in use after it is edited."""
    _versions[file].add("".join(linecache.getlines(file)))
    linecache.checkcache(file)
    _versions[file].add("".join(linecache.getlines(file)))
    return _versions[file]


def definition(function: FunctionType) -> Definition | None:
    """A function's syntax tree, if we have a text that compiles to the very code that it runs."""
    code, file = function.__code__, function.__code__.co_filename
    if (code, file) not in _definitions:
        texts = remember(file)
        if file.startswith("<"):  # IPython keeps the body of a magic, such as %%time, as a string.
            cells = [cell for cell in function.__globals__.get("In", ()) if "_magic(" in cell]
            nodes = [node for cell in cells for node in ast.walk(_parsed(cell))]
            values = [node.value for node in nodes if isinstance(node, ast.Constant)]
            texts = texts | {each.lstrip("\n") for each in values if isinstance(each, str)}
        _definitions[code, file] = _definition_in(texts, code)
    return _definitions[code, file]


def _definition_in(texts: set[str], code: CodeType) -> Definition | None:
    flags = code.co_flags & __future__.annotations.compiler_flag
    text = next((text for text in texts if code in _compiled(text, flags)), "")
    starts = {
        (line, at) for line, _, at, end in code.co_positions() if at is not None and at != end
    }
    found: Definition | None = None
    for node in ast.walk(_parsed(text)):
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


@lru_cache(maxsize=256)
def _parsed(text: str) -> ast.Module:
    with suppress(SyntaxError, ValueError), catch_warnings(action="ignore"):
        return ast.parse(text)
    return ast.Module([], [])


@lru_cache(maxsize=256)
def _compiled(text: str, flags: int) -> set[CodeType]:
    """A file is compiled whole, and a cell statement by statement, which gives other code."""
    statements, found = _parsed(text).body, set[CodeType]()
    for part in (statements, *([each] for each in statements)):
        with suppress(SyntaxError), catch_warnings(action="ignore"):
            found.update(_within(compile(ast.Module(part, []), "", "exec", flags, True)))
    return found


def _within(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _within(constant)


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


class Mentions(NamedTuple):
    names: list[str]  # The global ones that some code reads.
    imports: list[tuple]  # The module, its members and the level of each.
    texts: list[str]


@cache
def mentions(code: CodeType) -> Mentions:
    names, imports = set[str](), []
    texts = []
    for part in _within(code):
        steps = [each for each in dis.get_instructions(part) if each.opname != "EXTENDED_ARG"]
        for index, step in enumerate(steps):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                names.add(step.argval)
            elif step.opname == "IMPORT_NAME":
                imports.append((step.argval, steps[index - 1].argval, steps[index - 2].argval))
            elif step.opname == "LOAD_CONST" and isinstance(step.argval, str):
                texts.append(step.argval)
                names.update(re.findall(r"@(\w+)", step.argval))  # As in a query of pandas.
    return Mentions(sorted(names), imports, texts)


def globals_of(function: FunctionType) -> dict[str, Any]:
    """The global names that a function reads, with their present values."""
    namespace, names = function.__globals__, mentions(function.__code__).names
    return {name: namespace[name] for name in names if name in namespace and not is_special(name)}


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def closure_of(function: FunctionType) -> dict[str, Any]:
    """The names that a function takes from the function round it, where they have a value."""
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):
            found[name] = cell.cell_contents
    return found
