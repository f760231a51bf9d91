"""A value as the teacher of a policy."""

from itertools import product

import numpy as np
import pytest

from morpion_lib import Game, MorpionError
from morpion_lib.cnn.encoding import image_to_planes
from morpion_lib.value import evaluator, find_value
from morpion_lib.value.training import teacher_feed, teaching

STEPS = [(1, 0), (0, 1), (1, -1), (1, 1)]


def moves_to_come(value, game, ahead):
    """After a move that led to `game`."""
    if game.is_over:
        return 0
    if not ahead:
        return max(1, value.estimate(game))
    best = game.legal_moves()[value.estimates(game).argmax()]
    return 1 + moves_to_come(value, game.copy().play(best), ahead - 1)


@pytest.mark.parametrize(("variant", "ahead"), [("5T", 0), ("5T", 1), ("5T", 5), ("5D", 5)])
def test_a_label_is_what_the_value_makes_of_the_move(variant, ahead):
    value, position = find_value(variant), evaluator.new_position()
    for back in (1, 2, 4, 15):
        game = Game(variant, "pipe").play_out(seed=back).undo(back)
        moves, labels = teaching._look_ahead(value._weights, position, game._opening(), ahead)
        children = {move: game.copy().play(move) for move in game.legal_moves()}
        wanted = {move: moves_to_come(value, child, ahead) for move, child in children.items()}
        found = dict(zip(map(game._decode, moves.tolist()), labels, strict=True))
        assert found == pytest.approx(wanted, abs=0.01)


def legal_lines(image):
    """Of 5T, as (direction, row, column) of the middle: four dots, and no segment yet."""
    planes = np.pad(image_to_planes(image), [(2, 2), (2, 2), (0, 0)])
    for (direction, (dx, dy)), y, x in product(enumerate(STEPS), range(32), range(32)):
        cells = planes[2 + y + dy * np.arange(-2, 3), 2 + x + dx * np.arange(-2, 3)]
        if cells[:, 0].sum() == 4 and not cells[:4, 1 + direction].any():
            yield [direction, y, x]


def test_a_batch_labels_the_legal_lines_of_its_images_with_any_workers():
    def feed(**options):
        return teacher_feed(find_value(), [Game(), Game("5T", "pipe")], 21, ahead=2, **options)

    images, labels = feed(workers=1)(3)
    for image, own in zip(images[::2], labels[::2], strict=True):
        assert np.argwhere(own > -np.inf).tolist() == list(legal_lines(image)) != []
    assert all(map(np.array_equal, feed(workers=3)(3), (images, labels)))
    assert not np.array_equal(feed()(4)[0], images)
    assert not np.array_equal(feed(seed=1)(3)[0], images)


def test_poor_games_bring_moves_that_end_the_game():
    feeds = (teacher_feed(find_value(), [Game()], 400, poor=poor) for poor in (0, 1))
    seldom, often = ((feed(0)[1] == 0).any((1, 2, 3)).mean() for feed in feeds)
    assert seldom < 0.06 and often > 0.12


@pytest.mark.parametrize("bad", [{"batch_size": 0}, {"ahead": -1}, {"poor": 2}, {"starts": []}])
def test_a_bad_argument_is_named(bad):
    with pytest.raises(MorpionError, match=next(iter(bad))):
        teacher_feed(find_value(), **{"starts": [Game()], "batch_size": 4} | bad)
