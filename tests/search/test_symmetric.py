"""The symmetric search, against the plain rules and exhaustive play."""

import random

import pytest
from plain_rules import PlainGame

from morpion_lib import Game, MorpionError, load
from morpion_lib.cli import main
from morpion_lib.search import hunt, status
from morpion_lib.search.hunts.folder import read_folder


def image(game, move):
    x, y = (min(axis) + max(axis) for axis in zip(*game.start, strict=True))
    last = int(game.variant[0]) - 1
    return move._replace(x=x - move.x, y=y - move.y, position=last - move.position)


def after_each_pair(game):
    for move in game.legal_moves():
        if image(game, move) in (longer := game.copy().play(move)).legal_moves():
            yield longer.play(image(game, move))


def check(game):
    plain = PlainGame(game.variant, game.start)
    for move in game.history:
        assert plain.is_legal(move)
        plain.play(move)
    assert game.history[1::2] == [image(game, move) for move in game.history[::2]]
    assert not any(after_each_pair(game))


def test_in_5d_it_reaches_the_proved_best_and_no_more():
    best = hunt(symmetric=True, variant="5D", playouts=100_000).best
    check(best)
    assert best.score == 68


def test_on_small_starts_it_agrees_with_exhaustive_play():
    def longest(game, seen):
        lines = frozenset(tuple(game.line(move)) for move in game.history)
        if lines in seen or len(seen) > 100:
            return 0
        seen.add(lines)
        return max((longest(each, seen) for each in after_each_pair(game)), default=game.score)

    rng, scores = random.Random(0), set()
    for variant, width, height in [("5T", 6, 5), ("5D", 6, 6), ("5T", 5, 5), ("5D", 7, 5)] * 3:
        cells = [(x, y) for x in range(width) for y in range(height)]
        half = rng.sample(cells, len(cells) // 3)
        game = Game(variant, {*half, *((width - 1 - x, height - 1 - y) for x, y in half)})
        if (most := longest(game, seen := set())) and len(seen) <= 100:  # It has seen them all.
            best = hunt(symmetric=True, variant=variant, start=game.start, playouts=3000).best
            check(best)
            assert best.score == most
            scores.add(most)
    assert len(scores) > 2


def test_a_run_does_not_depend_on_where_it_is_cut_even_across_restarts(tmp_path):
    for playouts in range(1, 9000, 1700):
        hunt(symmetric=True, patience=2000, playouts=playouts, out=tmp_path / "staged")
    hunt(playouts=9000, out=tmp_path / "staged")
    hunt(symmetric=True, patience=2000, playouts=9000, out=tmp_path / "whole")
    hunt(symmetric=True, patience=0, playouts=9000, out=tmp_path / "patient")
    staged, whole, patient = (
        read_folder(tmp_path / name).checkpoint(0).load()[0]["sets"].tobytes()
        for name in ("staged", "whole", "patient")
    )
    assert staged == whole != patient


def test_the_command_sets_its_game_beside_the_symmetric_record(tmp_path):
    assert main(["search", "--symmetric", "--playouts", "5000", "--out", str(tmp_path)]) == 0
    check(load(tmp_path / "best.msr"))
    assert "The published record is 136." in str(status(tmp_path))


def test_it_keeps_to_the_board():
    corners = [(x + far, y + far) for x, y in Game().start for far in (0, 46)]
    best = hunt(symmetric=True, start=corners, playouts=3000).best
    assert best.history[1::2] == [image(best, move) for move in best.history[::2]]
    assert best.score > 40


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"start": [*Game().start, (0, 0)]}, "a start that a half turn leaves unchanged"),
        ({"from_game": Game().play_out(), "moves": 2}, "no fixed moves"),
        ({"start": [(x, 0) for x in range(4)]}, "no move from this start can be played with its"),
        ({"start": "free"}, "only the methods anytime, redraw, anneal and pool"),
        ({"improve": Game().play_out()}, "only the method redraw can improve"),
        ({"variant": "4T"}, "is for 5T and 5D"),
        ({"method": "nrpa"}, "has its own method"),
        ({"symmetric": "yes"}, "must be True or False"),
    ],
)
def test_what_it_cannot_search(settings, message):
    with pytest.raises(MorpionError, match=message):
        hunt(**{"symmetric": True, "playouts": 1} | settings)
