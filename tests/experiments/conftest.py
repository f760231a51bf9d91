import gc
import shutil
import subprocess
import sys

import pytest
from IPython.core.interactiveshell import InteractiveShell
from notebook_files import ROOT

from morpion_lib.experiments import library
from morpion_lib.util import paths, source


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty clone, as far as runs can tell."""
    (folder := tmp_path / "home").mkdir()
    (folder / "notebooks").mkdir()
    shutil.copy(ROOT / ".gitignore", folder)
    monkeypatch.setattr(paths, "SHIPPED", folder)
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
    shell, before = InteractiveShell(history_length=0), set(source.own_modules())
    monkeypatch.syspath_prepend(home / "notebooks")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget_modules():
        for name in source.own_modules().keys() - before:
            del sys.modules[name]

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
def edit_library(tmp_path, monkeypatch):
    """Adds text to a copy of a module's file. With `restart`, Python has loaded that copy."""

    def edit(module, text, restart=True):
        name = f"morpion_lib.{module}"
        old, new = library._FILES[name], tmp_path / f"{module}.py"
        content = old.read_bytes()
        new.write_bytes(content + text.encode())
        monkeypatch.setitem(library._FILES, name, new)
        monkeypatch.setitem(source.LIBRARY, new, new.read_bytes() if restart else content)

    return edit
