"""Slurm ends a job with SIGTERM, and a closed terminal with SIGHUP. Both count as Ctrl-C."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_REPEAT_SECONDS = 5  # A terminal and its shell each send one, and the second must not stop a save.


@contextmanager
def ending_as_at_ctrl_c() -> Iterator[list[int]]:
    """Yields a list that gets the number of any such signal."""
    received, last = list[int](), -float("inf")

    def interrupt(number: int, _frame: Any) -> None:
        nonlocal last
        if time.monotonic() > last + _REPEAT_SECONDS:
            last = time.monotonic()
            received.append(number)
            raise KeyboardInterrupt

    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    is_main = threading.current_thread() is threading.main_thread()
    # Under nohup, SIGHUP is ignored already, and stays so.
    taken = [each for each in numbers if is_main and signal.getsignal(each) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, interrupt)
    try:
        yield received
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
