import gc
import shutil
import subprocess
import sys

import pytest
from IPython.core.interactiveshell import InteractiveShell
from notebook_files import ROOT

from morpion_lib.cli import main
from morpion_lib.experiments import seal
from morpion_lib.util import paths


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty clone, as far as runs can tell."""
    (folder := tmp_path / "home").mkdir()
    (folder / "notebooks").mkdir()
    shutil.copy(ROOT / ".gitignore", folder)
    monkeypatch.setattr(paths, "SHIPPED", folder)
    monkeypatch.setattr(seal, "departures", [])
    monkeypatch.chdir(folder / "notebooks")
    return folder


@pytest.fixture
def git(home):
    def command(*words):
        who = ["-c", "user.name=A reader", "-c", "user.email=reader@example.org"]
        return subprocess.check_output(["git", *who, *words], cwd=home, text=True)

    def commit():
        command("add", "--all")
        command("commit", "--allow-empty", "--message", "Work")

    command("init", "--quiet")
    command.commit = commit
    command.status = lambda: {line[3:] for line in command("status", "-s", "-uall").splitlines()}
    return command


@pytest.fixture
def kernel(home, capsys, monkeypatch):
    """Runs cells in IPython, as Jupyter does, and returns what they printed."""
    shell = InteractiveShell(history_length=0)
    monkeypatch.syspath_prepend(home / "notebooks")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget_modules():
        sys.modules.pop("helper", None)
        seal.departures.clear()

    def run(*cells, restart=False):
        if restart:
            shell.reset()
            forget_modules()
        capsys.readouterr()
        for cell in cells:
            shell.run_cell(cell, store_history=True).raise_error()
        return capsys.readouterr().out

    monkeypatch.setattr(InteractiveShell, "_instance", shell)
    run.names = shell.user_ns
    gc.freeze()  # Each restart collects garbage, which would go through all of torch.
    yield run
    gc.unfreeze()
    forget_modules()


@pytest.fixture
def clone(home, monkeypatch):
    """The kernels import its library, and the runner is this process's."""
    shutil.copytree(ROOT / "morpion_lib", home / "morpion_lib")
    monkeypatch.setenv("PYTHONPATH", str(home))
    monkeypatch.chdir(home)
    return home


@pytest.fixture
def morpion(home, capsys):
    def command(line, status=0):
        capsys.readouterr()
        returned, said = main(line.split()), "".join(capsys.readouterr())
        assert returned == status, said
        return said

    return command
