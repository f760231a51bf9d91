"""`morpion run` and `sweep` in real kernels, on a reader's notebook in a clone."""

import json
import os
import shutil
import signal
import subprocess
import threading

import nbformat
import pandas as pd
import psutil
import pytest
from jupyter_client.manager import run_kernel
from notebook_files import MORPION, ROOT, printed, read, write_notebook

from morpion_lib import load
from morpion_lib.experiments import commits, parameters, runner, tables

CELL = 'size = 2  # A comment.\nword = "a"\nseed = 0'
SET_UP = """
import matplotlib.pyplot as plt, pandas as pd
from morpion_lib import Game
from morpion_lib.experiments import Run
from my_helpers.sums import twice

run = Run("20_mine", globals())
"""
CODE = """
table = run.long_table("long", lambda _: pd.DataFrame({"size": [twice(size) + 0], "word": word}))
run.figure(plt.figure(figsize=(1, 1)), "plot", f"Size {size}.")
"""
RECORD = "run.keep_if_better(Game().play_out(seed=1).undo(9 - size))"
BEST = "data/records/best_5T_cross.msr"


@pytest.fixture
def clone(clone, git):
    write_notebook(clone / "notebooks/20_mine.ipynb", CELL, SET_UP, CODE, text="It is 4.")
    (clone / "notebooks/my_helpers").mkdir()
    (clone / "notebooks/my_helpers/sums.py").write_text("def twice(x):\n    return 2 * x\n")
    git.commit()
    return clone


def test_only_a_commit_writes_committed_files(clone, git, morpion):
    file = clone / "notebooks/20_mine.ipynb"
    write_notebook(file, CELL, SET_UP, CODE, RECORD, text="It is 4.")
    git.commit()
    said = morpion("run 20")
    assert "Writing to runs/default." in said and "Computing" in said and not git.status()
    morpion("post runs/default/notebooks/20_mine.ipynb --out runs/post")
    full = (clone / "runs/default/figures/20_mine/plot.png").read_bytes()
    assert (clone / "runs/post/20_mine_files/plot.png").read_bytes() == full

    assert "Computing" not in morpion("run 20 --commit --reuse") and "runs/" not in file.read_text()
    made = {"data/results/20_long.csv", "figures/20_mine/plot.svg", "figures/README.md", BEST}
    assert made < git.status() and "Size 2." in printed(read(clone, "20_mine"))
    assert (clone / "data/results/20_long.csv").read_text() == "size,word\n4,a\n"
    git.commit()

    # In an editor's kernel: the cells as they are, edited, and with a parameter set and put back.
    cells = [CELL, SET_UP, CODE, CODE.replace("Size", "Edited"), "size = 9", SET_UP, CODE, RECORD]
    cells += [CELL, SET_UP, CODE.replace("+ 0", "+ 1"), RECORD]
    with run_kernel(cwd=clone / "notebooks") as kernel:
        for cell in cells:
            assert kernel.execute_interactive(cell, timeout=600)["content"]["status"] == "ok"
        assert not git.status()
        assert load(clone / "runs/size-9" / BEST).score == load(clone / BEST).score + 7

        write_notebook(file, CELL, SET_UP, CODE.replace('"plot"', '"new"'), RECORD)
        assert "Computing" not in morpion("run 20 -p size 9 --commit --reuse")
        assert read(clone, "20_mine").cells[0].source == CELL.replace("2", "9")
        assert (clone / "data/results/20_long.csv").read_text() == "size,word\n18,a\n"
        assert not list(clone.glob("figures/20_mine/plot.*")) and BEST in git.status()
        assert not (clone / "runs/size-9/data/results/20_long.csv").exists()
        git.commit()
        for cell in (CODE, RECORD):  # The older kernel is still open.
            assert kernel.execute_interactive(cell, timeout=600)["content"]["status"] == "ok"
    assert not git.status()


