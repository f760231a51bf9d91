"""A deep digest follows all that can change a result, and nothing else."""

import linecache
import os
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
import torch
from notebook_files import ROOT
from values import untrained

from morpion_lib import (
    Game,
    ImagePlayer,
    LookaheadPlayer,
    NetworkPlayer,
    RandomPlayer,
    ValuePlayer,
    WeightedPlayer,
    alphazero,
)
from morpion_lib.alphazero import patterns
from morpion_lib.cnn.datasets import Positions, any_stage
from morpion_lib.cnn.move_net import MoveNet
from morpion_lib.cnn.networks import GridNet
from morpion_lib.neurosolver import Opponent
from morpion_lib.util.digests import Dependencies, deep_digest
from morpion_lib.value import CompletionPolicy
from morpion_lib.value.training import PolicyRecipe, Recipe

CELL = """
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd
import torch

from morpion_lib import Game, WeightedPlayer
from morpion_lib.alphazero import Recipe

SIZE, UNUSED, NAMES = 3, 4, {"b", "a"}
table, array = pd.DataFrame({"a": [1]}), np.arange(5)
game, player, recipe = Game("5D"), WeightedPlayer(7), Recipe(8, simulations=9)

@dataclass
class Settings:
    width: int = 10

    @property
    def double(self):
        return 11 * self.width

class Net(torch.nn.Module):
    DEPTH = 12

    def __init__(self, scale):
        super().__init__()
        self.scale, self.layer = scale, torch.nn.ReLU()
        self.register_buffer("bias", torch.tensor(13.0))

    @torch.no_grad()
    def forward(self, x):
        return self.layer(x) * 14

@cache
def helper(x, step=15):
    return helper(x - step) if x > 0 else SIZE

def scaled(by):
    return lambda x: by * x

def plot(table):
    table.plot(title="16")

net, settings, first, second = Net(17), Settings(18), lambda: 19, lambda: 20
bound, times = partial(helper, step=21), scaled(22)

def compute(folder):
    'Says what it does.'
    total = helper(23) + 1  # A comment.
    return total, table, array, game, player, recipe, NAMES, net, settings, first, bound, times
"""


def compute_in(source):
    file, names = f"<cell {hash(source)}>", {"__name__": "__main__"}
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    exec(compile(source, file, "exec"), names)
    for kind in ("Settings", "Net"):
        names[kind].__module__ = "a notebook"
    return names["compute"]


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        ("= 3,", "= 30,", "SIZE"),
        ('"b", "a"', '"c", "a"', "NAMES"),
        ("[1]", "[2]", "table"),
        ("arange(5)", "arange(1, 6)", "array"),
        ('"5D"', '"5T"', "game"),
        ("Player(7)", "Player(70)", "player"),
        ("simulations=9", "simulations=50", "recipe"),
        ("11 *", "110 *", "settings"),
        ("= 12", "= 120", "net"),
        ("nn.ReLU", "nn.Tanh", "net"),
        ("13.0", "130.0", "net"),
        ("* 14", "* 140", "net"),
        ("=15", "=150", "helper"),
        ("(17)", "(170)", "net"),
        ("(18)", "(180)", "settings"),
        (": 19", ": 190", "first"),
        ("=21", "=210", "bound"),
        ("(22)", "(220)", "times"),
        ("(23)", "(230)", ""),
    ],
)
def test_an_edit_that_matters_is_noticed_and_named(old, new, name):
    before, after = (
        Dependencies(compute_in(each)).names for each in (CELL, CELL.replace(old, new))
    )
    assert before[name] != after[name]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("A comment.", "Another."),
        ("Says what it does.", "Tells."),
        ("helper(23) + 1", "(\n helper( 23 )\n + 1\n)"),
        ("def compute(folder)", "\n\n\ndef compute(folder: str) -> list"),
        ("3, 4,", "3, 40,"),
        ('"b", "a"', "'a', 'b'"),
        ('title="16"', 'color="red"'),
        (": 20", ": 200"),
    ],
)
def test_comments_layout_plots_and_unused_code_make_no_difference(old, new):
    assert old in CELL
    assert deep_digest(compute_in(CELL)) == deep_digest(compute_in(CELL.replace(old, new)))


