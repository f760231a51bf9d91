"""A `PatternNet` as kernels that revisit only the cells which a move changes. Internal.

Embeddings are whole numbers, so a position's sums are exact, whichever way it was reached.
"""

from typing import Any, NamedTuple

import numpy as np

from ..core import engine, lanes
from ..core.engine import BLOCKED, Opening
from ..core.kernels import inlined, kernel, lean

WIDTH, HIDDEN = 64, 32
EMBEDDING_SCALE = 128  # An embedding is stored as a whole number: its value times this.
EMBEDDING_LIMIT = 400  # The largest such number, so that a move's 40 patterns fit in 16 bits.
SUM_SCALE, OUTPUT_SCALE = 32, 10  # The head takes sums / SUM_SCALE, and gives moves / OUTPUT_SCALE.
SEGMENTS = 2 * BLOCKED  # After the engine's rows, a board has a bit for each segment drawn.
CELL_STEPS = tuple(dy * engine.SIZE + dx for dx, dy in engine.STEPS)
wide, narrow = lanes.loader(WIDTH), lanes.loader(HIDDEN)


class Layers(NamedTuple):
    """The parameters of a `PatternNet`, or their gradient."""

    embeddings: np.ndarray  # [pattern, then again for diagonals; channel]
    hidden: np.ndarray  # [channel, unit]
    bias: np.ndarray  # [1, unit]
    output: np.ndarray  # [1, unit]
    linear: np.ndarray  # [1, channel]
    offset: np.ndarray  # [1, 1]


class Weights(NamedTuple):
    layers: Layers  # with the embeddings quantised
    numbers: np.ndarray  # [code] From `pattern_numbers`.
    line: int  # A bit for each segment of a line.


class Position(NamedTuple):
    """A position as the network sees it, and working memory. `board` serves the engine too."""

    board: np.ndarray  # [row] The engine's, and then the segments drawn.
    patterns: np.ndarray  # [4 * cell + direction] -> row of the embeddings
    sums: np.ndarray  # [turn, channel] The head's input.
    moves: np.ndarray  # [index] The legal moves.
    values: np.ndarray  # [index] The moves to come after each of those.
    played: np.ndarray  # [turn] The moves since the opening.
    spare: np.ndarray  # [row] For `find_moves`.


class Track(NamedTuple):
    """The cells in one direction that can see a move, as `toggle` would leave them."""

    dots: np.int64  # A bit each, from the edge of sight of the first cell.
    segments: np.int64
    direction: int
    first: int  # The cell of index 0.
    middle: int  # The index of the move's own cell.
    cells: int


@kernel
def new_position() -> Position:
    return Position(
        np.empty(3 * BLOCKED, np.int64),
        np.empty(4 * engine.SIZE**2, np.uint16),
        np.empty((engine.MAX_SCORE + 2, WIDTH), np.float32),
        np.empty(engine.MAX_MOVES, np.int32),
        np.empty(engine.MAX_MOVES, np.float64),
        np.empty(engine.MAX_SCORE, np.int32),
        np.empty(BLOCKED, np.int64),
    )


@inlined
def track_of(board: np.ndarray, move: int, direction: int, line: int) -> Track:
    x, y, own, position = engine.unpack(move)
    row, place = engine.locate(direction, x, y)
    along = direction == own
    behind = 4 + position * along
    dots = board[np.uint64(row)] ^ 1 << place
    drawn = board[np.uint64(SEGMENTS + row)] ^ (line * along) << (move & 63)
    dots = np.int64(np.uint64(dots << 4) >> np.uint64(place - behind))
    drawn = np.int64(np.uint64(drawn << 4) >> np.uint64(place - behind))
    first = (y << 6 | x) - behind * CELL_STEPS[direction]
    cells = 9 + (3 + (line >> 3)) * (along & (line > 0))
    return Track(dots, drawn, direction, first, behind, cells)


@inlined
def cell_at(track: Track, index: int) -> int:
    return track.first + index * CELL_STEPS[track.direction]


@inlined
def pattern_at(weights: Weights, track: Track, index: int) -> np.int64:
    """The row of the embeddings for one cell of a track."""
    code = (track.dots >> index) & 511 | ((track.segments >> index) & 255) << 9
    table = (track.direction >> 1) * (len(weights.layers.embeddings) >> 1)
    return np.int64(weights.numbers[np.uint64(code)]) + table


@inlined
def seen(position: Position, cell: int, direction: int) -> np.int64:
    return np.int64(position.patterns[np.uint64(4 * cell + direction)])


@inlined
def across(weights: Weights, position: Position, cell: int, direction: int) -> Any:
    """The sum of a cell's embeddings in the three other directions."""
    table = weights.layers.embeddings
    return (
        wide(table, seen(position, cell, direction ^ 1))
        + wide(table, seen(position, cell, direction ^ 2))
        + wide(table, seen(position, cell, direction ^ 3))
    )


