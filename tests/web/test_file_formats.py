"""One table of files, for Python's reader and for the page's."""

import io
import json
import zlib

import pytest
from hosting import hosting
from morpion_page import FREE, link_to
from PIL import Image

from morpion_lib import Game, MorpionError
from morpion_lib.records import game_in, msr, pentasol, plain_list

pytestmark = pytest.mark.system
# The record that the page reads and the files that it then saves, or its error.
READ = """async (letters) => {
    const { readFile, written } = await import("./records.js");
    const { starts } = (window.data ??= await (await fetch("morpion.json")).json());
    const file = (record, name) => written(name, record, starts).then((blob) => blob.text());
    const bytes = Uint8Array.from(letters, (letter) => letter.charCodeAt(0));
    return readFile(new Blob([bytes]), starts).then(async (record) => {
        const names = [".msr", ".json", ".psol"];
        const files = await Promise.allSettled(names.map((name) => file(record, name)));
        return { ...record, files: files.flatMap((each) => each.value ?? []) };
    }, (error) => ({ error: error.message }));
}"""
MOVES = [(7, 0, "H", 4), (2, 2, "DP", 2), (3, -1, "V", 0)]
GAME = Game(moves=MOVES)
PSOL, COMPACT, LIST = pentasol.dumps(GAME), link_to(GAME)[1:], plain_list.dumps(FREE)


def noted(game=GAME, **metadata):
    (copy := game.copy()).metadata = metadata
    return copy


def plain(**changes):
    return json.dumps(json.loads(msr.dumps(GAME, compact=False)) | changes)


def pymorpion(game, shift):
    def moved(*dots):
        return [value + shift for dot in dots for value in dot]

    moves = [moved(*game.line(move)[::4], move[:2]) for move in game.history]
    dots = [*map(moved, game.start)]
    return json.dumps({"LineLength": 4, "Disjoint": False, "InitialDots": dots, "Moves": moves})


def web_game(game):
    def element(kind, *dots):
        return {"Type": kind, "Coordinates": [{"X": x + 9, "Y": y} for x, y in dots]}

    grid = [[element("dot", dot) for dot in game.start]]
    grid += [[element("line", *game.line(m)[::-4]), element("dot", m[:2])] for m in game.history]
    entries = [{"Elements": each} for each in grid]
    return json.dumps({"SegmentLength": 4, "NoTouchingRule": False, "Grid": entries})


def png(kind=b"tEXt", data=b"note\0none"):
    """With a chunk after its pixels, where ImageMagick leaves it."""
    Image.new("L", (1, 1)).save(file := io.BytesIO(), "png")
    chunk = len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)
    return file.getvalue()[:-12] + chunk + file.getvalue()[-12:]


