"""A long table made case by case, so that it can resume."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from contextvars import ContextVar, copy_context
from pathlib import Path
from typing import Any

import pandas as pd

from ..util.arguments import checked
from ..util.digests import plain
from ..util.errors import given_list
from ..util.files import FilePath, as_path
from ..util.progress import progress_bar
from ..util.threads import Threads
from . import resuming, tables

_case: ContextVar[Path | None] = ContextVar("case", default=None)  # For a table within a table.


@checked
def tabulate(
    function: Callable[..., Any], cases: Iterable[tuple], folder: FilePath | None, workers: int = 1
) -> pd.DataFrame:
    """One table of `function(*case)` for all cases. It may return a row, as a dict, or a table.

    Until the table is whole, finished cases are kept in `folder`, so that the same call resumes.
    """
    cases = given_list("cases", cases, Iterable)
    return tabulate_in(folder, [function, cases], lambda _, case: function(*case), cases, workers)


def tabulate_in(
    folder: FilePath | None, key: Any, function: Callable[..., Any], cases: list, workers: int
) -> pd.DataFrame:
    """`function(own_folder, case)` for each. `key` tells this table from others in `folder`."""

    def rows(number: int) -> pd.DataFrame:
        own = work / str(number) if work else None
        if own and own.with_suffix(".json").exists():
            return tables.load_table(own.with_suffix(".csv"))
        _case.set(own)
        result = function(own, cases[number])
        table = pd.DataFrame([result] if isinstance(result, dict) else result)
        if own:
            tables.save_table(table, own.with_suffix(".csv"), {})
        return table

    found, threads, context, work = [], Threads(workers), copy_context(), None
    with ExitStack() as stack:
        if folder:
            top, key = as_path(folder).absolute(), plain([key, _case.get()])
            work = stack.enter_context(resuming.step(top, f"the table in {folder}", key))
        stack.callback(threads.shutdown, wait=False, cancel_futures=True)
        bar = stack.enter_context(progress_bar("cases", len(cases), "case"))
        each_of = map if workers == 1 else threads.map
        for table in each_of(lambda number: context.copy().run(rows, number), range(len(cases))):
            found.append(table)
            bar.update()
    has_labels = any(any(table.index.names) for table in found)
    return pd.concat(found, ignore_index=not has_labels) if found else pd.DataFrame()
