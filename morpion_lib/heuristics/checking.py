"""Holding a compiled heuristic to what its Python means. Internal."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import FunctionType
from typing import Any

import numpy as np

from ..core import engine
from ..core.game import Game
from ..util import source
from ..util.errors import MorpionError
from .view import Position

_TURNS, _MOVES = 100, 30  # The most that are checked of a game, and of one position.
_REPEATS = 2000


def check_against_python(function: FunctionType, score_all: Callable[..., int], game: Game) -> None:
    """Score the moves of one random game both ways. Compiled code's errors are left for later."""
    for stage, position, fields, values in _random_game(game):
        if not source.definition(function):  # Its loops have no limit, and here Ctrl-C works.
            _in_python(function, position, 0)
        if score_all(fields.ctypes.data, values.ctypes.data):
            return
        for index in range(min(_MOVES, len(values))):
            compiled, plain = [values[index]], [_in_python(function, position, index)]
            # One that draws random numbers agrees once the ranges of its scores overlap.
            while not _overlap(compiled, plain) and len(plain) < _REPEATS:
                score_all(fields.ctypes.data, values.ctypes.data)
                compiled.append(values[index])
                plain.append(_in_python(function, position, index))
            if _overlap(compiled, plain):
                continue
            raise MorpionError(
                f"`{function.__name__}` does not mean the same when it is compiled: after "
                f"{stage.score} moves, {stage.legal_moves()[index]} scores {plain[0]} in Python "
                f"and {compiled[0]} compiled. There, whole numbers have 64 bits and stay whole, "
                "so that 2 ** -n is 0, and a list of numbers is an array"
            )


def scores_of_a_game(score_all: Callable[..., int], game: Game) -> list[str]:
    """Rounded, since their last digits depend on the computer."""
    scores: list[str] = []
    for _, _, fields, values in _random_game(game):
        if score_all(fields.ctypes.data, values.ctypes.data):
            break
        scores += map("{:.6g}".format, values)
    return scores


def _random_game(game: Game) -> Iterator[tuple[Game, Any, np.ndarray, np.ndarray]]:
    """Each stage, its view, that view as an array, and room for the scores of its moves."""
    stage, rng = Game(game.variant, game.start), np.random.default_rng(0)
    while 0 < len(stage._legal) <= 10 * _MOVES and stage.score < _TURNS:
        if not engine.all_on_board(stage._legal, len(stage._legal)):
            return
        opening = stage._opening()
        arrays = opening.board.ctypes.data, opening.moves.ctypes.data
        played = opening.played.ctypes.data, stage.score, opening.played.ctypes.data
        rules = opening.length, opening.reach, *stage._rules.origin
        position = Position(stage.score, len(stage._legal), *arrays, *played, *rules)
        yield stage, position, np.array(position, np.int64), np.empty(len(stage._legal))
        stage._advance(int(rng.choice(stage._legal)))


def _in_python(function: FunctionType, position: Any, index: int) -> Any:
    try:
        return function(position, position.legal_move(index))
    except Exception as error:
        return type(error).__name__


def _overlap(compiled: list[float], plain: list) -> bool:
    with suppress(TypeError, OverflowError):
        low, high = max(min(compiled), min(plain)), min(max(compiled), max(plain))
        # The tolerance is for arrays of float32.
        return low <= high or math.isclose(low, high, rel_tol=1e-5, abs_tol=1e-9)
    return False
