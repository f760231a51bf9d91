"""When a long result is used again, as a reader edits cells, files and the library."""

import importlib
import itertools
import json
import re
import shutil
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from notebook_files import ROOT, write_notebook
from safetensors.numpy import save_file

from morpion_lib import MorpionError
from morpion_lib.cli import main
from morpion_lib.experiments import stored
from morpion_lib.experiments.stored import OutOfDateError

PARAMETERS = "seed = 0\ngames = 100"
SET_UP = """
import pandas as pd
from morpion_lib import RandomPlayer, play_games
from morpion_lib.experiments import Run, tabulate
run = Run("20_mine", globals())
"""
LONG = """
def compute(folder):
    print("computed")
    return pd.DataFrame({"answer": [work()]})
answer = run.long_table("long", compute)["answer"][0]
"""
PLAYS = "def work():\n    return len(play_games(RandomPlayer(), games))"


@pytest.fixture
def answer(home, kernel):
    """Runs the notebook, with these cells in the middle. Gives its answer, and if it computed."""

    def run(*cells, restart=True, long=LONG):
        run.printed = kernel(*[PARAMETERS, SET_UP] * restart, *cells, long, restart=restart)
        return kernel.names["answer"], "computed\n" in run.printed

    write_notebook(home / "notebooks/20_mine.ipynb", PARAMETERS, SET_UP)
    return run


# Each gives N, which is written in a cell or in a file.
EDITS = {
    "value": ("K = N\ndef work(): return K", {}),
    "query": (
        "cut = N\ndef work(): return len(pd.DataFrame({'a': range(9)}).query('a < @cut'))",
        {},
    ),
    "dataclass default": (
        "from dataclasses import dataclass\n@dataclass\nclass S:\n    n: int = N\n"
        "def work(): return S().n",
        {},
    ),
    "default factory": (
        "from dataclasses import dataclass, field\n@dataclass(slots=True)\nclass S:\n"
        "    n: list = field(default_factory=lambda: [N])\ndef work(): return S().n[0]",
        {},
    ),
    "named tuple": (
        "from typing import NamedTuple\nclass S(NamedTuple):\n    n: int = N\nwork = lambda: S().n",
        {},
    ),
    "enum": ("import enum\nclass E(enum.Enum):\n    A = N\ndef work(): return E.A.value", {}),
    "package's decorator": ("import torch\n@torch.no_grad()\ndef work(): return N", {}),
    "wrapper of ours": (
        "import functools\n@functools.wraps(tabulate)\ndef work(): return N",
        {},
    ),
    "attribute": ("def work(): return work.n\nwork.n = N", {}),
    "index": ("T = pd.DataFrame({'a': [0]}, [N])\ndef work(): return T.index[0]", {}),
    "metadata": (
        "from morpion_lib import Game\ng = Game()\ng.metadata['n'] = N\n"
        "work = lambda: g.metadata['n']",
        {},
    ),
    "data file": ("def work(): return pd.read_csv('d.csv').n[0]", {"d.csv": "n\nN\n"}),
    "file outside": ("def work(): return int(open('../../d').read())", {"../../d": "N"}),
    "file of a cache": (
        "from functools import cache\n@cache\ndef work(): return int(open('d').read())\nwork()",
        {"d": "N"},
    ),
    "file that appears": (
        "def work():\n    for n in (5, 3):\n        try: return open(f'd{n}') and n\n"
        "        except OSError: pass",
        {"dN": ""},
    ),
    "file that is looked for": (
        "import os\ndef work(): return 5 if os.path.exists('d5.txt') else 3",
        {"dN.txt": ""},
    ),
    "file in a forked process": (
        "import multiprocessing as mp\ndef one(n): return int(open(f'd{n}').read())\nWAYS = [one]\n"
        "def work():\n    with mp.get_context('fork').Pool(1) as p: return p.map(WAYS[0], [0])[0]",
        {"d0": "N"},
    ),
    "pickled object": (
        "import pickle\nclass S:\n    n = N\ns = S()\n"
        "work = lambda: pickle.loads(pickle.dumps(s)).n",
        {},
    ),
    "objects of packages": (
        "import enum, logging, types\nfrom numpy.random import default_rng\n"
        "from scipy.stats import norm\nclass E(enum.IntEnum):\n    A = N\n"
        "log, box = logging.getLogger('mine'), types.SimpleNamespace(n=E.A)\n"
        "def work(): return default_rng and norm and log and int(box.n)",
        {},
    ),
    "listing": (
        "import glob\ndef work(): return int(max(glob.glob('all/*'))[4:])",
        {"all/N": ""},
    ),
    "another program": (
        "import subprocess\ndef work(): return int(subprocess.check_output(['cat', 'd']))",
        {"d": "N"},
    ),
    "helper": ("from mine import work", {"mine.py": "def work(): return N"}),
    "import inside": ("def work():\n    import mine\n    return mine.K", {"mine.py": "K = N"}),
    "import by name": (
        "import importlib\ndef work(): return importlib.import_module('mine').K",
        {"mine.py": "K = N"},
    ),
    "package": (
        "from mine.a import work",
        {"mine/a.py": "def work():\n    from .b import K\n    return K", "mine/b.py": "K = N"},
    ),
}


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_is_computed_and_nothing_else_is(home, answer, name):
    cell, files = EDITS[name]
    for number, is_new in ((3, True), (3, False), (5, True), (5, False)):
        for file, text in files.items():
            path = home / "notebooks" / file.replace("N", str(number))
            path.parent.mkdir(exist_ok=True)
            path.write_text(text.replace("N", str(number)))
        importlib.invalidate_caches()
        assert answer(re.sub(r"\bN\b", str(number), cell)) == (number, is_new), answer.printed


