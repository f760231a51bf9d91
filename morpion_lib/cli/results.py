"""List the stored results that are out of date; recompute or accept them."""

from argparse import ArgumentParser, Namespace

from ..util import paths
from ..util.errors import MorpionError
from .common import add_run_flags, run_parameters


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="a result, such as 07_race, or a notebook")
    add("--accept", metavar="REASON", help="declare that today's code would give the same")
    add_run_flags(parser)


def main(options: Namespace) -> int:
    from ..experiments import results, runner  # Late: matplotlib and pandas are slow to import.

    if options.accept is not None and (options.recompute or not options.accept.strip()):
        raise MorpionError("--accept takes a reason, and does not go with --recompute")
    files, notebooks = results.chosen(options.names, options.out or "")
    if options.recompute and not options.names:
        raise MorpionError("name the results to recompute, or their notebooks")
    if options.recompute or (options.accept and notebooks):
        jobs = runner.jobs_for(notebooks or results.notebooks_of(files))
        orders = {"recompute": options.recompute, "accept": options.accept}
        if len(notebooks) < len({*options.names}):
            orders["names"] = [path.stem for path in files]
        given = run_parameters(options, jobs)
        given.pop("recompute", None)
        runner.run_jobs(jobs, given, options.commit, orders)
        return 0
    if options.p or options.out:  # They name one run.
        jobs = runner.jobs_for(notebooks or results.notebooks_of(files))
        folder = runner.folder_of(jobs, run_parameters(options, jobs))
        files = [path for path in files if path.is_relative_to(folder)]
    if options.accept:
        results.accept(files, options.accept)
    elif notebooks:
        files = results.made_by(notebooks, files)
    outdated = results.out_of_date(files)
    edited = results.edited_notebooks(notebooks) if notebooks or not options.names else []
    for path, why in outdated.items():
        print(f"{paths.shown(path)}: {why}")
    for path in edited:
        print(f"{paths.shown(path)}: it has not been committed with its present code.")
    print(f"{len(outdated)} of {len(files)} stored results are out of date.")
    return 1 if edited or outdated.keys() & results.committed_files() else 0
