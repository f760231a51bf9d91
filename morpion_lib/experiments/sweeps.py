"""Running a notebook over a grid of parameters, and gathering one of its tables."""

import copy
import json
import sys
from collections.abc import Iterable, Mapping
from itertools import product
from math import prod
from pathlib import Path
from threading import Event
from typing import Any

import pandas as pd
from nbformat.v4 import new_code_cell

from ..util import paths
from ..util.arguments import checked
from ..util.digests import digest, plain
from ..util.errors import MorpionError, brief
from ..util.files import FilePath, reading_json, write_file
from ..util.machine import CORES, cores, worker_count
from ..util.progress import progress_bar
from . import execution, history, parameters, runner, series, tables
from .parameters import Values, folder_for, label
from .runner import Job, jobs_for, refuse_unknown

MAX_RUNS = 10_000
_DONE = "done.json"  # In the folder of a finished run, until the whole sweep has finished.
_FORMAT, _MAX_BYTES = 1, 10_000_000
_LAST_CELL = "__import__('importlib').import_module({!r}).record_as_done({!r}, {!r})"


@checked
def sweep(
    notebook: FilePath,
    grid: Mapping[str, Iterable[Any]],
    table: str,
    *,
    parameters: Mapping[str, Any] | None = None,
    workers: int | None = None,
    folder: FilePath | None = None,
) -> pd.DataFrame:
    """Run the notebook for each combination of the `grid`'s values, and gather its `table`.

    The result has a column for each name in the grid. `parameters` are the same in all runs. Each
    run has a folder in `folder`, and the same call resumes a sweep that was interrupted.
    """
    (job,), fixed = jobs_for([notebook]), dict(parameters or {})
    refuse_unknown([job], [*grid, *fixed])
    if "out_dir" in (*grid, *fixed):
        raise MorpionError("a sweep chooses each run's out_dir: give it a folder instead")
    prefix = series.prefix_of(job.name)
    top = folder_for({}, str(Path(folder).absolute()) if folder else f"runs/sweep-{prefix}")
    runs = {}
    for point in _points(job, grid):
        given = job.taken(fixed | point)
        runs[top / label(job.changes(given))] = point, given
    _run_all(job, {out: given for out, (_, given) in runs.items()}, worker_count(workers))
    found = [_gathered(out, prefix, table, point) for out, (point, _) in runs.items()]
    for out in runs:
        (out / _DONE).unlink()
    return pd.concat(found, ignore_index=True)


def _points(job: Job, grid: Mapping[str, Iterable[Any]]) -> list[Values]:
    lists = {}
    for name, values in grid.items():
        if (
            isinstance(values, str)
            or not isinstance(values, Iterable)
            or not (items := list(values))
        ):
            raise MorpionError(f"a sweep needs a list of values for {name}, not {brief(values)}")
        lists[name] = items
    if (size := prod(map(len, lists.values()))) > MAX_RUNS:
        raise MorpionError(f"a sweep has {MAX_RUNS:,} runs at most, not {size:,}")
    return [job.taken(dict(zip(lists, each, strict=True))) for each in product(*lists.values())]


def record_as_done(file: str, key: str) -> None:
    """A run's kernel calls this last, since only it knows which modules were imported."""
    write_file(file, json.dumps({"format": _FORMAT, "key": key, "modules": history.modules()}))


def _is_done(file: Path, key: str) -> bool:
    if not file.exists():
        return False
    with reading_json(file, _MAX_BYTES, [_FORMAT], "delete it") as done:
        modules = done["modules"].items()
        return done["key"] == key and all(history.file_digest(x) == old for x, old in modules)


def _run_all(job: Job, runs: dict[Path, Values], workers: int) -> None:
    """Each run has a kernel of its own, with its share of the cores. All are tried."""
    code = [series.cells_digest(job.notebook), history.library_digest()]
    keys = {out: digest([code, plain(job.defaults | given)]) for out, given in runs.items()}
    due = [out for out in runs if not _is_done(out / _DONE, keys[out])]
    if len(due) < len(runs):
        print(f"Resuming the sweep: {len(due)} of its {len(runs)} runs are left.", file=sys.stderr)
    share = str(max(1, cores() // max(1, min(workers, len(due)))))

    def run(out: Path, stop: Event) -> str:
        (out / _DONE).unlink(missing_ok=True)
        own, environment = copy.deepcopy(job), {CORES: share, "OMP_NUM_THREADS": share}
        last = _LAST_CELL.format(__name__, str(out / _DONE), keys[out])
        own.notebook.cells.append(new_code_cell(last))
        try:
            notebook = runner.execute(own, runs[out], out, environment, stop, log=False)
        except MorpionError as error:
            return f"{out.name}: {error}"
        finally:
            bar.update()
        notebook.cells.pop()
        runner.save_copy(job, notebook, out)
        return ""

    with progress_bar("sweep", len(due), "run") as bar:
        failures = [*filter(None, execution.in_threads(run, due, workers))]
    if failures:
        raise MorpionError(
            f"{len(failures)} of the sweep's runs failed. The first was {failures[0]}"
        )


def _gathered(out: Path, prefix: str, name: str, point: Values) -> pd.DataFrame:
    records = [*map(parameters.read_record, sorted(out.glob(series.record_file("*"))))]
    files = [each for record in records for each in record["files"]]
    saved = {Path(x).stem.removeprefix(f"{prefix}_"): x for x in files if x.endswith(".csv")}
    if not (file := saved.get(name) or saved.get(name.removeprefix(f"{prefix}_"))):
        raise MorpionError(
            f"the notebook saved no table {brief(name)}: it has {', '.join(saved) or 'none'}"
        )
    is_committed = any(file in record.get("read", []) for record in records)
    table = tables.load_table(paths.find(file)[0] if is_committed else out / file)
    if any(table.index.names):
        table = table.reset_index()
    for index, (parameter, value) in enumerate(point.items()):
        column = f"{parameter} (parameter)" if parameter in table else parameter
        table.insert(
            index, column, [tuple(value) if isinstance(value, list) else value] * len(table)
        )
    return table
