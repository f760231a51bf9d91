"""A hunt's folder: its settings, its lock, its best game and its checkpoints."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ...core.game import Game
from ...records import load, save
from ...util.checkpoints import Checkpoint
from ...util.digests import digest
from ...util.errors import MorpionError, brief
from ...util.files import FilePath, as_path, locked, naming, reading_json, write_file
from ..search_state import State
from .packing import SearchCheckpoint
from .plan import Plan

FORMAT = 1
MAX_SETTINGS_BYTES = 1_000_000
# A hunt may name a reader's code or network by a digest of an earlier kind, which we cannot make.
# It keeps it, since its checkpoints' checksums cover that digest.
_RELEASED_DIGITS = {"code": (12, 16), "heuristic": (12, 16), "model": (16,)}
# It keeps the options that have gone too, for the same reason, and goes on without them.
_RETIRED = {"by_family", "refill", "nrpa_playouts"}
# Likewise it keeps the fingerprints of models that we have retrained, and goes on with today's.
_REPLACED_BY = {
    "ad919eadd1d0": "29edf5ab1f85",
    "7917dcfabfe6": "168239d02ad3",
    "335cf060ac2d": "16e196478967",
    "e5bfc7e2e738": "5fe6d4c56696",
}


@dataclass
class Folder:
    path: Path
    origin: Game
    settings: dict[str, Any]  # What must be the same to resume.

    def claim(self, effort: dict[str, float]) -> None:
        """Record the settings, or refuse them. A hunt's budget and number of runs may only grow."""
        file = self.path / "hunt.json"
        if file.exists():
            settings, earlier = read_settings(file)
            for name in self.settings.keys() & _RELEASED_DIGITS.keys():
                if len(str(settings.get(name))) in _RELEASED_DIGITS[name]:
                    self.settings[name] = settings[name]
                    self.settings.pop("sample", None)
            for name in self.settings.keys() & {"model", "policy"}:
                if _REPLACED_BY.get(str(settings.get(name))) == self.settings[name]:
                    self.settings[name] = settings[name]
            self.settings |= {name: settings[name] for name in settings if name in _RETIRED}
            if difference := _difference(settings, self.settings, earlier, effort):
                raise MorpionError(
                    f"{self.path} holds a hunt with {difference}: "
                    "repeat its settings, or choose another folder"
                )
        elif theirs := [name for name in ("best.msr", "runs.csv") if (self.path / name).exists()]:
            raise MorpionError(
                f"{self.path} has a {theirs[0]} but no hunt.json: choose another folder"
            )
        note = {"format": FORMAT, "effort": effort, "settings": self.settings}
        write_file(file, json.dumps(note) + "\n")
        for leftover in (*self.path.glob(".*.partial"), *self.path.glob("checkpoints/.*.partial")):
            leftover.unlink()

    def best(self) -> Game:
        """The saved one, or else the origin."""
        if not (path := self.path / "best.msr").exists():
            return self.origin
        game, origin = load(path), self.origin
        if self.settings["start"] == "free":
            fits = (game.variant, len(game.start)) == (origin.variant, self.settings.get("dots"))
        else:
            fits = Game(game.variant, game.start, game.history[: origin.score]) == origin
        if not fits:
            raise MorpionError(f"{path}: not a game of this hunt: move it away")
        return game

    def keep_best(self, game: Game) -> None:
        save(game, self.path / "best.msr")

    def checkpoint(self, seed: int) -> Checkpoint:
        path = self.path / "checkpoints" / f"seed-{seed}.safetensors"
        return SearchCheckpoint(path, "search", partial(_digest, self.settings, seed))


def _digest(settings: dict[str, Any], seed: int, state: State, note: dict[str, Any]) -> str:
    """It covers the hunt's settings, so that a checkpoint of another hunt is refused."""
    layout = {name: [array.dtype.name, array.shape] for name, array in state.items()}
    text = json.dumps([settings, seed, note, layout], sort_keys=True)
    checksum = hashlib.sha256(text.encode())
    for name in sorted(state):
        checksum.update(state[name].data)
    return checksum.hexdigest()


def read_settings(file: Path) -> tuple[dict[str, Any], dict[str, float]]:
    advice = "restore it, or choose another folder"
    with reading_json(file, MAX_SETTINGS_BYTES, [FORMAT], advice) as note:
        return dict(note["settings"]), {name: value + 0 for name, value in note["effort"].items()}


def began_with_a_policy(out: FilePath) -> bool:
    file = as_path(out) / "hunt.json"
    return file.is_file() and "policy" in read_settings(file)[0]


@contextmanager
def hunt_folder(out: FilePath, plan: Plan, origin: Game, seed: int, runs: int) -> Iterator[Folder]:
    """The folder, locked. The system drops the lock if the process is killed."""
    settings = {
        "method": plan.name,
        **plan.options,
        "variant": origin.variant,
        "start": "free" if plan.is_free else [list(dot) for dot in origin.start],
        "fixed moves": [list(move) for move in origin.history],
        "seed": seed,
    }
    # Code with random numbers of its own is known by its source alone.
    if plan.sample and (sample := plan.sample()) == plan.sample():
        settings["sample"] = digest(sample)
    folder = Folder(as_path(out), origin, settings)
    with naming(out):
        if folder.path.is_file():
            raise MorpionError("a hunt needs a folder, and this is a file")
    with locked(folder.path / "hunt.lock", out, "another hunt is running in this folder"):
        folder.claim({plan.budget.unit: plan.budget.amount, "runs": runs})
        yield folder


def _difference(
    old: dict[str, Any], new: dict[str, Any], spent: dict[str, float], asked: dict[str, float]
) -> str | None:
    for name in {"method": None, "start": None} | new | old:
        if old.get(name) != (value := new.get(name)):
            if name in ("start", "fixed moves"):
                return "another start" if name == "start" else "other fixed moves"
            if name == "sample":
                return "code that played otherwise"
            if name == "improving":
                return "another game to improve" if name in old else "no game to improve"
            return f"{name} {brief(old.get(name))}, not {brief(value)}"
    for name, value in asked.items():
        if name not in spent:
            return f"no budget in {name}"
        if value < spent[name]:
            return f"{name} {spent[name]:.19g}, which may grow but not shrink to {value:.19g}"
    return None
