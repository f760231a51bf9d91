"""Running notebooks in batch: which ones, with what parameters, and into which folder."""

import os
import shutil
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Any

import nbformat
from nbformat import NotebookNode

from ..util import paths
from ..util.arguments import checked
from ..util.digests import plain
from ..util.errors import MorpionError, brief
from ..util.files import FilePath, locked, naming, real_path, write_file
from . import commits, execution, parameters, series, stamps
from .destination import COMMIT, COMMITTING
from .parameters import LOOKS, SWITCHES, Values
from .stored import NotReadError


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
        stored = parameters.committed(file.stem)
        with naming(file):
            saved = parameters.values_in(notebook)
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
        valid = parameters.valid_values(own, self.defaults)
        return {name: parameters.as_literal(name, value) for name, value in valid.items()}

    def changes(self, given: Mapping[str, Any]) -> Values:
        return parameters.changes(self.saved | self.taken(given), self.baseline)


def jobs_for(notebooks: Iterable[FilePath]) -> list[Job]:
    """Those named, or else all that have a number, in reading order."""
    if isinstance(notebooks, str | os.PathLike):
        notebooks = [notebooks]
    files = [series.find_notebook(each) for each in notebooks]
    if not files:  # By their numbers, which passes over an editor's duplicates.
        numbers = filter(None, map(series.number_of, series.notebooks()))
        files = [series.notebooks()[name] for each in numbers for name in series.matches(each)]
    return [Job.of(file) for file in sorted({*map(real_path, files)}, key=lambda path: path.name)]


def refuse_unknown(jobs: list[Job], names: Iterable[str]) -> None:
    known = {name for job in jobs for name in job.defaults}
    if unknown := [name for name in names if name not in known]:
        chosen = ", ".join(series.prefix_of(job.name) for job in jobs)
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
    With `commit`, each that ends well replaces its committed figures, data and outputs.
    """
    return run_jobs(jobs_for(notebooks), dict(parameters or {}), commit)


def run_jobs(jobs: list[Job], given: Values, commit: bool) -> list[Path]:
    refuse_unknown(jobs, given)
    changed = _all_changes(jobs, given)
    out_dirs = [(job.defaults | job.taken(given))["out_dir"] for job in jobs]
    folder = parameters.folder_for(changed, next(filter(None, out_dirs), ""))
    gathered = paths.home() / "runs" / COMMITTING
    if commit:
        _check_commit(jobs, changed, folder)
    else:
        with naming(folder):
            (folder / "notebooks").mkdir(parents=True, exist_ok=True)
    if changed:
        print(f"This run has {parameters.in_words(changed)}.", file=sys.stderr)
    if not commit:
        print(f"Writing to {paths.shown(folder)}.", file=sys.stderr)

    def run(job: Job, stop: Event) -> Path:
        if commit:
            shutil.rmtree(gathered, ignore_errors=True)
        environment = {COMMIT: "1"} if commit else {}
        notebook = execute(job, job.taken(given), folder, environment, stop, log=True)
        if commit and not stop.is_set():
            return _commit(job, notebook, job.taken(given), gathered, folder)
        return save_copy(job, notebook, folder)

    copies, stopped = [], []
    lock = locked(gathered.with_suffix(".lock"), paths.home(), "another commit is under way")
    with lock if commit else nullcontext():
        for job in jobs:
            print(f"{job.name} ...", file=sys.stderr)
            began = time.perf_counter()
            try:
                copies += execution.in_threads(run, [job], 1)
            except NotReadError as error:
                print(error, file=sys.stderr)
                stopped.append(job.name)
            else:
                seconds = time.perf_counter() - began
                print(f"{job.name}: {seconds:.0f} s, {copies[-1]}", file=sys.stderr)
    if stopped:
        raise NotReadError(f"a stored result that was not read stopped {', '.join(stopped)}")
    return copies


def _all_changes(jobs: list[Job], given: Values) -> Values:
    """An edit that was saved in only some of the notebooks gets their numbers in front."""
    changed = {}
    for job in jobs:
        for name, value in job.changes(given).items():
            others = [(each.defaults | each.taken(given)).get(name, value) for each in jobs]
            is_shared = all(plain(other) == value for other in others)
            prefix = "" if is_shared else f"{series.prefix_of(job.name)}."
            changed[prefix + name] = value
    return changed


def _check_commit(jobs: list[Job], changed: Values, folder: Path) -> None:
    if folder != parameters.folder_for(changed, "") or any(
        name.rpartition(".")[2] == "smoke" for name in changed
    ):
        raise MorpionError("a run that is committed cannot be a smoke run, or have another folder")
    for job in jobs:
        if job.saved.get("reuse"):
            raise MorpionError(f"{job.file}: save it with reuse = False, and add --reuse instead")
        if not any(map(job.file.samefile, paths.find(f"notebooks/{job.name}.ipynb"))):
            raise MorpionError(f"{job.file}: move it to notebooks/ before you commit its run")


def execute(
    job: Job, given: Values, folder: Path, environment: dict[str, str], stop: Event, log: bool
) -> NotebookNode:
    """The notebook with its outputs, or an error that names the cell that failed."""
    notebook = execution.with_parameters(job.notebook, given | {"out_dir": paths.shown(folder)})
    try:
        execution.execute(notebook, job.file.parent, environment, stop, log)
    except execution.CellError as error:
        cell, name, cause = error.args
        if name == NotReadError.__name__:
            raise NotReadError(f"{job.name}: {cause.partition(': ')[2]}") from None
        write_file(kept_as := folder / "failed" / job.file.name, nbformat.writes(notebook))
        code = [each for each in series.own_cells(notebook) if each.cell_type == "code"]
        number = next((n for n, each in enumerate(code, 1) if each is cell), 0)
        place = f"code cell [{number}] (`{series.first_line(cell.source)}`)"
        raise MorpionError(f"{job.name} failed in {place}: {cause}; see {kept_as}") from None
    return notebook


def save_copy(job: Job, notebook: NotebookNode, folder: Path) -> Path:
    execution.tidy(notebook)
    stamps.mark_findings(job.name, notebook)
    write_file(copy := folder / "notebooks" / f"{job.name}.ipynb", nbformat.writes(notebook) + "\n")
    return copy


def _commit(job: Job, notebook: NotebookNode, given: Values, gathered: Path, folder: Path) -> Path:
    if job.file.read_bytes() != job.content:
        raise MorpionError(f"{job.file} was saved while it ran, so nothing is committed: run again")
    notebook.cells = series.own_cells(notebook)
    if cell := parameters.cell_of(notebook):
        kept = {name: given[name] for name in given.keys() - SWITCHES.keys()}
        cell.source = parameters.with_values(cell.source, kept)
    execution.tidy(notebook)
    stamps.stamp_of(notebook)["differs"] = False
    saved = commits.commit(job.name, notebook, gathered, folder)
    shutil.rmtree(gathered, ignore_errors=True)
    return saved
