"""`morpion run`, `morpion sweep` and `morpion post`, on a reader's notebook in a clone."""

import json
import os
import shutil
import subprocess

import pandas as pd
import pytest
from notebook_files import MORPION, ROOT, contents, read, write_notebook

from morpion_lib.experiments import parameters, runner

CELL = 'size = 2  # A comment.\nword = "a"\nseed = 0'
CODE = """
import pandas as pd
from morpion_lib.experiments import Run
from my_helpers import twice

run = Run("13_mine", globals())
assert size < 99
table = run.long_table("long", lambda _: pd.DataFrame({"size": [twice(size) + 0], "word": word}))
"""


@pytest.fixture
def clone(tmp_path):
    shutil.copytree(ROOT / "morpion_lib", tmp_path / "morpion_lib")
    write_notebook(tmp_path / "notebooks/13_mine.ipynb", CELL, CODE, text="It is 4.")
    (tmp_path / "notebooks/my_helpers.py").write_text("def twice(x):\n    return 2 * x\n")
    return tmp_path


@pytest.fixture
def morpion(clone):
    def command(line, status=0):
        environment = os.environ | {"PYTHONPATH": str(clone)}
        done = subprocess.run(
            [*MORPION, *line.split()], cwd=clone, env=environment, capture_output=True, text=True
        )
        assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
        return done.stderr

    return command


def test_a_new_notebook_from_its_first_run_to_a_new_committed_one(clone, morpion):
    morpion("run 13")
    morpion("post 13 --out post")
    assert (clone / "data/results/13_long.csv").read_text() == "size,word\n4,a\n"
    assert "It is 4." in (clone / "post/13_mine.md").read_text()

    file, edited = clone / "notebooks/13_mine.ipynb", CODE.replace("+ 0", "+ 1")
    write_notebook(file, CELL, edited, text="It is 4.")
    before = contents(clone / "data", clone / "figures"), file.read_bytes()
    assert "because the code has changed. Last time it took" in morpion(f"run {file}")
    assert (contents(clone / "data", clone / "figures"), file.read_bytes()) == before
    assert (clone / "runs/edited-13/data/results/13_long.csv").read_text() == "size,word\n5,a\n"
    findings = read(clone / "runs/edited-13", "13_mine").cells[-1].source
    assert findings.startswith("*The committed run found") and findings.endswith("> It is 4.")

    write_notebook(file, CELL.replace('"a"', '"b"'), edited)
    assert "seed = 1, word = 'b'. Writing to runs/seed-1_word-b." in morpion("run 13 -p seed 1")
    assert "Computing" not in morpion("run 13 -p seed 1 --commit")
    assert (clone / "data/results/13_long.csv").read_text() == "size,word\n5,b\n"
    record = json.loads((clone / "figures/13_mine/parameters.json").read_text())["parameters"]
    cell = read(clone, "13_mine").cells[0].source
    assert cell == 'size = 2  # A comment.\nword = "b"\nseed = 1'
    assert record.items() >= parameters.values_in(cell).items()


def test_a_sweep_gathers_its_runs_and_skips_those_that_are_done(clone, morpion):
    command = "sweep 13 --table long --out all.csv --over word =b --over size 1"
    assert "1 of the sweep's runs failed. The first was size" in morpion(f"{command} 99", 1)
    (done,) = clone.glob("runs/sweep-13/*/done.txt")
    before = done.stat().st_mtime_ns
    morpion(f"{command} 2 3")
    assert done.stat().st_mtime_ns == before and not (clone / "data").exists()
    table = pd.read_csv(clone / "all.csv")
    assert table.to_dict("list") == {
        "word (parameter)": ["'=b"] * 3,
        "size (parameter)": [1, 2, 3],
        "size": [2, 4, 6],
        "word": ["'=b"] * 3,
    }
    (clone / "notebooks/my_helpers.py").write_text("def twice(x):\n    return 20 * x\n")
    morpion(command)
    assert pd.read_csv(clone / "all.csv")["size"].tolist() == [20]


def test_an_edit_saved_in_one_of_several_notebooks_is_named_with_it(tmp_path):
    for name in ("01_rules_and_random_play", "02_data_encoding"):
        text = (ROOT / f"notebooks/{name}.ipynb").read_text()
        edit = name.startswith("01")
        (tmp_path / f"{name}.ipynb").write_text(text.replace('= \\"5T', '= \\"4D', edit))
    jobs = runner.jobs_for(tmp_path.iterdir())
    assert runner._all_changes(jobs, {"seed": 1}) == {"seed": 1, "01.variant": "4D"}
    assert runner._all_changes(jobs[:1], {"seed": 1}) == {"seed": 1, "variant": "4D"}
