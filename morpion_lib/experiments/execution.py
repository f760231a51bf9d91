"""Executing notebooks headless, each in a fresh kernel. Internal."""

import asyncio
import copy
import json
import logging
import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from threading import Event
from typing import Any, NamedTuple, TextIO

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from matplotlib import matplotlib_fname
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from ..util import paths
from .destination import ORDERS
from .parameters import cell_of

INJECTED = "injected-parameters"  # papermill's tag.
_SECONDS_TO_SAVE = 2  # For an interrupted cell.
_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
_NOTICES = ("Computing ", "Accepted ")  # The lines of a run that are worth showing at once.
# With Python's own threshold, collecting garbage takes a quarter of the time of the imports.
_COLLECT_SELDOM = "__import__('gc').set_threshold(20_000)"


class CellError(Exception):
    """Its arguments are the cell, the name of its error, and the cause in words."""


class Kernel(NamedTuple):
    """What a notebook's kernel is given."""

    environment: Mapping[str, str] = {}
    orders: Mapping[str, Any] = {}  # For its `Run`: to commit, recompute or accept.
    set_up: str = ""  # Code that runs before the first cell.
    log: TextIO | None = None


def in_threads(work: Callable[[Any, Event], Any], items: Iterable[Any], workers: int) -> list:
    """`work(item, stop)` for each. Ctrl-C only sets `stop`, so it cuts no step of theirs short."""
    stop = Event()
    with ThreadPoolExecutor(workers) as threads:
        try:
            futures = [threads.submit(work, item, stop) for item in items]
            while wait(futures, 1).not_done:  # On Windows, Ctrl-C does not end an endless wait.
                pass
            return [future.result() for future in futures]
        finally:
            stop.set()
            threads.shutdown(cancel_futures=True)


def with_parameters(notebook: NotebookNode, parameters: Mapping[str, Any]) -> NotebookNode:
    """A copy with no outputs, and with a cell that sets the parameters, as papermill has."""
    notebook = copy.deepcopy(notebook)
    notebook.metadata.kernelspec = _KERNEL | notebook.metadata.get("kernelspec", {})
    cells = [cell for cell in notebook.cells if INJECTED not in cell.metadata.get("tags", [])]
    for cell in cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    lines = ["# Parameters", *(f"{name} = {value!r}" for name, value in parameters.items())]
    injected = new_code_cell("\n".join(lines), metadata={"tags": [INJECTED]})
    if notebook.nbformat_minor < 5:
        del injected["id"]
    cells.insert(cells.index(own) + 1 if (own := cell_of(notebook)) else 0, injected)
    notebook.cells = cells
    return notebook


def execute(notebook: NotebookNode, kernel: Kernel, stop: Event) -> None:
    """Fill in the notebook's outputs. A failure raises `CellError`."""
    for name in ("traitlets", "asyncio"):  # We report a failure or an interruption ourselves.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    # With no installed kernels, `python3` is this interpreter.
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = _Client(notebook, manager, timeout=None, shutdown_kernel="immediate")
    client.extra_arguments = ["--log-level=50"]
    client.stream = kernel.log
    notebook.cells.insert(0, new_code_cell(f"{_COLLECT_SELDOM}\n{kernel.set_up}"))
    environment = {**os.environ, **kernel.environment, ORDERS: json.dumps(kernel.orders)}
    # The kernel works in another folder, so it would miss a matplotlibrc in this one.
    environment["MATPLOTLIBRC"] = os.path.abspath(matplotlib_fname())
    try:
        asyncio.run(client.run(stop, cwd=paths.home(), env=environment))
    except DeadKernelError:
        raise CellError(client.cell, "", "the kernel died") from None
    finally:
        del notebook.cells[0]


class _Client(NotebookClient):
    stream: TextIO | None = None
    cell: Any = None
    is_in_a_cell = False

    async def run(self, stop: Event, **options: Any) -> None:
        task = asyncio.ensure_future(self.async_execute(cleanup_kc=True, **options))
        while not task.done() and not (stop.is_set() and self.cell):
            await asyncio.wait([task], timeout=0.1)
        if not task.done() and self.km and self.km.has_kernel:
            await self.km.interrupt_kernel()  # type: ignore[misc]
            await asyncio.wait([task], timeout=_SECONDS_TO_SAVE)
            if self.is_in_a_cell:  # After the last, the kernel is being shut down already.
                task.cancel()
        await task

    async def async_execute_cell(self, cell: NotebookNode, *rest: Any, **named: Any) -> Any:
        self.cell, self.is_in_a_cell = cell, True
        try:
            return await super().async_execute_cell(cell, *rest, **named)
        finally:
            self.is_in_a_cell = False

    async def _check_raise_for_error(self, cell: NotebookNode, _index: int, reply: Any) -> None:  # type: ignore[override]
        """A failed magic shows only in the reply, and an error within one only in the outputs."""
        errors = [each for each in (reply["content"], *cell.outputs) if "ename" in each]
        if errors and "raises-exception" not in cell.metadata.get("tags", []):
            name, cause = errors[0]["ename"], " ".join(errors[0]["evalue"].split())
            raise CellError(cell, name, f"{name}: {cause}")

    def output(self, outs: list, msg: dict, *rest: Any) -> Any:
        content = msg["content"]
        if self.stream and msg["msg_type"] == "stream":
            if content["name"] == "stderr":
                self.stream.write(content["text"])
            else:
                lines = content["text"].splitlines()
                self.stream.writelines(f"  {each}\n" for each in lines if each.startswith(_NOTICES))
            self.stream.flush()
        return super().output(outs, msg, *rest)


def tidy(notebook: NotebookNode) -> None:
    """Drop timings, paths and progress bars, so that a rerun changes only what it must."""
    for name in ("widgets", "papermill"):
        notebook.metadata.pop(name, None)
    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        for name in ("papermill", "execution"):
            cell.metadata.pop(name, None)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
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