def test_it_says_what_changed_and_keeps_the_older_result(answer):
    answer(PLAYS)
    assert answer("games = 7", restart=False) == (7, True)
    assert "again, because `games` has changed. Last time it took" in answer.printed
    assert answer("games = 100", restart=False) == (100, False)
    assert answer("recompute = True", restart=False) == (100, True)


@pytest.mark.parametrize(
    "long",
    [
        f"%%time{LONG}",
        LONG.replace("(folder):", "(folder: str):  # A comment.\n    'And a docstring.'"),
        LONG.replace("\n", "\r\n") + "def plot(): pass",
    ],
)
def test_comments_magics_and_plots_make_no_difference(answer, long):
    answer(PLAYS)
    assert answer(PLAYS, "colour = 'red'", long=long) == (100, False)


def test_a_helper_counts_as_it_was_loaded(home, answer, kernel):
    (file := home / "notebooks/mine.py").write_text("def work():\n    return 1\n")
    imports = "import importlib, mine\nwork = lambda: mine.work()"
    kernel(imports)
    file.write_text("def work():\n    return 22\n")
    kernel(PARAMETERS, SET_UP, LONG)
    assert kernel.names["answer"] == 1
    assert answer("importlib.reload(mine)", restart=False) == (22, True)
    file.write_bytes(b"# Mine.\r\ndef work():\r\n    return 22  # Twice eleven.\r\n")
    assert answer(imports) == (22, False)
    file.write_text("def work():\n    return 333\n")
    assert answer(restart=False) == (22, False)
    assert answer(imports) == (333, True)


@pytest.mark.parametrize("keeper", ["functools.cache", "numba.njit"])
def test_what_a_function_has_kept_of_old_values_is_not_stored(answer, keeper):
    cell = f"import functools, numba\nK = 1\n@{keeper}\ndef work(): return K\nwork()"
    assert answer(cell, "K = 2") == (2, True)


@pytest.mark.parametrize(
    "work",
    ["eval('games')", "globals()['games']", "sys.modules['mine'].K", "__import__('mine').K"],
)
def test_what_the_key_misses_fails_aloud(home, answer, kernel, work):
    (home / "notebooks/mine.py").write_text("K = 1")
    with pytest.raises((NameError, KeyError, AttributeError, ImportError)):
        answer(f"import mine, sys\nWORK = [lambda: {work}]\ndef work(): return WORK[0]()")
    assert kernel.names["games"] == 100 and sys.modules["mine"].K == 1


@pytest.mark.parametrize(
    ("value", "kind"),
    [("open('../.gitignore')", "io.TextIOWrapper"), ("iter([1])", "builtins.list_iterator")],
)
def test_a_value_of_another_kind_is_computed_each_time_and_left_alone(answer, kernel, value, kind):
    for _ in range(2):
        assert answer(f"it = {value}\ndef work(): return bool(it)") == (True, True)
        assert f"each time, because `it` holds a {kind}" in answer.printed
    assert next(kernel.names["it"]) in (1, "/.venv/\n")


