"""Games from other programs, forums, Windows and pictures."""

import io
import json
import zipfile

import pytest
from PIL import Image, PngImagePlugin

from morpion_lib import Game, MorpionError, load, save
from morpion_lib.viz.pictures import save_picture

GAME = Game("5D").play_out(seed=2)


@pytest.fixture
def read(tmp_path):
    def write_and_load(text, encoding="utf-8"):
        (tmp_path / "game.txt").write_text(text, encoding)
        return load(tmp_path / "game.txt")

    return write_and_load


@pytest.fixture
def text_of(tmp_path):
    def saved(suffix):
        save(GAME, path := tmp_path / f"saved{suffix}")
        return path.read_text()

    return saved


def element(kind, *dots):
    return {"Type": kind, "Coordinates": [{"X": x, "Y": y} for x, y in dots]}


@pytest.mark.parametrize("order", [1, -1])
def test_the_web_games_json(read, order):
    grid = [[element("dot", dot) for dot in GAME.start]]
    for move in GAME.history:
        grid.append([element("line", *GAME.line(move)[::4][::order]), element("dot", move[:2])])
    entries = [{"Elements": each[::order]} for each in grid]
    record = {"SegmentLength": 4, "NoTouchingRule": True, "Grid": entries}
    assert read(json.dumps(record)) == GAME
    entries[2] = entries[1]
    with pytest.raises(MorpionError, match=r"line 1, column \d+: move 2 .* is illegal"):
        read(json.dumps(record))


def test_the_pentasol_of_msrs_program(read):
    signs = {"H": "-", "V": "|", "DP": "/", "DN": "\\"}
    lines = [f"({x + 1},{y + 1}){signs[way]}{at - 2}" for x, y, way, at in GAME.history]
    text = "\n".join(lines)
    assert read(text).history == GAME.history
    assert read(text.replace("(", "\uff08", 1)).history == GAME.history
    with pytest.raises(MorpionError, match="line 1"):  # It must not pass for a title.
        read("(l,4)-2\n" + text)


@pytest.mark.parametrize("suffix", [".msr", ".json"])
@pytest.mark.parametrize("frame", ["```\n{}```\n", "Look:\n\n{}\nCheers,\nZoë", "`{}"])
def test_a_record_pasted_from_a_forum(read, text_of, suffix, frame):
    assert read(frame.format(text_of(suffix))) == GAME
    with pytest.raises(MorpionError, match="more text follows"):
        read(text_of(suffix) * 2)


@pytest.mark.parametrize(
    "note", ["Found by hand.", "\n-- \nZoë, 2024-03-01\n12/03/2024", "(2012)\n61 moves :-)", "```"]
)
def test_a_note_below_pentasol(read, text_of, note):
    assert read(text_of(".psol") + note) == GAME
    above, last = text_of(".psol").rstrip().rsplit("\n", 1)
    for damaged in (last[:-2], last[:3], last[4:], last.replace(",", ",l"), f"Then\n{last}"):
        with pytest.raises(MorpionError, match=f"expected move {GAME.score} "):
            read(f"{above}\n{damaged}\n{note}")


def test_a_png_with_its_record_behind_its_pixels(tmp_path, text_of):
    notes = PngImagePlugin.PngInfo()
    notes.add_text("msr", text_of(".msr"))
    Image.new("L", (9, 9)).save(path := tmp_path / "grid.png", pnginfo=notes)
    content = path.read_bytes()
    text, pixels, end = (content.rindex(name) - 4 for name in (b"tEXt", b"IDAT", b"IEND"))
    path.write_bytes(content[:text] + content[pixels:end] + content[text:pixels] + content[end:])
    assert load(path) == GAME


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_windows_encodings(read, text_of, encoding):
    game = read("# author: Zoë\n" + text_of(".psol"), encoding)
    assert game == GAME and game.metadata == {"author": "Zoë"}


def test_a_variant_in_a_comment(read, text_of):
    assert read(text_of(".psol").replace("5D", "5d#")) == GAME
    assert read(text_of(".json").replace("5D", "5D#")) == GAME
    with pytest.raises(MorpionError, match=r"line 1: unknown variant '5D\+'"):
        read(text_of(".psol").replace("5D", "5D+"))


@pytest.mark.parametrize("name", ["grid.svg", "grid.png"])
def test_a_picture_carries_its_game(tmp_path, name):
    game = Game("5T", "pipe").play_out()
    game.metadata["author"] = "<Zoë>"
    save_picture(game, tmp_path / name)
    assert load(tmp_path / name) == game and load(tmp_path / name).metadata == game.metadata
    Image.new("L", (1, 1)).save(tmp_path / "other.png")
    with pytest.raises(MorpionError, match="this picture carries no game"):
        load(tmp_path / "other.png")


@pytest.mark.parametrize(
    "metadata",
    [{"tags": [1]}, {"solver": {"seed": -1}}, {"solver": {"seed": "a"}}, {"solver": {"tool": 1}}],
)
def test_metadata_outside_msrs_schema_is_not_written(tmp_path, metadata):
    (game := Game()).metadata = metadata
    with pytest.raises(MorpionError, match="must be"):
        save(game, tmp_path / "game.msr")


def zipped():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("game.json", "{")
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"%PDF-1.4\n1 0 obj\n[[0 1]]\n{ 2 }\n", "a PDF"),
        (b"%PDF-1.4\n" + bytes(3_000_000), "a PDF"),
        (b"%!PS-Adobe-3.0\n{ pop }\n", "PostScript"),
        (rb"{\rtf1\ansi (4,3) - 2}", "rich text"),
        ("\n<!doctype html>\n<script>\n{ a }</script>".encode("utf-16"), "a web page"),
        (b'{\n "cells": []}', "a notebook"),
        (b"GIF89a\x94\x02\x94\x02\x85\0\0\n{", "not text"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF\0", "not text"),
        (zipped(), "not text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_of_another_kind_is_called_what_it_is(tmp_path, content, kind):
    (file := tmp_path / "game.msr").write_bytes(content)
    with pytest.raises(MorpionError, match=rf"game\.msr: not a game file: it is {kind}"):
        load(file)
