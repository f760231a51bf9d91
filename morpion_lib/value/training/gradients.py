"""The gradient of a whole game's loss, at about the cost of undoing its moves. Internal."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...core import engine, lanes
from ...core.engine import Opening
from ...core.kernels import inlined, kernel, lean
from .. import evaluator
from ..evaluator import OUTPUT_SCALE, WIDTH, Layers, Position, Weights, narrow, seen, wide
from . import selfplay

HUBER = 16.0  # Clipping errors any sooner lets the estimates drift upward.
_UPSTREAM = engine.MAX_SCORE + 1  # A spare row of `Position.sums`: d(loss) / d(sums) so far.


class Loss(NamedTuple):
    td_lambda: float
    optimism: float = 1.0  # The weight of an estimate that was too low.
    policy_weight: float = 0.0
    weight: float = 1.0  # Of the value's loss.


@inlined
def accumulate(table: np.ndarray, row: int, amount: Any) -> None:
    lanes.store(table, row, wide(table, row) + amount)


@lean
def _backward_move(
    weights: Weights, position: Position, move: int, line: int, gradient: Layers
) -> None:
    """Undo a move. The cells that it changed get the summed gradient of all later positions."""
    table, totals = weights.layers.embeddings, gradient.embeddings
    upstream = wide(position.sums, _UPSTREAM) * np.float32(1 / evaluator.SUM_SCALE)
    for direction in range(4):
        track = evaluator.track_of(position.board, move, direction, line)
        for index in range(track.cells):
            cell = evaluator.cell_at(track, index)
            after = seen(position, cell, direction)
            before = evaluator.pattern_at(weights, track, index)
            if after != before:
                rest = evaluator.across(weights, position, cell, direction)
                gained = lanes.where_positive(rest + wide(table, after), upstream)
                lost = lanes.where_positive(rest + wide(table, before), upstream)
                accumulate(totals, after, gained)
                accumulate(totals, before, lost * np.float32(-1))
                for turn in range(1, 4):
                    accumulate(totals, seen(position, cell, direction ^ turn), gained - lost)
                position.patterns[np.uint64(4 * cell + direction)] = before
    evaluator.flip_bits(position.board, move, line)


@lean
def _backward_head(
    layers: Layers, sums: np.ndarray, turn: int, slope: Any, gradient: Layers
) -> None:
    units = evaluator.hidden_units(layers, sums, turn)
    back = lanes.where_positive(units, narrow(layers.output, 0) * slope)
    for channel in range(WIDTH):
        total = narrow(gradient.hidden, channel) + back * sums[turn, channel]
        lanes.store(gradient.hidden, channel, total)
        sums[_UPSTREAM, channel] += lanes.total(narrow(layers.hidden, channel) * back)
    lanes.store(gradient.bias, 0, narrow(gradient.bias, 0) + back)
    lanes.store(gradient.output, 0, narrow(gradient.output, 0) + units * slope)
    accumulate(gradient.linear, 0, wide(sums, turn) * slope)
    accumulate(sums, _UPSTREAM, wide(layers.linear, 0) * slope)
    gradient.offset[0, 0] += slope


@lean
def backward_game(
    weights: Weights, position: Position, episode: selfplay.Episode, loss: Loss, gradient: Layers
) -> float:
    """Undo the game in `position`, and add its gradient. Returns its summed error."""
    selfplay.returns(weights, position, episode.score, loss.td_lambda)
    position.sums[_UPSTREAM] = 0
    total = 0.0
    for turn in range(episode.score - 1, -1, -1):
        _backward_move(weights, position, np.int64(position.played[turn]), weights.line, gradient)
        if turn >= episode.random_moves:
            error = evaluator.value_of(weights.layers, position.sums, turn) - position.values[turn]
            slope = loss.weight * OUTPUT_SCALE * min(HUBER, max(-HUBER, error))
            if error < 0:
                slope *= loss.optimism
            _backward_head(weights.layers, position.sums, turn, np.float32(slope), gradient)
            total += abs(error)
    for x, y in episode.dots:
        _backward_move(weights, position, engine.pack(x, y, 0, 0), np.int64(0), gradient)
    gradient.embeddings[:: len(gradient.embeddings) // 2] = 0  # The blank pattern stays zero.
    return total


@kernel
def learn(
    weights: Weights, cross: Opening, games: np.ndarray, loss: Loss, gradient: Layers
) -> tuple[int, float]:
    """Add the gradient of some stored games, laid end to end, each after its length.

    Returns the positions learned from, and their summed error.
    """
    position, positions, error = evaluator.new_position(), 0, 0.0
    while len(games):
        dots, random_moves, moves = selfplay.unpacked(games[1 : 1 + games[0]])
        games = games[1 + games[0] :]
        start = Opening(cross.board, cross.moves, dots, cross.played, cross.length, cross.reach)
        evaluator.set_up(weights, position, start)
        for turn, move in enumerate(moves):
            position.played[turn] = move
            lanes.store(position.sums, turn + 1, wide(position.sums, turn))
            evaluator.draw(weights, position, np.int64(move), weights.line, turn + 1)
        episode = selfplay.Episode(dots, random_moves, len(moves))
        error += backward_game(weights, position, episode, loss, gradient)
        positions += len(moves) - random_moves
    return positions, error


def end_to_end(games: Sequence[np.ndarray]) -> np.ndarray:
    """Stored games as `learn` takes them. A kernel is slow to take a list."""
    return np.concatenate([part for game in games for part in ([len(game)], game)], dtype=np.int32)
