"""Checkpoint and resume, for every training and every search. Internal."""

import os
import time
from collections.abc import Callable, Iterator
from typing import Protocol

from .errors import MorpionError
from .files import FilePath, as_path, naming
from .tensors import Arrays, Checksum, Header, read_arrays, sha256, write_arrays

CURVE_POINTS = 40  # Of a training's learning curve.
_RENAMED = {  # A recipe's fields, as earlier formats named them.
    "foresight": "td_lambda",
    "lessons": "demonstrations",
    "lesson_playouts": "demonstration_playouts",
}


class Checkpoint:
    """The file that some long work is saved to. Without a path, nothing is kept."""

    def __init__(self, path: FilePath | None, kind: str, checksum: Checksum = sha256) -> None:
        self._path = path
        self._kind = kind
        self._checksum = checksum
        self._saved_at = time.monotonic()

    def load(self) -> tuple[Arrays, Header] | None:
        if self._path and os.path.exists(as_path(self._path)):
            return read_arrays(self._path, self._kind, self._checksum)
        return None

    def is_older_than(self, seconds: float) -> bool:
        return bool(self._path) and time.monotonic() - self._saved_at >= seconds

    def save(self, arrays: Arrays, header: Header) -> None:
        if self._path:
            write_arrays(self._path, self._kind, arrays, header, self._checksum)
        self._saved_at = time.monotonic()


class Training(Protocol):
    kind: str  # Of its checkpoint.
    interval: float  # Seconds between checkpoints.
    recipe: Header  # What must be the same to resume.
    state: Header  # How far it has got.

    def steps(self) -> Iterator[None]:
        """Do the work that is left, and yield wherever a checkpoint may be written."""

    def snapshot(self) -> tuple[Arrays, Header]: ...

    def restore(self, arrays: Arrays, header: Header) -> None: ...


def run_to_end(
    training: Training,
    path: FilePath | None,
    upgrade: Callable[[Arrays, Header], None] = lambda *_: None,
) -> None:
    """Resume from `path` if it exists, and keep it up to date. `upgrade` mends an older format."""
    checkpoint = Checkpoint(path, training.kind)
    if stored := checkpoint.load():
        upgrade(*stored)
        recipe = {_RENAMED.get(name, name): each for name, each in stored[1]["recipe"].items()}
        training.state = stored[1]["state"]
        for name in training.recipe | recipe:
            if (theirs := recipe.get(name)) != (ours := training.recipe.get(name)):
                raise MorpionError(f"{path}: the checkpoint has {name} {theirs}, not {ours}")
        with naming(path or ""):
            training.restore(*stored)

    def save() -> None:
        arrays, header = training.snapshot()
        checkpoint.save(arrays, {"recipe": training.recipe, "state": training.state, **header})

    for _ in training.steps():
        if checkpoint.is_older_than(training.interval):
            save()
    if path:
        save()


def is_curve_point(done: int, total: int) -> bool:
    return done * CURVE_POINTS % total < CURVE_POINTS
