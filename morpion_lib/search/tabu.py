"""A search inside one family, with some of its best lines forbidden. Internal; see docs/search.md.

It is MAP-Elites (Mouret and Clune, 2015) with a niche for each line, whose elite is the longest
game that has that line. Each round forbids other lines, and so must climb by another way.
"""

import math
from typing import NamedTuple

import numpy as np

from ..core import engine
from ..core.engine import LINE_MASK
from ..core.kernels import kernel, lean
from . import breeding, repair
from .breeding import DEMOTED, OWN
from .peeling import draw
from .search_state import PLAYOUTS, SCORE, State, Task, copy_moves, count_playout

AFTER, ROUND = 20_000_000, 400_000
LONGEST = 256  # Past it, `repair` goes on alone.
_NICHES, _ARCHIVE_GAMES, _MOST_SEEDS, _FORBIDDEN_LINES = 2048, 4096, 300, 5
_ARCHIVE_WINDOW, _WINDOW, _OFFSPRING, _PICK_AMONG, _TIES_ONE_IN = 12, 25, 8, 4, 10
_SCORE_PENALTIES = np.cumprod(np.full(LONGEST + 1, math.e))
_LINE_CODES = np.random.PCG64(0).random_raw(LINE_MASK + 1)
_USED, _TOP, _PARENT_SCORE = range(3)  # The entries of `tally`.


class Elites(NamedTuple):
    """One round's games."""

    elites: np.ndarray  # [niche, turn]
    elite_scores: np.ndarray
    elite_visits: np.ndarray
    niches: np.ndarray  # [line] From 1 up; 0 for none yet.
    forbidden: np.ndarray  # [line]
    elite_parent: np.ndarray
    tally: np.ndarray


def new_state(patience: int, after: int, round_playouts: int) -> State:
    elites = Elites(
        np.zeros((_NICHES, LONGEST), np.int32),
        np.zeros(_NICHES, np.int32),
        np.zeros(_NICHES, np.int32),
        np.zeros(LINE_MASK + 1, np.int32),
        np.zeros(LINE_MASK + 1, np.uint8),
        np.zeros(LONGEST, np.int32),
        np.zeros(3, np.int64),
    )
    own = {
        "archive": np.zeros((_ARCHIVE_GAMES, LONGEST), np.int32),
        "archive_scores": np.zeros(_ARCHIVE_GAMES, np.int32),
        "schedule": np.array([after, round_playouts]),
    }
    return repair.new_state(patience) | elites._asdict() | own


def advance(
    task: Task,
    schedule: np.ndarray,
    archive: np.ndarray,
    archive_scores: np.ndarray,
    **state: np.ndarray,
) -> None:
    elites, seeds = Elites(*(state.pop(name) for name in Elites._fields)), np.zeros(0, np.int64)
    (after, length), playouts = schedule.tolist(), int(task.counts[PLAYOUTS])
    until = 0  # Both kernels are always called, so that any call compiles both.
    if task.counts[SCORE] > LONGEST:
        after = task.until
    elif after <= playouts < task.until:
        into_round = (playouts - after) % length
        until = min(task.until, playouts - into_round + length)
        if not into_round:
            _remember(task, elites, archive, archive_scores)
            for array in elites:
                array.fill(0)
            numbers = np.random.PCG64([task.key % 2**63, playouts]).random_raw(_FORBIDDEN_LINES)
            seeds = forbid(archive, archive_scores, elites.forbidden, numbers.tolist())
    repair.advance(task._replace(until=min(task.until, after)), **state)
    _climb(task._replace(until=until), elites, archive[seeds], archive_scores[seeds])


def _remember(task: Task, elites: Elites, archive: np.ndarray, scores: np.ndarray) -> None:
    """Keep the long games of the last round, each in the place that its set of lines hashes to."""
    best = task.counts[SCORE]
    for moves, score in [*zip(elites.elites, elites.elite_scores, strict=True), (task.best, best)]:
        if score >= max(1, best - _ARCHIVE_WINDOW):
            place = int(_LINE_CODES[moves[:score] & LINE_MASK].sum()) % len(archive)
            if score >= scores[place]:
                archive[place], scores[place] = 0, score
                archive[place, :score] = moves[:score]


