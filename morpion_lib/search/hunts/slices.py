"""A run, taken forward a slice at a time. This is all that a worker does."""

import time
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from ...core import engine
from .. import peaks
from ..peaks import Peak
from ..search_state import COUNTS, MAX_PLAYOUTS, Scratch, State, counts_in, fits
from .plan import Plan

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
    is_full: bool = False  # It has proved that no game has its best game's dots and one more.
    scratch: Scratch = field(default_factory=dict)

    @classmethod
    def restored(cls, seed: int, state: State, header: dict[str, Any]) -> "Progress":
        improvements = tuple(map(Improvement._make, header["improvements"]))
        met = tuple(map(Peak._make, header.get("peaks", ())))
        state = state | {"counts": state["counts"].view(COUNTS)}  # A file does not name the fields.
        return cls(seed, state, header["seconds"], improvements, met, header.get("full", False))

    @property
    def header(self) -> dict[str, Any]:
        history = {"improvements": self.improvements, "peaks": self.peaks}
        return {"seconds": self.seconds, **history, "full": self.is_full}

    @property
    def playouts(self) -> int:
        return int(counts_in(self.state).playouts)

    @property
    def best(self) -> Peak:
        return peaks.best_of(self.state, self.improvements[-1].playouts)

    def spent(self, plan: Plan) -> float:
        return min(plan.budget.amount, getattr(self, plan.budget.unit))

    def is_over(self, plan: Plan) -> bool:
        has_reached_goal = any(step.score >= plan.goal for step in self.improvements[-1:])
        return has_reached_goal or self.spent(plan) == plan.budget.amount


def next_slice(
    plan: Plan, before: Progress, seconds: float, to_beat: int, is_remote: bool
) -> Progress:
    """Search for `seconds`, or until the budget is spent, or until a game beats `to_beat`.

    The state in `before` is left as it was, so a slice whose worker died can be run again. The
    scratch cannot be sent back, so a remote slice goes on for as long as there is any.
    """
    state, scratch = {name: array.copy() for name, array in before.state.items()}, before.scratch
    counts, key = counts_in(state), engine.random_key(before.seed)
    plan.compile()
    deadline = time.perf_counter() + seconds
    while not plan.catch_up(state, key, scratch):
        if time.perf_counter() > deadline and not is_remote:
            return before
    improvements, met = list(before.improvements), []
    last = int(plan.budget.amount) if plan.budget.unit == "playouts" else MAX_PLAYOUTS
    latest = plan.budget.amount if plan.budget.unit == "seconds" else float("inf")
    end = before.seconds + seconds
    began = time.perf_counter() - before.seconds
    spent = before.seconds
    size = 1
    while spent < latest and counts.playouts < last and (spent < end or (is_remote and scratch)):
        score, wanted = counts.score, int(counts.playouts) + size
        next_look = (int(counts.playouts) // peaks.INTERVAL + 1) * peaks.INTERVAL
        game = plan.advance(state, key, min(last, wanted, next_look), scratch)
        if game is not None:
            met.append(_as_peak(game, state))
        if counts.playouts >= next_look:
            met.append(_as_peak(plan.method.leader(state), state))
        earlier, spent = spent, time.perf_counter() - began
        if counts.score > score:
            total = len(plan.opening.played) + int(counts.score)
            improvements.append(Improvement(total, spent, int(counts.playouts)))
            if total > to_beat:  # Soon, and not at once: a long game is slow to check and save.
                end = min(end, before.seconds + _REPORT_SECONDS)
        elif spent - earlier < _CALL_SECONDS and counts.playouts == wanted:
            size *= 2
        elif spent - earlier > 4 * _CALL_SECONDS:
            size = max(1, size // 2)
    families = reduce(partial(peaks.with_peak, plan.opening), met, before.peaks)
    is_full, kept = plan.method.has_proved_full(state), {} if is_remote else scratch
    return Progress(before.seed, state, spent, tuple(improvements), families, is_full, kept)


def _as_peak(game: np.ndarray, state: State) -> Peak:
    """The run's best game stands in for one that is empty, or that no board could hold."""
    playouts, dots = int(counts_in(state).playouts), len(state.get("best_start", ()))
    if len(game) and (not dots or fits(game, dots)):
        return Peak.of(game, dots, playouts)
    return peaks.best_of(state, playouts)
