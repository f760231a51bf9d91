"""What several commands share."""

import ast
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from typing import Any

INTERRUPTED = 130  # The exit status after Ctrl-C.
GAME_FILE = "MSR, Pentasol, either of Gillioz's JSON formats, or a picture that carries its game"


def add_parameter_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--smoke", action="store_true", help="every code path, at tiny sizes")
    add("--recompute", action="store_true", help="compute the long results, however long")
    add("--reuse", action="store_true", help="read the stored ones, whatever code has changed")
    about = "set a notebook parameter"
    add("-p", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"), help=about)


def parameters_from(options: Namespace, jobs: list) -> dict[str, Any]:
    parameters = {name: parameter_value(name, text, jobs) for name, text in options.p}
    return parameters | {
        name: True for name in ("smoke", "recompute", "reuse") if getattr(options, name)
    }


def parameter_value(name: str, text: str, jobs: list) -> Any:
    """The value that was typed for a parameter, read as its default's kind."""
    default = next((job.defaults[name] for job in jobs if name in job.defaults), "")
    if not isinstance(default, str) or (name == "start" and text.startswith("[")):
        word = text.strip().capitalize()
        # Text that is no literal stays text, and the parameter's own check says what it wants.
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(word if word in ("True", "False", "None") else text.strip())
    return text
