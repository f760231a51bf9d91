"""The examples in the README and the docs run, and their links lead somewhere."""

import glob
import io
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import MagicMock

import pandas as pd
import pytest
from notebook_files import ROOT, SERIES, read

from morpion_lib import cli, load, search
from morpion_lib.search.hunts.reports import RECORDS
from morpion_lib.util import stats

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
NOTEBOOKS = [ROOT / "notebooks" / f"{name}.ipynb" for name in [*SERIES, "template"]]


def examples(language):
    return [
        pytest.param(code, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, code in enumerate(
            re.findall(f"```{language}\n(.*?)```", page.read_text(), re.S)
        )
    ]


@pytest.fixture(autouse=True)
def beside_the_records(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data/records", tmp_path / "data/records")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("code", examples("python"))
def test_a_python_example_runs(code, monkeypatch):
    if "dask_jobqueue" in code:  # With no Slurm here, the hunt runs briefly on threads.
        hunt, short = search.hunt, {"seconds": 0.01, "runs": 1, "scheduler": None}
        monkeypatch.setitem(sys.modules, "dask_jobqueue", MagicMock())
        monkeypatch.setattr(search, "hunt", lambda **given: hunt(**given | short))
    Path("example.py").write_text(code)
    exec(compile(code, Path("example.py").absolute(), "exec"), {"__name__": "__main__"})


@pytest.mark.parametrize("code", [each for each in examples("sh") if "morpion " in each.values[0]])
def test_a_shell_example_runs_on_a_small_budget(code, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("q\n"))
    for line in re.findall("^morpion (.*)", code, re.M):
        line = re.sub(r"--(seconds|games|runs) \d+", r"--\1 1", line)
        line = re.sub(r"--scheduler \S+", "", line.replace("seconds 1", "seconds 0.01"))
        words = shlex.split(line, comments=True)
        if words[0] == "web" and "--no-agents" not in words and not shutil.which("npm"):
            continue
        if words[0] == "run":
            words += ["--smoke", "--out", "run"]
        assert cli.main([each for word in words for each in glob.glob(word) or [word]]) == 0, line


def test_the_papermill_example_runs(tmp_path):
    (line,) = re.findall("^papermill .*", (ROOT / "docs/commands.md").read_text(), re.M)
    shutil.copytree(ROOT / "notebooks", "notebooks")
    small = ["-p", "smoke", "True", "-p", "out_dir", tmp_path / "run"]
    subprocess.run([sys.executable, "-m", *shlex.split(line), *small], check=True)
    assert "seed 3;" in Path("out.ipynb").read_text() and list(Path("run").glob("figures/*/*.png"))


@pytest.mark.parametrize("page", PAGES + NOTEBOOKS, ids=lambda page: page.stem)
def test_links_lead_to_files_and_headings(page):
    if page in NOTEBOOKS:
        cells = read(ROOT, page.stem).cells
        text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    else:
        text = page.read_text()
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists(), file
        if heading:
            # JupyterLab keeps a title's case and punctuation. GitHub drops the punctuation, and
            # takes a link in any case.
            titles = re.findall("^#+ (.*)", target.read_text(), re.M)
            assert heading in [each.replace("`", "").replace(" ", "-") for each in titles]
            assert re.fullmatch(r"[\w-]+", heading)


@pytest.mark.parametrize("method", ["random", "nrpa", "pool", "repair"])
def test_the_figures_for_comparing_with_us_are_those_of_the_races(method):
    race = pd.read_csv(ROOT / f"data/results/07_{'census' if method == 'repair' else 'race'}.csv")
    own = race[race["method"] == method]
    bests = [own[own["playouts"] <= 10**n].groupby("seed")["score"].max() for n in (4, 5, 6)]
    row = " | ".join([f"`{method}`", *(f"{stats.mean(each):.1f}" for each in bests)])
    assert f"| {row} |" in (ROOT / "docs/library.md").read_text()


def test_the_table_of_records_has_our_games_and_is_in_its_notebook():
    (table,) = re.findall(
        r"\| variant \| record .*?\n\n", (ROOT / "docs/search.md").read_text(), re.S
    )
    assert any(table in cell.source for cell in read(ROOT, "08_record_grids").cells)
    rows = [line.strip("| ").split(" | ") for line in table.strip().splitlines()[2:]]
    assert {row[0]: int(row[1]) for row in rows} == RECORDS
    for variant, *_, ours in rows:
        file = f"data/records/best_{variant[:2]}_{'free' if '#' in variant else 'cross'}.msr"
        assert load(file).score == int(ours)
