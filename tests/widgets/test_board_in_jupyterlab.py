"""The board as a reader meets it. Screenshots are left in pytest's temporary folder."""

import io
import re
from collections import Counter

import nbformat
import numpy as np
import pytest
from lab import Notebook, jupyter_lab, write_notebook
from PIL import Image
from playwright.sync_api import expect

from morpion_lib import Game, load

pytestmark = pytest.mark.system
SHOW = """
from morpion_lib import Game
from morpion_lib.widgets import Board

game = Game()
Board(game, hints={"<b>x</b>": lambda game: [move.x for move in game.legal_moves()]})
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("lab")


@pytest.fixture(scope="module")
def opened(folder):
    with jupyter_lab(folder) as opener:
        yield opener


@pytest.fixture(scope="module")
def notebook(opened, folder):
    write_notebook(folder / "play.ipynb", SHOW)
    return opened("play.ipynb")


@pytest.fixture
def board(notebook):
    notebook.command("notebook:clear-all-cell-outputs")
    notebook.command("notebook:run-all-cells")
    board = notebook.page.locator(".morpion-board")
    expect(board).to_contain_text("5T, score 0: 28 legal moves")
    notebook.printed("pass")
    yield board
    assert not notebook.errors


def dot(board, x, y):
    return board.get_by_role("button", name=f"Play at ({x},{y})")


def press(board, name):
    board.get_by_role("button", name=name, exact=True).click()


def shows(board, score):
    expect(board).to_contain_text(f"score {score}:")
    expect(board.locator(".played")).to_have_count(score)


def test_clicks_reach_the_game_in_the_kernel(notebook, board, folder):
    dot(board, 7, 0).click()
    shows(board, 1)
    dot(board, 2, 2).click()
    shows(board, 2)
    played = Game().play((7, 0, "H", 4)).play((2, 2, "DP", 2))
    assert notebook.printed("print(game.history)") == str(played.history)
    press(board, "Undo")
    shows(board, 1)
    assert notebook.printed("print(game.score)") == "1"
    press(board, "Redo")
    shows(board, 2)

    assert Counter(move[:2] for move in played.legal_moves())[3, -1] == 1
    board.get_by_role("checkbox", name="Legal moves").uncheck()
    expect(dot(board, 3, -1)).to_have_css("opacity", "0")
    dot(board, 3, -1).click(force=True)
    shows(board, 3)
    board.locator("svg > .start").first.click()
    expect(board.get_by_role("status")).to_have_text("No move can add a dot there.")

    press(board, "Save")
    expect(board.get_by_role("status")).to_contain_text("Saved 3 moves")
    assert load(folder / "game.msr") == played.play((3, -1, "V", 0))


def test_a_dot_with_several_lines_asks_which(notebook, board, folder):
    notebook.printed("game.play((4, 3, 'H', 4))")  # The board follows code, too.
    shows(board, 1)
    dot(board, 5, 3).click()
    choices = board.locator(".chooser button")
    expect(choices).to_have_count(2)
    board.screenshot(path=folder / "choosing.png")
    notebook.page.keyboard.press("Escape")
    expect(choices).to_have_count(0)
    dot(board, 5, 3).click()
    press(board, "across, from (4,3) to (8,3)")
    shows(board, 2)
    assert notebook.printed("print(tuple(game.history[-1]))") == "(5, 3, 'H', 1)"


def test_stepping_through_a_game_and_branching(notebook, board):
    board.get_by_label("Who finishes").select_option("random player")
    press(board, "Finish for me")
    whole, keys = Game().play_out(seed=0), notebook.page.keyboard
    shows(board, whole.score)
    for _ in range(3):
        keys.press("ArrowLeft")
    shows(board, whole.score - 3)
    keys.press("Home")
    keys.press("ArrowRight")
    shows(board, 1)
    board.get_by_role("slider").fill("10")
    shows(board, 10)

    branch = Game(moves=whole.history[:10])
    lines = Counter(move[:2] for move in branch.legal_moves())
    place = next(at for at, count in lines.items() if count == 1 and at != whole.history[10][:2])
    dot(board, *place).press("Enter")
    shows(board, 11)
    expect(board.get_by_role("button", name="Redo")).to_be_disabled()
    board.get_by_label("Line of play").select_option("0")
    shows(board, whole.score)
    assert notebook.printed("print(game.history)") == str(whole.history)


def test_hints_and_both_themes(notebook, board, folder):
    board.get_by_label("Hints").select_option(label="<b>x</b>")
    expect(dot(board, 10, 3)).to_have_text("10")
    colour = "dot => getComputedStyle(dot.firstChild).fill"
    places = [(10, 3), (10, 6), (-1, 3)]
    best, equal, worst = (dot(board, *place).evaluate(colour) for place in places)
    assert best == equal != worst

    notebook.printed("game.play_out(seed=1).undo(game.score - 14)")
    board.get_by_label("Hints").select_option("value: final score")
    expect(board.get_by_role("status")).to_be_empty()
    for theme, paper in (("Dark", 17), ("Light", 255)):
        notebook.command("apputils:change-theme", theme=f"JupyterLab {theme}")
        expect(board).to_have_css("background-color", f"rgb({paper}, {paper}, {paper})")
        expect(notebook.page.locator("#jupyterlab-splash")).to_have_count(0)
        board.screenshot(path=folder / f"{theme}.png")
        ink = board.locator("svg > .start").first.screenshot()
        pixels = np.array(Image.open(io.BytesIO(ink)).convert("L"), int)
        assert abs(pixels[len(pixels) // 2, pixels.shape[1] // 2] - paper) > 200


def test_typing_a_name_and_double_clicks(notebook, board, folder):
    status, keys = board.get_by_role("status"), notebook.page.keyboard
    dot(board, 7, 0).dblclick()
    shows(board, 1)
    notebook.printed("pass")
    expect(status).to_be_empty()
    board.get_by_label("Who finishes").select_option("random player")
    board.get_by_role("button", name="Finish for me").dblclick()
    assert notebook.printed("print(game.is_over)") == "True"
    expect(status).to_contain_text(re.compile("Added [1-9]"))
    expect(board.get_by_role("alert")).to_contain_text("Game over")

    (folder / "my box.msr").write_text("precious")
    board.get_by_label("File name").click()
    keys.press("Control+a")
    keys.type("my bx.msr")
    for key in ["ArrowLeft"] * 5 + ["o"]:
        keys.press(key)
    board.get_by_role("button", name="Save").dblclick(delay=100)
    expect(status).to_contain_text("my box.msr exists")
    for _ in range(2):
        board.get_by_label("File name").press("Enter")
        notebook.printed("pass")
    assert (folder / "my box.msr").read_text() == "precious"
    press(board, "Replace it")
    expect(status).to_contain_text("Saved")
    assert load(folder / "my box.msr").is_over


def test_keys_stay_on_the_board(notebook, board):
    before, keys = notebook.cells(), notebook.page.keyboard
    dot(board, 7, 0).click()
    shows(board, 1)
    for name in ("Who finishes", "Hints", "Move"):
        (control := board.get_by_label(name, exact=True)).focus()
        for key in ("r", "x", "m", "ArrowUp", "ArrowDown"):
            keys.press(key)
        expect(control).to_be_focused()
    assert notebook.cells() == before


def test_the_board_fits_a_laptop_with_its_messages_on_top(board):
    whole, message = board.bounding_box(), board.get_by_role("status").bounding_box()
    assert whole["height"] < 720 - 150 and message["y"] < whole["y"] + 60


def test_a_busy_kernel_trust_a_replaced_board_and_a_restart(opened, folder):
    wait = "import os, time\nwhile not os.path.exists('go'): time.sleep(0.05)"
    write_notebook(path := folder / "busy.ipynb", SHOW, wait, "1")
    unsigned = nbformat.read(path, 4)
    unsigned.cells[2].outputs = [nbformat.v4.new_output("display_data", {"text/html": "<b>1</b>"})]
    nbformat.write(unsigned, path)
    own = opened("busy.ipynb")
    for _ in range(2):
        own.page.evaluate("void jupyterapp.commands.execute('notebook:run-cell-and-select-next')")
    board = own.page.locator(".jp-Notebook:visible .morpion-board")
    still = own.page.locator(".jp-Notebook:visible .jp-RenderedImage img")
    expect(board.get_by_role("status")).to_contain_text("the kernel, which is busy")
    (folder / "go").touch()
    dot(board, 7, 0).click()
    shows(board, 1)
    expect(still).to_have_count(1)
    expect(still).to_be_hidden()
    own.command("docmanager:save")
    own.page.reload()  # With one cell not run, the notebook is not trusted.
    expect(still).to_be_visible()
    own.page.locator(".jp-Notebook:visible").get_by_text("Trust Notebook").click()
    Notebook(own.page).page.evaluate("void jupyterapp.commands.execute('notebook:trust')")
    own.page.locator(".jp-Dialog .jp-mod-accept").click()
    shows(board, 1)

    own.command("notebook:run-all-cells")  # As one does, when the outputs had not been saved.
    expect(board.get_by_role("status")).to_contain_text("run Board.last_played()")
    own.page.on("dialog", lambda dialog: dialog.accept())
    own.page.reload()  # The saved output is that of the first board.
    expect(own.page.get_by_text("This board was replaced")).to_be_visible()
    expect(board).to_be_hidden()
    own.page.get_by_text("This board was replaced").click()
    Notebook(own.page).run_in_first_cell("Board.last_played()")
    expect(own.page.get_by_text("This is an earlier board")).to_be_visible()
    dot(board, 2, 2).click()
    shows(board, 2)
    own.command("docmanager:save")
    own.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    expect(board.get_by_role("status")).to_contain_text(re.compile("un this cell again"))
    own.page.reload()
    expect(still).to_be_visible()
    expect(own.page.locator(".morpion-note:visible")).to_contain_text("Board.last_played()")
    own.page.wait_for_timeout(1500)  # The error would come once the kernel has answered.
    assert "not found" not in own.page.locator(".jp-Notebook:visible").inner_text()
    own.page.screenshot(path=folder / "reopened.png")


def test_the_connect_board_plays_an_agent_and_teaches_a_neurosolver(opened, folder):
    source = """if True:
        from morpion_lib.alphazero import find_agent
        from morpion_lib.neurosolver import Opponent
        from morpion_lib.widgets import ConnectBoard
        table = ConnectBoard(find_agent("connect-4"), pupil := Opponent())
    """
    write_notebook(folder / "connect.ipynb", f"{source}\ntable")
    own = opened("connect.ipynb")
    own.command("notebook:run-all-cells")
    table = own.page.locator(".connect")
    status, cells = table.get_by_role("status"), table.locator(".board button")
    expect(status).to_contain_text("Your move")
    cells.nth(0).click()
    expect(table.locator(".second")).to_have_count(1)
    expect(status).to_contain_text("Your move")
    assert own.printed("print(table.moves[0], len(table.moves))") == "35 2"
    table.screenshot(path=folder / "connect.png")

    table.get_by_label("Game", exact=True).select_option("tic-tac-toe")
    expect(status).to_contain_text("Your move")
    while "Your move" in status.inner_text():
        table.get_by_role("button", name="empty").first.press("Enter")
        expect(status).not_to_contain_text("Thinking")
    expect(status).to_contain_text("It has learned this game")
    assert own.printed("print(len(pupil.network) > len(table.moves) >= 5)") == "True"
    stones = table.locator(".first, .second").count()
    own.printed("pupil._game_over = None")  # It must not learn this game again.
    own.command("docmanager:save")
    own.page.reload()
    expect(status).to_contain_text("It has learned this game")
    expect(table.locator(".first, .second")).to_have_count(stones)
    assert not own.errors
