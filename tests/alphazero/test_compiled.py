"""The compiled network, against torch."""

import numpy as np
import pytest
import torch
from torch.nn.utils import prune

from morpion_lib import MorpionError
from morpion_lib.alphazero import Agent, Connect, ResidualNet, find_agent
from morpion_lib.alphazero.compiled import Compiled
from morpion_lib.alphazero.network import Frozen
from morpion_lib.alphazero.search import Search


def positions(game, count):
    rng, found = np.random.default_rng(0), []
    while len(found) < count:
        moves = []
        while legal := game.legal_moves(moves):
            found.append(moves)
            moves = [*moves, int(rng.choice(legal))]
    return found[:count]


def assert_agrees(game, network):
    planes, compiled = game.planes(positions(game, 60)), Compiled(network)
    for ours, torchs in zip(compiled(planes), Frozen(network)(planes), strict=True):
        np.testing.assert_allclose(ours, torchs, rtol=1e-4, atol=1e-4)
    assert np.array_equal(compiled(planes)[0][-1:], compiled(planes[-1:])[0])


@pytest.mark.parametrize("name", ["tic-tac-toe", "connect-4", "five-in-a-row"])
def test_a_committed_network_gives_what_torch_does(name):
    agent = find_agent(name)
    assert_agrees(agent.game, agent.network)


@pytest.mark.parametrize(
    ("rows", "columns", "channels", "blocks"),
    [(1, 5, 3, 1), (5, 1, 7, 2), (4, 9, 31, 0), (19, 19, 32, 1)],
)
def test_any_board_and_any_narrow_network_gives_what_torch_does(rows, columns, channels, blocks):
    torch.manual_seed(0)
    game = Connect(rows, columns, 4)
    assert_agrees(game, ResidualNet(game, channels, blocks))


def test_an_agent_takes_a_pruned_network():
    network = ResidualNet(game := Connect.named("tic-tac-toe"), 8, 1)
    prune.l1_unstructured(network.first, "weight", 0.5)
    thought = Agent(game, network).think([4], 0)
    prune.remove(network.first, "weight")
    assert thought.value == pytest.approx(Agent(game, network).think([4], 0).value, abs=1e-6)


class Pessimist(ResidualNet):
    def forward(self, planes):
        logits, values = super().forward(planes)
        return logits, values - 0.5


@pytest.mark.parametrize(
    ("kind", "channels"), [(ResidualNet, 8), (ResidualNet, 33), (Pessimist, 8)]
)
def test_an_agent_searches_with_its_network_as_that_is_now(kind, channels):
    torch.manual_seed(0)
    agent = Agent(game := Connect.named("connect-4"), kind(game, channels, 1))
    for bias in (0.0, 1.0):
        agent.network.value[2].bias.fill_(bias)
        by_torch = Search(game, Frozen(agent.network), 1, 30, agent.exploration)([[]], 30)
        assert agent.think([], 30).value == pytest.approx(by_torch.values[0], abs=1e-4)
    agent.network.first.bias[0] = torch.nan
    with pytest.raises(MorpionError, match="not finite"):
        agent.think([], 30)
