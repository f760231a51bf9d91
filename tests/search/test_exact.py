"""`play_dots`, against every game that the plain rules can play."""

import copy
import random
import signal
import threading

import pytest
from notebook_files import ROOT
from plain_rules import PlainGame

from morpion_lib import Game, MorpionError, RandomPlayer, load, play_game
from morpion_lib.search import exact, play_dots

RECORD = load(ROOT / "data/records/best_5T_cross.msr")


def can_add(game, dots):
    """By trying every order of every choice of lines."""
    seen = set()

    def goes_on(game, played, left):
        if played in seen:
            return False
        seen.add(played)
        for move in (move for move in game.legal_moves() if move[:2] in left):
            after = copy.deepcopy(game)
            after.play(move)
            if goes_on(after, played | {move}, left - {move[:2]}):
                return True
        return not left

    return goes_on(game, frozenset(), set(dots))


@pytest.mark.parametrize("variant", ["5T", "5D", "4T", "4D"])
def test_it_agrees_with_exhaustive_play(variant):
    rng, answers, side = random.Random(0), [], int(variant[0]) + 2
    for _ in range(40):
        cells = rng.sample([(x, y) for x in range(side) for y in range(3)], 3 * side - 1)
        dots, start = cells[:3], cells[3:]
        game, decided = play_dots(dots, variant=variant, start=start)
        answers.append(can_add(PlainGame(variant, start), dots))
        assert decided and (game is not None) == answers[-1]
        assert game is None or set(game.dots) == set(cells)
    assert any(answers) and not all(answers)


@pytest.mark.parametrize("variant", ["5T", "5D", "4T", "4D"])
def test_the_dots_of_a_game_can_be_played(variant):
    for seed in range(3):
        dots = play_game(RandomPlayer(), seed, variant=variant).dots
        assert sorted(play_dots(dots, variant=variant).game.dots) == sorted(dots)


def test_dots_that_wait_for_each_other_cannot_be_played():
    corners = [(0, 0), (4, 0), (0, 4), (4, 4)]
    sides = [(x, y) for x in range(5) for y in range(5) if (x in (0, 4)) != (y in (0, 4))]
    assert play_dots(corners, start=sides) == (None, True)
    assert play_dots([], start=sides) == (Game(start=sides), True)


def test_our_record_by_the_plain_rules_and_from_its_dots_alone():
    plain = PlainGame("5T", RECORD.start)
    for move in RECORD.history:
        assert plain.is_legal(move)
        plain.play(move)
    assert RECORD.score == play_dots(RECORD.dots).game.score == 178


def test_giving_up_is_no_proof():
    assert play_dots(RECORD.dots, conflicts=1) == (None, False)


def test_ctrl_c_stops_a_hard_problem(monkeypatch):
    pigeonhole = "1 { in(P, 1..19) } 1 :- P = 1..20. :- in(P, H), in(Q, H), P < Q."
    monkeypatch.setattr(exact, "_RULES", pigeonhole)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        play_dots([], conflicts=10**9)
    signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize(
    ("dots", "cause"),
    [([(0, 0), (1.5, 2)], "dot 2 must be"), ([(0, 0)] * 1001, "the most is 1,000"), (3, "dots")],
)
def test_bad_dots_are_named(dots, cause):
    with pytest.raises(MorpionError, match=cause):
        play_dots(dots)
