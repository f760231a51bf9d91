"""How alike two games are, and the families that this sorts games into."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from ..util.errors import given_list, whole_number
from .game import Game, given_game
from .starts import Dot

Line = tuple[Dot, Dot]
# Each symmetry of the square, as the matrix that a row (x, y) is multiplied by.
_TURNS = np.array(
    [np.diag(signs)[::order] for order, signs in product((1, -1), product((1, -1), repeat=2))]
)
_ROW = 128  # Bits. A grid is 56 wide at most, so it fits on either side of its centre.
_SHIFTS = sorted(product(range(-2, 3), repeat=2), key=lambda shift: abs(complex(*shift)))
_FAMILY_SHARE = 1 / 7  # Of the best game's dots. That is 30 for a game of 175 from the cross.


class Likeness(NamedTuple):
    """Two games laid one over the other, in the first one's frame. A line is its two ends."""

    shared_dots: set[Dot]
    first_dots: set[Dot]  # Those that only the first game has.
    second_dots: set[Dot]
    shared_lines: set[Line]
    first_lines: set[Line]
    second_lines: set[Line]

    @property
    def distance(self) -> int:
        """The number of dots that only one of them has."""
        return len(self.first_dots) + len(self.second_dots)

    def __str__(self) -> str:
        parts: tuple[set, ...] = self
        counts = [*map(len, parts)]
        return "\n".join(
            f"{noun}: {both} shared, {first} only in the first, {second} only in the second"
            for noun, (both, first, second) in (("dots", counts[:3]), ("lines", counts[3:]))
        )


class Family(NamedTuple):
    """A long game, and the shorter ones that lie near it."""

    best: Game
    members: list[int]  # Indices among the games given, longest first.


class Shape:
    """A game's dots, as bits that are quick to compare. Internal.

    Games from one start are laid start on start. Others are laid centre on centre, and then
    shifted by up to two cells each way.
    """

    def __init__(self, dots: Sequence[Dot] | np.ndarray, start_size: int) -> None:
        self.dots, self.start_size = np.array(dots), start_size
        self.score = len(self.dots) - start_size
        self.upright = self._turned(_TURNS[0])

    @cached_property
    def turns(self) -> list["_Turned"]:
        return [self._turned(turn) for turn in _TURNS]

    def _turned(self, turn: np.ndarray) -> "_Turned":
        dots = self.dots @ turn
        corner, centre = dots[: self.start_size].min(0), dots.sum(0) // len(dots)
        start = _bits(dots[: self.start_size] - corner)
        return _Turned(turn, corner, start, _bits(dots - corner), centre, _bits(dots - centre))

    def overlays(self, other: "Shape") -> Iterator[tuple[int, np.ndarray, np.ndarray, Dot]]:
        """Ways to lay `other` on this: the dots that differ, a turn, an offset and a shift."""
        own = self.upright
        if matching := [each for each in other.turns if each.start == own.start]:
            for each in matching:
                apart = (own.from_corner ^ each.from_corner).bit_count()
                yield apart, each.turn, own.corner - each.corner, (0, 0)
            return
        for each in other.turns:
            offset = own.centre - each.centre
            for x, y in _SHIFTS:
                moved = each.from_centre << (y + 2) * _ROW + x + 2 >> 2 * _ROW + 2
                yield (own.from_centre ^ moved).bit_count(), each.turn, offset, (x, y)

    def is_related(self, shorter: "Shape", within: int | None = None) -> bool:
        limit = len(self.dots) * _FAMILY_SHARE if within is None else within
        return any(overlay[0] <= limit for overlay in self.overlays(shorter))


class _Turned(NamedTuple):
    turn: np.ndarray  # [2, 2] One of the eight symmetries.
    corner: np.ndarray  # [axis] Of the start.
    start: int
    from_corner: int
    centre: np.ndarray  # [axis] Of all the dots.
    from_centre: int


def _bits(dots: np.ndarray) -> int:
    cells = np.zeros((_ROW, _ROW), bool)
    cells[dots[:, 1] + _ROW // 2, dots[:, 0] + _ROW // 2] = True
    return int.from_bytes(np.packbits(cells, bitorder="little").tobytes(), "little")


def likeness(first: Game, second: Game) -> Likeness:
    """Compare two games, with the second turned, mirrored and shifted to share the most dots."""
    first, second = given_game("first", first), given_game("second", second)
    overlays = list(shape_of(first).overlays(shape_of(second)))
    fewest, found = min(overlay[0] for overlay in overlays), []
    dots, lines = _placed(first, _TURNS[0], np.zeros(2, int))
    for apart, turn, offset, shift in overlays:
        if apart == fewest:
            others, theirs = _placed(second, turn, offset + shift)
            in_dots = dots & others, dots - others, others - dots
            found.append(Likeness(*in_dots, lines & theirs, lines - theirs, theirs - lines))
    return max(found, key=lambda each: len(each.shared_lines))


def families(games: Iterable[Game], within: int | None = None) -> list[Family]:
    """Sort games into families, the best first.

    The longest game heads a family. Each other, in order of length, joins the first family whose
    head differs from it in `within` dots at most, or else heads a new one. By default that limit
    is a seventh of the head's dots.
    """
    given = given_list("games", games, Game)
    groups = group_shapes([*map(shape_of, given)], within)
    return [Family(given[members[0]], members) for members in groups]


def group_shapes(shapes: Sequence[Shape], within: int | None, most: int = 0) -> list[list[int]]:
    """`families`, as indices. With `most`, only so many are kept. Internal."""
    within = None if within is None else whole_number("within", within, 0)
    groups: list[list[int]] = []
    for index in sorted(range(len(shapes)), key=lambda index: -shapes[index].score):
        shape = shapes[index]
        if own := next((each for each in groups if shapes[each[0]].is_related(shape, within)), []):
            own.append(index)
        elif not most or len(groups) < most:
            groups.append([index])
        vars(shape).pop("turns", None)  # 50 kB, and not needed again.
    return groups


def shape_of(game: Game) -> Shape:
    return Shape(game.dots, len(game.start))


def _placed(game: Game, turn: np.ndarray, offset: np.ndarray) -> tuple[set[Dot], set[Line]]:
    moved = (np.array(game.dots) @ turn + offset).tolist()
    place = {dot: (x, y) for dot, (x, y) in zip(game.dots, moved, strict=True)}
    lines = [[place[dot] for dot in game.line(move)] for move in game.history]
    return set(place.values()), {(min(line), max(line)) for line in lines}
