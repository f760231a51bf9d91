"""What must be quick: the Hebbian rule, and activity spreading backward. Internal."""

from typing import NamedTuple

import numpy as np

from ..core.kernels import kernel

MAXIMUM, SIGNAL = 1.0, 0.5  # An upper division's most activity, and the current state's signal.


class Bundles(NamedTuple):
    """The connections by the node at one end: `order[starts[node] : starts[node + 1]]`."""

    order: np.ndarray  # [connections] Their indices, sorted by that node.
    starts: np.ndarray  # [nodes + 1] Where each node's begin.


class Limits(NamedTuple):
    search_threshold: float
    firing_threshold: float
    patience: int  # In ticks.


def bundles(ends: np.ndarray, nodes: int) -> Bundles:
    order = np.argsort(ends, kind="stable")
    return Bundles(order, np.searchsorted(ends[order], np.arange(nodes + 1)))


@kernel
def strengthen(
    weights: np.ndarray, ends: np.ndarray, by_end: Bundles, taken: np.ndarray, increment: float
) -> None:
    """The Hebbian rule, for each connection `taken` in turn."""
    for connection in taken:
        node, total = ends[connection], 0.0
        weights[connection] += increment
        own = by_end.order[by_end.starts[node] : by_end.starts[node + 1]]
        for each in own:
            total += weights[each]
        if total > 1:
            for each in own:
                weights[each] /= total


@kernel
def spread(
    sources: np.ndarray,
    by_target: Bundles,
    weights: np.ndarray,
    goals: np.ndarray,
    current: int,
    limits: Limits,
) -> tuple[np.ndarray, float]:
    """Spread activity from the goals until the current node's lower division fires.

    Returns the upper divisions as they stood on that tick, and its activity: 0 if it never fired.
    """
    upper, arriving = np.zeros((2, len(by_target.starts) - 1))
    upper[goals], firing = MAXIMUM, list(goals)
    for _ in range(limits.patience):
        reached, busy = [], []
        for node in firing:
            needed = False
            for connection in by_target.order[by_target.starts[node] : by_target.starts[node + 1]]:
                source, amount = sources[connection], upper[node] * weights[connection]
                if upper[source] < MAXIMUM and amount > 0:
                    if not arriving[source]:
                        reached.append(source)
                    arriving[source] += amount
                    needed = True
            if needed:  # A node whose predecessors are all full can change nothing.
                busy.append(node)
        lower = min(MAXIMUM, upper[current] + arriving[current]) + SIGNAL
        if lower > limits.firing_threshold:
            return upper, lower
        for node in reached:
            if upper[node] <= limits.search_threshold < upper[node] + arriving[node]:
                busy.append(node)
            upper[node], arriving[node] = min(MAXIMUM, upper[node] + arriving[node]), 0
        firing = busy
        if not firing:
            break
    return upper, 0.0