def test_a_stopped_result_resumes_only_with_the_same_files(home, answer):
    cells = """
def case(name):
    print("case", name)
    return {"n": int(open(name).read())}
def compute(folder):
    return tabulate(case, [("a",), ("b",)], folder)
answer = run.long_table("long", compute)["n"].sum()
"""
    a, b = home / "notebooks/a", home / "notebooks/b"
    for first in "12":
        a.write_text(first)
        b.write_text("not yet")
        with pytest.raises(ValueError, match="not yet"):
            answer(long=cells)
    b.write_text("10")
    assert answer(long=cells)[0] == 12
    assert answer(long=cells)[0] == 12 and "case" not in answer.printed
    a.write_text("3")
    assert answer(long=cells)[0] == 13


def test_the_time_on_record_includes_that_before_an_interruption(home, answer, monkeypatch):
    ticks = itertools.count(0, 1000)
    monkeypatch.setattr(stored, "time", SimpleNamespace(perf_counter=lambda: next(ticks)))
    long = LONG.replace(
        'print("computed")', "if not any(folder.iterdir()): (folder / 'a').touch(); 1 / 0"
    )
    with pytest.raises(ZeroDivisionError):
        answer(PLAYS, long=long)
    answer(PLAYS, long=long)
    assert (
        json.loads((home / "runs/default/data/results/20_long.json").read_text())["seconds"] == 2000
    )


def test_a_refused_table_keeps_its_work_and_the_older_table(home, answer):
    answer(PLAYS)
    with pytest.raises(MorpionError, match=r"holds a set.*kept as text in (.*)") as refused:
        answer("def work(): return set(range(2000))")
    assert refused.value.table["answer"][0] == set(range(2000))
    assert "1998, 1999" in (home / str(refused.value).rpartition(" ")[2]).read_text()
    assert answer(PLAYS) == (100, False)


def test_a_stored_table_may_be_saved_by_windows_but_not_edited(home, answer):
    answer(PLAYS)
    file = home / "runs/default/data/results/20_long.csv"
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert answer(PLAYS) == (100, False)
    file.write_text("answer\n9\n")
    with pytest.raises(MorpionError, match=r"20_long\.csv: changed since it was computed"):
        answer(PLAYS)
    assert answer(PLAYS, "recompute = True") == (100, True)


def test_a_model_that_the_library_loads_counts(home, answer):
    cell = "from morpion_lib.value import find_value\nwork = lambda: find_value().fingerprint"
    (home / "data/models").mkdir(parents=True)
    found = []
    for name in ("value_5T", "value_5T", "general_5T"):
        shutil.copy(
            ROOT / f"data/models/{name}.safetensors", home / "data/models/value_5T.safetensors"
        )
        found.append(answer(cell))
    assert [is_new for _, is_new in found] == [True, False, True] and found[0][0] != found[2][0]


def test_a_file_that_an_extension_opens_counts(home, answer):
    cell = "from safetensors.numpy import load_file\nwork = lambda: load_file('d.tensors')['n'][0]"
    for number, is_new in ((3, True), (3, False), (5, True)):
        save_file({"n": np.array([number])}, home / "notebooks/d.tensors")
        assert answer(cell) == (number, is_new)


def test_a_file_that_it_made_and_read_counts_from_then_on(home, answer):
    cell = """
from pathlib import Path
def work():
    if not Path("settings").exists():
        Path("settings").write_text("3")
    return int(Path("settings").read_text())
"""
    assert [answer(cell), answer(cell)] == [(3, True), (3, False)]
    (home / "notebooks/settings").write_text("5")
    assert answer(cell) == (5, True)


def test_an_earlier_table_counts_before_it_exists(answer):
    cell = "def work(): return run.earlier_table('20_base') is not None"
    assert answer(cell) == (False, True)
    assert answer(cell, "run.save_table(pd.DataFrame({'a': [1]}), 'base')") == (True, True)


def test_an_acceptance_follows_a_renamed_file(home, answer, monkeypatch):
    cell = "def work(): return int(open('a.txt').read())"
    (home / "notebooks/a.txt").write_text("1")
    answer(cell)
    renamed, cell = (home / "notebooks/a.txt").rename("b.txt"), cell.replace("a.txt", "b.txt")
    with monkeypatch.context() as accepting:
        accepting.setenv("MORPION_ORDERS", '{"accept": "Renamed."}')
        assert answer(cell) == (1, False)
    renamed.write_text("7")
    assert answer(cell) == (7, True)


