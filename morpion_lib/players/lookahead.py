"""Games played by an exact search of the next few moves. Internal."""

from typing import NamedTuple

import numpy as np

from ..core import engine
from ..core.engine import BLOCKED, Opening
from ..core.kernels import kernel
from ..core.playouts import Games

DEEPEST = 4


class _Levels(NamedTuple):
    """The position at each depth ahead."""

    boards: np.ndarray  # [depth, word] The engine's board.
    lists: np.ndarray  # [depth, i] Its legal moves.
    counts: np.ndarray  # [depth] Their number.
    tried: np.ndarray  # [depth] How many have been tried.


@kernel
def lookahead_games(opening: Opening, games: Games, beta: float, depth: int) -> None:
    """As `playouts.weighted_games`, with `_look_ahead` in place of the count."""
    key, first, scores, history = games
    boards = np.empty((depth, 2 * BLOCKED), np.int64)
    lists = np.empty((depth, engine.MAX_MOVES), np.int32)
    levels = _Levels(boards, lists, np.empty(depth, np.int64), np.empty(depth, np.int64))
    values = np.empty(engine.MAX_MOVES)
    board, moves = boards[0], lists[0]
    for game in range(len(scores)):
        count, turn = engine.restart(board, moves, opening.board, opening.moves), 0
        while count and _look_ahead(opening, levels, count, values):
            bits = engine.random_bits(key, first + game, turn)
            move = moves[engine.weighted_choice(values, count, beta, bits)]
            history[game % len(history), turn] = move
            count = engine.play(board, moves, count, move, opening.length, opening.reach)
            turn += 1
        scores[game] = engine.OFF_BOARD if count else turn


@kernel
def _look_ahead(opening: Opening, levels: _Levels, count: int, values: np.ndarray) -> bool:
    """Fill `values` for the position at level 0, depth first. False on leaving the board."""
    boards, lists, counts, tried = levels
    level = 0
    counts[0] = count
    tried[0] = 0
    values[:count] = 0
    length, reach = opening.length, opening.reach
    while level >= 0:
        if tried[level] == counts[level]:
            level -= 1
            continue
        move = lists[level, tried[level]]
        tried[level] += 1
        if not engine.on_board(move):
            return False
        left = engine.count_after(boards[level], lists[level], counts[level], move, length, reach)
        values[tried[0] - 1] = max(values[tried[0] - 1], level + left)
        if level + 1 < len(boards):
            board, moves = boards[level + 1], lists[level + 1]
            engine.restart(board, moves, boards[level], lists[level, : counts[level]])
            counts[level + 1] = engine.play(board, moves, counts[level], move, length, reach)
            level += 1
            tried[level] = 0
    return True