def test_a_commit_that_does_not_end_well_changes_nothing(clone, git, morpion):
    for last, cause in (
        ("# How long?\n%%time\npass", "code cell [4] (`# How long?`): UsageError"),
        ("import os, time\nos.kill(os.getppid(), 2)\ntime.sleep(600)", "interrupted"),
    ):
        write_notebook(clone / "notebooks/20_mine.ipynb", CELL, SET_UP, CODE, last)
        git.commit()
        assert cause in morpion("run 20 --commit", 130 if cause == "interrupted" else 1)
        assert not git.status() and not psutil.Process().children()


def test_a_commit_moves_all_files_or_none(home, git):
    gathered, notebook = home / "runs/committing", nbformat.v4.new_notebook()
    for name in ("data/a.csv", "data/z/b.csv", "figures/20_mine/c.png"):
        (gathered / name).parent.mkdir(parents=True, exist_ok=True)
        (gathered / name).write_text("New")
    (home / "data").mkdir()
    (home / "data/z").write_text("A file, where a folder must go")
    git.commit()
    with pytest.raises(ValueError, match="cannot be written"):
        commits.commit("20_mine", notebook, gathered, home / "runs/default")
    assert not git.status() and not list(home.rglob("*.partial"))


def test_a_commit_takes_away_a_table_that_is_no_longer_made(home):
    gathered, usual = home / "runs/committing", home / "runs/default"
    for folder, name in ((home, "old"), (gathered, "new")):
        tables.save_table(pd.DataFrame({"a": [1]}), folder / f"data/results/20_{name}.csv", {})
        record = folder / "figures/20_mine/parameters.json"
        parameters.write_record(record, {}, [f"data/results/20_{name}.csv"])
    commits.commit("20_mine", nbformat.v4.new_notebook(), gathered, usual)
    assert {path.stem for path in home.glob("data/results/*")} == {"20_new"}
    assert (usual / "data/results/20_old.csv").exists()


@pytest.mark.parametrize(
    ("calls_itself", "refusal"),
    [("01_theirs", 'write Run\\("20_copy"'), ("20_copy", "random.msr belongs to 01_theirs")],
)
def test_a_commit_cannot_replace_another_notebooks_files(home, git, calls_itself, refusal):
    write_notebook(home / "notebooks/01_theirs.ipynb", "")
    for folder in (home / "figures/01_theirs", home / "runs/committing/figures" / calls_itself):
        folder.mkdir(parents=True)
        shutil.copy(ROOT / "tests/fixtures/parameters-1.json", folder / "parameters.json")
    git.commit()
    with pytest.raises(ValueError, match=refusal):
        commits.commit("20_copy", nbformat.v4.new_notebook(), home / "runs/committing", home / "x")
    assert not git.status()


def test_the_brake_stops_one_notebook_until_its_author_decides(clone, git, morpion):
    file, later = clone / "notebooks/20_mine.ipynb", clone / "notebooks/21_later.ipynb"
    write_notebook(later, "", "print('It ran.')")
    (clone / "data/results").mkdir(parents=True)
    for kind in ("csv", "json"):
        shutil.copy(ROOT / f"tests/fixtures/table-1.{kind}", clone / f"data/results/20_long.{kind}")
    git.commit()
    said = morpion("run --commit", 1)
    assert "add --reuse or --recompute" in said and "not read stopped 20_mine" in said
    assert "notebooks/21_later.ipynb" in git.status() and not any("20" in x for x in git.status())

    morpion("run 20 --commit --reuse")
    assert {name for name in git.status() if "data/" in name} == {"data/results/20_long.json"}
    write_notebook(file, f"{CELL}\nreuse = True", SET_UP, CODE)
    assert "save it with reuse = False" in morpion("run 20 --commit", 1)


