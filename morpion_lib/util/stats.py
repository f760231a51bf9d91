"""95% confidence intervals."""

from typing import NamedTuple

import numpy as np
import scipy  # Its parts load when they are first used. `scipy.stats` takes most of a second.
from numpy.typing import ArrayLike

from .arguments import checked
from .errors import MorpionError


class Estimate(NamedTuple):
    """A value and its interval. `f"{estimate:.1%}"` gives "6.6% (6.4% to 6.8%)"."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


def share(hits: ArrayLike) -> Estimate:
    """The share of true values, with Wilson's interval."""
    return share_of(int(np.count_nonzero(hits)), np.size(hits))


@checked
def share_of(hits: int, trials: int) -> Estimate:
    """`share`, from the counts."""
    if not 0 <= hits <= trials:
        raise MorpionError(f"hits must be from 0 to the number of trials, {trials}, not {hits}")
    test = scipy.stats.binomtest(hits, trials)
    return Estimate(test.statistic, *test.proportion_ci(method="wilson"))


@checked
def mean(values: ArrayLike) -> Estimate:
    """The mean, with Student's interval. One value alone gives no interval: NaN."""
    sample = np.asarray(values, float)
    half, size = np.nan, len(sample)
    if size > 1:
        half = scipy.special.stdtrit(size - 1, 0.975) * (sample.std(ddof=1) / size**0.5)
    return Estimate(sample.mean(), sample.mean() - half, sample.mean() + half)
