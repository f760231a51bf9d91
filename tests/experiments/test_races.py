"""Races, and tables that resume."""

import os
import signal
import threading

import matplotlib.pyplot as plt
import pandas as pd
import pytest

from morpion_lib import Game, MorpionError, WeightedPlayer, play_games
from morpion_lib.experiments import races, tabulate
from morpion_lib.experiments.races import SelfTimed, plot_race, race, scores_at
from morpion_lib.search import hunt

ENTRIES = {"pool": "pool", "level 2": {"method": "nrpa", "level": 2}, "mine": WeightedPlayer(3)}


def test_each_entry_gets_the_time_and_the_seeds_and_plays_its_usual_games():
    games = []
    table = race(ENTRIES, seconds=0.05, runs=2, seed=7, variant="5D", on_game=games.append)
    ends = table.groupby(["method", "seed"]).last()
    assert list(ends.index) == [(name, seed) for name in sorted(ENTRIES) for seed in (7, 8)]
    assert ends["seconds"].min() >= 0.05 and sorted(ends["score"]) == sorted(g.score for g in games)
    for seed in (7, 8):
        score, _, playouts = ends.loc["mine", seed]
        assert score == play_games(ENTRIES["mine"], int(playouts), variant="5D", seed=seed).max()
        score, _, playouts = ends.loc["level 2", seed]
        again = hunt("nrpa", level=2, playouts=int(playouts), variant="5D", seed=seed)
        assert score == again.best.score


def test_each_position_gets_a_run():
    positions = [Game().play_out(seed=seed).undo() for seed in range(3)]
    race(["random"], playouts=3, positions=positions, workers=1, on_game=(games := []).append)
    for game, position in zip(games, positions, strict=True):
        assert game.is_over and game.history[: position.score] == position.history


def test_a_run_that_meets_its_goal_stays_in_the_race():
    table = race({"quick": {"method": "random", "goal": 60}}, seconds=30, runs=3)
    finals = scores_at(table, 30)["quick"]
    assert finals.tolist() == table.groupby("seed")["score"].max().tolist() and finals.min() >= 60


def test_ctrl_c_keeps_the_finished_runs_and_the_one_under_way(tmp_path):
    def stop_soon(_game):
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()

    settings = {"seconds": 1.2, "runs": 2, "workers": 1, "folder": tmp_path}
    with pytest.raises(KeyboardInterrupt):
        race(["nrpa"], **settings, on_game=stop_soon)
    (first,) = tmp_path.glob("*/*.csv")
    (_under_way,) = tmp_path.glob("*/*/checkpoints/seed-1.*")
    finished, table = pd.read_csv(first), race(["nrpa"], **settings)
    assert table.query("seed == 0").equals(finished) and len(scores_at(table, 1.2)) == 2
    assert not list(tmp_path.iterdir())


def test_a_race_by_playouts_has_the_games_of_a_hunt():
    ends = race(["pool"], playouts=300, runs=2).groupby("seed").last()
    scores = [run.game.score for run in hunt("pool", playouts=300, runs=2).runs]
    assert ends["score"].tolist() == scores and ends["playouts"].min() >= 300


def test_a_table_keeps_its_cases_labels_and_order(tmp_path):
    def row(number):
        return pd.DataFrame({"power": number**2}, pd.Index([number], name="number"))

    table = tabulate(row, [(3,), (1,), (2,)], tmp_path, workers=2)
    assert [*table["power"].items()] == [(3, 9), (1, 1), (2, 4)]


def test_the_plot_shows_the_mean_of_the_best_scores_so_far():
    def rows(seed):
        return pd.DataFrame({"score": [10 + seed, 30, 30], "seconds": [0.1, 1, 10]})

    table, axes = race({"mine": SelfTimed(rows)}, runs=3), plt.figure().subplots()
    plot_race(axes, table)
    seconds, means = axes.lines[0].get_data()
    assert 0.1 <= seconds[0] < 0.12 and seconds[-1] == 10
    assert means.tolist() == [11 if moment < 1 else 30 for moment in seconds]
    assert races.compare(pd.Series([3, 4, 5]), pd.Series([1, 2, 3])) == "+2.0 (+2.0 to +2.0), ahead"


def test_a_race_is_told_in_words():
    scores = pd.DataFrame({"a": [11, 12, 13, 99], "b": [1, 1, 1, None], "c": [1, 2, 0, None]})
    by = "by 11.0 (8.5 to 13.5) moves"  # Student's t for two degrees of freedom is 4.30.
    assert races.who_wins(scores, "a", "b") == f"*a* beats *b* {by}"
    assert races.who_wins(scores, "b", "a") == f"*b* loses to *a* {by}"
    assert races.who_wins(scores, "b", "c") == "*b* and *c* are too close to call on 3 seeds"
    with pytest.raises(MorpionError, match="no entry 'd'"):
        races.who_wins(scores, "a", "d")


def test_the_plotted_best_never_falls_when_the_best_run_ends_first():
    def rows(seed):
        return pd.DataFrame({"score": 100 - seed, "seconds": [0.1, 10 + seed]})

    axes = plt.figure().subplots()
    plot_race(axes, race({"mine": SelfTimed(rows)}, runs=21))
    seconds, means = axes.lines[0].get_data()
    assert seconds[-1] == 10 and set(means) == {90}
