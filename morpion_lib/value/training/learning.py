"""Training a value by self-play, with progress and checkpoints."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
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
from ...util.tensors import Arrays, Header
from ...util.threads import Threads, ended
from ..completion import CompletionPolicy, policy_for
from ..evaluator import Layers, Weights
from ..model import ValueModel, compiled, layers_of, model_for, shapes, with_both_outputs
from . import demonstrations, gradients, optimiser
from .descent import POSITIONS, Descent, rate_at, trust_after
from .selfplay import LENGTH, RANDOM_MOVES, Settings, play_games
from .start_table import StartTable

_STEP_GAMES, _SHARDS = 32, 4
_BATCH_PAIRS = 8  # An update learns from so many games of each output.
_MEMORY = 2000  # The most games kept.
_OPTIMISTIC_WEIGHT = 0.1  # That output's errors are far larger, and would drown the other's.
_FIRST_TAUGHT = 0.25  # The first output follows a demonstration this much less often.
_FOUND_AT_ONCE = 8
_FOUND_FIRST, _DEMONSTRATIONS_KEPT = 0.1, 3000
_WEIGHTS, DEMONSTRATIONS, _GAMES, EXAMPLES, _BATCHES, TEACHING = range(6)  # Of random keys.
_Dots = Annotated[int, whole(0, 20)]


@dataclass(frozen=True)
class Recipe(CheckedFields):
    """How to train. A step plays 32 new games, half of them with each output."""

    steps: Annotated[int, whole(1, 10**9)]
    demonstrations: Annotated[int, whole(0, 100_000)] = 0  # Long games for a search to find.
    demonstration_playouts: Annotated[int, whole(1, 500_000)] = 10_000
    # The share of the optimistic output's games that follow a demonstration up to a random move.
    taught: Share = 0.7
    added: _Dots = 12  # Any other game begins from a start with 1 to this many more dots,
    removed: _Dots = 3  # up to this many fewer,
    random_moves: Annotated[int, whole(0, 100)] = 12  # and up to this many random moves.
    noise: Positive = 0.15  # Gumbel noise on the choice of a move, in moves.
    td_lambda: Share = 0.88
    optimism: Positive = 2.0  # The optimistic output's weight for an estimate that was too low.
    learning_rate: Positive = 0.01  # For the embeddings. The other layers get a tenth.
    reuse: Annotated[int, whole(1, 100)] = 3  # How often a game is learned from, on average.

    def _self_play_settings(
        self, table: StartTable, known: np.ndarray, optimistic: bool = True
    ) -> Settings:
        first = max(0, len(known) - _DEMONSTRATIONS_KEPT)
        taught = self.taught * (1.0 if optimistic else _FIRST_TAUGHT)
        beginnings = self.added, self.removed, self.random_moves, taught, known[first:], first
        starts = table.dots, table.sizes, table.cross
        return Settings(*beginnings, *starts, imitating=optimistic, beta=1 / self.noise)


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
    with Threads(workers) as threads:
        seed = whole_number("seed", seed, 0)
        training = _Training(recipe, table, seed, earlier, helper, threads)
        run_to_end(training, checkpoint, training.upgrade)
    provenance = {"workers": workers, "hardware": hardware()} | training.state
    del provenance["step"], provenance["since_point"]
    provenance["demonstration_scores"] = training.arrays["demonstrations"][:, LENGTH].tolist()
    parameters = {name: training.arrays[name] for name in training.shards[0]}
    return ValueModel(table.variant, parameters, training.recipe | provenance)


class _Training(Descent):
    """The replay buffer has a game of the first output, then one of the optimistic, and so on."""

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
        self.table, self.settings = table, recipe
        self.recipe = {"variant": table.variant, "seed": seed, **asdict(recipe)}
        if table.is_given:
            self.recipe["starts"] = table.fingerprint
        self.odds = policy._odds() if policy else None
        if policy:
            self.recipe["policy"] = policy.fingerprint
        self.key = partial(engine.random_key, seed)
        weights = optimiser.initial_weights(shapes(table.variant), self.key(_WEIGHTS))
        if earlier:
            self.recipe["start_from"], weights = earlier.fingerprint, earlier.parameters
        super().__init__(with_both_outputs(weights), 1, threads)
        self.updates = recipe.reuse * _STEP_GAMES // (2 * _BATCH_PAIRS)  # In one step.
        self.state |= {"step": 0, "demonstration_seconds": 0.0, "since_point": [0] * 4}
        self.arrays["demonstrations"] = np.zeros((0, demonstrations.COLUMNS), np.int32)

    def upgrade(self, arrays: Arrays, header: Header) -> None:
        """Format 1 had one output, and no replay."""
        if header["format"] == 1:
            header["recipe"]["reuse"] = self.settings.reuse
            header["state"]["demonstration_seconds"] = header["state"].pop("lesson_seconds")
            arrays["demonstrations"] = arrays.pop("lessons")
            layers = with_both_outputs({name: arrays[name] for name in Layers._fields})
            arrays |= self.snapshot()[0] | optimiser.with_means(layers) | arrays

    def steps(self) -> Iterator[None]:
        recipe = self.settings
        # Compile here, off the clock and where Ctrl-C can reach.
        games = self._play(self._weights(False), np.arange(1), False)
        self._gradient((games, games), self.shards[0])
        if recipe.demonstrations:
            blank = np.zeros((1, demonstrations.COLUMNS), np.int32)
            blank[:, RANDOM_MOVES] = 1
            for number in range(4):  # The cross has a search of its own.
                self._find(blank, self._weights(True), 2000, number)
        with progress_bar("training", recipe.steps, "step", self.state["step"]) as bar:
            while (step := self.state["step"]) < recipe.steps:
                # Most are found during training, when the value can help to find longer ones.
                due = recipe.demonstrations * min(1, _FOUND_FIRST + step / recipe.steps)
                if len(self.arrays["demonstrations"]) < due:
                    with self.timing("demonstration_seconds", "seconds"):
                        self._find_demonstrations()
                else:
                    with self.timing("seconds"):
                        self._step(step)
                    bar.update()
                yield

    def _weights(self, optimistic: bool) -> Weights:
        return compiled(self.table.variant, self.arrays, optimistic)

    def _find_demonstrations(self) -> None:
        known, recipe = self.arrays["demonstrations"], self.settings
        numbers = range(len(known), min(recipe.demonstrations, len(known) + _FOUND_AT_ONCE))
        find = partial(self._find, known, self._weights(True), recipe.demonstration_playouts)
        self.arrays["demonstrations"] = np.vstack([known, *self.threads.map(find, numbers)])

    def _find(self, known: np.ndarray, weights: Weights, playouts: int, number: int) -> np.ndarray:
        key, (start, given) = self.key(DEMONSTRATIONS), self.table.game(number)
        if len(given) or not np.array_equal(start.dots, self.table.cross.dots):
            own_key = demonstrations.key_of(key, number)
            return demonstrations.find_from_start(
                start, given, self.odds, own_key, weights, playouts
            )
        earlier = known[known[:, RANDOM_MOVES] > 0]  # Only those from the cross have random moves.
        return demonstrations.find_from_cross(start, key, earlier, weights, playouts, number)

    def _step(self, step: int) -> None:
        """One thread learns from the earlier games, while the others play new ones."""
        numbers = step * _STEP_GAMES + np.arange(_STEP_GAMES).reshape(_SHARDS, -1)
        outputs = [False, True] * (_SHARDS // 2)
        weights = [*map(self._weights, outputs[:2])] * (_SHARDS // 2)
        learning = self.threads.submit(self._learn, step)
        shards = self.threads.map(self._play, weights, numbers, outputs)
        games = [game for row in zip(*shards, strict=True) for game in row]
        ended(learning).result()
        self.remember(games, (step + 1) * _STEP_GAMES, _MEMORY)
        self.state["step"] = step + 1
        if is_curve_point(step + 1, self.settings.steps):
            self.add_point(step=step + 1)

    def _play(self, weights: Weights, games: np.ndarray, optimistic: bool) -> list[np.ndarray]:
        known = self.arrays["demonstrations"]
        settings = self.settings._self_play_settings(self.table, known, optimistic)
        return play_games(weights, settings, self.key(_GAMES), games)

    def _learn(self, step: int) -> None:
        recipe, buffer = self.settings, self.replay_buffer
        rng = np.random.default_rng(self.key(_BATCHES, step))
        for number in range(self.updates if buffer else 0):
            update = (step - 1) * self.updates + number + 1
            rate = recipe.learning_rate * rate_at(update, 1 - step / recipe.steps)
            pairs = rng.integers(len(buffer) // 2, size=_BATCH_PAIRS)
            batch = [[buffer[last - 2 * pair] for pair in pairs] for last in (-2, -1)]
            self.tally(POSITIONS, self.descend(self._gradient, [batch], update, rate))

    def _gradient(self, batch: Any, shard: Arrays) -> np.ndarray:
        """`batch` has some games of the first output, and some of the optimistic one."""
        recipe, totals = self.settings, np.zeros(2)
        trust = 1 if "start_from" in self.recipe else trust_after(self.state["step"] * self.updates)
        plain = gradients.Loss(1.0 - trust * (1 - recipe.td_lambda))
        optimism = 1.0 + trust * (recipe.optimism - 1)
        losses = plain, plain._replace(optimism=optimism, weight=_OPTIMISTIC_WEIGHT)
        for optimistic, games, loss in zip((False, True), batch, losses, strict=True):
            weights, gradient = self._weights(optimistic), layers_of(shard, optimistic)
            totals += gradients.learn(
                weights, self.table.cross, gradients.end_to_end(games), loss, gradient
            )
        return totals
