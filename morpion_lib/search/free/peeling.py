"""Games as sets of lines, from which a start and an order can be worked out.

A set of lines is a game exactly when its lines can be peeled off one by one, each having a dot that
no remaining line touches. The reverse order plays it, and the dots never claimed are its start.

Here a game is one array: its start's dots, each as a move with no line, and then its moves.
"""

from typing import NamedTuple

import numpy as np

from ...core import engine
from ...core.engine import CELL_SHIFT, CELL_STEPS, LINE_MASK, MAX_SCORE, SIZE
from ...core.kernels import inlined, kernel, lean
from ..search_state import draw

LENGTH = 5


class Peeler(NamedTuple):
    """Working memory, and what `peel` found."""

    touching: np.ndarray  # [cell] How many remaining lines, plus 16 times their summed indices.
    loose: np.ndarray  # [index] Cells that one line touches.
    moves: np.ndarray  # [turn] In an order that plays them.
    start: np.ndarray  # [dot] As cells.
    rng: np.ndarray  # [1] The state of `draw`.


@kernel
def new_peeler() -> Peeler:
    cells = SIZE * SIZE
    return Peeler(
        np.zeros(cells, np.int32),
        np.empty(cells, np.int32),
        np.empty(MAX_SCORE, np.int32),
        np.empty(cells, np.int32),
        np.zeros(1, np.int64),
    )


@inlined
def first_cell_and_step(line: int) -> tuple[int, int]:
    direction = engine.direction_of(line)
    track = (line >> 6) & 63
    place = line & 63
    x = track if direction == 1 else place
    y = (track, place, track - place, place - track)[direction] & 63
    return y << 6 | x, CELL_STEPS[direction]


@lean
def peel(peeler: Peeler, lines: np.ndarray) -> int:
    """Peel in a random order. Returns the number of start dots, or -1 if the lines are no game."""
    touching, loose, moves, start, rng = peeler
    for index in range(len(lines)):
        first, step = first_cell_and_step(lines[index])
        for along in range(LENGTH):
            touching[np.uint64(first + along * step)] += 16 * index + 1
    waiting = 0
    for line in lines:
        first, step = first_cell_and_step(line)
        for along in range(LENGTH):
            loose[np.uint64(waiting)] = first + along * step
            waiting += touching[np.uint64(first + along * step)] & 15 == 1
    left, dots = len(lines), 0
    while waiting:
        chosen = np.uint64(draw(rng, waiting))
        waiting -= 1
        claimed, loose[chosen] = loose[chosen], loose[np.uint64(waiting)]
        if not touching[np.uint64(claimed)]:  # Its line has gone, by another of its dots.
            start[np.uint64(dots)] = claimed
            dots += 1
            continue
        index = touching[np.uint64(claimed)] >> 4
        left -= 1
        moves[np.uint64(left)] = claimed << CELL_SHIFT | lines[np.uint64(index)] & LINE_MASK
        first, step = first_cell_and_step(lines[np.uint64(index)])
        for along in range(LENGTH):
            cell = first + along * step
            touching[np.uint64(cell)] -= 16 * index + 1
            loose[np.uint64(waiting)] = cell
            waiting += touching[np.uint64(cell)] & 15 == 1
    if left:
        touching[:] = 0
        return -1
    return dots
