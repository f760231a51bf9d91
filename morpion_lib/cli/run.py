"""Run notebooks and regenerate their figures."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from .common import add_parameter_flags, parameters_from


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("notebooks", nargs="*", metavar="NOTEBOOK", help="number, name or file; default all")
    add_parameter_flags(parser)
    add("--out", metavar="DIR", help="folder for the figures, data and notebooks")
    add("--commit", action="store_true", help="make this run the committed one")


def main(options: Namespace) -> int:
    from ..experiments import runner  # Late: matplotlib and pandas are slow to import.

    parameters = parameters_from(options, runner.jobs_for(options.notebooks))
    if folder := options.out or parameters.get("out_dir"):
        parameters["out_dir"] = Path(os.path.expanduser(folder)).absolute()
    runner.run_notebooks(options.notebooks, parameters, commit=options.commit)
    return 0
