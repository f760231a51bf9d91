"""The training loop: play, learn, and keep a checkpoint."""

import time
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

from ..cnn.soap import Soap
from ..cnn.weights import as_arrays, as_tensors, fingerprint, one_thread_if, training_device
from ..util.arguments import checked
from ..util.checkpoints import is_curve_point, run_to_end
from ..util.errors import whole_number
from ..util.files import FilePath
from ..util.machine import hardware
from ..util.progress import progress_bar
from ..util.tensors import Arrays, Header
from . import selfplay
from .connect import Connect
from .network import Frozen, as_input, quick_type
from .recipe import Recipe
from .search import Search
from .selfplay import Episode

_BATCH, _WARM_UP_STEPS = 256, 30
_ROUND = 6  # Moves between updates of the players' copy of the network, whose answers are cached.
_RECENT = 0.4  # Learn from this last share of all positions: the earlier ones were played badly.
_GAMES, _MOVES, _STEPS, _POLICY_LOSS, _VALUE_LOSS = range(5)  # The entries of `since_point`.


@checked
def train(
    game: Connect,
    network: nn.Module,
    recipe: Recipe,
    *,
    seed: int = 0,
    checkpoint: FilePath | None = None,
) -> dict[str, Any]:
    """Train in place by self-play, on a GPU if there is one, and return the provenance.

    That has the learning `curve`, and the `longest` games. `checkpoint` is rewritten about every
    ten seconds, and the same call again resumes from it.
    """
    training = _Training(game, network, recipe, whole_number("seed", seed, 0))
    run_to_end(training, checkpoint, _upgrade)
    reported = ("seconds", "cpu_seconds", "positions", "steps", "curve", "longest")
    provenance = training.recipe | {name: training.state[name] for name in reported}
    provenance["hardware"] = hardware(training.device.type)
    network.cpu().provenance = provenance  # type: ignore[assignment]
    return provenance


def _upgrade(_arrays: Arrays, header: Header) -> None:
    """Earlier releases could limit the search for fours."""
    header["recipe"].pop("most_fours", None)


