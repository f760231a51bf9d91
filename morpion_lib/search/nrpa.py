"""Nested rollout policy adaptation (Rosin, 2011), with its recursion kept in arrays. Internal.

Row i of each array belongs to level i + 1. `odds` holds exp(weight) for every line.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core import engine
from ..core.engine import LINE_MASK
from ..core.kernels import inlined, kernel, lean
from ..heuristics.scoring import score_moves
from .search_state import (
    Level,
    Method,
    Scratch,
    State,
    Task,
    copy_moves,
    count_playout,
)

ITERATIONS = 100
_LEAST_ODDS = 1e-290  # So that the odds of a position's moves never add up to 0.
_TURNS = 1 + engine.MAX_MOVES


class _Work(NamedTuple):
    board: np.ndarray  # [row] The engine's.
    moves: np.ndarray  # [index] The legal moves.
    values: np.ndarray  # [index] One for each legal move, or for each line met.
    exposure: np.ndarray  # [line] The sum of 1 / total odds over the turns at which it was legal.
    game: np.ndarray  # [turn] The playout under way.


@dataclass
class Nrpa(Method):
    level: Level = 4

    def new_state(self) -> State:
        level = self.level
        return super().new_state() | {
            "odds": np.ones((level, engine.MAX_MOVES)),
            "leaders": np.zeros((level, engine.MAX_SCORE), np.int32),  # Each level's best game,
            "scores": np.zeros(level, np.int64),  # its length,
            "iterations": np.zeros(level, np.int64),  # and how many games the level has been given.
        }

    def advance(self, task: Task, state: State, _scratch: Scratch) -> None:
        _search(task, *(state[name] for name in ("odds", "leaders", "scores", "iterations")))

    def leader(self, state: State) -> np.ndarray:
        level = state["scores"].argmax()
        return state["leaders"][level, : state["scores"][level]]


@kernel
def _search(
    task: Task, odds: np.ndarray, leaders: np.ndarray, scores: np.ndarray, iterations: np.ndarray
) -> None:
    opening, counts = task.opening, task.counts
    game, top = np.empty(engine.MAX_SCORE, np.int32), len(odds) - 1
    moves, values = np.empty(engine.MAX_MOVES, np.int32), np.empty(engine.MAX_MOVES)
    work = _Work(opening.board.copy(), moves, values, np.zeros(engine.MAX_MOVES), game)
    seen, leading = np.empty(2 * _TURNS, np.uint16), np.empty(2 * _TURNS, np.uint16)
    traced, stop = -1, False  # `leading` has the choices met by the leader of level `traced`.
    while counts.playouts < task.until and not stop:
        if task.scorer.address:
            score = _biased_roll_out(task, work, odds[0])
        else:
            score, seen = _trace(task, work, odds[0], np.int64(0), seen)
        stop = count_playout(task, game, score)
        if score >= scores[0]:
            scores[0] = score
            traced = 0
            seen, leading = leading, seen
            copy_moves(leaders[0], game, score)
        level = 0
        iterations[0] += 1
        while iterations[level] == ITERATIONS and level < top:
            level += 1
            iterations[level] += 1
            if scores[level - 1] >= scores[level]:
                scores[level] = scores[level - 1]
                copy_moves(leaders[level], leaders[level - 1], scores[level])
        if iterations[level] == ITERATIONS:
            odds[top] = 1.0
            scores[top] = 0
            iterations[top] = 0
            counts.passes += 1
            stop = True
        elif task.scorer.address:
            _biased_adapt(task, work, odds[level], leaders[level, : scores[level]])
        else:
            if traced != level:
                traced = level
                copy_moves(game, leaders[level], scores[level])
                _, leading = _trace(task, work, odds[0], scores[level], leading)
            adapt(odds[level], leaders[level, : scores[level]], leading, work)
        for below in range(level):
            copy_moves(odds[below], odds[level], engine.MAX_MOVES)
            scores[below], iterations[below] = 0, 0


@kernel
def _trace(task: Task, work: _Work, odds: np.ndarray, given: int, choices: np.ndarray) -> tuple:
    """`_roll_out`, with as much room for the choices as it turns out to need."""
    rules = task.opening.length, task.opening.reach
    while True:
        if rules == (5, 3):  # 5T is quicker with its rules as constants.
            score = _roll_out(task, work, odds, given, choices, (5, 3))
        else:
            score = _roll_out(task, work, odds, given, choices, rules)
        if score >= 0:
            return score, choices
        choices = np.empty(2 * len(choices), np.uint16)


@inlined
def _roll_out(
    task: Task, work: _Work, odds: np.ndarray, given: int, choices: np.ndarray, rules: tuple
) -> int:
    """Play on from `given` moves of `work.game`. Returns the score, or -1 if `choices` is short.

    `choices` spares `adapt` a replay. It gets the number of lines that were ever legal, and those
    lines; then, from `_TURNS` on, the number of legal moves and their lines for each turn.
    """
    board, moves = work.board, work.moves
    running, game = work.values, work.game
    opening, playout = task.opening, task.counts.playouts
    length, reach = rules
    count = engine.restart(board, moves, opening.board, opening.moves)
    score = 0
    used = _TURNS
    met = 0
    kept = 0
    uniform = engine.random_bits(task.key, playout, 0) * 2.0**-32
    while count:
        if used + count >= len(choices):
            return -1
        for index in range(kept, count):
            met += 1
            choices[np.uint64(met)] = moves[np.uint64(index)] & LINE_MASK
        choices[np.uint64(used)], total = count, 0.0
        for index in range(count):
            line = moves[index] & LINE_MASK
            choices[np.uint64(used + 1 + index)] = line
            total += odds[np.uint64(line)]
            running[index] = total
        used += 1 + count
        chosen, mark = 0, uniform * total
        while running[np.uint64(chosen)] <= mark:
            chosen += 1
        move = game[np.uint64(score)] if score < given else moves[np.uint64(chosen)]
        game[np.uint64(score)] = move
        score += 1
        uniform = engine.random_bits(task.key, playout, score) * 2.0**-32
        kept, count = engine.play_and_list_new(board, moves, count, move, length, reach)
    choices[0] = met
    return score


@lean
def adapt(odds: np.ndarray, game: np.ndarray, choices: np.ndarray, work: _Work) -> None:
    """At each turn, add 1 to the played line's weight, and take from each line its probability."""
    exposure = work.exposure
    factors = work.values
    used = _TURNS
    for _ in game:
        first, used = used + 1, used + 1 + choices[np.uint64(used)]
        total = 0.0
        for index in range(first, used):
            total += odds[choices[np.uint64(index)]]
        share = 1.0 / total
        for index in range(first, used):
            exposure[choices[np.uint64(index)]] += share
    lines = choices[1 : 1 + choices[0]]
    for index in range(len(lines)):
        factors[index] = odds[lines[index]] * exposure[lines[index]]
        exposure[lines[index]] = 0.0
    for index in range(len(lines)):
        factors[index] = _decay(factors[index])
    for index in range(len(lines)):
        odds[lines[index]] = max(odds[lines[index]] * factors[index], _LEAST_ODDS)
    for move in game:
        odds[move & LINE_MASK] *= np.e


