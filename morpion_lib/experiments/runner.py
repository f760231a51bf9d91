"""Running notebooks in batch: which ones, with what parameters, and into which folder."""

import json
import os
import sys
import tempfile
import textwrap
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from ..util import paths
from ..util.arguments import checked
from ..util.errors import MorpionError, brief
from ..util.files import FilePath, naming, real_path, write_file
from . import gallery, series
from .destination import NOTEBOOK_FILE, RUNNER
from .parameters import (
    LOOKS,
    SWITCHES,
    Values,
    all_checked,
    cell_of,
    changes,
    committed,
    folder_for,
    in_words,
    values_in,
    with_values,
)

__all__ = ["run_notebooks"]


@dataclass
class Job:
    """One notebook, and how its run differs from the committed one. Internal."""

    file: Path
    content: bytes
    notebook: NotebookNode
    saved: Values  # In its parameter cell.
    baseline: Values

    @classmethod
    def of(cls, file: Path) -> "Job":
        notebook = series.read_notebook(file)
        cell, stored = cell_of(notebook), committed(file.stem)
        with naming(file):
            saved = values_in(cell.source if cell else "", strict=True)
            saved = all_checked(saved, stored or {})
        return cls(file, file.read_bytes(), notebook, saved, saved if stored is None else stored)

    @property
    def name(self) -> str:
        return self.file.stem

    @property
    def defaults(self) -> Values:
        """Of every parameter that it takes."""
        return LOOKS | SWITCHES | self.saved

    def taken(self, given: Mapping[str, Any]) -> Values:
        own = {name: value for name, value in given.items() if name in self.defaults}
        return all_checked(own, self.defaults)

    def changes(self, given: Mapping[str, Any]) -> Values:
        return changes(self.saved | self.taken(given), self.baseline)


def jobs_for(notebooks: Iterable[FilePath]) -> list[Job]:
    """Those named, or else all that have a number, in reading order."""
    if isinstance(notebooks, str | os.PathLike):
        notebooks = [notebooks]
    files = [series.find_notebook(each) for each in notebooks]
    files = files or [path for name, path in series.notebooks().items() if series.number_of(name)]
    return [Job.of(file) for file in sorted({*map(real_path, files)}, key=lambda path: path.name)]


def refuse_unknown(jobs: list[Job], names: Iterable[str]) -> None:
    known = {name for job in jobs for name in job.defaults}
    if unknown := [name for name in names if name not in known]:
        chosen = ", ".join(series.number_of(job.name) or job.name for job in jobs)
        raise MorpionError(
            f"unknown parameter {brief(unknown[0])} for {chosen}: use {', '.join(sorted(known))}"
        )


@checked
def run_notebooks(
    notebooks: Iterable[FilePath] = (),
    parameters: Mapping[str, Any] | None = None,
    *,
    commit: bool = False,
) -> list[Path]:
    """Run the notebooks, or all, in reading order. Returns the executed copies.

    Each parameter goes to the notebooks that take it, and all of them write to one folder.
    `commit` makes this run the committed one, however it differs from that.
    """
    notebooks = notebooks if isinstance(notebooks, str | os.PathLike) else list(notebooks)
    jobs, given = jobs_for(notebooks), dict(parameters or {})
    refuse_unknown(jobs, given)
    changed = _all_changes(jobs, given)
    out_dir = next(filter(None, ((job.defaults | job.taken(given))["out_dir"] for job in jobs)), "")
    folder, runner = folder_for(changed, out_dir), dict[str, Any]()
    if commit:
        _check_commit(jobs, changed, out_dir)
        folder, runner = paths.home(), {"commit": [str(folder)]}
    with naming(folder):
        (folder / "notebooks").mkdir(parents=True, exist_ok=True)
    if changed:
        whose = "It becomes the committed one" if commit else f"Writing to {paths.shown(folder)}"
        print(f"This run has {in_words(changed)}. {whose}.", file=sys.stderr)
    copies = []
    for job in jobs:
        # Once a notebook's code has sent it elsewhere, the later ones follow, to use its results.
        copy, edited = _run(job, job.taken(given), folder, runner)
        if edited:
            folder, runner["follows"] = edited, True
        copies.append(copy)
    if folder == paths.home() and (commit or not notebooks):
        gallery.write(folder / "figures", [job.name for job in jobs])
    return copies


