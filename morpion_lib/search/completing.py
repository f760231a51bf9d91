"""A pool's child, completed by a learned policy. Internal; see docs/search.md."""

from typing import NamedTuple

import numpy as np

from ..core import engine
from ..core.engine import LINE_MASK, Opening
from ..core.kernels import inlined, kernel, lean
from ..heuristics.scoring import Scorer
from ..value import features
from ..value.features import FEATURES, Parent
from . import breeding, pool
from .breeding import DEMOTED, OWN, Workspace
from .peeling import draw
from .pool import OFFSPRING_LEFT, PARENT_SCORE, TOP, Pool

OFFSPRING, MOST_DEMOTED = 4, 3
DEMOTED_ODDS = 1e-3


class Breeder(NamedTuple):
    """The policy, and working memory."""

    odds: np.ndarray
    workspace: Workspace
    marks: Parent
    found: np.ndarray  # The features of one move.
    demoted: np.ndarray
    rng: np.ndarray


@kernel
def new_breeder(odds: np.ndarray, scorer: Scorer, games: Pool) -> Breeder:
    found, demoted = np.empty(FEATURES, np.uint32), np.empty(MOST_DEMOTED, np.int32)
    workspace, marks = breeding.new_workspace(scorer), features.new_parent()
    parent = games.parent[: games.clock[PARENT_SCORE]]
    breeding.rank_parent(workspace, parent, True)
    features.mark_game(marks, parent)
    return Breeder(odds, workspace, marks, found, demoted, np.zeros(1, np.int64))


@lean
def next_parent(breeder: Breeder, games: Pool, window: int, key: int, playout: int) -> int:
    """Pick a new parent if the last has had its share of children. Returns the parent's score."""
    clock, workspace = games.clock, breeder.workspace
    if clock[TOP] and not clock[OFFSPRING_LEFT]:
        breeding.rank_parent(workspace, games.parent[: clock[PARENT_SCORE]], False)
        pool.pick_parent(games, window, 1.0, key, playout)
        parent, clock[OFFSPRING_LEFT] = games.parent[: clock[PARENT_SCORE]], OFFSPRING
        breeding.rank_parent(workspace, parent, True)
        features.mark_game(breeder.marks, parent)
    clock[OFFSPRING_LEFT] = max(0, clock[OFFSPRING_LEFT] - 1)
    return clock[PARENT_SCORE]


@lean
def breed(
    opening: Opening,
    breeder: Breeder,
    parent: np.ndarray,
    key: int,
    playout: int,
    reward: float,
    gradient: np.ndarray,
) -> tuple[int, int]:
    """Leave a child in the workspace. Returns its score, and how many moves it first lost.

    `gradient` gains `reward` times that of the log-probability of the policy's choices.
    """
    board, moves, spare, ranks, child, _, _ = breeder.workspace
    rng, length, reach = breeder.rng, opening.length, opening.reach
    rng[0] = engine.random_bits(key, playout, 0) << 31 ^ engine.random_bits(key, playout, 1)
    demoted = breeder.demoted[: min(len(parent), 1 + draw(rng, MOST_DEMOTED))]
    for index in range(len(demoted)):
        demoted[index] = parent[draw(rng, len(parent))]
        ranks[demoted[index] & LINE_MASK] = DEMOTED
        features.mark_line(breeder.marks, demoted[index], False)
    score = kept = breeding.lay_parent(opening, breeder.workspace, parent)
    count, choices = engine.find_moves(board, moves, spare, length), 0
    while count:
        move = 0
        for index in range(count):
            move = max(move, moves[index] * (ranks[moves[index] & LINE_MASK] == OWN))
        if not move:
            missing = min(15, max(0, len(parent) - score + 3) >> 2)
            stage, choices = min(choices, 7) << 4 | missing, choices + 1
            move = (
                moves[0] if count == 1 else _choose(breeder, count, reach, stage, reward, gradient)
            )
        child[np.uint64(score)] = move
        score, count = score + 1, engine.play(board, moves, count, move, length, reach)
    for move in demoted:
        ranks[move & LINE_MASK] = OWN
        features.mark_line(breeder.marks, move, True)
    return score, len(parent) - kept


@inlined
def _choose(
    breeder: Breeder, count: int, reach: int, stage: int, reward: float, gradient: np.ndarray
) -> int:
    board, moves, _, ranks, _, odds, _ = breeder.workspace
    found, total = breeder.found, 0.0
    for index in range(count):
        features.find_features(board, breeder.marks, moves[index], reach, stage, found)
        product = DEMOTED_ODDS if ranks[moves[index] & LINE_MASK] == DEMOTED else 1.0
        for feature in range(FEATURES):
            product *= breeder.odds[found[feature]]
        odds[index], total = product, total + product
    choice, left = 0, draw(breeder.rng, 1 << 30) * 2.0**-30 * total
    while choice < count - 1 and left >= odds[choice]:
        choice, left = choice + 1, left - odds[choice]
    if reward:
        _add_gradient(breeder, count, reach, stage, choice, reward, total, gradient)
    return moves[choice]


@lean
def _add_gradient(
    breeder: Breeder,
    count: int,
    reach: int,
    stage: int,
    choice: int,
    reward: float,
    total: float,
    gradient: np.ndarray,
) -> None:
    board, moves, _, _, _, odds, _ = breeder.workspace
    for index in range(count):
        features.find_features(board, breeder.marks, moves[index], reach, stage, breeder.found)
        for feature in breeder.found:
            gradient[feature] += reward * ((index == choice) - odds[index] / total)
