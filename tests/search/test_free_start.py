"""The searches with a free start, against the plain rules."""

from collections import Counter
from itertools import chain, permutations

import numpy as np
import pytest
from notebook_files import ROOT
from plain_rules import PlainGame

from morpion_lib import Game, MorpionError, Move, load
from morpion_lib.cli import main
from morpion_lib.core import engine
from morpion_lib.experiments.races import race
from morpion_lib.search import hunt
from morpion_lib.search.free import annealing, peeling
from morpion_lib.search.hunts.plan import fenced
from morpion_lib.search.search_state import fits

REDRAW = {"method": "redraw", "steps": 20_000, "patience": 300}


def plain_score(game):
    plain = PlainGame(game.variant, game.start)
    for move in game.history:
        assert plain.is_legal(move)
        plain.play(move)
    assert not plain.legal_moves()
    return len(plain.dots) - len(set(game.start))


@pytest.mark.parametrize("variant", ["5T", "5D"])
@pytest.mark.parametrize("dots", [4, 7, 20, 36, 64])
@pytest.mark.parametrize(
    "method", [{"method": "pool"}, {"method": "anneal", "steps": 50_000}, REDRAW]
)
def test_games_are_legal_and_have_as_many_dots_as_asked(monkeypatch, method, variant, dots):
    monkeypatch.setattr("morpion_lib.search.population.redrawing.KICK_PLAYOUTS", 1000)
    _, runs = hunt(**method, variant=variant, start="free", dots=dots, playouts=3000, runs=2)
    for run in runs:
        assert len(run.game.start) == dots and plain_score(run.game) == run.game.score >= 1


@pytest.mark.parametrize("variant", ["5T", "5D"])
def test_our_records_by_the_plain_rules(variant):
    game = load(ROOT / f"data/records/best_{variant}_free.msr")
    assert (game.variant, len(game.start), plain_score(game)) == (variant, 36, game.score)


def test_peeling_gives_another_start_for_the_same_lines():
    game, peeler, starts = Game().play_out(seed=1), peeling.new_peeler(), set()
    for _ in range(20):
        count = peeling.peel(peeler, np.array(game._played, np.int32))
        start = [game._decode(cell << peeling.CELL_SHIFT)[:2] for cell in peeler.start[:count]]
        again = Game("5T", start, map(game._decode, peeler.moves[: game.score].tolist()))
        assert sorted(map(again.line, again.history)) == sorted(map(game.line, game.history))
        starts.add(again.start)
    assert len(starts) > 10


def test_lines_peel_exactly_when_some_order_plays_them():
    game, peeler, rng = Game(), peeling.new_peeler(), np.random.default_rng(0)
    rows = [(0, y, "H", 0) for y in range(5)] + [(x, 0, "V", 0) for x in range(5)]
    codes = np.array([game._encode(game._well_formed(move)) for move in rows], np.int32)
    assert peeling.peel(peeler, codes) == -1  # Every dot of the square is on two lines.
    for _ in range(10):
        chosen = rng.choice(10, 5, replace=False)
        lines = [set(game.line(game._well_formed(rows[each]))) for each in chosen]
        assert any(
            all(line - set().union(*order[:at]) for at, line in enumerate(order))
            for order in permutations(lines)
        )
        assert peeling.peel(peeler, codes[chosen]) == len(set().union(*lines)) - 5


@pytest.mark.parametrize("gap", [51, 52, 53])
def test_only_a_game_that_fits_its_own_board_is_kept(gap):
    start = [(0, 0), (gap, 0), *((gap - x, 1) for x in range(4))]
    for beyond in (1, 2):
        dots = [*start, (gap + beyond, 1)]
        cells = np.array([(y + 9 << 6 | x + 4) << peeling.CELL_SHIFT for x, y in dots], np.int32)
        game = Game("5T", start)
        on_board = engine.on_board(game._encode(Move(gap + beyond, 1, "H", 4)))
        assert fits(cells, len(start)) == on_board == (gap + 2 * beyond <= 56)


