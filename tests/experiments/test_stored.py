"""When a long result is computed, read, refused or resumed, as a reader edits and reruns cells."""

import importlib
import itertools
import json
import shutil
import sys
from types import SimpleNamespace

import pytest
from notebook_files import ROOT, read, write_notebook

from morpion_lib import MorpionError
from morpion_lib.experiments import commits, history, resuming, seal, stored
from morpion_lib.experiments.stored import NotReadError

OURS, MINE = "07_search", "20_mine"
PARAMETERS = "seed = 0\ngames = 100\ntheme = 'light'"
SET_UP = """import pandas as pd
from morpion_lib.experiments import Run, tabulate
run = Run("{}", globals())
"""
WORK = "def work():\n    return games"
LONG = """def compute(folder):
    print("called")
    return pd.DataFrame({"answer": [work()]})
answer = run.long_table("long", compute)["answer"][0]
"""
PLOT = "plot = 1 + answer"
CELLS = [PARAMETERS, SET_UP.format(OURS), WORK, LONG, PLOT]
EDITED = WORK + " + 1"


@pytest.fixture
def answer(home, kernel):
    """Runs these cells. Gives the answer, and whether `compute` was called."""

    def run(*cells, restart=True):
        run.printed = kernel(*cells, restart=restart)
        return kernel.names["answer"], "called\n" in run.printed

    seal.seal_library()
    return run


@pytest.fixture
def commit(home, answer, monkeypatch):
    """Commits a run of these cells, as the runner does after its kernel has ended."""

    def run(name, *cells, flag=""):
        write_notebook(home / f"notebooks/{name}.ipynb", *cells)
        shutil.rmtree(gathered := home / "runs/committing", ignore_errors=True)
        with monkeypatch.context() as patch:
            patch.setenv("MORPION_COMMIT", "1")
            found = answer(cells[0], flag or "out_dir = ''", *cells[1:])
        commits.commit(name, read(home, name), gathered, home / "runs/default")
        return found

    return run


@pytest.fixture
def slow(monkeypatch):
    """Every computation takes 1,000 seconds."""
    ticks = itertools.count(0, 1000)
    clock = SimpleNamespace(perf_counter=lambda: next(ticks) / 2)
    monkeypatch.setattr(resuming, "time", clock)


def mine(*cells):
    return PARAMETERS, SET_UP.format(MINE), *cells


def note(folder, name="20_long"):
    return json.loads((folder / f"data/results/{name}.json").read_text())


UNEDITED = {
    "all cells": CELLS,
    "repeats": [*CELLS[:3], WORK, *CELLS[3:], *CELLS[1:]],
    "comments": [*CELLS[:2], "# Nothing.", WORK + "  # As it was.", LONG],
    "a parameter set and put back": [*CELLS[:2], "games = 5", "games = 10**2", *CELLS[2:]],
    "looks and folders": [PARAMETERS, "theme = 'dark'\nout_dir = 'there'", *CELLS[1:]],
    "an edit below": [*CELLS[:4], "plot = 2"],
}
CHANGED = {
    "an edit": ([*CELLS[:2], EDITED, LONG], 101, "`def work\\(\\):`, which is new or edited"),
    "an edit undone": ([*CELLS[:2], EDITED, WORK, LONG], 100, "undone that, restart the kernel"),
    "a new cell": ([*CELLS[:3], "pd.K = 1", LONG], 100, "`pd.K = 1`, which is new"),
    "a call in an assignment": ([*CELLS[:3], "games = abs(100)", LONG], 100, "new or edited"),
    "another order": ([CELLS[0], WORK, CELLS[1], LONG], 100, "was not run first"),
}


@pytest.mark.parametrize("name", UNEDITED)
def test_an_unedited_notebook_of_the_series_reads_its_result(home, commit, answer, name):
    assert commit(OURS, *CELLS) == (100, True)
    assert answer(*UNEDITED[name]) == (100, False)
    assert f"Read 07_long.csv, stored on {note(home, '07_long')['date'][:10]}" in answer.printed


@pytest.mark.parametrize("name", CHANGED)
def test_any_other_run_computes_it_or_stops_if_it_is_slow(commit, answer, monkeypatch, name):
    cells, value, why = CHANGED[name]
    commit(OURS, *CELLS)
    assert answer(*cells) == (value, True) and "Last time it took 0 s." in answer.printed
    monkeypatch.setattr(stored, "BRAKE_SECONDS", -0.5)
    with pytest.raises(NotReadError, match=f"(?s){why}.*took 0 s.*reuse = True.*recompute = True"):
        answer(*cells)
    assert answer("recompute = True", LONG, restart=False) == (value, True)


