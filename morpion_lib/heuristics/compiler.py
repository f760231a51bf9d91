"""From a heuristic in plain Python to machine code, with errors that name the line. Internal."""

import ast
import ctypes
import linecache
import math
import re
import threading
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from numbers import Number
from pathlib import Path
from types import CellType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import carray, cfunc, njit, typeof, types
from numba.core.dispatcher import Dispatcher
from numba.np.unsafe.ndarray import to_fixed_tuple

from ..core.game import Game
from ..util import source
from ..util.errors import MorpionError, brief
from . import rewriting, scoring
from .checking import check_against_python, scores_of_a_game
from .scoring import FIELDS, Scorer
from .view import Move, Position, legal_move, pointer

Heuristic = Callable[[Any, Any], float]
_VIEW = (
    "a position has score, legal_count, line_length, has_dot, has_segment, can_draw, "
    "legal_move and moves_after; a move has x, y, dx, dy and position"
)
# Nothing is dropped, since a kernel may still hold an address.
_compiled: dict[tuple, Any] = {}
_agreed: set[tuple] = set()  # Those that gave the scores of their Python, with the game.
_lock = threading.Lock()


def scorer_for(heuristic: Heuristic, beta: float, game: Game) -> Scorer:
    """It is compiled again whenever its code, its helpers or the values that it reads change."""
    function = getattr(heuristic, "py_func", heuristic)
    if not isinstance(function, FunctionType) or function.__code__.co_argcount != 2:
        raise MorpionError(f"a heuristic is a function of (position, move), not {brief(heuristic)}")
    with _lock:
        if (key := _as_loaded(function, (), True)) not in _compiled:
            _compiled[key] = _compile(function)
        score_all, _ = _compiled[key]
        if (key, game.variant, game.start) not in _agreed:
            check_against_python(function, score_all.ctypes, game)
            _agreed.add((key, game.variant, game.start))
    return Scorer(score_all.address, beta, *game._rules.origin)


def sample(heuristic: Heuristic, game: Game) -> list[str]:
    """What it gives on one seeded game. `scorer_for` must have compiled it."""
    function = getattr(heuristic, "py_func", heuristic)
    return scores_of_a_game(_compiled[_as_loaded(function, (), True)][0].ctypes, game)


def _as_loaded(value: Any, outer: tuple, is_own: bool = False) -> tuple:
    """All that compiling would freeze into the machine code, as a key."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, list | tuple):
        return type(value), *(_as_loaded(each, outer) for each in value)
    value = value.py_func if isinstance(value, Dispatcher) else value
    if not (is_own or _is_own(value)) or value in outer:
        return type(value), repr(value) if isinstance(value, Number | str | range) else id(value)
    names = _names_read(value)
    given = [*names.values(), getattr(value, "__defaults__", None)]
    return getattr(value, "__code__", None), *names, _as_loaded(given, (*outer, value))


def _is_own(value: Any) -> bool:
    """Whether this is a function or a module that the reader wrote."""
    if isinstance(value, FunctionType):
        return source.is_own(value.__globals__.get("__file__") or value.__code__.co_filename)
    if not isinstance(value, ModuleType):
        return False
    places = [vars(value).get("__file__"), *vars(value).get("__path__", ())]
    return any(map(source.is_own, filter(None, places)))


def _names_read(value: Any) -> dict[str, Any]:
    """Those that a function takes from outside itself, or all of a module's, with their values."""
    if isinstance(value, ModuleType):
        return {name: each for name, each in vars(value).items() if not name.startswith("__")}
    names = {name for code in source.within(value.__code__) for name in code.co_names}
    if node := source.definition(value):  # It tells a variable from an attribute.
        names &= {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
    found = {name: value.__globals__[name] for name in sorted(names & value.__globals__.keys())}
    for name, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
        with suppress(ValueError):  # It has no value yet.
            found[name] = cell.cell_contents
    return found


def _compile(function: FunctionType) -> tuple[Any, Any]:
    functions: dict[Any, Any] = {}
    arguments = [typeof(kind._make([0] * len(kind._fields))) for kind in (Position, Move)]
    try:
        score = _jitted(function, functions, is_own=True)
        score.compile(tuple(arguments))
    except Exception as error:  # numba raises many kinds.
        raise MorpionError(_why_not_compiled(function, _files(functions), str(error))) from None
    result = score.nopython_signatures[0].return_type
    if not isinstance(result, types.Integer | types.Float | types.Boolean):
        place = _place(function.__code__.co_filename, function.__code__.co_firstlineno)
        raise MorpionError(f"{place}: a heuristic must always return one number, not {result}")

    @ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_int64)
    def explain(fields: int, index: int) -> None:
        position = Position(*(ctypes.c_int64 * FIELDS).from_address(fields))
        scoring.failure.message = _why_it_failed(function, _files(functions), position, index)

    def score_all(fields: int, out: int) -> int:
        numbers = carray(pointer(fields), FIELDS, np.int64)
        position = Position(*to_fixed_tuple(numbers, FIELDS))  # type: ignore[call-arg]
        values = carray(pointer(out), position.legal_count, np.float64)
        for index in range(position.legal_count):
            try:
                values[index] = score(position, legal_move(position, index))
            except Exception:
                values[index] = np.nan
            if not abs(values[index]) < 1e100:
                explain(fields, index)
                return 1
        return 0

    return cfunc(types.int64(types.int64, types.int64))(score_all), explain


