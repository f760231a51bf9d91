"""Threads that Ctrl-C cannot deadlock. Internal.

A KeyboardInterrupt inside `concurrent.futures` can leave a lock held, for which a worker then waits
for ever. So these calls are short, and take their signals only when they have ended.
"""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_WAIT_SECONDS = 0.2  # On Windows too: there, Ctrl-C does not end an endless wait.


class Threads(futures.ThreadPoolExecutor):
    def submit(self, function: Callable[..., Any], /, *given: Any, **named: Any) -> futures.Future:
        with _signals_deferred():
            return super().submit(function, *given, **named)

    def map(self, fn: Callable[..., Any], *items: Iterable, **_: Any) -> Iterator[Any]:
        jobs = [self.submit(fn, *each) for each in zip(*items, strict=False)]
        try:
            yield from (ended(job).result() for job in jobs)
        finally:
            with _signals_deferred():
                for job in jobs:
                    job.cancel()


def finished(jobs: Iterable[futures.Future]) -> set[futures.Future]:
    """The jobs that have ended, after a brief wait for the first."""
    with _signals_deferred():
        return futures.wait(jobs, _WAIT_SECONDS, futures.FIRST_COMPLETED).done


def ended(job: futures.Future) -> futures.Future:
    """The job, once it has a result or an error."""
    while True:
        with _signals_deferred(), suppress(TimeoutError):
            job.exception(_WAIT_SECONDS)
            return job


@contextmanager
def _signals_deferred() -> Iterator[None]:
    with ExitStack() as stack:
        received = stack.enter_context(ExitStack())
        for number in _SIGNALS if threading.current_thread() is threading.main_thread() else ():
            if callable(handler := signal.getsignal(number)):
                stack.callback(signal.signal, number, handler)
                signal.signal(number, lambda got, _: received.callback(signal.raise_signal, got))
        yield