def forbid(
    archive: np.ndarray, scores: np.ndarray, forbidden: np.ndarray, random_numbers: list[int]
) -> np.ndarray:
    """Forbid lines of the longest game left, one by one. Returns games that have none of them."""
    left = np.argsort(-scores, kind="stable")
    left = left[scores[left] >= max(1, scores.max() - _ARCHIVE_WINDOW)]
    for number in random_numbers:
        lines, is_move = archive[left] & LINE_MASK, np.arange(archive.shape[1]) < scores[left, None]
        own = lines[0, is_move[0]]
        avoidable = own[np.bincount(lines[is_move])[own] < len(left)]
        if len(avoidable):
            line = avoidable[number % len(avoidable)]
            forbidden[line], left = True, left[~((lines == line) & is_move).any(axis=1)]
    return left[:_MOST_SEEDS]


@kernel
def _climb(task: Task, elites: Elites, seeds: np.ndarray, seed_scores: np.ndarray) -> None:
    workspace, rng = breeding.new_workspace(task.scorer), np.zeros(1, np.int64)
    counts, tally, stop = task.counts, elites.tally, False
    for index in range(len(seeds)):
        _admit(elites, seeds[index, : seed_scores[index]], rng)
    for line in range(len(elites.forbidden)):
        if elites.forbidden[line]:
            workspace.ranks[line] = DEMOTED
    parent, dots = elites.elite_parent[: tally[_PARENT_SCORE]], np.zeros(engine.SIZE**2, np.uint8)
    repair.mark_parent(workspace, dots, parent, True)
    while counts[PLAYOUTS] < task.until and not stop:
        key, playout = task.key, counts[PLAYOUTS]
        rng[0] = engine.random_bits(key, playout, 0) << 31 ^ engine.random_bits(key, playout, 1)
        if playout % _OFFSPRING == 0 or not len(parent):
            repair.mark_parent(workspace, dots, parent, False)
            _pick_parent(elites, rng)
            parent = elites.elite_parent[: tally[_PARENT_SCORE]]
            repair.mark_parent(workspace, dots, parent, True)
        score = repair.breed(task.opening, workspace, parent, dots, rng)
        stop = count_playout(task, workspace.child, score)
        if tally[_TOP] - _WINDOW <= score <= LONGEST:
            is_new, is_allowed = False, True
            for move in workspace.child[:score]:
                is_new |= workspace.ranks[move & LINE_MASK] != OWN
                is_allowed &= not elites.forbidden[move & LINE_MASK]
            if is_new and is_allowed:
                _admit(elites, workspace.child[:score], rng)


@lean
def _pick_parent(elites: Elites, rng: np.ndarray) -> None:
    """Of a few elites, take the longest and least visited."""
    least, niche = np.inf, 0
    for _ in range(_PICK_AMONG):
        drawn = 1 + draw(rng, elites.tally[_USED])
        visits, below = 1.0 + elites.elite_visits[drawn], LONGEST - elites.elite_scores[drawn]
        cost = _SCORE_PENALTIES[below] * (visits * visits) * (visits * visits)
        if cost < least:
            least, niche = cost, drawn
    elites.elite_visits[niche] += 1
    elites.tally[_PARENT_SCORE] = elites.elite_scores[niche]
    copy_moves(elites.elite_parent, elites.elites[niche], elites.elite_scores[niche])


@lean
def _admit(elites: Elites, game: np.ndarray, rng: np.ndarray) -> None:
    """Offer a game to the niche of each of its lines. It wins some ties, so that elites drift."""
    score, tally = len(game), elites.tally
    tally[_TOP] = max(tally[_TOP], score)
    for move in game:
        if not elites.niches[move & LINE_MASK] and tally[_USED] + 1 < _NICHES:
            tally[_USED] += 1
            elites.niches[move & LINE_MASK] = tally[_USED]
        niche = elites.niches[move & LINE_MASK]
        lead = score - elites.elite_scores[niche]
        if niche and (lead > 0 or (lead == 0 and draw(rng, _TIES_ONE_IN) == 0)):
            elites.elite_visits[niche] *= lead == 0
            elites.elite_scores[niche] = score
            copy_moves(elites.elites[niche], game, score)
