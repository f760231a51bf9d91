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
    Level,
    Method,
    Scratch,
    State,
    Task,
    arrays_in,
    as_state,
    copy_moves,
    count_playout,
    new_records,
)


class _Levels(NamedTuple):
    boards: np.ndarray  # [level, row] The position that each level has reached.
    moves: np.ndarray  # [level, index] Its legal moves.
    leaders: np.ndarray  # [level, turn] Its best game.
    frames: np.ndarray  # [level] Records: moves played, legal and tried, and the leader's score.
    game: np.ndarray  # [turn] The playout under way.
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
            frames=new_records(rows, "depth", "legal", "tried", "score"),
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
    while counts.playouts < task.until and not stop:
        if level > top:
            level = top
            frames[top].depth = frames[top].tried = frames[top].score = 0
            frames[top].legal = engine.restart(
                boards[top], moves[top], opening.board, opening.moves
            )
        while level and frames[level].legal:
            move, legal = moves[level, frames[level].tried], moves[level, : frames[level].legal]
            level -= 1
            frames[level].legal = engine.restart(
                boards[level], moves[level], boards[level + 1], legal
            )
            frames[level].depth, frames[level].score = frames[level + 1].depth, 0
            _step(task, levels, level, move)

        score = _finish(task, levels, level, values)
        stop, found = count_playout(task, game, score), game

        level += 1
        while level <= top:
            frame = frames[level]
            if score > frame.score:
                frame.score = score
                copy_moves(leaders[level], found, score)
            frame.tried += 1
            if frame.tried == frame.legal:
                _step(task, levels, level, leaders[level, frame.depth])
            if frame.legal:
                break
            score, found = frame.score, leaders[level]
            level += 1
        if level > top:
            counts.passes += 1
            stop = True
    active[0] = level


@lean
def _step(task: Task, levels: _Levels, level: int, move: int) -> None:
    board, moves = levels.boards[level], levels.moves[level]
    frame = levels.frames[level]
    levels.game[frame.depth] = move
    length, reach = task.opening.length, task.opening.reach
    frame.legal = engine.play(board, moves, frame.legal, move, length, reach)
    frame.depth += 1
    frame.tried = 0


@lean
def _finish(task: Task, levels: _Levels, level: int, values: np.ndarray) -> int:
    board, moves = levels.boards[level], levels.moves[level]
    opening, game = task.opening, levels.game
    playout = task.counts.playouts
    count, score = levels.frames[level].legal, levels.frames[level].depth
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
