"""The rules, as compiled kernels over flat arrays. Internal: people use `Game`.

A *position* is `board`, `moves` and `count`; the legal moves are `moves[:count]`.

`board` holds 64-bit rows. Each of the four directions cuts the 64×64 plane into 64 tracks,
and `row = 64 * direction + track`. `board[row]` has a bit for each dot on the track, and
`board[BLOCKED + row]` a bit for each place where a line can no longer begin.

A *move* is `cell << 14 | line`, with `cell = y << 6 | x` its new dot and
`line = row << 6 | place` its first dot.

The variant is two numbers: `length`, the dots in a line, and `reach`, the largest distance
between the first dots of two collinear lines that conflict.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from .kernels import inlined, kernel, lean

SIZE = 64
MARGIN = 4  # No dot goes this close to the edge, so no line through a dot wraps round.
SPAN = SIZE - 2 * MARGIN
BLOCKED = 4 * SIZE
MAX_MOVES = 4 * SIZE * SIZE
MAX_SCORE = SPAN * SPAN
OFF_BOARD = -1
STEPS = ((1, 0), (0, 1), (1, -1), (1, 1))

CELL_SHIFT = 14  # A move holds the cell of its new dot above so many bits.
LINE_MASK = (1 << CELL_SHIFT) - 1
CELL_STEPS = np.array([dy * SIZE + dx for dx, dy in STEPS])

# [length - 4, the dots around a cell] -> a bit for each line there that lacks exactly one dot.
_ONE_MISSING = np.array(
    [
        [
            sum(
                1 << first
                for first in range(length)
                if ((dots >> first) % (1 << length)).bit_count() == length - 1
            )
            for dots in range(512)
        ]
        for length in (4, 5)
    ],
    dtype=np.uint8,
)
lowest_bit: Any = trailing_zeros  # As `machine_code` says, mypy cannot know how it is called.


class Opening(NamedTuple):
    """What a kernel needs to play on from a position."""

    board: np.ndarray  # [row] The dots, and then the blocked places.
    moves: np.ndarray  # [index] The legal moves.
    dots: np.ndarray  # [dot, axis] The start's.
    played: np.ndarray  # [turn] The moves since then.
    length: int
    reach: int


@inlined
def locate(direction: int, x: int, y: int) -> tuple[int, int]:
    """The row that holds a cell in one direction, and the cell's place in it."""
    if direction == 0:
        return y, x
    if direction == 1:
        return SIZE + x, y
    if direction == 2:
        return 2 * SIZE + ((x + y) & 63), x
    return 3 * SIZE + ((x - y) & 63), x


@inlined
def direction_along(dx: int, dy: int) -> int:
    """The direction of a step to a neighbour, forward or backward."""
    if dy == 0:
        return 0
    if dx == 0:
        return 1
    return 3 if dx == dy else 2


@kernel
def pack(x: int, y: int, direction: int, position: int) -> int:
    """The move that `unpack` describes, or a negative number if its line begins off the plane."""
    row, place = locate(direction, x, y)
    return (y << 6 | x) << CELL_SHIFT | row << 6 | place - position


@inlined
def row_of(move: int) -> int:
    """The row of the board that holds a move's line."""
    return (move >> 6) & 255


@inlined
def direction_of(move: int) -> int:
    return (move >> 12) & 3


@kernel
def unpack(move: int) -> tuple[int, int, int, int]:
    """A move's new dot (x, y), its direction, and the dot's index along the line."""
    x = (move >> CELL_SHIFT) & 63
    y = (move >> CELL_SHIFT + 6) & 63
    direction = direction_of(move)
    return x, y, direction, (y if direction == 1 else x) - (move & 63)


def unpack_all(moves: np.ndarray) -> tuple[np.ndarray, ...]:
    """`unpack` for an array, with nothing to compile."""
    x, y, direction = (moves >> CELL_SHIFT) & 63, moves >> CELL_SHIFT + 6, (moves >> 12) & 3
    return x, y, direction, np.where(direction == 1, y, x) - (moves & 63)


@kernel
def on_board(move: int) -> bool:
    """Whether the move may be played: a legal move can have its dot in the margin."""
    x, y, _, _ = unpack(move)
    return (x >= MARGIN) & (x < SIZE - MARGIN) & (y >= MARGIN) & (y < SIZE - MARGIN)


@inlined
def all_on_board(moves: np.ndarray, count: int) -> bool:
    """Whether every legal move may be tried, as a player that looks ahead needs."""
    inside = True
    for index in range(count):
        inside &= on_board(moves[index])
    return inside


@kernel
def survives(other: int, move: int, reach: int) -> bool:
    """Whether one legal move is still legal after another."""
    apart = (other & LINE_MASK) - (move & LINE_MASK)
    clear = bool(np.uint64(apart + reach) > np.uint64(2 * reach))  # |apart| > reach, in one test
    return ((other ^ move) >> CELL_SHIFT != 0) & clear


