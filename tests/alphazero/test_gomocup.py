"""Playing another program, with small ones of our own in its place."""

import os
import sys

import pytest

from morpion_lib import MorpionError
from morpion_lib.alphazero import Connect
from morpion_lib.alphazero import gomocup as protocol
from morpion_lib.alphazero.arena import GomocupProgram, match

GAME = Connect(7, 7, 5)
# It takes the first free cell of the first row that has one, and logs what it is told.
PROGRAM = """#!{python} -S
import os, sys, time
log, taken, end = open("log", "ab", 0), set(), "\\r\\n"
open("pid", "w").write(str(os.getpid()))
def say(text):
    print(text, end=end, flush=True)
def free():
    return next(f"{{x}},{{y}}" for y in range(7) for x in range(7) if f"{{x}},{{y}}" not in taken)
def move():
    say(own := free())
    taken.add(own)
def restart():
    taken.clear()
    say("OK")
start = restart
{change}
for line in sys.stdin.buffer:
    log.write(line)
    word, _, rest = line.decode().strip().partition(" ")
    taken |= {{rest}} if word in ("TURN", "PLAY") else {{word[:-2]}} if "," in word else set()
    if word == "END":
        break
    actions = dict(START=start, RECTSTART=start, RESTART=restart, BEGIN=move, TURN=move, DONE=move)
    say(rest) if word == "PLAY" else actions.get(word, int)()
"""


@pytest.fixture
def program(tmp_path):
    def written(change=""):
        path = tmp_path / "pbrain first; free"
        path.write_text(PROGRAM.format(python=sys.executable, change=change))
        path.chmod(0o755)
        return path

    yield written
    if (pid := tmp_path / "pid").exists():
        with pytest.raises(ProcessLookupError):
            os.kill(int(pid.read_text()), 0)


def first_free(positions, _seeds):
    return [GAME.legal_moves(moves)[0] for moves in positions]


def test_the_commands_are_those_of_the_protocol(program):
    with GomocupProgram(Connect(7, 8, 5), path := program(), 0.5, max_node=9) as player:
        assert player([[], [0, 1], [9, 0, 23]]) == [0, 2, 1]
    info = "INFO rule 0", "INFO timeout_match 0", "INFO timeout_turn 500", "INFO max_node 9"
    assert (path.parent / "log").read_bytes().decode().split("\r\n") == [
        *("RECTSTART 8,7", *info, "BEGIN", "TURN 1,0", "RESTART", *info),
        *("BOARD", "1,1,2", "0,0,1", "7,2,2", "DONE", "END", ""),
    ]


@pytest.mark.parametrize(
    "change",
    [
        "",
        "end = '\\r'",
        "end = '\\n\\n'",
        "restart = lambda: say('UNKNOWN')",
        "start = lambda: say('ok - all is well')",
        "move = lambda: say('suggest ' + free())",
        "os.write(1, b'MESSAGE \\xff' + b'long' * 100_000 + b'\\ndebug 1,1\\n')",
    ],
)
def test_all_that_the_protocol_allows_gives_the_same_games(program, change):
    with GomocupProgram(GAME, program(change)) as player:
        for games in (1, 2):
            wanted = match(GAME, first_free, first_free, games, opening=[8])
            assert match(GAME, first_free, player, games, opening=[8]).tolist() == wanted.tolist()
        assert player([[0, 1, 3], [0, 1, 3, 2, 4]]) == [2, 5]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("start = lambda: say('ERROR only 20')", "it answered 'ERROR only 20' to a board of 7×7"),
        ("move = lambda: say('0,0')", "its move 2, at 0,0, is not on a free cell"),
        ("move = lambda: say('7,0')", "its move 2, at 7,0, is not on a free cell"),
        ("move = lambda: say('e4')", "it answered 'e4' when asked for move 2"),
        ("move = sys.exit", "it ended without answering BOARD"),
        ("sys.exit()", "it ended without answering START"),
    ],
)
def test_a_faulty_program_is_named_and_ended(program, change, cause):
    with pytest.raises(MorpionError, match=f"pbrain first; free: {cause}"):
        GomocupProgram(GAME, program(change))([[0]])


def test_a_silent_program_is_given_up(program, monkeypatch):
    monkeypatch.setattr(protocol, "_GRACE", 0)
    with pytest.raises(MorpionError, match=r"did not answer START in 0\.1 s"):
        GomocupProgram(GAME, program("time.sleep(60)"), 0.1)([[0]])


def test_a_missing_program_and_another_game_are_refused(tmp_path):
    with pytest.raises(MorpionError, match="none: it cannot be run: No such file"):
        GomocupProgram(GAME, tmp_path / "none")([[]])
    with pytest.raises(MorpionError, match="plays five in a row with no gravity"):
        GomocupProgram(Connect.named("connect-4"), tmp_path)
