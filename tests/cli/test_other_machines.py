"""Signals, full disks, little memory, awkward paths and caches that cannot be used."""

import errno
import io
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import Mock

import psutil
import pytest
from notebook_files import MORPION, ROOT, write_notebook

from morpion_lib import Game, MorpionError, load, save
from morpion_lib.cli import main
from morpion_lib.util import files

PLAY = "play --player random --games 5 --out"
SEARCH = "search --method pool --playouts 10 --out"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def limited(command, kind, amount):
    done = subprocess.run(
        [*MORPION, *command.split()],
        preexec_fn=lambda: resource.setrlimit(kind, (amount, amount)),
        capture_output=True,
        text=True,
    )
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    return line


@pytest.mark.parametrize(
    ("stop", "command", "kept"),
    [
        (signal.SIGTERM, "play --player weighted --games 99999999 --out a.csv", "a.csv"),
        (signal.SIGHUP, "search --method nrpa --seconds 999 --out hunt", "hunt/runs.csv"),
    ],
)
def test_a_signal_keeps_what_ctrl_c_keeps(stop, command, kept):
    with subprocess.Popen(
        [*MORPION, *command.split()],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),
    ) as process:
        shown = b""
        while b"%|" not in shown and b"new best" not in shown:  # It is under way.
            shown += process.stdout.read(1) or pytest.fail(shown.decode())
        process.send_signal(stop)
        assert b"Traceback" not in process.communicate(timeout=60)[0]
    assert process.returncode == 128 + stop and len(Path(kept).read_text().split()) > 1
    assert not list(Path().rglob("*.partial"))


def test_a_signal_reaches_a_notebook_as_ctrl_c_does():
    source = """if True:
        import os, pathlib, time
        try:
            pathlib.Path("begun").write_text(str(os.getpid()))
            time.sleep(600)
        except KeyboardInterrupt:
            time.sleep(0.3)
            pathlib.Path("kept").touch()
            raise
    """
    source = source.replace('Path("', f'Path("{Path.cwd()}/')
    write_notebook(Path("slow.ipynb").absolute(), "seed = 0", source)
    command = [*MORPION, "run", "slow.ipynb", "--out", "out"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not (Path("begun").exists() and Path("begun").read_text()):
            assert process.poll() is None
            time.sleep(0.05)
        process.terminate()
        errors = process.communicate(timeout=60)[1]
    assert process.returncode == 143 and errors.splitlines()[-1] == "morpion: interrupted"
    assert "Traceback" not in errors and Path("kept").exists()
    assert not psutil.pid_exists(int(Path("begun").read_text()))


def test_a_full_disk_leaves_the_old_file_and_no_other():
    save(Game().play_out(), "game.msr")
    Path("game.json").write_text("old")
    assert "cannot be written" in limited("convert game.msr game.json", resource.RLIMIT_FSIZE, 999)
    assert sorted(os.listdir()) == ["game.json", "game.msr"]
    assert Path("game.json").read_text() == "old"


def test_work_that_cannot_fit_is_refused_at_the_outset(monkeypatch, capsys):
    crowd = f"{SEARCH} hunt --runs 200 --workers 200"
    assert "MB of memory" in limited(crowd, resource.RLIMIT_AS, 1_500_000_000)
    usage = shutil.disk_usage(".")._replace(free=1_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    for command in (f"{SEARCH} hunt --runs 10000", f"{PLAY} a.csv --games 9999999"):
        assert main(command.split()) == 1 and "MB of disk" in capsys.readouterr().err
    assert not os.listdir()


def test_checkpoints_cost_what_they_hold():
    assert main(f"{SEARCH} hunt --runs 40".split()) == 0
    assert sum(path.stat().st_size for path in Path("hunt").rglob("*")) < 40 * 20_000


@pytest.mark.parametrize("out", ["loop", "loop/inner", "n" * 300, "file/inner"], ids=range(4))
@pytest.mark.parametrize(
    "command",
    [PLAY, SEARCH, "post 01 --out", "run 01 --out", "web --no-agents --out", "neurosolver"],
)
def test_an_awkward_path_gets_one_line(capsys, monkeypatch, command, out):
    monkeypatch.setattr("sys.stdin", io.StringIO("q\n"))
    Path("loop").symlink_to("loop")
    Path("file").touch()
    assert main([*command.split(), out]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert out[:4] in line


def test_a_folders_name_never_becomes_a_file(capsys):
    assert main([*PLAY.split(), "new/"]) == 1
    assert "new/: cannot be written" in capsys.readouterr().err and not os.listdir()


def test_two_games_on_one_neurosolver(capsys, monkeypatch):
    def a_second_game(_prompt):
        assert main(["neurosolver", "memory"]) == 1
        return "q"

    monkeypatch.setattr("builtins.input", a_second_game)
    assert main(["neurosolver", "memory"]) == 0
    assert "memory: another game is using it" in capsys.readouterr().err


def test_a_file_that_is_open_elsewhere_is_replaced_once_it_is_free(monkeypatch):
    replace, refusals = Path.replace, [PermissionError(13, "in use")] * 2

    def as_on_windows(path, target):
        if refusals:
            raise refusals.pop()
        return replace(path, target)

    monkeypatch.setattr(files, "_RETRY_SECONDS", (0, 0))
    monkeypatch.setattr(Path, "replace", as_on_windows)
    save(Game(), "game.msr")
    assert load("game.msr") == Game() and os.listdir() == ["game.msr"]


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK], ids=errno.errorcode.get)
def test_a_disk_without_flock_keeps_a_second_hunt_out_until_the_first_has_ended(monkeypatch, code):
    script = f"""if True:
        import fcntl, pathlib
        from morpion_lib.util.files import locked
        def unsupported(*_):
            raise OSError({code}, "no flock")
        fcntl.flock = unsupported
        with locked(pathlib.Path("lock"), "hunt", "first"):
            print("locked", flush=True)
            input()
    """
    monkeypatch.setattr("fcntl.flock", Mock(side_effect=OSError(code, "no flock")))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as first:
        assert first.stdout.readline() == "locked\n"
        for _ in range(2):  # A refusal must leave the lock as it is.
            with pytest.raises(MorpionError, match="taken"):
                files.locked(Path("lock"), "hunt", "taken").__enter__()
        first.communicate("\n")
    with files.locked(Path("lock"), "hunt", "taken"):
        pass


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_closed_pipe_is_no_error_and_loses_no_file(unbuffered):
    assert main(f"{SEARCH} hunt".split()) == 0
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [*MORPION, "status", "hunt", "--save", "kept"],
        stdout=writing,
        stderr=subprocess.PIPE,
        env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
    )
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"") and os.listdir("kept")


