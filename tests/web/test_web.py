"""The exported page, in Chromium. Screenshots are left in pytest's temporary folder."""

import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import numpy as np
import onnxruntime
import pytest
import torch
from lab import chromium
from playwright.sync_api import expect

from morpion_lib.alphazero import find_agent
from morpion_lib.alphazero.connect import NAMED
from morpion_lib.alphazero.search import observe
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


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(site, browser):
    """At a phone's width, and not at the top of its site."""
    handler = partial(SimpleHTTPRequestHandler, directory=site.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        home, asked, errors = f"http://127.0.0.1:{server.server_port}/play/", [], []
        context = browser.new_context(viewport={"width": 360, "height": 740})
        context.on("request", lambda request: asked.append(request.url))
        opened = context.new_page()
        opened.on("pageerror", lambda error: errors.append(error))
        opened.goto(home)
        yield opened
        context.close()
        server.shutdown()
    assert asked and all(url.startswith(home) for url in asked) and not errors


def random_positions(game, count):
    rng = np.random.default_rng(0)
    for _ in range(count):
        moves = []
        while legal := game.legal_moves(moves):
            moves.append(int(rng.choice(legal)))
        yield moves[: rng.integers(min(len(moves), 20))]


def settled(page):
    """The cells of each side, once the agent has answered."""
    expect(page.get_by_role("status")).not_to_contain_text("Thinking")
    names = page.locator(".board button").evaluate_all("all => all.map(each => each.ariaLabel)")
    return [{n for n, name in enumerate(names) if who in name} for who in ("yours", "agent's")]


@pytest.mark.parametrize("name", NAMED)
def test_a_model_gives_torchs_outputs(site, name):
    agent, model = find_agent(name), (site / f"{name}.onnx").read_bytes()
    planes = observe(agent.game, list(random_positions(agent.game, 30))).planes.astype("f")
    theirs = onnxruntime.InferenceSession(model).run(["logits", "value"], {"planes": planes})
    for got, wanted in zip(theirs, agent.network(torch.tensor(planes)), strict=True):
        assert got == pytest.approx(wanted.numpy(), abs=1e-4, rel=1e-4)
    assert b"morpion_lib/" not in model


@pytest.mark.parametrize("name", NAMED)
def test_the_page_and_python_think_alike(page, name):
    agent = find_agent(name)
    for moves in random_positions(agent.game, 12):
        for simulations in (0, 60):
            ours = agent.think(moves, simulations)
            theirs = page.evaluate(THINK, [name, moves, simulations])
            assert (theirs["move"], theirs["proven"]) == (ours.move, ours.proven)
            assert theirs["value"] == pytest.approx(ours.value, abs=0.02)
            assert theirs["probabilities"] == pytest.approx(ours.probabilities, abs=0.04)


@pytest.mark.parametrize("name", NAMED)
def test_a_whole_game_against_a_careless_player(page, site, name):
    game, moves = find_agent(name).game, []
    page.get_by_label("Game").select_option(name)
    page.get_by_label("Strength").select_option("30 simulations")
    settled(page)
    while legal := game.legal_moves(moves):
        page.locator(".board button").nth(legal[0]).click()
        yours, agents = settled(page)
        moves += [legal[0], *(agents - set(moves))]
        assert (yours, agents) == (set(moves[::2]), set(moves[1::2]))
    assert game.result(moves) == -1
    expect(page.get_by_role("status")).to_have_text("The agent wins.")
    expect(page.locator(".estimate")).to_contain_text("100%")
    assert page.locator(".winning").count() >= game.in_a_row
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.screenshot(path=site.parent / f"{name}.png")


def test_the_keyboard_the_second_side_and_undo(page):
    page.get_by_label("Game").select_option("connect-4")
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


def test_the_page_answers_while_the_agent_thinks(page):
    page.get_by_label("Game").select_option("five-in-a-row")
    page.route("**/five-in-a-row.onnx", lambda route: None)  # So the thought never ends.
    page.locator(".board button").nth(44).click()
    expect(page.get_by_role("status")).to_contain_text("Thinking")
    page.get_by_role("button", name="Undo").click()
    assert settled(page) == [set(), set()]


def test_another_runtime_is_refused(tmp_path, capsys):
    (tmp_path / "other.tgz").write_bytes(b"other")
    command = ["web", "--out", str(tmp_path / "out"), "--runtime", str(tmp_path / "other.tgz")]
    assert main(command) == 1 and "other.tgz: not the file" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
