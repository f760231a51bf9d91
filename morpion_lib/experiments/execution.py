"""What papermill lacks: this environment's kernel, Ctrl-C, and every failure noticed. Internal."""

import copy
import logging
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import wait
from pathlib import Path
from threading import Event
from types import SimpleNamespace
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync
from matplotlib import matplotlib_fname
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell
from papermill.engines import NBClientEngine

from ..util import paths
from ..util.threads import Threads, ended
from . import series, stamps
from .destination import COMMIT
from .parameters import cell_of

_SECONDS_TO_SAVE = 2  # For an interrupted cell.
_KERNEL = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}
_NOTICES = ("Computing ", "Resuming ")  # The lines of a run that are worth showing at once.
# With Python's own threshold, collecting garbage takes a quarter of the time of the imports.
# As in JupyterLab, the modules beside a notebook come after Python's own, and before packages.
_SET_UP = """__import__('gc').set_threshold(20_000)
(lambda p: p.insert([*p, ''].index(''), {!r}))(__import__('sys').path)"""


class CellError(Exception):
    """Its arguments are the cell, the name of its error, and the cause in words."""


def in_threads(work: Callable[[Any, Event], Any], items: Iterable[Any], workers: int) -> list:
    """`work(item, stop)` for each. Ctrl-C only sets `stop`, so it cuts no step of theirs short."""
    stop = Event()
    with Threads(workers) as threads:
        try:
            futures = [*map(ended, [threads.submit(work, item, stop) for item in items])]
            return [future.result() for future in futures]
        finally:
            stop.set()
            threads.shutdown(cancel_futures=True)


def with_parameters(notebook: NotebookNode, parameters: Mapping[str, Any]) -> NotebookNode:
    """A copy with a cell that sets them. papermill's own would turn a set or a tuple into text."""
    notebook = copy.deepcopy(notebook)
    notebook.metadata.kernelspec = _KERNEL | notebook.metadata.get("kernelspec", {})
    lines = ["# Parameters", *(f"{name} = {value!r}" for name, value in parameters.items())]
    injected = new_code_cell("\n".join(lines), metadata={"tags": [series.INJECTED]})
    if notebook.nbformat_minor < 5:
        del injected["id"]
    notebook.cells = cells = series.own_cells(notebook)
    cells.insert(cells.index(own) + 1 if (own := cell_of(notebook)) else 0, injected)
    return notebook


def execute(
    notebook: NotebookNode, beside: Path, environment: Mapping[str, str], stop: Event, log: bool
) -> None:
    """Fill in the outputs of a notebook that lies in `beside`. A failure raises `CellError`."""
    for name in ("traitlets", "asyncio"):  # We report a failure or an interruption ourselves.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    # The kernel works in another folder, so it would miss a matplotlibrc in this one.
    settings = {COMMIT: "", "MATPLOTLIBRC": os.path.abspath(matplotlib_fname()), **environment}
    kernels, cells = list[AsyncKernelManager](), list[NotebookNode]()

    class Kernel(AsyncKernelManager):
        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            # With no installed kernels, `python3` is this interpreter.
            self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
            kernels.append(self)
            options |= {"cwd": paths.home(), "env": os.environ | settings}
            await super().start_kernel(**options)

    def begin(cell: NotebookNode, **_: Any) -> None:
        cells.append(cell)
        if stop.is_set():
            raise CellError(cell, "KeyboardInterrupt", "interrupted")

    notebook.metadata.papermill = {}
    with Threads(1) as thread:
        running = thread.submit(
            NBClientEngine.execute_notebook,
            notebook,
            "python3",
            progress_bar=False,
            kernel_manager_class=Kernel,
            extra_arguments=["--log-level=50", "-c", _SET_UP.format(str(beside))],
            shutdown_kernel="immediate",
            on_cell_start=begin,
            on_cell_executed=_check,
            stdout_file=SimpleNamespace(write=_show_notices, flush=sys.stderr.flush)
            if log
            else None,
            stderr_file=sys.stderr if log else None,
        )
        while wait([running], 0.1).not_done and not (stop.is_set() and cells):
            pass
        for signal in ("interrupt_kernel", "_async_kill_kernel"):
            if not running.done() and kernels[0].has_kernel:
                run_sync(getattr(kernels[0], signal))()
                wait([running], _SECONDS_TO_SAVE)
    try:
        running.result()
    except DeadKernelError:
        raise CellError(cells[-1], "", "the kernel died") from None


def _check(cell: NotebookNode, execute_reply: dict, **_: Any) -> None:
    """A failed magic shows only in the reply, and an error within one only in the outputs."""
    errors = [each for each in (execute_reply["content"], *cell.outputs) if "ename" in each]
    if errors and "raises-exception" not in cell.metadata.get("tags", []):
        name, cause = errors[0]["ename"], " ".join(errors[0]["evalue"].split())
        raise CellError(cell, name, f"{name}: {cause}")


def _show_notices(text: str) -> None:
    sys.stderr.writelines(f"  {each}\n" for each in text.splitlines() if each.startswith(_NOTICES))


def tidy(notebook: NotebookNode) -> None:
    """Drop timings, paths and progress bars, so that a rerun changes only what it must."""
    for name in ("widgets", "papermill"):
        notebook.metadata.pop(name, None)
    for cell in notebook.cells:
        for name in ("papermill", "execution"):
            cell.metadata.pop(name, None)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    stamps.restamp(notebook)
    for number, cell in enumerate(code, 1):
        cell.execution_count = number
        outputs, cell.outputs = cell.outputs, []
        for output in outputs:
            if "execution_count" in output:
                output.execution_count = number
            if output.get("metadata", {}).get("needs_kernel"):
                continue
            # A widget dies with its kernel, and would hide its still picture.
            output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
            stream = output.get("name")
            if stream == "stderr" and "\r" in output.text:
                continue
            if stream and cell.outputs and cell.outputs[-1].get("name") == stream:
                cell.outputs[-1].text += output.text  # Where a stream is cut depends on timing.
            else:
                cell.outputs.append(output)
