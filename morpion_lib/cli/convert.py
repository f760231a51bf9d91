"""Write a game in another format, or draw it."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..core.rules import rules_name, variant_label
from ..records import WRITERS, load, save
from ..util.errors import MorpionError
from .common import GAME_FILE


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="IN", help=GAME_FILE)
    add("target", metavar="OUT", help=".msr, .json, .psol, .txt; or .svg, .png, .pdf, .gif")
    add("--variant", help="read IN as this variant")
    add("--title", metavar="TEXT", help="of a picture; default score and author")
    add("--theme", help="of a picture: light (default), dark, or a matplotlib style")
    add("--width", type=int, metavar="PIXELS", help="of an animation; default 660")
    add("--speed", type=float, metavar="MOVES", help="of an animation, each second; default 4")


def main(options: Namespace) -> int:
    game = load(options.source, options.variant and rules_name(options.variant))
    given = {name: vars(options)[name] for name in ("title", "theme", "width", "speed")}
    looks = {name: value for name, value in given.items() if value is not None}
    if (suffix := Path(options.target).suffix.lower()) in WRITERS:
        if looks:
            raise MorpionError(f"--{min(looks)} is for a picture, not for {suffix}")
        save(game, options.target)
    else:
        from ..viz.pictures import SUFFIXES, save_picture  # Late: matplotlib is slow to import.

        if suffix not in SUFFIXES:
            known = ", ".join([*WRITERS, *SUFFIXES])
            raise MorpionError(f"{options.target}: the name must end in one of {known}")
        save_picture(game, options.target, **looks)
    print(f"{options.target}: {variant_label(game.variant, game.start)}, score {game.score}")
    return 0
