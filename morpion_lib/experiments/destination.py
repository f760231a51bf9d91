"""Where a run writes, decided afresh from its parameters each time that it does. Internal."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import filelock

from ..util import paths
from ..util.errors import MorpionError, brief
from ..util.files import write_file
from . import gallery, parameters, series
from .parameters import LOOKS, SWITCHES, Values

# The runner's word to the notebook: JSON with the file to `report` to, and for `--commit` the
# folder that the changed run had.
RUNNER = "MORPION_RUNNER"
NOTEBOOK_FILE = "JPY_SESSION_NAME"  # JupyterLab sets it, and so does the runner.
_OPTIONAL = {*LOOKS, *SWITCHES}
_PLAIN = str | int | float | list | tuple | dict | None


class Destination:
    """A run is the committed one only while its parameters and its long results' code are."""

    def __init__(self, notebook: str, namespace: Mapping[str, Any]) -> None:
        self.notebook, self._namespace = _name_of(notebook), namespace
        self._runner = json.loads(os.environ.get(RUNNER, "{}"))
        self._copy = self._copy_being_run()
        stored = parameters.committed(self.notebook)
        self.is_new = stored is None
        file = series.notebooks().get(self.notebook)
        saved = parameters.cell_of(series.read_notebook(file)) if file else None
        self._cell, self._cells_seen = saved.source if saved else "", 0
        # Outside a notebook no cell has run, and every plain value that is given counts.
        given = {} if "In" in namespace else namespace
        unlisted = [name for name in given if name[0] != "_" and isinstance(given[name], _PLAIN)]
        self._listed = [*(stored or {}), *_names_in(self._cell)]
        self._follow_the_parameter_cell()
        if stored is None:
            self._refuse_a_taken_number()
            own = {
                name: namespace[name]
                for name in _names_in(self._cell) or unlisted
                if name in namespace
            }
            own |= parameters.values_in(self._cell)
            stored = parameters.all_checked(own, own)
        self._baseline, self._unlisted = stored, unlisted
        self._is_made, self._is_edited, self._has_left_home = False, False, False
        self._smoke_values: Values | None = None
        self._replaced: dict[str, bytes | None] = {}  # What this run has overwritten at home.
        values = self.values()
        # In smoke mode a notebook shrinks its own sizes, which makes it no other run.
        self._smoke_values = values if values["smoke"] else None
        self._shown: tuple | None = None
        self._is_made = True

    def values(self) -> Values:
        """The parameters as they are now."""
        usual, values = LOOKS | self._baseline | SWITCHES, {}
        self._follow_the_parameter_cell()
        for name in dict.fromkeys([*_names_in(self._cell), *self._unlisted, *usual]):
            if name in self._namespace or name in usual:
                value = self._namespace.get(name, usual.get(name))
                try:
                    values[name] = parameters.checked(name, value, usual.get(name, value))
                except MorpionError:
                    if not self._is_made or name in (*LOOKS, *SWITCHES):
                        raise
                    values[name] = parameters.plain(value)  # The name has been put to another use.
        return values

    def changes(self) -> Values:
        values = self.values()
        if self._smoke_values and values["smoke"]:
            values |= {
                name: each for name, each in self._smoke_values.items() if _is_size(name, each)
            }
        changed = {} if self.is_committing else parameters.changes(values, self._baseline)
        return changed | ({"copy": self._copy} if self._copy else {})

    @property
    def is_committing(self) -> bool:
        return "commit" in self._runner

    @property
    def folder(self) -> Path:
        changed = self.changes()
        folder = parameters.folder_for(changed, self.values()["out_dir"])
        # What was computed under other parameters or code may still be in the notebook's memory.
        if folder == paths.home() and not changed and (self._has_left_home or self._is_edited):
            folder = self.edited_folder
        self._has_left_home |= folder != paths.home()
        if self._shown != (folder, changed, self._is_edited):
            self._announce(folder, changed)
        return folder

    @property
    def edited_folder(self) -> Path:
        return paths.home() / "runs" / f"edited-{self.prefix}"

    @property
    def prefix(self) -> str:
        """Of the notebook's tables."""
        return series.number_of(self.notebook) or self.notebook

    @property
    def scratch(self) -> Path:
        return paths.scratch(self.folder)

    def copies(self, relative: str) -> list[Path]:
        """The existing copies of a stored file, this run's own first."""
        others = [self.edited_folder, *map(Path, self._runner.get("commit", []))]
        spare = [folder / relative for folder in others if (folder / relative).is_file()]
        return list(dict.fromkeys([*paths.find(relative, self.folder), *spare]))

    def target(self, relative: str) -> Path:
        """Where to write a file now. The run's parameters go on record beside its figures."""
        folder, record = self.folder, series.record_file(self.notebook)
        if folder == paths.home():
            for each in (record, relative):
                if each not in self._replaced:
                    old = folder / each
                    self._replaced[each] = old.read_bytes() if old.is_file() else None
        self._keep_record(folder / record)
        return folder / relative

    def game_file(self, name: str) -> Path:
        """A name that another notebook's game has gets this one's number in front."""
        records = [*paths.home().glob(series.record_file("*"))]
        others = [path for path in records if path.parent.name != self.notebook]
        if any(name in parameters.read_record(path)["games"] for path in others):
            name = f"{self.prefix}_{name}"
        path = self.target(f"data/records/{name}.msr")
        self._keep_record(self.folder / series.record_file(self.notebook), name)
        return path

    def mark_edited(self, from_the_top: bool) -> None:
        """The run has turned out not to be the committed one.

        If that was so `from_the_top`, then what it has already written at home goes with it.
        """
        if self.is_committing:
            return
        was_at_home, self._is_edited = self.folder == paths.home(), True
        if (folder := self.folder) == paths.home() or not (was_at_home and from_the_top):
            return
        for relative, old in self._replaced.items():
            if (path := paths.home() / relative).is_file():
                write_file(folder / relative, path.read_bytes())
                path.unlink() if old is None else write_file(path, old)
        if self._replaced:
            self.write_gallery(paths.home())
            self.write_gallery(folder)
        self._replaced.clear()

    def lock(self) -> filelock.FileLock:
        """Runs with different seeds may share `out_dir`."""
        return filelock.FileLock(self.scratch / "checkpoints" / "run.lock")

    def write_gallery(self, folder: Path) -> None:
        """A reader's new notebook joins the committed gallery only through the runner."""
        gallery.write(folder / "figures", [] if folder == paths.SHIPPED else [self.notebook])

    def _keep_record(self, path: Path, *games: str) -> None:
        old = parameters.read_record(path)["games"] if path.exists() else []
        parameters.write_record(path, self.values(), {*old, *games})

    def _announce(self, folder: Path, changed: Values) -> None:
        is_first, self._shown = self._shown is None, (folder, changed, self._is_edited)
        differences = [parameters.in_words(changed)] * bool(changed) + [
            "its code"
        ] * self._is_edited
        if differences:
            print(f"This run differs from the committed one in {' and '.join(differences)}.")
        if changed.keys() - LOOKS.keys() or self._is_edited:
            print(
                "Findings in the notebook's text are those of the committed run, not of this one."
            )
        if self._copy and is_first:
            print(f'To give this copy results of its own, write Run("{self._copy}", globals()).')
        if not is_first and not self._is_edited:
            print("A parameter has changed: run again each cell that depends on it.")
        if folder != paths.home():
            print(f"Writing to {paths.shown(folder)}.")
        if "report" in self._runner:
            report = {"folder": str(folder), "changes": changed, "edited": self._is_edited}
            write_file(self._runner["report"], json.dumps(report))

    def _follow_the_parameter_cell(self) -> None:
        """Take its source as it last ran, which in JupyterLab need not be as it is saved."""
        history, known = self._namespace.get("In", []), {*self._listed} or {"seed"}
        for source in history[self._cells_seen :]:
            is_injected = source.startswith("# Parameters\n")  # By papermill.
            if (
                2 * len(known.intersection(_names_in(source))) > len(known - _OPTIONAL)
                and not is_injected
            ):
                self._cell = source
        self._cells_seen = len(history)

    def _copy_being_run(self) -> str:
        """The name of the file being run, if that is not the notebook whose name it gives."""
        running = Path(self._namespace.get("__session__") or os.environ.get(NOTEBOOK_FILE, ""))
        own = paths.find(f"notebooks/{self.notebook}.ipynb")
        is_copy = own and running.is_file() and not any(map(running.samefile, own))
        return running.stem if is_copy else ""

    def _refuse_a_taken_number(self) -> None:
        if number := series.number_of(self.notebook):
            for record in paths.home().glob(series.record_file(f"{number}_*")):
                if (other := record.parent.name) in series.notebooks():
                    raise MorpionError(
                        f"{number} is the number of {other}: give {self.notebook} another"
                    )


def _name_of(notebook: Any) -> str:
    name = Path(notebook).name.removesuffix(".ipynb") if isinstance(notebook, str | Path) else ""
    if series.matches(name) or name.isdecimal():
        return series.find_notebook(name).stem
    if not re.fullmatch(r"\w[\w .()-]*", name):
        raise MorpionError(f"a run takes the name of its notebook's file, not {brief(notebook)}")
    return name


def _names_in(cell: str) -> list[str]:
    return [name for name, _ in parameters.assignments(cell)]


def _is_size(name: str, value: Any) -> bool:
    return name != "seed" and type(value) in (int, float)
