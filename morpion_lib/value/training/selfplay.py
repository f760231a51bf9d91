"""The games that a value trains on. Internal."""

from typing import Any, NamedTuple

import numpy as np

from ...core import engine
from ...core.engine import LINE_MASK, Opening
from ...core.kernels import kernel, lean
from .. import evaluator
from ..evaluator import Position, Weights
from ..playouts import play_move

_FIRST_START_DRAW = engine.MAX_SCORE  # A game's earlier random numbers choose its moves.
_FORCED = 1e9
# A demonstration is a row: how many of its moves were random, how many it has, and then its moves.
RANDOM_MOVES, LENGTH, FIRST_MOVE = range(3)


class Settings(NamedTuple):
    """How training games begin and are played; `learning.Recipe` describes the first fields."""

    added: int
    removed: int
    random_moves: int
    taught: float
    demonstrations: np.ndarray  # [demonstration, column]
    first: int  # The number of the first of those. Number n begins from start n % len(sizes).
    dots: np.ndarray  # [start, dot, axis]
    sizes: np.ndarray  # [start] -> its dots
    cross: Opening  # It gives the rules and the fence.
    imitating: bool  # Whether the moves that follow a demonstration are learned from.
    beta: float


class Episode(NamedTuple):
    """A training game. Its moves are in the position that played it."""

    dots: np.ndarray  # [dot, axis] Of its start.
    random_moves: int  # Or otherwise not its own. They come first, and are not learned from.
    score: int


@kernel
def _random_below(key: int, game: int, draw: int, sides: int) -> int:
    return engine.pick(engine.random_bits(key, game, _FIRST_START_DRAW + draw), sides)


@kernel
def perturbed(start: np.ndarray, added: int, removed: int, key: int, game: int) -> np.ndarray:
    """A start with 1 to `added` more dots on or beside it, less up to `removed` of its own."""
    low, side = start.min() - 1, start.max() - start.min() + 3
    dots = [(x, y) for x, y in start]
    size, draw = len(dots) + min(1, added) + _random_below(key, game, 3, added), 5
    while len(dots) < size:
        dot = (
            low + _random_below(key, game, draw, side),
            low + _random_below(key, game, draw + 1, side),
        )
        draw += 2
        if dot not in dots:
            dots.append(dot)
    for gone in range(_random_below(key, game, 4, removed + 1)):
        dots.pop(_random_below(key, game, draw + gone, len(start) - gone))
    return np.array(dots)


@kernel
def play_episode(
    weights: Weights, position: Position, settings: Settings, key: int, game: int
) -> Episode:
    cross, known = settings.cross, settings.demonstrations
    demonstration, followed = known[:0, :0].ravel(), 0
    if len(known) and _random_below(key, game, 0, 1 << 30) < settings.taught * (1 << 30):
        number = _random_below(key, game, 1, len(known))
        row, start = known[number], (settings.first + number) % len(settings.sizes)
        dots = settings.dots[start, : settings.sizes[start]]
        random_moves = np.int64(row[RANDOM_MOVES])
        demonstration = row[FIRST_MOVE : FIRST_MOVE + row[LENGTH]]
        followed = random_moves + _random_below(key, game, 2, len(demonstration) - random_moves)
    else:
        start = _random_below(key, game, 1, len(settings.sizes))
        dots = settings.dots[start, : settings.sizes[start]]
        dots = perturbed(dots, settings.added, settings.removed, key, game)
        random_moves = _random_below(key, game, 2, settings.random_moves + 1)
    opening = Opening(cross.board, cross.moves, dots, cross.played, cross.length, cross.reach)
    demonstrated = np.zeros(engine.MAX_MOVES, np.bool_)
    demonstrated[demonstration & LINE_MASK] = True
    evaluator.set_up(weights, position, opening)
    moves = position.moves
    values = position.values
    turn = np.int64(0)
    count = engine.find_moves(position.board, moves, position.spare, cross.length)
    while count:
        if turn < random_moves:
            for index in range(count):
                is_due = followed > 0 and moves[index] == demonstration[turn]
                values[index] = _FORCED if is_due else 0.0
        else:
            evaluator.judge_moves(weights, position, turn, count, cross.length, cross.reach)
            if turn < followed:  # Its lines, in any order.
                for index in range(count):
                    values[index] += _FORCED * demonstrated[moves[index] & LINE_MASK]
        bits = engine.random_bits(key, game, turn)
        choice = engine.weighted_choice(values, count, settings.beta, bits)
        count = play_move(weights, position, opening, turn, count, choice)
        turn += 1
    skipped = max(int(random_moves), 0 if settings.imitating else int(followed))
    return Episode(dots, min(skipped, int(turn)), int(turn))


@kernel
def play_games(weights: Weights, settings: Settings, key: int, games: np.ndarray) -> list:
    """Play these games, and return each as `unpacked` reads it."""
    position, played = evaluator.new_position(), []
    for game in games:
        dots, random_moves, score = play_episode(weights, position, settings, key, game)
        sizes = np.array([len(dots), random_moves])
        parts = sizes.astype(np.int32), dots.ravel().astype(np.int32), position.played[:score]
        played.append(np.concatenate(parts))
    return played


@kernel
def unpacked(game: np.ndarray) -> tuple[np.ndarray, Any, np.ndarray]:
    """A stored game is its numbers of dots and of random moves, its dots, and then its moves."""
    end = 2 + 2 * game[0]
    return game[2:end].astype(np.int64).reshape(-1, 2), np.int64(game[1]), game[end:]


@lean
def returns(weights: Weights, position: Position, score: int, td_lambda: float) -> None:
    """Fill `position.values` with the λ-return of each turn of the game just played."""
    position.values[score], later = 0, 0.0
    for turn in range(score - 1, -1, -1):
        position.values[turn] = 1 + later + td_lambda * (position.values[turn + 1] - later)
        later = max(1.0, evaluator.value_of(weights.layers, position.sums, turn))
