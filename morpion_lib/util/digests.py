"""Digests of a reader's code and of every value that it can reach. Internal.

Committed results are found by these, so they are the same on every computer. A value is looked at
only if its type is one that is listed here. One of our objects counts by what its `_identity()`
returns, or else by its attributes. A package's code counts by its name.
"""

import dataclasses
import hashlib
import inspect
import json
import re
import sys
import uuid
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum
from functools import cache, cached_property, partial
from importlib.util import find_spec
from logging import Logger
from operator import attrgetter, itemgetter
from pathlib import PurePath
from types import (
    BuiltinFunctionType,
    CodeType,
    FunctionType,
    GenericAlias,
    MethodType,
    ModuleType,
    SimpleNamespace,
    UnionType,
)
from typing import Any

import numpy as np
from numba.core.dispatcher import Dispatcher

from . import arguments, source

_OURS = "morpion_lib"
_CACHED = type(cache(len))
_BY_NAME = (BuiltinFunctionType, type(str.join), type(int.__add__), np.ufunc, type(np.sum))
_BY_REPR = (
    range,
    slice,
    complex,
    PurePath,
    np.dtype,
    GenericAlias,
    UnionType,
    itemgetter,
    attrgetter,
)
_MODULES_BY_REPR = ("datetime", "decimal", "fractions", "typing", "__future__")


