"""The board's Python half, driven by the requests that its page sends."""

import base64
import io
import re
import sys
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from morpion_lib import Game, MorpionError, load
from morpion_lib.neurosolver import Opponent
from morpion_lib.widgets import Board, ConnectBoard, base, lines

FREE_START = [(x, y) for x in range(6) for y in range(6)]


def ask(board, action, value=None):
    board._handle_custom_msg({"action": action, "value": value}, [])
    return board._view


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from(["play", "play", "step", "go"]), st.integers(-9, 9))))
def test_any_clicks_act_like_a_list_with_a_cursor(requests):
    board, tried = Board(game := Game("4D")), set()
    for action, number in requests:
        before, line = game.history, board._lines.line
        if action != "play":
            view = ask(board, action, number)
            assert game.history == line[: max(0, number + len(before) * (action == "step"))]
        elif moves := game.legal_moves():
            view = ask(board, action, list(move := moves[number % len(moves)]))
            assert game.history == [*before, move]
        else:
            continue
        assert [each["move"] for each in view["legal"]] == game.legal_moves()
        tried.add(tuple(game.history))
    kept = board._lines.lines
    assert all(any(tuple(line[: len(moves)]) == moves for line in kept) for moves in tried)


def test_a_branch_credits_its_game_instead_of_passing_for_it():
    game = Game().play_out(seed=1)
    whole, game.metadata = game.copy(), {"author": "A. N. Other", "solver": {"seed": 1}}
    board = Board(game)
    ask(board, "go", 5)
    assert game.metadata["author"] == "A. N. Other"
    ask(board, "play", next(move for move in game.legal_moves() if move != whole.history[5]))
    assert game.metadata == {
        "description": f"The first 5 moves are those of a game of {whole.score} by A. N. Other.",
    }
    ask(board, "line", 0)
    assert game == whole and game.metadata == {"author": "A. N. Other", "solver": {"seed": 1}}


def test_a_branch_of_a_game_with_no_metadata_says_what_it_borrows(tmp_path):
    board = Board(game := Game().play_out(seed=1))
    whole = game.copy()
    ask(board, "go", 5)
    ask(board, "play", next(move for move in game.legal_moves() if move != whole.history[5]))
    ask(board, "save", str(tmp_path / "branch.msr"))
    note = load(tmp_path / "branch.msr").metadata["description"]
    assert note == f"The first 5 moves are those of a game of {whole.score}."


