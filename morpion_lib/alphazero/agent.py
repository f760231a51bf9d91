"""A network that plays a connect game, and its file."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from ..cnn.networks import is_plain
from ..cnn.weights import fingerprint, read_module, write_module
from ..util import paths
from ..util.arguments import checked
from ..util.errors import given, whole_number
from ..util.files import FilePath
from .compiled import Compiled, can_compile
from .connect import Connect
from .network import Frozen, ResidualNet
from .recipe import Recipe
from .search import MAX_SIMULATIONS, Evaluate, Search

_KIND = "agent"
_NODES_AT_ONCE = 100_000


class Thought(NamedTuple):
    """What an agent makes of a position."""

    move: int
    value: float  # For the player to move, from −1 to 1.
    probabilities: np.ndarray  # [cell] Its share of the visits, or the network's own.
    proven: bool  # The value is exact.


class Agent:
    """Plays `game` with a copy of `network`, as that is now."""

    @checked
    def __init__(self, game: Connect, network: ResidualNet) -> None:
        self.game, self._evaluate = given("game", game, Connect), Frozen(network)
        self.network: ResidualNet = self._evaluate.network  # type: ignore[assignment]
        self._is_plain = is_plain(self.network, ResidualNet, game)
        self.exploration = self.provenance.get("exploration", Recipe.exploration)

    @property
    def provenance(self) -> dict[str, Any]:
        """How the network was trained."""
        return getattr(self.network, "provenance", {})

    @provenance.setter
    def provenance(self, provenance: dict[str, Any]) -> None:
        self.network.provenance = provenance

    @property
    def fingerprint(self) -> str:
        """A short digest of the network's weights."""
        return fingerprint(self.network)

    def think(self, moves: Iterable[int] = (), simulations: int = 250) -> Thought:
        """The most visited move. With 0 simulations, the network's first choice."""
        return self.think_many([moves], simulations)[0]

    def think_many(
        self, positions: Iterable[Iterable[int]], simulations: int = 250
    ) -> list[Thought]:
        """`think` for each position, in batches, which is quicker."""
        whole_number("simulations", simulations, 0, MAX_SIMULATIONS)
        played = [self.game.unfinished(moves) for moves in positions]
        size = max(1, min(256, len(played), _NODES_AT_ONCE // (simulations + 1)))
        batches = [played[first : first + size] for first in range(0, len(played), size)]
        if not simulations:
            return [thought for batch in batches for thought in self._alone(batch)]
        search = Search(self.game, self._quickest(), size, simulations, self.exploration)
        thoughts = []
        for batch in batches:
            found = search(batch, simulations)
            rows = zip(found.moves, found.visit_shares, found.values, found.proven, strict=True)
            for moves, visit_shares, value, proven in rows:
                cells = np.bincount(moves, visit_shares, self.game.longest)
                move = int(moves[visit_shares.argmax()])
                thoughts.append(Thought(move, float(value), cells, bool(proven)))
        return thoughts

    def save(self, path: FilePath) -> None:
        """Write the game, the architecture, the weights and the provenance, atomically."""
        is_ours = is_plain(self.network, ResidualNet, self.game)
        write_module(path, _KIND, self.network, is_ours, {"game": self.game.settings})

    @classmethod
    @checked
    def load(cls, path: FilePath, into: Any = None) -> "Agent":
        """If the network is not a `ResidualNet`, give a module of its kind as `into`."""

        def build(header: dict[str, Any]) -> ResidualNet:
            return ResidualNet(Connect(**header["game"]), **header["architecture"])

        network, header = read_module(path, _KIND, build, into)
        return cls(Connect(**header["game"]), network)

    def _quickest(self) -> Evaluate:
        """Made for each search, since the weights of `network` are open to change."""
        suits = self._is_plain and can_compile(self.network)
        return Compiled(self.network) if suits else self._evaluate

    def _menu(self) -> dict[str, Any]:
        """This and the next two methods serve the boards: see web/static/table.js."""
        strengths = [("Network alone", 0), *((f"{n:,} simulations", n) for n in (30, 250, 1000))]
        return {
            "name": self.game.name,
            **self.game.settings,
            "strengths": strengths,
            "strength": 250,
            "varies": True,
        }

    def _reply(self, moves: list[int], strength: int) -> dict[str, Any]:
        thought = self.think(moves, strength)
        return thought._asdict() | {"probabilities": thought.probabilities.tolist()}

    def _game_over(self, _moves: list[int]) -> str:
        return ""

    def _alone(self, positions: Sequence[Sequence[int]]) -> list[Thought]:
        logits, values = self._evaluate(self.game.planes(positions))
        return [
            Thought(int(own.argmax()), float(value), softmax(own.astype(float)), False)
            for own, value in zip(logits, values, strict=True)
        ]


load_agent = Agent.load


@checked
def save_agent(agent: Agent, path: FilePath) -> None:
    """The same as `agent.save(path)`."""
    agent.save(path)


@checked
def find_agent(name: str, *folders: Path) -> Agent:
    """Notebook 12's "tic-tac-toe", "connect-4" or "five-in-a-row": from `folders`, or ours."""
    return load_agent(agent_file(name, *folders))


def agent_file(name: str, *folders: Path) -> Path:
    file = paths.model_file(Connect.named(name).name)
    return next(iter(paths.find(file, *folders)), paths.SHIPPED / file)
