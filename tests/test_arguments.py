"""A swapped or mistyped argument gets a `MorpionError`, and not an error from deep inside."""

from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import morpion_lib as lib
from morpion_lib import Game, MorpionError, RandomPlayer, alphazero, neurosolver, search, value
from morpion_lib.alphazero import arena
from morpion_lib.cnn import encoding, networks, weights
from morpion_lib.experiments import posts, races, sweep, tabulate
from morpion_lib.util import arguments, stats
from morpion_lib.viz import connect_pictures, pictures, plots

GAME = Game().play((7, 0, "H", 4))
IMAGE, SCORES = encoding.to_image(GAME), np.array([60, 61, 61])
NETWORK, CONNECT = networks.GridNet("count", channels=2), alphazero.Connect(2, 2, 2)
AGENT = alphazero.Agent(CONNECT, alphazero.ResidualNet(CONNECT, 2, 1))
RACE = pd.DataFrame({"method": "a", "seed": [0, 1], "score": 5, "seconds": 1.0})
AXES, VALUE = plt.figure().gca(), value.find_value()
CALLS = [
    (Game, "5T", "cross", GAME.history),
    (GAME.copy().play, (2, 2, "DP", 2)),
    (GAME.line, GAME.history[0]),
    (GAME.copy().play_out, RandomPlayer(), 1),
    (lib.save, GAME, "a.msr"),
    (lib.load, "a.msr", "5T"),
    (lib.same_game, GAME, GAME),
    (lib.play_game, RandomPlayer(), 1),
    (lib.play_games, RandomPlayer(), 1),
    (lib.WeightedPlayer, 1.0),
    (lib.LookaheadPlayer, 1, 1.0),
    (lib.NetworkPlayer, NETWORK, 1.0),
    (lib.ValuePlayer, VALUE, 1.0),
    (lib.ModelPlayer, NETWORK, 1.0),
    (search.nested_search, "nrpa", 1),
    (search.play_dots, GAME.dots),
    (encoding.to_image, GAME, 32),
    (encoding.crop, IMAGE, 1),
    (encoding.orient, IMAGE, 1),
    (encoding.image_to_planes, IMAGE),
    (networks.predict, NETWORK, IMAGE[None]),
    (weights.save_network, NETWORK, "net"),
    (weights.find_network, "counting", "5T"),
    (value.save_value, VALUE, "value"),
    (value.load_value, "value"),
    (value.save_policy, value.CompletionPolicy(), "policy"),
    (VALUE.estimate, GAME),
    (alphazero.Agent, CONNECT, AGENT.network),
    (alphazero.save_agent, AGENT, "agent"),
    (AGENT.think, [0], 0),
    (arena.rollout_move, CONNECT, [0], 2),
    (neurosolver.save_neurosolver, neurosolver.Neurosolver(), "memory"),
    (pictures.save_picture, GAME, "a.svg"),
    (pictures.draw, GAME, AXES),
    (plots.save_figure, plt.figure(), "figure"),
    (plots.histogram, AXES, SCORES),
    (connect_pictures.draw_position, AXES, CONNECT, [0]),
    (races.scores_at, RACE, 1.0),
    (races.plot_race, AXES, RACE),
    (races.race, ["random"]),
    (tabulate, lambda *case: {"case": case}, [(1,)], None),
    (sweep, "01", {"absent": [1]}, "random"),
    (posts.export_post, "absent", "post"),
    (stats.share_of, 1, 2),
]


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call[0].__name__)
def test_no_other_error_escapes(call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    function, *right = call
    lib.save(GAME, "a.msr")
    wrong = [
        [*right[:at], other, *right[at + 1 :]]
        for at in range(len(right))
        for other in (object(), None, "text", 2.5)
    ]
    for first, second in combinations(range(len(right)), 2):
        wrong.append(swapped := right.copy())
        swapped[first], swapped[second] = right[second], right[first]
    refused = 0
    for each in wrong:
        try:
            function(*each)
        except MorpionError as error:
            refused += "\n" not in str(error)
    assert refused >= len(right)


def test_an_argument_typed_by_a_protocol_hides_no_other_misfit():
    with pytest.raises(MorpionError, match="recipe must be of type Recipe, not 10"):
        alphazero.train(CONNECT, AGENT.network, 10)


def test_the_message_names_the_argument_and_a_real_fault_is_not_hidden():
    @arguments.checked
    def first_letters(word: str, count: int | None = None):
        return word.lower()[:count] + word[5]

    with pytest.raises(MorpionError, match="count must be a whole number or None, not '2'"):
        first_letters("morpion", count="2")
    with pytest.raises(IndexError):
        first_letters("dot", np.int64(2))