@kernel
def _shadow(move: int, reach: int) -> int:
    """The places on a move's row where it stops lines from beginning."""
    shadow, shift = (2 << 2 * reach) - 1, (move & 63) - reach
    return shadow << shift if shift >= 0 else shadow >> -shift


@inlined
def _open_lines(board: np.ndarray, x: int, y: int, length: int) -> int:
    """The legal lines through (x, y), taken to be a dot: a byte of bits for each direction."""
    lines = 0
    for direction in range(4):
        row, place = locate(direction, x, y)
        first = (place - length + 1) & 63
        dots = ((board[row] >> first) | (1 << length - 1)) & 511
        free = ~(board[BLOCKED + row] >> first)
        lines |= (_ONE_MISSING[length & 1, dots] & free) << 8 * direction
    return lines


@inlined
def _add_moves(
    board: np.ndarray, moves: np.ndarray, count: int, lines: int, move: int, length: int
) -> int:
    """List the `_open_lines` through a move's dot as moves."""
    x, y, _, _ = unpack(move)
    rows = y | x << 8 | ((x + y) & 63) << 16 | ((x - y) & 63) << 24  # `locate`, without branches
    while lines:
        bit = lowest_bit(lines)
        lines &= lines - 1
        direction = (bit >> 3) & 3
        row = direction << 6 | (rows >> 8 * direction) & 63
        place = y if direction == 1 else x
        first = place - length + 1 + (bit & 7)
        gap = first + lowest_bit(~(board[row] >> first))
        cell = (y << 6 | x) + (gap - place) * CELL_STEPS[direction]
        moves[np.uint64(count)] = cell << CELL_SHIFT | row << 6 | first
        count += 1
    return count


@inlined
def add_dot(board: np.ndarray, x: int, y: int) -> None:
    for direction in range(4):
        row, place = locate(direction, x, y)
        board[row] |= 1 << place


@inlined
def block(board: np.ndarray, move: int, reach: int) -> None:
    """Rule out the lines that clash with a move's."""
    board[BLOCKED + row_of(move)] |= _shadow(move, reach)


@inlined
def _drop_moves(moves: np.ndarray, count: int, move: int, reach: int) -> int:
    kept = 0
    for index in range(count):
        other = moves[np.uint64(index)]
        moves[np.uint64(kept)] = other
        kept += survives(other, move, reach)
    return kept


