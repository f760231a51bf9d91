"""Every notebook runs, training and all, at tiny sizes; 01 to 05 with the base alone."""

import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from notebook_files import MORPION, ROOT, SERIES, contents, printed, read
from PIL import Image

RESEARCH = ("search", "value", "heuristics", "alphazero", "neurosolver", "widgets", "web")


def without_the_research(folder):
    """A clone that lacks those folders. It is made of links, so as to share compiled kernels."""
    (folder / "morpion_lib").mkdir(parents=True)
    kept = [path for path in ROOT.glob("morpion_lib/*") if path.name not in RESEARCH]
    for path in (*kept, ROOT / "notebooks", ROOT / "data", ROOT / "figures"):
        (folder / path.relative_to(ROOT)).symlink_to(path)
    environment = os.environ | {"PYTHONPATH": str(folder)}
    code = [sys.executable, "-c", "from morpion_lib import ValuePlayer"]
    assert subprocess.run(code, cwd=folder, env=environment, capture_output=True).returncode
    return environment


def test_every_notebook_runs_in_smoke_mode(tmp_path, monkeypatch):
    monkeypatch.delenv("MORPION_REFERENCE", raising=False)
    committed, out = (
        [ROOT / folder for folder in ("data", "figures", "notebooks")],
        tmp_path / "out",
    )
    before = contents(*committed)
    base = without_the_research(tmp_path / "base")
    for names, environment in ((SERIES[1:6], base), ([SERIES[0], *SERIES[6:], "template"], None)):
        command = [*MORPION, "run", *names, "--smoke", "--out", "out"]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0 and "Warning" not in done.stderr, done.stderr
    assert contents(*committed) == before
    made = {path.relative_to(out) for path in contents(*(out / each.name for each in committed))}
    made = {path for path in made if "template" not in str(path)} | {
        Path("notebooks/template.ipynb")
    }
    wanted = {path.relative_to(ROOT) for path in before if ".ipynb_checkpoints" not in path.parts}
    wanted = {path for path in wanted if not path.is_relative_to("data/seal")}
    wanted = {path for path in wanted if path.stem not in ("08_published", "test_5T")}
    said = printed(read(out, "08_record_grids"))  # A missing input is no finding.
    assert "`rosin178.json` is missing" in said and "Rosin's dots" not in said
    assert made == {path for path in wanted if not path.match("records/family_*")}
    for path in (out / "figures").glob("*/*.[pg][ni][gf]"):
        Image.open(path).verify()
    for path in (out / "figures").glob("*/*.svg"):
        ElementTree.parse(path)
