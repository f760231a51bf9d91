import signal
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pytest

from morpion_lib import Game, NetworkPlayer, RandomPlayer, WeightedPlayer, load, play_games, save
from morpion_lib.cli import main
from morpion_lib.cnn.weights import find_network, save_network

MORPION = [sys.executable, "-m", "morpion_lib"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("flags", "player", "setting"),
    [
        ("random --variant 4d --seed 3", RandomPlayer, {"variant": "4D", "seed": 3}),
        ("weighted --beta -1e300 --start pipe", lambda: WeightedPlayer(-1e300), {"start": "pipe"}),
        ("network --workers 3", lambda: NetworkPlayer(find_network()), {}),
    ],
)
def test_play_writes_one_score_a_game(flags, player, setting):
    assert main(f"play --games 20 --out new/scores.csv --player {flags}".split()) == 0
    expected = play_games(player(), 20, **setting).tolist()
    assert pd.read_csv("new/scores.csv")["score"].tolist() == expected


PLAY = "play --out scores.csv --games 5 --player"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{PLAY} random --games -5", "games must be 0 or more, not -5"),
        (f"{PLAY} random --variant 6T", "unknown variant '6T'"),
        (f"{PLAY} random --start blob", "unknown start 'blob'"),
        (f"{PLAY} random --workers -1", "workers must be 1 or more"),
        (f"{PLAY} random --beta 2", "--beta is for"),
        (f"{PLAY} random --out .", "not a regular file"),
        (f"{PLAY} random --out scores.csv/inner.csv", "cannot be written"),
        (f"{PLAY} random --variant 4T --start pipe", "would leave the board"),
        (f"{PLAY} weighted --beta inf", "beta must be a finite number"),
        (f"{PLAY} weighted --model x", "--model is for"),
        (f"{PLAY} network --model scores.csv", "scores.csv: not a whole safetensors file"),
        (f"{PLAY} network --model net --variant 5D", "net: trained for 5T"),
        (f"{PLAY} network --variant 4D", "`morpion run 03 04 -p variant 4D` trains one"),
        ("verify scores.csv --variant 9", "unknown variant '9'"),
        ("convert scores.csv game.msr", "scores.csv: not a game"),
        ("compare scores.csv scores.csv", "scores.csv: not a game"),
        ("post 99 --out post", "unknown notebook '99'"),
        ("post scores.csv --out post", "scores.csv: not a whole Jupyter notebook"),
        ("post 01 --out scores.csv", "cannot be written"),
        ("run 99", "unknown notebook '99'"),
        ("run 01 -p gams 5", "unknown parameter 'gams' for 01"),
        ("run 01 -p beta 5", "unknown parameter 'beta' for 01"),
        ("run 01 -p seed -5", "seed must be 0 or more, not -5"),
        ("run 01 -p games many", "games must be a finite number, not 'many'"),
        ("run 01 -p variant 6T", "unknown variant '6T'"),
        ("run 01 -p theme pink", "unknown theme 'pink'"),
        ("run 01 -p smoke maybe", "smoke must be True or False"),
        ("run 05 -p betas [1,1e999]", "each of betas must be a finite number"),
        ("run 01 --out scores.csv", "scores.csv: Not a directory"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(tmp_path, capsys, command, message):
    (tmp_path / "scores.csv").write_text("score\n61\n")
    save_network(find_network(), "net")
    assert main(command.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert (tmp_path / "scores.csv").read_text() == "score\n61\n"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["net", "scores.csv"]


def test_verify_reports_every_file(tmp_path, capsys):
    game = Game("5D").play_out()
    save(game, "good.msr")
    (tmp_path / "cut.msr").write_text((tmp_path / "good.msr").read_text()[:100])
    assert main(["verify", "good.msr"]) == 0
    assert main(["verify", "cut.msr", "absent.msr", "good.msr"]) == 1
    good, cut, absent, again = capsys.readouterr().out.splitlines()
    assert good == again == f"good.msr: 5D, score {game.score}"
    assert cut.startswith("cut.msr: ") and "cut short" in cut
    assert absent == "absent.msr: No such file or directory"


def test_convert_goes_round_every_format(capsys):
    game = Game("5D").play_out()
    game.metadata = {"author": "Zoë", "source": "https://example.org/#1"}
    names = ["a.msr", "b.PSOL", "c.json", "d.txt", "e.MSR"]
    save(game, names[0])
    for source, target in pairwise(names):
        assert main(["convert", source, target]) == 0
    assert Path("e.MSR").read_bytes() == Path("a.msr").read_bytes()
    assert main(["convert", "d.txt", "f.json", "--variant", "5t"]) == 0
    assert load("f.json").variant == "5T" and main(["compare", "f.json", "a.msr"]) == 0
    save(game.undo(), "shorter.msr")
    assert main(["compare", "shorter.msr", "a.msr"]) == 1
    assert "different games" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["out.psol"], "out.psol: Pentasol has only lines of five"),
        (["out.jpg"], "out.jpg: the name must end in one of .msr, .json, .psol, .txt, .svg"),
        (["out.json", "--title", "x"], "--title is for a picture"),
        (["out.png", "--theme", "pink"], "unknown theme 'pink'"),
        (["out.png", "--title", "x" * 201], "200 characters at most"),
    ],
)
def test_a_refused_conversion_leaves_the_old_file(capsys, arguments, message):
    save(Game("4D"), "in.msr")
    Path(arguments[0]).write_text("old")
    assert main(["convert", "in.msr", *arguments]) == 1
    assert message in capsys.readouterr().err and Path(arguments[0]).read_text() == "old"


def test_verifying_imports_neither_torch_nor_matplotlib():
    save(Game(), "game.msr")
    script = "import sys, morpion_lib.cli as c; c.main(['verify', 'game.msr']); print(*sys.modules)"
    words = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "score" in words and "torch" not in words and "matplotlib" not in words


def test_ctrl_c_writes_the_finished_games(tmp_path):
    expected = play_games(WeightedPlayer(), 10).tolist()
    command = [*MORPION, *f"{PLAY} weighted --games 100000000".split()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stderr.read(1)  # The progress bar has appeared.
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=60)
    assert process.returncode == 130 and b"interrupted" in output and b"Traceback" not in errors
    assert pd.read_csv("scores.csv")["score"].tolist()[:10] == expected
