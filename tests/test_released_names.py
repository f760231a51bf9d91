"""Programs and notebooks written against a release must keep working."""

import inspect
import re
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import pytest

from morpion_lib.aliases import MOVED

LINES = (Path(__file__).parent / "fixtures/public-0.1.0.txt").read_text().splitlines()
RELEASED = [line for line in LINES if not line.startswith("#")]


def test_every_released_name_is_there_and_takes_its_old_arguments():
    assert len(RELEASED) > 200
    for line in RELEASED:
        module, name, arguments = re.fullmatch(r"(\S+) ([\w.]+)(?:\((.*)\))?", line).groups()
        top = name.partition(".")[0]
        found = attrgetter(name)(__import__(module, fromlist=[top]))
        if not arguments:
            continue
        signature = inspect.signature(getattr(found, "py_func", found))
        now = [name for name in signature.parameters if name != "self"]
        in_order, _, by_name = (re.findall(r"\w+=?", part) for part in arguments.partition("*"))
        assert now[: len(in_order)] == [each.rstrip("=") for each in in_order], line
        assert {each.rstrip("=") for each in by_name} <= set(now), line
        required = {
            name
            for name, each in signature.parameters.items()
            if each.default is each.empty
            and each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
        }
        assert required <= {"self", *in_order, *by_name}, line


def test_the_attributes_that_released_notebooks_read(tmp_path):
    from morpion_lib.notebook import Run

    from morpion_lib import ValuePlayer, alphazero, datasets, value, weights

    agent, network = alphazero.find_agent("tic-tac-toe"), weights.find_network()
    for thing, names in (
        (Run("01", {"out_dir": tmp_path}), "setting classic folder"),
        (agent, "game network exploration provenance fingerprint"),
        (agent.game, "rows columns lines longest"),
        (alphazero.Solitaire(), "shape"),
        (network, "architecture provenance depth first layers head"),
        (value.find_value(), "variant provenance parameters"),
        (datasets.Positions(datasets.any_stage, 1), "batch_size"),
        (ValuePlayer(), "beta"),
    ):
        attrgetter(*names.split())(thing)


@pytest.mark.parametrize("old", MOVED)
def test_an_old_path_gives_the_very_module(old):
    module = __import__(f"morpion_lib.{old}", fromlist=["*"])
    assert module is sys.modules[f"morpion_lib.{MOVED[old]}"]
    assert module.__spec__.name == module.__name__


def test_old_paths_work_as_attributes_and_cost_no_imports():
    script = "import sys, morpion_lib as m; m.encoding.to_image; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
    with pytest.raises(ImportError):
        from morpion_lib import nothing  # noqa: F401
