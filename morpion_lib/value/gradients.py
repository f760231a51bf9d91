"""What a game teaches: the gradient of its loss, at about the cost of playing it back. Internal."""

from typing import Any

import numpy as np

from .. import engine, lanes
from ..engine import Opening, kernel, lean
from . import evaluator, selfplay
from .evaluator import CELL_STEPS, STRETCH, WIDTH, Layers, Position, Weights, narrow, seen, wide

HUBER = 16.0  # Clipping errors any sooner lets the estimates drift upward.
_SLOPES = engine.MAX_SCORE + 1  # The row of `Position.sums` that no turn uses.


@lanes.step
def _credit(table: np.ndarray, row: int, amount: Any) -> None:
    lanes.store(table, row, wide(table, row) + amount)


@lean
def _rub_out(weights: Weights, position: Position, move: int, line: int, gradient: Layers) -> None:
    """Take a move back. What it changed is in every later position, so gets all their slopes."""
    table, credits = weights.layers.embeddings, gradient.embeddings
    slopes = wide(position.sums, _SLOPES) * np.float32(1 / evaluator.SHRINK)
    for direction in range(4):
        dots, drawn, first, _, cells = evaluator.track(position.board, move, direction, line)
        for index in range(cells):
            cell = first + index * CELL_STEPS[direction]
            after = seen(position, cell, direction)
            before = evaluator.pattern_at(weights, dots, drawn, index, direction)
            if after != before:
                rest = evaluator.across(weights, position, cell, direction)
                gained = lanes.where_positive(rest + wide(table, after), slopes)
                lost = lanes.where_positive(rest + wide(table, before), slopes)
                _credit(credits, after, gained)
                _credit(credits, before, lost * np.float32(-1))
                for turn in range(1, 4):
                    _credit(credits, seen(position, cell, direction ^ turn), gained - lost)
                position.patterns[np.uint64(4 * cell + direction)] = before
    evaluator.flip_bits(position.board, move, line)


@lean
def _through_head(layers: Layers, sums: np.ndarray, turn: int, push: Any, gradient: Layers) -> None:
    units = evaluator.hidden_units(layers, sums, turn)
    back = lanes.where_positive(units, narrow(layers.output, 0) * push)
    for channel in range(WIDTH):
        credit = narrow(gradient.hidden, channel) + back * sums[turn, channel]
        lanes.store(gradient.hidden, channel, credit)
        sums[_SLOPES, channel] += lanes.total(narrow(layers.hidden, channel) * back)
    lanes.store(gradient.bias, 0, narrow(gradient.bias, 0) + back)
    lanes.store(gradient.output, 0, narrow(gradient.output, 0) + units * push)
    _credit(gradient.linear, 0, wide(sums, turn) * push)
    _credit(sums, _SLOPES, wide(layers.linear, 0) * push)
    gradient.offset[0, 0] += push


@kernel
def learn(
    weights: Weights,
    cross: Opening,
    starts: selfplay.Starts,
    beta: float,
    foresight: float,
    optimism: float,
    key: int,
    games: np.ndarray,
    gradient: Layers,
) -> np.ndarray:
    """Play `games` and add to `gradient`. Returns their moves, positions learned and error."""
    position, totals = evaluator.new_position(), np.zeros(3)
    for game in games:
        dots, random, score = selfplay.practise(weights, position, cross, starts, beta, key, game)
        selfplay.returns(weights, position, score, foresight)
        position.sums[_SLOPES] = 0
        for turn in range(score - 1, -1, -1):
            _rub_out(weights, position, np.int64(position.played[turn]), weights.line, gradient)
            if turn >= random:
                miss = evaluator.value_of(weights.layers, position.sums, turn)
                miss -= position.values[turn]
                push = STRETCH * min(HUBER, max(-HUBER, miss)) * (optimism if miss < 0 else 1.0)
                _through_head(weights.layers, position.sums, turn, np.float32(push), gradient)
                totals[2] += abs(miss)
        for x, y in dots:
            _rub_out(weights, position, engine.pack(x, y, 0, 0), np.int64(0), gradient)
        totals[0] += score
        totals[1] += score - random
    gradient.embeddings[:: len(gradient.embeddings) // 2] = 0  # Blank paper stays zero.
    return totals
