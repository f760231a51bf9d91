"""The methods that are the loop with one way to begin, to make a child and to restart."""

from dataclasses import dataclass, replace
from types import ModuleType
from typing import Annotated, Any, ClassVar

import numpy as np

from ...cnn.judging import Judge
from ...core import engine
from ...util.errors import Share, between, whole
from .. import beam, beams
from ..free.annealing import LineSet, new_line_set
from ..search_state import (
    MAX_PLAYOUTS,
    PLAYOUTS,
    SCORE,
    Method,
    Scratch,
    State,
    Task,
    arrays_in,
    as_state,
)
from . import beginnings, by_chance, by_policy, by_rules, free_start
from .loop import ALL_ALIKE, LAGGARDS_GO, LEADER_WAITS, Schedule, Window, loop_for
from .pool import STARTED_AT, Pool, empty, longest, new_pool

DOTS = 36
Patience = Annotated[int, whole(0, MAX_PLAYOUTS)]


class Population(Method):
    children: ClassVar[ModuleType] = by_chance
    waiting = ALL_ALIKE
    patience = 10_000_000  # A guess: it has not been compared with never restarting.

    def schedule(self) -> Schedule:
        return Schedule(self.patience, self.waiting)

    def child_model(self) -> Any:
        """What the `children` module's workspace is made from."""
        return None

    def begin(self, task: Task, _state: State) -> int:
        """Work on what the pool begins from. Returns the playout up to which it may breed now."""
        return task.until

    def new_state(self) -> State:
        return super().new_state() | as_state(new_pool(self.children.BUCKET_GAMES))

    def advance(self, task: Task, state: State, _scratch: Scratch) -> np.ndarray | None:
        if self.breed(task, state, self.begin(task, state), self.schedule()):
            empty(arrays_in(state, Pool), task.counts[PLAYOUTS])
        return None

    def breed(self, task: Task, state: State, until: int, schedule: Schedule) -> bool:
        """Returns whether the pool's patience is over."""
        task = task._replace(until=min(task.until, until))
        return loop_for(self.children)(task, arrays_in(state, Pool), schedule, self.child_model())

    def leader(self, state: State) -> np.ndarray:
        return longest(arrays_in(state, Pool))


@dataclass
class PolicyChildren(Population):
    children: ClassVar[ModuleType] = by_policy
    policy: Any = None

    def child_model(self) -> by_policy.Policy:
        return by_policy.Policy(self.policy)


@dataclass
class ChancePool(Population):
    takes_heuristic = True
    patience: Patience = Population.patience


@dataclass
class Repair(Population):
    children: ClassVar[ModuleType] = by_rules
    waiting = LEADER_WAITS
    patience: Patience = 800_000