@inlined
def flip_bits(board: np.ndarray, move: int, line: int) -> None:
    x, y, _, _ = engine.unpack(move)
    for direction in range(4):
        row, place = engine.locate(direction, x, y)
        board[row] ^= 1 << place
    board[SEGMENTS + engine.row_of(move)] ^= line << (move & 63)


@lean
def toggle(weights: Weights, position: Position, move: int, line: int) -> None:
    """Draw a move, or erase it. `line` is `weights.line`, or 0 for the dot alone."""
    for direction in range(4):
        track = track_of(position.board, move, direction, line)
        for index in range(track.cells):
            slot = np.uint64(4 * cell_at(track, index) + direction)
            position.patterns[slot] = pattern_at(weights, track, index)
    flip_bits(position.board, move, line)


@inlined
def change(weights: Weights, position: Position, move: int, line: int) -> Any:
    """What `toggle` would add to the sums."""
    table, centre = weights.layers.embeddings, move >> engine.CELL_SHIFT
    gain = old_centre = new_centre = wide(table, 0)
    for direction in range(4):
        track = track_of(position.board, move, direction, line)
        old_centre = old_centre + wide(table, seen(position, centre, direction))
        new_centre = new_centre + wide(table, pattern_at(weights, track, track.middle))
        for other in range(track.cells - 1):
            index = other + (other >= track.middle)
            cell = cell_at(track, index)
            rest = across(weights, position, cell, direction)
            old = rest + wide(table, seen(position, cell, direction))
            new = rest + wide(table, pattern_at(weights, track, index))
            gain = gain + lanes.relu(new) - lanes.relu(old)
    gain = gain + lanes.relu(new_centre) - lanes.relu(old_centre)
    return lanes.as_floats(gain) * np.float32(1 / (EMBEDDING_SCALE * SUM_SCALE))


@lean
def draw(weights: Weights, position: Position, move: int, line: int, turn: int) -> None:
    """`toggle`, and add the change to the sums of `turn`."""
    sums = wide(position.sums, turn) + change(weights, position, move, line)
    lanes.store(position.sums, turn, sums)
    toggle(weights, position, move, line)


@lean
def set_up(weights: Weights, position: Position, opening: Opening) -> None:
    """Make the opening turn 0. Its list of legal moves is not read."""
    position.patterns[:] = 0
    position.board[:] = 0
    position.sums[0, :] = 0
    for row in range(BLOCKED, SEGMENTS):
        position.board[row] = opening.board[row]
    for x, y in opening.dots:
        draw(weights, position, engine.pack(x, y, 0, 0), np.int64(0), np.int64(0))
    for move in opening.played:
        draw(weights, position, np.int64(move), weights.line, np.int64(0))


@inlined
def hidden_units(layers: Layers, sums: np.ndarray, turn: int) -> Any:
    even, row = narrow(layers.bias, 0), sums[np.uint64(turn)]
    odd = narrow(layers.hidden, 1) * row[1]  # Apart, so that no addition waits for the last one.
    even = even + narrow(layers.hidden, 0) * row[0]
    for channel in range(2, WIDTH, 2):
        even = even + narrow(layers.hidden, channel) * row[np.uint64(channel)]
        odd = odd + narrow(layers.hidden, channel + 1) * row[np.uint64(channel + 1)]
    return lanes.relu(even + odd)


@inlined
def value_of(layers: Layers, sums: np.ndarray, turn: int) -> float:
    curved = lanes.total(hidden_units(layers, sums, turn) * narrow(layers.output, 0))
    straight = lanes.total(wide(sums, turn) * wide(layers.linear, 0))
    return OUTPUT_SCALE * np.float64(curved + straight + layers.offset[0, 0])


@lean
def judge_moves(
    weights: Weights, position: Position, turn: int, count: int, length: int, reach: int
) -> None:
    """Fill `values` with the moves to come after each move: 0 if it ends the game, else 1 or more.

    Overwrites the sums of the next turn.
    """
    sums, moves = position.sums, position.moves
    for index in range(count):
        move = np.int64(moves[index])
        lanes.store(
            sums, turn + 1, wide(sums, turn) + change(weights, position, move, weights.line)
        )
        position.values[index] = max(1.0, value_of(weights.layers, sums, turn + 1))
        # A quick sign that the game goes on: another move stays legal.
        if not engine.survives(moves[index - 1 if index else count - 1], move, reach):
            position.values[index] *= (
                engine.count_after(position.board, moves, count, move, length, reach) > 0
            )


@kernel
def estimates(weights: Weights, opening: Opening) -> tuple[float, np.ndarray]:
    """The network's output for the opening, and `judge_moves` for its legal moves."""
    position, count = new_position(), len(opening.moves)
    set_up(weights, position, opening)
    position.moves[:count] = opening.moves
    judge_moves(weights, position, np.int64(0), count, opening.length, opening.reach)
    return value_of(weights.layers, position.sums, 0), position.values[:count].copy()
