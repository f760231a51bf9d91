"""Hunt for long games; the same command resumes, and a larger budget extends."""

import sys
from argparse import ArgumentParser, Namespace
from datetime import datetime
from pathlib import Path

import numpy as np

from ..core.rules import rules_name, variant_label
from ..records import load
from ..search import HuntInterrupted, SeedResult, hunt, status
from ..search.hunts.reports import PROOF
from ..search.methods import FREE_METHODS, METHODS
from .common import INTERRUPTED


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--method", type=str.lower, choices=METHODS | FREE_METHODS, help="default anytime")
    budget = parser.add_mutually_exclusive_group(required=True)
    budget.add_argument("--seconds", type=float, metavar="T", help="each run's search time")
    budget.add_argument("--playouts", type=int, metavar="N", help="each run's games; reproducible")
    add(
        "--out",
        required=True,
        metavar="DIR",
        help="a hunt there goes on with its settings",
    )
    add("--symmetric", action="store_true", help="play each move with its image under a half turn")
    add("--goal", type=int, metavar="SCORE", help="each run stops when it has so many moves")
    add("--author", metavar="NAME", help="to record in best.msr")
    add("--improve", metavar="GAME", help="a game file to lengthen; any move may change")
    add("--from", dest="from_game", metavar="GAME", help="a game file to continue")
    add("--moves", type=int, metavar="K", help="keep its first K; default all")
    add("--level", type=int, metavar="L", help="for nrpa (default 4) and nmcs (3)")
    add("--model", metavar="FILE", help="for a method with beams: weights, or image")
    add("--policy", metavar="FILE", help="a completion policy, for anytime, learned or redraw")
    add("--variant", help="5T, 5D, 4T, 4D, 5T# or 5D#; default 5T, or GAME's")
    add("--start", help="cross, pipe, free or a file of dots; default cross, or GAME's")
    add("--dots", type=int, metavar="N", help="of a free start; default 36")
    add("--seed", type=int, metavar="S", help="the first; default 0")
    add("--runs", type=int, metavar="R", help="seeds to try; default 1")
    add("--workers", type=int, metavar="W", help="runs at once; default one a core")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def _log(run: SeedResult) -> None:
    score, seconds, playouts = run.improvements[-1]
    found = f"seed {run.seed}, after {seconds:,.1f} s and {playouts:,} playouts"
    print(f"{datetime.now():%Y-%m-%d %H:%M:%S}  new best {score}: {found}", flush=True)


def main(options: Namespace) -> int:
    # The other flags have the names of `hunt`'s arguments.
    given, exit_code = vars(options) | {"command": None}, 0
    given |= {"progress": sys.stderr.isatty(), "on_best": None if sys.stdout.isatty() else _log}
    rules = options.variant and rules_name(options.variant)
    if options.from_game is not None:
        given |= {"variant": rules, "from_game": load(options.from_game, rules)}
    if options.improve is not None:
        given["improve"] = original = load(options.improve, rules)
    try:
        best, runs = hunt(**{name: value for name, value in given.items() if value is not None})
    except HuntInterrupted as stopped:
        (best, runs), exit_code = stopped.findings, INTERRUPTED
        if not runs:
            raise
    playouts, seconds = sum(run.playouts for run in runs), sum(run.seconds for run in runs)
    mean = f", mean of {len(runs):,} runs {np.mean([run.game.score for run in runs]):.1f}"
    label = variant_label(best.variant, best.start)
    is_symmetric = best.metadata.get("solver", {}).get("method", "").startswith("symmetric")
    stop = "where no move has a legal image" if is_symmetric else "at the edge of the board"
    print(
        f"{Path(options.out) / 'best.msr'}: {label}, score {best.score}"
        f"{mean if len(runs) > 1 else ''}; {playouts:,} playouts in {seconds:,.1f} s"
        f"{'' if best.is_over else f'; the game stops {stop}'}"
        f"{' (interrupted: the same command resumes)' if exit_code else ''}"
    )
    if options.improve is not None:
        print(f"That is {best.score - original.score} more than {options.improve} has.")
        is_full = status(options.out, most=1).is_full
        print(PROOF if is_full else "Whether one more dot can be added has not been settled.")
    return exit_code