def losses(
    network: nn.Module, planes: torch.Tensor, visit_shares: torch.Tensor, values: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """For each position: the policy's cross-entropy, and the value's squared error."""
    logits, estimates = network(planes)
    return F.cross_entropy(logits, visit_shares, reduction="none"), (estimates - values) ** 2


def turned(game: Connect, examples: Arrays, symmetries: np.ndarray) -> tuple[np.ndarray, ...]:
    """The planes and the shares of the visits, each position under its own symmetry."""
    size, cells = len(symmetries), game.symmetries.shape[1]
    planes = np.unpackbits(examples["planes"], axis=1, count=int(np.prod(game.shape)))
    visit_shares = np.zeros((size, cells), np.float32)
    rows, edges = np.nonzero(examples["shares"])
    visit_shares[rows, examples["moves"][rows, edges]] = examples["shares"][rows, edges]
    order = game.symmetries[symmetries][:, None]
    seen = np.take_along_axis(planes.reshape(size, -1, cells), order, axis=2)
    return seen.reshape(size, *game.shape), np.take_along_axis(visit_shares, order[:, 0], axis=1)


class _Training:
    kind, interval = "self-play checkpoint", 10.0

    def __init__(self, game: Connect, network: nn.Module, recipe: Recipe, seed: int) -> None:
        self.game = game
        self.settings = recipe
        self.seed = seed
        self.recipe = {"game": game.settings, "seed": seed, **asdict(recipe)}
        self.recipe["architecture"] = getattr(network, "architecture", None)
        self.recipe["initial_weights"] = fingerprint(network)
        self.device = training_device()
        if not any(each.requires_grad for each in network.parameters()):  # An `Agent`'s is so.
            network.requires_grad_()
        self.network, self.dtype = network.to(self.device), quick_type(self.device)
        self.optimiser, self.player = Soap(network), Frozen(network, self.dtype)
        at_once = min(recipe.at_once, recipe.games)
        self.search = Search(game, self.player, at_once, recipe.simulations, recipe.exploration)
        self.replay_buffer: Arrays = {
            name: np.zeros((recipe.memory, *shape), kind)
            for name, (shape, kind) in selfplay.row_shapes(game).items()
        }
        self.state: dict[str, Any] = dict.fromkeys(("rounds", "games", "positions", "steps"), 0)
        self.state |= {"seconds": 0.0, "cpu_seconds": 0.0}
        self.state |= {"curve": [], "longest": []}
        self.state["since_point"] = [0.0] * 5
        rng = np.random.default_rng([seed, 0])
        self.episodes = [selfplay.new_episode(game, recipe, rng) for _ in range(at_once)]
        self.search([[]], 1)  # Compiles, off the clock.

    def steps(self) -> Iterator[None]:
        state, games = self.state, self.settings.games
        with progress_bar("self-play", games, "game", state["games"]) as bar:
            while state["games"] < games:
                self._play_a_round()
                bar.update(state["games"] - bar.n)
                if state["curve"]:
                    last = state["curve"][-1]
                    bar.set_postfix({name: last[name] for name in last if "loss" in name}, False)
                yield

    def _play_a_round(self) -> None:
        state = self.state
        game = self.game
        recipe = self.settings
        state["rounds"] += 1
        rng = np.random.default_rng([self.seed, state["rounds"]])
        self.player.network.load_state_dict(self.network.state_dict())
        self.search.forget()
        self._clocks = time.perf_counter(), time.process_time()
        for _ in range(_ROUND):
            for index, rows in selfplay.play_a_move(game, recipe, self.search, self.episodes, rng):
                self._remember(self.episodes[index].moves, rows)
                self.episodes[index] = selfplay.new_episode(game, recipe, rng)
                if state["games"] % recipe.train_every == 0:
                    # With more, bfloat16 takes many times as long when any core is busy.
                    with one_thread_if(self.dtype == torch.bfloat16):
                        while state["steps"] * _BATCH < recipe.reuse * state["positions"]:
                            self._learn(rng)
                if is_curve_point(state["games"], recipe.games):
                    self._add_point()
                if state["games"] == recipe.games:
                    return
        self._read_clocks()

    def _read_clocks(self) -> None:
        before, self._clocks = self._clocks, (time.perf_counter(), time.process_time())
        for name, then, now in zip(("seconds", "cpu_seconds"), before, self._clocks, strict=True):
            self.state[name] = round(self.state[name] + now - then, 3)

    def _remember(self, moves: list[int], rows: Arrays) -> None:
        state, size = self.state, len(rows["value"])
        places = (state["positions"] + np.arange(size)) % self.settings.memory
        for name, array in rows.items():
            self.replay_buffer[name][places] = array
        state["positions"] += size
        state["games"] += 1
        state["since_point"][_GAMES] += 1
        state["since_point"][_MOVES] += len(moves)
        if not state["longest"] or len(moves) > len(state["longest"][-1]["moves"]):
            self._read_clocks()
            when = {name: state[name] for name in ("games", "seconds", "cpu_seconds")}
            state["longest"].append(when | {"moves": moves})

    def _learn(self, rng: np.random.Generator) -> None:
        state = self.state
        recipe = self.settings
        known = self.state["positions"]
        window = min(known, recipe.memory, int(_RECENT * known) + 20 * _BATCH)
        places = (known - 1 - rng.integers(window, size=_BATCH)) % recipe.memory
        examples = {name: array[places] for name, array in self.replay_buffer.items()}
        symmetries = rng.integers(len(self.game.symmetries), size=_BATCH)
        planes, visit_shares = turned(self.game, examples, symmetries)
        wanted, values, weights = (
            torch.from_numpy(array).to(self.device)
            for array in (visit_shares, examples["value"], np.sqrt(examples["effort"]))
        )
        with torch.autocast("cpu", enabled=self.dtype == torch.bfloat16):
            policy, value = losses(
                self.network, as_input(planes, self.device, torch.float32), wanted, values
            )
        policy_loss, value_loss = (policy * weights).sum() / weights.sum(), value.mean()
        self.network.zero_grad()
        (policy_loss + value_loss).backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), 2.0)
        state["steps"] += 1
        left = 1 - (state["games"] - 1) / recipe.games
        rate = recipe.learning_rate * min(state["steps"] / _WARM_UP_STEPS, 1, 0.02 + 1.5 * left)
        self.optimiser.step(state["steps"], rate)
        state["since_point"][_STEPS] += 1
        state["since_point"][_POLICY_LOSS] += policy_loss.item()
        state["since_point"][_VALUE_LOSS] += value_loss.item()

    def _add_point(self) -> None:
        self._read_clocks()
        games, moves, steps, policy, value = self.state["since_point"]
        point = {name: self.state[name] for name in ("games", "seconds", "cpu_seconds")}
        point["length"] = round(moves / games, 2)
        if steps:
            point["policy_loss"] = round(policy / steps, 4)
            point["value_loss"] = round(value / steps, 4)
        self.state["curve"].append(point)
        self.state["since_point"] = [0.0] * 5

    def snapshot(self) -> tuple[Arrays, Header]:
        parts: dict[str, dict[str, Any]] = {
            "network": as_arrays(self.network.state_dict()),
            "optimiser": as_arrays(self.optimiser.state),
            "memory": {
                name: all[: self.state["positions"]] for name, all in self.replay_buffer.items()
            },
            "under way": selfplay.stacked(
                self.game, [row for episode in self.episodes for row in episode.rows]
            ),
        }
        arrays = {
            f"{part}:{name}": array
            for part, named in parts.items()
            for name, array in named.items()
        }
        episodes = [[episode.moves, len(episode.rows)] for episode in self.episodes]
        return arrays, {"episodes": episodes}

    def restore(self, arrays: Arrays, header: Header) -> None:
        def part(wanted: str) -> Arrays:
            keys = [key for key in arrays if key.startswith(f"{wanted}:")]
            return {key.partition(":")[2]: arrays[key] for key in keys}

        weights, self.optimiser.state = (
            as_tensors(part(each), self.device) for each in ("network", "optimiser")
        )
        self.network.load_state_dict(weights)
        for name, array in part("memory").items():
            self.replay_buffer[name][: len(array)] = array
        columns = part("under way")
        rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
        self.episodes = [
            Episode(moves, [next(rows) for _ in range(size)]) for moves, size in header["episodes"]
        ]
