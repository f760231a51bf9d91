"""The page of connect games. Screenshots are left in pytest's temporary folder."""

import json
import re
import shutil

import numpy as np
import onnxruntime
import pytest
import torch
from morpion_page import RELEASED, press, store
from notebook_files import ROOT
from playwright.sync_api import expect

from morpion_lib.alphazero import find_agent
from morpion_lib.alphazero.connect import NAMED
from morpion_lib.cli import main

pytestmark = pytest.mark.system

THINK = """async ([name, moves, simulations]) => {
    const games = await (await fetch("games.json")).json();
    const { backend } = await import("./page.js");
    return backend.think(games.find((game) => game.name === name), moves, simulations);
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    if not shutil.which("npm"):
        pytest.skip("no npm on the PATH")
    folder = tmp_path_factory.mktemp("blog") / "play"
    assert main(["web", "--out", str(folder)]) == 0
    return folder


@pytest.fixture
def page(page, host):
    page.goto(host.home)
    expect(page.get_by_role("status")).to_contain_text("Your move")
    return page


def random_positions(game, count):
    rng = np.random.default_rng(0)
    for _ in range(count):
        moves = []
        while legal := game.legal_moves(moves):
            moves.append(int(rng.choice(legal)))
        yield moves[: rng.integers(min(len(moves), 20))]


def menu(page, name):
    return page.get_by_label(name, exact=True)


def lists(page, *beginnings):
    """The reader's games, from the last played."""
    names = [re.compile(f"^{each}") for each in beginnings]
    expect(menu(page, "Your games").locator("option:enabled")).to_have_text(names)


def settled(page):
    """The cells of each side, once the agent has answered."""
    expect(page.get_by_role("status")).to_contain_text(re.compile(r"Your move|wins?\.|draw"))
    names = page.locator(".board button").evaluate_all("all => all.map(each => each.ariaLabel)")
    return [{n for n, name in enumerate(names) if who in name} for who in ("yours", "agent's")]


@pytest.mark.parametrize("name", NAMED)
def test_a_model_gives_torchs_outputs(site, name):
    agent, model = find_agent(name), (site / f"{name}.onnx").read_bytes()
    planes = agent.game._leaves(list(random_positions(agent.game, 30))).planes.astype("f")
    theirs = onnxruntime.InferenceSession(model).run(["logits", "value"], {"planes": planes})
    for got, wanted in zip(theirs, agent.network(torch.tensor(planes)), strict=True):
        assert got == pytest.approx(wanted.numpy(), abs=1e-4, rel=1e-4)
    assert b"morpion_lib/" not in model


@pytest.mark.parametrize("name", NAMED)
def test_the_page_and_python_think_alike(page, name):
    agent = find_agent(name)
    for moves in random_positions(agent.game, 5):
        for simulations in (0, 60):
            ours = agent.think(moves, simulations)
            theirs = page.evaluate(THINK, [name, moves, simulations])
            assert (theirs["move"], theirs["proven"]) == (ours.move, ours.proven)
            assert theirs["value"] == pytest.approx(ours.value, abs=0.02)
            assert theirs["probabilities"] == pytest.approx(ours.probabilities, abs=0.04)


@pytest.mark.parametrize("name", NAMED)
def test_a_whole_game_against_a_careless_player(page, site, name):
    game, moves = find_agent(name).game, []
    # Where the board begins, at every change of the message above it.
    page.evaluate("""() => {
        window.tops = new Set();
        const note = () => tops.add(document.querySelector(".board").offsetTop);
        new MutationObserver(note).observe(document.querySelector("[role=status]"), {childList: 1});
    }""")
    menu(page, "Game").select_option(name)
    page.get_by_label("Strength").select_option("30 simulations")
    settled(page)
    page.evaluate("tops.clear()")
    while legal := game.legal_moves(moves):
        page.locator(".board button").nth(legal[0]).press("Enter")
        yours, agents = settled(page)
        moves += [legal[0], *(agents - set(moves))]
        assert (yours, agents) == (set(moves[::2]), set(moves[1::2]))
    assert game.result(moves) == -1
    expect(page.get_by_role("status")).to_have_text(re.compile(r"played row .* The agent wins."))
    expect(page.locator(".estimate")).to_be_empty()
    assert page.evaluate("tops.size") == 1
    assert page.locator(".winning").count() >= game.in_a_row
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.screenshot(path=site.parent / f"{name}.png")


