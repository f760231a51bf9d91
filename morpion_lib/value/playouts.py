"""Games played by the value, as kernels. Internal."""

import numpy as np

from ..core import engine, lanes
from ..core.engine import BLOCKED, Opening
from ..core.kernels import inlined, kernel, lean
from ..core.playouts import Games
from . import evaluator
from .evaluator import Position, Weights, wide

MOVE, WAS_BLOCKED = range(2)  # The columns of an `undo_stack`.


@inlined
def play_move(
    weights: Weights, position: Position, opening: Opening, turn: int, count: int, choice: int
) -> int:
    move = position.played[turn] = position.moves[choice]
    lanes.store(position.sums, turn + 1, wide(position.sums, turn))
    evaluator.draw(weights, position, np.int64(move), weights.line, turn + 1)
    return engine.play(position.board, position.moves, count, move, opening.length, opening.reach)


@lean
def walk(
    opening: Opening, weights: Weights, position: Position, undo_stack: np.ndarray, path: np.ndarray
) -> None:
    """Bring the position to the end of `path`. A search's paths mostly share their beginnings.

    `undo_stack` has each move now on the board with what it overwrote, and then a zero.
    """
    board, same = position.board, 0
    while same < len(path) and undo_stack[same, MOVE] == path[same]:
        same += 1
    end = same
    while undo_stack[end, MOVE]:
        end += 1
    for turn in range(end - 1, same - 1, -1):
        evaluator.toggle(weights, position, undo_stack[turn, MOVE], weights.line)
        board[BLOCKED + engine.row_of(undo_stack[turn, MOVE])] = undo_stack[turn, WAS_BLOCKED]
    for turn in range(same, len(path)):
        undo_stack[turn, MOVE] = path[turn]
        undo_stack[turn, WAS_BLOCKED] = board[BLOCKED + engine.row_of(path[turn])]
        evaluator.toggle(weights, position, np.int64(path[turn]), weights.line)
        engine.lay(board, path[turn], opening.length, opening.reach)
    undo_stack[len(path), MOVE] = 0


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
