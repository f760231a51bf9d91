"""Drawing a game: a grid with numbered moves, or an animation."""

import io

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Circle, PathPatch, Polygon
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D
from PIL import Image

from .errors import MorpionError
from .game import Game, Move
from .starts import Dot

__all__ = ["draw", "gif", "png"]

MAX_FRAMES = 1000
_LINE, _LEGAL = "#2b8cc9", "#D55E00"
_FONT = FontProperties(family="DejaVu Sans")


def draw(
    game: Game, axes: Axes | None = None, *, legal: bool = False, title: str | None = None
) -> Figure:
    """Draw the grid on `axes` or on a new figure. `legal` highlights the legal moves."""
    axes = axes or Figure(figsize=(6, 6), layout="constrained").add_subplot()
    moves = game.legal_moves() if legal else []
    _paper(axes, game.dots + [move[:2] for move in moves])
    for dot in game.start:
        _start_dot(axes, dot)
    for number, move in enumerate(game.history, 1):
        _line(axes, game, move, _LINE)
        _numbered_dot(axes, move, number)
    for move in moves:
        _line(axes, game, move, _LEGAL).set(alpha=0.35, zorder=1)
    for dot in sorted({move[:2] for move in moves}):
        axes.add_artist(Circle(dot, 0.24, fill=False, color=_LEGAL, linewidth=2, zorder=5))
    axes.set_title(
        f"{game.variant}, score {game.score}" if title is None else title, parse_math=False
    )
    figure = axes.get_figure(root=True)
    assert figure is not None
    return figure


def png(game: Game, *, legal: bool = False) -> bytes:
    """The grid as the content of a PNG file."""
    content = io.BytesIO()
    draw(game, legal=legal).savefig(content, format="png", dpi=80, bbox_inches="tight")
    return content.getvalue()


def gif(game: Game) -> bytes:
    """The game as the content of an animated GIF file: the start, then a frame for each move."""
    if game.score > MAX_FRAMES:
        raise MorpionError(f"an animation holds {MAX_FRAMES:,} moves at most, not {game.score:,}")
    figure = Figure(figsize=(5, 5), dpi=100)
    figure.set_layout_engine("none")
    canvas, axes = FigureCanvasAgg(figure), figure.add_axes((0, 0, 1, 1))
    _paper(axes, game.dots)
    dots = {dot: _start_dot(axes, dot) for dot in game.start}
    canvas.draw()
    frames = [Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")]
    for number, move in enumerate(game.history, 1):
        # Drawing over the last frame keeps the time linear in the number of moves.
        dots[move[:2]] = _numbered_dot(axes, move, number)
        axes.draw_artist(_line(axes, game, move, _LINE))
        for dot in game.line(move):
            for artist in dots[dot]:
                axes.draw_artist(artist)
        frames.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))
    palette = frames[-1].quantize(64)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    content = io.BytesIO()
    durations = [250] * len(rest) + [3000]
    first.save(content, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return content.getvalue()


def _paper(axes: Axes, dots: list[Dot]) -> None:
    (left, top), (right, bottom) = np.min(dots, axis=0) - 0.7, np.max(dots, axis=0) + 0.7
    spare = 3  # Ruled beyond the view, for those who widen it.
    xs, ys = (
        np.arange(np.ceil(left) - spare, right + spare),
        np.arange(np.ceil(top) - spare, bottom + spare),
    )
    rulings = [[(x, ys[0]), (x, ys[-1])] for x in xs] + [[(xs[0], y), (xs[-1], y)] for y in ys]
    axes.add_collection(LineCollection(rulings, colors="grey", alpha=0.2, linewidths=0.6, zorder=0))
    axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    axes.set_axis_off()


def _start_dot(axes: Axes, dot: Dot) -> list[Artist]:
    return [axes.add_artist(Circle(dot, 0.15, color=mpl.rcParams["text.color"], lw=0, zorder=3))]


def _numbered_dot(axes: Axes, move: Move, number: int) -> list[Artist]:
    ink, paper = mpl.rcParams["text.color"], mpl.rcParams["figure.facecolor"]
    # Outlines, not text, so that the digits scale with the grid at any size of figure.
    digits = TextPath((0, 0), str(number), size=min(0.36, 0.86 / len(str(number))), prop=_FONT)
    corners = np.asarray(digits.vertices)[np.asarray(digits.codes) != digits.CLOSEPOLY]
    middle = (corners.min(axis=0) + corners.max(axis=0)) / 2
    placing = Affine2D().translate(*-middle).scale(1, -1).translate(move.x, move.y)
    return [
        axes.add_artist(Circle(move[:2], 0.33, facecolor=paper, edgecolor=ink, lw=0.7, zorder=3)),
        axes.add_artist(PathPatch(digits.transformed(placing), color=ink, lw=0, zorder=4)),
    ]


def _line(axes: Axes, game: Game, move: Move, colour: str) -> Artist:
    dots = np.array(game.line(move))
    dx, dy = dots[1] - dots[0]
    across = np.array([-dy, dx]) / np.hypot(dx, dy) * (0.03 if colour == _LINE else 0.08)
    corners = [dots[0] + across, dots[-1] + across, dots[-1] - across, dots[0] - across]
    return axes.add_artist(Polygon(corners, color=colour, linewidth=0, snap=False, zorder=2))
