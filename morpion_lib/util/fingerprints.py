"""What a result depends on: a reader's code, and every value that this code can reach. Internal.

Committed results are found by these digests, so they must be the same on every computer. Code of
a library counts by its name alone. One of our objects counts by its public attributes, or by what
its `_identity()` returns.
"""

import ast
import dataclasses
import hashlib
import json
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from . import source


def digest(data: Any, length: int = 8) -> str:
    """Of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:length]


def fingerprint(value: Any) -> str:
    return digest(dependencies(value), 12)


def dependencies(value: Any) -> dict[str, str]:
    """A digest for the value itself, under "", and one for each global name that it leads to."""
    walk = _Walk()
    return {"": digest(walk.describe(value), 12), **walk.names}


class _Walk:
    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self._home: dict | None = None  # The globals of the first function met.
        self._inside: list[int] = []

    def describe(self, value: Any) -> Any:
        """A value as JSON can hold it."""
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and value.is_integer():
            return int(value)
        if isinstance(value, str | int | float | None):
            return value
        if id(value) in self._inside:
            return "itself"
        self._inside.append(id(value))
        try:
            return self._compound(value)
        finally:
            self._inside.pop()

    def _compound(self, value: Any) -> Any:
        describe, kind = self.describe, type(value)
        package = kind.__module__.partition(".")[0]
        if isinstance(value, bytes):
            return hashlib.sha256(value).hexdigest()
        if isinstance(value, np.ndarray):
            content = value.tolist() if value.dtype == object else value.tobytes()
            return [value.dtype.name, value.shape, describe(content)]
        if kind in (list, tuple) or (isinstance(value, tuple) and not _is_own_class(kind)):
            return [*map(describe, value)]
        if kind is dict:
            return {"items": describe([*value.items()])}
        if kind in (set, frozenset):
            return {"set": sorted(digest(describe(each), 16) for each in value)}
        if isinstance(value, ModuleType | type | FunctionType | MethodType | partial):
            return self._code(value)
        if hasattr(kind, "_identity"):
            return [self._code(kind), describe(value._identity()), self._own_attributes(value)]
        if hasattr(kind, "named_modules"):  # A torch module.
            return [describe(layers_of(value)), describe(dict(value.state_dict()))]
        if hasattr(kind, "detach"):
            return describe(value.detach().cpu().double().numpy())
        if package == "pandas" and hasattr(value, "to_csv"):
            return digest(value.to_csv(lineterminator="\n"), 16)
        if package in ("matplotlib", "tqdm"):
            return package
        if package == "morpion_lib":
            return [kind.__name__, describe(_settings(value))]
        if callable(value) and hasattr(value, "__wrapped__"):  # Such as a cache, or numba.
            return describe(value.__wrapped__)
        if callable(value) and hasattr(value, "__name__") and not _is_own_class(kind):
            owner = getattr(value, "__self__", None)
            return [value.__name__, None if isinstance(owner, ModuleType) else describe(owner)]
        with suppress(TypeError):  # What pickle would store. Nothing is pickled.
            _, *parts = value.__reduce_ex__(2)
            parts = [list(each) if hasattr(each, "__next__") else each for each in parts]
            return [describe(kind), describe(parts)]
        return kind.__name__

    def _own_attributes(self, value: Any) -> Any:
        return self.describe(vars(value)) if _is_own_class(type(value)) else None

    def _code(self, value: Any) -> Any:
        describe = self.describe
        if isinstance(value, partial):
            return describe([value.func, value.args, value.keywords])
        if isinstance(value, MethodType):
            return describe([value.__func__, value.__self__])
        if isinstance(value, ModuleType):
            if source.is_installed(value.__name__, file := getattr(value, "__file__", None)):
                return value.__name__.rpartition(".")[2]
            # What is loaded, and not the file, which may have been edited since.
            members = {name: each for name, each in vars(value).items() if name[:2] != "__"}
            return [Path(file or "").stem, describe(members)]
        if isinstance(value, type):
            return (
                describe([value.__bases__, _members(value)])
                if _is_own_class(value)
                else value.__name__
            )
        value = getattr(value, "unchecked", value)
        if not source.is_own(value):
            return [value.__name__, describe([*source.closure_of(value).values()])]
        self._home = value.__globals__ if self._home is None else self._home
        prefix = "" if value.__globals__ is self._home else f"{value.__module__}."
        for name, each in source.globals_of(value).items():
            if prefix + name not in self.names:
                self.names[prefix + name], inside, self._inside = "", self._inside, []
                self.names[prefix + name], self._inside = digest(describe(each), 12), inside
        given = [value.__defaults__, value.__kwdefaults__, source.closure_of(value)]
        node: ast.AST | None = source.definition(value)
        return [source.outline(node) if node else _bytecode(value.__code__), describe(given)]


def layers_of(network: Any) -> list:
    """A torch module but for its weights: each layer's class and settings."""
    return [
        [name, type(layer), layer.extra_repr(), _layer_settings(layer)]
        for name, layer in network.named_modules()
    ]


def _layer_settings(layer: Any) -> dict[str, Any]:
    """torch's own layers give their settings in `extra_repr`."""
    found = {"hooks": [*layer._forward_pre_hooks.values(), *layer._forward_hooks.values()]}
    if not _is_own_class(type(layer)):
        return found
    usual = {*vars(sys.modules["torch"].nn.Module()), "provenance"}
    return found | {name: each for name, each in vars(layer).items() if name not in usual}


def _is_own_class(kind: type) -> bool:
    if (module := sys.modules.get(kind.__module__)) is None:
        return True
    return not source.is_installed(kind.__module__, getattr(module, "__file__", None))


def _members(kind: type) -> Mapping[str, Any]:
    """A class's methods and constants, without Python's own bookkeeping."""
    members = {
        name: getattr(each, "__func__", None) or getattr(each, "fget", None) or each
        for name, each in vars(kind).items()
    }
    return {
        name: each
        for name, each in members.items()
        if source.is_own(each) or not name.startswith(("__", "_abc_"))
    }


def _settings(value: Any) -> dict[str, Any]:
    """Defaults are left out, so that a new field changes no digest."""
    if dataclasses.is_dataclass(value):
        fields = [
            (each.name, getattr(value, each.name), each.default)
            for each in dataclasses.fields(value)
        ]
        return {name: each for name, each, default in fields if repr(each) != repr(default)}
    return {name: each for name, each in vars(value).items() if not name.startswith("_")}


def _bytecode(code: CodeType) -> list:
    """For code with no source, such as what is typed at Python's prompt."""
    constants = [
        _bytecode(each) if isinstance(each, CodeType) else repr(each) for each in code.co_consts
    ]
    return [code.co_code.hex(), code.co_names, constants]
