"""The Morpion page. Screenshots are left in pytest's temporary folder."""

import json
import re
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from morpion_page import FREE, RECORD, dot, link_to, press, saved, shows
from notebook_files import ROOT
from playwright.sync_api import expect

from morpion_lib import Game, save
from morpion_lib.core.rules import variant_label
from morpion_lib.value import find_value
from morpion_lib.viz.pictures import save_picture

pytestmark = pytest.mark.system
LEGIBLE = "text => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a > 10.9"
REPLAY = """async ([variant, start, moves, learned]) => {
    const [{ Game }, { Value }] = [await import("./solitaire.js"), await import("./value.js")];
    const value = learned && new Value(await (await fetch(`value-${variant}.json`)).json());
    const game = new Game(variant, start);
    const seen = () => [game.legal, value ? value.estimates(game) : game.legal.map(() => 0)];
    return JSON.stringify([seen(), ...moves.map((move) => game.play(move) && seen())]);
}"""


@pytest.fixture
def page(page, host):
    page.goto(f"{host.home}morpion.html")
    shows(page, 0)
    return page


@pytest.mark.parametrize("variant", ["5T", "5D", "4T", "4D"])
def test_the_rules_and_the_value_are_pythons(page, variant):
    value = find_value(variant) if variant[0] == "5" else None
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


def test_long_work_shows_its_progress_can_be_stopped_and_drops_nothing(page):
    status, working = page.get_by_role("status"), re.compile(r"Finishing: .* at move \d\d")
    page.evaluate("""() => {
        const post = Worker.prototype.postMessage;
        Worker.prototype.postMessage = function (message) {
            if (message.question?.seconds) message.question.seconds = 3600;
            post.call(this, message);
        };
    }""")
    page.get_by_label("Who finishes").select_option("value player, best in 3 s")
    press(page, "Finish for me")
    expect(status).to_contain_text(working)
    dot(page, 7, 0).click()
    shows(page, 1)
    expect(status).to_contain_text("Stopped the value player")
    press(page, "Finish for me")
    page.get_by_label("Hints").select_option("legal moves left")
    expect(page.locator(".hinted").first).to_be_visible()
    expect(status).to_contain_text(working)
    press(page, "Stop")
    expect(status).to_contain_text(re.compile("Stopped, and added [1-9]"))
    assert page.locator(".played").count() > 1


def test_the_boards_edge_is_not_called_the_end(page, host, tmp_path):
    page.get_by_label("Variant").select_option("4T")
    page.get_by_label("Start").select_option("the pipe")
    press(page, "New game")
    press(page, "Finish for me")
    expect(page.get_by_role("status")).to_contain_text("The board's edge was reached")
    assert not saved(page, tmp_path).is_over
    wide = Game("5T", [(0, 3), (1, 2), (2, 1), (3, 0), (55, 55)])  # Its two moves are outside.
    page.goto(f"{host.home}morpion.html{link_to(wide)}")
    expect(page.locator("[data-id=score]")).to_contain_text("score 0: edge reached")


def test_a_newcomer_is_taught_and_the_end_is_an_event(page, host, site):
    for words in ("diagonal", "scores one", "5T (touching)", "5D (disjoint)", "Click an orange"):
        expect(page.get_by_text(words)).to_be_in_viewport(ratio=1)
    paper, ending = page.locator(".paper").bounding_box(), page.get_by_role("alert")
    whole = Game().play_out(seed=1)
    page.goto(f"{host.home}morpion.html{link_to(whole.copy().undo())}")
    shows(page, whole.score - 1)
    expect(ending).to_be_hidden()
    dot(page, *whole.history[-1][:2]).click()
    if page.locator(".chooser button").count():
        page.keyboard.press("Enter")
    random = pd.read_csv(ROOT / "data/results/01_random.csv")
    chance = round(np.average(random.score, weights=random.games))
    for row in (f"chance{chance}", f"this game{whole.score}", "by hand (Gillioz)124", "(Rosin)178"):
        expect(ending).to_contain_text(row)
    assert page.locator(".paper").bounding_box() == paper
    page.screenshot(path=site.parent / "ending.png")
    press(page, "Close")
    expect(ending).to_be_hidden()


def test_the_label_the_rules_and_the_menus_follow_the_game(page, host):
    shifted = Game("5T", [(x + 5, y) for x, y in RECORD.start])
    for game, start in [
        (Game("5D", FREE.start), "our 5T# start"),
        (Game("4D", "pipe"), "the pipe"),
        (Game("5T", FREE.start[1:]), "this game's start"),
        (Game("4T", FREE.start), "our 5T# start"),
        (shifted, "the cross"),
    ]:
        page.goto(f"{host.home}morpion.html{link_to(game)}")
        label = variant_label(game.variant, game.start)
        expect(page.locator("[data-id=score]")).to_contain_text(f"{label}, score 0")
        expect(page.get_by_label("Variant")).to_have_value(game.variant)
        expect(page.get_by_label("Start")).to_have_value(start)
        rules = page.locator("#rules").inner_text()
        assert ("four" in rules, game.variant in rules) == ("4" in label, True)
        if label == "5D#":
            expect(page.get_by_label("Record")).to_have_value(re.compile("our 5D# record"))


