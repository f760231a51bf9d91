"""A population of games, told apart by their dots.

The pool has a bucket for each of the top scores: score s is in bucket s % BUCKETS. The buckets
below the window are the archive, and are left alone until the window reopens.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ...core import engine
from ...core.engine import CELL_SHIFT
from ...core.kernels import inlined, lean
from ..search_state import copy_moves, new_record

WIDEST = 25
BUCKETS = WIDEST + 1

_STALL = 200_000  # Playouts with no gain, after which a pool may search more widely.
_MOVES_A_GAME = 192  # A bucket of longer games holds fewer.
_PICK_AMONG, _EVICT_AMONG = 24, 4
_PICK_DRAWS = 7  # A playout's earlier random numbers make its child.
_EVICT_DRAWS = _PICK_DRAWS + _PICK_AMONG
_NICHE_STEPS = 4  # Niches are squares this many to a cell's side.
_PAST_VISITS = 1 << 20
_DOT_CODES = np.random.PCG64(0).random_raw(engine.SIZE**2).view(np.int64)
_SCORE_PENALTIES = np.cumprod(np.full(BUCKETS, math.e))


class Pool(NamedTuple):
    games: np.ndarray  # [bucket, slot * score + turn]
    sizes: np.ndarray  # [bucket]
    dots: np.ndarray  # [bucket, slot] A hash of the set of dots.
    visits: np.ndarray  # [bucket, slot] How often the game was a parent.
    niches: np.ndarray  # [bucket, slot] Where the centre of mass of its dots is.
    niche_visits: np.ndarray  # [niche]
    past_visits: np.ndarray  # [dots % _PAST_VISITS] So that an evicted game does not return as new.
    clock: Any  # A record: see `new_pool`. `top` is the best score, and times are playouts.
    parent: np.ndarray  # [turn] The game that is having children now.


def new_pool(bucket_games: int) -> Pool:
    shape = (BUCKETS, bucket_games)
    return Pool(
        games=np.zeros((BUCKETS, bucket_games * _MOVES_A_GAME), np.int32),
        sizes=np.zeros(BUCKETS, np.int64),
        dots=np.zeros(shape, np.int64),
        visits=np.zeros(shape, np.int64),
        niches=np.zeros(shape, np.uint16),
        niche_visits=np.zeros((engine.SIZE * _NICHE_STEPS) ** 2, np.float32),
        past_visits=np.zeros(_PAST_VISITS, np.uint8),
        clock=new_record("top", "started_at", "last_gain", "parent_score", "offspring_left"),
        parent=np.zeros(engine.MAX_SCORE, np.int32),
    )


def longest(pool: Pool) -> np.ndarray:
    top = pool.clock.top
    return pool.games[top % BUCKETS, :top].copy()


def empty(pool: Pool, playout: int) -> None:
    """Start again at this playout."""
    for array in (pool.sizes, pool.niche_visits, pool.past_visits, pool.clock.base):
        array[:] = 0
    pool.clock.started_at = playout


@inlined
def is_stalled(pool: Pool, playout: int) -> bool:
    return pool.clock.top > 0 and playout - pool.clock.last_gain > _STALL


@inlined
def hash_of_dots(game: np.ndarray) -> int:
    dots = 0
    for move in game:
        dots ^= _DOT_CODES[move >> CELL_SHIFT]
    return dots


@inlined
def _visit_penalty(pool: Pool, bucket: int, slot: int) -> float:
    own = 1.0 + pool.visits[bucket, slot]
    niche = 1.0 + pool.niche_visits[pool.niches[bucket, slot]]
    return own * own * own * (niche * niche) * (niche * niche)


@lean
def pick_parent(pool: Pool, window: int, by_niche: bool, key: int, playout: int) -> None:
    """Of a few games drawn from the window, take the longest and least visited."""
    top = pool.clock.top
    least = np.inf
    score = 0
    slot = 0
    for draw in range(_PICK_AMONG):
        bits = engine.random_bits(key, playout, _PICK_DRAWS + draw)
        below = engine.pick(bits, window + 1)
        if not pool.sizes[(top - below) % BUCKETS]:
            below = 0
        bucket = (top - below) % BUCKETS
        drawn = engine.pick((bits & 0xFFFF) << 16, pool.sizes[bucket])
        cost = _SCORE_PENALTIES[below] * _visit_penalty(pool, bucket, drawn)
        if cost < least:
            least = cost
            score = top - below
            slot = drawn
    bucket = score % BUCKETS
    pool.visits[bucket, slot] += 1
    pool.past_visits[pool.dots[bucket, slot] % _PAST_VISITS] = min(255, pool.visits[bucket, slot])
    pool.niche_visits[pool.niches[bucket, slot]] += by_niche
    copy_moves(pool.parent, pool.games[bucket, slot * score :], score)
    pool.clock.parent_score = score


@lean
def offer(pool: Pool, game: np.ndarray, key: int, playout: int) -> None:
    """Store a game from elsewhere, unless it is too short for any bucket."""
    if len(game) and len(game) >= pool.clock.top - WIDEST:
        admit(pool, game, key, playout)


@lean
def admit(pool: Pool, game: np.ndarray, key: int, playout: int) -> None:
    """Store a game. It replaces any with the same dots, so that their lines keep changing."""
    score = len(game)
    dots = 0
    across = 0
    down = 0
    while pool.clock.top < score:
        pool.clock.top += 1
        pool.clock.last_gain, pool.sizes[pool.clock.top % BUCKETS] = playout, 0
    for move in game:
        x, y, _, _ = engine.unpack(move)
        dots ^= _DOT_CODES[y << 6 | x]
        across += x
        down += y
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
        column, row = across * _NICHE_STEPS // score, down * _NICHE_STEPS // score
        pool.niches[bucket, slot] = row * engine.SIZE * _NICHE_STEPS + column
        pool.dots[bucket, slot] = dots
        pool.visits[bucket, slot] = pool.past_visits[dots % _PAST_VISITS]
    copy_moves(pool.games[bucket, slot * score :], game, score)