def _jitted(value: Any, functions: dict[Any, Any], is_own: bool = False) -> Any:
    """A value as compiled code can use it. The reader's functions get bounds checks."""
    if isinstance(value, list | range):
        items = [_jitted(each, functions) for each in value]
        if all(isinstance(each, int | float) for each in items):
            return np.array(items)
        return tuple(items)
    function = value.py_func if isinstance(value, Dispatcher) else value
    if not (is_own or _is_own(function)):
        return value
    if function in functions:
        return functions[function]
    if isinstance(value, ModuleType):
        functions[value] = ModuleType(value.__name__)
        for name, each in _names_read(value).items():
            setattr(functions[value], name, _jitted(each, functions))
        return functions[value]
    code, namespace = rewriting.rewritten(function), function.__globals__ | rewriting.NAMES
    cells = {name: CellType() for name in code.co_freevars}
    twin = FunctionType(code, namespace, None, function.__defaults__, tuple(cells.values()))
    functions[function] = njit(boundscheck=True)(twin)
    for name, each in _names_read(function).items():
        namespace[name] = _jitted(each, functions)
        if name in cells:
            cells[name].cell_contents = namespace[name]
    return functions[function]


def _files(functions: Iterable[Any]) -> set[str]:
    return {each.__code__.co_filename for each in functions if isinstance(each, FunctionType)}


def _place(file: str, line: int) -> str:
    text = linecache.getline(file, line).strip()
    return f"line {line}, `{text}`" if text else f"line {line}"


def _why_not_compiled(function: FunctionType, own_files: set[str], report: str) -> str:
    """numba's report is pages long. It names the innermost place and cause first."""
    files = {Path(file).name: file for file in own_files}
    found = re.search(f"({'|'.join(map(re.escape, files))})\\D{{1,10}}(\\d+)", report)
    code = function.__code__
    file, line = (
        (files[found[1]], int(found[2])) if found else (code.co_filename, code.co_firstlineno)
    )
    lines = re.sub(r"\x1b\[\d+m", "", report).splitlines()
    cause = next((each for each in lines if each.strip() and not each.startswith("Failed in")), "")
    if unknown := re.match(r"Unknown attribute ('\w+') of type (Position|Move)", cause):
        cause = f"there is no {unknown[1]}: {_VIEW}"
    elif cause.startswith(("No implementation of", "Invalid use of", "- Resolution")):
        cause = "an operation or a call there does not take values of those types"
    return f"`{function.__name__}` cannot be compiled: {_place(file, line)}: {cause[:200]}"


def _why_it_failed(function: FunctionType, files: set[str], position: Any, index: int) -> str:
    """Compiled code keeps no traceback, so the same call is made again in plain Python."""
    start = f"`{function.__name__}` failed after {position.score} moves"
    if loop := rewriting.endless_loop():
        return f"{start}: {_place(*loop)}: the loop had not ended after {rewriting.SECONDS} s"
    try:
        value = function(position, position.legal_move(index))
    except Exception as error:
        places = [
            (frame.f_code.co_filename, line)
            for frame, line in traceback.walk_tb(error.__traceback__)
        ]
        file, line = [place for place in places if place[0] in files][-1]
        return f"{start}: {_place(file, line)}: {type(error).__name__}: {error}"
    if not math.fabs(value) < 1e100:
        return f"{start}: it returned {value}, and a score must be a number between ±1e100"
    return f"{start} when compiled, but not in Python: has a whole number outgrown 64 bits?"
