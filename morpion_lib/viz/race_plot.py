"""The plot of a race. It is apart from racing, so that no result depends on it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..util import stats
from ..util.arguments import checked
from ..util.errors import MorpionError, brief
from ..util.stats import scores_at
from . import plots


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
