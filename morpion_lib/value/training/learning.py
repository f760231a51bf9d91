"""Training a value by self-play, with progress and checkpoints."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from typing import Annotated, Any

import numpy as np

from ...core import engine
from ...core.game import Game
from ...core.rules import variant_name
from ...util.arguments import checked
from ...util.checkpoints import is_curve_point, run_to_end
from ...util.errors import CheckedFields, MorpionError, Positive, Share, whole, whole_number
from ...util.files import FilePath
from ...util.machine import hardware, worker_count
from ...util.progress import progress_bar
from ...util.tensors import Arrays
from ..completion import CompletionPolicy, policy_for
from ..evaluator import Layers
from ..model import ValueModel, compiled, model_for, shapes
from . import demonstrations, gradients, optimiser
from .descent import GAMES, Descent, layers_in, rate_at, trust_after
from .selfplay import LENGTH, Settings
from .start_table import StartTable

_SHARDS = 4
_SHARD_GAMES = 8
_FOUND_AT_ONCE = 8
_FOUND_FIRST, _DEMONSTRATIONS_KEPT = 0.1, 3000
_WEIGHTS, DEMONSTRATIONS, _GAMES = range(3)  # What a seed's random numbers are for.
_Dots = Annotated[int, whole(0, 20)]


@dataclass(frozen=True)
class Recipe(CheckedFields):
    """How to train. A step learns from 32 new games."""

    steps: Annotated[int, whole(1, 10**9)]
    # How many demonstrations to find: long games from random openings.
    lessons: Annotated[int, whole(0, 100_000)] = 0
    lesson_playouts: Annotated[int, whole(1, 500_000)] = 10_000
    taught: Share = 0.7  # The share of games that follow a demonstration up to a random move.
    added: _Dots = 12  # Any other game begins from the cross with 1 to this many more dots,
    removed: _Dots = 3  # up to this many fewer,
    random_moves: Annotated[int, whole(0, 100)] = 12  # and up to this many random moves.
    noise: Positive = 0.15  # Gumbel noise on the choice of a move, in moves.
    foresight: Share = 0.88  # TD(λ)'s λ.
    optimism: Positive = 2.0  # The weight of an estimate that was too low.
    learning_rate: Positive = 0.01

    def _self_play_settings(self, table: StartTable, known: np.ndarray, first: int = 0) -> Settings:
        beginnings = self.added, self.removed, self.random_moves, self.taught, known, first
        return Settings(*beginnings, table.dots, table.sizes, table.cross, 1 / self.noise)


@checked
def train_value(
    recipe: Recipe,
    *,
    variant: str = "5T",
    seed: int = 0,
    workers: int | None = None,
    checkpoint: FilePath | None = None,
    start_from: ValueModel | FilePath | None = None,
    starts: Iterable[Game] | None = None,
    policy: CompletionPolicy | FilePath | None = None,
) -> ValueModel:
    """Train from nothing, or on from a model. The `provenance` has the time and the curve.

    The games begin round the cross, or else from the `starts` of some games. With those, a
    completion `policy` helps to find the demonstrations.
    `checkpoint` is rewritten every few seconds, and the same call again resumes from it. Neither
    that nor the number of workers changes the result.
    """
    workers = worker_count(workers)
    earlier = None if start_from is None else model_for(Game(variant), start_from)
    table = StartTable(variant_name(variant), starts)
    if policy is not None and starts is None:
        raise MorpionError("a policy finds demonstrations from given starts only: give starts too")
    helper = None if policy is None else policy_for(Game(variant), policy)
    with ThreadPoolExecutor(workers) as threads:
        seed = whole_number("seed", seed, 0)
        training = _Training(recipe, table, seed, earlier, helper, threads)
        run_to_end(training, checkpoint)
    provenance = {"workers": workers, "hardware": hardware()} | training.state
    del provenance["step"], provenance["since_point"]
    provenance["lesson_scores"] = training.arrays["lessons"][:, LENGTH].tolist()
    return ValueModel(training.variant, training.parameters, training.recipe | provenance)


class _Training(Descent):
    kind, interval = "value checkpoint", 3.0

    def __init__(
        self,
        recipe: Recipe,
        table: StartTable,
        seed: int,
        earlier: ValueModel | None,
        policy: CompletionPolicy | None,
        threads: Executor,
    ) -> None:
        self.table, variant = table, table.variant
        self.settings = recipe
        self.variant = variant
        self.recipe = {"variant": variant, "seed": seed, **asdict(recipe)}
        if table.is_given:
            self.recipe["starts"] = table.fingerprint
        self.odds = policy._odds() if policy else None
        if policy:
            self.recipe["policy"] = policy.fingerprint
        self.key = partial(engine.random_key, seed)
        weights = optimiser.initial_weights(shapes(variant), self.key(_WEIGHTS))
        if earlier:
            self.recipe["start_from"], weights = earlier.fingerprint, earlier.parameters
        super().__init__(weights, _SHARDS, threads)
        self.state |= {"step": 0, "lesson_seconds": 0.0, "since_point": [0] * 4}
        self.arrays["lessons"] = np.zeros((0, demonstrations.COLUMNS), np.int32)

    @property
    def parameters(self) -> Arrays:
        return {name: self.arrays[name] for name in Layers._fields}

    def steps(self) -> Iterator[None]:
        recipe, weights = self.settings, compiled(self.variant, self.parameters)
        # Compile here, off the clock and where Ctrl-C can reach.
        self._play(weights, np.arange(1), self.shards[0])
        if recipe.lessons:
            blank = np.zeros((1, demonstrations.COLUMNS), np.int32)
            self._find(blank, weights, 2000, 0)
        with progress_bar("training", recipe.steps, "step", self.state["step"]) as bar:
            while (step := self.state["step"]) < recipe.steps:
                # Most are found during training, when the value can help to find longer ones.
                due = recipe.lessons * min(1, _FOUND_FIRST + step / recipe.steps)
                if len(self.arrays["lessons"]) < due:
                    with self.timing("lesson_seconds", "seconds"):
                        self._find_demonstrations()
                else:
                    with self.timing("seconds"):
                        self._learn()
                    bar.update()
                yield

    def _find_demonstrations(self) -> None:
        known, recipe = self.arrays["lessons"], self.settings
        numbers = range(len(known), min(recipe.lessons, len(known) + _FOUND_AT_ONCE))
        weights = compiled(self.variant, self.parameters)
        find = partial(self._find, known, weights, recipe.lesson_playouts)
        self.arrays["lessons"] = np.vstack([known, *self.threads.map(find, numbers)])

    def _find(self, known: np.ndarray, weights: Any, playouts: int, number: int) -> np.ndarray:
        key = self.key(DEMONSTRATIONS)
        if self.table.is_given:
            start, given = self.table.game(number)
            own_key = demonstrations.key_of(key, number)
            return demonstrations.find_from_start(
                start, given, self.odds, own_key, weights, playouts
            )
        cross = self.table.cross
        return demonstrations.find_demonstration(cross, key, known, weights, playouts, number)

    def _play(self, weights: Any, games: np.ndarray, shard: Arrays) -> tuple[int, int, float]:
        trust = 1 if "start_from" in self.recipe else trust_after(self.state["step"])
        recipe = self.settings
        td_lambda = 1.0 - trust * (1 - recipe.foresight)
        optimism = 1.0 + trust * (recipe.optimism - 1)
        first = max(0, len(self.arrays["lessons"]) - _DEMONSTRATIONS_KEPT)
        settings = recipe._self_play_settings(self.table, self.arrays["lessons"][first:], first)
        loss, gradient = gradients.Loss(td_lambda, optimism), layers_in(shard, Layers)
        return gradients.learn(weights, settings, loss, self.key(_GAMES), games, gradient)

    def _learn(self) -> None:
        state = self.state
        steps = self.settings.steps
        size = _SHARDS * _SHARD_GAMES
        games = state["step"] * size + np.arange(size).reshape(_SHARDS, _SHARD_GAMES)
        play = partial(self._play, compiled(self.variant, self.parameters))
        step = state["step"] + 1
        rate = self.settings.learning_rate * rate_at(step, 1 - state["step"] / steps)
        moves, positions, error = self.descend(play, [*games], step, rate)
        state["step"] = step
        state["positions"] += int(positions)
        self.tally(GAMES, (size, moves, positions, error))
        if is_curve_point(step, steps):
            self.add_point(step=step)
