"""A population search over games told apart by their dots. Internal; see docs/search.md.

The pool has a bucket for each of the top scores: score s is in bucket s % BUCKETS. The buckets
below the window are the archive, and are left alone until the window reopens.
"""

import math
from typing import NamedTuple

import numpy as np

from ..core import engine
from ..core.kernels import inlined, kernel, lean
from . import breeding, nrpa
from .search_state import PLAYOUTS, State, Task, copy_moves, count_playout, new_search_state

NARROWEST, WIDEST = 10, 25
WINDOW_PLAYOUTS = 100_000  # The window narrows over this many, then reopens.
BUCKETS = WIDEST + 1
BUCKET_GAMES = 256
OFFSPRING = 16  # Children for each pick of a parent.
PATIENCE = 10_000_000
MAX_NRPA_PLAYOUTS = 10**7

_MOVES_A_GAME = 192  # A bucket of longer games holds fewer.
_PICK_AMONG, _EVICT_AMONG = 24, 4
_PICK_DRAWS = breeding.FIRST_FREE_DRAW
_EVICT_DRAWS = _PICK_DRAWS + _PICK_AMONG
_FAMILY_STEPS = 4  # Families are squares this many to a cell's side.
_PAST_VISITS = 1 << 20
_DOT_CODES = np.random.PCG64(0).random_raw(engine.SIZE**2).view(np.int64)
_SCORE_PENALTIES = np.cumprod(np.full(BUCKETS, math.e))
TOP, STARTED_AT, LAST_GAIN, PARENT_SCORE, OFFSPRING_LEFT = range(5)  # The entries of `clock`.


class Pool(NamedTuple):
    games: np.ndarray  # [bucket, slot * score + turn]
    sizes: np.ndarray  # [bucket]
    dots: np.ndarray  # [bucket, slot] A hash of the set of dots.
    visits: np.ndarray  # [bucket, slot] How often the game was a parent.
    families: np.ndarray  # [bucket, slot] Where the centre of mass of its dots is.
    family_visits: np.ndarray  # [family]
    past_visits: np.ndarray  # [dots % _PAST_VISITS] So that an evicted game does not return as new.
    clock: np.ndarray
    parent: np.ndarray


def new_state(
    patience: int,
    by_family: bool,
    refill: float,
    nrpa_playouts: int,
    bucket_games: int = BUCKET_GAMES,
) -> State:
    shape = (BUCKETS, bucket_games)
    pool = Pool(
        games=np.zeros((BUCKETS, bucket_games * _MOVES_A_GAME), np.int32),
        sizes=np.zeros(BUCKETS, np.int64),
        dots=np.zeros(shape, np.int64),
        visits=np.zeros(shape, np.int64),
        families=np.zeros(shape, np.uint16),
        family_visits=np.zeros((engine.SIZE * _FAMILY_STEPS) ** 2, np.float32),
        past_visits=np.zeros(_PAST_VISITS, np.uint8),
        clock=np.zeros(5, np.int64),
        parent=np.zeros(engine.MAX_SCORE, np.int32),
    )
    options = {"options": np.array([patience, by_family, refill, nrpa_playouts], float)}
    return (nrpa.new_state(4) if nrpa_playouts else new_search_state()) | pool._asdict() | options


def pool_in(state: State) -> Pool:
    return Pool(*(state[name] for name in Pool._fields))


def has_restarted(pool: Pool) -> bool:
    return bool(pool.clock[STARTED_AT])


def advance(task: Task, options: np.ndarray, **state: np.ndarray) -> None:
    pool = Pool(*(state.pop(name) for name in Pool._fields))
    patience, by_family, refill, nrpa_playouts = options.tolist()
    seeded_at = int(pool.clock[STARTED_AT] + nrpa_playouts)
    if nrpa_playouts:  # Even with nothing to do, so that any call compiles all that others need.
        is_seeding = task.counts[PLAYOUTS] < seeded_at
        nrpa.advance(task._replace(until=min(task.until, seeded_at)), **state)
        if is_seeding and task.counts[PLAYOUTS] == seeded_at:
            level = state["scores"].argmax()
            pool.parent[:] = state["leaders"][level]
            pool.clock[PARENT_SCORE] = state["scores"][level]
            state["odds"][:], state["scores"][:], state["iterations"][:] = 1, 0, 0
        task = task._replace(until=0 if is_seeding else task.until)
    _evolve(task, pool, int(patience), by_family, refill)


