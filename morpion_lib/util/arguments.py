"""Naming the argument that was swapped or mistyped. Internal."""

import inspect
import os
from collections.abc import Callable, Iterable
from functools import wraps
from numbers import Integral, Real
from types import UnionType
from typing import Any, Protocol, TypeVar, Union, cast, get_args, get_origin

import numpy as np

from .errors import MorpionError, brief

Function = TypeVar("Function", bound=Callable[..., Any])
_ALSO: dict[type, Any] = {int: Integral, float: Real, np.ndarray: np.ndarray | list}
_WORDS = {
    int: "a whole number",
    float: "a number",
    str: "text",
    np.ndarray: "an array",
    os.PathLike: "a path",
    type(None): "None",
    Iterable: "a list",
    Callable: "a function",
}


def checked(function: Function) -> Function:
    """If the function fails, and an argument does not fit its annotation, say that instead.

    Nothing is checked beforehand, so whatever works despite its type goes on working.
    """

    @wraps(function)
    def explaining(*arguments: Any, **named: Any) -> Any:
        try:
            return function(*arguments, **named)
        except (AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
            if isinstance(error, MorpionError) or not (
                misfit := _misfit(function, arguments, named)
            ):
                raise
            raise misfit from error

    return cast(Function, explaining)


def _can_be_checked(kind: Any) -> bool:
    is_a_class = isinstance(kind, type) and Protocol not in kind.__bases__
    return is_a_class and kind not in (Any, inspect.Parameter.empty)


def _misfit(function: Callable[..., Any], arguments: tuple, named: dict) -> MorpionError | None:
    signature = inspect.signature(function)
    given = dict(zip(signature.parameters, arguments, strict=False)) | named
    for name, parameter in signature.parameters.items():
        hint = parameter.annotation
        if name not in given or parameter.kind is parameter.VAR_POSITIONAL:
            continue
        options = get_args(hint) if get_origin(hint) in (Union, UnionType) else [hint]
        kinds = [get_origin(each) or each for each in options]
        if not all(map(_can_be_checked, kinds)):
            continue
        if not any(isinstance(given[name], _ALSO.get(each, each)) for each in kinds):
            wanted = " or ".join(_in_words(each, type(given[name])) for each in kinds)
            return MorpionError(f"{name} must be {wanted}, not {brief(given[name])}")
    return None


def _in_words(kind: type, given: type) -> str:
    if kind.__name__ == given.__name__:  # Each learner has a `Recipe` of its own.
        return f"the {kind.__name__} of {kind.__module__.rpartition('.')[0]}"
    return _WORDS.get(kind, f"of type {kind.__name__}")