def set_up(dots: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    """The board and the legal moves of a start, whose (x, y) dots keep out of the margin."""
    board, moves = np.zeros(2 * BLOCKED, np.int64), np.empty(MAX_MOVES, np.int32)
    _add_dots(board, dots)
    return board, np.sort(moves[: find_moves(board, moves, np.empty(BLOCKED, np.int64), length)])


@lean
def _add_dots(board: np.ndarray, dots: np.ndarray) -> None:
    for index in range(len(dots)):
        add_dot(board, dots[index, 0], dots[index, 1])


@inlined
def restart(
    board: np.ndarray, moves: np.ndarray, start_board: np.ndarray, start_moves: np.ndarray
) -> int:
    """Overwrite a position with a start. Returns the number of legal moves."""
    for row in range(2 * BLOCKED):
        board[row] = start_board[row]
    for index in range(len(start_moves)):
        moves[index] = start_moves[index]
    return len(start_moves)


@inlined
def play(
    board: np.ndarray, moves: np.ndarray, count: int, move: int, length: int, reach: int
) -> int:
    """Play a legal move that is `on_board`. Returns the new number of legal moves."""
    return play_and_list_new(board, moves, count, move, length, reach)[1]


@inlined
def play_and_list_new(
    board: np.ndarray, moves: np.ndarray, count: int, move: int, length: int, reach: int
) -> tuple[int, int]:
    """`play`, returning (kept, count): the moves that it made legal are `moves[kept:count]`."""
    x, y, _, _ = unpack(move)
    add_dot(board, x, y)
    block(board, move, reach)
    lines = _open_lines(board, x, y, length)
    kept = _drop_moves(moves, count, move, reach)
    return kept, _add_moves(board, moves, kept, lines, move, length)


def after(position: Opening, path: np.ndarray) -> Opening:
    """The position after some more moves."""
    board, moves = position.board.copy(), np.empty(MAX_MOVES, np.int32)
    moves[: len(position.moves)] = position.moves
    count = play_all(board, moves, len(position.moves), path, position.length, position.reach)
    played = np.concatenate([position.played, path])
    return position._replace(board=board, moves=moves[:count].copy(), played=played)


@lean
def play_all(
    board: np.ndarray, moves: np.ndarray, count: int, path: np.ndarray, length: int, reach: int
) -> int:
    for index in range(len(path)):
        _, count = play_and_list_new(board, moves, count, path[index], length, reach)
    return count


@inlined
def lay(board: np.ndarray, move: int, length: int, reach: int) -> Any:
    """Draw a move if its other dots are there, and return 1 if so, else 0.

    The move must clash with none drawn before. No list is kept up: `find_moves` makes one after.
    """
    x, y, _, position = unpack(move)
    row, whole = row_of(move), (1 << length) - 1
    fits = np.int64(((board[row] >> (move & 63)) | 1 << (position & 7)) & whole == whole)
    for direction in range(4):
        track, place = locate(direction, x, y)
        board[track] |= fits << place
    board[BLOCKED + row] |= _shadow(move, reach) & -fits
    return fits


@inlined
def find_moves(board: np.ndarray, moves: np.ndarray, spare: np.ndarray, length: int) -> int:
    """List the legal moves from the board alone, and return their number. Overwrites `spare`."""
    no_fifth = 0 if length == 5 else -1
    for row in range(BLOCKED):
        dots = board[row]
        a = dots
        b = dots >> 1
        c = dots >> 2
        d = dots >> 3
        e = dots >> 4 | no_fifth
        three_of_four = ((a ^ b) & c & d) | ((c ^ d) & a & b)
        spare[row] = ((three_of_four & e) | (a & b & c & d & ~e)) & ~board[BLOCKED + row]
    count = 0
    for group in range(0, BLOCKED, 64):
        rows = np.int64(0)
        for track in range(64):
            rows |= np.int64(spare[group + track] != 0) << track
        while rows:
            track, direction = lowest_bit(rows), group >> 6
            rows &= rows - 1
            row = group + track
            lines = spare[np.uint64(row)]
            while lines:
                first = lowest_bit(lines)
                lines &= lines - 1
                gap = first + lowest_bit(~(board[np.uint64(row)] >> first))
                x = track if direction == 1 else gap
                y = (track, gap, track - gap, gap - track)[direction] & 63
                moves[np.uint64(count)] = (y << 6 | x) << CELL_SHIFT | row << 6 | first
                count += 1
    return count


def fence(opening: Opening) -> Opening:
    """The opening with every line that enters the margin ruled out."""
    board, inside = opening.board.copy(), np.zeros(2 * BLOCKED, np.int64)
    _add_dots(inside, np.indices((SPAN, SPAN), np.int64).reshape(2, -1).T.copy() + MARGIN)
    for offset in range(opening.length):
        board[BLOCKED:] |= ~(inside[:BLOCKED] >> offset)
    is_inside = np.array([on_board(move) for move in opening.moves], np.bool_)
    return opening._replace(board=board, moves=opening.moves[is_inside])


@inlined
def count_after(
    board: np.ndarray, moves: np.ndarray, count: int, move: int, length: int, reach: int
) -> int:
    """What `play` would return. The position is left as it was."""
    x, y, _, _ = unpack(move)
    row = BLOCKED + row_of(move)
    blocked = board[row]
    board[row] |= _shadow(move, reach)
    lines = _open_lines(board, x, y, length)
    board[row] = blocked
    after = 0
    while lines:
        lines &= lines - 1
        after += 1
    for index in range(count):
        after += survives(moves[np.uint64(index)], move, reach)
    return after


@inlined
def wrapping_product(first: int, second: int) -> np.int64:
    """For hashes. The compiler may assume that a product of signed numbers never overflows."""
    return np.int64(np.uint64(first) * np.uint64(second))


@kernel
def _scramble(bits: np.uint64) -> np.uint64:
    """The output function of SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def random_bits(key: int, game: int, turn: int) -> np.int64:
    """The 32 random bits for one turn of one game, whichever thread plays it."""
    golden = np.uint64(0x9E3779B97F4A7C15)
    stream = _scramble(np.uint64(key) + np.uint64(game) * golden)
    return np.int64(_scramble(stream + np.uint64(turn + 1) * golden) >> np.uint64(32))


@kernel
def pick(bits: int, count: int) -> int:
    """The index below `count` that some `random_bits` select."""
    return (bits * count) >> 32


@inlined
def weighted_choice(values: np.ndarray, count: int, beta: float, bits: int) -> int:
    """Pick i < count with probability ∝ exp(beta * values[i]), which it overwrites."""
    # Measured from the favourite, no exponent is positive, so no beta overflows.
    favourite = values[0]
    for i in range(count):
        favourite = max(favourite, values[i]) if beta >= 0 else min(favourite, values[i])
    total = 0.0
    for i in range(count):
        total += np.exp(beta * (values[i] - favourite))
        values[i] = total
    choice = 0
    while choice < count - 1 and values[choice] <= bits * 2.0**-32 * total:
        choice += 1
    return choice


def random_key(seed: int, *purpose: int) -> int:
    """The `key` of `random_bits`. Different purposes get unrelated games from one seed."""
    sequence = np.random.SeedSequence(seed, spawn_key=purpose)
    return int(sequence.generate_state(1, np.uint64)[0]) >> 1
