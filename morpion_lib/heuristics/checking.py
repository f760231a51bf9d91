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
_REPEATS = 200  # To tell a heuristic that draws random numbers.


def check_against_python(function: FunctionType, score_all: Callable[..., int], game: Game) -> None:
    """Score the moves of one random game both ways. Compiled code's errors are left for later."""
    for stage in _random_game(game):
        opening, values = stage._opening(), np.empty(len(stage._legal))
        arrays = opening.board.ctypes.data, opening.moves.ctypes.data
        played = opening.played.ctypes.data, stage.score, opening.played.ctypes.data
        rules = opening.length, opening.reach, *stage._rules.origin
        position = Position(stage.score, len(values), *arrays, *played, *rules)

        def both(index: int, position: Position = position, values: Any = values) -> tuple:
            score_all(*position, values.ctypes.data)
            return values[index], _in_python(function, position, index)

        if not source.definition(function):  # Its loops have no limit, and here Ctrl-C works.
            _in_python(function, position, 0)
        if score_all(*position, values.ctypes.data):
            continue
        for index, compiled in enumerate(values[:_MOVES].tolist()):
            plain = _in_python(function, position, index)
            if _agree(compiled, plain) or len({both(index) for _ in range(_REPEATS)}) > 1:
                continue
            raise MorpionError(
                f"`{function.__name__}` does not mean the same when it is compiled: after "
                f"{stage.score} moves, {stage.legal_moves()[index]} scores {plain} in Python and "
                f"{compiled} compiled. There whole numbers stay whole, as in 2 ** -n, and have 64 "
                "bits, and a list of numbers is an array"
            )


def _random_game(game: Game) -> Iterator[Game]:
    stage, rng = Game(game.variant, game.start), np.random.default_rng(0)
    while 0 < len(stage._legal) <= 10 * _MOVES and stage.score < _TURNS:
        if not engine.all_on_board(stage._legal, len(stage._legal)):
            return
        yield stage
        stage._advance(int(rng.choice(stage._legal)))


def _in_python(function: FunctionType, position: Any, index: int) -> Any:
    try:
        return function(position, position.legal_move(index))
    except Exception as error:
        return type(error).__name__


def _agree(compiled: float, plain: Any) -> bool:
    with suppress(TypeError, OverflowError):  # The tolerance is for arrays of float32.
        return math.isclose(compiled, plain, rel_tol=1e-5, abs_tol=1e-9)
    return False
