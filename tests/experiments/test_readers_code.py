"""A reader's code always runs, and a post tells whose outputs it has: in real kernels."""

import errno
import fcntl
import subprocess
import sys

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
import pytest
from jupyter_client.manager import run_kernel
from nbformat.v4 import output_from_msg
from notebook_files import printed, read, write_notebook
from safetensors.numpy import save_file

from morpion_lib import MorpionError
from morpion_lib.experiments import Run, run_notebooks
from morpion_lib.experiments.posts import export_post

SET_UP = """import numpy as np, pandas as pd
from morpion_lib.experiments import Run
run = Run("20_mine", globals())"""
DIFFERS = "This run differs from it"


def test_side_effects_seeds_and_files_reach_a_result(clone, morpion):
    """It changes an array in place, is seeded outside, and reads a file that Python never opens."""
    compute = """from safetensors.numpy import load_file
weights = np.ones(1)
np.random.seed(init)
def compute(folder):
    weights[0] = 100
    return pd.DataFrame({"x": [np.random.rand()], "file": load_file("w")["w"].sum()})
run.long_table("draw", compute)
print("weight", weights[0], globals().get("init"))"""
    write_notebook(clone / "notebooks/20_mine.ipynb", "seed = 0\ninit = 0", SET_UP, compute)
    for size, flag in ((1, ""), (7, "--commit")):
        save_file({"w": np.ones(size)}, clone / "w")
        morpion(f"run 20 {flag}")
    assert "weight 100.0 0" in printed(read(clone, "20_mine"))
    assert pd.read_csv(clone / "data/results/20_draw.csv")["file"].tolist() == [7]
    morpion("sweep 20 --over init 1 2 --table draw --out s.csv")
    draws = [np.random.RandomState(init).rand() for init in (1, 2)]
    assert pd.read_csv(clone / "s.csv")["x"].tolist() == pytest.approx(draws)


def test_a_parameter_arrives_as_it_was_typed(home, morpion):
    cell = "bonus = {0: 0.0}\nsizes = None\npairs = [(0, 0)]"
    write_notebook(home / "notebooks/20_mine.ipynb", cell, "print(bonus, sizes, pairs)")
    said = morpion("run 20 -p bonus {2:5.0} -p sizes {3,4} -p pairs [(1,2)] --out out")
    assert "This run has bonus = " in said
    assert "{2: 5.0} {3, 4} [(1, 2)]" in printed(read(home / "notebooks/out", "20_mine"))
    with pytest.raises(MorpionError, match="sizes must be a plain value"):
        run_notebooks(["20"], {"sizes": [object()]})


def test_a_post_marks_the_findings_of_a_plain_papermill_run(clone, tmp_path):
    write_notebook(file := clone / "notebooks/20_mine.ipynb", "seed = 0", SET_UP, text="It is 4.")
    for seed in ("0", "3"):
        command = [
            "papermill",
            file,
            out := tmp_path / "out.ipynb",
            "-k",
            "python3",
            "-l",
            "python",
        ]
        subprocess.run([sys.executable, "-m", *command, "-p", "seed", seed], check=True)
        assert (DIFFERS in export_post(out, tmp_path).read_text()) == (seed == "3")


def test_a_post_has_the_code_that_made_its_outputs(clone, morpion, tmp_path):
    file = clone / "notebooks/20_mine.ipynb"
    write_notebook(file, "seed = 0", SET_UP, "print(2 + 2)", "print('End')", text="It is 4.")
    morpion("run 20 --commit")
    notebook = read(clone, "20_mine")

    def post():
        nbformat.write(notebook, file)
        return export_post("20", tmp_path).read_text()

    def run(cell):
        """As an editor does, which also updates the outputs that have an id."""

        def keep(message):
            if message["msg_type"] == "update_display_data":
                notebook.cells[1].outputs[0].metadata = message["content"]["metadata"]
            elif message["msg_type"] in ("stream", "display_data", "error"):
                cell.outputs.append(output_from_msg(message))

        cell.outputs = []
        reply = kernel.execute_interactive(cell.source, output_hook=keep, timeout=600)
        cell.execution_count = reply["content"]["execution_count"]

    gone = notebook.cells.pop(2)
    with pytest.raises(MorpionError, match="a code cell has gone"):
        post()
    notebook.cells.insert(2, gone)
    with run_kernel(cwd=file.parent) as kernel:
        for cell in notebook.cells[:2]:
            run(cell)
        assert DIFFERS not in post()  # The later outputs are the committed ones.
        (cell := notebook.cells[2]).source = "print(2 + 3)"
        with pytest.raises(
            MorpionError, match=r"code cell 3 \(`print\(2 \+ 3\)`\) is not the code"
        ):
            post()
        run(cell), run(notebook.cells[3])
        assert DIFFERS in post()
        cell.source = "print(2 + 2)"
        with pytest.raises(MorpionError, match="code cell 3"):
            post()
        for cell.source in ("int('five')", "%no_such_magic"):
            run(cell)
            with pytest.raises(MorpionError, match="code cell 3 failed"):
                post()


def test_a_figure_is_saved_on_a_disk_without_flock(home, monkeypatch):
    def no_flock(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", no_flock)
    Run("mine", {}).figure(plt.figure(figsize=(1, 1)), "blank", "Nothing.")
    assert (home / "runs/default/figures/mine/blank.png").exists()
