"""Running a notebook over a grid of parameters, and gathering one of its tables."""

import ast
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from itertools import product
from math import prod
from pathlib import Path
from typing import IO, Any

import pandas as pd

from ..util import paths, source
from ..util.arguments import checked
from ..util.errors import MorpionError, brief
from ..util.files import FilePath, write_file
from ..util.fingerprints import digest
from ..util.machine import CORES, cores, worker_count
from ..util.progress import progress_bar
from . import results, series
from .parameters import Values, label
from .runner import Job, jobs_for, refuse_unknown

MAX_RUNS = 10_000
_DONE = "done.txt"  # In a finished run's folder: a digest of its code and its parameters.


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
    run has a folder in `folder`, and is skipped if the same code has finished there before.
    """
    (job,), fixed = jobs_for([notebook]), dict(parameters or {})
    refuse_unknown([job], [*grid, *fixed])
    if "out_dir" in (*grid, *fixed):
        raise MorpionError("a sweep chooses each run's out_dir: give it a folder instead")
    prefix = series.number_of(job.name) or job.name
    top = Path(folder).absolute() if folder else paths.home() / "runs" / f"sweep-{prefix}"
    runs = {}
    for point in _points(job, grid):
        given = job.taken(fixed | point)
        runs[top / (label(job.changes(given)) or "default")] = point, given
    code = _code_of(job)
    keys = {
        out: digest([code, job.defaults | given | {"recompute": False}], 16)
        for out, (_, given) in runs.items()
    }
    due = {
        out: given
        for out, (_, given) in runs.items()
        if given.get("recompute") or not _is_done(out, keys[out])
    }
    _run_all(job, due, keys, worker_count(workers))
    tables = [
        _gathered(out / "data/results", prefix, table, point) for out, (point, _) in runs.items()
    ]
    return pd.concat(tables, ignore_index=True)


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


def _code_of(job: Job) -> list:
    """The notebook's cells and the modules beside it, without comments or layout."""
    texts = [cell.source for cell in job.notebook.cells if cell.cell_type == "code"]
    texts += [path.read_text("utf-8") for path in sorted(job.file.parent.glob("*.py"))]
    for index, text in enumerate(texts):
        with suppress(SyntaxError):  # A cell with IPython's magic counts as it is written.
            texts[index] = source.outline(ast.parse(text))
    return texts


def _is_done(out: Path, key: str) -> bool:
    return (out / _DONE).is_file() and (out / _DONE).read_text().strip() == key


def _run_all(job: Job, due: dict[Path, Values], keys: dict[Path, str], workers: int) -> None:
    """Each run is a `morpion run` of its own, with its share of the cores. All are tried."""
    share = str(max(1, cores() // max(1, min(workers, len(due)))))
    environment = os.environ | {CORES: share, "OMP_NUM_THREADS": share}
    waiting, failures = list(due), []
    running: dict[Path, tuple[subprocess.Popen, Any]] = {}
    with progress_bar("sweep", len(due), "run") as bar, ExitStack() as logs:
        try:
            while waiting or running:
                if waiting and len(running) < workers:
                    out, log = waiting.pop(0), logs.enter_context(tempfile.TemporaryFile("w+"))
                    (out / _DONE).unlink(missing_ok=True)
                    running[out] = _start(job, due[out], out, environment, log), log
                time.sleep(0.05)
                for out in [out for out in running if running[out][0].poll() is not None]:
                    process, log = running.pop(out)
                    log.seek(0)
                    if process.returncode:
                        last = log.read().strip().splitlines()[-1:] or ["it was killed"]
                        failures.append(f"{out.name}: {last[0].removeprefix('morpion: error: ')}")
                    else:
                        write_file(out / _DONE, keys[out] + "\n")
                    log.close()
                    bar.update()
        finally:
            for process, _ in running.values():  # As at Ctrl-C, so that each stops its kernel.
                process.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
            for process, _ in running.values():
                process.wait()
    if failures:
        raise MorpionError(
            f"{len(failures)} of the sweep's runs failed. The first was {failures[0]}"
        )


def _start(job: Job, given: Values, out: Path, environment: dict, log: IO[str]) -> subprocess.Popen:
    command = [sys.executable, "-m", "morpion_lib", "run", str(job.file), f"--out={out}"]
    for name, value in given.items():
        is_text = isinstance(job.defaults[name], str) and isinstance(value, str)
        command += ["-p", name, value if is_text else repr(value)]
    return subprocess.Popen(
        command, cwd=paths.home(), env=environment, stdout=log, stderr=log, start_new_session=True
    )


def _gathered(folder: Path, prefix: str, name: str, point: Values) -> pd.DataFrame:
    if not (path := folder / f"{prefix}_{name.removeprefix(f'{prefix}_')}.csv").is_file():
        saved = [each.stem.removeprefix(f"{prefix}_") for each in sorted(folder.glob("*.csv"))]
        raise MorpionError(
            f"the notebook saved no table {brief(name)}: it has {', '.join(saved) or 'none'}"
        )
    table = results.load_table(path)
    for index, (parameter, value) in enumerate(point.items()):
        column = f"{parameter} (parameter)" if parameter in table else parameter
        table.insert(
            index, column, [tuple(value) if isinstance(value, list) else value] * len(table)
        )
    return table
