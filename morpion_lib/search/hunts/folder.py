"""A hunt's folder: its settings, its lock, its best game and its checkpoints."""

import hashlib
import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from ...core.game import Game
from ...records import load, save
from ...util.checkpoints import Checkpoint
from ...util.digests import digest
from ...util.errors import MorpionError, brief, whole_number
from ...util.files import FilePath, as_path, locked, naming, reading_json, write_file
from ..methods import MODELS, shipped_policy, usual_options
from ..peaks import Peak
from ..search_state import State
from .packing import SearchCheckpoint
from .plan import MAX_RUNS, Plan, wants_free_start

FORMAT = 2
MAX_SETTINGS_BYTES = 1_000_000
_CODE = {"code", "heuristic"}  # The settings that are digests of a reader's code.
# The file or the name of each model that the caller chose: None for one that was in memory, and
# empty for the shipped one.
Sources = dict[str, str | None]


@dataclass
class Folder:
    path: Path
    origin: Game
    settings: dict[str, Any]  # As the hunt began, for ever: its checkpoints' checksums cover them.
    effort: dict[str, Any]
    sources: Sources | None  # Format 1 did not note them.
    changes: list[dict[str, Any]] = field(default_factory=list)

    @property
    def current(self) -> dict[str, Any]:
        return self.settings | {change["setting"]: change["to"] for change in self.changes}

    @property
    def seeds(self) -> range:
        return range(self.settings["seed"], self.settings["seed"] + self.effort["runs"])

    def unnamed(self, named: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments of `hunt` that a call has left out, as this hunt has them."""
        settings, origin = self.settings, self.origin
        found = {"seed": settings["seed"], "runs": self.effort["runs"], "variant": origin.variant}
        is_free = settings["start"] == "free"
        if wants_free_start(named.get("variant"), named.get("start")) != is_free:
            if not is_free or "start" in named:
                raise self._refusal("another start")
            found["start"] = "free"
        if not named.keys() & {"from_game", "improve"}:
            found["start"] = settings["start"]
            if "improving" in settings:
                found["improve"] = self._game_to_improve()
            elif origin.score:
                found["from_game"] = origin
        method = named.get("method", settings["method"])
        if str(method).strip().lower() == settings["method"].lower():
            found |= {"method": method} | usual_options(settings) | self._models(named)
        return {name: value for name, value in found.items() if name not in named}

    def _models(self, named: Mapping[str, Any]) -> dict[str, Any]:
        """Those that the caller once chose. For the others, a method takes the shipped ones."""
        sources = (self.sources or {}) | dict.fromkeys(self.settings.keys() & _CODE)
        for name, source in sources.items():
            if source is None and ("method" if name == "code" else name) not in named:
                raise self._refusal(f"its own {name}, which it cannot find again")
        found: dict[str, Any] = {name: source for name, source in sources.items() if source}
        is_needed = self.settings["method"] == "redraw" and "policy" in self.settings
        if is_needed and "policy" not in {*found, *named}:
            found["policy"] = shipped_policy(self.origin)
        return found

    def _game_to_improve(self) -> Game:
        for seed in self.seeds:
            if stored := self.checkpoint(seed).load():
                return Peak.of(stored[0]["given"], self.settings.get("dots", 0)).game(self.origin)
        raise self._refusal("a game to improve, and no checkpoint that has it")

    def extend(self, asked: "Folder") -> None:
        """Take on a larger effort, and note any model that was replaced. Refuse other changes."""
        current, wanted = self.current, asked.settings
        replaced = [name for name in wanted if self._is_replaced(name, asked)]
        if _CODE.intersection(replaced):
            replaced.append("sample")
        current |= {name: wanted.get(name) for name in replaced}
        if difference := _difference(current, wanted, self.effort, asked.effort):
            raise self._refusal(difference)
        for name in replaced:
            self.changes.append({"setting": name, "to": wanted.get(name), "after": self.effort})
            if name in MODELS:
                print(f"{self.path} goes on with another {name}: {wanted[name]}.", file=sys.stderr)
        self.effort, self.sources, self.origin = asked.effort, asked.sources, asked.origin

    def _is_replaced(self, name: str, asked: "Folder") -> bool:
        """Whether a setting differs for a reason that is not the caller's choice."""
        old, new = self.current.get(name), asked.settings[name]
        if old == new or (old is None and name not in MODELS):
            return False
        if self.sources is None:  # An earlier release's, whose digests may be of other kinds.
            return name in MODELS or (name in _CODE and len(str(old)) != len(new))
        source = (asked.sources or {}).get(name, "")
        is_same_source = source is not None and source == self.sources.get(name, "")
        return name in MODELS and (is_same_source or new == self.settings.get(name))

    def _refusal(self, difference: str) -> MorpionError:
        advice = "repeat its settings, or choose another folder"
        return MorpionError(f"{self.path} holds a hunt with {difference}: {advice}")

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


def sources_of(named: Mapping[str, Any], earlier: Folder | None) -> Sources:
    sources = dict((earlier and earlier.sources) or {})
    for name in named.keys() & MODELS:
        if isinstance(model := named[name], str | Path):
            sources[name] = os.path.abspath(model) if os.path.isfile(model) else str(model)
        else:
            sources[name] = "" if model is None else None
    return sources


def read_folder(out: FilePath) -> Folder | None:
    """The hunt that is there, if there is one."""
    if not os.path.exists(file := as_path(out) / "hunt.json"):
        return None
    advice = "restore it, or choose another folder"
    with reading_json(file, MAX_SETTINGS_BYTES, [1, FORMAT], advice) as note:
        settings = note["settings"] | {"method": note["settings"]["method"] + ""}
        effort = {name: value + 0 for name, value in note["effort"].items()}
        (_,) = effort.keys() & {"seconds", "playouts"}
        whole_number("seed", settings["seed"], 0)
        whole_number("runs", effort["runs"], 1, MAX_RUNS)
        start = "cross" if settings["start"] == "free" else [*settings["start"]]
        origin = Game(settings["variant"], start, settings["fixed moves"])
        if note["format"] == 1:
            return Folder(file.parent, origin, settings, effort, None)
        changes = [
            {"setting": each["setting"] + "", "to": each["to"], "after": each["after"]}
            for each in note["changes"]
        ]
        return Folder(file.parent, origin, settings, effort, dict(note["sources"]), changes)


@contextmanager
def hunt_folder(
    out: FilePath, plan: Plan, origin: Game, seeds: range, sources: Sources
) -> Iterator[Folder]:
    """The folder, locked. The system drops the lock if the process is killed."""
    settings = {
        "method": plan.name,
        **plan.options,
        "variant": origin.variant,
        "start": "free" if plan.is_free else [list(dot) for dot in origin.start],
        "fixed moves": [list(move) for move in origin.history],
        "seed": seeds[0],
    }
    # Code with random numbers of its own is known by its source alone.
    if plan.sample and (sample := plan.sample()) == plan.sample():
        settings["sample"] = digest(sample)
    path, effort = as_path(out), {plan.budget.unit: plan.budget.amount, "runs": len(seeds)}
    sources = {name: source for name, source in sources.items() if name in settings}
    folder = Folder(path, origin, settings, effort, sources)
    with naming(out):
        if path.is_file():
            raise MorpionError("a hunt needs a folder, and this is a file")
    with locked(path / "hunt.lock", out, "another hunt is running in this folder"):
        if begun := read_folder(out):
            begun.extend(folder)
            folder = begun
        elif theirs := [name for name in ("best.msr", "runs.csv") if (path / name).exists()]:
            raise MorpionError(f"{path} has a {theirs[0]} but no hunt.json: choose another folder")
        note = {name: vars(folder)[name] for name in ("effort", "settings", "sources", "changes")}
        write_file(path / "hunt.json", json.dumps({"format": FORMAT, **note}) + "\n")
        for leftover in (*path.glob(".*.partial"), *path.glob("checkpoints/.*.partial")):
            leftover.unlink()
        yield folder


def _difference(
    old: dict[str, Any], new: dict[str, Any], spent: dict[str, float], asked: dict[str, float]
) -> str | None:
    """An old setting that today's method does not take is no difference."""
    for name in ["method", "start", *new, *MODELS, "improving", "sample"]:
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
