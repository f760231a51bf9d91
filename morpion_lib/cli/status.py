"""Show a running or finished hunt: its progress, its runs and its families."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..records import save
from ..search import status


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", help="the --out of `morpion search`")
    add("--within", type=int, metavar="N", help="the most dots by which relatives differ")
    add("--save", metavar="FOLDER", help="write each family's best game there")


def main(options: Namespace) -> int:
    found = status(options.folder, options.within)
    if options.save is not None:  # Before printing, which a closed pipe cuts short.
        for best, _ in found.families:
            seed, playouts = map(best.metadata["solver"].get, ("seed", "nodes_explored"))
            save(best, Path(options.save, f"{best.score}-seed-{seed}-playout-{playouts}.msr"))
    print(found)
    if options.save is not None:
        print(f"\nSaved {len(found.families)} games in {options.save}.")
    return 0
