"""Executing one notebook headless, through papermill. Internal."""

import copy
import logging
import os
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from traitlets import default

from ..util import paths
from .series import read_notebook

_SECONDS_TO_SAVE = 2  # For an interrupted cell.
_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


class _Notices:
    """Passes on what a run says about long work and about where it writes, and nothing else."""

    def write(self, text: str) -> None:
        for line in text.splitlines():
            if line.startswith(("Computing ", "This run differs ", "The code that made ")):
                print(f"  {line}", file=sys.stderr)

    def flush(self) -> None:
        pass


def execute(
    notebook: NotebookNode, parameters: Mapping[str, Any], environment: Mapping[str, str]
) -> tuple[NotebookNode, str | None]:
    """The notebook with its outputs, and what failed, if anything did."""

    class ThisEnvironment(AsyncKernelManager):
        """Makes `python3` this interpreter, whatever kernels the user has installed."""

        @default("kernel_spec_manager")
        def _no_installed_kernels(self) -> KernelSpecManager:
            return KernelSpecManager(kernel_dirs=[])

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            options["extra_arguments"] = [*options.get("extra_arguments", []), "--log-level=50"]
            options |= {"cwd": paths.home(), "env": {**os.environ, **environment}}
            await super().start_kernel(**options)

        async def shutdown_kernel(self, *given: Any, **options: Any) -> None:  # type: ignore[override]
            if isinstance(sys.exception(), KeyboardInterrupt):
                await self.interrupt_kernel()
                time.sleep(_SECONDS_TO_SAVE)  # Awaiting would let the interruption come again.
                provisioner: Any = self.provisioner
                await provisioner.kill()
                provisioner.process.wait()  # Likewise, or the kernel may be left as a zombie.
            await super().shutdown_kernel(*given, **options)

    notebook = copy.deepcopy(notebook)
    notebook.metadata.kernelspec = _KERNEL | notebook.metadata.get("kernelspec", {})
    for name in ("papermill", "asyncio"):  # We report a failure or an interruption ourselves.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory() as scratch:
        executed, died = Path(scratch) / "executed.ipynb", False
        try:
            papermill.execute_notebook(
                notebook,
                executed,
                dict(parameters),
                kernel_name="python3",
                progress_bar=False,
                stderr_file=sys.stderr,
                stdout_file=_Notices(),
                kernel_manager_class=ThisEnvironment,
                shutdown_kernel="immediate",
            )
        except papermill.PapermillExecutionError:
            pass  # `_failure` finds it in the notebook, like the SystemExit that papermill lets by.
        except DeadKernelError:
            died = True
        notebook = read_notebook(executed)
    return notebook, _failure(notebook, died)


def _failure(notebook: NotebookNode, died: bool) -> str | None:
    """Which cell failed, by its number and its first line, and why. None if all went well."""
    started = [
        cell
        for cell in notebook.cells
        if cell.cell_type == "code" and cell.metadata.papermill.get("start_time")
    ]
    for number, cell in enumerate(started, 1):
        causes = [f"{out.ename}: {out.evalue}" for out in cell.outputs if "ename" in out]
        if died and number == len(started):
            causes.append("the kernel died")
        if causes:
            first_line = cell.source.strip().partition("\n")[0]
            return f"failed in code cell [{number}] (`{first_line}`): {' '.join(causes[0].split())}"
    return "failed: the kernel died" if died else None


def tidy(notebook: NotebookNode, keep_parameters: bool) -> None:
    """Drop timings, paths and progress bars, so that a rerun changes only what it must."""
    notebook.metadata.pop("widgets", None)
    del notebook.metadata["papermill"]
    notebook.metadata.language_info = {"name": "python"}
    if not keep_parameters:
        notebook.cells = [
            cell for cell in notebook.cells if "injected-parameters" not in cell.metadata.tags
        ]
    for cell in notebook.cells:
        dropped = ["papermill", "execution"] + ["tags"] * (not cell.metadata.tags)
        cell.metadata = {name: each for name, each in cell.metadata.items() if name not in dropped}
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