def _all_changes(jobs: list[Job], given: Values) -> Values:
    """An edit that was saved in only some of the notebooks gets their numbers in front."""
    changed = {}
    for job in jobs:
        for name, value in job.changes(given).items():
            others = [(each.defaults | each.taken(given)).get(name, value) for each in jobs]
            is_shared = all(other == value for other in others)
            changed[name if is_shared else f"{series.number_of(job.name) or job.name}.{name}"] = (
                value
            )
    return changed


def _check_commit(jobs: list[Job], changed: Values, out_dir: str) -> None:
    if out_dir or any(name.rpartition(".")[2] == "smoke" for name in changed):
        raise MorpionError("a run that is committed cannot be a smoke run, or have another folder")
    for job in jobs:
        if not _is_in_the_series(job):
            raise MorpionError(f"{job.file}: move it to notebooks/ before you commit its run")


def _is_in_the_series(job: Job) -> bool:
    return any(map(job.file.samefile, paths.find(f"notebooks/{job.name}.ipynb")))


def _run(job: Job, given: Values, folder: Path, runner: dict[str, Any]) -> tuple[Path, Path | None]:
    """The executed copy and, if its code turned out to be edited, the folder that it took."""
    from . import execution  # Late: papermill is slow to import, and a notebook seldom needs it.

    print(f"{job.name} ...", file=sys.stderr)
    began = time.perf_counter()
    if folder != paths.home():
        given = given | {"out_dir": paths.shown(folder)}
    if "commit" in runner and (cell := cell_of(job.notebook)):
        kept = {name: given[name] for name in given.keys() - SWITCHES.keys()}
        cell.source = with_values(cell.source, kept)
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / "report.json"
        # As in JupyterLab, a notebook can import the modules that lie beside it.
        imports = os.pathsep.join(
            filter(None, [os.environ.get("PYTHONPATH"), str(job.file.parent)])
        )
        environment = {NOTEBOOK_FILE: str(job.file), "PYTHONPATH": imports}
        environment[RUNNER] = json.dumps(runner | {"report": str(file)})
        notebook, failure = execution.execute(job.notebook, given, environment)
        report = json.loads(file.read_text()) if file.exists() else {}
    own = Path(report.get("folder", folder))
    if failure:
        kept_as = paths.scratch(own) / "failed" / job.file.name
        write_file(kept_as, nbformat.writes(notebook))
        raise MorpionError(f"{job.name} {failure}; see {kept_as}")
    # The copy at home is the next run's source, so it must not keep this run's parameters.
    is_source = own == paths.home() and _is_in_the_series(job)
    is_source &= job.file.read_bytes() == job.content  # Edits saved meanwhile are not lost.
    execution.tidy(notebook, keep_parameters=not is_source)
    if (
        report.get("edited")
        or report.get("changes", {}).keys() - LOOKS.keys()
        or runner.get("follows")
    ):
        _mark_findings(notebook)
    copy = (own if is_source else paths.scratch(own)) / "notebooks" / f"{job.name}.ipynb"
    write_file(copy, nbformat.writes(notebook) + "\n")
    print(f"{job.name}: {time.perf_counter() - began:.0f} s, {copy}", file=sys.stderr)
    return copy, own if report.get("edited") else None


def _mark_findings(notebook: NotebookNode) -> None:
    """Text cannot follow a run. So a cell tagged `findings` says whose they are."""
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and "findings" in cell.metadata.get("tags", []):
            cell.metadata.tags.remove("findings")
            quoted = textwrap.indent(cell.source, "> ", lambda _: True)
            cell.source = (
                f"*The committed run found the following. This run differs from it.*\n\n{quoted}"
            )
