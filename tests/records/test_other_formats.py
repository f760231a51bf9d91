"""Pentasol and PyMorpionSolitaire's JSON, against published files and a plain reader."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_rules import PlainGame

from morpion_lib import Game, IllegalMoveError, MorpionError, load, same_game, save

GAME = Game().play_out(seed=1)
SIGNS = {(1, 0): "-", (0, 1): "|", (1, 1): "\\", (1, -1): "/"}


def pentasol_line(game, move, left, top):
    """From the line's own dots: its centre is k steps from the new one."""
    (x1, y1), (x2, y2), centre, *_ = game.line(move)
    step = x2 - x1, y2 - y1
    (k,) = [k for k in range(-2, 3) if (move.x + k * step[0], move.y + k * step[1]) == centre]
    return f"({move.x + left},{move.y + top}) {SIGNS[step]} {k}"


def pymorpion(game, shift=27):
    ends = [(*game.line(move)[-1], *game.line(move)[0], move.x, move.y) for move in game.history]
    return {
        "Disjoint": game.variant[1] == "D",
        "InitialDots": [[x + shift, y + shift] for x, y in game.start],
        "LineLength": int(game.variant[0]) - 1,
        "Moves": [[value + shift for value in move] for move in ends],
    }


LINES = ["(13,23)", *(pentasol_line(GAME, move, 10, 20) for move in GAME.history)]
PENTASOL, THEIRS = "\n".join(LINES) + "\n", pymorpion(GAME)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("games") / "GAME.PSOL"

    def write_and_load(text, variant=None):
        path.write_bytes(text.encode())
        return load(path, variant)

    return write_and_load


def test_published_pentasol_files(reference, tmp_path):
    folder = reference / "pentasol"
    for name, score in {"178.psol": 178, "82.psol": 82, "92.txt": 92, "empty.psol": 0}.items():
        game = load(folder / name)
        assert (game.variant, game.score, game.start) == ("5T", score, Game().start)
    assert load(folder / "82.psol", "5d").is_over
    with pytest.raises(IllegalMoveError, match=r"line 2, .*move 1 \(dot \(23, 24\).* no dot at"):
        load(folder / "not-a-game.psol")
    save(load(folder / "82.psol"), tmp_path / "ours.psol")
    ours = (tmp_path / "ours.psol").read_text().partition("\n")[2]
    assert ours.split() == (folder / "82.psol").read_text().split()


def test_published_pymorpion_files(reference):
    files = list((reference / "pymorpion").glob("*.json"))
    assert files
    for path in files:
        start, variant, score = re.match(r"([a-z]+)(..)_(\d+)", path.name).groups()
        game = load(path)
        assert (game.variant, game.score) == (variant, int(score))
        assert game.is_over and game.start == Game(variant, start).start


@pytest.mark.parametrize("start", ["cross", "pipe", [(x, -7) for x in range(4)]])
@pytest.mark.parametrize("variant", ["5T", "5D", "4D"])
def test_pymorpion_from_any_start(read, variant, start):
    game = Game(variant, start).play_out(seed=2)
    assert read(json.dumps(pymorpion(game, 27 * isinstance(start, str)))) == game


TEXTS = st.text(min_size=1) | st.sampled_from(['"quoted"', "two\n(1,2) - 0", " # ", "12", "[1]"])


@given(st.sampled_from(["5T", "5D"]), st.sampled_from(["a.psol", "a.TXT"]), TEXTS, TEXTS)
def test_a_pentasol_round_trip_keeps_everything(tmp_path_factory, variant, name, author, source):
    game, path = Game(variant).play_out(seed=len(author)), tmp_path_factory.getbasetemp() / name
    game.metadata = {"author": author, "source": source, "tags": [source], "solver": {"seed": 1}}
    save(game, path)
    assert load(path) == game and load(path).metadata == game.metadata


