"""Play tic-tac-toe; it learns as you do."""

from argparse import ArgumentParser, Namespace

from ..neurosolver import terminal
from ..util.errors import whole_number


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="FILE", help="its memory; made if it is absent")
    add("--games", type=int, default=0, metavar="N", help="random games to learn first; default 0")
    add("--seed", type=int, default=0, metavar="S", help="default 0")


def main(options: Namespace) -> int:
    terminal.play(options.model, whole_number("games", options.games, 0), options.seed)
    return 0
