"""What a network sees: a grid as boolean planes, or as a one-channel image.

*Planes* have shape (rows, columns, 5): a cell's dot, then the segment that leaves the cell in
each direction (H, V, DP, DN). In an *image*, cell (x, y) has its dot at pixel [3y, 3x], and a
segment is the two pixels between its ends; n cells take 3n - 2 pixels.
"""

import numpy as np

from ..core import engine
from ..core.game import Game
from ..util.arguments import checked
from ..util.errors import MorpionError, whole_number

MAX_SIZE = 1024
_STEPS = np.array(engine.STEPS)


@checked
def to_image(game: Game, size: int | None = 32) -> np.ndarray:
    """The grid on size×size cells, 94×94 booleans by default. `size=None` takes as few as hold it.

    The start is centred, so the stages of a game line up, unless the game must shift to fit.
    """
    opening = game._opening()
    x, y, direction, position = engine.unpack_all(opening.played)
    start = opening.dots.T
    dots = np.concatenate([start, [x, y]], axis=1)
    low, high = dots.min(axis=1), dots.max(axis=1)
    shape = high - low + 1
    if size is not None:
        if whole_number("size", size, 1, MAX_SIZE) < max(shape):
            raise MorpionError(f"the game spans {shape[0]}×{shape[1]} cells, but size is {size}")
        shape[:] = size
    centred = (shape - 1 - start.min(axis=1) - start.max(axis=1)) // 2
    shift = np.minimum(np.maximum(centred, -low), shape - 1 - high)
    image = np.zeros(3 * shape[::-1] - 2, bool)
    strides = np.array([1, image.shape[1]])  # Of x and y, among the pixels laid in one row.
    pixels = 3 * strides @ (dots + shift[:, None])
    along = np.arange(3 * opening.length - 2)[:, None] - 3 * position
    image.ravel()[pixels] = True
    image.ravel()[pixels[len(opening.dots) :] + along * (_STEPS @ strides)[direction]] = True
    return image


@checked
def to_planes(game: Game, size: int | None = 32) -> np.ndarray:
    """The planes of `to_image(game, size)`."""
    return _planes(to_image(game, size))


@checked
def planes_to_image(planes: np.ndarray) -> np.ndarray:
    """From (rows, columns, 5) to (3 rows - 2, 3 columns - 2)."""
    if planes.ndim != 3 or planes.shape[2] != 5 or not planes.size:
        raise MorpionError(f"planes have shape (rows, columns, 5), not {planes.shape}")
    rows, columns, _ = planes.shape
    framed = np.zeros((3 * rows + 2, 3 * columns + 2), bool)
    for channel, view in _views(framed):
        view |= planes[..., channel].astype(bool)
    image = framed[2:-2, 2:-2].copy()
    if np.count_nonzero(image) != np.count_nonzero(framed):
        raise MorpionError("a segment runs off the edge of the planes")
    return image


@checked
def image_to_planes(image: np.ndarray) -> np.ndarray:
    """The inverse of `planes_to_image`."""
    if image.ndim != 2 or image.shape[0] % 3 != 1 or image.shape[1] % 3 != 1:
        raise MorpionError(f"an image has shape (3 rows - 2, 3 columns - 2), not {image.shape}")
    planes = _planes(image)
    if len(wrong := np.argwhere(planes_to_image(planes) != image)):
        row, column = wrong[0]
        raise MorpionError(f"pixel [{row}, {column}] is half a segment, or neither 0 nor 1")
    return planes


@checked
def crop(image: np.ndarray, margin: int = 0) -> np.ndarray:
    """The drawing with exactly `margin` blank cells round it."""
    border = 3 * whole_number("margin", margin, 0, MAX_SIZE)
    rows, columns = np.nonzero(image)
    if not len(rows):
        raise MorpionError("the image is blank: there is nothing to crop to")
    top, left = rows.min() // 3 * 3, columns.min() // 3 * 3
    bottom, right = (rows.max() + 2) // 3 * 3, (columns.max() + 2) // 3 * 3
    return np.pad(image[top : bottom + 1, left : right + 1], border)


@checked
def orient(images: np.ndarray, symmetry: int) -> np.ndarray:
    """One image or a stack after `symmetry` quarter turns; from 4 to 7, mirrored first."""
    if whole_number("symmetry", symmetry, 0, 7) >= 4:
        images = images[..., ::-1]
    return np.rot90(images, symmetry, axes=(-2, -1)).copy()


def _planes(image: np.ndarray) -> np.ndarray:
    framed = np.zeros((image.shape[0] + 4, image.shape[1] + 4), bool)
    framed[2:-2, 2:-2] = image
    return np.stack([*dict(_views(framed)).values()], axis=-1)  # One pixel of each segment.


def _views(framed: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """Each of a cell's nine pixels, over all cells of an image in a two-pixel frame."""
    pixels = [(0, 0, 0)] + [
        (channel, step * dx, step * dy)
        for channel, (dx, dy) in enumerate(engine.STEPS, 1)
        for step in (1, 2)
    ]
    rows, columns = framed.shape[0] // 3, framed.shape[1] // 3
    return [
        (channel, framed[2 + dy :: 3, 2 + dx :: 3][:rows, :columns]) for channel, dx, dy in pixels
    ]
