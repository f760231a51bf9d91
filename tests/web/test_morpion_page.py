"""The Morpion page. Screenshots are left in pytest's temporary folder."""

import json
from collections import Counter

import numpy as np
import pytest
from notebook_files import ROOT
from playwright.sync_api import expect

from morpion_lib import Game, load, save
from morpion_lib.cli import main
from morpion_lib.value import find_value
from morpion_lib.viz.pictures import save_picture

pytestmark = pytest.mark.system
RECORD = load(ROOT / "data/records/best_5T_cross.msr")
FREE = load(ROOT / "data/records/best_5T_free.msr")
REPLAY = """async ([variant, start, moves, learned]) => {
    const [{ Game }, { Value }] = [await import("./solitaire.js"), await import("./value.js")];
    const value = learned && new Value(await (await fetch(`value-${variant}.json`)).json());
    const game = new Game(variant, start);
    const seen = () => [game.legal, value ? value.estimates(game) : game.legal.map(() => 0)];
    return JSON.stringify([seen(), ...moves.map((move) => game.play(move) && seen())]);
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blog") / "play"
    assert main(["web", "--no-agents", "--out", str(folder)]) == 0
    return folder


@pytest.fixture
def page(page, host):
    page.goto(f"{host.home}morpion.html")
    shows(page, 0)
    return page


def shows(page, score):
    expect(page.locator("[data-id=score]")).to_contain_text(f"score {score}:")
    expect(page.locator(".played")).to_have_count(score)


def dot(page, x, y):
    return page.get_by_role("button", name=f"Play at ({x},{y})")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def saved(page, folder, name="game.msr"):
    """What Save hands to the browser."""
    page.evaluate("""() => { HTMLAnchorElement.prototype.click = function () {
        window.handed = fetch(this.href).then((file) => file.text());
    }; window.handed = null; }""")
    page.get_by_label("File name").fill(name)
    press(page, "Save")
    (folder / name).write_text(page.wait_for_function("window.handed").json_value())
    return load(folder / name)


@pytest.mark.parametrize("variant", ["5T", "5D", "4T", "4D"])
def test_the_rules_and_the_value_are_pythons(page, variant):
    value = find_value(variant, practised=True) if variant[0] == "5" else None
    starts = ["cross", "pipe", FREE.start] if value else ["cross"]
    games = [Game(variant, start).play_out(seed=seed) for start in starts for seed in range(6)]
    for whole in games + [RECORD, FREE] * (variant == "5T"):
        game = Game(variant, whole.start)
        given = [variant, game.start, whole.history, bool(value)]
        stages = json.loads(page.evaluate(REPLAY, json.loads(json.dumps(given))))
        for (legal, estimates), move in zip(stages, [*whole.history, None], strict=True):
            theirs, ours = dict(zip(map(tuple, legal), estimates, strict=True)), game.legal_moves()
            assert sorted(map(tuple, legal)) == sorted(ours)
            if value and move:
                assert np.allclose(
                    [theirs[each] for each in ours], value.estimates(game), atol=0.01
                )
            if move:
                game.play(move)


def test_mouse_keys_undo_and_a_reload(page, tmp_path):
    dot(page, 7, 0).dblclick()
    shows(page, 1)
    expect(page.get_by_role("status")).to_be_empty()
    dot(page, 2, 2).press("Enter")
    shows(page, 2)
    press(page, "Undo")
    page.reload()
    shows(page, 1)
    press(page, "Redo")
    for name in ("a.msr", "b.json", "c.psol"):
        assert saved(page, tmp_path, name) == Game(moves=[(7, 0, "H", 4), (2, 2, "DP", 2)])


def test_another_variant_and_start_finished_by_the_value(page, tmp_path):
    page.get_by_label("Variant").select_option("5D")
    page.get_by_label("Start").select_option("our 5T# start")
    press(page, "New game")
    page.get_by_label("Hints").select_option("value: final score")
    expect(page.locator(".hinted").first).to_be_visible()
    press(page, "Finish for me")
    expect(page.get_by_role("status")).to_contain_text("Added")
    game = saved(page, tmp_path)
    assert (game.variant, game.start, game.is_over) == ("5D", FREE.start, True)


def test_the_page_answers_while_it_finishes(page):
    page.get_by_label("Who finishes").select_option("value player, best in 3 s")
    page.evaluate("window.ticks = 0; setInterval(() => ticks++, 10)")
    press(page, "Finish for me")
    page.wait_for_function(
        "ticks > 50 && document.querySelector('[role=status]').textContent == 'Working…'"
    )
    expect(page.get_by_role("status")).to_contain_text("Added")
    assert page.locator(".played").count() > 100


def test_a_record_a_branch_and_a_link_in_an_iframe(page, site, host, tmp_path):
    page.get_by_label("Record").select_option(f"our 5T record: {RECORD.score}")
    press(page, "Show")
    shows(page, RECORD.score)
    page.locator("svg.grid").press("Home")
    for _ in range(5):
        page.keyboard.press("ArrowRight")
    shows(page, 5)
    press(page, "Link")
    expect(link := page.get_by_label("Link to this position")).to_be_visible()
    (site / "post.html").write_text(
        f'<link rel="icon" href="data:,"><iframe src="{link.input_value()}" height="700"></iframe>'
    )
    lines = Counter(move[:2] for move in Game(moves=RECORD.history[:5]).legal_moves())
    dot(page, *next(at for at in lines if lines[at] == 1 and at != RECORD.history[5][:2])).click()
    shows(page, 6)
    note = f"The first 5 moves are those of a game of {RECORD.score}."
    assert saved(page, tmp_path).metadata["description"] == note
    page.goto(f"{host.home}post.html")
    shows(frame := page.frame_locator("iframe"), 5)
    frame.locator("svg.grid").press("End")
    shows(frame, RECORD.score)


def test_opening_files(page, tmp_path):
    for number, name in enumerate(["a.msr", "a.json", "a.psol", "a.svg", "a.png"], 3):
        game = Game("5D").play_out(seed=number)
        game.undo(game.score - number).metadata["author"] = "<b>Zoë</b>"
        (save_picture if name.endswith("g") else save)(game, tmp_path / name)
        page.set_input_files("#file", tmp_path / name)
        shows(page, number)
        expect(page.get_by_role("status")).to_contain_text("by <b>Zoë</b>")
    (tmp_path / "bad.txt").write_text("(28,28)\n(1,1) - 0")
    page.set_input_files("#file", tmp_path / "bad.txt")
    expect(page.get_by_role("status")).to_contain_text("bad.txt: move 1")
    assert saved(page, tmp_path) == game


def test_a_long_game_on_a_phone(page, site, browser):
    page.get_by_label("Record").select_option(f"our 5T# record: {FREE.score}")
    press(page, "Show")
    shows(page, FREE.score)
    press(page, "Undo")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.screenshot(path=site.parent / "phone.png")
    page.get_by_label("Zoom").check()
    (last := dot(page, *FREE.history[-1][:2])).scroll_into_view_if_needed()
    assert page.locator(".played").first.bounding_box()["width"] > 24
    if browser.browser_type.name == "chromium":  # A finger lands beside the ring.
        box = last.bounding_box()
        page.touchscreen.tap(box["x"] - 8, box["y"] + box["height"] / 2)
    else:
        last.click()
    if page.locator(".chooser button").count():
        page.keyboard.press("Enter")
    shows(page, FREE.score)


@pytest.mark.parametrize("fault", ["fails", "stalls"])
def test_a_failed_download_is_named_and_can_be_tried_again(page, host, fault):
    host.faults["value-5T.json"], host.is_hurried = fault, True
    press(page, "Finish for me")
    expect(page.get_by_role("status")).to_contain_text("value-5T.json did not load")
    host.faults, host.is_hurried = {"morpion.json": "fails"}, False
    host.release.set()
    press(page, "Finish for me")
    expect(page.get_by_role("status")).to_contain_text("Added")
    page.reload()
    expect(page.locator("#board")).to_contain_text("morpion.json did not load")
    host.faults.clear()
    press(page, "Try again")
    expect(page.locator("[data-id=score]")).to_contain_text("game over")
