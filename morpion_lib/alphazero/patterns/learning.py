"""Training a `PolicyValueNet` by self-play with tree search, with progress and checkpoints."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import asdict, dataclass
from functools import partial
from typing import Annotated

import numpy as np
import torch

from ...cnn.weights import fingerprint
from ...core import engine
from ...core.engine import Opening
from ...core.game import Game
from ...util.arguments import checked
from ...util.checkpoints import is_curve_point, run_to_end
from ...util.errors import CheckedFields, Positive, Share, whole, whole_number
from ...util.files import FilePath
from ...util.machine import hardware, worker_count
from ...util.progress import progress_bar
from ...util.tensors import Arrays
from ...util.threads import Threads
from ...value.evaluator import Layers
from ...value.model import compiled, layers_of
from ...value.training import descent
from ...value.training.descent import Descent
from ...value.training.gradients import Loss
from ...value.training.selfplay import perturbed, unpacked
from ...value.training.start_table import fenced_cross, opening_from
from . import policy
from . import tree as trees
from .network import PolicyValueNet
from .playing import EXPLORATION, search_to_the_end
from .policy import Head, Network
from .tree import Searcher

_ROUND = 16
_SHARDS = 2
_SHARD_GAMES = 8
_NOISE = 0.25
_STARTS, _GAMES, _BATCHES = range(3)  # What a seed's random numbers are for.
_Few = Annotated[int, whole(0, 20)]


@dataclass(frozen=True)
class Recipe(CheckedFields):
    """How to train."""

    games: Annotated[int, whole(1, 10**9)]
    simulations: Annotated[int, whole(1, 5_000)] = 100  # For each move.
    exploration: Positive = EXPLORATION  # PUCT's constant, in moves.
    added: _Few = 12  # A game begins from the cross with 1 to this many more dots,
    removed: _Few = 3  # up to this many fewer,
    random_moves: _Few = 8  # and up to this many random moves.
    td_lambda: Share = 0.95  # TD(λ)'s λ.
    policy_weight: Positive = 3.0  # Of the cross-entropy, beside the value's loss.
    reuse: Annotated[int, whole(1, 100)] = 8  # How often a game is learned from, on average.
    memory: Annotated[int, whole(1, 100_000)] = 5_000  # The most games kept.
    learning_rate: Positive = 0.025


@checked
def train(
    network: PolicyValueNet,
    recipe: Recipe,
    *,
    seed: int = 0,
    workers: int | None = None,
    checkpoint: FilePath | None = None,
) -> PolicyValueNet:
    """Train in place, and return the network. Its `provenance` has the time and the curve.

    `checkpoint` is rewritten every few seconds, and the same call again resumes from it. Neither
    that nor the number of workers changes the result.
    """
    with Threads(workers := worker_count(workers)) as threads:
        training = _Training(network, recipe, whole_number("seed", seed, 0), threads)
        run_to_end(training, checkpoint)
    network.layers.load_state_dict({k: torch.tensor(training.arrays[k]) for k in network.layers})
    reported = {name: training.state[name] for name in ("seconds", "positions", "steps", "curve")}
    network.provenance = training.recipe | reported | {"workers": workers, "hardware": hardware()}
    return network


@checked
def gradient_of(network: PolicyValueNet, game: Game, recipe: Recipe) -> Arrays:
    """For each parameter, the gradient of the loss on a finished game, as training finds it."""
    gradient, start = descent.no_gradient(network._arrays()), Game(game.variant, game.start)
    opening, moves = engine.fence(start._opening()), game._opening().played
    loss = Loss(recipe.td_lambda, policy_weight=recipe.policy_weight)
    policy.learn(network._compiled(game), opening, moves, 0, loss, _as_layers(gradient))
    return gradient


def _as_layers(arrays: Arrays) -> tuple[Layers, Head]:
    return layers_of(arrays), Head(*(arrays[name] for name in Head._fields))


class _Training(Descent):
    kind, interval = "pattern self-play checkpoint", 5.0

    def __init__(
        self, network: PolicyValueNet, recipe: Recipe, seed: int, threads: Executor
    ) -> None:
        super().__init__(network._arrays(), _SHARDS, threads)
        self.settings, self.variant = recipe, network.variant
        self.cross, self.key = fenced_cross(self.variant), partial(engine.random_key, seed)
        self.recipe = {"variant": self.variant, "seed": seed, **asdict(recipe)}
        self.recipe["initial_weights"] = fingerprint(network)
        self.state |= {"games": 0, "steps": 0, "since_point": [0] * 5}

    def steps(self) -> Iterator[None]:
        state, games = self.state, self.settings.games
        # Compile here, off the clock and where Ctrl-C can reach.
        network = self._network()
        self._gradient(network, [self._play(network, 0)], self.shards[0])
        with progress_bar("self-play", games, "game", state["games"]) as bar:
            while state["games"] < games:
                numbers = range(state["games"], min(games, state["games"] + _ROUND))
                with self.timing("seconds"):
                    self._play_and_learn(numbers)
                if any(is_curve_point(number + 1, games) for number in numbers):
                    self.add_point(games=state["games"])
                bar.update(len(numbers))
                yield

    def _play_and_learn(self, numbers: range) -> None:
        games = [*self.threads.map(partial(self._play, self._network()), numbers)]
        self.remember(games, numbers.stop, self.settings.memory)
        self.state["games"] = numbers.stop
        rng = np.random.default_rng(self.key(_BATCHES, self.state["games"]))
        while self.state["steps"] * _SHARDS * _SHARD_GAMES < self.settings.reuse * numbers.stop:
            self._learn(rng)

    def _network(self) -> Network:
        layers, head = _as_layers(self.arrays)
        return Network(compiled(self.variant, layers._asdict()), head)

    def _play(self, network: Network, number: int) -> np.ndarray:
        recipe, rng = self.settings, np.random.default_rng(self.key(_STARTS, number))
        dots = perturbed(self.cross.dots, recipe.added, recipe.removed, self.key(_STARTS), number)
        start = _after_random_moves(opening_from(self.cross, dots), recipe.random_moves, rng)
        searcher = Searcher(network, recipe.simulations, recipe.exploration, _NOISE)
        tree = trees.new_tree(recipe.simulations)
        search_to_the_end(searcher, start, tree, self.key(_GAMES, number))
        sizes, searched = [len(dots), len(start.played)], tree.path[: tree.stage.turn]
        return np.concatenate([sizes, dots.ravel(), start.played, searched]).astype(np.int32)

    def _gradient(self, network: Network, games: list[np.ndarray], shard: Arrays) -> np.ndarray:
        trust, totals = descent.trust_after(self.state["steps"]), np.zeros(3)
        td_lambda = 1.0 - trust * (1 - self.settings.td_lambda)
        loss = Loss(td_lambda, policy_weight=self.settings.policy_weight)
        gradient = _as_layers(shard)
        for dots, random_moves, moves in map(unpacked, games):
            start = self.cross._replace(dots=dots)
            totals += policy.learn(network, start, moves, random_moves, loss, gradient)
        return totals

    def _learn(self, rng: np.random.Generator) -> None:
        state, buffer = self.state, self.replay_buffer
        drawn = rng.integers(len(buffer), size=(_SHARDS, _SHARD_GAMES))
        batches = [[buffer[index] for index in indices] for indices in drawn]
        step, left = state["steps"] + 1, 1 - (state["games"] - 1) / self.settings.games
        rate = self.settings.learning_rate * descent.rate_at(step, left)
        totals = self.descend(partial(self._gradient, self._network()), batches, step, rate)
        state["steps"] = step
        self.tally(descent.POSITIONS, totals)


def _after_random_moves(start: Opening, most: int, rng: np.random.Generator) -> Opening:
    for _ in range(rng.integers(most + 1)):
        if len(start.moves):
            start = engine.after(start, start.moves[[rng.integers(len(start.moves))]])
    return start