def test_the_keyboard_the_second_side_and_undo(page):
    menu(page, "Game").select_option("connect-4")
    page.get_by_label("You play").select_option("1")
    opening = settled(page)
    assert [len(each) for each in opening] == [0, 1]
    page.get_by_label("Strength").focus()
    for key in ("Tab", "ArrowLeft", "ArrowLeft", "ArrowLeft", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    assert settled(page)[0] == {35}
    expect(page.locator(".board small").first).to_contain_text("%")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    assert settled(page) == opening


def cell(page, index):
    return page.locator(".board button").nth(index)


def play(page, *columns):
    page.bring_to_front()  # Firefox presses no button in a tab behind.
    for column in columns:
        cell(page, column).press("Enter")
        position = settled(page)
    return position


@pytest.fixture
def connect_4(page):
    menu(page, "Strength").select_option("0")
    menu(page, "Game").select_option("connect-4")
    settled(page)
    return page


def test_loading_shows_its_progress_and_the_page_still_answers(page, host):
    host.faults["five-in-a-row.onnx"] = "stalls"
    menu(page, "Game").select_option("five-in-a-row")
    cell(page, 44).click()
    expect(page.get_by_role("status")).to_contain_text("Loading the agent")
    expect(page.get_by_label("Download")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    assert settled(page) == [set(), set()]


@pytest.mark.parametrize(
    ("file", "fault", "message"),
    [
        ("tic-tac-toe.onnx", "fails", "tic-tac-toe.onnx did not load, because the server answered"),
        ("ort-wasm-simd-threaded.wasm", "stalls", "wasm did not load, because its download stal"),
        ("ort.js", "fails", "worker.js, or a file that it needs, did not load"),
    ],
)
def test_a_failed_download_is_named_and_can_be_tried_again(page, host, file, fault, message):
    host.faults[file], host.is_hurried = fault, fault == "stalls"
    cell(page, 0).click()
    expect(page.get_by_role("status")).to_contain_text(message)
    host.faults, host.is_hurried = {}, False
    host.release.set()
    page.get_by_role("button", name="Try again").click()
    assert settled(page) == [{0}, {4}]


def test_while_it_thinks_no_estimate_is_shown_and_a_new_strength_counts(page):
    cell(page, 0).click()
    settled(page)
    expect(page.locator(".estimate")).to_contain_text("The agent")
    page.evaluate("""async () => {
        window.asked = [];
        (await import("./page.js")).backend.think = (_game, _moves, strength) =>
            new Promise(() => asked.push(strength));
    }""")
    cell(page, 8).click()
    expect(page.get_by_role("status")).to_have_text("Thinking…")
    expect(page.locator(".estimate")).to_be_empty()
    expect(page.locator(".board small")).to_have_count(0)
    page.get_by_label("Strength").select_option("30 simulations")
    page.wait_for_function("asked.length == 2 && asked[0] != 30 && asked[1] == 30")


def test_a_double_click_plays_once_and_a_menu_wipes_no_game(page):
    menu(page, "Game").select_option("connect-4")
    page.get_by_label("Strength").select_option(index=0)
    cell(page, 6).click()
    settled(page)
    cell(page, 0).dblclick(delay=60)
    before = settled(page)
    assert [len(each) for each in before] == [2, 2]
    for name in ("Game", "You play"):
        menu(page, name).press("ArrowDown")
        menu(page, name).press("ArrowUp")
        assert settled(page) == before


def test_the_games_and_the_menus_outlast_a_reload_and_new_game_keeps_the_last(page, site):
    page.set_viewport_size({"width": 1366, "height": 700})
    menus = {"Strength": "0", "You play": "1", "Game": "2"}
    for name, value in menus.items():
        menu(page, name).select_option(value)
    cell(page, min({0, 1} - settled(page)[1])).click()
    before = settled(page)
    assert [len(each) for each in before] == [1, 2]
    page.reload()
    assert settled(page) == before
    for name, value in menus.items():
        expect(menu(page, name)).to_have_value(value)
    for part in (page.locator(".board"), page.get_by_role("button", name="Undo")):
        expect(part).to_be_in_viewport(ratio=1)
    assert cell(page, 99).is_visible()
    expect(page.locator(".board small").first).to_have_css("font-size", "12px")
    page.screenshot(path=site.parent / "laptop.png")
    for _ in range(2):
        page.get_by_role("button", name="New game").click()
        assert not settled(page)[0]
    page.reload()
    lists(page, "3 moves, five-in-a-row as ◯")
    menu(page, "Your games").select_option(index=1)
    assert settled(page) == before


def test_each_tab_has_its_own_game_and_menus(connect_4, host):
    first = play(older := connect_4, 0)
    (newer := older.context.new_page()).goto(host.home)
    assert settled(newer) == first
    longer = play(newer, 6, 6)
    older.reload()
    assert settled(older) == first
    other = play(older, 1)
    lists(newer, "4 moves", "6 moves")
    press(older, "New game")
    menu(older, "Game").select_option("tic-tac-toe")
    menu(older, "Strength").select_option("30")
    play(older, 0)
    newer.reload()
    assert settled(newer) == longer
    expect(menu(newer, "Strength")).to_have_value("0")
    menu(newer, "Your games").select_option(index=2)
    assert settled(newer) == other
    press(newer, "Undo")  # Taking back a move of the other tab's leaves that game whole.
    play(newer, 5)
    lists(older, "4 moves", "2 moves, tic-tac-toe", "4 moves", "6 moves")


def test_holding_undo_erases_no_game(connect_4):
    play(page := connect_4, 0)
    press(page, "New game")
    whole = play(page, 6, 6, 1)
    page.get_by_role("button", name="Undo").focus()
    for _ in range(12):
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    page.reload()
    assert settled(page) == [set(), set()]
    for _ in range(3):
        press(page, "Redo")
    assert settled(page) == whole
    for _ in range(3):
        press(page, "Undo")
    play(page, 2, 2)
    press(page, "Undo")
    play(page, 5)
    lists(page, "4 moves", "6 moves", "2 moves")


def test_the_games_of_the_page_with_slots_still_open(page):
    slots = {key: each for key, each in RELEASED.items() if "side" in key}
    games = [
        game["moves"] for slot in slots.values() for game in (slot, slot.get("replaced")) if game
    ]
    store(page, RELEASED)
    for address in ("index.html", "./"):  # They are moved once.
        page.goto(page.url.rpartition("/")[0] + "/" + address)
        assert settled(page) == [{37}, {38, 30}]
        expect(menu(page, "Strength")).to_have_value("30")
    found = []
    for index in range(1, menu(page, "Your games").locator("option").count()):
        menu(page, "Your games").select_option(index=index)
        found.append(sorted(map(sorted, settled(page))))
    wanted = [sorted(map(sorted, (moves[::2], moves[1::2]))) for moves in games if moves]
    assert sorted(found) == sorted(wanted) and len(found) == 4


def test_a_game_of_the_shelf_still_opens(page, host):
    store(page, json.loads((ROOT / "tests/fixtures/browser-2.json").read_text()))
    page.goto(f"{host.home}index.html")
    assert settled(page) == [{0}, {4}]
    expect(cell(page, 4)).to_contain_text("98%")
    press(page, "Redo")
    assert settled(page)[0] == {0, 8}


def test_without_storage_a_reload_keeps_the_game_and_says_so(page):
    page.add_init_script("Object.defineProperty(window, 'localStorage', { get() { throw 1 } })")
    page.reload()
    before = play(page, 0)
    page.reload()
    assert settled(page) == before
    expect(page.get_by_text("will not keep your games")).to_be_visible()
    lists(page, "2 moves")


def test_on_a_phone_any_tap_plays_and_a_percentage_fits_its_disc(connect_4, site):
    (page := connect_4).set_viewport_size({"width": 320, "height": 640})
    box = cell(page, 7).bounding_box()
    page.touchscreen.tap(box["x"] + box["width"] - 1, box["y"] + box["height"])
    expect(page.locator(".second")).to_have_count(1)
    assert settled(page)[0] == {35}
    # How far the corner of the widest percentage is from the disc's centre, in radii.
    reach = """small => {
        small.textContent = "100%";
        const text = small.getBoundingClientRect();
        const disc = small.parentElement.getBoundingClientRect();
        const down = text.bottom - disc.top - disc.height / 2;
        return Math.hypot(text.width / 2, down) / (disc.width / 2 - 1);
    }"""
    assert page.locator(".second small").evaluate(reach) < 1
    page.screenshot(path=site.parent / "phone.png")


def test_trying_again_takes_no_damaged_file_from_the_cache(page, host):
    def try_again_after(message, next_file=None):
        expect(page.get_by_text(message)).to_be_visible()
        host.faults = {next_file: "is damaged"}
        page.get_by_role("button", name="Try again").click()

    host.faults["games.json"] = "is damaged"
    page.reload()
    try_again_after("games.json is damaged", "search.js")
    cell(page, 0).click()
    try_again_after("a file that it needs, did not load", "tic-tac-toe.onnx")
    try_again_after("is damaged, or this browser cannot run it")
    assert settled(page) == [{0}, {4}]


def test_a_draw_is_called_a_draw(page):
    agent, moves = find_agent("tic-tac-toe"), []
    while agent.game.legal_moves(moves):
        cell(page, move := agent.think(moves).move).press("Enter")
        moves += [move, *(settled(page)[1] - set(moves))]
        if len(moves) == 8:
            expect(page.locator(".estimate")).to_contain_text("has proven a draw")
    expect(page.get_by_role("status")).to_have_text("A draw.")


def test_the_agent_varies_among_moves_that_are_as_good(page):
    replies = set()
    for _ in range(20):
        cell(page, 4).press("Enter")
        replies |= settled(page)[1]
        page.get_by_role("button", name="New game").click()
        if len(replies) > 1:
            break
    assert len(replies) > 1 and replies <= {0, 2, 6, 8}  # Only a corner answers the centre.


def test_the_focused_cell_is_played_and_the_browsers_keys_are_left_alone(page):
    cell(page, 8).focus()
    page.keyboard.press("Enter")
    assert settled(page)[0] == {8}
    swallowed = """(cell, altKey) => !cell.dispatchEvent(new KeyboardEvent(
        "keydown", {key: "ArrowLeft", altKey, bubbles: true, cancelable: true}))"""
    assert [cell(page, 8).evaluate(swallowed, alt) for alt in (True, False)] == [False, True]


def test_a_phone_held_sideways_and_high_contrast(page, site, browser):
    page.set_viewport_size({"width": 740, "height": 360})
    for name in NAMED:
        menu(page, "Game").select_option(name)
        box = page.locator(".board").bounding_box()
        assert box["y"] + box["height"] <= 360 and box["height"] > 240
    if browser.browser_type.name == "chromium":  # Firefox cannot be told to.
        page.emulate_media(forced_colors="active")
        border = "cell => getComputedStyle(cell, '::before').borderTopWidth"
        assert cell(page, 0).evaluate(border) == "1px"
    page.screenshot(path=site.parent / "sideways.png")


def test_another_runtime_is_refused(tmp_path, capsys):
    (tmp_path / "other.tgz").write_bytes(b"other")
    command = ["web", "--out", str(tmp_path / "out"), "--runtime", str(tmp_path / "other.tgz")]
    assert main(command) == 1 and "other.tgz: not the file" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
