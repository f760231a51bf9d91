"""Running a notebook over a grid of parameters, and gathering one of its tables."""

from collections.abc import Iterable, Mapping
from itertools import product
from math import prod
from pathlib import Path
from threading import Event
from typing import Any

import pandas as pd

from ..util import paths
from ..util.arguments import checked
from ..util.digests import digest
from ..util.errors import MorpionError, brief
from ..util.files import FilePath, write_file
from ..util.machine import CORES, cores, worker_count
from ..util.progress import progress_bar
from . import execution, inputs, library, parameters, runner, series, tables
from .parameters import Values, folder_for, label
from .runner import Job, jobs_for, refuse_unknown

MAX_RUNS = 10_000
_DONE = "done.txt"  # In a finished run's folder: a digest of its code and its parameters.
_SET_UP = "__import__('importlib').import_module({!r}).watch_over({!r}).begin()"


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
    run has a folder in `folder`, and is skipped if it has finished with the same code and files.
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


def watch_over(out: FilePath) -> inputs.Watch:
    """For all the files that a run's kernel opens, but for its own."""
    return inputs.Watch(Path(out, "inputs.txt"), Path(out), [Path(out)])


def _run_all(job: Job, runs: dict[Path, Values], workers: int) -> None:
    """Each run has a kernel of its own, with its share of the cores. All are tried."""
    code, due = [series.cells_digest(job.notebook), library.digest_of_all()], {}
    for out, given in runs.items():
        key, done = digest([code, job.defaults | given | {"recompute": False}]), out / _DONE
        is_done = done.is_file() and done.read_text() == key and watch_over(out).resume()
        if given.get("recompute") or not is_done:
            due[out] = key
    share = str(max(1, cores() // max(1, min(workers, len(due)))))

    def run(out: Path, stop: Event) -> str:
        for path in (out / _DONE, watch_over(out).journal):
            path.unlink(missing_ok=True)
        environment = {CORES: share, "OMP_NUM_THREADS": share}
        kernel = execution.Kernel(environment, set_up=_SET_UP.format(__name__, str(out)))
        try:
            notebook = runner.execute(job, runs[out], out, kernel, stop)
        except MorpionError as error:
            return f"{out.name}: {error}"
        finally:
            bar.update()
        runner.save_copy(job, notebook, out, job.changes(runs[out]))
        write_file(out / _DONE, due[out])
        return ""

    with progress_bar("sweep", len(due), "run") as bar:
        failures = [*filter(None, execution.in_threads(run, due, workers))]
    if failures:
        raise MorpionError(
            f"{len(failures)} of the sweep's runs failed. The first was {failures[0]}"
        )


def _gathered(out: Path, prefix: str, name: str, point: Values) -> pd.DataFrame:
    records = sorted(out.glob(series.record_file("*")))
    files = [each for path in records for each in parameters.read_record(path)["files"]]
    saved = {Path(x).stem.removeprefix(f"{prefix}_"): x for x in files if x.endswith(".csv")}
    if not (file := saved.get(name) or saved.get(name.removeprefix(f"{prefix}_"))):
        raise MorpionError(
            f"the notebook saved no table {brief(name)}: it has {', '.join(saved) or 'none'}"
        )
    table = tables.load_table(paths.find(file, out)[0])
    if any(table.index.names):
        table = table.reset_index()
    for index, (parameter, value) in enumerate(point.items()):
        column = f"{parameter} (parameter)" if parameter in table else parameter
        table.insert(
            index, column, [tuple(value) if isinstance(value, list) else value] * len(table)
        )
    return table
