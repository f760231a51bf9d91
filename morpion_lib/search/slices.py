"""A run, taken forward a slice at a time. This is all that a worker does. Internal."""

import time
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, NamedTuple

from ..core import engine
from . import peaks
from .peaks import Peak
from .plan import MAX_PLAYOUTS, Plan
from .search_state import PLAYOUTS, SCORE, State

_CALL_SECONDS = 0.004  # The clock is read between calls of a kernel, so each is about this short.
_REPORT_SECONDS = 0.05


class Improvement(NamedTuple):
    """A run's new best score, and the effort spent when it came."""

    score: int
    seconds: float
    playouts: int


@dataclass(frozen=True)
class Progress:
    """How far one run has got."""

    seed: int
    state: State
    seconds: float = 0.0
    improvements: tuple[Improvement, ...] = ()
    peaks: tuple[Peak, ...] = ()  # The best game of each family met.

    @classmethod
    def restored(cls, seed: int, state: State, header: dict[str, Any]) -> "Progress":
        improvements = tuple(map(Improvement._make, header["improvements"]))
        met = tuple(map(Peak._make, header.get("peaks", ())))
        return cls(seed, state, header["seconds"], improvements, met)

    @property
    def header(self) -> dict[str, Any]:
        return {"seconds": self.seconds, "improvements": self.improvements, "peaks": self.peaks}

    @property
    def playouts(self) -> int:
        return int(self.state["counts"][PLAYOUTS])

    @property
    def moves(self) -> list[int]:
        """The best game, from the opening on."""
        return self.state["best"][: self.state["counts"][SCORE]].tolist()

    def spent(self, plan: Plan) -> float:
        return min(plan.budget, getattr(self, plan.unit))


def compile_kernels(plan: Plan) -> None:
    plan.advance(plan.new_state(), 0, 0)


def next_slice(plan: Plan, before: Progress, seconds: float, to_beat: int) -> Progress:
    """Search for `seconds`, or until the budget is spent, or until a game beats `to_beat`.

    `before` is left as it was, so a slice whose worker died can be run again.
    """
    state = {name: array.copy() for name, array in before.state.items()}
    counts, key = state["counts"], engine.random_key(before.seed)
    improvements, leaders = list(before.improvements), []
    last = int(plan.budget) if plan.unit == "playouts" else MAX_PLAYOUTS
    end = min(before.seconds + seconds, plan.budget if plan.unit == "seconds" else float("inf"))
    if not plan.prepare(state, key):
        return before
    began, spent, size = time.perf_counter() - before.seconds, before.seconds, 1
    while spent < end and counts[PLAYOUTS] < last:
        score, wanted = counts[SCORE], int(counts[PLAYOUTS]) + size
        next_look = (int(counts[PLAYOUTS]) // peaks.INTERVAL + 1) * peaks.INTERVAL
        plan.advance(state, key, min(last, wanted, next_look))
        if counts[PLAYOUTS] >= next_look:
            leaders.append(peaks.leader_of(state, int(counts[PLAYOUTS])))
        earlier, spent = spent, time.perf_counter() - began
        if counts[SCORE] > score:
            total = len(plan.opening.played) + int(counts[SCORE])
            improvements.append(Improvement(total, spent, int(counts[PLAYOUTS])))
            if total > to_beat:  # Soon, and not at once: a long game is slow to check and save.
                end = min(end, before.seconds + _REPORT_SECONDS)
        elif spent - earlier < _CALL_SECONDS and counts[PLAYOUTS] == wanted:
            size *= 2
        elif spent - earlier > 4 * _CALL_SECONDS:
            size = max(1, size // 2)
    met = reduce(partial(peaks.with_peak, plan.opening), leaders, before.peaks)
    return Progress(before.seed, state, spent, tuple(improvements), met)
