"""A value as the teacher of a policy that reads the image."""

import math
from collections.abc import Callable, Iterable
from functools import lru_cache

import numpy as np

from ...cnn import drawing
from ...cnn.datasets import MAX_BATCH
from ...cnn.drawing import SIDE, SIZE
from ...core import engine
from ...core.engine import BLOCKED, Opening
from ...core.game import Game
from ...core.kernels import kernel
from ...util.arguments import checked
from ...util.errors import number_between, whole_number
from ...util.machine import worker_count
from ...util.threads import Threads, ended
from .. import evaluator
from ..evaluator import Position, Weights
from ..model import ValueModel
from ..playouts import play_move
from . import selfplay
from .learning import TEACHING, Recipe
from .samples import NO_DEMONSTRATIONS
from .start_table import StartTable

_PER_GAME = 8  # The positions taken from one game.
_LAST_MOVES = 6  # Of a poor game.
_GAMES = Recipe(1, added=1, removed=1, random_moves=24, noise=0.3)


@checked
def teacher_feed(
    value: ValueModel,
    starts: Iterable[Game],
    batch_size: int,
    *,
    ahead: int = 0,
    poor: float = 0.125,
    seed: int = 0,
    workers: int | None = None,
) -> Callable[[int], tuple[np.ndarray, np.ndarray]]:
    """A feed for `cnn.training.train`: new positions, labelled as `targets_from_teacher` does.

    They are from the value's games from near the `starts`, and a share `poor` from the ends of
    random games. After each legal move, the value plays `ahead` more before it judges.
    """
    batch_size = whole_number("batch_size", batch_size, 1, MAX_BATCH)
    ahead, seed = whole_number("ahead", ahead, 0, 100), whole_number("seed", seed, 0)
    poor, workers = number_between("poor", poor, 0, 1), worker_count(workers)
    table = StartTable(value.variant, starts, SIZE - 2)  # A dot may be added on any side.
    settings = _GAMES._self_play_settings(table, NO_DEMONSTRATIONS)
    threads = Threads(workers)
    share = _PER_GAME * math.ceil(batch_size / (_PER_GAME * workers))

    @lru_cache(maxsize=2)
    def begin(step: int) -> tuple:
        images = np.zeros((batch_size, SIDE, SIDE), bool)
        labels = np.empty((batch_size, 4 * SIZE**2), np.float32)
        given = value._weights, settings, (engine.random_key(seed, TEACHING, step), ahead, poor)
        jobs = [
            threads.submit(_fill, *given, first, images[first:][:share], labels[first:][:share])
            for first in range(0, batch_size, share)
        ]
        return jobs, images, labels.reshape(-1, 4, SIZE, SIZE)

    def feed(step: int) -> tuple[np.ndarray, np.ndarray]:
        jobs, images, labels = begin(step)
        begin(step + 1)  # It is made while the network learns from this one.
        for job in jobs:
            ended(job).result()
        return images, labels

    return feed


@kernel
def _fill(
    weights: Weights,
    settings: selfplay.Settings,
    options: tuple[int, int, float],
    first: int,
    images: np.ndarray,
    labels: np.ndarray,
) -> None:
    """Fill the rows of a batch from its row `first` on."""
    key, ahead, poor = options
    position, cross, row, tries = evaluator.new_position(), settings.cross, 0, 0
    while row < len(images):
        game, tries = (first + row) + (tries << 32), tries + 1
        is_poor = engine.random_bits(key, game, -2) < poor * 2.0**32
        beta = 0.0 if is_poor else settings.beta
        own = selfplay.Settings(*settings[:-1], beta)
        dots, random_moves, score = selfplay.play_episode(weights, position, own, key, game)
        played = position.played[:score].copy()
        while max(drawing.frame(dots, played[:score], SIZE)[2:]) > SIZE:
            score -= 1
        earliest = max(0, score - _LAST_MOVES) if is_poor else random_moves
        if earliest >= score:
            continue
        for _ in range(min(_PER_GAME, len(images) - row)):
            bits = engine.random_bits(key, first + row, -3)
            turn = earliest + engine.pick(bits, score - earliest)
            now = Opening(cross.board, cross.moves, dots, played[:turn], cross.length, cross.reach)
            moves, estimates = _look_ahead(weights, position, now, ahead)
            left, top, _, _ = drawing.frame(dots, now.played, SIZE)
            drawing.draw(images[row], dots, now.played, now.length, left, top)
            labels[row] = -np.inf
            labels[row][drawing._actions(moves, left, top)] = estimates
            row, tries = row + 1, 0


@kernel
def _look_ahead(
    weights: Weights, position: Position, now: Opening, ahead: int
) -> tuple[np.ndarray, np.ndarray]:
    """The legal moves, and the moves to come after each, by the value's play for so many more."""
    board, length, reach = position.board, now.length, now.reach
    evaluator.set_up(weights, position, now)
    for move in now.played:
        engine.block(board, move, reach)
    count = engine.find_moves(board, position.moves, position.spare, length)
    moves = position.moves[:count].copy()
    evaluator.judge_moves(weights, position, np.int64(0), count, length, reach)
    estimates, blocked = position.values[:count].copy(), board[BLOCKED : 2 * BLOCKED].copy()
    for index in range(len(moves)):
        position.moves[: len(moves)] = moves
        count, choice, turn = len(moves), index, np.int64(0)
        while turn < ahead and estimates[index] > turn:
            count = play_move(weights, position, now, turn, count, choice)
            turn += 1
            evaluator.judge_moves(weights, position, turn, count, length, reach)
            choice = int(position.values[:count].argmax())
            estimates[index] = turn + position.values[choice]
        for move in position.played[:turn][::-1]:
            evaluator.toggle(weights, position, np.int64(move), weights.line)
        board[BLOCKED : 2 * BLOCKED] = blocked
    return moves, estimates