@kernel
def _evolve(task: Task, pool: Pool, patience: int, by_family: float, refill: float) -> None:
    opening, key, counts = task.opening, task.key, task.counts
    workspace, clock, stop = breeding.new_workspace(task.scorer), pool.clock, False
    parent = pool.parent[: clock[PARENT_SCORE]]
    breeding.rank_parent(workspace, parent, True)
    while counts[PLAYOUTS] < task.until and not stop:
        playout = counts[PLAYOUTS]
        window = window_at(pool, playout)
        if len(parent) and not clock[TOP]:  # NRPA's game.
            admit(pool, parent, key, playout)
        if clock[TOP] and not clock[OFFSPRING_LEFT]:
            breeding.rank_parent(workspace, parent, False)
            pick_parent(pool, window, by_family, key, playout)
            parent = pool.parent[: clock[PARENT_SCORE]]
            breeding.rank_parent(workspace, parent, True)
        score = breeding.breed(opening, workspace, parent, key, playout, refill)
        clock[OFFSPRING_LEFT] = max(0, clock[OFFSPRING_LEFT] - 1)
        stop = count_playout(task, workspace.child, score)
        if score >= clock[TOP] - window:
            admit(pool, workspace.child[:score], key, playout)
        if patience and playout - clock[LAST_GAIN] >= patience:
            empty(pool, playout)
            stop = True


@inlined
def window_at(pool: Pool, playout: int) -> int:
    """How far below the best a parent or a child may be."""
    phase = (playout - pool.clock[STARTED_AT]) % WINDOW_PLAYOUTS
    return WIDEST - (WIDEST - NARROWEST + 1) * phase // WINDOW_PLAYOUTS


@inlined
def hash_of_dots(game: np.ndarray) -> int:
    dots = 0
    for move in game:
        dots ^= _DOT_CODES[move >> 14]
    return dots


@lean
def empty(pool: Pool, playout: int) -> None:
    """Start again, after this playout."""
    pool.sizes[:], pool.family_visits[:], pool.past_visits[:], pool.clock[:] = 0, 0, 0, 0
    pool.clock[STARTED_AT] = playout + 1


@inlined
def _visit_penalty(pool: Pool, bucket: int, slot: int) -> float:
    own = 1.0 + pool.visits[bucket, slot]
    family = 1.0 + pool.family_visits[pool.families[bucket, slot]]
    return own * own * own * (family * family) * (family * family)


@lean
def pick_parent(pool: Pool, window: int, by_family: float, key: int, playout: int) -> None:
    """Of a few games drawn from the window, take the longest and least visited."""
    top, least, score, slot = pool.clock[TOP], np.inf, 0, 0
    for draw in range(_PICK_AMONG):
        bits = engine.random_bits(key, playout, _PICK_DRAWS + draw)
        below = engine.pick(bits, window + 1)
        if not pool.sizes[(top - below) % BUCKETS]:
            below = 0
        bucket = (top - below) % BUCKETS
        drawn = engine.pick((bits & 0xFFFF) << 16, pool.sizes[bucket])
        cost = _SCORE_PENALTIES[below] * _visit_penalty(pool, bucket, drawn)
        if cost < least:
            least, score, slot = cost, top - below, drawn
    bucket = score % BUCKETS
    pool.visits[bucket, slot] += 1
    pool.past_visits[pool.dots[bucket, slot] % _PAST_VISITS] = min(255, pool.visits[bucket, slot])
    pool.family_visits[pool.families[bucket, slot]] += by_family
    copy_moves(pool.parent, pool.games[bucket, slot * score :], score)
    pool.clock[PARENT_SCORE], pool.clock[OFFSPRING_LEFT] = score, OFFSPRING


@lean
def offer(pool: Pool, game: np.ndarray, key: int, playout: int) -> None:
    """Store a game from elsewhere, unless it is too short for any bucket."""
    if len(game) and len(game) >= pool.clock[TOP] - WIDEST:
        admit(pool, game, key, playout)


@lean
def admit(pool: Pool, game: np.ndarray, key: int, playout: int) -> None:
    """Store a game. It replaces any with the same dots, so that their lines keep changing."""
    score, dots, across, down = len(game), 0, 0, 0
    while pool.clock[TOP] < score:
        pool.clock[TOP] += 1
        pool.clock[LAST_GAIN], pool.sizes[pool.clock[TOP] % BUCKETS] = playout, 0
    for move in game:
        x, y, _, _ = engine.unpack(move)
        dots, across, down = dots ^ _DOT_CODES[y << 6 | x], across + x, down + y
    bucket, slot = score % BUCKETS, -1
    size = pool.sizes[bucket]
    for other in range(size):
        slot = max(slot, other if pool.dots[bucket, other] == dots else -1)
    if slot < 0:
        if size < min(pool.dots.shape[1], pool.games.shape[1] // score):
            slot, pool.sizes[bucket] = size, size + 1
        else:
            most = 0.0
            for draw in range(_EVICT_AMONG):
                drawn = engine.pick(engine.random_bits(key, playout, _EVICT_DRAWS + draw), size)
                penalty = _visit_penalty(pool, bucket, drawn)
                if penalty > most:
                    most, slot = penalty, drawn
        column, row = across * _FAMILY_STEPS // score, down * _FAMILY_STEPS // score
        pool.families[bucket, slot] = row * engine.SIZE * _FAMILY_STEPS + column
        pool.dots[bucket, slot], pool.visits[bucket, slot] = (
            dots,
            pool.past_visits[dots % _PAST_VISITS],
        )
    copy_moves(pool.games[bucket, slot * score :], game, score)
