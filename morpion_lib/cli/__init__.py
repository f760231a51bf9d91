"""The `morpion` program. Each command is a module with `add_arguments` and `main`."""

import argparse
import atexit
import gc
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

from ..util.errors import MorpionError
from ..version import __version__
from .common import INTERRUPTED
from .signals import ending_as_at_ctrl_c

_COMMANDS = "run sweep play search status verify convert compare post web neurosolver"
_BROKEN_PIPE = 141  # What a shell reports of any program that SIGPIPE ended.


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a later release adds a flag.
        super().__init__(allow_abbrev=False, **options)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # By default, -1e9 is a flag.

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}\n")


def main(arguments: Sequence[str] | None = None) -> int:
    atexit.register(gc.freeze)  # Or Python spends up to a second on its last garbage collection.
    arguments = sys.argv[1:] if arguments is None else arguments
    options = _parser(arguments[:1]).parse_args(arguments)
    with ending_as_at_ctrl_c() as signals:
        status = _run(options)
    return 128 + signals[0] if signals else status


def _run(options: argparse.Namespace) -> int:
    try:
        status = options.command(options)
        print(end="", flush=True)
        return status
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes at exit.
        return _BROKEN_PIPE
    except KeyboardInterrupt:
        message, status = "interrupted", INTERRUPTED
    except MorpionError as error:
        message, status = f"error: {error}", 1
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        message, status = f"error: {place}{error.strerror or error}", 1
    except MemoryError:
        message, status = "error: out of memory", 1
    with suppress(OSError):  # The terminal may have gone.
        print(f"morpion: {message}", file=sys.stderr)
    return status


def _parser(chosen: Sequence[str]) -> argparse.ArgumentParser:
    parser = _Parser(prog="morpion", description="Morpion Solitaire: notebooks, players, games.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    for name in {*chosen}.intersection(_COMMANDS.split()) or _COMMANDS.split():
        module = import_module(f"{__name__}.{name}")  # A command loads only what it needs.
        command = commands.add_parser(name, help=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(command=module.main)
    return parser
