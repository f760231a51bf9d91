"""What the trainings of the pattern networks share: replay, warm-up, curve and checkpoint."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any

import numpy as np

from ...core.lanes import aligned_zeros
from ...util.tensors import Arrays, Header
from . import optimiser
from .selfplay import unpacked

_RISING_STEPS = 50  # The learning rate rises over these,
_DOUBTING_STEPS = 300  # and the value is trusted more and more over these.
_RECENT, _FEWEST_KEPT = 0.4, 160  # Of the games so far; the earlier ones were played badly.
# The entries of `since_point`. A network with no policy lacks the last.
GAMES, MOVES, POSITIONS, ERROR, POLICY_LOSS = range(5)
Gradient = Callable[[Any, Arrays], Any]  # Adds a batch's to a shard, and returns totals.


class Descent:
    """A step's work is cut into the same shards for any number of workers, so all agree."""

    def __init__(self, weights: Arrays, shards: int, threads: Executor) -> None:
        self.arrays, self.threads = optimiser.with_means(weights), threads
        self.state: Header = {"positions": 0, "seconds": 0.0, "curve": []}
        self.shards = [no_gradient(weights) for _ in range(shards)]
        self.replay_buffer: list[np.ndarray] = []  # Games, as `unpacked` reads them.

    def remember(self, games: list[np.ndarray], so_far: int, memory: int) -> None:
        for _dots, random_moves, moves in map(unpacked, games):
            self.state["positions"] += len(moves) - random_moves
            self.tally(GAMES, (1, len(moves)))
        kept = min(memory, int(_RECENT * so_far) + _FEWEST_KEPT)
        self.replay_buffer = (self.replay_buffer + games)[-kept:]

    def descend(self, gradient: Gradient, batches: Sequence, step: int, rate: float) -> list[float]:
        """Take step number `step`, from 1, with a batch for each shard. Returns their totals."""
        for shard in self.shards:
            for array in shard.values():
                array.fill(0)
        each = self.threads.map if len(self.shards) > 1 else map
        totals = np.sum([*each(gradient, batches, self.shards)], axis=0)
        for name in self.shards[0]:
            parts = [shard[name] for shard in self.shards]
            optimiser.descend(self.arrays, name, parts, rate, step)
        return totals.tolist()

    def tally(self, first: int, amounts: Sequence[float]) -> None:
        """Add to the entries of `since_point`, from the `first` on."""
        for entry, amount in enumerate(amounts, first):
            self.state["since_point"][entry] += amount

    def add_point(self, **place: int) -> None:
        totals = self.state["since_point"]
        point = {"seconds": self.state["seconds"], "score": totals[MOVES] / totals[GAMES]}
        for name, loss in zip(("error", "policy_loss"), totals[ERROR:], strict=False):
            point[name] = loss / max(1, totals[POSITIONS])
        self.state["curve"].append(place | {name: round(each, 3) for name, each in point.items()})
        self.state["since_point"] = [0] * len(totals)

    @contextmanager
    def timing(self, *clocks: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        for clock in clocks:
            self.state[clock] += time.perf_counter() - began

    def snapshot(self) -> tuple[Arrays, Header]:
        ends = np.cumsum([len(game) for game in self.replay_buffer], dtype=np.int64)
        games = np.concatenate([np.zeros(0, np.int32), *self.replay_buffer])
        return self.arrays | {"games": games, "ends": ends}, {}

    def restore(self, arrays: Arrays, _header: Header) -> None:
        self.replay_buffer = np.split(arrays.pop("games"), arrays.pop("ends"))[:-1]
        self.arrays = arrays


def no_gradient(weights: Arrays) -> Arrays:
    return {name: aligned_zeros(*array.shape) for name, array in weights.items()}


def rate_at(step: int, left: float) -> float:
    """The share of the learning rate to use, with a share `left` of the training to come."""
    return min(step / _RISING_STEPS, left)


def trust_after(steps: int) -> float:
    """From 0 to 1. A value that knows nothing yet would only mislead its own targets."""
    return min(1, steps / _DOUBTING_STEPS)
