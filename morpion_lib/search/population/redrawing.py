"""The strongest search: fresh pools find peaks, and annealing and the solver redraw them.

A run does one thing at a time. It runs a fresh pool; or it kicks a peak, by annealing its lines and
breeding briefly from the result; or it asks the solver for a peak with a dot added or moved.
"""

from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ..free import borrowing
from ..free.annealing import COUNT, LineSet, lines_in, new_line_set
from ..free.borrowing import Walk
from ..free.peeling import LENGTH
from ..search_state import (
    Scratch,
    State,
    Task,
    arrays_in,
    as_state,
    counts_in,
    keep_if_best,
    new_record,
)
from . import beginnings
from .dot_trials import dot_trials
from .loop import Schedule, Window
from .parts import Population
from .peak_table import ASKED_TO_MOVE, LONGEST, SOLVING_A_KICK, UNASKED, PeakTable, new_peak_table
from .pool import Pool, empty, hash_of_dots, longest

KICK_PLAYOUTS = 30_000  # Of annealing, which is about a fifth of a second.
KICKS_BEFORE_SOLVING = 5  # Since the family last gained.
_MOST_TRIALS = 70  # For one peak at a time, since a grid with room to spare could take for ever.
_FRESH_SHARE = 0.5  # Of the playouts, at the least. Only a fresh pool finds a new family.
_SHORT_POOL = Schedule(patience=3000, usual=Window(10, 10))

FRESH_POOL, KICK, SOLVER = range(3)
_AGENDA = (
    "work",  # In hand: one of the three above.
    "peak",  # That the work is on.
    "family",
    "moving",  # Whether the solver is to move a dot anywhere.
    "trials",  # The solver's, so far.
    "pools",  # This and the next two are sums over the fresh pools.
    "pool_lengths",
    "pool_playouts",
    "proved",  # The score of the last best game that the solver has proved full.
)


class _Run(NamedTuple):
    """A run's arrays, by their kinds."""

    pool: Pool
    peaks: PeakTable
    line_set: LineSet
    walk: Walk
    agenda: Any
    subject: np.ndarray  # [turn] The game that the solver is asked about.


def _run_in(state: State) -> _Run:
    return _Run(
        arrays_in(state, Pool),
        arrays_in(state, PeakTable, "peak_"),
        arrays_in(state, LineSet, "set_"),
        arrays_in(state, Walk, "walk_"),
        state["agenda"][0],
        state["subject"],
    )


@dataclass
class Redraw(Population):
    """If a state has a `given` game, every pool begins from that or from what it has led to.

    A `prelude` is a search that starts faster. It has the run's first playouts to itself.
    """

    first_kicks: int = 2  # For a family that is new, or that has just gained.
    prelude: Population | None = None
    prelude_playouts: int = 0

    def new_state(self) -> State:
        state = self.prelude.new_state() if self.prelude else {}
        state |= super().new_state() | as_state(new_peak_table(), "peak_")
        state |= as_state(new_line_set(), "set_") | as_state(borrowing.new_walk(), "walk_")
        agenda = new_record(*_AGENDA).base
        return state | {"agenda": agenda, "subject": np.zeros(LONGEST, np.int32)}

    def advance(self, task: Task, state: State, scratch: Scratch) -> np.ndarray | None:
        run, playouts = _run_in(state), int(task.counts.playouts)
        if self.prelude and playouts < self.prelude_playouts:
            early = task._replace(until=min(task.until, self.prelude_playouts))
            return self.prelude.advance(early, state, scratch)
        if run.pool.clock.started_at < self.prelude_playouts:
            empty(run.pool, playouts)
        if run.agenda.work == SOLVER:
            return self._ask_solver(task, state, scratch)
        if run.agenda.work == KICK:
            until, schedule = _anneal_peak(task, run), _SHORT_POOL
        elif "given" in state:
            until, schedule = _begin_from(state["given"], task, run.pool), _SHORT_POOL
        else:
            until, schedule = self.seeding.begin(task, run.pool, state), self.schedule
        if not self.breed(task, run.pool, until, schedule, run.agenda.pools):
            return None
        peak = longest(run.pool)
        if run.agenda.work == FRESH_POOL:
            run.agenda.family = run.peaks.family_of(task.opening, peak, len(task.best_start))
            run.agenda.pools += 1
            run.agenda.pool_lengths += len(peak)
            run.agenda.pool_playouts += task.counts.playouts - run.pool.clock.started_at
        is_gain = _add_peak(run, peak)
        _choose_work(task, run, self.first_kicks, "given" in state)
        return peak if is_gain else None

    def _ask_solver(self, task: Task, state: State, scratch: Scratch) -> np.ndarray | None:
        run = _run_in(state)
        while not self.catch_up(task, state, scratch):
            pass
        trial = next(scratch["trials"], None)
        if trial is None:
            scratch.clear()
            _choose_work(task, run, self.first_kicks, "given" in state)
            return None
        scratch["done"] = run.agenda.trials = scratch["done"] + 1
        task.counts.playouts += trial.playouts
        run.peaks.solving[run.peaks.families[run.agenda.peak]] += trial.playouts
        best = task.best[: task.counts.score]
        if trial.proves_full and hash_of_dots(_subject(run)) == hash_of_dots(best):
            run.agenda.proved = len(best)
        if not len(trial.lines):
            return None
        game = beginnings.game_from_lines(task, trial.lines)
        keep_if_best(task, game)
        return game if _add_peak(run, game) else None

    def catch_up(self, task: Task, state: State, scratch: Scratch) -> bool:
        """A solver cannot be saved, so a new one goes through the same trials again."""
        run = _run_in(state)
        if run.agenda.work != SOLVER:
            return True
        if not scratch:
            trials = dot_trials(task.opening, _subject(run), bool(run.agenda.moving))
            scratch.update(trials=islice(trials, _MOST_TRIALS), done=0)
        if scratch["done"] < run.agenda.trials:
            next(scratch["trials"], None)
            scratch["done"] += 1
        return scratch["done"] == run.agenda.trials

    def rehearse(self, task: Task, state: State) -> None:
        run = _run_in(state)
        self._rehearse_breeding(task, run.pool, 0)
        game = self.leader(state)
        self.seeding.rehearse(task, run.pool, state)
        borrowing.begin(task, run.line_set, run.walk, game[len(task.best_start) :])
        end = int(task.counts.playouts) + 1
        _anneal(task._replace(until=end), run, end)
        if not len(task.best_start):
            hash_of_dots(game)
            list(islice(dot_trials(task.opening, game[:1], False), 2))
        # These come last, since another process may be compiling them.
        for turn in range(1, len(self.completions)):
            self._rehearse_breeding(task, run.pool, turn)
        if self.prelude:
            self.prelude.rehearse(task, state)

    def _rehearse_breeding(self, task: Task, pool: Pool, turn: int) -> None:
        until = int(task.counts.playouts) + 1
        self.breed(task._replace(until=until), pool, until, self.schedule, turn)

    def has_proved_full(self, state: State) -> bool:
        return bool(0 < state["agenda"][0].proved == counts_in(state).score)


