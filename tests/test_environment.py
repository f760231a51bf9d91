"""The Gymnasium environment, against Gymnasium's own checker and the plain rules."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from plain_rules import STEPS, PlainGame

from morpion_lib import Game, MorpionError
from morpion_lib.cnn.encoding import to_image
from morpion_lib.environment import MorpionEnv, MorpionVectorEnv

LEAVES_THE_IMAGE = [*((x, 3 - x) for x in range(4)), *((x, 11) for x in range(8, 12))]  # Of 12.
LEAVES_THE_BOARD = [(x + far, 0) for x in range(4) for far in (0, 52)]


def after(moves, variant="5T", start="cross"):
    return Game(variant, start, Game(variant, start).play_out(seed=moves).history[:moves])


@pytest.mark.filterwarnings("error")
def test_it_passes_gymnasiums_checker():
    check_env(gymnasium.make("Morpion-v0", render_mode="rgb_array"))
    check_env(MorpionEnv(start=[after(moves) for moves in range(9)]), skip_render_check=True)


@pytest.mark.parametrize(
    ("variant", "start", "moves"),
    [("5T", "cross", 0), ("5D", "pipe", 0), ("4T", "cross", 9), ("4D", "cross", 0)],
)
def test_an_episode_follows_the_plain_rules_and_an_action_is_where_its_line_is_drawn(
    variant, start, moves
):
    env, position = gymnasium.make("Morpion-v0", variant=variant, start=start), after(moves, "4T")
    env.action_space.seed(0)
    image, info = env.reset(options={"start": position} if moves else None)
    plain = PlainGame(variant, Game(variant, start).start)
    for move in position.history:
        plain.play(move)
    total, is_over = moves, False
    while not is_over:
        assert np.array_equal(image[0], to_image(env.game))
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


def test_a_masked_action_ends_the_episode_and_then_nothing_earns_anything():
    env = MorpionEnv()
    image, first = env.reset()
    for action in (first["action_mask"].argmin(), first["action_mask"].argmax()):
        later, *outcome, info = env.step(action)
        assert outcome == [0, True, False] and np.array_equal(image, later)
        assert info["score"] == env.game.score == 0 and not info["action_mask"].any()


@pytest.mark.parametrize(("start", "size"), [(LEAVES_THE_IMAGE, 12), (LEAVES_THE_BOARD, 64)])
def test_a_game_that_outgrows_the_image_or_the_board_is_truncated(start, size):
    env = MorpionEnv("5T", start, size)
    legal = np.flatnonzero(env.reset()[1]["action_mask"])
    is_over = is_cut = False
    while not (is_over or is_cut):
        *_, is_over, is_cut, _ = env.step(env.action_masks().argmax())
    assert is_cut and not is_over and env.game.legal_moves()
    assert {env.step(action)[1:4] for action in legal} == {(0, False, True)}


def test_a_position_that_had_to_shift_into_the_image_is_played_there():
    position = Game("5T", [(x, y) for x in range(4) for y in range(3)], [(-1, 0, "H", 0)])
    env = MorpionEnv(start=position, size=5)  # The start alone would show x from 0 to 4.
    _, info = env.reset()
    while info["action_mask"].any():
        image, *_, info = env.step(info["action_mask"].argmax())
        assert np.array_equal(image[0], to_image(env.game, 5))
    assert env.game.dots[12:] == [(-1, 0), (-1, 1), (-1, 2)]


def test_each_reset_draws_a_start_by_the_seed_and_an_option_lasts_one_episode():
    starts = [after(moves) for moves in (1, 2, 3)]
    env = MorpionEnv(start=starts)
    starts[0].play_out()  # The environment has copies,
    env.game.play_out()  # and gives copies.

    def scores(seed):
        return [env.reset(seed=None if turn else seed)[1]["score"] for turn in range(30)]

    assert scores(0) == scores(0) != scores(1) and set(scores(0)) == {1, 2, 3}
    env.reset(options={"start": "pipe"})
    assert env.game == Game(start="pipe") and env.reset()[1]["score"] in (1, 2, 3)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("size", [12, 64])
def test_a_vector_agrees_with_single_environments(mode, size):
    starts = [Game("5T", LEAVES_THE_IMAGE), after(1, "5D"), after(3, "4D")]
    starts += [Game("5T", LEAVES_THE_BOARD)] * (size == 64)
    ours = gymnasium.make_vec("Morpion-v0", 5, start=starts, size=size, autoreset_mode=mode)
    theirs = gymnasium.make_vec(
        "Morpion-v0", 5, "sync", {"autoreset_mode": mode}, start=starts, size=size
    )
    assert isinstance(ours, MorpionVectorEnv) and ours.metadata == theirs.metadata
    assert ours.observation_space == theirs.observation_space
    assert ours.action_space == theirs.action_space
    rng, outcomes = np.random.default_rng(0), [(ours.reset(seed=3), theirs.reset(seed=3))]
    for _ in range(150):
        masks = np.stack(theirs.call("action_masks"))
        masks[rng.random(5) < 0.02] = 1  # So some actions are illegal.
        actions = (masks * rng.random(masks.shape)).argmax(axis=1)
        outcomes.append((ours.step(actions), theirs.step(actions)))
        assert ours.get_attr("game") == theirs.get_attr("game")
        ended = outcomes[-1][0][2] | outcomes[-1][0][3]
        if mode is AutoresetMode.DISABLED and ended.any():
            options = {"reset_mask": ended}
            (images, info), (expected, _) = (each.reset(options=options) for each in (ours, theirs))
            assert np.array_equal(images, expected)
            assert np.array_equal(info["action_mask"], theirs.call("action_masks"))
    # Only now, so that an array that a later step overwrote would show.
    assert all(data_equivalence(*pair, exact=True) for pair in outcomes)
    earned, terminated, truncated = np.sum([step[1:4] for step, _ in outcomes[1:]], axis=(0, 2))
    assert earned > 300 and terminated > 5 and truncated > 1


def test_a_vector_plays_given_positions_to_their_ends():
    positions = [after(moves) for moves in (5, 20, 30)]
    envs = MorpionVectorEnv(3, autoreset_mode="Disabled")
    (_, info), totals = envs.reset(options={"start": np.array(positions)}), np.zeros(3)
    while info["action_mask"].any():
        _, rewards, are_over, _, info = envs.step(info["action_mask"].argmax(axis=1))
        totals += rewards
    assert are_over.all()
    for game, position, total in zip(envs.get_attr("game"), positions, totals, strict=True):
        assert game.is_over and game.undo(int(total)) == position


def test_without_copies_a_vector_updates_its_arrays_in_place():
    envs = gymnasium.make_vec("Morpion-v0", 2, copy=False)
    images, info = envs.reset()
    envs.step(info["action_mask"].argmax(axis=1))
    games = envs.get_attr("game")
    assert np.array_equal(images[:, 0], [*map(to_image, games)]) and games[0].score == 1
    assert info["action_mask"].sum(axis=1).tolist() == [len(game.legal_moves()) for game in games]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_of_an_environment_plays_on_alone(clone):
    for env in (MorpionEnv(), MorpionVectorEnv(2)):
        action = env.reset()[1]["action_mask"].argmax(axis=-1)
        assert data_equivalence(clone(env).step(action), env.step(action))


@pytest.mark.parametrize("action", [-1, 4096, 2**70, 1.5, "3", None])
def test_an_action_outside_the_space_is_an_error_and_changes_nothing(action):
    env, envs = MorpionEnv(), MorpionVectorEnv(2)
    legal = env.action_masks().argmax()
    with pytest.raises(MorpionError, match="the action must be"):
        env.step(action)
    with pytest.raises(MorpionError, match=r"actions(\[1\])? must be"):
        envs.step([legal, action])
    with pytest.raises(MorpionError, match="actions must be 2 whole numbers"):
        envs.step([legal] * 3)
    assert env.step(np.array(legal))[1] == 1 and envs.step([legal, legal])[1].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"game": Game()}, 'the only option of reset is "start", not \\[\'game'),
        ({"start": [Game()] * 3}, "a start for each environment: [12], not 3"),
        ({"start": [(0, 0)]}, "the start has no move"),
        ({"start": 7}, "a start is cross, pipe"),
    ],
)
def test_bad_options(options, message):
    for env in (MorpionEnv(), MorpionVectorEnv(2)):
        with pytest.raises(MorpionError, match=message):
            env.reset(options=options)


def test_it_works_in_other_processes():
    envs = gymnasium.make_vec("Morpion-v0", 2, "async", {"context": "spawn"}, variant="4D")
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
        ({"start": [Game(), Game("5T", LEAVES_THE_BOARD)]}, r"start\[1\] spans 56×1 cells"),
        ({"start": [Game(), "pipe"]}, "each of the starts must be a Game"),
        ({"render_mode": "human"}, "render_mode must be"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(MorpionError, match=message):
        MorpionEnv(**settings)
