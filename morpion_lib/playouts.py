"""Whole games as kernels. Internal: people use `players`.

Each kernel plays games `first`, `first + 1`, … and fills `scores`, with `OFF_BOARD` for a game
that outgrew the board. Game i leaves its moves in `history[i % len(history)]`.
"""

import numpy as np

from . import engine
from .engine import Opening, inlined, kernel


@kernel
def random_games(
    opening: Opening, key: int, first: int, scores: np.ndarray, history: np.ndarray
) -> None:
    if opening.length == 5 and opening.reach == 3:  # 5T is quicker with its rules as constants.
        _random_games(opening, key, first, scores, history, 5, 3)
    else:
        _random_games(opening, key, first, scores, history, opening.length, opening.reach)


@inlined
def _random_games(
    opening: Opening,
    key: int,
    first: int,
    scores: np.ndarray,
    history: np.ndarray,
    length: int,
    reach: int,
) -> None:
    start_board, start_moves = opening.board, opening.moves
    board, moves = np.empty_like(start_board), np.empty(engine.MAX_MOVES, np.int32)
    for game in range(len(scores)):
        count = engine.restart(board, moves, start_board, start_moves)
        row, score = game % len(history), 0
        chance = engine.chance(key, first + game, 0)
        while count:
            move = moves[np.uint64(engine.pick(chance, count))]
            if not engine.on_board(move):
                score = engine.OFF_BOARD
                break
            history[row, score] = move
            score += 1
            chance = engine.chance(key, first + game, score)  # Early, to overlap with `play`.
            count = engine.play(board, moves, count, move, length, reach)
        scores[game] = score


@kernel
def weighted_games(
    opening: Opening, key: int, first: int, scores: np.ndarray, history: np.ndarray, beta: float
) -> None:
    start_board, start_moves, _, _, length, reach = opening
    board, moves = np.empty_like(start_board), np.empty(engine.MAX_MOVES, np.int32)
    values = np.empty(engine.MAX_MOVES)
    for game in range(len(scores)):
        count = engine.restart(board, moves, start_board, start_moves)
        row, score = game % len(history), 0
        while count:
            if not engine.all_on_board(moves, count):
                score = engine.OFF_BOARD
                break
            for i in range(count):
                values[i] = engine.count_after(board, moves, count, moves[i], length, reach)
            chance = engine.chance(key, first + game, score)
            move = moves[engine.weighted_choice(values, count, beta, chance)]
            history[row, score] = move
            count = engine.play(board, moves, count, move, length, reach)
            score += 1
        scores[game] = score