def test_a_result_that_is_computed_each_time_goes_out_of_date_too(answer, edit_library):
    answer("it = iter([1])", PLAYS + " * bool(it)")
    edit_library("core.playouts", "\nNEW = 1")
    with pytest.raises(OutOfDateError):
        answer("run.earlier_table('20_long')", long="answer = 0")


def test_the_best_game_on_file_is_no_input(home, answer, kernel):
    cell = """
from morpion_lib import Game
def work():
    return run.keep_if_better(Game().play_out(seed=1).undo(5))
"""
    assert answer(cell) == (True, True)
    kernel("run.keep_if_better(Game().play_out(seed=1))")
    assert answer(cell) == (True, False)


def test_only_a_change_to_the_library_that_computes_counts(answer, edit_library):
    answer(PLAYS)
    for module in ("viz.pictures", "experiments.run", "neurosolver.network"):
        edit_library(module, "\nNEW = 1")
    edit_library("core.playouts", "\n# A comment.\r\n")
    assert answer(PLAYS) == (100, False)
    edit_library("core.playouts", "\nNEW = 1")
    assert answer(PLAYS) == (100, True)
    assert "because morpion_lib.core.playouts has changed" in answer.printed
    edit_library("core.playouts", "\nNEW = 2", restart=False)
    with pytest.raises(MorpionError, match="edited after Python loaded it: restart"):
        answer(PLAYS)


@pytest.fixture
def results(capsys):
    def command(*words, status=0):
        capsys.readouterr()
        assert main(["results", *words]) == status
        return capsys.readouterr().out

    return command


def test_a_long_result_waits_for_its_author(home, answer, edit_library, results, monkeypatch):
    monkeypatch.setattr(stored, "SHORT_SECONDS", -1)
    answer(PLAYS)
    shutil.move(home / "runs/default/data", home)
    assert results() == "0 of 1 stored results are out of date.\n"
    for number in range(2):
        edit_library("core.playouts", f"\nNEW = {number}")
        message = "playouts has changed. Last time it took .*`morpion results 20_long --recompute`"
        with pytest.raises(OutOfDateError, match=message):
            answer(PLAYS)
        with pytest.raises(OutOfDateError, match=message):
            answer("run.earlier_table('20_long')")
        assert "20_long.csv: morpion_lib.core.playouts has changed" in results(status=1)
        results("--accept", f"Reason {number}.")
        assert answer(PLAYS) == (100, False)
    (damaged := home / "runs/other/data/results").mkdir(parents=True)
    (damaged / "20_long.json").write_text("{")
    assert "damaged" in results()
    (only,) = json.loads((home / "data/accepted.json").read_text())["acceptances"]
    assert only["reason"] == "Reason 1."
    assert answer(PLAYS + " + 1") == (101, True)


def test_a_released_result_is_out_of_date_until_it_is_accepted(home, answer, results, monkeypatch):
    (folder := home / "data/results").mkdir(parents=True)
    for kind in ("csv", "json"):
        shutil.copy(ROOT / f"tests/fixtures/table-1.{kind}", folder / f"20_long.{kind}")
    long = LONG.replace('["answer"][0]', '["games"][0]').replace('"answer"', '"games"')
    with pytest.raises(OutOfDateError, match=r"an earlier release made it.*results 20_mine --acc"):
        answer(PLAYS, long=long)
    assert "an earlier release" in results("--accept", "It needs its notebook.", status=1)
    with monkeypatch.context() as accepting:
        accepting.setenv("MORPION_ORDERS", '{"accept": "The same code."}')
        assert answer(PLAYS, "seed = 1", long=long) == (100, True)
        assert answer(PLAYS, long=long) == (3, False)
    assert answer(PLAYS, long=long) == (3, False)
    assert answer(PLAYS, "games = 7", long=long) == (7, True)


def test_a_module_of_ones_own_is_stored_and_a_wider_one_is_trained_anew(answer):
    cell = """
import torch
class Net(torch.nn.Linear):
    def __init__(self):
        super().__init__(2, 1)
network = run.long_network("net", lambda _: print("computed") or Net(), into=Net())
answer = run.long_table("t", lambda _: print("computed") or pd.DataFrame(network.weight.tolist()))
answer = answer.to_numpy().tolist()
"""
    weights, is_new = answer(long=cell)
    assert is_new and answer(long=cell) == (weights, False)
    assert len(answer(long=cell.replace("2, 1", "5, 1"))[0][0]) == 5
    assert "`Net` has changed" in answer.printed and "`network` has changed" in answer.printed
