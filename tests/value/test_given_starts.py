"""Training a value and a completion policy from starts that the caller gives."""

import numpy as np
import pytest
from values import interrupted_at, untrained

from morpion_lib import Game, MorpionError
from morpion_lib.search import hunt
from morpion_lib.value import CompletionPolicy, evaluator, features, load_policy, save_policy
from morpion_lib.value.training import (
    PolicyRecipe,
    Recipe,
    demonstrations,
    reinforce,
    selfplay,
    train_policy,
    train_value,
)
from morpion_lib.value.training.start_table import StartTable

SQUARES = [[divmod(cell, side) for cell in range(side * side) if cell % 5] for side in (6, 7)]
STARTS = [Game("5T", dots) for dots in SQUARES]


@pytest.mark.parametrize("policy", [None, CompletionPolicy()])
def test_training_games_begin_from_the_given_starts_and_never_the_cross(policy):
    table, weights, odds = (
        StartTable("5T", STARTS),
        untrained("5T")._weights,
        policy and policy._odds(),
    )
    rows = [demonstrations.find_from_start(*table.game(n), odds, n, weights, 500) for n in (1, 2)]
    settings = Recipe(1, added=0, removed=0)._self_play_settings(table, np.array(rows[::-1]))
    met = set()
    for number in range(20):
        position = evaluator.new_position()
        dots, _, score = selfplay.play_episode(weights, position, settings, 7, number)
        (game,) = [each.copy() for each in STARTS if len(each.start) == len(dots)]
        for code in position.played[:score].tolist():
            game.play(game._decode(code))
        assert game.is_over
        met.add(game.start)
    assert len(met) == 2


def test_a_demonstration_is_no_shorter_than_the_game_given_with_its_start():
    game, recipe = hunt("repair", start="pipe", playouts=20_000).best, Recipe(2, 1, 10)
    assert (
        train_value(recipe, starts=[game]).provenance["demonstration_scores"][0] >= game.score > 115
    )


def test_a_checkpoint_is_for_its_own_starts_and_policy(tmp_path):
    settings = {"recipe": Recipe(1), "checkpoint": tmp_path / "at"}
    train_value(**settings, starts=STARTS)
    with pytest.raises(MorpionError, match="the checkpoint has starts"):
        train_value(**settings, starts=STARTS[:1])
    with pytest.raises(MorpionError, match="the checkpoint has policy None"):
        train_value(**settings, starts=STARTS, policy=CompletionPolicy())


def test_a_short_training_makes_a_better_pool():
    def mean_score(policy):
        options = {"model": untrained("5T"), "policy": policy, "width": 0}
        return np.mean(
            [r.game.score for r in hunt("learned", playouts=3000, runs=40, **options).runs]
        )

    policy = train_policy(PolicyRecipe(6, playouts=10_000, learning_rate=0.1), [Game("5T", "pipe")])
    assert mean_score(policy) > mean_score(CompletionPolicy()) + 3
    assert np.array_equal(policy.weights.ravel(), policy.weights.ravel()[features.mirror_images()])


def test_a_stopped_training_resumes_to_the_same_policy_which_its_file_keeps(tmp_path, monkeypatch):
    recipe, file = PolicyRecipe(3, playouts=1500), tmp_path / "at"
    whole = train_policy(recipe, STARTS)
    with interrupted_at(reinforce._Training, "rounds", 2, monkeypatch):
        train_policy(recipe, STARTS, checkpoint=file)
    save_policy(train_policy(recipe, STARTS, checkpoint=file), tmp_path / "policy")
    assert load_policy(tmp_path / "policy").fingerprint == whole.fingerprint
    assert train_policy(recipe, STARTS, seed=1).fingerprint != whole.fingerprint


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"starts": []}, "at least one game"),
        ({"starts": [Game("5D")]}, r"starts\[0\] is a game of 5D"),
        ({"starts": [Game(), Game("5T", SQUARES[0][:9])]}, r"starts\[1\] has 9 dots"),
        ({"starts": [Game("5T", [*SQUARES[0], (50, 0)])]}, "51 cells across"),
        ({"starts": ["pipe"]}, "each of starts must be a Game"),
        ({"policy": CompletionPolicy()}, "give starts too"),
    ],
)
def test_bad_starts_are_refused(settings, message):
    with pytest.raises(MorpionError, match=message):
        train_value(Recipe(1), **settings)
