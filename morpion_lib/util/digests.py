"""Values as JSON can hold them, and their digests. Internal."""

import hashlib
import json
import os
import re
from collections.abc import Mapping, Set
from types import FunctionType
from typing import Any

from . import source


def digest(data: Any, length: int = 12) -> str:
    """Of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:length]


def plain(value: Any) -> Any:
    """A value as it comes back from JSON. A function counts by its source, a model by its tensors.

    A value of any other kind counts by its `repr`.
    """
    if isinstance(value, type):
        return value.__qualname__
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return [*map(plain, value)]
    if isinstance(value, Mapping):
        value = {key: plain(each) for key, each in value.items()}
        return value if all(isinstance(key, str) for key in value) else repr(value)
    if isinstance(value, Set):
        return sorted(map(plain, value), key=repr)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, str | int | float | None):
        return value if value == value else "nan"
    if isinstance(function := getattr(value, "py_func", value), FunctionType):
        return f"{function.__name__} {digest(source.outline(source.definition(function)))}"
    if hasattr(value, "state_dict"):
        return digest(plain(value.state_dict()))
    return getattr(value, "fingerprint", None) or re.sub(r" at 0x\w+", "", repr(value))
