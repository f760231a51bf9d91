import numpy as np
import pytest
from plain_rules import PlainGame

from morpion_lib import Game, MorpionError, load
from morpion_lib.cnn.encoding import (
    crop,
    image_to_planes,
    orient,
    planes_to_image,
    to_image,
    to_planes,
)


def plain_image(game, turn=lambda x, y: (x, y)):
    """The tightly cropped image, pixel by pixel from the definition."""
    plain = PlainGame(game.variant, game.start)
    for move in game.history:
        plain.play(move)
    pixels = {(3 * x, 3 * y) for x, y in plain.dots}
    for (x, y), (u, v) in plain.segments:
        pixels |= {(2 * x + u, 2 * y + v), (x + 2 * u, y + 2 * v)}
    xs, ys = np.array([turn(*pixel) for pixel in pixels]).T
    image = np.zeros((np.ptp(ys) + 1, np.ptp(xs) + 1), bool)
    image[ys - ys.min(), xs - xs.min()] = True
    return image


@pytest.mark.parametrize("variant", ["5T", "5D", "4T", "4D"])
def test_images_follow_the_definition_at_any_size(variant):
    game = Game(variant).play_out(seed=4)
    assert to_planes(game).shape == (32, 32, 5) and to_image(game).shape == (94, 94)
    assert to_planes(game).sum() == len(game.start) + game.score * int(variant[0])
    assert np.array_equal(to_image(game, None), plain_image(game))
    tightest = max(to_planes(game, None).shape[:2])
    for size in (tightest, 32, 45):
        image = to_image(game, size)
        assert np.array_equal(crop(image), plain_image(game))
        assert np.array_equal(crop(image, 2), np.pad(plain_image(game), 6))
        assert np.array_equal(image_to_planes(image), to_planes(game, size))
    with pytest.raises(MorpionError, match="the game spans"):
        to_image(game, tightest - 1)


def test_any_planes_survive_the_round_trip():
    planes = np.pad(np.random.default_rng(0).random((9, 6, 5)) < 0.5, [(1, 1), (1, 1), (0, 0)])
    assert np.array_equal(image_to_planes(planes_to_image(planes)), planes)


def test_the_stages_of_a_game_line_up():
    game = Game().play_out()
    assert (to_image(game.copy().undo(game.score)) <= to_image(game)).all()


def test_the_start_is_centred_until_the_game_must_shift():
    game = Game("5T", [(x, 7) for x in range(-9, -5)])
    assert np.argwhere(to_planes(game, 6)[..., 0]).tolist() == [[2, x] for x in range(1, 5)]
    game.play((-10, 7, "H", 0))  # On five cells, the start alone would begin at column 0.
    expected = [[2, x, channel] for x in range(5) for channel in (0, 1)][:-1]
    assert np.argwhere(to_planes(game, 5)).tolist() == expected


def test_orientations_are_the_eight_symmetries_of_the_square():
    game = Game().play_out()
    turns = [
        lambda x, y, a=a, b=b, swap=swap: (a * x, b * y)[::swap]
        for a in (1, -1)
        for b in (1, -1)
        for swap in (1, -1)
    ]
    expected = sorted(plain_image(game, turn).tolist() for turn in turns)
    assert sorted(crop(orient(to_image(game), k)).tolist() for k in range(8)) == expected


def test_what_cannot_be_converted_is_refused():
    image = np.zeros((7, 7), bool)
    with pytest.raises(MorpionError, match="blank"):
        crop(image)
    image[0, 1] = True
    with pytest.raises(MorpionError, match="half a segment"):
        image_to_planes(image)
    with pytest.raises(MorpionError, match="shape"):
        image_to_planes(np.zeros((8, 7)))
    with pytest.raises(MorpionError, match="runs off the edge"):
        planes_to_image(np.ones((3, 3, 5), bool))


def test_the_world_record_fits(reference):
    game = load(reference / "records" / "rosin178.msr")
    assert np.array_equal(crop(to_image(game)), plain_image(game))
