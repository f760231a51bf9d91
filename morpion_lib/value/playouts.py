"""Games played by the value, as kernels. Internal."""

import numpy as np

from ..core import engine, lanes
from ..core.engine import Opening
from ..core.kernels import inlined, kernel
from ..core.playouts import Games
from . import evaluator
from .evaluator import Position, Weights, wide


@inlined
def play_move(
    weights: Weights, position: Position, opening: Opening, turn: int, count: int, choice: int
) -> int:
    move = position.played[turn] = position.moves[choice]
    lanes.store(position.sums, turn + 1, wide(position.sums, turn))
    evaluator.draw(weights, position, np.int64(move), weights.line, turn + 1)
    return engine.play(position.board, position.moves, count, move, opening.length, opening.reach)


@kernel
def value_games(opening: Opening, games: Games, beta: float, weights: Weights) -> None:
    """As `core.playouts.weighted_games`, with the value in place of the count."""
    key, first, scores, history = games
    position = evaluator.new_position()
    for game in range(len(scores)):
        evaluator.set_up(weights, position, opening)
        count, turn = len(opening.moves), np.int64(0)
        position.moves[:count] = opening.moves
        while count and engine.all_on_board(position.moves, count):
            evaluator.judge_moves(weights, position, turn, count, opening.length, opening.reach)
            bits = engine.random_bits(key, first + game, turn)
            choice = engine.weighted_choice(position.values, count, beta, bits)
            count = play_move(weights, position, opening, turn, count, choice)
            turn += 1
        scores[game] = engine.OFF_BOARD if count else turn
        history[game % len(history), :turn] = position.played[:turn]
