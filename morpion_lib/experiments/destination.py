"""A run's parameters, and the folder that they give it. Internal."""

import json
import os
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import filelock

from ..util import paths
from ..util.errors import MorpionError
from . import parameters, series
from .parameters import LOOKS, SWITCHES, Values

# The runner's word to the notebook, as JSON: the folder that a `commit` is gathered in, whether to
# `recompute`, or the reason to `accept`. Those two apply to the results in `names`, or else to all
# `but` some.
ORDERS = "MORPION_ORDERS"
SETTING = ("seed", "variant", "start")


class Destination:
    """The setting and the switches count as they are now, and the rest as when the run began."""

    def __init__(self, notebook: str, namespace: Mapping[str, Any]) -> None:
        self.notebook, self._namespace = series.name_of(notebook), namespace
        self._orders = json.loads(os.environ.get(ORDERS, "{}"))
        self.is_committing = "commit" in self._orders
        committed = saved = parameters.committed(self.notebook) or {}
        if file := series.notebooks().get(self.notebook):
            with suppress(MorpionError):  # What is saved need not be what is being run.
                saved = parameters.values_in(series.read_notebook(file))
        self._baseline = {"seed": 0} | (committed or saved)
        self._usual = {"seed": 0} | LOOKS | SWITCHES | saved
        self._values = self._usual | self._now(self._usual)
        for name in {*SETTING} - self._usual.keys():  # It may have been added, and not saved yet.
            with suppress(KeyError, MorpionError):
                self._values[name] = parameters.valid_value(name, namespace[name], "")
        self._files: set[str] = set()
        self._announced: Path | None = None

    def values(self) -> Values:
        names = self._values.keys() & {*SETTING, *LOOKS, *SWITCHES}
        if not isinstance(self._namespace.get("start"), Iterable | os.PathLike):
            names.discard("start")  # As after `start = time.time()`.
        self._values |= self._now(names)
        return self._values

    @property
    def usual_folder(self) -> Path:
        """It has the long results and the checkpoints, in a commit too."""
        return parameters.folder_for(self._changes(), self.values()["out_dir"])

    @property
    def folder(self) -> Path:
        folder = Path(self._orders.get("commit", self.usual_folder))
        if folder != self._announced and not self.is_committing:
            if changed := self._changes():
                print(f"This run differs from the committed one in {parameters.in_words(changed)}.")
            print(f"Writing to {paths.shown(folder)}.")
        self._announced = folder
        return folder

    @property
    def flags(self) -> str:
        """What gives this run on the command line, after a space."""
        words = []
        for name, value in self._changes().items():
            words += ["-p", name, value if isinstance(value, str) else repr(value)]
        if self.usual_folder != parameters.folder_for(self._changes(), ""):
            words += ["--out", str(self.usual_folder)]
        return f" {shlex.join(words)}" if words else ""

    def may_reuse(self, result: str) -> bool:
        """A smoke run takes every code path."""
        values = self.values()
        return not (values["smoke"] or values["recompute"] or self._order("recompute", result))

    def acceptance(self, result: str) -> str | None:
        return self._order("accept", result)

    def target(self, relative: str) -> Path:
        """Where to write a file. The run's parameters go on record beside its figures."""
        if relative.startswith("data/"):
            self._files.add(relative)
        record = self.folder / series.record_file(self.notebook)
        parameters.write_record(record, self.values(), self._files)
        return self.folder / relative

    def lock(self) -> filelock.FileLock:
        """Several runs may share a folder."""
        return filelock.FileLock(self.usual_folder / "checkpoints" / "run.lock")

    def _now(self, names: Iterable[str]) -> Values:
        given = {name: self._namespace[name] for name in names if name in self._namespace}
        return parameters.valid_values(given, {"variant": "", "start": ""} | self._usual)

    def _changes(self) -> Values:
        return parameters.changes(self.values(), self._baseline)

    def _order(self, name: str, result: str) -> Any:
        names = self._orders.get("names") or [result]
        if result not in names or result in self._orders.get("but", []):
            return None
        return self._orders.get(name)
