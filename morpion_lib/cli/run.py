"""Run notebooks and regenerate their figures."""

from argparse import ArgumentParser, Namespace

from .common import add_run_flags, run_parameters


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("notebooks", nargs="*", metavar="NOTEBOOK", help="number, name or file; default all")
    add_run_flags(parser)


def main(options: Namespace) -> int:
    from ..experiments import results, runner  # Late: matplotlib and pandas are slow to import.

    jobs = runner.jobs_for(options.notebooks)
    given, orders = run_parameters(options, jobs), {}
    if not options.notebooks and given.pop("recompute", False):
        orders = {"recompute": True, "but": results.longest()}
    runner.run_jobs(jobs, given, options.commit, orders)
    return 0
