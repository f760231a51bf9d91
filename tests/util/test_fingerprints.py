"""A fingerprint follows all that can change a result, and nothing else."""

import linecache

import pytest

from morpion_lib import Game, WeightedPlayer, play_games
from morpion_lib.experiments.races import race
from morpion_lib.util.fingerprints import dependencies, fingerprint

CELL = """
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd
import torch

from morpion_lib import Game, WeightedPlayer
from morpion_lib.alphazero import Recipe

SIZE, UNUSED, NAMES = 3, 4, {"b", "a"}
table, array, rng = pd.DataFrame({"a": [1]}), np.arange(5), np.random.default_rng(6)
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
    return total, table, array, rng, game, player, recipe, NAMES, net, settings, first, bound, times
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
        ("rng(6)", "rng(60)", "rng"),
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
    before, after = (dependencies(compute_in(each)) for each in (CELL, CELL.replace(old, new)))
    assert before[name] != after[name]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("A comment.", "Another."),
        ("Says what it does.", "Tells."),
        ("helper(23) + 1", "(\n helper( 23 )\n + 1\n)"),
        ("def compute(folder)", "\n\n\ndef compute(folder: str) -> list"),
        ("3, 4,", "3.0, 40,"),
        ('"b", "a"', "'a', 'b'"),
        ('title="16"', 'color="red"'),
        (": 20", ": 200"),
    ],
)
def test_comments_layout_plots_and_unused_code_make_no_difference(old, new):
    assert old in CELL
    assert fingerprint(compute_in(CELL)) == fingerprint(compute_in(CELL.replace(old, new)))


def test_a_module_of_the_readers_own_counts(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "my_helpers.py").write_text("LIMIT = 1\ndef limit():\n    return LIMIT\n")
    module = __import__("my_helpers")
    before, module.LIMIT = fingerprint(lambda: module.limit()), 2
    assert fingerprint(lambda: module.limit()) != before


def test_digests_never_change():
    """Every stored result is found by them."""

    def compute(folder, size=2):
        return [race, play_games][size]

    values = [1.0, (1, "a"), {"b": None}, Game("5D"), WeightedPlayer(3), race, compute]
    assert fingerprint(values) == "8340fe2a2206"
