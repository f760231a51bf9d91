"""The same game in another place, another orientation or another order."""

from .game import Game, given_game
from .likeness import likeness, shape_of
from .starts import NAMES, start_dots


def same_game(first: Game, second: Game) -> bool:
    """Whether one game's start and lines are the other's, shifted, turned or mirrored.

    The order of the moves makes no difference, nor whether they were judged as T or as D.
    """
    first, second = given_game("first", first), given_game("second", second)
    if (first.variant[0], first.score) != (second.variant[0], second.score):
        return False
    one, other = shape_of(first), shape_of(second)
    is_one_start = any(each.start == one.upright.start for each in other.turns)
    return is_one_start and not likeness(first, second).first_lines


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
