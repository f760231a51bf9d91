import signal
import sys
import threading
import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats

from morpion_lib import (
    Game,
    Interrupted,
    ModelPlayer,
    MorpionError,
    RandomPlayer,
    WeightedPlayer,
    play_game,
    play_games,
)
from morpion_lib.cnn.encoding import to_image


def counts_after(game):
    return np.array([len(game.copy().play(move).legal_moves()) for move in game.legal_moves()])


def same_distribution(scores, published):
    """The p-value of a chi-squared test on two histograms, with the rare scores pooled."""
    table = pd.DataFrame({"ours": pd.Series(scores).value_counts(), "theirs": published}).fillna(0)
    rare = table.sum(axis=1) < 100
    return stats.chi2_contingency([*table[~rare].to_numpy(), table[rare].sum() + 1]).pvalue


@pytest.mark.parametrize(
    "setting", ["cross 5T", "cross 5D", "cross 4T", "cross 4D", "pipe 5T", "pipe 5D"]
)
def test_random_scores_match_the_published_histograms(reference, setting):
    start, variant = setting.split()
    table = pd.read_csv(reference / "random-play" / "histograms.csv")
    published = table.query("start == @start and variant == @variant").set_index("score")["games"]
    ours = play_games(RandomPlayer(), 500_000, variant=variant, start=start)
    assert same_distribution(ours, published) > 0.001
    biased = play_games(WeightedPlayer(0.1), 40_000, variant=variant, start=start)
    assert same_distribution(biased, published) < 0.001


@pytest.mark.parametrize(("player", "games"), [(RandomPlayer(), 50_000), (WeightedPlayer(), 2000)])
def test_scores_depend_on_the_seed_and_not_on_the_workers(player, games):
    scores = play_games(player, games, seed=5, workers=1)
    for workers in (2, 7):
        assert np.array_equal(play_games(player, games, seed=5, workers=workers), scores)
    assert np.array_equal(play_games(player, 100, seed=5), scores[:100])
    assert not np.array_equal(play_games(player, 100, seed=6), scores[:100])
    assert play_game(player, int(scores.argmax()), seed=5).score == scores.max()


@pytest.mark.parametrize("beta", [0.7, -0.7])
def test_weighted_choices_follow_the_formula(beta):
    game = Game().play_out(seed=2)
    game.undo(game.score - 15)
    weights, player = np.exp(beta * counts_after(game)), WeightedPlayer(beta)
    chosen = Counter(game.copy().play_out(player, seed).history[15] for seed in range(3000))
    observed = [chosen[move] for move in game.legal_moves()]
    assert weights.max() > 3 * weights.min()
    assert stats.chisquare(observed, 3000 * weights / weights.sum()).pvalue > 0.001


@pytest.mark.parametrize("variant", ["5T", "5D", "4T", "4D"])
@pytest.mark.parametrize(("beta", "best"), [(sys.float_info.max, max), (-sys.float_info.max, min)])
def test_the_largest_betas_are_greedy(variant, beta, best):
    game = Game(variant)
    for move in play_game(WeightedPlayer(beta), variant=variant).history:
        wanted = best(counts_after(game))
        assert len(game.play(move).legal_moves()) == wanted
    assert game.is_over


def test_beta_zero_is_random_play():
    assert np.array_equal(play_games(WeightedPlayer(0), 500), play_games(RandomPlayer(), 500))


def test_the_published_share_of_high_scores_at_beta_ten():
    scores = play_games(WeightedPlayer(10), 20_000)
    assert (scores >= 70).mean() == pytest.approx(0.176, abs=0.01)
    assert scores.mean() == pytest.approx(64.4, abs=0.2)


def test_a_function_plays():
    expected = Game()
    while not expected.is_over:
        expected.play(min(expected.legal_moves()))
    assert Game().play_out(lambda game: min(game.legal_moves())) == expected
    assert play_games(lambda game: min(game.legal_moves()), 2).tolist() == [expected.score] * 2


def leftness(images):
    return -(images.sum(-2) * np.arange(94)).sum(-1)


class Leftness(torch.nn.Module):
    def forward(self, images):
        return -(images.sum(-2) * torch.arange(94)).sum(-1, keepdim=True)


@pytest.mark.parametrize("model", [leftness, Leftness()])
def test_any_model_of_the_image_plays(model):
    game = Game()
    for move in play_game(ModelPlayer(model, beta=1e6)).history:
        best = max(leftness(to_image(game.copy().play(other))) for other in game.legal_moves())
        assert leftness(to_image(game.play(move))) == best
    assert game.is_over


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: play_games(RandomPlayer(), -1), "games must be 0 or more"),
        (lambda: play_games(RandomPlayer(), 10**12), "games must be 1,000,000,000 or less"),
        (lambda: play_games(RandomPlayer(), 5, workers=0), "workers must be 1 or more"),
        (lambda: play_games(RandomPlayer(), 5, seed=-1), "seed must be 0 or more"),
        (lambda: play_games(RandomPlayer, 5), "expected a player"),
        (lambda: WeightedPlayer(float("nan")), "beta must be a finite number"),
        (lambda: WeightedPlayer(10**400), "beta must be a finite number"),
        (lambda: play_game(ModelPlayer(lambda images: [1])), "must return 28 finite numbers"),
        (lambda: play_game(ModelPlayer(lambda images: [np.nan] * 28)), "28 finite numbers"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(MorpionError, match=message):
        call()


def test_many_games_need_only_the_memory_of_their_scores():
    play_games(RandomPlayer(), 1)
    tracemalloc.start()
    scores = play_games(RandomPlayer(), 2_000_000, workers=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert scores.nbytes == 4_000_000 and peak < scores.nbytes + 1_000_000


def test_ctrl_c_keeps_the_finished_games():
    expected = play_games(WeightedPlayer(), 20)
    threading.Timer(1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(Interrupted) as stopped:
        play_games(WeightedPlayer(), 10_000_000)
    kept = stopped.value.scores
    assert np.array_equal(kept[:20], expected)
    assert kept.min() >= 20 and kept[-1] == play_game(WeightedPlayer(), len(kept) - 1).score


def test_games_play_on_from_a_position():
    origin = Game("5D", "pipe").play_out(seed=1).undo(15)
    scores = play_games(RandomPlayer(), 20, from_game=origin, seed=4)
    assert scores[0] == origin.copy().play_out(seed=4).score and scores.min() > origin.score


def test_a_function_with_a_generator_repeats_its_games():
    def any_move(game, rng):
        return (moves := game.legal_moves())[rng.integers(len(moves))]

    scores = play_games(any_move, 8, seed=3)
    assert len(set(scores)) > 3 and not np.array_equal(play_games(any_move, 8, seed=4), scores)
    assert [play_game(any_move, index, seed=3).score for index in range(8)] == scores.tolist()
    first = play_game(lambda game, index=0: game.legal_moves()[index])  # Its default stays.
    assert first.history[0] == Game().legal_moves()[0]


def test_a_time_budget_gives_the_first_games():
    scores = play_games(RandomPlayer(), seconds=0.3, seed=2)
    assert len(scores) and np.array_equal(scores, play_games(RandomPlayer(), len(scores), seed=2))
    assert len(play_games(RandomPlayer(), 2500, seconds=600)) == 2500
    assert len(play_games(RandomPlayer(), seconds=1e-9)) >= 1
    assert len(play_games(RandomPlayer(), 0)) == len(play_games(RandomPlayer(), 0, seconds=1)) == 0
    with pytest.raises(MorpionError, match="give a number of games, or seconds"):
        play_games(RandomPlayer())
