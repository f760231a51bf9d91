"""The policy head of a `PolicyValueNet` as kernels, and a whole game's gradient. Internal."""

from typing import Any, NamedTuple

import numpy as np

from ...core import engine, lanes
from ...core.engine import Opening
from ...core.kernels import inlined, kernel, lean
from ...value import evaluator
from ...value.evaluator import CELL_STEPS, EMBEDDING_SCALE, Layers, Position, Weights, wide
from ...value.patterns import SIGHT
from ...value.training import gradients, selfplay
from ...value.training.gradients import accumulate


class Head(NamedTuple):
    """The parameters of the policy, or their gradient."""

    drawn: np.ndarray  # [pattern, then again for diagonals; channel] Once the move is drawn.
    choice: np.ndarray  # [1, channel]


@inlined
def _on_line(
    weights: Weights, head: Head, position: Position, move: int, step: int
) -> tuple[Any, ...]:
    """One of the cells of a move's line: which it is, its new pattern, and its activations."""
    own = (move >> 12) & 3
    dots, drawn, first, _, _ = evaluator.track(position.board, move, own, weights.line)
    cell = first + (SIGHT + step) * CELL_STEPS[own]
    row = evaluator.pattern_at(weights, dots, drawn, SIGHT + step, own)
    rest = lanes.as_floats(evaluator.across(weights, position, cell, own))
    return cell, row, lanes.relu(rest * np.float32(1 / EMBEDDING_SCALE) + wide(head.drawn, row))


@lean
def find_priors(weights: Weights, head: Head, position: Position, count: int, length: int) -> None:
    """Fill `values` with the probability of each legal move."""
    values = position.values
    greatest = -np.inf
    total = 0.0
    for index in range(count):
        move = np.int64(position.moves[index])
        summed = _on_line(weights, head, position, move, 0)[2]
        for step in range(1, length):
            summed = summed + _on_line(weights, head, position, move, step)[2]
        values[index] = lanes.total(summed * wide(head.choice, 0))
        greatest = max(greatest, values[index])
    for index in range(count):
        values[index] = np.exp(values[index] - greatest)
        total += values[index]
    for index in range(count):
        values[index] /= total


@lean
def _backward_logit(
    weights: Weights,
    head: Head,
    position: Position,
    move: int,
    length: int,
    slope: Any,
    gradient: tuple[Layers, Head],
) -> None:
    for step in range(length):
        cell, row, active = _on_line(weights, head, position, move, step)
        back = lanes.where_positive(active, wide(head.choice, 0) * slope)
        accumulate(gradient[1].choice, 0, active * slope)
        accumulate(gradient[1].drawn, row, back)
        for turn in range(1, 4):
            crossing = evaluator.seen(position, cell, (move >> 12) & 3 ^ turn)
            accumulate(gradient[0].embeddings, crossing, back)


@kernel
def learn(
    weights: Weights,
    head: Head,
    start: Opening,
    game: np.ndarray,
    random_moves: int,
    td_lambda: float,
    policy_weight: float,
    gradient: tuple[Layers, Head],
) -> np.ndarray:
    """Add one game's gradient. Returns its positions learned, value error and cross-entropy."""
    position, totals = evaluator.new_position(), np.zeros(3)
    evaluator.set_up(weights, position, start)
    for turn, move in enumerate(game):
        count = engine.find_moves(position.board, position.moves, position.spare, start.length)
        if turn >= random_moves:
            find_priors(weights, head, position, count, start.length)
            for index in range(count):
                legal, prior = np.int64(position.moves[index]), position.values[index]
                slope = np.float32(policy_weight * (prior - (legal == move)))
                _backward_logit(weights, head, position, legal, start.length, slope, gradient)
                totals[2] -= np.log(max(prior, 1e-30)) * (legal == move)
        position.played[turn] = move
        lanes.store(position.sums, turn + 1, wide(position.sums, turn))
        evaluator.draw(weights, position, np.int64(move), weights.line, turn + 1)
        engine.block(position.board, move, start.reach)
    selfplay.returns(weights, position, len(game), td_lambda)
    setting = start.dots, random_moves, len(game), 1.0
    totals[1] = gradients.backward_game(weights, position, *setting, gradient[0])
    totals[0] = len(game) - random_moves
    return totals
