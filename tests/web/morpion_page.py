"""What a reader does on the Morpion page."""

import json

from notebook_files import ROOT
from playwright.sync_api import expect

from morpion_lib import load
from morpion_lib.records import msr

RECORD = load(ROOT / "data/records/best_5T_cross.msr")
FREE = load(ROOT / "data/records/best_5T_free.msr")
RELEASED = json.loads((ROOT / "tests/fixtures/browser-1.json").read_text())  # Of both pages.


def link_to(game):
    return f"#{msr.dumps(game, compact=True).strip()}"


def store(page, entries):
    for key, value in entries.items():
        page.evaluate("entry => localStorage.setItem(...entry)", [key, json.dumps(value)])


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
