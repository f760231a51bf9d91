"""Ctrl-C at every point where Python can take a signal."""

import signal
import sys
import threading
from itertools import count

import pytest

from morpion_lib.util.threads import Threads, ended, finished


def is_free(lock):
    """Whether another thread could take it."""
    taken = []
    other = threading.Thread(target=lambda: taken.append(lock.acquire(timeout=10)), daemon=True)
    other.start()
    other.join()
    return taken == [True]


@pytest.fixture(autouse=True)
def usual_ctrl_c():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


@pytest.mark.parametrize("wait", [ended, lambda job: finished([job])], ids=["ended", "finished"])
def test_ctrl_c_is_never_lost_and_leaves_no_lock_held(wait):
    for point in count():
        calls, sent = count(), []

        def interrupt(frame, event, _argument, point=point, calls=calls, sent=sent):
            is_inside = frame.f_globals["__name__"] in ("threading", "concurrent.futures._base")
            if is_inside and event in ("call", "c_return") and next(calls) == point:
                sent.append(signal.SIGINT)
                signal.raise_signal(signal.SIGINT)

        with Threads(1) as threads:
            job = threads.submit(int)
            job.result()
        try:
            sys.setprofile(interrupt)
            wait(job)
        except KeyboardInterrupt:
            assert is_free(job._condition)
        else:
            assert point > 3 and not sent
            break
        finally:
            sys.setprofile(None)


def test_map_keeps_the_order_and_passes_on_an_error():
    with Threads(2) as threads:
        assert [*threads.map(pow, range(9), count())] == [n**n for n in range(9)]
        with pytest.raises(ZeroDivisionError):
            [*threads.map(divmod, [1, 1], [1, 0])]
