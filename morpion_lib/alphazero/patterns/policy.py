"""The policy head of a `PolicyValueNet` as kernels, and a whole game's gradient. Internal."""

from typing import Any, NamedTuple

import numpy as np

from ...core import engine, lanes
from ...core.engine import Opening
from ...core.kernels import inlined, kernel, lean
from ...value import evaluator
from ...value.evaluator import EMBEDDING_SCALE, Layers, Position, Weights, wide
from ...value.patterns import SIGHT
from ...value.training import gradients, selfplay
from ...value.training.gradients import Loss, accumulate


class Head(NamedTuple):
    """The parameters of the policy, or their gradient."""

    drawn: np.ndarray  # [pattern, then again for diagonals; channel] Once the move is drawn.
    choice: np.ndarray  # [1, channel]


class Network(NamedTuple):
    weights: Weights  # The value's.
    head: Head


@inlined
def _on_line(network: Network, position: Position, move: int, step: int) -> tuple[Any, ...]:
    """One of the cells of a move's line: which it is, its new pattern, and its activations."""
    weights, head = network
    own = engine.direction_of(move)
    track = evaluator.track_of(position.board, move, own, weights.line)
    cell = evaluator.cell_at(track, SIGHT + step)
    row = evaluator.pattern_at(weights, track, SIGHT + step)
    rest = lanes.as_floats(evaluator.across(weights, position, cell, own))
    return cell, row, lanes.relu(rest * np.float32(1 / EMBEDDING_SCALE) + wide(head.drawn, row))


@lean
def find_priors(network: Network, position: Position, count: int, length: int) -> None:
    """Fill `values` with the probability of each legal move."""
    values = position.values
    greatest = -np.inf
    total = 0.0
    for index in range(count):
        move = np.int64(position.moves[index])
        _cell, _row, summed = _on_line(network, position, move, 0)
        for step in range(1, length):
            _cell, _row, active = _on_line(network, position, move, step)
            summed = summed + active
        values[index] = lanes.total(summed * wide(network.head.choice, 0))
        greatest = max(greatest, values[index])
    for index in range(count):
        values[index] = np.exp(values[index] - greatest)
        total += values[index]
    for index in range(count):
        values[index] /= total


@lean
def _backward_logit(
    network: Network,
    position: Position,
    move: int,
    length: int,
    slope: Any,
    gradient: tuple[Layers, Head],
) -> None:
    layers, head = gradient
    for step in range(length):
        cell, row, active = _on_line(network, position, move, step)
        back = lanes.where_positive(active, wide(network.head.choice, 0) * slope)
        accumulate(head.choice, 0, active * slope)
        accumulate(head.drawn, row, back)
        for turn in range(1, 4):
            crossing = evaluator.seen(position, cell, engine.direction_of(move) ^ turn)
            accumulate(layers.embeddings, crossing, back)


@kernel
def learn(
    network: Network,
    start: Opening,
    game: np.ndarray,
    random_moves: int,
    loss: Loss,
    gradient: tuple[Layers, Head],
) -> tuple[int, float, float]:
    """Add one game's gradient. Returns its positions learned, value error and cross-entropy."""
    weights = network.weights
    position, cross_entropy = evaluator.new_position(), 0.0
    evaluator.set_up(weights, position, start)
    for turn, move in enumerate(game):
        count = engine.find_moves(position.board, position.moves, position.spare, start.length)
        if turn >= random_moves:
            find_priors(network, position, count, start.length)
            for index in range(count):
                legal, prior = np.int64(position.moves[index]), position.values[index]
                slope = np.float32(loss.policy_weight * (prior - (legal == move)))
                _backward_logit(network, position, legal, start.length, slope, gradient)
                if legal == move:
                    cross_entropy -= np.log(max(prior, 1e-30))
        position.played[turn] = move
        lanes.store(position.sums, turn + 1, wide(position.sums, turn))
        evaluator.draw(weights, position, np.int64(move), weights.line, turn + 1)
        engine.block(position.board, move, start.reach)
    episode = selfplay.Episode(start.dots, random_moves, len(game))
    layers, _head = gradient
    error = gradients.backward_game(weights, position, episode, loss, layers)
    return len(game) - random_moves, error, cross_entropy
