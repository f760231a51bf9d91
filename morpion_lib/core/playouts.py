"""Whole games as kernels. Internal: people use `players`."""

from functools import partial
from typing import NamedTuple

import numpy as np

from . import engine
from .engine import LINE_MASK, Opening
from .kernels import kernel

_CROWD = 200  # Legal moves. With more, it is too slow to compare every pair.


class Games(NamedTuple):
    """Some games for a kernel to play, and where it leaves them."""

    key: int
    first: int  # The number of the first, which with the key decides its random bits.
    scores: np.ndarray  # [game] `OFF_BOARD` for a game that outgrew the board.
    history: np.ndarray  # [row, turn] Game i leaves its moves in row i % len(history).


@kernel
def random_games(opening: Opening, games: Games) -> None:
    if opening.length == 5 and opening.reach == 3:  # 5T is quicker with its rules as constants.
        _random_games(opening, games, 5, 3)
    else:
        _random_games(opening, games, opening.length, opening.reach)


@partial(kernel, forceinline=True)
def _random_games(opening: Opening, games: Games, length: int, reach: int) -> None:
    key, first, scores, history = games
    start_board, start_moves = opening.board, opening.moves
    board, moves = np.empty_like(start_board), np.empty(engine.MAX_MOVES, np.int32)
    for game in range(len(scores)):
        count = engine.restart(board, moves, start_board, start_moves)
        row, score = game % len(history), 0
        bits = engine.random_bits(key, first + game, 0)
        while count:
            move = moves[np.uint64(engine.pick(bits, count))]
            if not engine.on_board(move):
                score = engine.OFF_BOARD
                break
            history[row, score] = move
            score += 1
            bits = engine.random_bits(key, first + game, score)  # Early, to overlap with `play`.
            count = engine.play(board, moves, count, move, length, reach)
        scores[game] = score


@kernel
def weighted_games(opening: Opening, games: Games, beta: float) -> None:
    key, first, scores, history = games
    length, reach = opening.length, opening.reach
    board, moves = np.empty_like(opening.board), np.empty(engine.MAX_MOVES, np.int32)
    values = np.empty(engine.MAX_MOVES)
    for game in range(len(scores)):
        count = engine.restart(board, moves, opening.board, opening.moves)
        row, score = game % len(history), 0
        while count:
            if not engine.all_on_board(moves, count):
                score = engine.OFF_BOARD
                break
            if count > _CROWD:
                _counts_in_a_crowd(board, moves[:count], length, reach, values)
            else:
                for i in range(count):
                    values[i] = engine.count_after(board, moves, count, moves[i], length, reach)
            bits = engine.random_bits(key, first + game, score)
            move = moves[engine.weighted_choice(values, count, beta, bits)]
            history[row, score] = move
            count = engine.play(board, moves, count, move, length, reach)
            score += 1
        scores[game] = score


@kernel
def _counts_in_a_crowd(
    board: np.ndarray, moves: np.ndarray, length: int, reach: int, values: np.ndarray
) -> None:
    """`engine.count_after` for every move, in linear time."""
    at_dot, dot_of = np.zeros(engine.SIZE**2, np.int32), np.zeros(LINE_MASK + 1, np.int32)
    for move in moves:
        at_dot[move >> engine.CELL_SHIFT] += 1
        dot_of[move & LINE_MASK] = move >> engine.CELL_SHIFT
    for index, move in enumerate(moves):
        lost, line = at_dot[move >> engine.CELL_SHIFT], move & LINE_MASK
        for other in dot_of[max(0, line - reach) : line + reach + 1]:
            lost += other != 0 and other != move >> engine.CELL_SHIFT
        values[index] = len(moves) - lost + engine.count_after(board, moves, 0, move, length, reach)