def test_a_module_of_the_readers_own_counts(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "my_helpers.py").write_text("LIMIT = 1\ndef limit():\n    return LIMIT\n")
    module = __import__("my_helpers")
    before, module.LIMIT = deep_digest(lambda: module.limit()), 2
    assert deep_digest(lambda: module.limit()) != before


def test_a_stranger_is_never_asked_anything():
    class Touchy(Exception):
        def __getattribute__(self, name):
            raise AssertionError(name)

    for value in (Touchy(), np.random.default_rng(1), threading.Lock()):
        assert Dependencies([value]).unknown and deep_digest(value) != deep_digest(value)


def test_values_that_differ_have_different_digests():
    values = [1, 1.0, True, "1", np.float32(1), np.int64(1), [1], (1,), {1}, {1: 1}, range(1)]
    values += [np.ones(1), np.ones((1, 1)), np.ones(1, int), np.sum, np.ma.sum, np.exp, np.log, max]
    values += [pd.Series([1]), pd.Series([1], ["a"]), pd.Series(["1"]), pd.DataFrame([1]), None]
    values += [torch.ones(1), torch.ones(1).half(), torch.nn.Dropout(), torch.nn.Dropout().eval()]
    values += [torch.nn.Dropout(0.1), Game(), Game("5D"), WeightedPlayer(1), WeightedPlayer(2)]
    assert len({*map(deep_digest, values)}) == len(values)
    assert [*map(deep_digest, values)] == [*map(deep_digest, values)]


def test_a_package_on_the_path_is_no_code_of_the_readers(tmp_path):
    (tmp_path / "theirs-1.dist-info").mkdir()
    (tmp_path / "theirs-1.dist-info/RECORD").write_text("theirs.py,,\n")
    (tmp_path / "theirs.py").write_text("import threading\nLOCK = threading.Lock()")
    (tmp_path / "mine.py").write_text("K = 1")
    script = """if True:
        import mine, theirs
        from morpion_lib.util.digests import Dependencies
        assert Dependencies([mine, theirs]).names.keys() == {"", "mine.K"}
    """
    environment = os.environ | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


def blank(network):
    for weights in network.parameters():
        weights.data.zero_()
    return network


def test_the_objects_that_notebooks_hold_keep_their_digests():
    """They are in the keys of committed results, where `morpion results` cannot check them.

    If one changes, run `morpion results NN --accept REASON --commit` for each notebook that uses
    it, or `make figures` will compute those results again. Then update the digest here.
    """
    game = alphazero.Connect.named("tic-tac-toe")
    network = blank(alphazero.ResidualNet(game))
    objects = {
        "game": Game().play(Game().legal_moves()[0]),
        "players": [RandomPlayer(), WeightedPlayer(), LookaheadPlayer(2)],
        "value": [untrained("5T"), ValuePlayer(untrained("5T")), CompletionPolicy()],
        "recipes": [Recipe(1), PolicyRecipe(1), alphazero.Recipe(1), patterns.Recipe(1)],
        "positions": Positions(any_stage, 8),
        "counting": [blank(GridNet("count")), NetworkPlayer(blank(GridNet("count")))],
        "image": [blank(MoveNet()), ImagePlayer(blank(MoveNet()))],
        "agent": [game, network, alphazero.Agent(game, network), alphazero.train],
        "patterns": blank(patterns.PolicyValueNet()),
        "neurosolver": Opponent(),
    }
    assert {name: deep_digest(each) for name, each in objects.items()} == {
        "game": "e5d1327d54cf6067",
        "players": "c0b5176719f1490f",
        "value": "545689996dae15b9",
        "recipes": "7ff377610cb3f768",
        "positions": "223742d80af556fe",
        "counting": "e94b565596420aec",
        "image": "510238b412d2c375",
        "agent": "d195a17fa15f53b8",
        "patterns": "caad61899e58fe7c",
        "neurosolver": "12da06d02fb299ee",
    }
