"""The same game in another place, another orientation or another order."""

from itertools import product

from .game import Game, given_game
from .starts import NAMES, Dot, start_dots


def same_game(first: Game, second: Game) -> bool:
    """Whether one game's start and lines are the other's, shifted, turned or mirrored.

    The order of the moves makes no difference, nor whether they were judged as T or as D.
    """
    first, second = given_game("first", first), given_game("second", second)
    if (first.variant[0], first.score) != (second.variant[0], second.score):
        return False
    wanted, ways = _drawing(first, 1, 1, 1), product((1, -1), repeat=3)
    return any(_drawing(second, *way) == wanted for way in ways)


def _drawing(game: Game, across: int, down: int, order: int) -> set[frozenset[Dot]]:
    """The start's dots, and the ends of each line. The lines decide which move adds a dot."""
    last = int(game.variant[0]) - 1
    shapes = [[dot] for dot in game.start] + [game.line(move)[::last] for move in game.history]
    turned = [[(across * x, down * y)[::order] for x, y in shape] for shape in shapes]
    left, top = min(turned[: len(game.start)])[0]
    return {frozenset((x - left, y - top) for x, y in shape) for shape in turned}


def in_usual_frame(game: Game) -> Game:
    """A game from a shifted cross or pipe, moved to where those starts lie. Any other as it is."""
    left, top = map(min, zip(*game.start, strict=True))
    start = tuple((x - left, y - top) for x, y in game.start)
    if all(start != start_dots(name, int(game.variant[0])) for name in NAMES):
        return game
    moves = [move._replace(x=move.x - left, y=move.y - top) for move in game.history]
    moved = Game(game.variant, start, moves)
    moved.metadata = game.metadata
    return moved
