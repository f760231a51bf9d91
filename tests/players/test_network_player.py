import numpy as np
import pytest
import torch

from morpion_lib import (
    Game,
    ModelPlayer,
    MorpionError,
    NetworkPlayer,
    OffBoardError,
    WeightedPlayer,
    play_game,
    play_games,
)
from morpion_lib.cnn.encoding import to_image
from morpion_lib.cnn.networks import GridNet, predict
from morpion_lib.cnn.weights import find_network


def untrained(channels=12, depth=4):
    torch.manual_seed(0)
    network = GridNet("count", channels=channels, depth=depth)
    with torch.no_grad():
        for layer in network.head:
            layer.weight.normal_(0, 0.15)
        for layer in (network.first, *network.layers, network.head[0]):
            layer.bias.normal_(0, 0.3)
    return network


def from_whole_images(network, game, size=32):
    children = [game.copy().play(move) for move in game.legal_moves()]
    return predict(network, np.stack([to_image(child, size) for child in children]))


@pytest.mark.parametrize(
    ("variant", "channels", "depth"), [("5T", 32, 4), ("5D", 5, 1), ("4T", 12, 7)]
)
def test_incremental_counts_are_the_networks(variant, channels, depth):
    network, game = untrained(channels, depth), Game(variant).play_out(seed=1)
    while game.score >= 9:
        expected = from_whole_images(network, game.undo(9))
        assert np.ptp(expected) > 0.01 or len(expected) == 1
        assert NetworkPlayer(network).counts(game) == pytest.approx(expected, rel=1e-4, abs=1e-3)


def test_a_crowded_board_overflows_the_memory_of_cells_harmlessly():
    dots = [(0, 0), (55, 55), *(np.argwhere(np.random.default_rng(0).random((52, 52)) < 0.4) + 2)]
    network, game = untrained(8), Game(start=dots)
    counts, moves = NetworkPlayer(network).counts(game), game.legal_moves()
    assert len(moves) > 500
    images = np.stack([to_image(game.copy().play(move), 56) for move in moves[::40]])
    assert counts[::40] == pytest.approx(predict(network, images), rel=1e-4, abs=1e-2)


def test_whole_games_are_those_of_the_plain_network():
    network = untrained()
    plain = ModelPlayer(lambda images: predict(network, images).round(), beta=1)
    for index in range(3):
        assert play_game(NetworkPlayer(network, beta=1), index) == play_game(plain, index)


def test_scores_depend_neither_on_workers_nor_on_earlier_games():
    player = NetworkPlayer(untrained(), beta=0.5)
    scores = play_games(player, 40, workers=1)
    assert np.array_equal(play_games(player, 40, workers=3), scores)
    assert play_game(player, 39).score == scores[39]


def test_the_shipped_network_plays_like_exact_counts():
    scores = play_games(NetworkPlayer(find_network()), 100, seed=11)
    assert (scores == play_games(WeightedPlayer(), 100, seed=11)).mean() > 0.95


def test_refusals():
    with pytest.raises(MorpionError, match="counts moves"):
        NetworkPlayer(GridNet("any"))
    with pytest.raises(OffBoardError):
        play_games(NetworkPlayer(untrained()), 2, start=[(x, 0) for x in (0, 1, 2, 3, 55)])