def digest(data: Any, length: int = 12) -> str:
    """Of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:length]


def deep_digest(value: Any) -> str:
    """The same for the same code and values. With a value of an unknown kind, never the same."""
    return digest(Dependencies(value).names, 16)


class Dependencies:
    """All that a value leads to."""

    def __init__(self, value: Any) -> None:
        self.names: dict[str, str] = {}  # A digest for each global name, and "" for the value.
        self.modules: set[str] = set()  # Those of packages, ours too, that it takes code from.
        self.texts: set[str] = set()  # Any of them may name a file.
        self.unknown = ""  # If a value is of no listed kind, words that say so.
        self._covered: dict[int, tuple[dict, set[str]]] = {}  # Namespaces, and names in each.
        self._classes: dict[type, str] = {}
        self._resets: list[Callable[[], Any]] = []
        self._inside: list[int] = []
        self._met: set[int] = set()  # The functions and classes that were met.
        self._name = ""
        try:
            self.names[""] = digest(self._describe(value))
        except RecursionError:
            self.names[""] = self._unknown("deeply nested value")

    def reset(self) -> None:
        """A function's cache may hold what older code, values or files gave."""
        for reset in self._resets:
            reset()

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Hide the reader's other names and modules, so that using one of them is an error."""
        if self.unknown:
            yield
            return
        modules, hidden = source.own_modules(), []
        reached = [f"{each.get('__name__')}." for each, _ in self._covered.values()]
        others = [name for name in modules if not any(r.startswith(f"{name}.") for r in reached)]
        try:
            sys.modules.update(dict.fromkeys(others))  # type: ignore[arg-type]
            for namespace, covered in self._covered.values():
                values = {name: namespace[name] for name in namespace.keys() - covered}
                values = {name: x for name, x in values.items() if not self._may_stay(name, x)}
                hidden.append((namespace, values))
                for name in values:
                    del namespace[name]
            yield
        except (NameError, ImportError) as error:
            names = [*others, *(name for _, values in hidden for name in values)]
            if any(repr(name) in str(error) or name == error.name for name in names):
                raise NameError(f"{error}: a long result sees only what its code names") from error
            raise
        finally:
            for namespace, values in hidden:
                namespace.update(values | namespace)
            for name in source.own_modules().keys() - modules.keys():
                del sys.modules[name]  # It counts as a file, so it must be read again next time.
            sys.modules.update(modules)

    def _may_stay(self, name: str, value: Any) -> bool:
        """pickle finds a function or a class by its name, even if our walk did not."""
        return source.is_special(name) or (id(value) in self._met and value.__name__ == name)

    def _unknown(self, kind: str) -> str:
        """In place of a value that no digest can stand for, such as an open file."""
        self.unknown = f"{f'`{self._name}`' if self._name else 'its code'} holds a {kind}"
        return uuid.uuid4().hex

    def _describe(self, value: Any) -> Any:
        """A value as JSON can hold it."""
        if type(value) is str:
            self.texts.add(value)
        if type(value) in (str, int, float, bool, type(None)):
            return value
        if id(value) in self._inside:
            return {"again": self._inside.index(id(value))}
        self._inside.append(id(value))
        parts = self._code(value, type(value)) or self._data(value, type(value))
        described = [_name_of(type(value)), *map(self._describe, parts)]
        self._inside.pop()
        return described

    def _code(self, value: Any, kind: type) -> list:
        """The parts of a function, a class or a module. There are none for anything else."""
        if kind is FunctionType:
            return self._function(value)
        if issubclass(kind, type):
            return [self._class(value) if source.is_own(value) else self._installed(value)]
        if issubclass(kind, ModuleType):
            if not source.is_own(value):
                return [self._installed(value)]
            self._cover(vars(value), [name for name in vars(value) if not source.is_special(name)])
            return [value.__name__]
        if kind is _CACHED or issubclass(kind, Dispatcher):
            inner = self._describe(value.__wrapped__)  # First, so that callees are reset first.
            if source.is_own(value.__wrapped__):
                self._resets.append(value.cache_clear if kind is _CACHED else value.recompile)
            return [digest(inner)]
        if kind is np.vectorize:
            return [value.pyfunc, value.otypes, value.signature, value.excluded]
        if kind in _BY_NAME or kind.__name__ in (
            "cython_function_or_method",
            "fused_cython_function",
        ):
            owner = getattr(value, "__self__", None)
            return [self._installed(value), None if type(owner) is ModuleType else owner]
        parts = {
            MethodType: ["__func__", "__self__"],
            partial: ["func", "args", "keywords"],
            property: ["fget", "fset"],
            cached_property: ["func"],
            staticmethod: ["__func__"],
            classmethod: ["__func__"],
        }
        return [getattr(value, name) for name in parts.get(kind, ())]

    def _data(self, value: Any, kind: type) -> list:
        names = {_name_of(each) for each in kind.__mro__}
        if issubclass(kind, _BY_REPR) or _module_of(kind) in _MODULES_BY_REPR:
            return [str(value) if issubclass(kind, PurePath) else repr(value)]
        if kind in (bytes, bytearray):
            return [hashlib.sha256(value).hexdigest()]
        if issubclass(kind, Enum):
            return [kind, value.name, value.value]
        if issubclass(kind, Logger):  # It gives nothing back.
            return [value.name]
        if kind is SimpleNamespace:
            return [vars(value)]
        if kind is re.Pattern:
            return [value.pattern, value.flags]
        if kind is np.ndarray or issubclass(kind, np.generic):
            content = value.tolist() if value.dtype.hasobject else value.tobytes()
            return [str(value.dtype), value.shape, content]
        if _name_of(kind) in ("torch.dtype", "torch.device"):
            return [str(value)]
        if "torch.Tensor" in names and not value.is_sparse:
            exact = value.double() if "bfloat" in str(value.dtype) else value
            return [value.dtype, value.requires_grad, exact.numpy(force=True)]
        if kind.__module__ == "torch.autograd.grad_mode":  # As in `@torch.no_grad()`.
            return [vars(value).get("mode")]
        if _module_of(kind).partition(".")[0] == "pandas" and (parts := _table(value)):
            return parts
        return [kind, *self._instance(value, kind, names)]

    def _instance(self, value: Any, kind: type, names: set[str]) -> list:
        """What a container, a network, or an object of the reader's or of ours holds."""
        is_own, is_ours = source.is_own(kind), any(name.startswith(_OURS) for name in names)
        state: Any = object.__getstate__(value) if is_own else None
        if "torch.nn.modules.module.Module" in names:
            return [_network(value)]
        if issubclass(kind, dict) and (is_own or kind.__module__ in ("builtins", "collections")):
            return [[*value.items()], kind is defaultdict and value.default_factory, state]
        if issubclass(kind, tuple) or kind in (list, deque) or (is_own and list in kind.__mro__):
            return [*value, state]
        if kind in (set, frozenset):
            return sorted(digest(self._describe(each), 16) for each in value)
        if is_ours and hasattr(kind, "_identity"):
            return [value._identity(), state]
        if is_ours and dataclasses.is_dataclass(kind) and not is_own:
            # Defaults are the library's code, so that a new field changes no digest of a reader's.
            fields = [(each, getattr(value, each.name)) for each in dataclasses.fields(kind)]
            return [
                (each.name, given) for each, given in fields if repr(given) != repr(each.default)
            ]
        bases = [each for each in kind.__mro__ if not source.is_own(each)]
        known = (_OURS, "builtins.object", "abc.", "typing.")
        if (is_own or is_ours) and all(_name_of(each).startswith(known) for each in bases):
            return [object.__getstate__(value)]
        module = sys.modules.get(_module_of(kind))
        if module and not is_own:  # A package's own object, such as `scipy.stats.norm`.
            for name, each in vars(module).items():
                if each is value:
                    return [name]
        return [self._unknown(_name_of(kind))]

    def _installed(self, value: Any) -> str:
        is_module = issubclass(type(value), ModuleType)
        module = value.__name__ if is_module else _module_of(value)
        self.modules.add(module)
        return module if is_module else _name_of(value)

    def _function(self, function: Any) -> list:
        if function.__globals__ is vars(arguments):  # `checked` only explains errors.
            function = vars(function).get("unchecked", function)
        code, namespace = function.__code__, function.__globals__
        self._met.add(id(function))
        if _is_generated(inspect.unwrap(function)):
            return ["generated"]
        given = [function.__defaults__, function.__kwdefaults__, source.closure_of(function)]
        if not source.is_own(function):
            module = sys.modules[namespace["__name__"]]
            home = sys.modules.get(function.__module__, module)
            if not source.is_own(home) and vars(home).get(function.__name__) is function:
                given = []  # It is as its package made it, and wraps nothing of the reader's.
            text = _text_of(function) if code.co_name == "<lambda>" else None
            if module.__name__.startswith(_OURS):
                return [self._installed(module), code.co_qualname, text, *given]
            return [self._installed(function), text, *given]
        self._cover(namespace, list(source.globals_of(function)))
        self.texts.update(source.mentions(code).texts)
        for name, members, level in source.mentions(code).imports:
            top = name.partition(".")[0]
            if level or top == _OURS or _is_own_module(top):
                given.append(self._imported(name, namespace, members, level))
        return [_text_of(function), vars(function), *given]

    def _imported(self, name: str, namespace: dict, members: tuple | None, level: int) -> Any:
        """What an import within a function will give."""
        module = __import__(name, namespace, None, members or (), level)
        if members and not source.is_own(module):
            return [getattr(module, each) for each in members]
        return module

    def _cover(self, namespace: dict, names: list[str]) -> None:
        _, covered = self._covered.setdefault(id(namespace), (namespace, set()))
        module = namespace.get("__name__", "__main__")
        for name in names:
            if name not in covered:
                covered.add(name)
                label = name if module == "__main__" else f"{module}.{name}"
                outer = self._inside, self._name
                self._inside, self._name = [], label
                described = self._describe(namespace[name])
                self.names[label] = digest([described, self.names.get(label)])
                self._inside, self._name = outer

    def _class(self, kind: type) -> str:
        if kind not in self._classes:
            self._classes[kind] = kind.__qualname__
            self._met.add(id(kind))
            if module := sys.modules.get(kind.__module__):
                self._cover(vars(module), [])
            members = {
                name: each
                for name, each in vars(kind).items()
                if (callable(each) or not source.is_special(name))
                and type(each).__name__ not in ("member_descriptor", "_tuplegetter", "_abc_data")
            }
            fields = [
                [each for each in _field(field) if each is not dataclasses.MISSING]
                for field in vars(kind).get("__dataclass_fields__", {}).values()
            ]
            parts = [kind.__qualname__, type(kind), kind.__bases__, members, fields]
            self._classes[kind] = digest(self._describe(parts))
        return self._classes[kind]


