"""The one population loop: pick a parent, make a child, keep it if it is long enough.

A way to make children is a module with:

- `OFFSPRING`, the children for each pick of a parent, and `BUCKET_GAMES`, the games of each score;
- `new_workspace(task, model)`, whose result has the array `child`;
- `mark(work, parent)`, which readies it for a parent;
- `make_child(task, work, pool, shortest)`, which returns the length of the child.
"""

from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any, NamedTuple

from ...core.kernels import inlined, kernel
from ..search_state import Task, count_playout
from . import by_chance, by_policy, by_rules, free_start
from .pool import WIDEST, Pool, admit, is_stalled, pick_parent

# Imported here, so that an edit to one of them clears the loop's compiled code.
WAYS = {"chance": by_chance, "policy": by_policy, "rules": by_rules, "free start": free_start}
# Who waits for longer than the patience before a restart, or less long.
ALL_ALIKE, LEADER_WAITS, LAGGARDS_GO = range(3)
_LEADER_SHARE = 12  # A pool at the run's best waits for this part of the playouts so far.


class Window(NamedTuple):
    """How far below the pool's best a parent or a child may be. It narrows, and then reopens."""

    widest: int = WIDEST
    narrowest: int = 10
    playouts: int = 100_000
    by_niche: bool = True  # Whether a pick counts against the games like it.


class Schedule(NamedTuple):
    patience: int  # The playouts with no gain that end a pool; 0 for never.
    waiting: int = ALL_ALIKE
    usual: Window = Window()
    stalled: Window = Window()


@cache
def loop_for(children: ModuleType) -> Callable[[Task, Pool, Schedule, Any], bool]:
    """The loop, compiled for one of the `WAYS`. It returns whether the pool's patience is over."""

    def evolve(task: Task, pool: Pool, schedule: Schedule, model: Any) -> bool:
        key = task.key
        counts = task.counts
        clock = pool.clock
        dots = len(task.best_start)
        work = children.new_workspace(task, model)
        children.mark(work, pool.parent[dots : clock.parent_score])
        while counts.playouts < task.until:
            playout = counts.playouts
            window = schedule.stalled if is_stalled(pool, playout) else schedule.usual
            depth = _depth(window, playout - clock.started_at)
            if clock.top and not clock.offspring_left:
                pick_parent(pool, depth, window.by_niche, key, playout)
                clock.offspring_left = children.OFFSPRING
                children.mark(work, pool.parent[dots : clock.parent_score])
            shortest = max(dots + 1, clock.top - depth)
            length = children.make_child(task, work, pool, shortest)
            clock.offspring_left = max(0, clock.offspring_left - 1)
            is_best = count_playout(task, work.child, length)
            if length >= shortest:
                admit(pool, work.child[:length], key, playout)
            behind = max(0, counts.score + dots - clock.top)
            allowance = _allowance(schedule, playout, behind)
            if schedule.patience and playout - clock.last_gain >= allowance:
                return True
            if is_best:
                break
        return False

    evolve.__qualname__ = f"evolve_{children.__name__.rpartition('.')[2]}"  # For numba's cache.
    return kernel(evolve)


@inlined
def _depth(window: Window, age: int) -> int:
    span = window.widest - window.narrowest + 1
    return window.widest - span * (age % window.playouts) // window.playouts


@inlined
def _allowance(schedule: Schedule, playout: int, behind: int) -> int:
    """The playouts with no gain that a pool gets, when it is so far behind the run's best."""
    patience = schedule.patience
    if schedule.waiting == LEADER_WAITS and not behind:
        return max(patience, playout // _LEADER_SHARE)
    if schedule.waiting == LAGGARDS_GO:  # Most random starts soon get stuck at a modest score.
        usual = patience >> min(5, behind // 4)
        return max(usual, min(playout // 60, patience) * 10 >> min(60, behind))
    return patience
