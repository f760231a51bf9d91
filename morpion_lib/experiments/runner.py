"""Running the notebooks headless, through papermill."""

import logging
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from traitlets import default

from ..util import paths
from ..util.errors import MorpionError, brief
from ..util.files import naming, read_text, write_file
from . import series

__all__ = ["run_notebooks"]

MAX_NOTEBOOK_BYTES = 100_000_000


class _ThisEnvironment(AsyncKernelManager):
    """Makes `python3` this interpreter, whatever kernels the user has installed."""

    @default("kernel_spec_manager")
    def _no_installed_kernels(self) -> KernelSpecManager:
        return KernelSpecManager(kernel_dirs=[])

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        options["extra_arguments"] = [*options.get("extra_arguments", []), "--log-level=ERROR"]
        await super().start_kernel(**options)


def run_notebooks(
    notebooks: Iterable[str] = (), parameters: Mapping[str, Any] | None = None
) -> list[Path]:
    """Run the named notebooks, or all, in reading order. Returns the executed copies.

    Each parameter goes to the notebooks that take it, and all of them write to one folder.
    """
    names = sorted({series.notebook_name(name) for name in notebooks} or series.DEFAULTS)
    known = {parameter for name in names for parameter in series.DEFAULTS[name]}
    parameters = parameters or {}
    if unknown := [parameter for parameter in parameters if parameter not in known]:
        raise MorpionError(
            f"unknown parameter {brief(unknown[0])} for {', '.join(name[:2] for name in names)}: "
            f"use {', '.join(sorted(known))}"
        )
    changed = {
        key: value for name in names for key, value in series.changes(name, parameters).items()
    }
    folder = series.output_folder(changed)
    with naming(folder):
        (folder / "notebooks").mkdir(parents=True, exist_ok=True)
    if changed.keys() - {"recompute"}:
        parameters = {**parameters, "out_dir": paths.shown(folder)}
    return [_run(name, series.taken_by(name, parameters), folder) for name in names]


def _run(name: str, parameters: dict[str, Any], folder: Path) -> Path:
    relative = f"notebooks/{name}.ipynb"
    notebook, began = read_notebook(source_of(name)), time.perf_counter()
    print(f"{name} ...", file=sys.stderr)
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory() as scratch:
        executed, died = Path(scratch) / "executed.ipynb", False
        try:
            papermill.execute_notebook(
                notebook,
                executed,
                parameters,
                kernel_name="python3",
                cwd=paths.home(),
                progress_bar=False,
                stderr_file=sys.stderr,
                kernel_manager_class=_ThisEnvironment,
                shutdown_kernel="immediate",
            )
        except papermill.PapermillExecutionError:
            pass  # `_failure` finds it in the notebook, like the SystemExit that papermill lets by.
        except DeadKernelError:
            died = True
        notebook = read_notebook(executed)
    if failure := _failure(notebook, died):
        kept = series.scratch_folder(folder) / "failed" / f"{name}.ipynb"
        write_file(kept, nbformat.writes(notebook))
        raise MorpionError(f"{name} {failure}; see {kept}")
    # The copy at home is the next run's source, so it must not keep this run's parameters.
    _tidy(notebook, keep_parameters=folder != paths.home())
    write_file(folder / relative, nbformat.writes(notebook) + "\n")
    print(f"{name}: {time.perf_counter() - began:.0f} s, {folder / relative}", file=sys.stderr)
    return folder / relative


def source_of(name: str) -> Path:
    """The file of one of the series: at home, or else as shipped."""
    relative = f"notebooks/{name}.ipynb"
    return next(iter(paths.find(relative)), paths.SHIPPED / relative)


def read_notebook(path: Path) -> NotebookNode:
    with naming(path):
        text = read_text(path, MAX_NOTEBOOK_BYTES)
        try:
            return nbformat.reads(text, as_version=4)
        except (ValueError, AttributeError, nbformat.ValidationError):
            raise MorpionError("not a whole Jupyter notebook") from None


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


def _tidy(notebook: NotebookNode, keep_parameters: bool) -> None:
    """Drop timings, paths and progress bars, so that a rerun changes only what it must."""
    notebook.metadata = {
        "kernelspec": notebook.metadata.kernelspec,
        "language_info": {"name": "python"},
    }
    if not keep_parameters:
        notebook.cells = [
            cell for cell in notebook.cells if "injected-parameters" not in cell.metadata.tags
        ]
    for cell in notebook.cells:
        cell.metadata = {"tags": cell.metadata.tags} if cell.metadata.tags else {}
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for number, cell in enumerate(code, 1):
        cell.execution_count = number
        outputs, cell.outputs = cell.outputs, []
        for output in outputs:
            if "execution_count" in output:
                output.execution_count = number
            # A widget dies with its kernel, and would hide its still picture.
            output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
            stream = output.get("name")
            if stream == "stderr" and "\r" in output.text:
                continue
            if stream and cell.outputs and cell.outputs[-1].get("name") == stream:
                cell.outputs[-1].text += output.text  # Where a stream is cut depends on timing.
            else:
                cell.outputs.append(output)