@pytest.mark.parametrize(
    ("game", "message"),
    [(Game("4T"), "only lines of five"), (Game("5T", "pipe"), "only the cross")],
)
def test_what_pentasol_cannot_hold_is_refused(tmp_path, game, message):
    with pytest.raises(MorpionError, match=f"game.psol: Pentasol has {message}"):
        save(game, tmp_path / "game.psol")
    assert not list(tmp_path.iterdir())


TIDY_OR_NOT = {
    "clean": PENTASOL,
    "windows": "\ufeff" + PENTASOL.replace("\n", "\r\n\r\n"),
    "old mac": PENTASOL.replace("\n", "\r"),
    "comments": "# tags: fun, {x\n# Rules: touching\n" + PENTASOL.replace("\n", " # (1,2) - 0\n"),
    "titles": "[5T] My game (2012)\n178 moves, I wish\n" + PENTASOL,
    "stray spaces": re.sub(r"([(,)\n])", " \\1\t\xa0", PENTASOL),
    "no spaces": PENTASOL.replace(" ", ""),
    "semicolons": PENTASOL.replace(",", ";").replace(" ", ";").replace("\n", ";\n"),
    "plus signs": re.sub(r" (\d)\n", r" +\1\n", PENTASOL),
    "typeset": PENTASOL.replace(" - ", " – ").replace("-", "−"),
    "lower-case variant": "#variant: 5t\n" + PENTASOL,
    "their JSON, edited": "\ufeffA title\r\n" + json.dumps(THEIRS | {"new": 1}, indent=1).lower(),
}


@pytest.mark.parametrize("name", TIDY_OR_NOT)
def test_files_as_people_save_them(read, name):
    game = read(TIDY_OR_NOT[name])
    assert game == GAME and not game.metadata


def theirs(**fields):
    return json.dumps(THEIRS | fields)


BAD = {
    "line 1, .*the reference point, such as .* must come first": "\n".join(LINES[1:]),
    "line 3, .*expected move 2 as": "\n".join([*LINES[:2], LINES[2][:-2]]),
    "line 2, .*expected move 1 as": "\n".join(LINES[:1] * 2),
    "line 5, .*move 2 .* there is a dot there already": "\n\n".join([*LINES[:2], LINES[1]]),
    "line 2, .*move 1 is illegal: its dot is 3 steps from the centre": "(3,3)\n(4,3) - -3",
    r"line 2, .*move 1 \(dot \(999999, 3\).* has no dot at": "(3,3)\n(999999,3) - 0",
    "line 3, .*move 2 .* shares a segment with that of move 1": "(3,3)\n(4,3) - -2\n(5,3) - -2",
    "line 4, .*move 2 .* which 5D forbids": "# variant: 5d\n(3,3)\n(4,3) - -2\n(5,3) - 1",
    "only lines of five, so it cannot be 4T": "# variant: 4T\n(3,3)",
    "not a game": "# nothing but a comment",
    "larger than the limit": PENTASOL + "#" * 2_000_000,
    'the record has no "Disjoint"': theirs(Disjoint=None),
    '"Disjoint" must be true or false': theirs(Disjoint="no"),
    "counts segments, must be 4 or less, not 5": theirs(LineLength=5),
    '"InitialDots" must be a list': theirs(InitialDots="cross"),
    r"line 1, column \d+: move 1 must be \[x1": theirs(Moves=[[1, 2]]),
    "each coordinate of move 1 must be a whole number": theirs(Moves=[[1.5] * 6]),
    "move 1 is illegal: .* are not the ends of a line of 5": theirs(Moves=[[0, 0, 3, 0, 1, 0]]),
}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_file_gets_one_error_that_names_the_place(read, message):
    with pytest.raises(MorpionError, match=f"GAME.PSOL: .*{message}"):
        read(BAD[message])