@pytest.mark.parametrize(
    ("cell", "tags", "failure"),
    [
        ("%%time\nint('five')", [], "code cell [2] (`%%time`): ValueError"),
        ("%%capture\nint('five')", [], "code cell [2] (`%%capture`): ValueError"),
        ("raise SystemExit(0)", [], "SystemExit"),
        ("import os; os._exit(1)", [], "the kernel died"),
        ("%%time\nint('five')", ["raises-exception"], None),
    ],
)
def test_every_failed_cell_fails_the_run(home, morpion, cell, tags, failure):
    file = home / "notebooks/20_mine.ipynb"
    (home / "notebooks/random.py").write_text("raise ImportError('Not the module of Python')")
    write_notebook(file, "%env A=1\nseed = 0\ngames = 10", cell, "print(seed, games)", text="Ten.")
    notebook = read(home, "20_mine")
    notebook.cells[1].metadata.tags = tags
    nbformat.write(notebook, file)
    assert (failure or "") in morpion("run 20 -p seed 3", 1 if failure else 0)
    if not failure:
        copy = read(home / "runs/seed-3", "20_mine")
        assert printed(copy).split()[-2:] == ["3", "10"]
        assert copy.cells[-1].source.endswith("This run differs from it.*\n\n> Ten.")


@pytest.mark.parametrize("line", ["run 20", "sweep 20 --over seed 0 1 --table t --out t.csv"])
def test_a_killed_command_leaves_no_kernel(home, tmp_path, line):
    os.mkfifo(pipe := tmp_path / "begun")
    cell = f"import time\nopen({str(pipe)!r}, 'w').close()\ntime.sleep(600)"
    write_notebook(file := home / "notebooks/20_mine.ipynb", "seed = 0", cell)
    script = (
        f"import sys, pathlib, morpion_lib.util.paths as p; p.SHIPPED = pathlib.Path({str(home)!r})"
    )
    script += "; from morpion_lib.cli import main; main(sys.argv[1:])"
    with subprocess.Popen([MORPION[0], "-c", script, *line.split()], cwd=file.parent) as process:
        (reader := threading.Thread(target=pipe.read_bytes, daemon=True)).start()
        reader.join(300)
        kernels = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGKILL)
    _, left = psutil.wait_procs(kernels, timeout=20)
    assert kernels and all(each.status() == psutil.STATUS_ZOMBIE for each in left)


def test_a_sweep_gathers_its_runs_and_resumes_only_if_it_did_not_finish(clone, git, morpion):
    write_notebook(clone / "notebooks/20_mine.ipynb", CELL, "assert size < 99", SET_UP, CODE)
    git.commit()
    command = "sweep 20 --table long --out runs/all.csv --over word =b --over size 1"
    assert "1 of the sweep's runs failed. The first was size" in morpion(f"{command} 99", 1)
    assert "Resuming the sweep: 2 of its 3 runs" in morpion(f"{command} 2 3") and not git.status()
    assert not list(clone.glob("runs/sweep-20/*/done.json"))
    assert pd.read_csv(clone / "runs/all.csv").to_dict("list") == {
        "word (parameter)": ["'=b"] * 3,
        "size (parameter)": [1, 2, 3],
        "size": [2, 4, 6],
        "word": ["'=b"] * 3,
    }
    morpion(f"{command} 99", 1)
    (clone / "notebooks/my_helpers/sums.py").write_text("def twice(x):\n    return 20 * x\n")
    assert "Resuming" not in morpion(command)
    assert pd.read_csv(clone / "runs/all.csv")["size"].tolist() == [20]


def test_an_edit_saved_in_one_of_several_notebooks_is_named_with_it(tmp_path):
    for name in ("01_rules_and_random_play", "02_data_encoding"):
        text = (ROOT / f"notebooks/{name}.ipynb").read_text()
        edit = name.startswith("01")
        (tmp_path / f"{name}.ipynb").write_text(text.replace('= \\"5T', '= \\"4D', edit))
    jobs = runner.jobs_for(tmp_path.iterdir())
    assert runner._all_changes(jobs, {"seed": 1}) == {"seed": 1, "01.variant": "4D"}
    assert runner._all_changes(jobs[:1], {"seed": 1}) == {"seed": 1, "variant": "4D"}


def test_an_editors_duplicate_is_not_part_of_the_series(home):
    for name in ("20_mine", "20_mine copy", "20_mine-Copy1"):
        write_notebook(home / f"notebooks/{name}.ipynb", "")
    (home / "figures/20_mine").mkdir(parents=True)
    record = {"format": 2, "parameters": {}, "files": []}
    (home / "figures/20_mine/parameters.json").write_text(json.dumps(record))
    assert [job.name for job in runner.jobs_for([])] == ["20_mine"]
