"""The named settings of the search by pools. A function's parameters are its method's options."""

from dataclasses import replace
from typing import Annotated, Any

from ...util.errors import Share, between, whole
from .. import beam
from ..search_state import Patience
from .by_policy import Policy
from .loop import ALL_ALIKE, LAGGARDS_GO, LEADER_WAITS, Schedule, Window
from .parts import AnnealedLines, Completion, OneBeam, Population, WideningBeams
from .redrawing import Redraw

DOTS = 36
PATIENCE = 10_000_000  # A guess: it has not been compared with never restarting.
_STEPS = 40_000_000
_FREE_WINDOWS = Window(10, 4, by_niche=False), Window(25, 3, 400_000)  # Usually, and when stalled.
Dots = Annotated[int, whole(4, 64)]
Lines = Annotated[Any, whole(1, 600)]  # None stands for `usual_lines`.
Steps = Annotated[int, whole(1, 10**12)]


def pool(patience: Patience = PATIENCE) -> Population:
    return Population(Schedule(patience), [Completion("chance")])


def repair(patience: Patience = 800_000) -> Population:
    return Population(Schedule(patience, LEADER_WAITS), [Completion("rules")])


def redraw(patience: Patience = 800_000, policy: Any = None) -> Redraw:
    """No pool is measured against the run's best, which has had its kicks."""
    completion = Completion("rules") if policy is None else Completion("policy", Policy(policy))
    return Redraw(Schedule(patience), [completion])


def anytime(model: Any = None, policy: Any = None, patience: Patience = 800_000) -> Redraw:
    """`redraw`, with whichever learned parts there are.

    The beam's pool is soon given up, since it would stay near the games that the value knows.
    """
    search = redraw(patience)
    if policy is not None:
        search.completions = [Completion("policy", Policy(policy)), *search.completions]
    if model is not None:
        seeding = OneBeam(model, beam.Settings(width=30, detour=beam.DETOUR, noise=1.0))
        search.prelude = Population(Schedule(0), search.completions, seeding)
        search.prelude_playouts = 60_000
    return search


def guided(
    model: Any = None,
    noise: beam.Cost = 1.0,
    breeding: Annotated[float, between(0, 10**6)] = 4.0,
    completing: Share = 0.0,
) -> Population:
    seeding = WideningBeams(model, noise, breeding, completing)
    return Population(Schedule(PATIENCE), [Completion("chance")], seeding)


def learned(
    policy: Any = None,
    model: Any = None,
    width: Annotated[int, whole(0, beam.WIDEST)] = 500,
    noise: beam.Cost = 2.0,
    patience: Patience = 300_000,
) -> Population:
    seeding = OneBeam(model, beam.Settings(width, 2 * beam.DETOUR, noise))
    completion = Completion("policy", Policy(policy))
    return Population(Schedule(patience, LEADER_WAITS), [completion], seeding)


def free_pool(dots: Dots = DOTS, patience: Patience = 500_000) -> Population:
    schedule = Schedule(patience, LAGGARDS_GO, *_FREE_WINDOWS)
    return Population(schedule, [Completion("free start")], dots=dots)


def anneal(
    dots: Dots = DOTS, patience: Patience = 500_000, lines: Lines = None, steps: Steps = _STEPS
) -> Population:
    return replace(free_pool(dots, patience), seeding=AnnealedLines(lines, steps))


def free_redraw(
    dots: Dots = DOTS, patience: Patience = 50_000, lines: Lines = None, steps: Steps = _STEPS
) -> Redraw:
    """Its fresh pools are short, since kicks finish their games better."""
    schedule = Schedule(patience, ALL_ALIKE, *_FREE_WINDOWS)
    seeding = AnnealedLines(lines, steps)
    return Redraw(schedule, [Completion("free start")], seeding, dots, first_kicks=5)


def free_anytime(
    dots: Dots = DOTS, patience: Patience = 50_000, lines: Lines = None, steps: Steps = _STEPS
) -> Redraw:
    """`free_redraw` gains little until its first round of annealing ends, so a pool comes first."""
    search = free_redraw(dots, patience, lines, steps)
    return replace(search, prelude=free_pool(dots), prelude_playouts=1_000_000)


def usual_lines(variant: str, dots: int) -> int:
    """Roughly the best score from so many dots."""
    return round((207 if variant == "5T" else 103) * (dots / DOTS) ** 1.5)
