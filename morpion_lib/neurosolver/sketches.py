"""Generated pictures of tic-tac-toe boards, as if drawn by hand and photographed."""

import numpy as np
from PIL import Image, ImageDraw

from .tictactoe import O, X, label

SIDE = 48
_FINER = 3  # Drawn this much larger, for smooth strokes.
_ALONG = np.linspace(-1, 1, 7)


def sketch(board: str, dice: np.random.Generator) -> np.ndarray:
    """(48, 48) greys from 0 (ink) to 1, with wobbly strokes, a tilt of up to 15°, and noise."""
    label(board)
    # A point is a complex number, in cells from the board's middle.
    strokes = [way * (1.45 * _ALONG + 1j * side) for way in (1, 1j) for side in (-0.5, 0.5)]
    for cell, mark in enumerate(board):
        middle = complex(cell % 3 - 1, cell // 3 - 1) + complex(*dice.normal(0, 0.05, 2))
        size, turn = dice.uniform(0.2, 0.36), dice.normal(0, 0.15, 2)
        if mark == X:
            ways = np.exp(1j * (turn + np.pi * np.array([0.25, 0.75])))
            strokes += [middle + 1.2 * size * way * _ALONG for way in ways]
        elif mark == O:  # Not quite closed, or a little overshot.
            angles = dice.uniform(0, 2 * np.pi) + np.linspace(0, dice.uniform(5.6, 6.8), 12)
            strokes.append(middle + size * (np.cos(angles) + 1j * (1 + turn[0]) * np.sin(angles)))
    side = SIDE * _FINER
    scale = side * dice.uniform(0.26, 0.32) * np.exp(1j * np.radians(dice.uniform(-15, 15)))
    centre = side * complex(*dice.uniform(0.46, 0.54, 2))
    page = Image.new("L", (side, side))
    pen, width = ImageDraw.Draw(page), int(dice.integers(2, 6))
    for stroke in strokes:
        points = centre + scale * (stroke + dice.normal(0, 0.025, 2 * len(stroke)).view(complex))
        pen.line(points.view(float).tolist(), int(dice.integers(170, 256)), width)
    ink = np.asarray(page.reduce(_FINER)) / 255
    paper = dice.uniform(0.7, 1) - dice.uniform(0.45, 0.9) * ink
    return (paper + dice.normal(0, dice.uniform(0.02, 0.1), ink.shape)).clip(0, 1).astype("f")
