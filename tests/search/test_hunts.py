"""Hunts: their folder, resuming, interruptions and executors."""

import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from notebook_files import ROOT
from values import untrained

from morpion_lib import Game, IllegalMoveError, MorpionError, load, save
from morpion_lib.cli import main
from morpion_lib.search import HuntInterrupted, hunt, status
from morpion_lib.search.hunts import slices
from morpion_lib.search.methods import METHODS
from morpion_lib.value import CompletionPolicy, load_value, save_value

MORPION = [sys.executable, "-m", "morpion_lib"]
SEARCH = "search --method pool --playouts 500 --out hunt"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def outcome(findings):
    """All that must not depend on timing."""
    runs = [
        (run.seed, run.game, run.playouts, [step[::2] for step in run.improvements])
        for run in findings.runs
    ]
    return findings.best, findings.best.metadata, runs


def contents(folder="hunt"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_the_command_leaves_the_best_game_and_a_row_for_each_run(capsys):
    assert main(f"{SEARCH} --runs 3 --seed 7 --variant 5d".split()) == 0
    best, runs = load("hunt/best.msr"), pd.read_csv("hunt/runs.csv")
    assert runs["seed"].tolist() == [7, 8, 9] and set(runs["playouts"]) == {500}
    assert best.variant == "5D" and best.score == runs["score"].max()
    assert f"5D, score {best.score}" in capsys.readouterr().out
    solver = best.metadata["solver"]
    again = hunt("pool", variant="5D", seed=solver["seed"], playouts=solver["nodes_explored"])
    assert again.best == best


def test_a_playout_budget_gives_the_same_file_with_any_workers():
    for workers in (1, 5):
        hunt("pool", variant="4D", playouts=20_000, runs=5, workers=workers, out=f"w{workers}")
    assert Path("w1/best.msr").read_bytes() == Path("w5/best.msr").read_bytes()


def test_a_time_budget_is_spent_and_its_result_can_be_repeated_by_playouts():
    (run,) = hunt("nrpa", seconds=0.3).runs
    solver = run.game.metadata["solver"]
    assert run.seconds >= 0.3 and 0 < solver["elapsed_secs"] <= run.seconds + 0.001
    assert hunt("nrpa", playouts=solver["nodes_explored"]).best == run.game


def test_a_run_stops_at_its_goal_and_can_go_on():
    (run,) = hunt("pool", seconds=3600, goal=100, out="hunt").runs
    assert run.game.score >= 100 and run.seconds < 60
    assert (
        hunt("pool", seconds=3600, goal=run.game.score + 1, out="hunt").best.score > run.game.score
    )


@pytest.mark.parametrize("method", METHODS)
def test_a_hunt_in_stages_finds_what_one_in_a_single_go_does(method):
    for playouts, runs in ((130, 1), (130, 2), (2000, 3), (2000, 3)):
        staged = hunt(method, playouts=playouts, runs=runs, out="hunt")
    assert outcome(staged) == outcome(hunt(method, playouts=2000, runs=3))


CREDITED = Game("5D", "pipe").play_out(seed=1)
CREDITED.metadata = {"author": "random play"}


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "nrpa", "level": 2, "variant": "4D", "seed": 5, "runs": 2},
        {"method": "pool", "variant": "5D#", "dots": 20, "patience": 300},
        {"method": "repair", "from_game": CREDITED, "moves": 5},
        {"improve": CREDITED},
        {"improve": CREDITED, "start": "free"},
        {"method": "redraw", "policy": "policy"},
    ],
)
def test_what_a_call_does_not_name_comes_from_the_folder(settings):
    CompletionPolicy().save("policy")
    hunt(playouts=10, out="hunt", **settings)
    assert outcome(hunt(playouts=1500, out="hunt")) == outcome(hunt(playouts=1500, **settings))


def test_a_short_try_is_extended_by_the_same_command():
    assert main(["search", "--out", "hunt", "--seconds", "0.01", "--seed", "3"]) == 0
    first = load("hunt/best.msr")
    assert main(["search", "--out", "hunt", "--seconds", "9999", "--goal", "1"]) == 0
    assert status("hunt").effort["seconds"] == 9999 and load("hunt/best.msr") == first


def test_a_hunt_whose_model_was_replaced_goes_on_and_records_that(capsys):
    save_value(untrained("5T"), "value")
    hunt("beam", model="value", playouts=10, out="hunt")
    assert not status("hunt").replaced
    shutil.copy(ROOT / "data/models/value_5T.safetensors", "value")
    for playouts in (2000, 3000):
        assert hunt(playouts=playouts, out="hunt").runs[0].playouts >= playouts
    assert capsys.readouterr().err.count("goes on with another model") == 1
    (change,) = json.loads(Path("hunt/hunt.json").read_text())["changes"]
    assert change["to"] == load_value("value").fingerprint and change["after"]["playouts"] == 10
    assert "Its model was replaced" in str(status("hunt"))


