"""Progress bars that suit terminals, JupyterLab and headless runs alike. Internal."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm


def progress_bar(
    label: str, total: float | None, unit: str, done: int = 0, show: bool = True
) -> tqdm:
    # Rare updates, and none for quick work: each one is a message to a notebook's kernel client.
    return tqdm(
        desc=label,
        total=total,
        initial=done,
        unit=unit,
        unit_scale=True,
        disable=not show,
        mininterval=2,
        miniters=0,
        delay=2,
        leave=False,
    )


@contextmanager
def saying_if_slow(text: str, show: bool = True) -> Iterator[None]:
    """A line that appears if the block takes more than a moment, and goes at its end."""
    line = tqdm(
        desc=text, position=0, bar_format="{desc}", disable=not show, delay=1.5, leave=False
    )
    timer = threading.Timer(1.6, line.update)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        line.close()
