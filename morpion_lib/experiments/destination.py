"""A run's parameters, and the folder that they give it. Internal."""

import os
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from ..util import paths
from ..util.digests import plain
from ..util.errors import MorpionError
from ..util.files import locked
from . import history, parameters, series
from .parameters import LOOKS, SWITCHES, Values

COMMIT = "MORPION_COMMIT"  # The runner sets it for the kernel of a run that it will commit.
COMMITTING = "committing"  # Such a run's files are gathered in this folder of `runs`.
SETTING = ("seed", "variant", "start")
_LOCK_SECONDS = 60


class Destination:
    """The setting and the switches move the folder at once, and the rest at the next `Run`."""

    def __init__(self, notebook: str, namespace: Mapping[str, Any]) -> None:
        self.notebook, self._namespace = series.name_of(notebook), namespace
        self.is_committing = bool(os.environ.get(COMMIT))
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
        self.names = history.parameter_names(self._values)
        self._files: dict[str, bool] = {}  # In `data`, and whether the committed copy was read.
        self._announced: Path | None = None

    def values(self) -> Values:
        names = self._values.keys() & {*SETTING, *LOOKS, *SWITCHES}
        if not isinstance(self._namespace.get("start"), Iterable | os.PathLike):
            names.discard("start")  # As after `start = time.time()`.
        self._values |= self._now(names)
        if self._values["recompute"] and self._values["reuse"]:
            raise MorpionError("recompute and reuse are both True: choose one")
        return self._values

    def parameters(self) -> Values:
        """The whole parameter cell as it stands now, looks and folders aside."""
        now = self.names.difference(SETTING) & self._namespace.keys()
        return parameters.of_a_result(self.values() | {x: self._namespace[x] for x in sorted(now)})

    def changes(self) -> Values:
        return parameters.changes(self.values(), self._baseline)

    @property
    def usual_folder(self) -> Path:
        """It has the long results and the checkpoints, in a commit too."""
        return parameters.folder_for(self.changes(), self.values()["out_dir"])

    @property
    def folder(self) -> Path:
        if self.is_committing:
            return paths.home() / "runs" / COMMITTING
        if (folder := self.usual_folder) != self._announced:
            if changed := self.changes():
                print(f"This run differs from the committed one in {parameters.in_words(changed)}.")
            print(f"Writing to {paths.shown(folder)}.")
        self._announced = folder
        return folder

    def target(self, relative: str, is_committed: bool = False) -> Path:
        """Where to write a file. The run's parameters go on record beside its figures."""
        if relative.startswith("data/"):
            self._files[relative] = is_committed
        record = self.folder / series.record_file(self.notebook)
        read = sorted(filter(self._files.get, self._files))
        parameters.write_record(record, self.values(), self._files, read=read)
        return self.folder / relative

    def lock(self) -> AbstractContextManager:
        """Several runs may share a folder."""
        file = self.usual_folder / "checkpoints" / "run.lock"
        return locked(file, self.usual_folder, "another run has locked it", _LOCK_SECONDS)

    def _now(self, names: Iterable[str]) -> Values:
        given = {name: self._namespace[name] for name in names if name in self._namespace}
        return plain(parameters.valid_values(given, {"variant": "", "start": ""} | self._usual))
