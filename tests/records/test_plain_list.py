"""Games from a free start: their label, and the plain list of dots and moves."""

from pathlib import Path

import nbformat
import pytest
from notebook_files import ROOT, printed

from morpion_lib import Game, MorpionError, Move, load, save
from morpion_lib.cli import main

BEST = ROOT / "data/records/best_5T_free.msr"
FIXTURE = ROOT / "tests/fixtures/plain-list-1.txt"
TEXT = FIXTURE.read_text()
GAME = Game(
    "5D",
    [(-1, 0), (0, 0), (1, 0), (2, 0), (3, 1), (3, 2), (3, 4)],
    [Move(3, 0, "H", 4), Move(3, 3, "V", 3)],
)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(text):
    Path("game.txt").write_bytes(text.encode())
    return load("game.txt")


def test_the_released_format():
    assert load(FIXTURE) == GAME and load(FIXTURE).metadata == {"author": "A. Reader"}


def test_it_is_what_the_notebook_prints():
    save(load(BEST), "best.txt")
    lines = Path("best.txt").read_text().splitlines()
    listed = "\n".join(line for line in lines if not line.startswith("#"))
    (notebook,) = ROOT.glob("notebooks/[0-9][0-9]_free_start.ipynb")
    assert listed in printed(nbformat.read(notebook, 4))
    assert lines[0] == "# variant: 5T#" and read(listed) == load(BEST)


@pytest.mark.parametrize("game", [Game("4D"), Game("5D", "pipe"), Game("4T", GAME.start)], ids=str)
def test_txt_holds_whatever_pentasol_cannot(game):
    game = game.copy().play_out()
    game.metadata = {"description": "Start: (1,2)\n1: #", "solver": {"seed": 0}}
    save(game, "game.txt")
    assert load("game.txt") == game and load("game.txt").metadata == game.metadata


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TEXT.upper().replace("\n", "\r\n\r\n"),
        f"My game (2012)\n```\n{TEXT}```\n2 moves, at 10:30 (2012)",
        TEXT.replace(") ", ")\n").replace(",", ", ").replace("-", "−"),
    ],
    ids=range(3),
)
def test_as_people_have_it(text):
    assert read(text) == GAME


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("(3,2)", "(3,z)", "line 3: expected move 1 "),
        ("(3,2) ", "", r"line 4: move 2 .* no dot at \(3, 2\)"),
        ("2: ", "3: ", "line 4: expected move 2 "),
        ("(3,3) (3,0) (3,4)", "(3,3) (3,0) (3,5)", "line 4: move 2 is illegal"),
        ("(3,3) (3,0) (3,4)", "(3", "line 4: expected move 2 "),
    ],
)
def test_a_damaged_list_is_refused(old, new, cause):
    with pytest.raises(MorpionError, match=f"game.txt: {cause}"):
        read(TEXT.replace(old, new))


@pytest.mark.parametrize(
    ("game", "label"),
    [
        (Game("5D", [(x + 9, y) for x, y in Game().start]), "5D"),
        (Game("5T", "pipe"), "5T"),
        (Game("5T", [*Game().start[1:], (4, 4)]), "5T#"),
        (GAME, "5D# (7 dots)"),
        (Game("4T", GAME.start), "4T (7 dots)"),
    ],
    ids=str,
)
def test_a_score_is_shown_with_its_kind_of_start(capsys, game, label):
    save(game, "game.msr")
    assert main(["convert", "game.msr", "game.svg"]) == main(["verify", "game.svg"]) == 0
    wanted = f"{label}, score {game.score}"
    assert capsys.readouterr().out == f"game.svg: {wanted}\n" * 2
    assert f">{wanted}<" in Path("game.svg").read_text()