@lean
def _biased_odds(task: Task, work: _Work, odds: np.ndarray, count: int, path: np.ndarray) -> float:
    """Put exp(weight + beta * heuristic) for each legal move in `work.values`. Returns their sum.

    That is the generalised NRPA of T. Cazenave (2020).
    """
    moves, values = work.moves, work.values
    score_moves(task.scorer, task.opening, work.board, moves[:count], path, values)
    highest, total = -np.inf, 0.0
    for index in range(count):
        highest = max(highest, task.scorer.beta * values[index])
    for index in range(count):
        bias = np.exp(task.scorer.beta * values[index] - highest)
        values[index] = odds[moves[index] & LINE_MASK] * bias
        total += values[index]
    return total


@lean
def _biased_roll_out(task: Task, work: _Work, odds: np.ndarray) -> np.int64:
    board, moves = work.board, work.moves
    opening, game = task.opening, work.game
    count, score = engine.restart(board, moves, opening.board, opening.moves), np.int64(0)
    while count:
        uniform = engine.random_bits(task.key, task.counts.playouts, score) * 2.0**-32
        mark, chosen = uniform * _biased_odds(task, work, odds, count, game[:score]), 0
        while chosen < count - 1 and work.values[chosen] <= mark:
            mark -= work.values[chosen]
            chosen += 1
        game[score] = moves[chosen]
        count = engine.play(board, moves, count, game[score], opening.length, opening.reach)
        score += 1
    return score


@lean
def _biased_adapt(task: Task, work: _Work, odds: np.ndarray, game: np.ndarray) -> None:
    """`adapt` by a replay, since a line's bias differs from turn to turn."""
    board, moves = work.board, work.moves
    opening, exposure = task.opening, work.exposure
    count = engine.restart(board, moves, opening.board, opening.moves)
    for turn, move in enumerate(game):
        total = _biased_odds(task, work, odds, count, game[:turn])
        for index in range(count):
            exposure[moves[index] & LINE_MASK] += work.values[index] / total
        exposure[move & LINE_MASK] -= 1
        count = engine.play(board, moves, count, move, opening.length, opening.reach)
    for line in range(len(odds)):
        if exposure[line]:
            odds[line], exposure[line] = max(odds[line] * np.exp(-exposure[line]), _LEAST_ODDS), 0


@inlined
def _decay(x: float) -> float:
    """exp(-x) for x ≥ 0. Plain arithmetic vectorises, and rounds alike on every machine."""
    y = x * (1 / 64)
    rise = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120)))))
    for _ in range(6):
        rise *= rise
    return 1 / rise
