"""Run a notebook over a grid of parameters, and gather a table."""

from argparse import ArgumentParser, Namespace

from ..util.errors import MorpionError
from ..util.files import replacing
from .common import add_parameter_flags, parameter_value, parameters_from


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("notebook", metavar="NOTEBOOK", help="number, name or file")
    about = "a parameter and its values; give it once for each parameter"
    add("--over", nargs="+", action="append", required=True, metavar=("NAME", "VALUE"), help=about)
    add("--table", required=True, metavar="NAME", help="one that the notebook saves")
    add("--out", required=True, metavar="CSV", help="gets that table from all the runs")
    add_parameter_flags(parser)
    add("--workers", type=int, metavar="W", help="runs at once; default one a core")


def main(options: Namespace) -> int:
    from ..experiments import runner, sweep  # Late: matplotlib and pandas are slow to import.
    from ..viz.plotted import inert

    jobs, names = runner.jobs_for([options.notebook]), [name for name, *_ in options.over]
    if twice := [name for name in names if names.count(name) > 1]:
        raise MorpionError(f"--over {twice[0]} is given twice: list all its values after one")
    grid = {
        name: [parameter_value(name, text, jobs) for text in texts] for name, *texts in options.over
    }
    settings = {"parameters": parameters_from(options, jobs), "workers": options.workers}
    with replacing(options.out) as file:  # Opened first, so that a bad path costs no runs.
        table = sweep(options.notebook, grid, options.table, **settings)
        safe = table.map(lambda cell: inert(cell) if isinstance(cell, str) else cell)
        file.write(
            safe.rename(columns=lambda label: inert(str(label)))
            .to_csv(index=False, lineterminator="\n")
            .encode()
        )
    print(f"{options.out}: {len(table):,} rows")
    return 0
