"""A search by pools, built from parts: what a pool begins from, and what completes its children."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...cnn.judging import Judge
from ...core import engine
from ...value.evaluator import Weights
from .. import beam, beams
from ..free.annealing import LineSet, new_line_set
from ..search_state import Method, Scratch, State, Task, arrays_in, as_state
from . import beginnings
from .loop import WAYS, Schedule, loop_for
from .pool import Pool, empty, longest, new_pool


class Completion(NamedTuple):
    """One of the loop's `WAYS` to make a child, and the model that it needs."""

    way: str
    model: Any = None


class Seeding:
    """What a pool begins from: here, nothing."""

    def new_state(self) -> State:
        return {}

    def begin(self, task: Task, _pool: Pool, _state: State) -> int:
        """Work on the pool's first games. Returns the playout up to which it may breed now."""
        return task.until

    def rehearse(self, task: Task, pool: Pool, state: State) -> None:
        """Call the kernels that a run's first playout does not."""


@dataclass
class Population(Method):
    schedule: Schedule
    completions: Sequence[Completion]  # `Redraw` gives each fresh pool the next.
    seeding: Seeding = Seeding()  # noqa: RUF009
    dots: int = 0  # Of a free start.

    def new_state(self) -> State:
        pool = new_pool(WAYS[self.completions[0].way].BUCKET_GAMES)
        start = {"best_start": np.zeros(self.dots, np.int32)} if self.dots else {}
        return super().new_state() | as_state(pool) | self.seeding.new_state() | start

    def advance(self, task: Task, state: State, _scratch: Scratch) -> np.ndarray | None:
        pool = arrays_in(state, Pool)
        if self.breed(task, pool, self.seeding.begin(task, pool, state), self.schedule):
            empty(pool, task.counts.playouts)
        return None

    def breed(self, task: Task, pool: Pool, until: int, schedule: Schedule, turn: int = 0) -> bool:
        """Returns whether the pool's patience is over."""
        way, model = self.completions[turn % len(self.completions)]
        loop = loop_for(WAYS[way])
        return loop(task._replace(until=min(task.until, until)), pool, schedule, model)

    def rehearse(self, task: Task, state: State) -> None:
        super().rehearse(task, state)
        self.seeding.rehearse(task, arrays_in(state, Pool), state)

    def leader(self, state: State) -> np.ndarray:
        return longest(arrays_in(state, Pool))


@dataclass
class WideningBeams(Seeding):
    """Wider and wider beams, with the pool breeding from their games in between."""

    model: Weights | Judge
    noise: float
    breeding: float  # The pool's playouts for each of a beam's.
    completing: float  # The share of beams that keep the best game's first moves.

    def new_state(self) -> State:
        next_beam = np.zeros(1, np.int64)  # The playout at which it begins, or began.
        return as_state(beam.new_beam()) | {"next_beam": next_beam}

    def begin(self, task: Task, pool: Pool, state: State) -> int:
        own, counts = arrays_in(state, beam.Beam), task.counts
        begins = int(state["next_beam"][0])
        if pool.clock.started_at:  # A beam would lead it back to the games that it gave up.
            return task.until
        if counts.playouts < begins:
            return begins
        if self.completing:
            kept = self._moves_to_keep(task, own) if counts.playouts == begins else 0
            beams.begin_after(task, self.model, own, task.best[:kept])
        first = 3 if isinstance(self.model, Judge) else 30  # An image takes far longer to judge.
        settings = beam.Settings(beam.width_of(own, first, 1.5), beam.DETOUR, self.noise)
        if beginnings.add_beam(task, pool, self.model, own, settings):
            state["next_beam"][0] = counts.playouts + self.breeding * (counts.playouts - begins)
        return 0

    def _moves_to_keep(self, task: Task, own: beam.Beam) -> int:
        turn, no_playout = 2 * int(own.stage.beams), -1
        if engine.random_bits(task.key, no_playout, turn) >= self.completing * 2**32:
            return 0
        bits = engine.random_bits(task.key, no_playout, turn + 1)
        return engine.pick(bits, int(task.counts.score) * 2 // 3)


@dataclass
class OneBeam(Seeding):
    """Each pool gets one beam's game, unless the width is 0."""

    model: Weights | Judge
    settings: beam.Settings

    def new_state(self) -> State:
        seeded = np.full(1, -1)  # The start of the last pool that had its beam.
        return as_state(beam.new_beam()) | {"seeded": seeded}

    def begin(self, task: Task, pool: Pool, state: State) -> int:
        started = int(pool.clock.started_at)
        if not self.settings.width or state["seeded"][0] == started:
            return task.until
        begins = started + 1000  # Not at once, so that a short run has a game.
        if task.counts.playouts < begins:
            return begins
        if beginnings.add_beam(task, pool, self.model, arrays_in(state, beam.Beam), self.settings):
            state["seeded"][0] = started
        return 0

    def rehearse(self, task: Task, pool: Pool, state: State) -> None:
        narrowest = self.settings._replace(width=1)
        beginnings.add_beam(task, pool, self.model, arrays_in(state, beam.Beam), narrowest)


@dataclass
class AnnealedLines(Seeding):
    """Each pool begins from a round of annealing, with a free start."""

    lines: int  # The score aimed at.
    steps: int  # In a round.

    def new_state(self) -> State:
        return as_state(new_line_set(), "set_")

    def begin(self, task: Task, pool: Pool, state: State) -> int:
        playouts = task.counts.playouts
        length = -(-self.steps // beginnings.STEPS_A_PLAYOUT)
        warm_up = -(-length // 8)  # So that a run shorter than a round finds a fair game.
        if playouts < warm_up:
            return warm_up
        if playouts == warm_up:
            empty(pool, warm_up)
        if playouts >= pool.clock.started_at + length:
            return task.until
        beginnings.anneal(task, pool, arrays_in(state, LineSet, "set_"), self.lines, length)
        return 0

    def rehearse(self, task: Task, pool: Pool, state: State) -> None:
        AnnealedLines(self.lines, 1).begin(task._replace(until=2), pool, state)
