"""Replay game files by the rules."""

from argparse import ArgumentParser, Namespace

from ..core.rules import rules_name, variant_label
from ..records import load
from ..util.errors import MorpionError
from .common import GAME_FILE


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=GAME_FILE)
    parser.add_argument("--variant", help="judge by this variant, not the one that the file names")


def main(options: Namespace) -> int:
    variant, status = options.variant and rules_name(options.variant), 0
    for path in options.files:
        try:
            game = load(path, variant)
        except MorpionError as error:
            print(error)
            status = 1
        else:
            print(f"{path}: {variant_label(game.variant, game.start)}, score {game.score}")
    return status
