"""Nested rollout policy adaptation (Rosin, 2011), with its recursion kept in arrays. Internal.

Row i of each array belongs to level i + 1. `odds` holds exp(weight) for every line.
"""

import numpy as np

from .. import engine
from ..engine import LINE_MASK, Opening, inlined, kernel, lean
from . import tally

ITERATIONS = 100
_LEAST_ODDS = 1e-290  # So that the odds of a position's moves never add up to 0.


def new_state(level: int) -> tally.State:
    return tally.new_tally() | {
        "odds": np.ones((level, engine.MAX_MOVES)),
        "leaders": np.zeros((level, engine.MAX_SCORE), np.int32),  # Each level's best game,
        "scores": np.zeros(level, np.int64),  # its length,
        "iterations": np.zeros(level, np.int64),  # and how many games the level has been given.
    }


@kernel
def advance(
    opening: Opening,
    key: int,
    until: int,
    counts: np.ndarray,
    best: np.ndarray,
    odds: np.ndarray,
    leaders: np.ndarray,
    scores: np.ndarray,
    iterations: np.ndarray,
) -> None:
    game, top = np.empty(engine.MAX_SCORE, np.int32), len(odds) - 1
    work = (opening.board.copy(), np.empty(engine.MAX_MOVES, np.int32), np.empty(engine.MAX_MOVES))
    sums = (np.zeros(engine.MAX_MOVES), np.empty(engine.MAX_MOVES + 1, np.uint16), work[2])
    seen, leading = np.empty(4096, np.uint16), np.empty(4096, np.uint16)
    traced, stop = -1, False  # `leading` has the choices met by the leader of level `traced`.
    while counts[tally.PLAYOUTS] < until and not stop:
        score, seen = _trace(opening, work, odds[0], key, counts[tally.PLAYOUTS], game, 0, seen)
        stop = tally.count_playout(counts, best, game, score)
        if score >= scores[0]:
            scores[0], traced, seen, leading = score, 0, leading, seen
            tally.copy_moves(leaders[0], game, score)
        level = 0
        iterations[0] += 1
        while iterations[level] == ITERATIONS and level < top:
            level += 1
            iterations[level] += 1
            if scores[level - 1] >= scores[level]:
                scores[level] = scores[level - 1]
                tally.copy_moves(leaders[level], leaders[level - 1], scores[level])
        if iterations[level] == ITERATIONS:
            odds[top], scores[top], iterations[top] = 1.0, 0, 0
            counts[tally.PASSES] += 1
            stop = True
        else:
            if traced != level:
                leader, traced = leaders[level], level
                _, leading = _trace(opening, work, odds[0], key, 0, leader, scores[level], leading)
            adapt(odds[level], leaders[level], scores[level], leading, sums)
        for below in range(level):
            tally.copy_moves(odds[below], odds[level], engine.MAX_MOVES)
            scores[below], iterations[below] = 0, 0


@kernel
def _trace(
    opening: Opening,
    work: tuple[np.ndarray, ...],
    odds: np.ndarray,
    key: int,
    playout: int,
    game: np.ndarray,
    given: int,
    choices: np.ndarray,
) -> tuple[int, np.ndarray]:
    """`_roll_out`, with as much room for the choices as it turns out to need."""
    while True:
        score = _roll_out(opening, work, odds, key, playout, game, given, choices)
        if score >= 0:
            return score, choices
        choices = np.empty(2 * len(choices), np.uint16)


@lean
def _roll_out(
    opening: Opening,
    work: tuple[np.ndarray, ...],
    odds: np.ndarray,
    key: int,
    playout: int,
    game: np.ndarray,
    given: int,
    choices: np.ndarray,
) -> int:
    """Play the `given` moves of `game`, then by the odds. Returns the score.

    `choices` gets, for each turn, the number of legal moves and then their lines, so that `adapt`
    needs no replay. If they do not fit, the score is -1.
    """
    board, moves, running = work
    count, score, used = engine.restart(board, moves, opening.board, opening.moves), 0, 0
    while count:
        if used + count >= len(choices):
            return -1
        choices[np.uint64(used)] = count
        chance, total = engine.chance(key, playout, score) * 2.0**-32, 0.0
        for index in range(count):
            line = moves[index] & LINE_MASK
            choices[np.uint64(used + 1 + index)] = line
            total += odds[np.uint64(line)]
            running[index] = total
        used += 1 + count
        chosen, mark = 0, chance * total
        while running[np.uint64(chosen)] <= mark:
            chosen += 1
        move = game[np.uint64(score)] if score < given else moves[np.uint64(chosen)]
        game[np.uint64(score)] = move
        score += 1
        count = engine.play(board, moves, count, move, opening.length, opening.reach)
    return score


@lean
def adapt(
    odds: np.ndarray,
    game: np.ndarray,
    score: int,
    choices: np.ndarray,
    sums: tuple[np.ndarray, ...],
) -> None:
    """At each turn, add 1 to the played line's weight, and take from each line its probability."""
    exposure, lines, factors = sums  # exposure: the sum of 1 / total odds while a line is legal.
    used = met = 0
    for _ in range(score):
        first, used = used + 1, used + 1 + np.int64(choices[np.uint64(used)])
        total = 0.0
        for index in range(first, used):
            total += odds[choices[np.uint64(index)]]
        share = 1.0 / total
        for index in range(first, used):
            line = choices[np.uint64(index)]
            lines[np.uint64(met)] = line
            met += exposure[line] == 0
            exposure[line] += share
    for index in range(met):
        factors[index] = odds[lines[index]] * exposure[lines[index]]
        exposure[lines[index]] = 0.0
    for index in range(met):
        factors[index] = _decay(factors[index])
    for index in range(met):
        odds[lines[index]] = max(odds[lines[index]] * factors[index], _LEAST_ODDS)
    for turn in range(score):
        odds[game[turn] & LINE_MASK] *= np.e


@inlined
def _decay(x: float) -> float:
    """exp(-x) for x ≥ 0. Plain arithmetic vectorises, and rounds alike on every machine."""
    y = x * (1 / 64)
    rise = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120)))))
    for _ in range(6):
        rise *= rise
    return 1 / rise
