"""Making a new game from an old one, by replaying it with a few lines ranked last."""

from typing import NamedTuple

import numpy as np

from ...core import engine
from ...core.engine import LINE_MASK, Opening
from ...core.kernels import inlined, kernel, lean
from ...heuristics.scoring import Scorer, score_moves

MOST_DEMOTED = 3
DEMOTED, OTHER, OWN = range(3)  # A line's rank.
_MOVE_BITS = 26


class Workspace(NamedTuple):
    """Working memory."""

    board: np.ndarray  # [row] The engine's.
    moves: np.ndarray  # [index] The legal moves.
    spare: np.ndarray  # [row] For `find_moves`.
    ranks: np.ndarray  # [line] DEMOTED, OTHER or OWN.
    child: np.ndarray  # [turn] The game being made.
    values: np.ndarray  # [index] The rating or the odds of each legal move.
    scorer: Scorer


@kernel
def new_workspace(scorer: Scorer) -> Workspace:
    return Workspace(
        np.empty(2 * engine.BLOCKED, np.int64),
        np.empty(engine.MAX_MOVES, np.int32),
        np.empty(engine.BLOCKED, np.int64),
        np.full(engine.MAX_MOVES, OTHER, np.uint8),
        np.empty(engine.MAX_SCORE, np.int32),
        np.empty(engine.MAX_MOVES),
        scorer,
    )


@inlined
def rank_parent(workspace: Workspace, parent: np.ndarray) -> None:
    """Put a parent's lines above all others."""
    for line in range(engine.MAX_MOVES):
        workspace.ranks[line] = OTHER
    rank_lines(workspace, parent, OWN)


@inlined
def rank_lines(workspace: Workspace, moves: np.ndarray, rank: int) -> None:
    for move in moves:
        workspace.ranks[move & LINE_MASK] = rank


@inlined
def shuffled(move: int, salt: int) -> int:
    """A hash whose high bits put moves in an order that is random, but the same at every turn."""
    return engine.wrapping_product(engine.wrapping_product(move, 0x2545F4914F6CDD1D) ^ salt, salt)


@inlined
def lay_parent(opening: Opening, workspace: Workspace, parent: np.ndarray) -> int:
    """Begin the child with the parent's moves, but for the demoted and all that need them.

    That part needs no list of legal moves, which makes it several times as fast.
    """
    board = workspace.board
    ranks = workspace.ranks
    child = workspace.child
    score = 0
    for row in range(len(board)):
        board[row] = opening.board[row]
    for move in parent:
        if ranks[move & LINE_MASK] != DEMOTED:
            child[np.uint64(score)] = move
            score += engine.lay(board, move, opening.length, opening.reach)
    return score


@lean
def replay(
    opening: Opening, workspace: Workspace, parent: np.ndarray, top_rank: int, salt: int
) -> int:
    """Always play the legal line of highest rank. `salt` orders lines of equal rank.

    Ranks above `top_rank` count as `top_rank` once the parent's own order has run out.
    """
    board, moves = workspace.board, workspace.moves
    length, reach = opening.length, opening.reach
    score = lay_parent(opening, workspace, parent)
    count = engine.find_moves(board, moves, workspace.spare, length)
    while count:
        favourite = 0
        for index in range(count):
            move = moves[index]
            rank = min(workspace.ranks[move & LINE_MASK], top_rank)
            tie_break = shuffled(move, salt) >> 44 & 0xFFFFF
            favourite = max(favourite, (rank << 20 | tie_break) << _MOVE_BITS | move)
        move = favourite & (1 << _MOVE_BITS) - 1
        if workspace.scorer.address and favourite >> _MOVE_BITS + 20 == OTHER:
            move = _by_heuristic(opening, workspace, count, score, salt)
        workspace.child[np.uint64(score)] = move
        score += 1
        count = engine.play(board, moves, count, move, length, reach)
    return score


@lean
def _by_heuristic(opening: Opening, workspace: Workspace, count: int, turn: int, salt: int) -> int:
    """Choose among the lines that are not demoted, by weighted play instead of at random."""
    moves, values = workspace.moves, workspace.values
    scorer = workspace.scorer
    score_moves(scorer, opening, workspace.board, moves[:count], workspace.child[:turn], values)
    for index in range(count):
        values[index] *= scorer.beta
        if workspace.ranks[moves[index] & LINE_MASK] == DEMOTED:
            values[index] = -np.inf
    return moves[engine.weighted_choice(values, count, 1.0, engine.random_bits(salt, 0, turn))]
