"""Tic-tac-toe for the Neurosolver, against the UCI set, OpenSpiel and known odds."""

import io
from collections import Counter
from itertools import pairwise

import numpy as np
import pyspiel
import pytest

from morpion_lib import MorpionError
from morpion_lib.cli import main
from morpion_lib.neurosolver import Neurosolver, Opponent, load_neurosolver, save_neurosolver
from morpion_lib.neurosolver.opponent import boards_of
from morpion_lib.neurosolver.sketches import sketch
from morpion_lib.neurosolver.teachers import at_random, minimax, perfect, record, worth
from morpion_lib.neurosolver.tictactoe import (
    EMPTY,
    fault,
    final_boards,
    games,
    label,
    lessons,
    positions,
    swapped,
)


def test_the_final_boards_are_those_of_the_uci_set(reference):
    rows = (reference / "tic-tac-toe/tic-tac-toe.data").read_text().split()
    digits = str.maketrans("bxo", "012", ",")
    theirs = {row[:17].translate(digits): row.endswith("positive") for row in rows}
    assert {board: result == 1 for board, result in final_boards().items()} == theirs
    assert Counter(final_boards().values()) == {1: 626, 2: 316, 3: 16}


def test_minimax_agrees_with_openspiel():
    from open_spiel.python.algorithms.minimax import alpha_beta_search

    rules = pyspiel.load_game("tic_tac_toe")
    for game in games(40, seed=1):
        state = rules.new_initial_state()
        for before, later in pairwise(game[:4]):
            state.apply_action(next(n for n in range(9) if before[n] != later[n]))
        value, _ = alpha_beta_search(rules, state, maximizing_player_id=1)
        assert np.sign(max(worth(swapped(game[3])).values())) == value


def test_random_play_has_its_known_odds():
    # X wins 737, O 363 and neither 160, in 1,260.
    assert record(at_random, at_random)[:3] == pytest.approx(np.array([550, 160, 550]) / 1260)
    played = list(games(20_000))
    assert not any(map(fault, played[:500]))
    assert np.mean([label(game[-1]) == 1 for game in played]) == pytest.approx(737 / 1260, abs=0.01)
    assert record(perfect, perfect).draws == pytest.approx(1)
    assert record(minimax(1), at_random)[2:] == pytest.approx((0, 1, 1))


@pytest.mark.parametrize(
    ("path", "why"),
    [
        (["100000000"], "it does not begin from the empty board"),
        ([EMPTY, "200000000"], "move 1 is out of turn"),
        ([EMPTY, "100000000", "110000000"], "move 2 is out of turn"),
        ([EMPTY, "100000000", "200000000"], "move 2 does not add one mark"),
        ([EMPTY, "120000000"], "move 1 does not add one mark"),
        ([EMPTY, "1"], "move 1 does not add one mark"),
        ([*boards_of([0, 3, 1, 4, 2]), "111222000"], "move 6 comes after the end"),
    ],
)
def test_the_validator_names_the_fault(path, why):
    assert fault(path) == why


def test_lessons_are_won_by_x_and_turns_make_every_path_valid():
    shown = list(lessons(games(3000)))
    assert {label(game[-1]) for game in shown} == {1}
    assert {fault(game) for game in shown} == {"", "move 1 is out of turn"}
    assert len(list(lessons(games(3000), ties=True))) == 3000
    network = Neurosolver().learn(lessons(games(3000), turns=True))
    found = [network.solve(f"{EMPTY} 1", goal) for goal in final_boards()]
    paths = [path for path, outcome in found if outcome == "found"]
    assert len(paths) > 400 and not any(map(fault, paths))


def test_a_taught_neurosolver_never_loses():
    pupil = Opponent().learn(games(100_000, x=perfect, alternate=True))
    assert record(pupil.policy, at_random).losses == 0
    assert record(Opponent().learn(games(2000)).policy, at_random).losses > 0.01


@pytest.mark.parametrize("options", [{"turns": False}, {"quick": True}, {}])
def test_every_move_is_legal_whatever_it_knows(options):
    opponent, outcomes = Opponent(**options).learn(games(300)), set()
    for board in [each for each, turn in positions("2").items() if turn == "1"][::3]:
        if not label(board):
            cells, outcome = opponent.choices(board)
            assert cells and {board[cell] for cell in cells} == {"0"}
            outcomes.add(outcome)
    assert {"found", "unknown state"} <= outcomes


@pytest.mark.parametrize(
    ("board", "message"),
    [
        ("12", "nine characters"),
        ("xo0000000", "nine characters"),
        (120000000, "nine characters"),
        ("111100000", "one side has 4 more marks"),
        ("111222000", "play went on after a win"),
        ("111220000", "the game is over"),
        ("100000000", "O is to move"),
    ],
)
def test_a_bad_board_is_refused(board, message):
    with pytest.raises(MorpionError, match=message):
        Opponent().choices(board)


def test_it_learns_to_play_the_game_that_beat_it():
    opponent, moves = Opponent(), [0, 3, 1, 4, 8, 5]
    opponent._game_over(moves)
    assert [opponent._reply(moves[:turn], 0)["move"] for turn in (1, 3, 5)] == [3, 4, 5]


def test_games_in_the_terminal_are_learned_and_kept(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(
        "sys.stdin", io.StringIO("ten\n\n" + "\r\n".join("123456789" * 2) + "\nQ\n")
    )
    file = tmp_path / "memory"
    assert main(["neurosolver", str(file)]) == 0
    printed = capsys.readouterr().out
    assert "'ten' is not a free cell" in printed and "You are O" in printed
    known = len(load_neurosolver(file))
    assert known > 5 and f"knows {known} states" in printed
    assert main(["neurosolver", str(file), "--games", "50"]) == 0  # At the end of its input.
    assert len(load_neurosolver(file)) > known + 50


def test_the_terminal_leaves_a_file_that_is_not_its_own(tmp_path, capsys):
    save_neurosolver(Neurosolver().learn([[1, 2]]), tmp_path / "hanoi")
    (tmp_path / "notes").write_text("mine")
    for name, cause in (("hanoi", "has not learned tic-tac-toe"), ("notes", "not a whole")):
        before = (tmp_path / name).read_bytes()
        assert main(["neurosolver", str(tmp_path / name)]) == 1
        assert cause in capsys.readouterr().err and (tmp_path / name).read_bytes() == before


def test_a_sketch_has_its_ink_in_the_right_cell():
    rng = np.random.default_rng(0)
    blank, marked = (
        np.mean([sketch(board, rng) for _ in range(200)], axis=0) for board in (EMPTY, "000001000")
    )
    assert (blank - marked).reshape(3, 16, 3, 16).sum(axis=(1, 3)).argmax() == 5
