"""The notebooks, their parameters, and the folder that a set of parameters writes to. Internal."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..core.rules import variant_name
from ..core.starts import NAMES, start_dots
from ..search.plan import METHODS
from ..util import paths
from ..util.errors import MorpionError, brief, finite_number, one_of, true_or_false, whole_number
from ..viz.themes import theme_name

_COMMON: dict[str, Any] = {
    "seed": 0,
    "theme": "light",
    "pdf": False,
    "out_dir": "",
    "smoke": False,
    "recompute": False,
}
_MORPION = {"variant": "5T", "start": "cross"}
_OTHER_GAMES = ("10_alphazero", "12_neurosolver")

# The parameter cells as committed. A reader edits those cells, so only a copy kept elsewhere can
# tell a changed run from the default one. A test holds the two together.
_OWN: dict[str, dict[str, Any]] = {
    "00_guide": {"games": 300},
    "01_rules_and_random_play": {"games": 100_000, "test_games": 20_000_000},
    "02_data_encoding": {"feed_steps": 2_400, "feed_repeats": 5, "static_positions": 3_200},
    "03_yes_no_classifier": {
        "shallow_steps": 50_000,
        "deep_steps": 24_000,
        "test_positions": 100_000,
    },
    "04_counting_moves": {"counting_steps": 10_000, "test_positions": 100_000},
    "05_beta_sweep": {"games": 1_000, "betas": [0, 0.25, 0.5, 1, 2, 3, 5, 10, 20, 100]},
    "06_weighted_play": {"games": 10_000, "beta": 10.0, "race_seconds": 3.0, "race_repeats": 20},
    "07_search": {"runs": 20, "race_seconds": 60.0, "trial_seconds": 5.0},
    "08_looking_ahead": {
        "value_steps": 56_000,
        "image_steps": 1_500,
        "openings": 40,
        "test_seconds": 30.0,
        "long_runs": 4,
    },
    "09_record_grids": {
        "method": "pool",
        "playouts": 2_000_000,
        "seconds": 0.0,
        "runs": 2,
        "scheduler": "",
    },
    "10_alphazero": {
        "effort": 1.0,
        "rows": 4,
        "columns": 5,
        "in_a_row": 4,
        "gravity": True,
        "own_games": 600,
    },
    "11_alphazero_morpion": {"games": 10_000, "runs": 5},
    "12_neurosolver": {"most_games": 50_000, "seeds": 5, "picture_steps": 2_400},
}
DEFAULTS = {
    name: _COMMON | ({} if name in _OTHER_GAMES else _MORPION) | own for name, own in _OWN.items()
}


def notebook_name(wanted: str) -> str:
    """The notebook meant by "1", "01", its name with or without the number, or its file name."""
    stem = Path(wanted).name.lower().removesuffix(".ipynb")
    for name in DEFAULTS:
        if stem.zfill(2) in (name, *name.split("_", 1)):
            return name
    raise MorpionError(f"unknown notebook {brief(wanted)}: use {', '.join(DEFAULTS)}")


def _checked(name: str, value: Any, default: Any) -> Any:
    """A parameter's value in its one canonical form, or an error that names it."""
    if name == "variant":
        return variant_name(value)
    if name == "start":
        if isinstance(value, str) and value.lower() in NAMES:
            return value.lower()
        return [list(dot) for dot in start_dots(value, 5)]
    if name == "theme":
        return theme_name(value)
    if name == "out_dir":
        if not isinstance(value, str | os.PathLike):
            raise MorpionError(f"out_dir must be the path of a folder, not {brief(value)}")
        return os.fspath(value)
    if name == "method":
        return one_of("method", value, METHODS)
    if isinstance(default, str):
        if not isinstance(value, str):
            raise MorpionError(f"{name} must be text, not {brief(value)}")
        return value
    if isinstance(default, bool):
        return true_or_false(name, value)
    if isinstance(default, int):
        return whole_number(name, value, 0 if name == "seed" else 1)
    if isinstance(default, float):
        if name.endswith("seconds") and finite_number(name, value) <= 0 and value != default:
            raise MorpionError(f"{name} must be above 0, not {value}")
        return finite_number(name, value)
    if not isinstance(value, list | tuple) or not value:
        raise MorpionError(f"{name} must be a list of numbers such as [0, 1], not {brief(value)}")
    return [finite_number(f"each of {name}", item) for item in value]


def taken_by(notebook: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the parameters that a notebook takes, checked."""
    return {
        name: _checked(name, parameters[name], default)
        for name, default in DEFAULTS[notebook].items()
        if name in parameters
    }


def changes(notebook: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a notebook's parameters that differ from their defaults, checked."""
    taken = taken_by(notebook, parameters)
    return {name: value for name, value in taken.items() if value != DEFAULTS[notebook][name]}


def output_folder(changed: Mapping[str, Any]) -> Path:
    """Home for the default run, `out_dir` if given, else a folder named after the changes."""
    telling = {name: changed[name] for name in sorted(changed.keys() - {"recompute", "out_dir"})}
    if "out_dir" in changed:
        folder = (paths.home() / Path(changed["out_dir"]).expanduser()).resolve()
        if telling and folder == paths.home() == paths.SHIPPED:
            raise MorpionError(f"{folder} holds the committed run: choose another folder")
        return folder
    if not telling:
        return paths.home()
    label = "_".join(
        name if value is True else f"{name}-{value}" for name, value in telling.items()
    )
    if not re.fullmatch(r"[\w.-]{1,80}", label):
        label = f"{'_'.join(telling)[:60]}-{digest(telling)}"
    return paths.home() / "runs" / label


def scratch_folder(output: Path) -> Path:
    """Where a run keeps checkpoints and failed notebooks: never among the committed files."""
    return output / "runs" if output == paths.home() else output


def digest(parameters: Any) -> str:
    return hashlib.sha256(json.dumps(parameters, sort_keys=True).encode()).hexdigest()[:8]
