"""Where a run writes, and when it may reuse what is stored."""

import pandas as pd
import pytest

from morpion_lib import Game, MorpionError, load
from morpion_lib.cnn.networks import GridNet
from morpion_lib.cnn.weights import fingerprint
from morpion_lib.experiments.run import Run
from morpion_lib.search import hunt
from morpion_lib.util import paths


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "SHIPPED", tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("parameters", "folder"),
    [
        ({}, "."),
        ({"recompute": True, "seed": 0, "variant": "5t", "start": "Cross", "beta": 10}, "."),
        ({"seed": 3}, "runs/seed-3"),
        ({"smoke": True}, "runs/smoke"),
        ({"theme": "dark", "games": 5, "recompute": True}, "runs/games-5_theme-dark"),
        ({"out_dir": "elsewhere"}, "elsewhere"),
    ],
)
def test_only_the_default_run_writes_at_home(home, parameters, folder):
    assert Run("06", parameters).folder == home / folder


def test_changed_runs_never_share_a_folder_or_take_the_committed_one(home):
    folders = {Run("05", {"betas": betas}).folder for betas in ([1], [1, 2], [12])}
    assert len(folders) == 3 and {folder.parent for folder in folders} == {home / "runs"}
    with pytest.raises(MorpionError, match="holds the committed run"):
        Run("05", {"seed": 1, "out_dir": home})


def test_a_table_is_reused_only_when_its_parameters_match(home):
    calls = []

    def table(parameters, size):
        def compute(_checkpoints):
            calls.append(size)
            return pd.DataFrame({"call": [len(calls)], "third": [1 / 3]})

        result = Run("06", parameters).long_table("t", compute, size=size)
        assert result["third"][0] == 1 / 3
        return result["call"][0]

    assert [table({}, 1), table({}, 1), table({"theme": "dark"}, 1)] == [1, 1, 1]
    assert [table({"seed": 1}, 1), table({"seed": 1}, 1), table({"seed": 1}, 2)] == [2, 2, 3]
    assert [table({}, 1), table({"recompute": True}, 1), table({}, 1)] == [1, 4, 4]
    stored = home / "data/results/06_t.csv"
    stored.write_bytes(b"\xef\xbb\xbf" + stored.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert table({}, 1) == 4
    stored.write_text("call,third\n9,0\n")
    with pytest.raises(MorpionError, match=r"06_t\.csv: changed since it was computed"):
        table({}, 1)


def test_retrained_weights_reach_the_later_notebooks_of_their_run_alone():
    def train(parameters):
        return fingerprint(Run("04", parameters).long_network("net", lambda _: GridNet("count")))

    def read(parameters):
        return fingerprint(Run("05", parameters).earlier_network("net"))

    committed, retrained = train({}), train({"seed": 1})
    assert committed != retrained and train({}) == committed
    assert [read({}), read({"seed": 1}), read({"seed": 2})] == [committed, retrained, committed]
    with pytest.raises(MorpionError, match="no net network is trained for 5D"):
        read({"variant": "5D"})
    assert train({"variant": "5D"}) == read({"variant": "5D", "games": 7})


def test_a_game_is_kept_only_if_it_beats_those_on_file(home):
    worst, middle, best = sorted(
        (Game().play_out(seed=seed) for seed in range(3)), key=lambda game: game.score
    )
    committed, own = Run("09", {}), Run("09", {"seed": 1})
    file = "data/records/best_5T_cross.msr"
    assert committed.best_game("5T") == Game() and committed.keep_if_better(middle)
    assert not own.keep_if_better(worst) and load(own.folder / file) == middle
    assert own.keep_if_better(best) and not own.keep_if_better(middle)
    assert (load(home / file), load(own.folder / file), own.best_game("5T")) == (middle, best, best)
    assert own.keep_if_better(Game("5T", "pipe").play_out()) and own.best_game("5T") == best
    with pytest.raises(MorpionError, match="continued from another"):
        own.keep_if_better(hunt("pool", playouts=5000, from_game=best, moves=5).best)