@dataclass
class Guided(Population):
    """Wider and wider beams, with the pool breeding from their games in between."""

    model: Any = None
    noise: beam.Cost = 1.0
    breeding: Annotated[float, between(0, 10**6)] = 4.0  # The pool's playouts for each of a beam's.
    completing: Share = 0.0  # The share of beams that keep the best game's first moves.

    def new_state(self) -> State:
        next_beam = np.zeros(1, np.int64)  # The playout at which it begins, or began.
        return super().new_state() | as_state(beam.new_beam()) | {"next_beam": next_beam}

    def begin(self, task: Task, state: State) -> int:
        pool = arrays_in(state, Pool)
        own = arrays_in(state, beam.Beam)
        counts = task.counts
        begins = int(state["next_beam"][0])
        if pool.clock[STARTED_AT]:  # A beam would lead it back to the games that it gave up.
            return task.until
        if counts[PLAYOUTS] < begins:
            return begins
        if self.completing:
            kept = self._moves_to_keep(task, own) if counts[PLAYOUTS] == begins else 0
            beams.begin_after(task, self.model, own, task.best[:kept])
        first = 3 if isinstance(self.model, Judge) else 30  # An image takes far longer to judge.
        settings = beam.Settings(beam.width_of(own, first, 1.5), beam.DETOUR, self.noise)
        if beginnings.add_beam(task, pool, self.model, own, settings):
            state["next_beam"][0] = counts[PLAYOUTS] + self.breeding * (counts[PLAYOUTS] - begins)
        return 0

    def _moves_to_keep(self, task: Task, own: beam.Beam) -> int:
        turn, no_playout = 2 * int(own.stage[beam.ROUND]), -1
        if engine.random_bits(task.key, no_playout, turn) >= self.completing * 2**32:
            return 0
        bits = engine.random_bits(task.key, no_playout, turn + 1)
        return engine.pick(bits, int(task.counts[SCORE]) * 2 // 3)


@dataclass
class Learned(PolicyChildren):
    """Each pool gets one beam's game, and a policy completes its children."""

    waiting = LEADER_WAITS
    model: Any = None
    width: Annotated[int, whole(0, beam.WIDEST)] = 500
    noise: beam.Cost = 2.0
    patience: Patience = 300_000

    def new_state(self) -> State:
        seeded = np.full(1, -1)  # The start of the last pool that had its beam.
        return super().new_state() | as_state(beam.new_beam()) | {"seeded": seeded}

    def begin(self, task: Task, state: State) -> int:
        started = int(state["clock"][STARTED_AT])
        if not self.width or state["seeded"][0] == started:
            return task.until
        begins = started + 1000  # Not at once, so that a short run has a game.
        if task.counts[PLAYOUTS] < begins:
            return begins
        if self._add_beam(task, state, self.width):
            state["seeded"][0] = started
        return 0

    def rehearse(self, task: Task, state: State) -> None:
        super().rehearse(task, state)
        self._add_beam(task, state, 1)

    def _add_beam(self, task: Task, state: State, width: int) -> bool:
        pool, own = arrays_in(state, Pool), arrays_in(state, beam.Beam)
        settings = beam.Settings(width, 2 * beam.DETOUR, self.noise)
        return beginnings.add_beam(task, pool, self.model, own, settings)


@dataclass
class FreePool(Population):
    """The start is bred with the game."""

    children: ClassVar[ModuleType] = free_start
    dots: Annotated[int, whole(4, 64)] = DOTS
    patience: Patience = 500_000

    def schedule(self) -> Schedule:
        usual, stalled = Window(10, 4, by_niche=False), Window(25, 3, 400_000)
        return Schedule(self.patience, LAGGARDS_GO, usual, stalled)

    def new_state(self) -> State:
        return super().new_state() | {"best_start": np.zeros(self.dots, np.int32)}


@dataclass
class Anneal(FreePool):
    """Each pool begins from a round of annealing."""

    lines: Annotated[Any, whole(1, 600)] = None  # The score aimed at. `aim_for` fills it in.
    steps: Annotated[int, whole(1, 10**12)] = 40_000_000  # In a round.

    def aim_for(self, variant: str) -> None:
        """By default, roughly the best score from so many dots."""
        if self.lines is None:
            self.lines = round((207 if variant == "5T" else 103) * (self.dots / DOTS) ** 1.5)

    def new_state(self) -> State:
        return super().new_state() | as_state(new_line_set(), "set_")

    def begin(self, task: Task, state: State) -> int:
        pool, playouts = arrays_in(state, Pool), task.counts[PLAYOUTS]
        length = -(-self.steps // beginnings.STEPS_A_PLAYOUT)
        warm_up = -(-length // 8)  # So that a run shorter than a round finds a fair game.
        if playouts < warm_up:
            return warm_up
        if playouts == warm_up:
            empty(pool, warm_up)
        if playouts >= pool.clock[STARTED_AT] + length:
            return task.until
        beginnings.anneal(task, pool, arrays_in(state, LineSet, "set_"), self.lines, length)
        return 0

    def rehearse(self, task: Task, state: State) -> None:
        super().rehearse(task, state)
        replace(self, steps=1).begin(task._replace(until=2), state)
