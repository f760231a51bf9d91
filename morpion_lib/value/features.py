"""What the completion policy sees of a move, as indices into its table. Internal.

The table is [kind, is diagonal, code]. A code packs a few bits of one track, and mirroring the
track must not change its weight.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from ..core import engine
from ..core.engine import BLOCKED
from ..core.kernels import inlined, kernel

CODE_BITS, FEATURES = 14, 10
LINES, DOTS, PARENT_DOTS, CROSSING, PARENT_CROSSING, STAGE = range(6)  # The kinds.
SHAPE = (STAGE + 1, 2, 1 << CODE_BITS)
_SHIFT = 8  # Of `Parent.lines`, so that a look eight places back stays within the word.


class Parent(NamedTuple):
    """The game that a child is made from, in the rows of the engine's board."""

    dots: np.ndarray  # [row] A bit for each dot that it added.
    lines: np.ndarray  # [row] A bit where each of its lines begins, unless that is demoted.


@kernel
def new_parent() -> Parent:
    return Parent(np.zeros(BLOCKED, np.int64), np.zeros(BLOCKED, np.int64))


@inlined
def mark_line(parent: Parent, move: int, is_there: bool) -> None:
    row, bit = engine.row_of(move), 1 << (move & 63) + _SHIFT
    parent.lines[row] = parent.lines[row] & ~bit | bit * is_there


@inlined
def mark_game(parent: Parent, game: np.ndarray) -> None:
    for row in range(BLOCKED):
        parent.dots[row] = parent.lines[row] = 0
    for move in game:
        x, y, _, _ = engine.unpack(move)
        engine.add_dot(parent.dots, x, y)
        mark_line(parent, move, True)


@inlined
def _index(kind: int, direction: int, code: int) -> int:
    return (2 * kind + (direction >> 1)) << CODE_BITS | code


@inlined
def find_features(
    board: np.ndarray, parent: Parent, move: int, reach: int, stage: int, found: np.ndarray
) -> None:
    """Fill `found`. `stage` is a number below 256 that says how far the child has got."""
    x, y, own, _ = engine.unpack(move)
    row, first = np.uint64(engine.row_of(move)), move & 63
    blocked, wanted = board[BLOCKED + row] >> first - 4, parent.lines[row] >> first
    behind = _ROOM_BEHIND[np.uint64(blocked & 15)] << 3 | _ROOM_AHEAD[np.uint64(blocked >> 5 & 15)]
    behind = behind << 4 | _LINE_BEHIND[np.uint64(wanted & 255)]
    found[0] = _index(LINES, own, behind << 4 | _LINE_AHEAD[np.uint64(wanted >> 9 & 255)])
    found[1] = _index(DOTS, own, board[row] >> first - 4 & 0x1FFF)
    found[2] = _index(PARENT_DOTS, own, (board[row] | parent.dots[row]) >> first - 4 & 0x1FFF)
    found[3] = _index(STAGE, 0, stage << 1 | parent.dots[np.uint64(y)] >> x & 1)
    for turn in range(1, 4):
        track, place = engine.locate(own ^ turn, x, y)
        row = np.uint64(track)
        dots, blocked = board[row] >> place - 4 & 511, board[BLOCKED + row] >> place - 4 & 31
        found[2 + 2 * turn] = _index(CROSSING, own ^ turn, dots << 5 | blocked)
        shadow = parent.lines[row] >> place + 4 - reach  # Spread over 2 * reach + 1 places.
        shadow |= shadow >> 1
        shadow |= shadow >> 2
        shadow |= shadow >> reach
        blocked |= (shadow | shadow >> reach - 3) & 31
        dots |= parent.dots[row] >> place - 4 & 511
        found[3 + 2 * turn] = _index(PARENT_CROSSING, own ^ turn, dots << 5 | blocked)


def _reversed(codes: np.ndarray, bits: int) -> np.ndarray:
    return np.sum([(codes >> bit & 1) << bits - 1 - bit for bit in range(bits)], axis=0)


def _free_places(bits: int) -> np.ndarray:
    """[some places, the nearest last] -> how many are free before one is taken."""
    return np.array([bits - code.bit_length() for code in range(1 << bits)])


_ROOM_BEHIND, _LINE_BEHIND = _free_places(4), _free_places(8)
_ROOM_AHEAD = _ROOM_BEHIND[_reversed(np.arange(16), 4)]
_LINE_AHEAD = _LINE_BEHIND[_reversed(np.arange(256), 8)]


@cache
def mirror_images() -> np.ndarray:
    """For each index, that of the same feature seen from the other end of its track."""
    codes, images = np.arange(1 << CODE_BITS), np.empty(SHAPE, np.int64)
    rooms = (codes >> 8 & 7) << 3 | codes >> 11
    images[LINES] = rooms << 8 | (codes & 15) << 4 | codes >> 4 & 15
    images[[DOTS, PARENT_DOTS]] = codes & 1 << 13 | _reversed(codes, 13)
    images[[CROSSING, PARENT_CROSSING]] = _reversed(codes >> 5, 9) << 5 | _reversed(codes, 5)
    images[STAGE] = codes
    return (images + (np.arange(2 * len(images)) << CODE_BITS).reshape(-1, 2, 1)).ravel()