def test_a_hunt_resumes_and_repeats_under_either_name(tmp_path):
    command = ["search", "--method", "pool", "--dots", "20", "--playouts"]
    for playouts in ("1", "777", "40000"):
        assert main([*command, playouts, "--variant", "5d#", "--out", str(tmp_path / "a")]) == 0
    hunt("pool", variant="5D", start="free", dots=20, playouts=40_000, out=tmp_path / "b")
    assert (tmp_path / "a/best.msr").read_bytes() == (tmp_path / "b/best.msr").read_bytes()
    with pytest.raises(MorpionError, match="holds a hunt with another start"):
        hunt("pool", start="cross", playouts=40_000, out=tmp_path / "b")


@pytest.mark.parametrize("method", [{"method": "pool"}, {"method": "anneal", "steps": 200_000}])
def test_restarts_do_not_depend_on_where_a_run_is_cut(tmp_path, method):
    setting = {"start": "free", "patience": 300, "dots": 20, **method}
    for playouts in (100, 250, 251, 2250, *range(3000, 20_001, 1000)):
        staged = hunt(playouts=playouts, out=tmp_path, **setting).runs[0]
    whole = hunt(playouts=20_000, **setting).runs[0]
    assert staged.game == whole.game
    assert [each[::2] for each in staged.improvements] == [each[::2] for each in whole.improvements]


def plain_start_size(lines, variant):
    """Of some annealed lines. It fails unless they can be played."""
    steps = [engine.STEPS[line & 3] for line in lines]
    lines = [
        tuple(((line >> 2 & 63) + along * dx, (line >> 8) + along * dy) for along in range(5))
        for line, (dx, dy) in zip(lines, steps, strict=True)
    ]
    taken = [
        (dot, step)
        for line, step in zip(lines, steps, strict=True)
        for dot in line[: 4 + (variant == "5D")]
    ]
    assert len(taken) == len(set(taken))
    size = len(set(chain(*lines))) - len(lines)
    while lines:
        touching = Counter(chain(*lines))
        lines.remove(next(line for line in lines if any(touching[dot] == 1 for dot in line)))
    return size


@pytest.mark.parametrize("variant", ["5T", "5D"])
@pytest.mark.parametrize(("temperature", "target"), [(0.25, 60.0), (3.0, 500.0)])
def test_annealed_lines_always_peel_and_never_overlap(variant, temperature, target):
    own, rng = annealing.new_line_set(), np.array([1])
    conditions = annealing.Conditions(temperature, target, 22)
    annealing.begin(own)
    for _ in range(8):
        annealing.walk(own, rng, 30_000, conditions, fenced(Game(variant))._opening())
        lines, dots = own.sizes.item()
        assert plain_start_size(own.lines[:lines].tolist(), variant) == dots - lines
    assert lines > target / 3
    for surplus, (count, *kept) in enumerate(own.longest.tolist()):
        assert not count or max(22, plain_start_size(kept[:count], variant)) == 22 + surplus


def test_a_race_with_a_free_start():
    table = race(["pool"], seconds=0.05, runs=2, variant="5D#", on_game=(games := []).append)
    assert len({game.start for game in games}) == 2 and set(table["seed"]) == {0, 1}


@pytest.mark.parametrize(
    ("method", "settings", "message"),
    [
        ("nrpa", {"start": "free"}, "only the methods anytime, redraw, anneal and pool"),
        ("pool", {"start": "free", "variant": "4T"}, "for 5T and 5D"),
        ("pool", {"start": "free", "dots": 65}, "dots must be 64 or less"),
        ("pool", {"start": "free", "refill": 1}, "it takes dots, patience"),
        ("pool", {"start": "free", "from_game": Game()}, "has its own start"),
        ("anneal", {}, "the start must be free"),
        ("anneal", {"start": "free", "lines": 601}, "lines must be 600 or less"),
        ("anneal", {"start": "free", "dots": "many"}, "dots must be"),
        ("pool", {"dots": 30}, "dots with a free start"),
    ],
)
def test_what_a_free_start_cannot_do(method, settings, message):
    with pytest.raises(MorpionError, match=message):
        hunt(method, playouts=1, **settings)
