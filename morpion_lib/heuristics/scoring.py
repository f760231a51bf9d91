"""How a kernel asks a heuristic. Internal.

It is called through its address, so that the kernels need no compiling again for each heuristic.
"""

import threading
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from ..core import engine
from ..core.engine import Opening
from ..core.kernels import kernel, lean, machine_code
from ..core.playouts import Games
from ..util.errors import MorpionError

failure = threading.local()  # Its `message` says why this thread's heuristic has just failed.


class HeuristicError(MorpionError):
    def __init__(self, message: str = "") -> None:
        super().__init__(message or failure.message)  # A kernel cannot make text.


class Scorer(NamedTuple):
    address: int  # Of the compiled heuristic; 0 for none.
    beta: float
    left: int  # The board's column and row at the players' (0, 0).
    top: int


NO_SCORER = Scorer(0, 0.0, 0, 0)
FIELDS = 11  # Of a `view.Position`.


@machine_code
def _call(_context: Any, address: Any, fields: Any, values: Any) -> Any:
    """The compiled heuristic takes the addresses of a position's fields and of the values."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        address, fields, values = arguments
        word = ir.IntType(64)
        function = builder.inttoptr(address, ir.FunctionType(word, [word, word]).as_pointer())
        position = builder.ptrtoint(cgutils.alloca_once_value(builder, fields), word)
        return builder.call(function, [position, values])

    return types.int64(types.int64, types.UniTuple(types.int64, FIELDS), types.int64), emit


@lean
def score_moves(
    scorer: Scorer,
    opening: Opening,
    board: np.ndarray,
    moves: np.ndarray,
    path: np.ndarray,
    values: np.ndarray,
) -> None:
    """Fill `values` with the heuristic's score of each of `moves`, after `opening` and `path`."""
    counts = np.int64(len(opening.played) + len(path)), len(moves)
    memory = np.int64(board.ctypes.data), np.int64(moves.ctypes.data)
    played = np.int64(opening.played.ctypes.data), len(opening.played), np.int64(path.ctypes.data)
    rules = opening.length, opening.reach, scorer.left, scorer.top
    if _call(scorer.address, counts + memory + played + rules, np.int64(values.ctypes.data)):
        raise HeuristicError


@kernel
def heuristic_games(opening: Opening, games: Games, scorer: Scorer) -> None:
    """As `playouts.weighted_games`, with the heuristic's score in place of the count."""
    key, first, scores, history = games
    board, moves = np.empty_like(opening.board), np.empty(engine.MAX_MOVES, np.int32)
    values = np.empty(engine.MAX_MOVES)
    for game in range(len(scores)):
        count, turn = engine.restart(board, moves, opening.board, opening.moves), np.int64(0)
        path = history[game % len(history)]
        while count and engine.all_on_board(moves, count):
            score_moves(scorer, opening, board, moves[:count], path[:turn], values)
            bits = engine.random_bits(key, first + game, turn)
            move = moves[engine.weighted_choice(values, count, scorer.beta, bits)]
            path[turn] = move
            count = engine.play(board, moves, count, move, opening.length, opening.reach)
            turn += 1
        scores[game] = engine.OFF_BOARD if count else turn
