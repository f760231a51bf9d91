"""Likeness and families, against plain sets and published games."""

from itertools import product

import pytest

from morpion_lib import Game, MorpionError, families, likeness, load, save
from morpion_lib.cli import main
from morpion_lib.core.game import STEPS

WAYS = list(product((1, -1), repeat=3))


def placed(dots, across, down, order, shift=(0, 0)):
    """Turned about the centre of the cross."""
    turned = [((9 + across * (2 * x - 9)) // 2, (9 + down * (2 * y - 9)) // 2) for x, y in dots]
    return [(dot[::order][0] + shift[0], dot[::order][1] + shift[1]) for dot in turned]


def moved(game, *way):
    other, names = Game(game.variant, placed(game.start, *way)), {v: k for k, v in STEPS.items()}
    for move in game.history:
        (dot,), line = placed([move[:2]], *way), sorted(placed(game.line(move), *way))
        step = line[1][0] - line[0][0], line[1][1] - line[0][1]
        other.play((*dot, names[step], line.index(dot)))
    return other


@pytest.mark.parametrize("seed", range(6))
def test_the_distance_is_the_least_of_the_eight(seed):
    first, second = Game().play_out(seed=seed), Game().play_out(seed=seed + 100)
    plain = min(len(set(first.dots) ^ set(placed(second.dots, *way))) for way in WAYS)
    alike = likeness(first, moved(second, *WAYS[seed], (1000, -77)))
    assert alike.distance == likeness(second, first).distance == plain
    assert alike.shared_dots | alike.first_dots == set(first.dots)
    assert len(alike.shared_lines | alike.second_lines) == second.score


@pytest.mark.parametrize("way", WAYS)
def test_the_same_grid_from_another_start_is_found_anywhere(way):
    game = Game().play_out(seed=2)
    later = Game("5T", game.dots[:40], game.history[4:-3])
    alike = likeness(game, moved(later, *way, (-13, 5)))
    assert alike.first_dots == set(game.dots[-3:]) and not alike.second_dots
    assert (len(alike.first_lines), len(alike.second_lines)) == (7, 0)


def test_published_games(reference):
    names = "bruneau170", "rosin178", "tishchenko172"
    bruneau, rosin, tishchenko = games = [load(reference / f"records/{n}.json") for n in names]
    assert (likeness(rosin, tishchenko).distance, likeness(rosin, bruneau).distance) == (8, 80)
    assert families(games) == families(games, 8) == [(rosin, [1, 2]), (bruneau, [0])]
    assert [len(families(games, within)) for within in (7, 79, 80)] == [3, 2, 1]


@pytest.mark.parametrize("given", [(["a.msr"],), ([Game()], -1), (Game(),)])
def test_families_of_something_else(given):
    with pytest.raises(MorpionError, match="must be"):
        families(*given)


def test_compare_says_and_draws_how_alike(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    game = Game().play_out(seed=2)
    save(game, "a.msr")
    save(moved(game.copy().undo(2), -1, 1, -1), "b.msr")
    assert main(["compare", "a.msr", "b.msr", "--picture", "where.svg"]) == 1
    assert capsys.readouterr().out.splitlines()[1:] == [
        f"dots: {34 + game.score} shared, 2 only in the first, 0 only in the second",
        f"lines: {game.score - 2} shared, 2 only in the first, 0 only in the second",
        "They belong to one family.",
    ]
    assert "2 dots differ" in (tmp_path / "where.svg").read_text()
    assert main(["compare", "a.msr", "a.msr", "--picture", "where.doc"]) == 1
    assert "where.doc: the name of this picture must end in" in capsys.readouterr().err
