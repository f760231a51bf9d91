"""Where a run writes, and what its later notebooks read."""

import json
import shutil

import pandas as pd
import pytest
from notebook_files import ROOT, write_notebook

from morpion_lib import Game, MorpionError, load
from morpion_lib.cnn.networks import GridNet
from morpion_lib.cnn.weights import fingerprint
from morpion_lib.experiments import Run
from morpion_lib.search import hunt

PARAMETERS = 'seed = 0\nvariant = "5T"\nstart = "cross"\ngames = 100'
SET_UP = """
import time
import pandas as pd
from morpion_lib import RandomPlayer, play_game
from morpion_lib.experiments import Run
run = Run("20_mine", globals())
"""
SAVE = """
run.save_table(pd.DataFrame({"games": [games]}), "scores")
run.save_game(play_game(RandomPlayer(), games, **run.setting), "mine")
"""


@pytest.fixture(autouse=True)
def series(home):
    shutil.copytree(ROOT / "notebooks", home / "notebooks", dirs_exist_ok=True)
    write_notebook(home / "notebooks/20_mine.ipynb", PARAMETERS, SET_UP, SAVE)


@pytest.mark.parametrize(
    ("cells", "folder"),
    [
        ([SET_UP, "start = time.time()"], "default"),
        (["games = 50", SET_UP], "games-50"),
        ([SET_UP, 'variant = "5d"'], "variant-5D"),
        (["seed = 3", SET_UP, "seed = 4"], "seed-4"),
        (["smoke = True", SET_UP, "games = 4"], "smoke"),
    ],
)
def test_a_run_says_where_it_writes(home, kernel, cells, folder):
    assert f"Writing to runs/{folder}." in kernel(PARAMETERS, *cells, SAVE)
    variant, there = kernel.names["variant"].upper(), home / "runs" / folder
    note = json.loads((there / "data/results/20_scores.json").read_text())
    assert note["parameters"]["variant"] == load(there / "data/records/mine.msr").variant == variant


@pytest.mark.parametrize(
    ("parameters", "folder"),
    [
        ({}, "runs/default"),
        ({"recompute": True, "variant": "5t", "start": "Cross", "beta": 10}, "runs/default"),
        ({"theme": "dark", "games": 5, "recompute": True}, "runs/games-5_theme-dark"),
        ({"out_dir": "elsewhere"}, "elsewhere"),
    ],
)
def test_a_folder_is_named_after_the_changes(home, parameters, folder):
    assert Run("06", parameters).folder == home / folder


def test_changed_runs_never_share_a_folder_or_take_the_committed_one(home):
    folders = {Run("05", {"betas": betas}).folder for betas in ([1], [1, 2], [12])}
    assert len(folders) == 3 and {folder.parent for folder in folders} == {home / "runs"}
    for out_dir in (home, ".", "runs/..", "figures", "data/results"):
        with pytest.raises(MorpionError, match="holds the committed run"):
            Run("05", {"out_dir": out_dir})


def test_a_runs_values_and_agents_reach_its_later_notebooks(home):
    from morpion_lib import alphazero
    from morpion_lib.value.training import Recipe

    shutil.copytree(ROOT / "data", home / "data")
    game, own = alphazero.Connect.named("tic-tac-toe"), {"seed": 3}
    recipe = alphazero.Recipe(2, simulations=2)
    agent = Run("12", own).long_agent(game, alphazero.ResidualNet(game, 2, 0), recipe)
    before = agent.fingerprint
    further = Run("12", own).long_agent(game, agent, alphazero.Recipe(300, simulations=2))
    assert further.fingerprint != before == agent.fingerprint
    value = Run("10", own).long_value(Recipe(1), "5T")
    for parameters, is_own in ((own, True), ({}, False)):
        assert (
            Run("15", parameters).earlier_agent(game.name).fingerprint == agent.fingerprint
        ) == is_own
        assert (Run("14", parameters).earlier_value().fingerprint == value.fingerprint) == is_own


def test_retrained_weights_reach_the_later_notebooks_of_their_run_alone(home):
    def train(parameters):
        return fingerprint(Run("04", parameters).long_network("net", lambda _: GridNet("count")))

    def read(parameters):
        return fingerprint(Run("05", parameters).earlier_network("net"))

    committed, retrained = train({}), train({"seed": 1})
    shutil.move(home / "runs/default/data", home)
    assert committed != retrained and train({"reuse": True}) == committed
    assert [read({}), read({"seed": 1}), read({"seed": 2})] == [committed, retrained, committed]
    with pytest.raises(MorpionError, match="no net network is trained for 5D"):
        read({"variant": "5D"})
    assert train({"variant": "5D"}) == read({"variant": "5D", "games": 7})


def test_a_game_is_kept_only_if_it_beats_those_on_file(home):
    worst, middle, best = sorted(
        (Game().play_out(seed=seed) for seed in range(3)), key=lambda game: game.score
    )
    committed, own = Run("08", {}), Run("08", {"seed": 1})
    file = "data/records/best_5T_cross.msr"
    assert committed.best_game("5T") == Game() and committed.keep_if_better(middle)
    shutil.move(committed.folder / "data", home)
    assert not own.keep_if_better(worst) and load(own.folder / file) == middle
    assert own.keep_if_better(best) and not own.keep_if_better(middle)
    assert (load(home / file), load(own.folder / file), own.best_game("5T")) == (middle, best, best)
    assert own.keep_if_better(Game("5T", "pipe").play_out()) and own.best_game("5T") == best
    with pytest.raises(MorpionError, match="continued from another"):
        own.keep_if_better(hunt("pool", playouts=5000, from_game=best, moves=5).best)


def test_a_table_with_no_variant_or_start_is_of_the_usual_game(tmp_path):
    Run("12", {"out_dir": tmp_path}).save_table(pd.DataFrame({"score": [1]}), "plain")
    for variant, is_found in (("5T", True), ("5D", False)):
        run = Run("07", {"out_dir": tmp_path, "variant": variant, "start": "cross"})
        assert (run.earlier_table("12_plain") is not None) == is_found
