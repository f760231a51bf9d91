"""Nested Monte-Carlo search (Cazenave, 2009), with its recursion kept in arrays. Internal.

Row i of each array belongs to level i. Level 0 plays at random, or by a heuristic. A higher level
tries each legal move with a search of the level below, then plays the next move of the best game
that it has seen.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core import engine
from ..core.kernels import kernel, lean
from ..heuristics.scoring import score_moves
from .search_state import (
    PASSES,
    PLAYOUTS,
    Level,
    Method,
    Scratch,
    State,
    Task,
    arrays_in,
    as_state,
    copy_moves,
    count_playout,
)

_DEPTH, _COUNT, _TRIED, _SCORE = range(4)  # The columns of `frames`.


class _Levels(NamedTuple):
    boards: np.ndarray
    moves: np.ndarray
    leaders: np.ndarray  # Each level's best game.
    frames: np.ndarray  # Moves played, legal moves, how many are tried, and the leader's length.
    game: np.ndarray
    active: np.ndarray  # [1] The level at work; above the top between passes.


@dataclass
class Nmcs(Method):
    level: Level = 3

    def new_state(self) -> State:
        rows = self.level + 1
        levels = _Levels(
            boards=np.zeros((rows, 2 * engine.BLOCKED), np.int64),
            moves=np.zeros((rows, engine.MAX_MOVES), np.int32),
            leaders=np.zeros((rows, engine.MAX_SCORE), np.int32),
            frames=np.zeros((rows, 4), np.int64),
            game=np.zeros(engine.MAX_SCORE, np.int32),
            active=np.full(1, rows),
        )
        return super().new_state() | as_state(levels)

    def advance(self, task: Task, state: State, _scratch: Scratch) -> None:
        _search(task, arrays_in(state, _Levels))


@kernel
def _search(task: Task, levels: _Levels) -> None:
    boards, moves, leaders, frames, game, active = levels
    opening, counts = task.opening, task.counts
    values = np.empty(engine.MAX_MOVES)
    level = active[0]
    top = len(frames) - 1
    stop = False
    while counts[PLAYOUTS] < task.until and not stop:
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
            _step(task, levels, level, move)

        score = _finish(task, levels, level, values)
        stop, found = count_playout(task, game, score), game

        level += 1
        while level <= top:
            frame = frames[level]
            if score > frame[_SCORE]:
                frame[_SCORE] = score
                copy_moves(leaders[level], found, score)
            frame[_TRIED] += 1
            if frame[_TRIED] == frame[_COUNT]:
                _step(task, levels, level, leaders[level, frame[_DEPTH]])
            if frame[_COUNT]:
                break
            score, found = frame[_SCORE], leaders[level]
            level += 1
        if level > top:
            counts[PASSES] += 1
            stop = True
    active[0] = level


@lean
def _step(task: Task, levels: _Levels, level: int, move: int) -> None:
    board, moves = levels.boards[level], levels.moves[level]
    frame = levels.frames[level]
    levels.game[frame[_DEPTH]] = move
    length, reach = task.opening.length, task.opening.reach
    frame[_COUNT] = engine.play(board, moves, frame[_COUNT], move, length, reach)
    frame[_DEPTH] += 1
    frame[_TRIED] = 0


@lean
def _finish(task: Task, levels: _Levels, level: int, values: np.ndarray) -> int:
    board, moves = levels.boards[level], levels.moves[level]
    opening, game = task.opening, levels.game
    playout = task.counts[PLAYOUTS]
    count, score = levels.frames[level, _COUNT], levels.frames[level, _DEPTH]
    bits = engine.random_bits(task.key, playout, score)
    while count:
        choice = engine.pick(bits, count)
        if task.scorer.address:
            score_moves(task.scorer, opening, board, moves[:count], game[:score], values)
            choice = engine.weighted_choice(values, count, task.scorer.beta, bits)
        move = moves[np.uint64(choice)]
        game[np.uint64(score)] = move
        score += 1
        bits = engine.random_bits(task.key, playout, score)  # Early, to overlap with `play`.
        count = engine.play(board, moves, count, move, opening.length, opening.reach)
    return score
