"""Children whose new moves are drawn by a learned policy, which may learn from them."""

from typing import NamedTuple

import numpy as np

from ...core import engine
from ...core.engine import LINE_MASK
from ...core.kernels import inlined, kernel, lean
from ...value import features
from ...value.features import FEATURES, Parent
from ..search_state import Task, draw, seed_rng
from . import replay
from .pool import Pool, hash_of_dots
from .replay import DEMOTED, MOST_DEMOTED, OWN

OFFSPRING, BUCKET_GAMES = 4, 64
DEMOTED_ODDS = 1e-3
_SMALLEST_REWARD = 0.005


class Policy(NamedTuple):
    """Its odds. The rest is for training, as `PolicyRecipe` describes."""

    odds: np.ndarray  # [feature] The exponential of its weight.
    gradient: np.ndarray = np.zeros(0, np.float32)  # [feature]
    seen: np.ndarray = np.zeros(0, np.bool_)  # [hash of dots] Empty if it is not learning.
    temperature: float = 0.0
    deepest: int = 0


class Workspace(NamedTuple):
    policy: Policy
    replay: replay.Workspace
    child: np.ndarray  # [turn] The game being made.
    marks: Parent
    found: np.ndarray  # [FEATURES] Those of one move.
    demoted: np.ndarray  # [MOST_DEMOTED] The parent's moves that this child is to lose.
    rng: np.ndarray  # [1] The state of `draw`.


@kernel
def new_workspace(task: Task, policy: Policy) -> Workspace:
    found, demoted = np.empty(FEATURES, np.uint32), np.empty(MOST_DEMOTED, np.int32)
    work, marks = replay.new_workspace(task.scorer), features.new_parent()
    return Workspace(policy, work, work.child, marks, found, demoted, np.zeros(1, np.int64))


@inlined
def mark(work: Workspace, parent: np.ndarray) -> None:
    replay.rank_parent(work.replay, parent)
    features.mark_game(work.marks, parent)


@inlined
def make_child(task: Task, work: Workspace, pool: Pool, shortest: int) -> int:
    """In training, a child with new dots is bred again, for its gradient."""
    policy, parent = work.policy, pool.parent[: pool.clock.parent_score]
    score, lost = breed(task, work, parent, 0.0)
    if len(policy.seen) and score >= shortest:
        dots = hash_of_dots(work.child[:score]) % len(policy.seen)
        reward = np.exp(min(score - pool.clock.top, 2) / policy.temperature)
        reward = reward * 2 * min(lost, policy.deepest) / policy.deepest
        if not policy.seen[dots] and reward > _SMALLEST_REWARD:
            breed(task, work, parent, reward)
        policy.seen[dots] = True
    return score


@lean
def breed(task: Task, work: Workspace, parent: np.ndarray, reward: float) -> tuple[int, int]:
    """Returns the child's score, and how many moves it first lost.

    The gradient gains `reward` times that of the log-probability of the policy's choices.
    """
    board, moves = work.replay.board, work.replay.moves
    ranks, child = work.replay.ranks, work.child
    opening, rng = task.opening, work.rng
    length, reach = opening.length, opening.reach
    seed_rng(rng, task.key, task.counts.playouts, 0)
    demoted = work.demoted[: min(len(parent), 1 + draw(rng, MOST_DEMOTED))]
    for index in range(len(demoted)):
        demoted[index] = parent[draw(rng, len(parent))]
        ranks[demoted[index] & LINE_MASK] = DEMOTED
        features.mark_line(work.marks, demoted[index], False)
    score = kept = replay.lay_parent(opening, work.replay, parent)
    count, choices = engine.find_moves(board, moves, work.replay.spare, length), 0
    while count:
        move = 0
        for index in range(count):
            move = max(move, moves[index] * (ranks[moves[index] & LINE_MASK] == OWN))
        if not move:
            missing = min(15, max(0, len(parent) - score + 3) >> 2)
            stage = min(choices, 7) << 4 | missing
            choices += 1
            move = moves[0] if count == 1 else _choose(work, count, reach, stage, reward)
        child[np.uint64(score)] = move
        count = engine.play(board, moves, count, move, length, reach)
        score += 1
    for move in demoted:
        ranks[move & LINE_MASK] = OWN
        features.mark_line(work.marks, move, True)
    return score, len(parent) - kept


@inlined
def _choose(work: Workspace, count: int, reach: int, stage: int, reward: float) -> int:
    board = work.replay.board
    moves = work.replay.moves
    ranks = work.replay.ranks
    values = work.replay.values
    found, total = work.found, 0.0
    for index in range(count):
        features.find_features(board, work.marks, moves[index], reach, stage, found)
        product = DEMOTED_ODDS if ranks[moves[index] & LINE_MASK] == DEMOTED else 1.0
        for feature in range(FEATURES):
            product *= work.policy.odds[found[feature]]
        values[index] = product
        total += product
    choice, left = 0, draw(work.rng, 1 << 30) * 2.0**-30 * total
    while choice < count - 1 and left >= values[choice]:
        left -= values[choice]
        choice += 1
    if reward:
        for index in range(count):
            features.find_features(board, work.marks, moves[index], reach, stage, found)
            for feature in found:
                work.policy.gradient[feature] += reward * (
                    (index == choice) - values[index] / total
                )
    return moves[choice]
