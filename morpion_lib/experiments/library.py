"""Digests of this library's modules, and which of them some code can reach. Internal."""

import ast
from collections.abc import Iterable
from functools import cache
from importlib.util import resolve_name

from ..util import source
from ..util.digests import digest
from ..util.errors import MorpionError

_FILES = {
    ".".join(path.relative_to(source.PACKAGE.parent).with_suffix("").parts): path
    for path in source.LIBRARY
}
_FILES = {name.removesuffix(".__init__"): path for name, path in _FILES.items()}
_DRAWING = ("viz", "widgets", "web")
_BOOKKEEPING = {"version", *(f"experiments.{x}" for x in ("run", "inputs", "library", "tables"))}


def among(modules: Iterable[str]) -> list[str]:
    return sorted(_FILES.keys() & {*modules})


def digests(used: Iterable[str]) -> dict[str, str]:
    """Of these modules, and of all that they import, but for drawing and keeping results."""
    # All of a package counts, since code that holds it can reach any module within.
    waiting = [name for each in used for name in _FILES if f"{name}.".startswith(f"{each}.")]
    found: dict[str, str] = {}
    while waiting:
        name = waiting.pop()
        if name in found or name.partition(".")[2] in _BOOKKEEPING:
            continue
        found[name], imported = _study(name, source.LIBRARY[_FILES[name]])
        waiting += [
            each for each in imported if _part(each) not in _DRAWING or _part(name) in _DRAWING
        ]
    return dict(sorted(found.items()))


def digest_of_all() -> str:
    """Of the files as they are now, which a new kernel will load."""
    return digest({name: _study(name, path.read_bytes())[0] for name, path in _FILES.items()})


def refuse_edited(modules: Iterable[str]) -> None:
    """Once a file is edited, we cannot tell whether the old code or the new will run."""
    for name in modules:
        if path := _FILES.get(name):
            is_edited = _study(name, source.LIBRARY[path]) != _study(name, path.read_bytes())
        else:
            is_edited = name.startswith("morpion_lib.")  # It is new.
        if is_edited:
            raise MorpionError(f"{name} was edited after Python loaded it: restart the kernel")


def _part(module: str) -> str:
    return [*module.split("."), ""][1]


@cache
def _study(module: str, text: bytes) -> tuple[str, set[str]]:
    """A module's digest, and the modules of ours that it imports, anywhere in its text."""
    tree, imported = ast.parse(text, _FILES[module]), set[str]()
    package = module if _FILES[module].stem == "__init__" else module.rpartition(".")[0]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported.update(each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            for name in (f"{origin}.{each.name}" for each in node.names):
                imported.add(name if name in _FILES else origin)
    return digest(source.outline(tree)), imported & _FILES.keys()