@pytest.mark.parametrize("focus", ["ring", "chooser"])
def test_late_hints_leave_the_focus_alone_and_arrows_choose_a_line(page, host, tmp_path, focus):
    host.faults["value-5T.json"] = "stalls"
    dot(page, 4, 3).click()
    page.get_by_label("Hints").select_option("value: final score")
    dot(page, 5, 3).focus()
    for key in ("Enter", "ArrowRight") * (focus == "chooser"):
        page.keyboard.press(key)
    host.release.set()
    expect(dot(page, 5, 3)).to_have_class(re.compile("hinted"))
    for key in ("Enter", "ArrowLeft") * (focus == "ring"):
        page.keyboard.press(key)
    expect(page.locator(".chooser .hinted")).to_have_count(2)
    expect(last := page.locator(".chooser button").last).to_be_focused()
    name = last.get_attribute("title")
    page.keyboard.press("Enter")
    shows(page, 2)
    game = saved(page, tmp_path)
    assert "from ({},{})".format(*game.line(game.history[-1])[0]) in name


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
    assert saved(page, tmp_path).metadata == {"description": note}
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


def test_on_a_phone_no_hint_covers_another(page, host):
    page.goto(f"{host.home}morpion.html{link_to(RECORD)}&move=40")
    shows(page, 40)
    page.get_by_label("Hints").select_option("legal moves left")
    expect(page.locator(".hinted").first).to_be_visible()
    boxes = [each.bounding_box() for each in page.locator(".grid .hinted").all()]
    for one, other in combinations([*boxes, page.locator(".scale").bounding_box()], 2):
        apart = [
            one[at] + one[size] <= other[at] or other[at] + other[size] <= one[at]
            for at, size in (("x", "width"), ("y", "height"))
        ]
        assert any(apart)


@pytest.mark.parametrize("width", [320, 700])
def test_the_documented_frame_holds_the_page_and_messages_are_in_sight(page, site, host, width):
    (frame,) = re.findall("<iframe.*", (ROOT / "docs/web.md").read_text())
    frame = frame.replace("#MS1:...&move=60", f"{link_to(RECORD)}&move=5")
    post = '<link rel="icon" href="data:,"><body style="margin: 16px"><p style="height: 99vh"></p>'
    (site / "tall.html").write_text(post + frame)
    page.set_viewport_size({"width": width, "height": 480})
    page.goto(f"{host.home}tall.html")
    shows(inner := page.frame_locator("iframe"), 5)
    assert page.evaluate("scrollY") == 0
    dot(inner, 7, 0).click()
    press(inner, "Link")
    expect(inner.get_by_label("Link to this position")).to_be_in_viewport(ratio=0.9)
    assert page.frames[1].evaluate("document.documentElement.scrollHeight <= innerHeight")
    inner.get_by_label("File name").fill("game.doc")
    for button, words in (("Save", "must end in"), ("New game", "Your last"), ("Show", "Opened")):
        page.evaluate("scrollTo(0, 1e4)")
        press(inner, button)
        expect(inner.get_by_role("status")).to_contain_text(words)
        expect(inner.get_by_role("status")).to_be_in_viewport(ratio=0.9)


def test_a_long_game_on_a_phone(page, site, browser):
    page.get_by_label("Record").select_option(f"our 5T# record: {FREE.score}")
    press(page, "Show")
    shows(page, FREE.score)
    press(page, "Undo")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_label("Hints").select_option("value: final score")
    expect(hint := page.locator(".hinted text").first).to_have_text(re.compile(r"\d{3}"))
    for width, height in ((1366, 700), (360, 740)):
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_function(LEGIBLE, arg=hint.element_handle())
        page.screenshot(path=site.parent / f"hints-{width}.png")
    page.get_by_label("Hints").select_option("")
    page.get_by_label("Zoom").check()
    for turn in (1, 100, 170, FREE.score - 1):
        page.get_by_role("slider").fill(str(turn))
        shows(page, turn)
        expect(page.locator(".played.last")).to_be_in_viewport(ratio=0.9)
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
    host.faults, host.is_hurried = {}, False
    host.release.set()
    press(page, "Finish for me")
    expect(page.get_by_role("status")).to_contain_text("Added")
    host.faults["morpion.json"] = "fails"
    page.reload()
    expect(page.locator("#board")).to_contain_text("morpion.json did not load")
    host.faults.clear()
    press(page, "Try again")
    expect(page.locator("[data-id=score]")).to_contain_text("game over")
