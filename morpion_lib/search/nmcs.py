"""Nested Monte-Carlo search (Cazenave, 2009), with its recursion kept in arrays. Internal.

Row i of each array belongs to level i. Level 0 plays at random. A higher level tries each legal
move with a search of the level below, then plays the next move of the best game that it has seen.
"""

import numpy as np

from .. import engine
from ..engine import Opening, kernel, lean
from . import tally

_DEPTH, _COUNT, _TRIED, _SCORE = range(4)  # The columns of `frames`.


def new_state(level: int) -> tally.State:
    return tally.new_tally() | {
        "boards": np.zeros((level + 1, 2 * engine.BLOCKED), np.int64),
        "moves": np.zeros((level + 1, engine.MAX_MOVES), np.int32),
        "leaders": np.zeros((level + 1, engine.MAX_SCORE), np.int32),  # Each level's best game.
        # Moves played, legal moves, how many of those are tried, and the leader's length.
        "frames": np.zeros((level + 1, 4), np.int64),
        "game": np.zeros(engine.MAX_SCORE, np.int32),
        "active": np.full(1, level + 1),  # The level at work; above the top between passes.
    }


@kernel
def advance(
    opening: Opening,
    key: int,
    until: int,
    counts: np.ndarray,
    best: np.ndarray,
    boards: np.ndarray,
    moves: np.ndarray,
    leaders: np.ndarray,
    frames: np.ndarray,
    game: np.ndarray,
    active: np.ndarray,
) -> None:
    level, top, stop = active[0], len(frames) - 1, False
    while counts[tally.PLAYOUTS] < until and not stop:
        if level > top:
            level = top
            frames[top] = 0
            frames[top, _COUNT] = engine.restart(
                boards[top], moves[top], opening.board, opening.moves
            )
        while level and frames[level, _COUNT]:
            move, legal = moves[level, frames[level, _TRIED]], moves[level, : frames[level, _COUNT]]
            level -= 1
            frames[level, _COUNT] = engine.restart(
                boards[level], moves[level], boards[level + 1], legal
            )
            frames[level, _DEPTH], frames[level, _SCORE] = frames[level + 1, _DEPTH], 0
            _step(opening, boards[level], moves[level], frames[level], game, move)

        playout = counts[tally.PLAYOUTS]
        score = _finish(opening, boards[level], moves[level], frames[level], game, key, playout)
        stop, found = tally.count_playout(counts, best, game, score), game

        level += 1
        while level <= top:
            frame = frames[level]
            if score > frame[_SCORE]:
                frame[_SCORE] = score
                tally.copy_moves(leaders[level], found, score)
            frame[_TRIED] += 1
            if frame[_TRIED] == frame[_COUNT]:
                move = leaders[level, frame[_DEPTH]]
                _step(opening, boards[level], moves[level], frame, game, move)
            if frame[_COUNT]:
                break
            score, found = frame[_SCORE], leaders[level]
            level += 1
        if level > top:
            counts[tally.PASSES] += 1
            stop = True
    active[0] = level


@lean
def _step(
    opening: Opening,
    board: np.ndarray,
    moves: np.ndarray,
    frame: np.ndarray,
    game: np.ndarray,
    move: int,
) -> None:
    game[frame[_DEPTH]] = move
    frame[_COUNT] = engine.play(board, moves, frame[_COUNT], move, opening.length, opening.reach)
    frame[_DEPTH] += 1
    frame[_TRIED] = 0


@lean
def _finish(
    opening: Opening,
    board: np.ndarray,
    moves: np.ndarray,
    frame: np.ndarray,
    game: np.ndarray,
    key: int,
    playout: int,
) -> int:
    count, score = frame[_COUNT], frame[_DEPTH]
    chance = engine.chance(key, playout, score)
    while count:
        move = moves[np.uint64(engine.pick(chance, count))]
        game[np.uint64(score)] = move
        score += 1
        chance = engine.chance(key, playout, score)  # Early, to overlap with `play`.
        count = engine.play(board, moves, count, move, opening.length, opening.reach)
    return score