def test_past_the_limit_the_shortest_branch_goes(monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINES", 3)
    first, *others = Game().legal_moves()
    board = Board(Game().play(first))
    for move, finish in zip(others, (False, True, False), strict=False):
        ask(board, "go", 0)
        ask(board, "play", move)
        if finish:
            ask(board, "finish", "random player")
    assert [line[0] for line in board._lines.lines] == [first, *others[1:3]]


def test_every_hint_and_finisher_works():
    game = Game().play_out(seed=1).undo(30)
    board, first = Board(game, players={"mine": lambda g: min(g.legal_moves())}), game.history
    counts = [len(game.copy().play(move).legal_moves()) for move in game.legal_moves()]
    hints = {
        name: [each["estimate"] for each in ask(board, "hint", name)["legal"]]
        for name in board._view["hints"]
    }
    assert hints["legal moves left"] == counts == [*map(round, hints["counting network"])]
    assert min(hints["value: final score"]) > game.score
    for name in board._view["finishers"]:
        ask(board, "go", len(first))
        assert not ask(board, "finish", name)["failed"]
        assert game.is_over and game.history[: len(first)] == first
    assert name == "mine"


def test_the_default_search_is_recommended():
    names = Board(Game())._view["finishers"]
    assert [name.split()[0] for name in names if "★" in name] == ["anytime"]


@pytest.mark.parametrize(
    ("action", "value", "message"),
    [
        ("play", [0, 0, "H", 0], "move 1 .* is illegal"),
        ("hint", "value: final score", "no value is trained for 4D"),
        ("hint", "short", "a hint must be 40 finite numbers"),
        ("finish", "broken", "ZeroDivisionError"),
        ("finish", "stopped", "Interrupted"),
        ("save", "game.psol", "only lines of five"),
        ("save", " ", "type a name"),
    ],
)
def test_a_failure_is_shown_on_the_board_and_changes_nothing(action, value, message):
    def stopped(game):
        raise KeyboardInterrupt

    players = {"broken": lambda game: game.legal_moves()[3 % (3 - game.score)], "stopped": stopped}
    board = Board(Game("4D"), hints={"short": lambda game: [1]}, players=players)
    view = ask(board, action, value)
    assert view["failed"] and re.search(message, view["message"])
    assert board.game == Game("4D") and not ask(board, "step", 0)["failed"]


def test_only_replace_replaces_a_file(tmp_path):
    board, path = Board(Game().play_out()), tmp_path / "game.msr"
    path.write_text("precious")
    for _ in range(2):
        assert ask(board, "save", str(path))["mayReplace"]
    assert not ask(board, "step", -2)["mayReplace"]
    ask(board, "replace")
    assert path.read_text() == "precious"
    ask(board, "save", str(path))
    assert "without the 2 undone" in ask(board, "replace")["message"]
    assert load(path) == board.game


def test_a_free_start_is_labelled_and_only_the_cross_is_compared_with_its_records():
    views = [Board(Game("5D", start))._view for start in ("cross", "pipe", FREE_START)]
    found = [(view["variant"], view["isFromCross"]) for view in views]
    assert found == [("5D", True), ("5D", False), ("5D#", False)]


def test_a_move_beyond_the_edge_has_no_ring():
    board = Board(Game("5T", [(0, 0), (1, 0), (2, 0), (3, 0), (55, 9)]))
    assert board._view["isAtEdge"] and not Board()._view["isAtEdge"]
    assert [each["move"][:2] for each in board._view["legal"]] == [(4, 0)]


def test_a_cell_run_again_leads_back_to_the_last_game():
    ask(first := Board(), "play", [7, 0, "H", 4])
    assert "at move 1, is kept: run Board.last_played()" in Board()._view["message"]
    assert Board.last_played() is first
    first.close()
    with pytest.raises(MorpionError, match="no Board has been played on"):
        Board.last_played()


def test_only_a_later_run_of_every_cell_that_shows_a_board_replaces_it(monkeypatch):
    def run(cell, count, *boards):
        request = {"metadata": {"cellId": cell}, "header": {"msg_id": count}}
        monkeypatch.setattr(base, "get_ipython", lambda: SimpleNamespace(parent_header=request))
        for board in boards:
            board._ipython_display_()
        return [board._standing for board in (old, twin, new)]

    monkeypatch.setattr(base, "display", lambda *_, **__: None)
    monkeypatch.setattr(Board, "_still", lambda _: (b"", ""))
    old, twin, new = Board(), Board(), Board()
    assert run("a", 1, old, twin) == run("a", 2, old, twin) == run("b", 3, twin) == ["", "", ""]
    assert run("a", 4, new) == ["replaced", "earlier", ""]
    for board in (new, old):
        ask(board, "play", [7, 0, "H", 4])
    assert Board.last_played() is new
    assert run("c", 5, old) == ["earlier", "earlier", ""]


def test_a_connect_game_that_is_shown_again_is_neither_played_nor_learned(monkeypatch):
    learned, won = [], [0, 3, 1, 4, 2]
    monkeypatch.setattr(Opponent, "_game_over", lambda _, moves: learned.append(moves) or "Noted.")
    old, new = ConnectBoard(Opponent()), ConnectBoard(Opponent())
    for moves in (won, won[::-1]):
        old._answer(0, moves, played=True)
    new._answer(0, [4], played=True)
    assert old._answer(0, won)["note"] == "Noted." and learned == [won, won[::-1]]
    assert ConnectBoard.last_played() is new


def test_colabs_metadata_goes_with_the_widget(monkeypatch):
    board, shown = Board(), []
    manager = SimpleNamespace(_installed_url="manager.js")
    colab = SimpleNamespace(enable_custom_widget_manager=lambda: None, _widgets=manager)
    monkeypatch.setitem(sys.modules, "google.colab.output", colab)
    monkeypatch.setattr(base, "display", lambda data, raw, metadata: shown.append((data, metadata)))
    board._ipython_display_()
    (still, its_notes), _, (widget, notes) = shown
    kind = "application/vnd.jupyter.widget-view+json"
    assert "image/png" in still and list(its_notes) == ["image/png"]
    assert kind in widget and notes[kind]["colab"]["custom_widget_manager"]["url"] == "manager.js"


def test_without_a_kernel_there_is_a_still_picture():
    data, _ = Board()._repr_mimebundle_()
    assert Image.open(io.BytesIO(base64.b64decode(data["image/png"]))).format == "PNG"
    with pytest.raises(MorpionError, match="game must be a Game"):
        Board("game.msr")