def test_other_parameters_or_keywords_are_another_result(commit, answer, slow):
    commit(OURS, *CELLS)
    assert answer(*CELLS[:3], "games = 7", LONG) == (7, True)
    assert "Computing 07_long.csv. Last time it took 17 minutes." in answer.printed
    assert answer(PARAMETERS + "\nunsaved = 1\nreuse = True", *CELLS[1:]) == (100, True)
    with_keyword = LONG.replace("compute)", "compute, games={1: 2})")
    assert answer(*CELLS[:3], "reuse = True", with_keyword) == (100, True)
    assert answer(with_keyword, restart=False) == (100, False)
    assert answer(with_keyword.replace("1: 2", "'1': 2"), restart=False) == (100, True)
    assert answer(*CELLS[:3], "games = 7\nreuse = True", LONG) == (7, False)  # It was replaced.


def test_the_kernel_and_the_library_must_be_as_committed(home, commit, answer, slow, monkeypatch):
    earlier = "run.earlier_table('20_long')"
    commit(MINE, *mine(WORK, LONG))
    commit(OURS, *(cells := [*CELLS[:2], earlier, *CELLS[2:]]))
    assert answer(*cells) == (100, False)
    answer("recompute = True", LONG, restart=False)
    with pytest.raises(NotReadError, match=r"this kernel has computed 07_long\.csv"):
        answer("recompute = False", LONG, restart=False)
    answer("recompute = True", *mine(EDITED, LONG))
    with pytest.raises(NotReadError, match=r"runs/default/data/results/20_long\.csv, which is not"):
        answer(*cells)
    shutil.rmtree(home / "runs")
    monkeypatch.setattr(history, "_LIBRARY_AT_IMPORT", "edited")
    with pytest.raises(NotReadError, match="the library has been edited"):
        answer(*cells)


def test_the_librarys_digest_ignores_line_ends_and_editors_copies(tmp_path, monkeypatch):
    monkeypatch.setattr(history.source, "PACKAGE", tmp_path)
    digests = []
    for name, text in [("a", "A\n"), ("a", "A\r\n"), ("a-Copy1", "B"), ("a", "B\n"), ("b", "")]:
        (tmp_path / f"{name}.py").write_bytes(text.encode())
        digests.append(history._library_on_disk())
    assert len({*digests[:3]}) == 1 and len({*digests}) == 3


def test_a_readers_notebook_always_computes_unless_it_is_told_to_reuse(home, commit, answer):
    commit(MINE, *(cells := mine(WORK, LONG)))
    assert answer(*cells) == answer(LONG, restart=False) == (100, True)
    assert answer("reuse = True", *mine(EDITED, LONG)) == (100, False)
    assert "(computed by earlier code;" in answer.printed
    with pytest.raises(MorpionError, match="both True"):
        answer("recompute = True", LONG, restart=False)


def test_reuse_takes_the_latest_and_a_commit_carries_it_forward(home, commit, answer, slow):
    commit(MINE, *mine(WORK, LONG))
    file = home / "data/results/20_long.json"
    file.write_text(json.dumps(note(home) | {"date": "2020-02-02T00:00:00+00:00"}))
    with pytest.raises(NotReadError, match=r"(?s)only the notebooks of the series.*2020-02-02"):
        answer(*mine(WORK, LONG))
    assert commit(MINE, *mine(EDITED, LONG), flag="reuse = True") == (100, False)
    assert note(home)["date"].startswith("2020") and note(home)["mark"] == stored.EARLIER_CODE

    answer(PARAMETERS, "recompute = True\ntheme = 'dark'", SET_UP.format(MINE), EDITED, LONG)
    made = note(home / "runs/theme-dark")
    assert commit(MINE, *mine(EDITED, LONG), flag="reuse = True") == (101, False)
    assert note(home) == made and "mark" not in made  # It is this very code's.


@pytest.mark.parametrize("version", [1, 2])
def test_a_released_result_opens_under_reuse(home, kernel, version):
    write_notebook(home / "notebooks/20_mine.ipynb", PARAMETERS)
    (folder := home / "runs/default/data/results").mkdir(parents=True)
    for kind in ("csv", "json"):
        shutil.copy(ROOT / f"tests/fixtures/table-{version}.{kind}", folder / f"20_long.{kind}")
    cell = "table = run.long_table('long', lambda _: pd.DataFrame())"
    kernel("reuse = True", *mine(cell))
    assert len(kernel.names["table"])
    kernel("games = 5", SET_UP.format(MINE), cell)
    assert kernel.names["table"].empty


STOPS = """import os
def row(n):
    print("case", n)
    if n == 2 and os.path.exists("stop"):
        raise ZeroDivisionError
    import helper
    return {"answer": n * games * helper.K}
"""
IN_A_RESULT = "answer = run.long_table('long', lambda to: tabulate(row, [[1], [2]], to)).answer[0]"
ALONE = "answer = tabulate(row, [[1], [2]], 'work').answer[0]"


