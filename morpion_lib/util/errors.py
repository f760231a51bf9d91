"""The errors that bad input raises, and the checks that several modules share."""

import math
import reprlib
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import fields
from functools import partial
from numbers import Integral, Real
from typing import Annotated, Any, Union, get_args, get_origin


class MorpionError(ValueError):
    """Bad input. The message is complete: the command line prints it and nothing else."""


class IllegalMoveError(MorpionError):
    """A move breaks a rule."""


class OffBoardError(MorpionError):
    """A legal game has outgrown the board."""


def brief(value: object) -> str:
    """A value as it may be quoted in a message: escaped, and cut short."""
    return reprlib.repr(value)


def whole_number(name: str, value: Any, low: int | None = None, high: int | None = None) -> int:
    """`value` as an int, or an error that names it."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise MorpionError(f"{name} must be a whole number, not {brief(value)}")
    number = int(value)
    if low is not None and number < low:
        raise MorpionError(f"{name} must be {low:,} or more, not {brief(number)}")
    if high is not None and number > high:
        raise MorpionError(f"{name} must be {high:,} or less, not {brief(number)}")
    return number


def finite_number(name: str, value: Any) -> float:
    """`value` as a float, or an error that names it."""
    with suppress(OverflowError):
        if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
            return float(value)
    raise MorpionError(f"{name} must be a finite number, not {brief(value)}")


def positive_number(name: str, value: Any) -> float:
    if finite_number(name, value) <= 0:
        raise MorpionError(f"{name} must be above 0, not {value}")
    return float(value)


def number_between(name: str, value: Any, low: float, high: float) -> float:
    if not low <= finite_number(name, value) <= high:
        raise MorpionError(f"{name} must be from {low:,} to {high:,}, not {value}")
    return float(value)


def true_or_false(name: str, value: Any) -> bool:
    return given(name, value, bool, "True or False")


def one_of(what: str, value: Any, names: Collection[str]) -> str:
    """One of `names`, which are in lower case, however it was typed."""
    if (name := str(value).strip().lower()) not in names:
        raise MorpionError(f"unknown {what} {brief(value)}: use {', '.join(names)}")
    return name


def given(name: str, value: Any, kind: Any, words: str = "") -> Any:
    """`value`, if it is of that kind. It catches arguments that were swapped."""
    if not isinstance(value, kind):
        raise MorpionError(f"{name} must be {words or f'a {kind.__name__}'}, not {brief(value)}")
    return value


def given_list(name: str, values: Any, kind: type = object) -> list:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise MorpionError(f"{name} must be a list, not {brief(values)}")
    return [given(f"each of {name}", each, kind) for each in values]


def whole(low: int, high: int) -> Callable[[str, Any], int]:
    return partial(whole_number, low=low, high=high)


def between(low: float, high: float) -> Callable[[str, Any], float]:
    return partial(number_between, low=low, high=high)


Positive = Annotated[float, positive_number]
Share = Annotated[float, between(0, 1)]


class CheckedFields:
    """For a dataclass whose fields are `Annotated` with their checks. A default of None passes."""

    def __post_init__(self: Any) -> None:
        for field in fields(self):
            if (value := getattr(self, field.name)) is not None or field.default is not None:
                kind = get_args(field.type)[0] if get_origin(field.type) is Union else field.type
                for check in getattr(kind, "__metadata__", ()):
                    vars(self)[field.name] = check(field.name, value)
