"""The gradient of a whole game's loss, at about the cost of undoing its moves. Internal."""

from typing import Any

import numpy as np

from ...core import engine, lanes
from ...core.engine import Opening
from ...core.kernels import inlined, kernel, lean
from .. import evaluator
from ..evaluator import (
    CELL_STEPS,
    OUTPUT_SCALE,
    WIDTH,
    Layers,
    Position,
    Weights,
    narrow,
    seen,
    wide,
)
from . import selfplay

HUBER = 16.0  # Clipping errors any sooner lets the estimates drift upward.
_UPSTREAM = engine.MAX_SCORE + 1  # A spare row of `Position.sums`: d(loss) / d(sums) so far.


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
        dots, drawn, first, _, cells = evaluator.track(position.board, move, direction, line)
        for index in range(cells):
            cell = first + index * CELL_STEPS[direction]
            after = seen(position, cell, direction)
            before = evaluator.pattern_at(weights, dots, drawn, index, direction)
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
    weights: Weights,
    position: Position,
    dots: np.ndarray,
    random_moves: int,
    score: int,
    optimism: float,
    gradient: Layers,
) -> float:
    """Undo the game in `position`, whose `values` are its targets. Returns its summed error."""
    position.sums[_UPSTREAM], total = 0, 0.0
    for turn in range(score - 1, -1, -1):
        _backward_move(weights, position, np.int64(position.played[turn]), weights.line, gradient)
        if turn >= random_moves:
            error = evaluator.value_of(weights.layers, position.sums, turn) - position.values[turn]
            slope = OUTPUT_SCALE * min(HUBER, max(-HUBER, error)) * (optimism if error < 0 else 1.0)
            _backward_head(weights.layers, position.sums, turn, np.float32(slope), gradient)
            total += abs(error)
    for x, y in dots:
        _backward_move(weights, position, engine.pack(x, y, 0, 0), np.int64(0), gradient)
    gradient.embeddings[:: len(gradient.embeddings) // 2] = 0  # The blank pattern stays zero.
    return total


@kernel
def learn(
    weights: Weights,
    cross: Opening,
    starts: selfplay.Starts,
    beta: float,
    td_lambda: float,
    optimism: float,
    key: int,
    games: np.ndarray,
    gradient: Layers,
) -> np.ndarray:
    """Play `games` and add to `gradient`. Returns their moves, positions learned and error."""
    position, totals = evaluator.new_position(), np.zeros(3)
    for game in games:
        dots, random_moves, score = selfplay.play_episode(
            weights, position, cross, starts, beta, key, game
        )
        selfplay.returns(weights, position, score, td_lambda)
        totals[2] += backward_game(weights, position, dots, random_moves, score, optimism, gradient)
        totals[0] += score
        totals[1] += score - random_moves
    return totals
