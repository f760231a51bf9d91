"""Tables for comparing searches at equal time."""

import pandas as pd

from .search import Findings
from .stats import Estimate

__all__ = ["history", "scores_at", "verdict"]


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


def scores_at(table: pd.DataFrame, seconds: float) -> pd.DataFrame:
    """Seeds down, methods across: the best score by then, of the runs that lasted so long."""
    lasted = table.groupby(["method", "seed"])["seconds"].transform("max") >= seconds - 1e-5
    so_far = table["score"].where(table["seconds"] <= seconds, 0)[lasted]
    return so_far.groupby([table["seed"], table["method"]]).max().unstack()


def verdict(lead: Estimate) -> str:
    """A paired difference, in words."""
    return "ahead" if lead.low > 0 else "behind" if lead.high < 0 else "not clearly apart"
