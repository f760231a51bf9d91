"""The test positions, and judging a player on them."""

import re
from collections import Counter

import pandas as pd
import pytest
from notebook_files import ROOT

from morpion_lib import (
    Game,
    MorpionError,
    RandomPlayer,
    ValuePlayer,
    WeightedPlayer,
    likeness,
    load,
    save,
)
from morpion_lib import testbed as tb
from morpion_lib.experiments.tables import load_table
from morpion_lib.search import hunt

MANUAL, SHARE = ROOT / "docs/value.md", "of the best known"


@pytest.fixture(scope="module")
def positions():
    return tb.load_test()


def test_the_stored_positions_come_again_from_their_seed(positions):
    kinds = [game.kind for game in positions]
    again = tb.draw_test("5T")
    assert positions == again and kinds == [game.kind for game in again]
    assert list(Counter(kinds).values()) == [24, 24, 24, 24, 4]
    assert {game.score for game in positions[3:96:4]} <= set(range(16, 25))
    assert not any(game.is_over for game in positions)


def test_each_best_known_score_is_that_of_a_legal_game(positions):
    rows = pd.read_csv(ROOT / tb.TEST_FILE, comment="#")
    for game, moves in zip(positions, rows["best_game"], strict=True):
        best = Game("5T", game.start, tb.moves_in(moves))
        assert best.is_over and best.score == game.best_known


def test_a_game_from_a_position_is_saved_like_any_other(positions, tmp_path):
    save(game := positions[3].copy().play_out(), tmp_path / "game.msr")
    assert load(tmp_path / "game.msr") == game


def test_no_position_to_train_on_is_near_one_of_the_test(positions, monkeypatch):
    fresh = tb.random_positions(8)
    assert fresh == tb.random_positions(12)[:8] and not any(game in positions for game in fresh)
    assert not any(game in fresh for game in tb.random_positions(8, seed=1))
    # The figures that come first are a test's, mirrored, and the pipe.
    figure = positions[2]
    offered = iter([[(-x, y) for x, y in figure.start], positions[-1].start, fresh[2].start])
    monkeypatch.setattr(tb, "regular", lambda _rng: next(offered))
    assert tb.random_positions(3)[2] == fresh[2] and likeness(fresh[2], figure).distance > 10


@pytest.mark.parametrize("variant", ["5d", "4T", "4D"])
def test_another_variant_has_a_test_with_no_best_scores(variant):
    games = tb.load_test(variant)
    assert {game.variant for game in games} == {variant.upper()}
    table = tb.judge({"random": RandomPlayer()}, games)
    assert (table["score"] > [game.score for game in games]).all()
    assert "of the best known" not in tb.summary(table)


@pytest.mark.parametrize("workers", [1, 2])
def test_each_game_has_a_seed_of_its_own(positions, workers):
    games, search = positions[2:5], {"method": "random", "playouts": 20}
    entries = {"player": WeightedPlayer(), "search": search}
    table = tb.judge(entries, games, runs=2, seed=7, workers=workers)
    pairs = list(zip(games, [(7, 8), (9, 10), (11, 12)], strict=True))
    alone = [[game.copy().play_out(WeightedPlayer(), n) for n in seeds] for game, seeds in pairs]
    found = [[hunt(**search, from_game=game, seed=n).best for n in seeds] for game, seeds in pairs]
    assert table["score"].tolist() == [(a.score + b.score) / 2 for a, b in alone + found]
    assert [game.score for game in games] == [0, positions[3].score, 0]


def test_memory_shows_as_one_family():
    near = [Game().play(move) for move in Game().legal_moves()[:8]]
    table = tb.judge({"by heart": ValuePlayer(), "random": RandomPlayer()}, near)
    largest = table.groupby("player")["family"].max()
    assert largest["by heart"] >= 6 and largest["random"] <= 3


def test_a_summary_worked_by_hand():
    columns = {"kind": [*"aabb"], "score": [10, 30, 50, 50], "best_known": [100, 100, 50, 100]}
    table = pd.DataFrame(columns).assign(player="mine", family=[1, 1, 2, 2])
    assert tb.summary(table).loc["mine"].to_dict() == {
        "all": "35.0 (4.5 to 65.5)",
        "a": "20.0 (-107.1 to 147.1)",
        "b": "50.0 (50.0 to 50.0)",
        "of the best known": "48% (-14% to 109%)",
        "in one family": "2 of 2 (b)",
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([RandomPlayer()], "entries"),
        ([{}], "at least one entry"),
        ([{"mine": RandomPlayer()}, []], "one position"),
        ([{"mine": "repair"}], "mine needs a budget"),
        ([{"mine": {"method": "repair"}}], "seconds|playouts"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(MorpionError, match=message):
        tb.judge(*arguments)


def test_the_figures_in_the_manual_are_those_of_the_stored_tables():
    names = "10_exact", "10_values", "11_alone", "13_test"
    tables = [tb.summary(load_table(ROOT / f"data/results/{name}.csv")) for name in names]
    stored = {(name, *row) for x in tables for name, row in x[["all", SHARE]].iterrows()}
    rows = re.findall(r"^\| `(.*?)`.*\| (.* to .*) \| (\d+%) \|$", MANUAL.read_text(), re.M)
    assert len(rows) == 7 and {*rows} <= {(name, mean, f"{x}"[:3]) for name, mean, x in stored}
