import gc
import os
import signal
import sys
from pathlib import Path

import matplotlib
import pytest
from hypothesis import settings

# Two processes share the cores, and torch's threads spin while they wait for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# A shell's background job inherits an ignored Ctrl-C, which several tests send.
signal.signal(signal.SIGINT, signal.default_int_handler)
gc.set_threshold(20_000)  # Each full collection goes through all of torch.
MAIN = sys.modules["__main__"]
matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Long files begin early, so that neither process is left to finish alone.

    Beside the smoke test, which compiles every kernel, go the files that need few of them.
    """
    order = ["test_kernels", "test_smoke", "experiments", "viz", "records", "util", "test_docs"]

    def place(item):
        names = (item.path.stem, item.path.parent.name)
        return min((order.index(name) for name in names if name in order), default=len(order))

    items.sort(key=place)


@pytest.fixture(scope="session")
def reference():
    """The folder of outside data; docs/testing.md says where to get it."""
    default = Path(__file__).parents[2] / "shared" / "reference"
    folder = Path(os.environ.get("MORPION_REFERENCE", default))
    if not folder.is_dir():
        pytest.skip("no outside data: set MORPION_REFERENCE, as docs/testing.md describes")
    return folder


@pytest.fixture(autouse=True)
def the_real_main_module(monkeypatch):
    """An IPython shell puts its own in place, from which no process can be spawned."""
    monkeypatch.setitem(sys.modules, "__main__", MAIN)