@pytest.mark.parametrize("call", [IN_A_RESULT, ALONE])
@pytest.mark.parametrize(
    ("edit", "value"),
    [("", 100), ("games = 7", 7), ("games = int('8')", 8), ("helper", 300), ("library", 100)],
)
def test_work_resumes_only_with_the_same_code(home, answer, monkeypatch, call, edit, value):
    (helper := home / "notebooks/helper.py").write_text("K = 1")
    importlib.invalidate_caches()
    (stop := home / "notebooks/stop").touch()
    with pytest.raises(ZeroDivisionError):
        answer(*mine(STOPS, call))
    stop.unlink()
    if edit == "helper":
        helper.write_text("K = 1 + 2")
    elif edit == "library":
        monkeypatch.setattr(history, "_LIBRARY_AT_IMPORT", "edited")
    assert answer(*mine(STOPS, *[edit] * ("=" in edit), call))[0] == value
    assert ("Resuming" in answer.printed) == ("case 1" not in answer.printed) == (not edit)
    answer(call, restart=False)
    assert "case 1" in answer.printed  # A finished one runs again.


def test_a_module_counts_as_it_was_loaded(home, answer, kernel):
    (helper := home / "notebooks/helper.py").write_text("K = 1")
    importlib.invalidate_caches()
    (stop := home / "notebooks/stop").touch()
    kernel("import helper", *mine(STOPS))
    helper.write_text("K = 1 + 2")
    with pytest.raises(ZeroDivisionError):
        answer(IN_A_RESULT, restart=False)
    stop.unlink()
    importlib.reload(sys.modules["helper"])
    assert answer(IN_A_RESULT, restart=False)[0] == 300


@pytest.mark.parametrize("call", ["run.long_table('long', both)", "both('work')"])
@pytest.mark.parametrize("nested", [False, True])
def test_the_tables_of_a_loop_are_told_apart(home, answer, call, nested):
    cell = f"""import os
def table(k, folder):
    def row(n):
        assert (k, n) != (10, 2) or not os.path.exists("stop")
        return {{"answer": k * n}}
    return tabulate(row, [[1], [2]], folder)
def both(folder):
    if {nested}:
        return tabulate(lambda k: table(k, folder), [[1], [10], [100]], folder)
    return pd.concat([table(k, folder) for k in (1, 10, 100)])
answer = {call}.answer.tolist()"""
    (stop := home / "notebooks/stop").touch()
    with pytest.raises(AssertionError):
        answer(*mine(cell))
    stop.unlink()
    assert answer(cell, restart=False)[0] == [1, 2, 10, 20, 100, 200]


def test_the_time_on_record_includes_that_before_an_interruption(home, answer, slow):
    once = "if len([*folder.iterdir()]) < 2: (folder / 'a').touch(); 1 / 0"
    with pytest.raises(ZeroDivisionError):
        answer(*(cells := mine(WORK, LONG.replace('print("called")', once))))
    answer(*cells)
    assert note(home / "runs/default")["seconds"] == 2000


def test_a_refused_table_keeps_its_work_and_the_older_table(home, answer):
    answer(*mine(WORK, LONG))
    with pytest.raises(MorpionError, match=r"holds a set.*kept as text in (.*)") as refused:
        answer(*mine("def work(): return set(range(2000))", LONG))
    assert refused.value.table["answer"][0] == set(range(2000))
    assert "1998, 1999" in (home / str(refused.value).rpartition(" ")[2]).read_text()
    assert answer("reuse = True", LONG, restart=False) == (100, False)


def test_a_stored_table_may_be_saved_by_windows_but_not_edited(home, answer):
    answer("reuse = True", *mine(WORK, LONG))
    file = home / "runs/default/data/results/20_long.csv"
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert answer(LONG, restart=False) == (100, False)
    file.write_text("answer\n9\n")
    with pytest.raises(MorpionError, match=r"20_long\.csv: changed since it was computed"):
        answer(LONG, restart=False)
    assert answer("recompute = True", *mine(WORK, LONG)) == (100, True)


def test_a_module_of_ones_own_is_carried_forward_with_its_weights(home, commit):
    cell = """import torch
network = run.long_network("net", lambda _: print("called") or torch.nn.Linear(2, 1), into=INTO)
answer = network.weight.tolist()"""
    weights, _ = commit(MINE, *mine(cell.replace("INTO", "None")))
    edited = mine(cell.replace("INTO", "torch.nn.Linear(2, 1)"))
    assert commit(MINE, *edited, flag="reuse = True") == (weights, False)
    assert stored.note_of(home / "data/models/net.safetensors")["mark"] == stored.EARLIER_CODE
    assert commit(MINE, *edited, flag="reuse = True") == (weights, False)


def test_a_commit_takes_its_own_record_and_no_other_notebooks(home, commit, answer, kernel):
    finds = (
        "from morpion_lib import Game\nwork = lambda: run.keep_if_better(Game().play_out(seed=1)"
    )
    answer(*mine(f"{finds}.undo(5))", LONG))
    kernel(PARAMETERS, SET_UP.format("21_other"), f"{finds})", "work()", restart=True)
    best = kernel.names["run"].best_game("5T").score
    commit(MINE, *mine("work = 0", LONG, "answer = run.best_game('5T').score"), flag="reuse = True")
    assert kernel.names["answer"] == best - 5 and (home / "data/records/best_5T_cross.msr").exists()
    assert answer(*mine("answer = run.best_game('5T').score"))[0] == best
