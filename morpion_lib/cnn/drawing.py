"""Drawing many positions quickly. Internal; `encoding` defines the image in plain code."""

from collections.abc import Sequence

import numpy as np

from ..core import engine
from ..core.engine import Opening
from ..core.kernels import inlined, kernel
from ..util.errors import MorpionError

SIZE = 32  # The cells to a side of the usual image,
SIDE = 3 * SIZE - 2  # and its pixels.
_STEPS = np.array(engine.STEPS)


def draw_positions(positions: Sequence[Opening]) -> tuple[np.ndarray, list[np.ndarray]]:
    """The usual images, and each legal move's index in an array of [direction, row, column]."""
    images, actions = np.zeros((len(positions), SIDE, SIDE), bool), []
    for image, position in zip(images, positions, strict=True):
        left, top, width, height = frame(position.dots, position.played, SIZE)
        if max(width, height) > SIZE:
            raise MorpionError(f"the game spans {width}×{height} cells, but an image has {SIZE}")
        draw(image, position.dots, position.played, position.length, left, top)
        actions.append(_actions(position.moves, left, top))
    return images, actions


@kernel
def frame(dots: np.ndarray, played: np.ndarray, size: int) -> tuple[int, int, int, int]:
    """The cell at an image's top left, and the drawing's width and height.

    With a `size`, the start is centred, unless the game must shift to fit.
    """
    left = engine.SIZE
    right = 0
    top = engine.SIZE
    bottom = 0
    for x, y in dots:
        left = min(left, x)
        right = max(right, x)
        top = min(top, y)
        bottom = max(bottom, y)
    centred_left, centred_top = -((size - 1 - left - right) // 2), -((size - 1 - top - bottom) // 2)
    for move in played:
        x, y, _, _ = engine.unpack(move)
        left = min(left, x)
        right = max(right, x)
        top = min(top, y)
        bottom = max(bottom, y)
    width, height = right - left + 1, bottom - top + 1
    if size:
        left = min(left, max(centred_left, right - size + 1))
        top = min(top, max(centred_top, bottom - size + 1))
    return left, top, width, height


@kernel
def draw(
    image: np.ndarray, dots: np.ndarray, played: np.ndarray, length: int, left: int, top: int
) -> None:
    for x, y in dots:
        image[3 * (y - top), 3 * (x - left)] = True
    for move in played:
        draw_line(image, move, length, left, top)


@inlined
def draw_line(image: np.ndarray, move: int, length: int, left: int, top: int) -> None:
    x, y, direction, position = engine.unpack(move)
    dx, dy = _STEPS[direction, 0], _STEPS[direction, 1]
    for pixel in range(-3 * position, 3 * (length - position) - 2):
        image[3 * (y - top) + pixel * dy, 3 * (x - left) + pixel * dx] = True


@inlined
def action_of(move: int, left: int, top: int, size: int) -> int:
    """A line is found at its third dot, which always lies within the drawing."""
    x, y, direction, position = engine.unpack(move)
    row = y - top + (2 - position) * _STEPS[direction, 1]
    column = x - left + (2 - position) * _STEPS[direction, 0]
    return (direction * size + row) * size + column


@kernel
def _actions(moves: np.ndarray, left: int, top: int) -> np.ndarray:
    actions = np.empty(len(moves), np.int64)
    for index in range(len(moves)):
        actions[index] = action_of(moves[index], left, top, SIZE)
    return actions