def test_a_model_that_had_no_file_must_be_given_again():
    hunt("beam", model=untrained("5T"), playouts=10, out="hunt")
    with pytest.raises(MorpionError, match="its own model, which it cannot find again"):
        hunt(playouts=20, out="hunt")


def test_a_finished_hunt_searches_no_more_and_restores_its_best_game(monkeypatch):
    hunt("pool", seconds=0.05, out="hunt")
    before = contents()
    Path("hunt/best.msr").unlink()
    monkeypatch.setattr(slices, "next_slice", None)
    hunt("pool", seconds=0.05, out="hunt")
    assert contents() == before


def test_the_first_moves_of_a_game_stay_and_are_credited():
    given = Game("5D", "pipe").play_out(seed=1)
    given.metadata = {"author": "random play", "source": "this test"}
    save(given, "given.json")
    assert main(f"{SEARCH} --from given.json --moves 12".split()) == 0
    best = load("hunt/best.msr")
    assert (best.variant, best.start, best.history[:12]) == ("5D", given.start, given.history[:12])
    assert best.is_over and best.metadata["solver"]["method"].endswith(" warm-from=12")
    assert "by random play (this test)" in best.metadata["description"]
    assert "author" not in best.metadata


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--seed 1", "hunt holds a hunt with seed 0, not 1"),
        ("--method nrpa", "method 'pool', not 'nrpa'"),
        ("--variant 5D", "variant '5T', not '5D'"),
        ("--start pipe", "another start"),
        ("--from game.msr --moves 3", "other fixed moves"),
        ("--playouts 499", "playouts 500, which may grow but not shrink to 499"),
        ("--playouts 0", "playouts must be 1 or more"),
        ("--runs 0", "runs must be 1 or more"),
        ("--workers 0", "workers must be 1 or more"),
        ("--seed -1", "seed must be 0 or more"),
        ("--level 2", "pool has no option 'level'"),
        ("--method nmcs --level 7", "level must be 6 or less"),
        ("--scheduler=", "address is like tcp://host:8786, not ''"),
        ("--scheduler foo://127.0.0.1:1", "address is like"),
        ("--scheduler tcp://127.0.0.1:port", "address is like"),
        ("--moves 3", "needs a game"),
        ("--from game.msr", "no move is left to search after"),
        ("--from game.msr --moves 900", "moves must be"),
        ("--from game.msr --moves 3 --start pipe", "does not begin from the start 'pipe'"),
        ("--from absent.msr", "absent.msr: No such file"),
        ("--out game.msr", "game.msr: a hunt needs a folder"),
        ("--out game.msr/below", "game.msr/below: Not a directory"),
        ("--out mine", "mine has a best.msr but no hunt.json"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(capsys, flags, message):
    save(Game().play_out(), "game.msr")
    save(Game(), "mine/best.msr")
    assert main(SEARCH.split()) == 0
    before = contents()
    capsys.readouterr()
    assert main(f"{SEARCH} {flags}".split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and contents() == before and load("mine/best.msr") == Game()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "give one budget"),
        ({"seconds": 1, "playouts": 1}, "give one budget"),
        ({"seconds": 1e308, "runs": 10}, "at most"),
        ({"seconds": 0}, "seconds must be above 0"),
        ({"seconds": float("nan")}, "seconds must be a finite number"),
        ({"seconds": 1, "method": "best"}, "unknown method 'best'"),
        ({"seconds": 1, "refill": 0.5}, "pool has no option 'refill': it takes patience"),
        ({"seconds": 1, "patience": 1.5}, "patience must be a whole number"),
        ({"seconds": 1, "goal": 0}, "goal must be 1 or more"),
        ({"seconds": 1, "from_game": "game.msr"}, "from_game must be a Game"),
        ({"seconds": 1, "executor": "local"}, "executor must be"),
    ],
)
def test_bad_arguments(settings, message):
    with pytest.raises(MorpionError, match=message):
        hunt(**{"method": "pool"} | settings)


CHECKPOINT = "checkpoints/seed-0.safetensors"


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        (CHECKPOINT, lambda data: data[:-100], "damaged"),
        (CHECKPOINT, lambda data: data[:-1] + b"\x7f", "checksum"),
        (CHECKPOINT, lambda _: Path("hunt/checkpoints/seed-1.safetensors").read_bytes(), "another"),
        ("hunt.json", lambda data: data[:50], "damaged"),
        ("hunt.json", lambda _: b"[]", "damaged"),
        ("hunt.json", lambda _: json.dumps({"format": 3}).encode(), "needs a newer"),
        ("best.msr", lambda data: data[:50], "cut short"),
        ("best.msr", lambda _: b'{"variant": "4D", "moves": []}', "not a game of this hunt"),
    ],
)
def test_a_damaged_file_is_named_and_left_alone(file, damage, message):
    hunt("nrpa", playouts=50, runs=2, out="hunt")
    path = Path("hunt", file)
    path.write_bytes(damaged := damage(path.read_bytes()))
    with pytest.raises(MorpionError, match=f"{path}: .*{message}"):
        hunt("nrpa", playouts=99, runs=2, out="hunt")
    assert path.read_bytes() == damaged