ZOE, PIPE = noted(author="Zoë €"), Game("5T", "pipe").play_out()
FULL = noted(author=' "A"\nB', tags=["a"], solver={"seed": 1, "elapsed_secs": 2.5, "Own": [1]})
GAMES = {
    "compact": (COMPACT, GAME),
    "wrapped and quoted": (f"See:\n> {COMPACT[:50]}\n> {COMPACT[50:]}\n\nCheers\nZoë", GAME),
    "JSON in a fence": (f"```\n{plain(variant='t5', version=1)}\n```\nA {{note}}", GAME),
    "all metadata": (link_to(FULL)[1:], FULL),
    "all metadata in comments": (pentasol.dumps(FULL), FULL),
    "a free start": (msr.dumps(FREE, compact=False).replace('"5T"', '"5T#"'), FREE),
    "no brackets": (PSOL.replace("(", "").replace(")", "").replace(",", " "), GAME),
    "a title and typeset dashes": ("My game\r\n" + PSOL.replace("-", "\u2013"), GAME),
    "a note below": (PSOL + "\nFound by hand, in 2012.", GAME),
    "MSR's own Pentasol": ("(8,1)-2\n(3,3)/0\n(4,0)|-2", GAME),
    "Windows-1252": (pentasol.dumps(ZOE).encode("cp1252"), ZOE),
    "UTF-16": (pentasol.dumps(ZOE).encode("utf-16"), ZOE),
    "UTF-16, big-endian": (f"\ufeff{plain()}".encode("utf-16-be"), GAME),
    "a byte-order mark": (COMPACT.encode("utf-8-sig"), GAME),
    "PyMorpion's cross": (pymorpion(GAME, 27), GAME),
    "PyMorpion's pipe": (pymorpion(PIPE, -5), PIPE),
    "the web game": (web_game(GAME), GAME),
    "a plain list": (f"Our best\n{LIST}Thanks!", FREE),
    "PNG": (png(b"tEXt", b"msr\0" + COMPACT.encode()), GAME),
    "PNG, packed": (png(b"zTXt", b"msr\0\0" + zlib.compress(COMPACT.encode())), GAME),
    "PNG, international": (png(b"iTXt", b"msr\0\0\0en\0\0" + COMPACT.encode()), GAME),
}
# With words that both errors have.
REFUSED = {
    "MSR 2.0": (plain(version="2.0"), "2.0"),
    "MSR 2.0 as a number": (plain(version=2.0), "2.0"),
    "another envelope": (COMPACT.replace("MS1", "MS2"), "MS2:"),
    "one tag": (plain(tags="one"), '"tags" must be a list'),
    "an author that is a number": (plain(author=1), '"author" must be text'),
    "no variant": (plain(variant=None), 'has no "variant"'),
    "an unknown variant": (plain(variant="none"), "none"),
    "moves given twice": (plain()[:-1] + ', "Moves": []}', "given twice"),
    "deep nesting": (plain(solver={"a": json.loads("[" * 31 + "]" * 31)}), "nested deeper"),
    "a coordinate as text": (plain().replace('"x": 7', '"x": "7"'), "move 1"),
    "a distant start": (plain(initial_dots=[[10**7, 0]], moves=[]), "whole numbers"),
    "two records": (f"{COMPACT}\n{COMPACT}", "more text follows"),
    "two JSON records": (f"{plain()}\n{plain()}", "more text follows"),
    "cut short": (COMPACT[:-9], "cut short"),
    "too large": (plain(description="x" * 2_000_000).encode(), "larger than"),
    "Pentasol in 4T": (PSOL.replace("5T", "4T"), "only lines of five"),
    "no reference point": (PSOL.replace("(28,28)\n", ""), "reference point"),
    "a damaged last move": (PSOL[:-4], "line 5"),
    "a note among the moves": (PSOL.replace("(27,", "Oops\n(27,"), "line 4"),
    "a list that lacks a move": (LIST.replace(" 2:", " 3:", 1), "move 2"),
    "prose": ("Dear reader", "not a game"),
    "a plain picture": (png(), "carries no game"),
}


@pytest.fixture(scope="module")
def read(site, browser):
    with hosting(site) as host:
        page = browser.new_page()
        page.goto(f"{host.home}morpion.html")
        yield lambda content: page.evaluate(READ, as_bytes(content).decode("latin-1"))


def as_bytes(content):
    return content if isinstance(content, bytes) else content.encode()


@pytest.mark.parametrize("case", GAMES)
def test_both_readers_find_the_same_game_and_the_pages_files_hold_it(read, case):
    content, game = GAMES[case]
    record = read(content)
    assert "error" not in record
    assert Game(record["variant"], record["start"], record["moves"]) == game
    assert len(record["files"]) == (3 if game.start == GAME.start else 2)
    for each in map(game_in, map(as_bytes, [content, *record["files"]])):
        assert each == game and each.metadata == game.metadata


@pytest.mark.parametrize("case", REFUSED)
def test_both_readers_refuse(read, case):
    content, words = REFUSED[case]
    with pytest.raises(MorpionError, match=words):
        game_in(as_bytes(content))
    assert words in read(content)["error"]


def test_what_the_page_cannot_write_truly_is_left_out(read):
    """JavaScript rounds a seed of 64 bits."""
    record = read(plain(tags=["a", 1], solver={"seed": 2**63 + 1, "tool": "t"}))
    found = [game_in(file.encode()).metadata for file in record["files"]]
    assert found == [{"tags": ["a"], "solver": {"tool": "t"}}] * 3