def _subject(run: _Run) -> np.ndarray:
    return run.subject[run.subject > 0]


def _begin_from(given: np.ndarray, task: Task, pool: Pool) -> int:
    if pool.clock.top or len(given) == len(task.best_start):
        return task.until
    keep_if_best(task, given)
    beginnings.add_game(task, pool, np.r_[task.best_start, task.best[: task.counts.score]])
    return 0


def _add_peak(run: _Run, game: np.ndarray) -> bool:
    if len(game) > LONGEST:
        return False
    place, is_gain = run.peaks.add(game, run.agenda.family)
    run.agenda.family = run.peaks.families[place]
    return is_gain


def _choose_work(task: Task, run: _Run, first_kicks: int, is_improving: bool) -> None:
    agenda = run.agenda
    peaks = run.peaks
    playouts = task.counts.playouts
    empty(run.pool, playouts)
    priorities, latest = peaks.priorities(), peaks.members(agenda.family)
    peak = int(priorities.argmax())
    is_pool_due = agenda.pool_playouts < _FRESH_SHARE * playouts
    is_promising = priorities[peak] > agenda.pool_lengths / agenda.pools
    if len(latest) and peaks.kicks[agenda.family] < first_kicks:
        peak = latest[priorities[latest].argmax()]
    elif not peaks.lengths[peak] or (not is_improving and (is_pool_due or not is_promising)):
        agenda.work = FRESH_POOL
        return
    agenda.family = family = peaks.families[peak]
    if not len(task.best_start) and (unsolved := _for_the_solver(peaks, family)) is not None:
        agenda.work = SOLVER
        agenda.peak = unsolved
        agenda.trials = 0
        agenda.moving = peaks.asked[unsolved] != UNASKED
        run.subject[:] = 0
        run.subject[: peaks.lengths[unsolved]] = peaks.game(unsolved)
        peaks.asked[unsolved] += 1
        return
    agenda.work, agenda.peak = KICK, peak
    peaks.visits[peak] += 1
    peaks.kicks[family] += 1
    if task.opening.length == LENGTH:
        borrowing.begin(task, run.line_set, run.walk, peaks.game(peak)[len(task.best_start) :])


def _for_the_solver(peaks: PeakTable, family: int) -> int | None:
    """Once kicks have stopped gaining, the solver takes turns with them."""
    kicks = peaks.kicks[family]
    if kicks < KICKS_BEFORE_SOLVING or peaks.solving[family] > kicks * SOLVING_A_KICK:
        return None
    members = peaks.members(family)
    heads = members[peaks.lengths[members] == peaks.lengths[members].max()]
    least_asked = int(heads[peaks.asked[heads].argmin()])
    return least_asked if peaks.asked[least_asked] < ASKED_TO_MOVE else None


def _anneal_peak(task: Task, run: _Run) -> int:
    """A kick's way to begin its pool. Lines of four are not annealed."""
    if run.pool.clock.top:
        return task.until
    if task.opening.length == LENGTH:
        _anneal(task, run, int(run.pool.clock.started_at) + KICK_PLAYOUTS)
    else:
        beginnings.add_game(task, run.pool, run.peaks.game(run.agenda.peak))
    return 0


def _anneal(task: Task, run: _Run, end: int) -> None:
    walk, dots = run.walk, len(task.best_start)
    borrowing.anneal(task._replace(until=min(task.until, end)), run.line_set, walk)
    if task.counts.playouts == end:
        # Without a gain, the game that it has wandered to is the more promising.
        has_gained = walk.longest[COUNT] + dots > run.peaks.lengths[run.agenda.peak]
        kept = walk.longest if has_gained else walk.latest
        to_game = beginnings.free_game_from_lines if dots else beginnings.game_from_lines
        beginnings.add_game(task, run.pool, to_game(task, lines_in(kept)))