def test_an_illegal_game_from_a_worker_is_never_written(monkeypatch):
    best = hunt("nrpa", playouts=1, out="hunt").best
    honest = slices.next_slice

    def faulty(*arguments):
        progress = honest(*arguments)
        progress.state["best"][1] = progress.state["best"][0]
        return progress

    monkeypatch.setattr(slices, "next_slice", faulty)
    with pytest.raises(IllegalMoveError):
        hunt("nrpa", playouts=5000, out="hunt")
    assert load("hunt/best.msr") == best


def test_kills_lose_nothing_and_a_second_hunt_is_refused(capsys):
    command = [
        "search",
        "--method",
        "pool",
        "--playouts",
        "1500000",
        "--runs",
        "2",
        "--out",
        "hunt",
    ]
    best, score = Path("hunt/best.msr"), 0
    for target in (80, 110, 130):
        with subprocess.Popen([*MORPION, *command], stderr=subprocess.DEVNULL) as process:
            wait_until(lambda: best.exists() and load(best).score >= max(target, score))  # noqa: B023
            seen = load(best).score
            if not score:
                assert main(command) == 1
                assert "hunt: another hunt is running" in capsys.readouterr().err
            process.kill()
        score = load(best).score
        assert score >= seen
    assert main(command) == 0
    hunt("pool", playouts=1_500_000, runs=2, out="calm")
    assert best.read_bytes() == Path("calm/best.msr").read_bytes()
    assert not list(Path("hunt").rglob("*.partial"))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_hunt_resumes_with_its_time_spent(stop):
    command = [*MORPION, *["search", "--method", "nrpa", "--seconds", "3600", "--out", "hunt"]]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert any(b"best 1" in line for line in process.stdout)  # A score of 100 or more.
        time.sleep(1.5)
        if stop == signal.SIGKILL:
            wait_until(Path("hunt", CHECKPOINT).exists)
        process.send_signal(stop)
        output, errors = process.communicate(timeout=60)
    if stop == signal.SIGINT:
        assert process.returncode == 130 and b"resumes" in output and b"Traceback" not in errors

    class Impatient(ThreadPoolExecutor):
        def submit(self, _task):
            raise KeyboardInterrupt

    with pytest.raises(HuntInterrupted) as stopped:
        hunt("nrpa", seconds=3600, out="hunt", executor=Impatient())
    best, (run,) = stopped.value.findings
    assert run.seconds > 0.5 and best == load("hunt/best.msr") and best.score >= 100


def test_ctrl_c_without_a_folder_hands_over_what_was_found():
    class Interrupting(ThreadPoolExecutor):
        tasks = 0

        def submit(self, task):
            self.tasks += 1
            if self.tasks == 6:
                os.kill(os.getpid(), signal.SIGINT)
            return super().submit(task)

    with Interrupting() as threads, pytest.raises(HuntInterrupted) as stopped:
        hunt("pool", seconds=3600, executor=threads)
    assert stopped.value.findings.best.is_over


def test_memory_grows_with_neither_time_nor_finished_runs():
    def peak(**settings):
        tracemalloc.start()
        hunt("pool", workers=1, **settings)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    hunt("pool", playouts=1)
    small = peak(playouts=2000)
    assert max(peak(playouts=500_000), peak(playouts=2000, runs=20)) < 2 * small < 100e6


def test_processes_find_what_threads_do():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as processes:
        theirs = hunt("pool", playouts=3000, runs=3, executor=processes)
    assert outcome(theirs) == outcome(hunt("pool", playouts=3000, runs=3))


def test_a_failing_worker_is_reported_and_the_hunt_resumes():
    class Failing(ThreadPoolExecutor):
        tasks = 0

        def submit(self, task):
            self.tasks += 1
            return super().submit(task if self.tasks < 2 else lambda: 1 / 0)

    with pytest.raises(MorpionError, match="seed 0 failed on its worker: ZeroDivisionError"):
        hunt("pool", playouts=200_000, out="hunt", executor=Failing())
    assert 0 < pd.read_csv("hunt/runs.csv")["playouts"][0] < 200_000
    assert outcome(hunt("pool", playouts=200_000, out="hunt")) == outcome(
        hunt("pool", playouts=200_000)
    )
