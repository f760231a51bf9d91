import numpy as np
import pytest
from plain_rules import STEPS, PlainGame

from morpion_lib import MorpionError
from morpion_lib.cnn.datasets import Positions, any_stage, dynamic, final_or_not, hybrid, static
from morpion_lib.cnn.encoding import orient


def game_in(image, variant):
    """The position that an image shows, read off its pixels."""
    plain = PlainGame(variant, {(x, y) for y, x in np.argwhere(image[::3, ::3]).tolist()})
    framed = np.pad(image, 1)
    for x, y in plain.dots:
        for direction, (dx, dy) in STEPS.items():
            if framed[3 * y + dy + 1, 3 * x + dx + 1]:
                plain.segments.add(((x, y), (x + dx, y + dy)))
                plain.covered |= {((x, y), direction), ((x + dx, y + dy), direction)}
    return plain


@pytest.mark.parametrize("rule", [any_stage, final_or_not])
@pytest.mark.parametrize("variant", ["5T", "5D", "4T", "4D"])
def test_labels_are_what_the_images_show(variant, rule):
    feed = hybrid(Positions(rule, 6, variant=variant))
    for step in (0, 3, 13):
        for image, count, middles, stage in zip(*feed(step), strict=True):
            plain = game_in(image, variant)
            assert len(plain.legal_moves()) == count
            expected = np.zeros_like(middles)
            for move in plain.legal_moves():
                inner = plain.line(*move)[2:3] if plain.length == 5 else plain.line(*move)[1:3]
                for x, y in inner:
                    expected[y, x] += 1 / len(inner)
            assert np.array_equal(middles, expected)
            assert len(plain.segments) == stage * (plain.length - 1)


def test_yes_no_data_is_balanced_and_mostly_next_to_last():
    batch = Positions(final_or_not, 600)(0)
    assert (batch.counts == 0).sum() == 300
    stages = final_or_not(np.full(600, 1000), np.random.default_rng(0))
    assert 200 <= (stages == 999).sum() < 205


def test_splits_seeds_and_batches_have_games_of_their_own():
    supplies = [Positions(final_or_not, 12, split) for split in ("train", "validation", "test")]
    supplies.append(Positions(final_or_not, 12, seed=1))
    stages = [tuple(supply(index).stages) for supply in supplies for index in (0, 1)]
    assert len(set(stages)) == 8 and tuple(supplies[0](0).stages) == stages[0]
    with pytest.raises(MorpionError, match="unknown split"):
        Positions(any_stage, 5, "dev")


@pytest.mark.parametrize(
    ("make", "made", "batch_at_13", "turn_at_13"),
    [(lambda p: static(p, 3), 3, 1, 0), (dynamic, 16, 13, 0), (hybrid, 2, 1, 5)],
)
def test_feeds(make, made, batch_at_13, turn_at_13):
    positions, calls = Positions(any_stage, 4), []
    feed = make(lambda index: calls.append(index) or positions(index))
    batches = [feed(step) for step in range(16)]
    assert calls == list(range(made))
    assert np.array_equal(batches[13].images, orient(positions(batch_at_13).images, turn_at_13))
