"""Run notebooks and regenerate their figures."""

import ast
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("notebooks", nargs="*", metavar="NOTEBOOK", help="number or name; default all")
    add("--smoke", action="store_true", help="every code path, at tiny sizes")
    add("--recompute", action="store_true", help="redo the stored long results too")
    add(
        "-p",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a notebook parameter",
    )
    add("--out", metavar="DIR", help="folder for the figures, data and notebooks")


def main(options: Namespace) -> int:
    from ..experiments.runner import run_notebooks  # Late: papermill is slow to import.

    parameters = {name: _parameter(name, text) for name, text in options.p}
    parameters |= {name: True for name in ("smoke", "recompute") if getattr(options, name)}
    if folder := options.out or parameters.get("out_dir"):
        parameters["out_dir"] = Path(folder).expanduser().absolute()
    run_notebooks(options.notebooks, parameters)
    return 0


def _parameter(name: str, text: str) -> Any:
    from ..experiments import series

    default = next((own[name] for own in series.DEFAULTS.values() if name in own), "")
    if not isinstance(default, str) or (name == "start" and text.startswith("[")):
        # Text that is no literal stays text, and the parameter's own check says what it wants.
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(text.strip().capitalize())
    return text
