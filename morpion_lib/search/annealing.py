"""Simulated annealing of a set of lines that can be peeled. Internal; see docs/search.md.

The energy is the size of the set's start, which is its dots less its lines, plus a spring that
holds the number of lines near a target. Here a line is `first cell << 2 | direction`.
"""

from typing import NamedTuple

import numpy as np

from ..core import engine
from ..core.engine import MARGIN, SIZE
from ..core.kernels import inlined, lean
from .peeling import CELL_STEPS, LENGTH, draw
from .search_state import copy_moves

MOST_LINES = 1024
SURPLUSES = 3  # The longest set is kept for a start of the right size, one dot more, and so on.
LINES, DOTS = range(2)  # The entries of `sizes`.
_STIFFNESS = 1.7  # With much less, a single line never begins to grow.
_FIRST_LINE = (SIZE // 2 * SIZE + SIZE // 2 - 2) << 2
_PADDING = 2048  # A search for overlaps looks beyond the last line.


class LineSet(NamedTuple):
    lines: np.ndarray
    sizes: np.ndarray
    places: np.ndarray  # [line] One more than its index in `lines`, or 0.
    touching: np.ndarray  # [cell] How many lines, plus 16 times their sum.
    loose: np.ndarray  # [y] A bit for each cell that one line touches.
    longest: np.ndarray  # [surplus] The number of lines, and then the lines.
    spare: np.ndarray  # [2, cell] Working memory.


def new_line_set() -> LineSet:
    return LineSet(
        lines=np.zeros(MOST_LINES, np.int32),
        sizes=np.zeros(2, np.int64),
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
    lines, sizes, places, touching, loose, _, _ = own
    sign = -1 if places[line] else 1
    for along in range(LENGTH):
        cell = np.int64(_cell(line, along))
        before = touching[np.uint64(cell)]
        after = before + sign * (16 * line + 1)
        touching[np.uint64(cell)] = after
        sizes[DOTS] += np.int64(after != 0) - np.int64(before != 0)
        loose[cell >> 6] ^= np.int64((before & 15 == 1) != (after & 15 == 1)) << (cell & 63)
    sizes[LINES] += sign
    if sign > 0:
        lines[sizes[LINES] - 1], places[line] = line, sizes[LINES]
    else:
        last = lines[sizes[LINES]]
        lines[places[line] - 1], places[last] = last, places[line]
        places[line] = 0


@lean
def _peels(own: LineSet, new: int) -> bool:
    """Whether the newest line can be peeled off. The others can be, once it has gone."""
    if _cells_touched(own, new, 1):
        return True
    touching, queue, waiting = own.spare[0], own.spare[1], 0
    low, high = new, new
    for index in range(own.sizes[LINES]):
        low, high = min(low, own.lines[index]), max(high, own.lines[index])
    top, bottom = (low >> 8) - LENGTH + 1, (high >> 8) + LENGTH
    copy_moves(touching[top * SIZE :], own.touching[top * SIZE :], (bottom - top) * SIZE)
    for y in range(top, bottom):
        bits = own.loose[y]
        while bits:
            queue[waiting], waiting = y << 6 | engine.lowest_bit(bits), waiting + 1
            bits &= bits - 1
    done = 0
    while done < waiting:
        code, done = touching[np.uint64(queue[np.uint64(done)])], done + 1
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
def _is_on_board(line: int) -> bool:
    first, last = line >> 2, (line >> 2) + (LENGTH - 1) * CELL_STEPS[line & 3]
    ends = first & 63, last & 63, first >> 6, last >> 6
    return min(ends) >= MARGIN and max(ends) < SIZE - MARGIN


@inlined
def _energy(dots: int, lines: int, target: float) -> float:
    return dots - lines + _STIFFNESS / target * (lines - target) * (lines - target)


@lean
def begin(own: LineSet) -> None:
    """Start again from a single line."""
    while own.sizes[LINES]:
        _toggle(own, own.lines[0])
    own.longest[:] = 0
    _toggle(own, _FIRST_LINE)


@lean
def walk(
    own: LineSet,
    rng: np.ndarray,
    steps: int,
    temperature: float,
    target: float,
    reach: int,
    dots: int,
) -> None:
    """Metropolis steps. Each takes a line out, or puts one in for those that it overlaps."""
    lines, sizes, places = own.lines, own.sizes, own.places
    for _ in range(steps):
        size, bits = sizes[LINES], draw(rng, 1 << 30)
        line, direction = np.int64(lines[draw(rng, size)]), bits & 3
        if bits & 28:  # Seven times in eight, any line through one of its dots.
            through = np.int64(_cell(line, (bits >> 5 & 4095) * LENGTH >> 12))
            first = through - ((bits >> 17 & 4095) * LENGTH >> 12) * CELL_STEPS[direction]
            line = first << 2 | direction
        if not _is_on_board(line):
            continue
        limit = _energy(sizes[DOTS], size, target)
        limit -= temperature * np.log((draw(rng, 1 << 30) + 1) * 2.0**-30)
        if places[line]:
            fewer = sizes[DOTS] - _cells_touched(own, line, 1)
            if size > 1 and _energy(fewer, size - 1, target) <= limit:
                _toggle(own, line)
        elif size < MOST_LINES:
            _try_to_add(own, line, reach, target, limit)
        surplus = max(0, sizes[DOTS] - sizes[LINES] - dots)
        if surplus < SURPLUSES and sizes[LINES] > own.longest[surplus, 0]:
            own.longest[surplus, 0] = sizes[LINES]
            copy_moves(own.longest[surplus, 1:], lines, sizes[LINES])


@inlined
def _try_to_add(own: LineSet, line: int, reach: int, target: float, limit: float) -> None:
    step, behind, ahead = 4 * CELL_STEPS[line & 3], 0, 0
    for apart in range(1, reach + 1):
        behind += (line - apart * step) * (own.places[line - apart * step] != 0)
        ahead += (line + apart * step) * (own.places[line + apart * step] != 0)
    # Most steps fail this bound on the energy, which changes nothing in the set.
    dots, lines = own.sizes[DOTS] + _cells_touched(own, line, 0), own.sizes[LINES] + 1
    for other in (behind, ahead):
        if other:
            dots, lines = dots - _cells_touched(own, other, 1), lines - 1
    if _energy(dots, lines, target) > limit:
        return
    for other in (behind, ahead, line):
        if other:
            _toggle(own, other)
    if _energy(own.sizes[DOTS], lines, target) > limit or not _peels(own, line):
        for other in (line, ahead, behind):
            if other:
                _toggle(own, other)
