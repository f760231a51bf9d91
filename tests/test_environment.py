"""The Gymnasium environment, against Gymnasium's own checker and the plain rules."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from plain_rules import STEPS, PlainGame

from morpion_lib import MorpionError
from morpion_lib.environment import MorpionEnv


@pytest.mark.filterwarnings("error")
def test_it_passes_gymnasiums_checker():
    check_env(gymnasium.make("Morpion-v0", render_mode="rgb_array").unwrapped)


@pytest.mark.parametrize(
    ("variant", "start"), [("5T", "cross"), ("5D", "pipe"), ("4T", "cross"), ("4D", "cross")]
)
def test_an_episode_follows_the_plain_rules_and_an_action_is_where_its_line_is_drawn(
    variant, start
):
    env = MorpionEnv(variant, start)
    env.action_space.seed(0)
    (image, info), plain = env.reset(), PlainGame(variant, env.game.start)
    total, is_over = 0, False
    while not is_over:
        assert info["action_mask"].sum() == len(plain.legal_moves())
        action, before = env.action_space.sample(info["action_mask"]), image
        image, reward, is_over, is_cut, info = env.step(action)
        assert plain.is_legal(env.game.history[-1]) and not is_cut
        plain.play(env.game.history[-1])
        direction, row, column = np.unravel_index(action, (4, 32, 32))
        dx, dy = STEPS[["H", "V", "DP", "DN"][direction]]
        pixel = (0, 3 * row - dy, 3 * column - dx)
        assert image[pixel] and not before[pixel]
        total += reward
    assert total == info["score"] == env.game.score > 15 and not plain.legal_moves()


def test_a_masked_action_ends_the_episode_and_changes_nothing():
    env = MorpionEnv()
    image, info = env.reset()
    after, reward, is_over, _, info = env.step(info["action_mask"].argmin())
    assert (reward, is_over, info["score"]) == (0, True, 0) and np.array_equal(image, after)


@pytest.mark.parametrize(
    ("start", "size"),
    [
        ([*((x, 3 - x) for x in range(4)), *((x, 11) for x in range(8, 12))], 12),
        ([(x + far, 0) for x in range(4) for far in (0, 52)], 64),
    ],
)
def test_a_game_that_outgrows_the_image_or_the_board_is_truncated(start, size):
    env = MorpionEnv("5T", start, size)
    env.reset()
    is_over = is_cut = False
    while not (is_over or is_cut):
        *_, is_over, is_cut, _ = env.step(env.action_masks().argmax())
    assert is_cut and not is_over and env.game.legal_moves()


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_it_works_in_vectors(mode):
    spawn = {"context": "spawn"} if mode == "async" else {}
    envs = gymnasium.make_vec("Morpion-v0", 2, mode, spawn, variant="4D")
    envs.action_space.seed(0)
    (_, info), scores = envs.reset(seed=0), []
    while len(scores) < 4:
        images, _, are_over, _, info = envs.step(
            envs.action_space.sample(tuple(info["action_mask"]))
        )
        scores += info["score"][are_over].tolist()
    envs.close()
    assert images.shape == (2, 1, 94, 94) and all(15 < score <= 35 for score in scores)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"size": 9}, "spans 10×10 cells, but size is 9"),
        ({"start": [(0, 0)]}, "has no move"),
        ({"render_mode": "human"}, "render_mode must be"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(MorpionError, match=message):
        MorpionEnv(**settings)
