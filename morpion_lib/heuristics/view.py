"""What a heuristic sees. It holds no arrays, so no index of a reader's can reach the board."""

from functools import partial, wraps
from typing import Any, NamedTuple

import numpy as np
from numba import carray, types
from numba.extending import overload_method

from ..core import engine
from ..core.engine import BLOCKED, LINE_MASK, MAX_MOVES, SIZE
from ..core.kernels import kernel, machine_code

_method = partial(kernel, forceinline=True)


class Move(NamedTuple):
    """The new dot, the step along its line, and the dot's index in the line, as in `Game`."""

    x: int
    y: int
    dx: int
    dy: int
    position: int
    code: int  # The engine's.


class Position(NamedTuple):
    """Its methods are the functions below."""

    score: int
    legal_count: int
    # The rest is the engine's.
    board_address: int
    moves_address: int
    opening_address: int  # Of the moves that were played before the search began,
    opening_score: int
    path_address: int  # and of those since.
    line_length: int
    reach: int
    left: int
    top: int


@machine_code
def pointer(_context: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(types.voidptr))

    return types.voidptr(types.int64), emit


@_method
def has_dot(position: Position, x: int, y: int) -> bool:
    """Whether there is a dot at (x, y). Off the board there is none."""
    x, y = x + position.left, y + position.top
    board = carray(pointer(position.board_address), 2 * BLOCKED, np.int64)
    return 0 <= x < SIZE and 0 <= y < SIZE and (board[y] >> x) & 1 == 1


@_method
def _line(position: Position, x: int, y: int, dx: int, dy: int, steps: int) -> int:
    """The engine's code of the stretch of so many steps from (x, y), or -1 off the board."""
    if max(abs(dx), abs(dy)) != 1:
        raise ValueError("a step goes to one of the eight neighbours")
    if dx < 0 or (dx == 0 and dy < 0):  # The engine knows a line by its other end.
        x, y = x + steps * dx, y + steps * dy
        dx, dy = -dx, -dy
    x, y = x + position.left, y + position.top
    if not (0 <= x < SIZE and 0 <= y < SIZE):
        return -1
    row, place = engine.locate(engine.direction_along(dx, dy), x, y)
    return row * SIZE + place


@_method
def can_draw(position: Position, x: int, y: int, dx: int, dy: int) -> bool:
    """Whether a line from (x, y), in steps of (dx, dy), would clash with no line that is drawn."""
    line = _line(position, x, y, dx, dy, position.line_length - 1)
    board = carray(pointer(position.board_address), 2 * BLOCKED, np.int64)
    return line >= 0 and (board[BLOCKED + line // SIZE] >> line % SIZE) & 1 == 0


@_method
def has_segment(position: Position, x: int, y: int, dx: int, dy: int) -> bool:
    """Whether a line that is drawn joins (x, y) to (x + dx, y + dy)."""
    segment = _line(position, x, y, dx, dy, 1)
    found = False
    first = position.opening_score
    # The board only says where a line may begin, which does not tell a narrow gap from a line.
    for address, count in (
        (position.opening_address, first),
        (position.path_address, position.score - first),
    ):
        played = carray(pointer(address), count, np.int32)
        for turn in range(count):
            found |= 0 <= segment - (played[turn] & LINE_MASK) < position.line_length - 1
    return found


@_method
def legal_move(position: Position, index: int) -> Move:
    """One of the `legal_count` legal moves."""
    if not -position.legal_count <= index < position.legal_count:
        raise IndexError("there is no legal move with that index")
    code: Any = np.int64(
        carray(pointer(position.moves_address), position.legal_count, np.int32)[index]
    )
    x, y, direction, along = engine.unpack(code)
    dx, dy = engine.STEPS[direction]
    return Move(x - position.left, y - position.top, dx, dy, along, code)


@_method
def moves_after(position: Position, move: Move) -> int:
    """How many moves would be legal after this one."""
    board = carray(pointer(position.board_address), 2 * BLOCKED, np.int64)
    moves = carray(pointer(position.moves_address), MAX_MOVES, np.int32)
    length, reach = position.line_length, position.reach
    return engine.count_after(board, moves, position.legal_count, move.code, length, reach)


def _add_method(name: str, call: Any) -> None:
    """Make a kernel a method of `Position`, in compiled code and in Python."""
    setattr(Position, name, call)

    @overload_method(types.BaseNamedTuple, name)
    @wraps(call)
    def _(position: Any, *_arguments: Any, **_named: Any) -> Any:
        return call if position.instance_class is Position else None


_add_method("has_dot", lambda position, x, y: has_dot(position, x, y))
_add_method("can_draw", lambda position, x, y, dx, dy: can_draw(position, x, y, dx, dy))
_add_method("has_segment", lambda position, x, y, dx, dy: has_segment(position, x, y, dx, dy))
_add_method("legal_move", lambda position, index: legal_move(position, index))
_add_method("moves_after", lambda position, move: moves_after(position, move))
