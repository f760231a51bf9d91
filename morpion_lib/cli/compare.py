"""Are two games the same, but for symmetry?"""

from argparse import ArgumentParser, Namespace

from ..core.symmetry import same_game
from ..records import load
from .common import GAME_FILE


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs=2, metavar="FILE", help=GAME_FILE)


def main(options: Namespace) -> int:
    first, second = map(load, options.files)
    same = same_game(first, second)
    print(
        f"the same game of {first.score}, up to symmetry and the order of its moves"
        if same
        else f"different games, of {first.score} and {second.score}"
    )
    return 0 if same else 1
