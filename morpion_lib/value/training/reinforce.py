"""Training a completion policy by REINFORCE, on the children that it makes in real pools."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Annotated, Any

import numpy as np

from ...core import engine
from ...core.game import Game
from ...core.rules import variant_name
from ...search.population import by_policy
from ...search.population.loop import Schedule, loop_for
from ...search.population.pool import Pool, new_pool
from ...search.search_state import Method, Task, counts_in
from ...util.arguments import checked
from ...util.checkpoints import is_curve_point, run_to_end
from ...util.errors import CheckedFields, Positive, whole, whole_number
from ...util.files import FilePath
from ...util.machine import hardware
from ...util.progress import progress_bar
from ...util.tensors import Arrays, Header
from ..completion import LIMIT, CompletionPolicy, odds_of
from ..features import SHAPE, mirror_images
from .start_table import StartTable

_POOLS, _CHILDREN_A_STEP = 8, 1250  # So many pools go side by side, and each makes so many.
_SQUARES, _SEEN = 0.99, 1 << 22
_Run = tuple[Task, Pool, np.ndarray]  # The array marks the sets of dots that the pool has met.


@dataclass(frozen=True)
class PolicyRecipe(CheckedFields):
    """How to train a completion policy. A round runs 8 pools, each from the next start."""

    rounds: Annotated[int, whole(1, 10**6)]
    playouts: Annotated[int, whole(1, 10**6)] = 60_000  # Of each pool.
    temperature: Positive = 3.0  # A child so many moves below the pool's best earns 1/e as much.
    # A child earns more for each move that it had lost, up to so many.
    deepest: Annotated[int, whole(1, 1000)] = 60
    learning_rate: Positive = 0.03


@checked
def train_policy(
    recipe: PolicyRecipe,
    starts: Iterable[Game],
    *,
    variant: str = "5T",
    seed: int = 0,
    checkpoint: FilePath | None = None,
) -> CompletionPolicy:
    """Train from the `starts` of some games, on one core. `provenance` has the time and the curve.

    `checkpoint` is rewritten between rounds, and the same call again resumes from it.
    """
    table = StartTable(CompletionPolicy(variant_name(variant)).variant, starts)
    training = _Training(recipe, table, whole_number("seed", seed, 0))
    run_to_end(training, checkpoint)
    provenance = training.recipe | {name: training.state[name] for name in ("seconds", "curve")}
    weights = training.arrays["weights"].reshape(SHAPE)
    return CompletionPolicy(table.variant, weights, provenance | {"hardware": hardware()})


class _Training:
    kind, interval = "completion checkpoint", 3.0

    def __init__(self, recipe: PolicyRecipe, table: StartTable, seed: int) -> None:
        self.settings = recipe
        self.table = table
        self.seed = seed
        self.recipe = {"variant": table.variant, "seed": seed, "starts": table.fingerprint}
        self.recipe |= asdict(recipe)
        self.state: dict[str, Any] = {"rounds": 0, "seconds": 0.0, "curve": [], "scores": []}
        self.arrays = {name: np.zeros(SHAPE, np.float32).ravel() for name in ("weights", "squares")}

    def steps(self) -> Iterator[None]:
        state, rounds = self.state, self.settings.rounds
        self._breed([self._new_run(0)], 1)  # Compiles, off the clock.
        with progress_bar("training", rounds, "round", state["rounds"]) as bar:
            while state["rounds"] < rounds:
                began = time.perf_counter()
                state["scores"] += self._run_pools()
                state["seconds"] += time.perf_counter() - began
                state["rounds"] += 1
                if is_curve_point(state["rounds"], rounds):
                    point = {"rounds": state["rounds"], "seconds": round(state["seconds"], 1)}
                    state["curve"].append(point | {"score": float(np.mean(state["scores"]))})
                    state["scores"] = []
                bar.update()
                yield

    def _run_pools(self) -> list[int]:
        recipe, done = self.settings, self.state["rounds"]
        runs = [self._new_run(done * _POOLS + number) for number in range(_POOLS)]
        for made in range(0, recipe.playouts, _CHILDREN_A_STEP):
            gradient = self._breed(runs, min(made + _CHILDREN_A_STEP, recipe.playouts))
            left = 1 - (done + made / recipe.playouts) / recipe.rounds
            self._climb(gradient + gradient[mirror_images()], recipe.learning_rate * left)
        return [int(task.counts.score) for task, _, _ in runs]

    def _new_run(self, number: int) -> _Run:
        state, key = Method().new_state(), engine.random_key(self.seed, number)
        task = Task(self.table.game(number)[0], key, 0, counts_in(state), state["best"])
        return task, new_pool(by_policy.BUCKET_GAMES), np.zeros(_SEEN, np.bool_)

    def _breed(self, runs: list[_Run], until: int) -> np.ndarray:
        """Take each pool on to so many children, and return their gradient."""
        odds, gradient = odds_of(self.arrays["weights"]), np.zeros_like(self.arrays["weights"])
        temperature, deepest = float(self.settings.temperature), self.settings.deepest
        for task, pool, seen in runs:
            policy = by_policy.Policy(odds, gradient, seen, temperature, deepest)
            while task.counts.playouts < until:
                loop_for(by_policy)(task._replace(until=until), pool, Schedule(patience=0), policy)
        return gradient

    def _climb(self, gradient: np.ndarray, rate: float) -> None:
        """A step of RMSprop. The 1 keeps a rare feature from leaping at its first reward."""
        weights, squares = self.arrays["weights"], self.arrays["squares"]
        squares += (gradient**2 + 1e-12 - squares) * (1 - _SQUARES)
        weights += rate * (gradient / (np.sqrt(squares) + 1)).clip(-3, 3)
        weights.clip(-LIMIT, LIMIT, out=weights)

    def snapshot(self) -> tuple[Arrays, Header]:
        return self.arrays, {}

    def restore(self, arrays: Arrays, _header: Header) -> None:
        self.arrays = arrays
