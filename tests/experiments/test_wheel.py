"""The runner, from an installed wheel in an empty folder."""

import json
import os
import shutil
import signal
import subprocess
import sys
import zipfile

import nbformat
import pytest
from hatchling.builders.wheel import WheelBuilder
from nbformat.v4 import new_code_cell
from notebook_files import MORPION, ROOT, contents, printed, read

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The environment of someone who has the wheel, and a `python3` kernel that is not ours."""
    folder = tmp_path_factory.mktemp("installed")
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(folder / "site")
    for path in (folder / "site").rglob("*"):  # As a checkout on Windows may have them.
        if path.suffix in (".py", ".json", ".csv", ".ipynb"):
            path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    (folder / "kernels/python3").mkdir(parents=True)
    spec = {"argv": ["false"], "display_name": "someone else's", "language": "python"}
    (folder / "kernels/python3/kernel.json").write_text(json.dumps(spec))
    return {**os.environ, "PYTHONPATH": str(folder / "site"), "JUPYTER_PATH": str(folder)}


FIRST = "01_rules_and_random_play"


def test_a_wheel_runs_in_an_empty_folder(tmp_path, installed):
    subprocess.run([*MORPION, "run", "02"], cwd=tmp_path, env=installed, check=True)
    folder = tmp_path / "runs/default"
    output = printed(read(folder, "02_data_encoding"))
    assert "Read 02_feeds.csv, stored on" in output and "Computing" not in output
    for path in (ROOT / "figures/02_data_encoding").glob("*.csv"):
        assert (folder / "figures/02_data_encoding" / path.name).read_text() == path.read_text()
    # The board's script and the value's weights must be in the wheel.
    code = "from morpion_lib import value, widgets; widgets.Board(); value.find_value()"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=installed, check=True)


def with_third_code_cell(folder, source):
    """A reader's edited copy of the first notebook, beside figures from an earlier run."""
    notebook = read(ROOT, FIRST)
    third = [index for index, cell in enumerate(notebook.cells) if cell.cell_type == "code"][2]
    notebook.cells.insert(third, new_code_cell(source))
    shutil.copytree(ROOT / "figures" / FIRST, folder / "figures" / FIRST)
    (folder / "notebooks").mkdir()
    nbformat.write(notebook, folder / "notebooks" / f"{FIRST}.ipynb")
    return contents(folder / "figures", folder / "notebooks")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("f = plt.figure(); f.text(0, 0, '$^^$'); run.figure(f, 'histogram', '')", "ValueError"),
    ],
)
def test_a_failing_notebook_names_its_cell_and_leaves_the_figures(
    tmp_path, installed, source, cause
):
    before = with_third_code_cell(tmp_path, source)
    done = subprocess.run(
        [*MORPION, "run", "01", "--commit"],
        cwd=tmp_path,
        env=installed,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert f"{FIRST} failed in code cell [3] (`{source}`): {cause}" in done.stderr
    assert contents(tmp_path / "figures", tmp_path / "notebooks") == before


def test_ctrl_c_stops_a_run_and_its_kernel(tmp_path, installed):
    source = "import os, sys, time\nprint('kernel', os.getpid(), file=sys.stderr)\ntime.sleep(600)"
    before = with_third_code_cell(tmp_path, source)
    with subprocess.Popen(
        [*MORPION, "run", "01", "--commit"],
        cwd=tmp_path,
        env=installed,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        kernel = next(int(line.split()[1]) for line in process.stderr if line.startswith("kernel"))
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 130
        assert process.stderr.read() == "morpion: interrupted\n"
    with pytest.raises(ProcessLookupError):
        os.kill(kernel, 0)
    assert contents(tmp_path / "figures", tmp_path / "notebooks") == before
