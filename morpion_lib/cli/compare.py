"""Are two games the same, but for symmetry? If not, how alike are they?"""

from argparse import ArgumentParser, Namespace

from ..core.likeness import families, likeness
from ..core.symmetry import same_game
from ..records import load
from .common import GAME_FILE


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs=2, metavar="FILE", help=GAME_FILE)
    parser.add_argument(
        "--picture", metavar="FILE", help="draw where they differ: .png, .svg, .pdf"
    )


def main(options: Namespace) -> int:
    first, second = map(load, options.files)
    if same := same_game(first, second):
        print(f"the same game of {first.score}, up to symmetry and the order of its moves")
    else:
        kin = "one family" if len(families([first, second])) == 1 else "two families"
        print(f"different games, of {first.score} and {second.score}")
        print(f"{likeness(first, second)}\nThey belong to {kin}.")
    if options.picture is not None:
        from ..viz.differences import save_difference  # Late: matplotlib is slow to import.

        save_difference(first, second, options.picture)
    return 0 if same else 1