def test_numba_compiles_even_when_told_not_to():
    script = "import morpion_lib; print(morpion_lib.Game().play_out(seed=1).score)"
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert int(done.stdout) == Game().play_out(seed=1).score
    assert done.stderr == b"NUMBA_DISABLE_JIT is ignored: morpion_lib runs only compiled.\n"


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the report of GNU's OpenMP")
def test_torchs_threads_do_not_spin():
    environment = os.environ | {"OMP_DISPLAY_ENV": "verbose"}
    del environment["OMP_WAIT_POLICY"]
    command = [sys.executable, "-c", "import morpion_lib, torch"]
    report = subprocess.run(command, env=environment, capture_output=True, text=True).stderr
    assert "GOMP_SPINCOUNT = '0'" in report or "KMP_BLOCKTIME=0" in report


@pytest.mark.system
def test_a_cache_that_cannot_be_used_costs_only_time():
    ignored = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(ROOT / "morpion_lib", Path("morpion_lib"), ignore=ignored)
    script = "from morpion_lib.core import engine; print(engine.pick(1 << 31, 14))"
    environment = os.environ | {"HOME": "/dev/null", "XDG_CACHE_HOME": "/dev/null"}
    environment.pop("NUMBA_CACHE_DIR", None)

    def answer():
        return int(subprocess.check_output([sys.executable, "-B", "-c", script], env=environment))

    assert answer() == 7
    (index,) = package.rglob("engine.pick*.nbi")
    index.write_bytes(b"")
    assert answer() == 7
    for folder in list(package.rglob("__pycache__")):  # A file in its place stops even root.
        shutil.rmtree(folder)
        folder.touch()
    assert answer() == 7
