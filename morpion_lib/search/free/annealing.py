"""Simulated annealing of a set of lines that can be peeled.

The set needs a start of as many dots as it has more dots than lines. Dots that are given, such as
those of the cross, are not counted. Here a line is `first cell << 2 | direction`.
"""

from typing import Any, NamedTuple

import numpy as np

from ...core import engine
from ...core.engine import BLOCKED, CELL_STEPS, SIZE, Opening
from ...core.kernels import inlined, kernel, lean
from ..search_state import copy_moves, draw, new_record
from .peeling import LENGTH

MOST_LINES = 1024
SURPLUSES = 3  # The longest set is kept for a start of the right size, one dot more, and so on.
COUNT = 0  # A set that is kept has its number of lines here, and then the lines.
_STIFFNESS = 1.7  # With much less, a single line never begins to grow.
_GIVEN = 2  # A given dot counts as touched by two lines, so it is never new and never loose.
_FIRST_LINE = (SIZE // 2 * SIZE + SIZE // 2 - 2) << 2
_PADDING = 2048  # A search for overlaps looks beyond the last line.


class LineSet(NamedTuple):
    lines: np.ndarray  # [index] In no order.
    sizes: Any  # A record of how many `lines` and `dots` it has.
    places: np.ndarray  # [line] One more than its index in `lines`, or 0.
    touching: np.ndarray  # [cell] How many lines, plus 16 times their sum.
    loose: np.ndarray  # [y] A bit for each cell that one line touches.
    longest: np.ndarray  # [surplus] A kept set.
    spare: np.ndarray  # [2, cell] Working memory.


class Conditions(NamedTuple):
    """What a set is judged by.

    With no `price`, its energy is the size of its start, plus a spring that holds the number of
    lines near the `target`. With one, each line earns 1, and the start may borrow one dot at that
    price. While it does, lines beyond the `target` earn nothing.
    """

    temperature: float
    target: float
    dots: int  # The size that the start should have.
    price: float = 0.0


def new_line_set() -> LineSet:
    return LineSet(
        lines=np.zeros(MOST_LINES, np.int32),
        sizes=new_record("lines", "dots"),
        places=np.zeros(4 * SIZE**2 + _PADDING, np.int16),
        touching=np.zeros(SIZE**2, np.int32),
        loose=np.zeros(SIZE, np.int64),
        longest=np.zeros((SURPLUSES, 1 + MOST_LINES), np.int32),
        spare=np.zeros((2, SIZE**2), np.int32),
    )


@inlined
def _cell(line: int, along: int) -> np.uint64:
    return np.uint64((line >> 2) + along * CELL_STEPS[line & 3])


@inlined
def _cells_touched(own: LineSet, line: int, times: int) -> int:
    count = 0
    for along in range(LENGTH):
        count += own.touching[_cell(line, along)] & 15 == times
    return count


@inlined
def _toggle(own: LineSet, line: int) -> None:
    """Take a line out of the set if it is there, and else put it in."""
    lines, places = own.lines, own.places
    sizes, touching = own.sizes, own.touching
    sign = -1 if places[line] else 1
    for along in range(LENGTH):
        cell = np.int64(_cell(line, along))
        before = touching[np.uint64(cell)]
        after = before + sign * (16 * line + 1)
        touching[np.uint64(cell)] = after
        sizes.dots += np.int64(after != 0) - np.int64(before != 0)
        own.loose[cell >> 6] ^= np.int64((before & 15 == 1) != (after & 15 == 1)) << (cell & 63)
    sizes.lines += sign
    if sign > 0:
        lines[sizes.lines - 1], places[line] = line, sizes.lines
    else:
        last = lines[sizes.lines]
        lines[places[line] - 1], places[last] = last, places[line]
        places[line] = 0


@lean
def _peels(own: LineSet, new: int) -> bool:
    """Whether the newest line can be peeled off. The others can be, once it has gone."""
    if _cells_touched(own, new, 1):
        return True
    touching = own.spare[0]
    queue = own.spare[1]
    waiting = 0
    low, high = new, new
    for index in range(own.sizes.lines):
        low, high = min(low, own.lines[index]), max(high, own.lines[index])
    top, bottom = (low >> 8) - LENGTH + 1, (high >> 8) + LENGTH
    copy_moves(touching[top * SIZE :], own.touching[top * SIZE :], (bottom - top) * SIZE)
    for y in range(top, bottom):
        bits = own.loose[y]
        while bits:
            queue[waiting] = y << 6 | engine.lowest_bit(bits)
            waiting += 1
            bits &= bits - 1
    done = 0
    while done < waiting:
        code = touching[np.uint64(queue[np.uint64(done)])]
        done += 1
        if code >> 4 == new:
            return True
        if code:
            for along in range(LENGTH):
                cell = _cell(code >> 4, along)
                touching[cell] -= code
                queue[np.uint64(waiting)] = cell
                waiting += touching[cell] & 15 == 1
    return False


@inlined
def as_move(line: int) -> int:
    """The engine's code for a move that draws this line, from its first dot."""
    return engine.pack(line >> 2 & 63, line >> 8, line & 3, 0)


@inlined
def surplus(own: LineSet, dots: int) -> int:
    """How many more dots the set needs than a start of this size has."""
    return own.sizes.dots - own.sizes.lines - dots


@inlined
def _energy(dots: int, lines: int, conditions: Conditions) -> float:
    target = conditions.target
    if not conditions.price:
        return dots - lines + _STIFFNESS / target * (lines - target) * (lines - target)
    borrowed = dots - lines - conditions.dots
    if borrowed > 1:
        return np.inf
    if borrowed == 1:
        return conditions.price - min(lines, target)
    return conditions.price * borrowed - lines


@lean
def set_lines(own: LineSet, lines: np.ndarray) -> None:
    while own.sizes.lines:
        _toggle(own, own.lines[0])
    for line in lines:
        _toggle(own, line)


@lean
def begin(own: LineSet) -> None:
    """Start again from a single line."""
    set_lines(own, own.lines[:0])
    own.longest[:] = 0
    _toggle(own, _FIRST_LINE)


@lean
def give_dots(own: LineSet, board: np.ndarray) -> None:
    """Empty the set, and make a board's dots its given ones."""
    set_lines(own, own.lines[:0])
    for cell in range(SIZE * SIZE):
        own.touching[cell] = _GIVEN * (board[cell >> 6] >> (cell & 63) & 1)


@inlined
def keep(own: LineSet, kept: np.ndarray) -> None:
    kept[COUNT] = own.sizes.lines
    copy_moves(kept[1:], own.lines, own.sizes.lines)


@kernel
def lines_in(kept: np.ndarray) -> np.ndarray:
    return kept[1 : 1 + kept[COUNT]]


@lean
def walk(
    own: LineSet, rng: np.ndarray, steps: int, conditions: Conditions, opening: Opening
) -> None:
    """Take some steps, and keep the longest sets."""
    for _ in range(steps):
        step(own, rng, conditions, opening)
        extra = max(0, surplus(own, conditions.dots))
        if extra < SURPLUSES and own.sizes.lines > own.longest[extra, COUNT]:
            keep(own, own.longest[extra])


@inlined
def step(own: LineSet, rng: np.ndarray, conditions: Conditions, opening: Opening) -> bool:
    """A Metropolis step, which takes a line out, or puts one in for those that it overlaps.

    Returns whether the set has changed.
    """
    dots = own.sizes.dots
    size = own.sizes.lines
    bits = draw(rng, 1 << 30)
    line, direction = np.int64(own.lines[draw(rng, size)]), bits & 3
    if bits & 28:  # Seven times in eight, any line through one of its dots.
        through = np.int64(_cell(line, (bits >> 5 & 4095) * LENGTH >> 12))
        first = through - ((bits >> 17 & 4095) * LENGTH >> 12) * CELL_STEPS[direction]
        line = first << 2 | direction
        row, place = engine.locate(direction, first & 63, first >> 6)
        if opening.board[np.uint64(BLOCKED + row)] >> place & 1:
            return False
    chance = (draw(rng, 1 << 30) + 1) * 2.0**-30
    if not own.places[line]:
        return size < MOST_LINES and _try_to_add(own, line, opening.reach, conditions, chance)
    energy = _energy(dots - _cells_touched(own, line, 1), size - 1, conditions)
    if size == 1 or energy == np.inf or energy > _limit(own, conditions, chance):
        return False
    _toggle(own, line)
    return True


@inlined
def _limit(own: LineSet, conditions: Conditions, chance: float) -> float:
    """The highest energy that a step may lead to."""
    now = _energy(own.sizes.dots, own.sizes.lines, conditions)
    return now - conditions.temperature * np.log(chance)


@inlined
def _try_to_add(own: LineSet, line: int, reach: int, conditions: Conditions, chance: float) -> bool:
    stride = 4 * CELL_STEPS[line & 3]
    behind = 0
    ahead = 0
    for apart in range(1, reach + 1):
        behind += (line - apart * stride) * (own.places[line - apart * stride] != 0)
        ahead += (line + apart * stride) * (own.places[line + apart * stride] != 0)
    # Most steps fail this bound on the energy, which changes nothing in the set.
    dots, lines = own.sizes.dots + _cells_touched(own, line, 0), own.sizes.lines + 1
    for other in (behind, ahead):
        if other:
            dots, lines = dots - _cells_touched(own, other, 1), lines - 1
    least = _energy(dots, lines, conditions)
    if least == np.inf:
        return False
    limit = _limit(own, conditions, chance)
    if least > limit:
        return False
    for other in (behind, ahead, line):
        if other:
            _toggle(own, other)
    # A set with fewer dots than lines cannot peel, which is quicker to see this way.
    dots = own.sizes.dots
    if dots >= lines and _energy(dots, lines, conditions) <= limit and _peels(own, line):
        return True
    for other in (line, ahead, behind):
        if other:
            _toggle(own, other)
    return False