@pytest.mark.parametrize("number", [1, 7, GAME.score])
def test_an_illegal_move_in_json_is_given_its_line(read, number):
    ours = [dict(zip(["x", "y", "dir", "pos"], move, strict=True)) for move in GAME.history]
    decoy = '"note": {"moves": ["\\"moves\\": ["]}'
    for record, name, wrong in (
        ({"variant": "5T", "moves": ours}, "moves", {"x": 3, "y": 3, "dir": "H", "pos": 0}),
        (THEIRS, "Moves", [30, 30, 34, 30, 30, 30]),
    ):
        rest = json.dumps({key: value for key, value in record.items() if key != name})[1:]
        moves = [*record[name][: number - 1], wrong, *record[name][number:]]
        text = f'Title\n{{{decoy},\n"{name}": [\n ' + ",\n ".join(map(json.dumps, moves))
        with pytest.raises(IllegalMoveError, match=f"line {number + 3}, column 2: move {number} "):
            read(f"{text}], {rest}")


@settings(max_examples=400)
@given(
    st.sampled_from([PENTASOL, theirs()]),
    st.floats(0, 1),
    st.integers(0, 14),
    st.text(max_size=3) | st.text("0123456789()[],-+|/\\# \n", max_size=3),
)
def test_a_damaged_file_gives_a_right_game_or_a_clear_error(read, text, where, cut, added):
    at = int(where * len(text))
    damaged = text[:at] + added + text[at + cut :]
    try:
        game = read(damaged)
    except MorpionError as error:
        assert "GAME.PSOL: " in str(error) and "\n" not in str(error)
        return
    plain = PlainGame(game.variant, game.start)
    for move in game.history:
        assert plain.is_legal(move)
        plain.play(move)
    if text == PENTASOL:  # No line is passed over, and each means what it says.
        lines = [line.partition("#")[0] for line in re.split("[\r\n]", damaged)]
        written = [line for line in lines if re.search(r"\d.*\d.*[-|/\\].*\d", line)]
        dots = [tuple(map(int, re.findall(r"\d+", line)[:2])) for line in written]
        assert dots == [(move.x + 10, move.y + 20) for move in game.history] or not game.score
    else:
        assert game.score == len(json.loads(damaged[damaged.index("{") :])["Moves"])


def replayed(game, place, rng):
    """The game with every dot moved by `place`, and its lines in a random legal order."""
    lines = {frozenset(place(*dot) for dot in game.line(move)) for move in game.history}
    other = Game(game.variant, [place(*dot) for dot in game.start])
    while moves := [move for move in other.legal_moves() if frozenset(other.line(move)) in lines]:
        other.play(rng.choice(moves))
    return other


@settings(max_examples=40)
@given(st.sampled_from(["5T", "4D"]), st.integers(0, 3), st.booleans(), st.randoms())
def test_a_game_is_the_same_turned_mirrored_shifted_and_reordered(variant, turns, mirror, rng):
    def place(x, y):
        point = complex(x, -y if mirror else y) * 1j**turns
        return round(point.real) + 40, round(point.imag) - 7

    game = Game(variant).play_out(seed=rng.getrandbits(16))
    other = replayed(game, place, rng)
    assert same_game(game, other) and same_game(other, game)
    assert not same_game(game, other.undo())


def test_games_that_differ():
    # The 28 first moves of the cross: 8 + 8 + 8 along its sides, and 4 diagonals.
    firsts = [Game().play(move) for move in Game().legal_moves()]
    sizes = [sum(same_game(one, other) for other in firsts) for one in firsts]
    assert sorted(sizes) == [4] * 4 + [8] * 24
    same_dots = [Game(moves=[(4, 3, "H", 4), (5, 3, "H", position)]) for position in (0, 1)]
    assert not same_game(*same_dots)
    assert not same_game(Game(), Game("5T", "pipe"))
    assert not same_game(Game("4T", "pipe"), Game("5T", "pipe"))


def test_the_two_files_of_the_5d_record_are_one_game(reference):
    assert same_game(load(reference / "pentasol/82.psol"), load(reference / "records/rosin82.json"))
