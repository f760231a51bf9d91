"""A long table made case by case, so that it can resume."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

import pandas as pd

from ..util.arguments import checked
from ..util.digests import Dependencies, deep_digest, digest
from ..util.errors import given_list
from ..util.files import FilePath, as_path
from ..util.progress import progress_bar
from . import inputs, library, tables


@checked
def tabulate(
    function: Callable[..., Any], cases: Iterable[tuple], folder: FilePath | None, workers: int = 1
) -> pd.DataFrame:
    """One table of `function(*case)` for all cases. It may return a row, as a dict, or a table.

    A finished case is kept in `folder`, and is not done again for the same code and inputs.
    """
    return tabulate_for(function, function, given_list("cases", cases, Iterable), folder, workers)


def tabulate_for(
    identity: Any, function: Callable[..., Any], cases: list, folder: FilePath | None, workers: int
) -> pd.DataFrame:
    """`tabulate`, where `identity` holds all that the function depends on."""

    def rows(case: tuple) -> pd.DataFrame:
        file = work / f"{deep_digest(case)}.csv" if work else None
        if file and file.with_suffix(".json").exists():
            return tables.load_table(file)
        result = function(*case)
        table = pd.DataFrame([result] if isinstance(result, dict) else result)
        if file:
            tables.save_table(table, file, {})
        return table

    found, threads = [], ThreadPoolExecutor(workers)
    work = None
    with ExitStack() as stack:
        if folder:
            reached, top = Dependencies(identity), as_path(folder).absolute()
            work = top / digest([reached.names, library.digests(reached.modules)])
            reached.reset()
            stack.enter_context(inputs.watching(work, top, [top], reached.texts))
        stack.callback(threads.shutdown, wait=False, cancel_futures=True)
        bar = stack.enter_context(progress_bar("cases", len(cases), "case"))
        for table in (map if workers == 1 else threads.map)(rows, cases):
            found.append(table)
            bar.update()
    has_labels = any(any(table.index.names) for table in found)
    return pd.concat(found, ignore_index=not has_labels) if found else pd.DataFrame()
