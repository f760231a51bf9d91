"""Run notebooks and regenerate their figures."""

import os
from argparse import ArgumentParser, Namespace

from .common import add_parameter_flags, parameters_from


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("notebooks", nargs="*", metavar="NOTEBOOK", help="number, name or file; default all")
    add_parameter_flags(parser)
    add("--out", metavar="DIR", help="folder for the figures, data and notebooks")
    add("--commit", action="store_true", help="replace the committed figures, data and outputs")


def main(options: Namespace) -> int:
    from ..experiments import runner  # Late: matplotlib and pandas are slow to import.

    jobs = runner.jobs_for(options.notebooks)
    given = parameters_from(options, jobs)
    if folder := options.out or given.get("out_dir"):
        given["out_dir"] = os.path.abspath(os.path.expanduser(folder))
    runner.run_jobs(jobs, given, options.commit)
    return 0
