"""Looking into a hunt's folder, while it runs or afterwards."""

from typing import NamedTuple

import numpy as np

from ...core.game import Game
from ...core.likeness import group_shapes
from ...core.rules import variant_label
from ...util.arguments import checked
from ...util.errors import MorpionError, whole_number
from ...util.files import FilePath
from ..methods import MODELS
from ..peaks import Peak
from .findings import SeedResult, rank
from .folder import read_folder
from .slices import Progress

_MOST_ROWS = 20  # Of each printed table.
RECORDS = {"5T": 178, "5D": 82, "4T": 62, "4D": 35, "5T#": 190, "5D#": 102}  # See docs/search.md.
SYMMETRIC_RECORDS = {"5T": 136, "5D": 68}  # M. Quist's.
PROOF = "The solver has proved that no game has the dots of the best game and one more."


class HuntFamily(NamedTuple):
    """A family's best game, and the seeds of the runs that met the family."""

    best: Game
    seeds: list[int]


class HuntStatus(NamedTuple):
    """A hunt as its checkpoints have it. `effort` is the number of runs, and each one's budget.

    `is_full` says that the solver has proved that no game has the best game's dots and one more.
    `replaced` has "model" or "policy" if the hunt has gone on with another than it began with.
    """

    best: Game
    runs: list[SeedResult]
    families: list[HuntFamily]
    effort: dict[str, float]
    is_full: bool
    method: str
    replaced: list[str]

    def __str__(self) -> str:
        unit = "seconds" if "seconds" in self.effort else "playouts"
        budget = self.effort[unit]
        begun = len(self.runs)
        done = sum(getattr(run, unit) >= budget for run in self.runs)
        best_first = sorted(self.runs, key=lambda run: -run.game.score)
        variant = variant_label(self.best.variant, self.best.start)
        is_comparable = "#" in variant or self.best.start == Game(self.best.variant).start
        records = SYMMETRIC_RECORDS if self.method == "symmetric" else RECORDS
        known = is_comparable and records.get(variant)
        record = f" The published record is {known}." if known else ""
        heading = (
            f"{variant}, best score {self.best.score}.{record}\n"
            f"Runs of {self.method}, with {budget:,.15g} {unit} each: "
            f"{done:,} finished, {begun - done:,} begun, {self.effort['runs'] - begun:,} to come."
        )
        heading += "".join(f"\nIts {name} was replaced on the way." for name in self.replaced)
        if not self.runs:
            return heading
        parts = [
            f"{heading}\n{PROOF}" if self.is_full else heading,
            _table("Progress", ["seconds", "runs at work", "mean", "best"], self._progress()),
            _table(
                "Runs",
                ["seed", "score", "found at (s)", "seconds", "playouts"],
                [
                    (seed, game.score, found[-1].seconds, seconds, f"{playouts:,}")
                    for seed, game, seconds, playouts, found in best_first
                ],
            ),
            _table(
                "Families",
                ["family", "best", "its seed", "met by runs"],
                [
                    (number, best.score, best.metadata["solver"]["seed"], len(seeds))
                    for number, (best, seeds) in enumerate(self.families, 1)
                ],
            ),
        ]
        return "\n\n".join(parts)

    def _progress(self) -> list[tuple]:
        """At 1, 3, 10, 30 s and so on, and at the end, the runs at work and all runs' scores."""
        end = max(run.seconds for run in self.runs)
        moments = [first * 10**power for power in range(10) for first in (1, 3)]
        rows = []
        for moment in [*(each for each in moments if each < end), end]:
            scores = [
                max((each.score for each in run.improvements if each.seconds <= moment), default=0)
                for run in self.runs
            ]
            at_work = sum(run.seconds >= moment for run in self.runs)
            rows.append((moment, at_work, np.mean(scores), max(scores)))
        return rows


def _table(title: str, columns: list[str], rows: list[tuple]) -> str:
    lines = [title]
    for row in [columns, *rows[:_MOST_ROWS]]:
        cells = (f"{cell:,.1f}" if isinstance(cell, float) else cell for cell in row)
        lines.append("".join(f"{cell:>15}" for cell in cells))
    if len(rows) > _MOST_ROWS:
        lines.append(f"and {len(rows) - _MOST_ROWS:,} more")
    return "\n".join(lines)


@checked
def status(out: FilePath, within: int | None = None, most: int = 100) -> HuntStatus:
    """Read the hunt in the folder `out`, without disturbing it.

    `within` is as for `families`, and the best `most` families are given.
    """
    most = whole_number("most", most, 1)
    if not (folder := read_folder(out)):
        raise MorpionError(f"{out}: not a hunt's folder: it has no hunt.json")
    origin, name = folder.origin, folder.settings["method"]
    best = folder.best()
    origin.metadata = {
        key: best.metadata[key] for key in best.metadata.keys() & {"description", "author"}
    }
    method = best.metadata.get("solver", {}).get("method") or name
    runs = []
    met = list[tuple[int, Peak]]()
    full = []
    for seed in folder.seeds:
        if stored := folder.checkpoint(seed).load():
            run = Progress.restored(seed, *stored)
            game = run.best.credited(origin, method, seed)
            runs.append(SeedResult(seed, game, run.seconds, run.playouts, run.improvements))
            met += [(seed, peak) for peak in (run.best, *run.peaks)]
            if run.is_full:
                full.append(game)
    groups = group_shapes([peak.shape(origin._opening()) for _, peak in met], within, most)
    families = []
    for members in groups:
        seed, head = met[members[0]]
        met_by = sorted({met[each][0] for each in members})
        families.append(HuntFamily(head.credited(origin, method, seed), met_by))
    best = max([best, *(run.game for run in runs)], key=rank)
    changes = {each["setting"] for each in folder.changes}.intersection(MODELS)
    return HuntStatus(best, runs, families, folder.effort, best in full, name, sorted(changes))