def _module_of(value: Any) -> str:
    module = getattr(value, "__module__", None)
    return module if isinstance(module, str) else ""  # The types of Cython have none.


def _name_of(value: Any) -> str:
    """With its module, but for the private parts, which a package moves between versions."""
    module = _module_of(value).partition("._")[0].lstrip("_")
    return f"{module}.{getattr(value, '__qualname__', value.__name__)}"


def _is_own_module(name: str) -> bool:
    if sys.modules.get(name):
        return source.is_own(sys.modules[name])
    blank = ModuleType(name)
    blank.__spec__ = find_spec(name)
    return blank.__spec__ is not None and source.is_own(blank)


def _is_generated(function: Any) -> bool:
    """As the methods of a dataclass or a named tuple are, from its fields."""
    return type(function) is FunctionType and (
        function.__code__.co_qualname.startswith("__create_fn__")
        or function.__globals__.get("__name__", "").startswith("namedtuple_")
    )


def _field(field: dataclasses.Field) -> list:
    return [field.name, field.default, field.default_factory, field.init, field.compare]


def _table(value: Any) -> list:
    pandas = sys.modules["pandas"]
    if type(value) is pandas.DataFrame:
        return [value.columns, *(column for _, column in value.items()), value.index, value.attrs]
    if type(value) is pandas.Series or isinstance(value, pandas.Index):
        labels = [*value.names] if isinstance(value, pandas.Index) else [value.name, value.index]
        categories = getattr(value.dtype, "categories", None)
        return [labels, repr(value.dtype), categories, value.to_numpy()]
    scalars = pandas.Timestamp, pandas.Timedelta, pandas.Interval, type(pandas.NA), type(pandas.NaT)
    return [repr(value)] if type(value) in scalars else []


def _network(layer: Any) -> dict[str, Any]:
    """Its weights, parts, hooks and settings, without what differs between versions of torch."""
    private = vars(sys.modules["torch"].nn.Module())
    if type(layer).__module__.startswith("torch."):
        private = vars(layer)
    wanted = ("_parameters", "_buffers", "_modules", "_forward_hooks", "_forward_pre_hooks")
    found = {name: list(getattr(layer, name).values()) for name in wanted}
    for name, each in sorted(vars(layer).items()):
        if name != "provenance" and not (name.startswith("_") and name in private):
            found[name] = each
    return found | {"names": [*layer._parameters, *layer._buffers, *layer._modules]}


def _text_of(function: FunctionType) -> str:
    node = source.definition(function)
    return _outlined(node) if node else digest(_bytecode(function.__code__))


@cache
def _outlined(node: source.Definition) -> str:
    return digest(source.outline(node))


def _bytecode(code: CodeType) -> list:
    """For code whose text is gone, or that was typed at Python's prompt."""
    constants = [
        _bytecode(each) if type(each) is CodeType else repr(each) for each in code.co_consts
    ]
    counts = code.co_argcount, code.co_kwonlyargcount, code.co_flags
    names = code.co_name, code.co_names, code.co_varnames, code.co_freevars
    return [(code.co_code + code.co_exceptiontable).hex(), counts, names, constants]
