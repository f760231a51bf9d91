"""The folder of a computation, which outlasts an interruption but not its end. Internal."""

import json
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from ..util.digests import digest
from ..util.files import reading_json, write_file
from . import history

_FORMAT = 1
_MAX_BYTES = 10_000_000
_under_way: set[Path] = set()
_finished: Counter = Counter()  # How often each step has ended, since the last interruption.


@contextmanager
def resumable(folder: Path, what: str) -> Iterator[Callable[[], float]]:
    """Keep what `folder` has, if the reader's modules are the same. Yields a clock of all tries."""
    seconds, began, modules = 0.0, time.perf_counter(), {}
    if (file := folder / "progress.json").exists():
        with reading_json(file, _MAX_BYTES, [_FORMAT], "delete its folder") as earlier:
            if history.are_unchanged(earlier["modules"]):
                seconds, modules = earlier["seconds"], earlier["modules"]
    if seconds and any(path.is_file() and path != file for path in folder.rglob("*")):
        print(f"Resuming {what}, which was interrupted.")
    else:
        seconds = 0
        shutil.rmtree(folder, ignore_errors=True)

    def clock() -> float:
        return seconds + time.perf_counter() - began

    def record() -> None:
        note = {"format": _FORMAT, "seconds": clock(), "modules": modules | history.modules()}
        write_file(file, json.dumps(note))

    record()
    _under_way.add(folder)
    try:
        yield clock
    except BaseException:
        _finished.clear()
        record()
        raise
    finally:
        _under_way.discard(folder)
        for place in [each for each in _finished if each[0].is_relative_to(folder)]:
            del _finished[place]
    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def step(top: Path, what: str, key: Any) -> Iterator[Path]:
    """A folder in `top`. Within a longer computation, it lasts as long as that one does.

    The calls of a loop may differ in what no key shows, so they are told apart by number.
    """
    is_within = not _under_way.isdisjoint([top, *top.parents])
    place = top, digest(key), len(history.cells())
    folder = top / digest([key, _finished[place], is_within or history.code_digest()])
    with nullcontext() if is_within else resumable(folder, what):
        yield folder
    _finished[place] += 1
