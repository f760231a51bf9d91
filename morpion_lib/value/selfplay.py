"""Games played by the value: a player's, and those that it trains on. Internal."""

from typing import Any, NamedTuple

import numpy as np

from .. import engine, lanes
from ..engine import LINE_MASK, Opening, kernel, lean
from . import evaluator
from .evaluator import Position, Weights, wide

_FIRST_START_DRAW = engine.MAX_SCORE  # A game's earlier random numbers choose its moves.
_FORCED = 1e9


class Starts(NamedTuple):
    """How training games begin; `learning.Recipe` describes the fields."""

    added: int
    removed: int
    random_moves: int
    taught: float
    lessons: np.ndarray  # [lesson] -> its random moves, its score, then its moves


@lanes.step
def _play(
    weights: Weights, position: Position, opening: Opening, turn: int, count: int, choice: int
) -> int:
    move = position.played[turn] = position.moves[choice]
    lanes.store(position.sums, turn + 1, wide(position.sums, turn))
    evaluator.draw(weights, position, np.int64(move), weights.line, turn + 1)
    return engine.play(position.board, position.moves, count, move, opening.length, opening.reach)


@kernel
def value_games(
    opening: Opening,
    key: int,
    first: int,
    scores: np.ndarray,
    history: np.ndarray,
    beta: float,
    weights: Weights,
) -> None:
    """As `playouts.weighted_games`, with the value in place of the count."""
    position = evaluator.new_position()
    for game in range(len(scores)):
        evaluator.set_up(weights, position, opening)
        count, turn = len(opening.moves), np.int64(0)
        position.moves[:count] = opening.moves
        while count and engine.all_on_board(position.moves, count):
            evaluator.judge_moves(weights, position, turn, count, opening.length, opening.reach)
            bits = engine.chance(key, first + game, turn)
            choice = engine.weighted_choice(position.values, count, beta, bits)
            count = _play(weights, position, opening, turn, count, choice)
            turn += 1
        scores[game] = engine.OFF_BOARD if count else turn
        history[game % len(history), :turn] = position.played[:turn]


@kernel
def _roll(key: int, game: int, draw: int, sides: int) -> int:
    return engine.pick(engine.chance(key, game, _FIRST_START_DRAW + draw), sides)


@kernel
def _perturbed(cross: np.ndarray, added: int, removed: int, key: int, game: int) -> np.ndarray:
    """The cross with 1 to `added` more dots on or beside it, less up to `removed` of its own."""
    low, side = cross.min() - 1, cross.max() - cross.min() + 3
    dots = [(x, y) for x, y in cross]
    size, draw = len(dots) + min(1, added) + _roll(key, game, 3, added), 5
    while len(dots) < size:
        dot = low + _roll(key, game, draw, side), low + _roll(key, game, draw + 1, side)
        draw += 2
        if dot not in dots:
            dots.append(dot)
    for gone in range(_roll(key, game, 4, removed + 1)):
        dots.pop(_roll(key, game, draw + gone, len(cross) - gone))
    return np.array(dots)


@kernel
def practise(
    weights: Weights,
    position: Position,
    cross: Opening,
    starts: Starts,
    beta: float,
    key: int,
    game: int,
) -> tuple[np.ndarray, Any, Any]:
    """Play one training game in `position`. Returns its start's dots, random moves and score."""
    lesson, led = starts.lessons[:0, :0].ravel(), 0
    if len(starts.lessons) and _roll(key, game, 0, 1 << 30) < starts.taught * (1 << 30):
        row = starts.lessons[_roll(key, game, 1, len(starts.lessons))]
        dots, random, lesson = cross.dots, np.int64(row[0]), row[2 : 2 + row[1]]
        led = random + _roll(key, game, 2, len(lesson) - random)
    else:
        dots = _perturbed(cross.dots, starts.added, starts.removed, key, game)
        random = _roll(key, game, 2, starts.random_moves + 1)
    opening = Opening(cross.board, cross.moves, dots, cross.played, cross.length, cross.reach)
    in_lesson = np.zeros(engine.MAX_MOVES, np.bool_)
    in_lesson[lesson & LINE_MASK] = True
    evaluator.set_up(weights, position, opening)
    moves, values, turn = position.moves, position.values, np.int64(0)
    count = engine.find_moves(position.board, moves, position.spare, cross.length)
    while count:
        if turn < random:
            for index in range(count):
                values[index] = _FORCED * (led > 0 and moves[index] == lesson[turn])
        else:
            evaluator.judge_moves(weights, position, turn, count, cross.length, cross.reach)
            for index in range(count if turn < led else 0):  # The lesson's lines, in any order.
                values[index] += _FORCED * in_lesson[moves[index] & LINE_MASK]
        choice = engine.weighted_choice(values, count, beta, engine.chance(key, game, turn))
        count = _play(weights, position, opening, turn, count, choice)
        turn += 1
    return dots, min(random, turn), turn


@lean
def returns(weights: Weights, position: Position, score: int, foresight: float) -> None:
    """Fill `position.values` with the λ-return of each turn of the game just played."""
    position.values[score], later = 0, 0.0
    for turn in range(score - 1, -1, -1):
        position.values[turn] = 1 + later + foresight * (position.values[turn + 1] - later)
        later = max(1.0, evaluator.value_of(weights.layers, position.sums, turn))
