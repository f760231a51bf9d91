"""A long table made case by case, so that it can resume."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pandas as pd

from ..util.arguments import checked
from ..util.errors import given_list
from ..util.files import FilePath
from ..util.fingerprints import fingerprint
from ..util.progress import progress_bar
from . import results


@checked
def tabulate(
    function: Callable[..., Any], cases: Iterable[tuple], folder: FilePath | None, workers: int = 1
) -> pd.DataFrame:
    """One table of `function(*case)` for all cases. It may return a row, as a dict, or a table.

    A finished case is kept in `folder`, and is not done again. Use the folder that
    `Run.long_table` gives: it is a new one whenever the function or its inputs change.
    """

    def rows(case: tuple) -> pd.DataFrame:
        file = Path(folder or "", f"{fingerprint(case)}.csv")
        if folder and file.with_suffix(".json").exists():
            return results.load_table(file)
        result = function(*case)
        table = pd.DataFrame([result] if isinstance(result, dict) else result)
        if folder:
            results.save_table(table, file, {})
        return table

    cases, tables, threads = given_list("cases", cases, Iterable), [], ThreadPoolExecutor(workers)
    try:
        with progress_bar("cases", len(cases), "case") as bar:
            for table in (map if workers == 1 else threads.map)(rows, cases):
                tables.append(table)
                bar.update()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
