import base64
import json
import os
import re
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_rules import PlainGame

from morpion_lib import Game, IllegalMoveError, MorpionError, load, save

GAME = Game().play_out(seed=1)
MOVES = [{"x": x, "y": y, "dir": direction, "pos": at} for x, y, direction, at in GAME.history]
RECORD = {"version": "0.1", "variant": "5T", "score": GAME.score, "moves": MOVES}
JSON = json.dumps(RECORD, indent=2)


def compact(text):
    packed = zlib.compress(text.encode())[2:-4]
    return "MS1:" + base64.urlsafe_b64encode(packed).decode().rstrip("=")


def changed(**fields):
    return json.dumps(RECORD | fields)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("games") / "game.msr"

    def write_and_load(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load(path)

    return write_and_load


def test_every_published_record_replays_to_its_score(reference, tmp_path):
    files = [path for path in (reference / "records").iterdir() if path.suffix]
    assert len(files) >= 8
    for path in files:
        game = load(path)
        assert game.score == int(re.search(r"\d+$", path.stem)[0])
        if path.suffix == ".json":
            save(game, tmp_path / "ours.json")
            ours, theirs = (json.loads(p.read_bytes()) for p in (tmp_path / "ours.json", path))
            for field in theirs.keys() - {"producer", "saved_at"}:
                assert ours[field] == theirs[field]


@pytest.mark.parametrize("name", ["game.msr", "game.JSON"])
@pytest.mark.parametrize("start", ["cross", "pipe", [(x - 9, x * x % 7) for x in range(20)]])
@pytest.mark.parametrize("variant", ["5T", "5D", "4T", "4D"])
def test_round_trip(tmp_path, variant, start, name):
    game = Game(variant, start)
    while game.score < 40 and not game.is_over:
        game.play(game.legal_moves()[-1])
    game.metadata = {"author": "Zoë", "tags": ["a"], "solver": {"seed": 0}}
    save(game, tmp_path / name)
    again = load(tmp_path / name)
    assert again == game and again.metadata == game.metadata


def test_the_compact_form_follows_the_specification(tmp_path):
    save(GAME, tmp_path / "game.msr")
    letters = re.fullmatch(r"MS1:([\w-]+)\n", (tmp_path / "game.msr").read_text())[1]
    record = json.loads(zlib.decompress(base64.urlsafe_b64decode(letters + "=="), -15))
    assert record.items() >= RECORD.items() and "initial_dots" not in record


TIDY_OR_NOT = {
    "windows": "\ufeff" + JSON.replace("\n", "\r\n\r\n"),
    "upper case": JSON.upper(),
    "lower case": JSON.lower(),
    "title": "My best game\n" + JSON,
    "title with brackets": "My best game [5T]\n" + JSON,
    "compact with title": f"My best game [5T]\r\n\r\n  {compact(JSON)}  \r\n",
    "wrapped and padded": re.sub("(.{60})", "\\1\n", compact(JSON)) + "==",
    "reversed variant": changed(variant="t5"),
    "bare version": changed(version=1),
    "no version": changed(version=None),
    "unknown fields, wrong score": changed(colour={"a": [1]}, score=500, terminal=False),
}


@pytest.mark.parametrize("name", TIDY_OR_NOT)
def test_files_as_people_save_them(read, name):
    assert read(TIDY_OR_NOT[name]) == GAME


BAD = {
    "the file is empty": " \n",
    "not a game: MSR begins with": "hello",
    r"line \d+, column \d+: the JSON is cut short": JSON[:400],
    "cut short": compact(JSON)[:200],
    "more text follows": compact(JSON) + "AAAAAAAA",
    "larger than the limit of 2,000,000 bytes": JSON + " " * 2_000_000,
    "unpacks to more than the limit": compact(" " * 50_000_000),
    "nested deeper than the limit of 32": '{"a":' + "[" * 100_000,
    "nested deeper": '{"a":' + "[" * 32 + "]" * 32 + "}",
    "thousands of digits": '{"a":' + "9" * 5000 + "}",
    "must be a JSON object": "[]",
    'the record has no "moves"': changed(moves=None),
    '"moves" must be a list': changed(moves=3),
    '"initial_dots" must be a list': changed(initial_dots="pipe"),
    '"author" must be text': changed(author=3),
    '"x" is given twice': JSON.replace('"y"', '"X": 0, "y"', 1),
    "unknown variant '7T'": changed(variant="7T"),
    "version '2.0' is not supported": changed(version="2.0"),
    "envelope 'MS2:' is not supported": "MS2:abcd",
    'move 2 has no "dir"': changed(moves=[MOVES[0], {"x": 1, "y": 1, "pos": 0}]),
    r"line 2: move 3 .* illegal": "Title\n" + compact(changed(moves=MOVES[:2] * 2)),
    "move 3 .* illegal: there is a dot there already": changed(moves=MOVES[:2] * 2),
}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_file_gets_one_error_that_names_it(read, message):
    with pytest.raises(MorpionError, match=f"game.msr: .*{message}"):
        read(BAD[message])


@settings(max_examples=300)
@given(
    st.sampled_from([JSON, compact(JSON)]), st.floats(0, 1), st.integers(0, 30), st.text(max_size=3)
)
def test_a_damaged_file_gives_a_legal_game_or_a_clear_error(read, text, where, cut, added):
    at = int(where * len(text))
    try:
        game = read(text[:at] + added + text[at + cut :])
    except MorpionError as error:
        assert "game.msr: " in str(error) and "\n" not in str(error)
    else:
        plain = PlainGame(game.variant, game.start)
        for move in game.history:
            assert plain.is_legal(move)
            plain.play(move)


def test_a_game_can_be_judged_by_another_variant(tmp_path):
    save(Game("5D").play_out(), tmp_path / "disjoint.msr")
    save(GAME, tmp_path / "touching.msr")
    assert load(tmp_path / "disjoint.msr", "5T").variant == "5T"
    with pytest.raises(IllegalMoveError, match="which 5D forbids"):
        load(tmp_path / "touching.msr", "5D")


def test_a_failed_save_loses_nothing(tmp_path, monkeypatch):
    path = tmp_path / "game.msr"
    save(GAME, path)
    for metadata in ({"colour": "red"}, {"solver": {"seed": object()}}):
        other = Game()
        other.metadata = metadata
        with pytest.raises(MorpionError, match=r"game\.msr"):
            save(other, path)

    def full(_descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(MorpionError, match="cannot be written: No space left"):
        save(Game(), path)
    assert load(path) == GAME and list(tmp_path.iterdir()) == [path]
