"""No game of the reader's is lost on the Morpion page."""

import json
import re

import pytest
from morpion_page import RECORD, RELEASED, dot, link_to, press, saved, shows, store
from playwright.sync_api import expect

from morpion_lib import Game

pytestmark = pytest.mark.system
TWO = Game(moves=[(7, 0, "H", 4), (2, 2, "DP", 2)])


def play(page, x, y, score):
    dot(page, x, y).press("Enter")
    shows(page, score)


def lists(page, *scores):
    """The reader's games, from the last played."""
    names = [re.compile(f", {score} moves?[, ]") for score in scores]
    expect(page.get_by_label("Your games").locator("option:enabled")).to_have_text(names)


def test_records_reloads_links_and_back_lose_nothing(page, host, tmp_path):
    page.goto(host.home)
    play(page, 7, 0, 1)
    play(page, 2, 2, 2)
    for name, score in (("5T", 178), ("4D", 35)):
        page.get_by_label("Record").select_option(f"our {name} record: {score}")
        press(page, "Show")
        shows(page, score)
    page.reload()
    shows(page, 35)
    lists(page, 2)
    page.get_by_label("Your games").select_option(index=1)
    shows(page, 2)

    page.goto(f"{host.home}{link_to(TWO.copy().undo())}")
    shows(page, 1)
    play(page, 3, -1, 2)
    play(page, 6, -1, 3)
    page.reload()
    shows(page, 3)
    for score in (1, 2):  # The link's own position, and then the game from before it.
        page.evaluate("history.back()")
        shows(page, score)
    assert saved(page, tmp_path) == TWO
    for address in ("index.html", "morpion.html"):
        page.goto(host.home + address)
        shows(page, 3)
        lists(page, 2, 2)


def test_an_older_tab_writes_over_nothing(page, host):
    page.goto(host.home)
    play(page, 7, 0, 1)
    (newer := page.context.new_page()).goto(f"{host.home}morpion.html")
    play(newer, 2, 2, 2)
    play(newer, 3, -1, 3)
    page.reload()
    shows(page, 1)
    lists(page, 3)
    press(page, "Undo")
    press(page, "Redo")
    play(page, 6, -1, 2)
    lists(newer, 2, 3)
    newer.reload()
    shows(newer, 3)


def test_a_burst_of_steps_spares_the_history_and_is_still_noted(page, host):
    page.goto(host.home)
    press(page, "Show")
    shows(page, RECORD.score)
    page.evaluate("""() => {
        const write = history.replaceState.bind(history);
        window.writes = 0;
        history.replaceState = (...given) => write(...given, void writes++);
        const left = () => new KeyboardEvent("keydown", { key: "ArrowLeft", bubbles: true });
        for (let step = 0; step < 40; step++) document.querySelector(".grid").dispatchEvent(left());
    }""")
    page.wait_for_function("turn => history.state.game.turn == turn", arg=RECORD.score - 40)
    assert page.evaluate("writes") < 25


def test_an_embedded_position_always_comes_back(page, site, host):
    (site / "post.html").write_text(
        '<link rel="icon" href="data:,"><iframe width="100%" height="780" '
        f'src="morpion.html{link_to(RECORD)}&amp;amp;move=60"></iframe>'
    )
    page.goto(f"{host.home}post.html")
    shows(frame := page.frame_locator("iframe"), 60)
    press(frame, "New game")
    play(frame, 7, 0, 1)
    press(frame, "The post's game")
    shows(frame, 60)
    frame.get_by_label("Your games").select_option(index=1)
    shows(frame, 1)
    page.reload()
    shows(frame, 60)
    lists(frame, 1)


def test_an_anchor_is_no_game_and_a_damaged_link_leaves_ones_own(page, host):
    page.goto(f"{host.home}#comments")
    expect(page.get_by_role("status")).to_contain_text("Click an orange ring")
    play(page, 7, 0, 1)
    page.goto(host.home + link_to(RECORD)[:-20])
    expect(page.get_by_role("status")).to_contain_text("cut short")
    shows(page, 1)
    page.reload()
    expect(page.get_by_role("status")).to_contain_text("cut short")
    page.evaluate("history.back()")
    expect(page).to_have_url(f"{host.home}#comments")
    page.goto(f"{host.home}{link_to(RECORD).replace(':', '%3A')}%26move%3D7")
    shows(page, 7)


def test_the_games_of_the_page_with_one_slot_still_open(page, host, tmp_path):
    def slot(game):
        own = {"variant": "5T", "start": game.start, "lines": [game.history], "current": 0}
        return json.dumps(own | {"metadata": {"tags": "one"}, "given": 2, "turn": game.score})

    page.goto(host.home)
    page.evaluate(
        """([own, linked]) => {
            localStorage.setItem("morpion /play/morpion.html", own);
            localStorage.setItem("morpion /play/", "{damaged");
            sessionStorage.setItem("morpion /play/index.html#MS1:x&move=1", linked);
        }""",
        [slot(TWO), slot(RECORD)],
    )
    for address in ("index.html", "morpion.html"):
        page.goto(host.home + address)
        expect(page.get_by_label("Your games")).to_contain_text("2 kept")
    option = page.get_by_role("option", name=", 0 moves after 2")
    page.get_by_label("Your games").select_option(option.get_attribute("value"))
    shows(page, 2)
    assert saved(page, tmp_path) == TWO


def test_the_games_of_the_shelf_still_open(page, host, tmp_path):
    page.goto(host.home)
    store(page, RELEASED)
    page.goto(f"{host.home}morpion.html")
    shows(page, 4)
    lists(page, 1, 2)
    page.get_by_label("Line of play").select_option(index=0)
    shows(page, 8)
    page.get_by_label("Your games").select_option(index=2)
    shows(page, 2)
    assert saved(page, tmp_path) == TWO


def test_the_list_stays_short_but_keeps_the_longest(page, host):
    page.goto(host.home)
    play(page, 7, 0, 1)
    play(page, 2, 2, 2)
    page.goto(f"{host.home}{link_to(RECORD)}&move=5")
    shows(page, 5)
    play(page, 7, 0, 6)
    expect(page.get_by_label("Your games")).to_contain_text("5T, 1 move after 5 borrowed")
    page.evaluate("""async () => {
        for (let game = 0; game < 22; game++) {
            document.querySelector("#new").click();
            await new Promise((resolve) => setTimeout(resolve));
            const enter = new KeyboardEvent("keydown", { key: "Enter" });
            document.querySelector("[aria-label='Play at (7,0)']").dispatchEvent(enter);
            await new Promise((resolve) => setTimeout(resolve));
        }
    }""")
    lists(page, *[1] * 21, 2)


def test_without_storage_the_page_says_so_and_still_lists_the_games(page, host):
    page.add_init_script("Object.defineProperty(window, 'localStorage', { get() { throw 1 } })")
    page.goto(host.home)
    play(page, 7, 0, 1)
    page.reload()
    expect(page.get_by_role("status")).to_contain_text("will not keep your games")
    press(page, "New game")
    shows(page, 0)
    page.get_by_label("Your games").select_option(index=1)
    shows(page, 1)
