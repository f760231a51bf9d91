"""Comparing players and searches at equal time, on the same seeds."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..core.game import Game
from ..core.starts import Start
from ..search import Findings, hunt
from ..search.hunts.plan import origin_of, wants_free_start
from ..search.methods import runs_alone
from ..util import stats
from ..util.arguments import checked
from ..util.errors import MorpionError, brief, whole_number
from ..util.files import FilePath
from ..util.machine import worker_count
from ..util.threads import Threads
from ..viz import plots
from .cases import tabulate_in


class SelfTimed(NamedTuple):
    """An entry that keeps its own clock: `function(seed)` returns rows of score and seconds."""

    function: Callable[[int], pd.DataFrame]


@checked
def race(
    entries: Mapping[str, Any] | Sequence[str],
    *,
    seconds: float | None = None,
    playouts: int | None = None,
    runs: int = 1,
    seed: int = 0,
    variant: str = "5T",
    start: Start | None = None,
    positions: Sequence[Game] | None = None,
    folder: FilePath | None = None,
    workers: int | None = None,
    on_game: Callable[[Game], Any] | None = None,
) -> pd.DataFrame:
    """Give each entry `seconds` on one core, or `playouts`, for each seed. Returns their `history`.

    An entry is any method that `hunt` takes, a dict of a "method" and its options, or `SelfTimed`.
    With `positions`, there is one run from each of them. With `folder`, the same call resumes.
    `on_game` is called with each run's best game.
    """
    given = entries if isinstance(entries, Mapping) else {name: name for name in entries}
    named: dict[str, dict[str, Any]] = {
        name: each if isinstance(each, dict) else {"method": each} for name, each in given.items()
    }
    if nameless := [
        name for name in named if "method" not in named[name] or not isinstance(name, str)
    ]:
        raise MorpionError(f'the entry {brief(nameless[0])} needs a name as text, and a "method"')
    free = {"variant": variant, "start": "free"}
    if positions is None:
        origin: Any = (
            free if wants_free_start(variant, start) else origin_of(variant, start, None, None)
        )
        positions = [origin] * whole_number("runs", runs, 0)
    origins, workers = dict(enumerate(positions, seed)), worker_count(workers)

    def search(name: str, own_seed: int, **budget: Any) -> Findings:
        where: Any = free if origins[own_seed] is free else {"from_game": origins[own_seed]}
        return hunt(**named[name], **budget, **where, seed=own_seed, progress=False)

    def one_run(out: Path | None, case: tuple[str, int]) -> pd.DataFrame:
        name, own_seed = case
        if isinstance(method := named[name]["method"], SelfTimed):
            return method.function(own_seed).assign(method=name, seed=own_seed)
        findings = search(*case, seconds=seconds, playouts=playouts, out=out, executor=slices)
        if on_game:
            on_game(findings.best)
        if out:
            shutil.rmtree(out)
        table = history(name, findings)
        if seconds and findings.runs[0].seconds < seconds:
            # It has met its `goal`, and must not drop out of the later scores.
            table = pd.concat([table, table.tail(1).assign(seconds=seconds)], ignore_index=True)
        return table

    for name, entry in named.items():
        if runs_alone(entry):
            workers = 1
        if origins and not isinstance(entry["method"], SelfTimed):
            search(name, seed, playouts=1)  # Compile now, or it would slow another entry's run.
    cases = [(name, own_seed) for own_seed in origins for name in named]
    games = [x if x is free else [x.variant, x.start, x.history] for x in origins.values()]
    # At Ctrl-C this closes, so each hunt saves its checkpoint and ends.
    with Threads(workers) as slices:
        return tabulate_in(folder, [named, seconds, playouts, seed, games], one_run, cases, workers)


@checked
def history(name: str, findings: Findings) -> pd.DataFrame:
    """A row for each new best score of each run, and one for the run's end."""
    rows = [
        (name, each.seed, score, round(seconds, 5), playouts)
        for each in findings.runs
        for score, seconds, playouts in [
            *each.improvements,
            (each.game.score, each.seconds, each.playouts),
        ]
    ]
    return pd.DataFrame(rows, columns=["method", "seed", "score", "seconds", "playouts"])


@checked
def scores_at(table: pd.DataFrame, seconds: float) -> pd.DataFrame:
    """Seeds down, methods across: the best score by then, of the runs that lasted so long."""
    table = table.reset_index(drop=True)  # Tables that were joined repeat their row numbers.
    lasted = table.groupby(["method", "seed"])["seconds"].transform("max") >= seconds - 1e-5
    so_far = table["score"].where(table["seconds"] <= seconds, 0)[lasted]
    return so_far.groupby([table["seed"], table["method"]]).max().unstack()


@checked
def plot_race(axes: Axes, table: pd.DataFrame, labels: Mapping[str, str] | None = None) -> None:
    """The mean best score against time, with 95% bands. `labels` picks methods and names them."""
    labels = labels or {name: name for name in table["method"]}
    last = table["seconds"].max()
    for (method, label), style in zip(labels.items(), plots.method_styles(labels), strict=True):
        own = table[table["method"] == method]
        if own.empty:
            raise MorpionError(f"the race has no entry {brief(method)}")
        # The curve ends with the shortest run. A mean over fewer runs could fall.
        end, curve = own.groupby("seed")["seconds"].max().min(), {}
        for moment in np.unique(np.geomspace(last / 10_000, last, 60).clip(max=end)):
            scores = scores_at(own, moment).to_numpy()
            if scores.all():  # Every run has a game by then.
                curve[moment] = stats.mean(scores.ravel())
        plots.band(axes, list(curve), list(curve.values()), label=label, **style)
    axes.set(xscale="log", xlabel="time on one core (s)", ylabel="best score so far")


@checked
def verdict(lead: stats.Estimate) -> str:
    """A paired difference, in words."""
    if lead.low > 0:
        return "ahead"
    return "behind" if lead.high < 0 else "not clearly apart"


@checked
def compare(ours: pd.Series, theirs: pd.Series) -> str:
    """The mean lead of some scores over others on the same seeds, with its interval and verdict."""
    lead = stats.mean((ours - theirs).dropna())
    return f"{lead:+.1f}, {verdict(lead)}"


@checked
def who_wins(scores: pd.DataFrame, ours: str, theirs: str) -> str:
    """`compare` as a sentence, for two columns of a table such as `scores_at` gives."""
    if missing := [name for name in (ours, theirs) if name not in scores.columns]:
        raise MorpionError(f"the race has no entry {brief(missing[0])}")
    leads = (scores[ours] - scores[theirs]).dropna()
    if verdict(lead := stats.mean(leads)) == "behind":
        return f"*{ours}* loses to *{theirs}* by {stats.mean(-leads):.1f} moves"
    if verdict(lead) == "ahead":
        return f"*{ours}* beats *{theirs}* by {lead:.1f} moves"
    return f"*{ours}* and *{theirs}* are too close to call on {len(leads)} seeds"
