"""Drawing a game: a grid with numbered moves, or an animation."""

import io
import textwrap
from collections.abc import Collection
from pathlib import Path
from typing import Any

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

from ..core.game import Game, Move, given_game
from ..core.rules import variant_label
from ..core.starts import Dot
from ..records.pictures import PNG_KEYWORD
from ..util.arguments import checked
from ..util.errors import MorpionError, number_between, whole_number
from ..util.files import FilePath, naming, write_file
from .exports import GAMES, record_of, render
from .themes import COLOURS, fit_to_page, has_our_colours, paper, style

MAX_FRAMES = 1000
MAX_TITLE = 200
SUFFIXES = (".svg", ".png", ".pdf", ".gif")
_TITLE_WIDTH = 56  # Letters on a line.
WIDTH, SPEED = 660, 4.0  # Of an animation, in pixels and in moves a second.
_LINE_END = (0.03j, 0.39 + 0.03j, 0.39 + 0.12j, 0.44 + 0.12j, 0.44 + 0.03j)
_without_tex = mpl.rc_context({"text.usetex": False})  # A game shows itself with no theme in use.


@checked
@_without_tex
def draw(
    game: Game,
    axes: Axes | None = None,
    *,
    legal: bool = False,
    title: str | None = None,
    numbers: bool = True,
    marked: Collection[Move] = (),
) -> Figure:
    """Draw the grid on `axes` or on a new figure.

    `legal` highlights the legal moves, and `marked` some of those played. A small grid is clearer
    without its moves' `numbers`.
    """
    game = given_game("game", game)
    axes = axes or Figure(figsize=_size(game), layout="constrained").add_subplot()
    moves = game.legal_moves() if legal else []
    usual, striking = _line_colours()
    _rule_paper(axes, game.dots + [move[:2] for move in moves])
    for dot in game.start:
        _start_dot(axes, dot)
    for number, move in enumerate(game.history, 1):
        _line(axes, game, move, striking if move in marked else usual)
        ring, *_ = _played_dot(axes, move, number, numbers)
        if move in marked:
            ring.set(edgecolor=striking, linewidth=1.5)
    for move in moves:
        _line(axes, game, move, striking, legal=True).set(alpha=0.35, zorder=1)
    for dot in sorted({move[:2] for move in moves}):
        ring = Circle(dot, 0.24, fill=False, color=striking, lw=2, zorder=5, label="legal")
        axes.add_artist(ring)
    axes.set_title(_summary(game) if title is None else title, parse_math=False)
    figure = axes.get_figure(root=True)
    assert figure is not None
    GAMES[axes] = game.copy()
    return figure


@checked
def png(game: Game, *, legal: bool = False) -> bytes:
    """The grid as the content of a PNG file."""
    content = io.BytesIO()
    figure = draw(game, legal=legal)
    notes = {PNG_KEYWORD: record_of(figure)}
    opaque: dict[str, Any] = {"facecolor": paper(), "transparent": False}
    figure.savefig(content, format="png", dpi=80, bbox_inches="tight", metadata=notes, **opaque)
    return content.getvalue()


@checked
def save_picture(
    game: Game,
    path: FilePath,
    *,
    title: str | None = None,
    theme: FilePath = "light",
    width: int | None = None,
    speed: float | None = None,
) -> None:
    """Write the grid as `.svg`, `.png` or `.pdf`, or the game move by move as `.gif`.

    The default title has the variant, the score and the author. `width` and `speed` are `gif`'s.
    """
    game, settings = given_game("game", game), style(theme)
    if title is None:
        title = ": ".join(filter(None, [_summary(game), game.metadata.get("author")]))
    elif len(title) > MAX_TITLE:
        raise MorpionError(f"a title has {MAX_TITLE} characters at most, not {len(title):,}")
    # XML cannot hold control characters.
    title = "".join(letter if letter.isprintable() else " " for letter in title[:MAX_TITLE])
    title = textwrap.fill(title, _TITLE_WIDTH)
    with naming(path), mpl.rc_context(settings):
        if (suffix := Path(path).suffix.lower()) not in SUFFIXES:
            raise MorpionError(f"the name of a picture must end in one of {', '.join(SUFFIXES)}")
        if suffix == ".gif":
            content = gif(game, title=title, width=width, speed=speed)
        elif width is None and speed is None:
            fit_to_page(figure := draw(game, title=title))
            content = render(figure, suffix[1:])
        else:
            raise MorpionError(f"a width and a speed are for an animation, not for {suffix}")
    write_file(path, content)


@checked
@_without_tex
def gif(
    game: Game, *, title: str = "", width: int | None = None, speed: float | None = None
) -> bytes:
    """The game as the content of an animated GIF file: the start, then a frame for each move.

    `width` is in pixels, and `speed` in moves a second.
    """
    pixels = whole_number("width", WIDTH if width is None else width, 100, 2 * WIDTH)
    # Browsers slow down any frame of less than 20 ms.
    speed = number_between("speed", SPEED if speed is None else speed, 0.1, 50)
    if game.score > MAX_FRAMES:
        raise MorpionError(f"an animation holds {MAX_FRAMES:,} moves at most, not {game.score:,}")
    (across, down), heading = _size(game), 0.25 * len(title.splitlines())
    if title:
        heading += 0.1
    figure = Figure(figsize=(across, down + heading), dpi=pixels / across, facecolor=paper())
    figure.set_layout_engine("none")
    canvas, axes = FigureCanvasAgg(figure), figure.add_axes((0, 0, 1, down / (down + heading)))
    axes.set_title(title, parse_math=False)
    _rule_paper(axes, game.dots)
    dots = {dot: _start_dot(axes, dot) for dot in game.start}
    canvas.draw()
    frames = [Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")]
    for number, move in enumerate(game.history, 1):
        # Drawing over the last frame keeps the time linear in the number of moves.
        dots[move[:2]] = _played_dot(axes, move, number, True)
        axes.draw_artist(_line(axes, game, move, _line_colours()[0]))
        for dot in game.line(move):
            for artist in dots[dot]:
                axes.draw_artist(artist)
        frames.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))
    palette = frames[-1].quantize(64)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    content = io.BytesIO()
    durations = [round(1000 / speed)] * len(rest) + [3000]
    first.save(content, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return content.getvalue()


def _line_colours() -> tuple[str, str]:
    """For a played line, and for one that should stand out."""
    if has_our_colours():
        return "#2b8cc9", COLOURS[3]  # This blue shows on dark paper too.
    return COLOURS[0], COLOURS[1]


def _summary(game: Game) -> str:
    return f"{variant_label(game.variant, game.start)}, score {game.score}"


def _size(game: Game) -> tuple[float, float]:
    """In inches. Posts scale a picture by its width, so the grid fills that."""
    across, down = np.ptp(game.dots, axis=0) + 1.4
    return 6, round(float(np.clip(6 * down / across, 2, 9)), 1)


def _rule_paper(axes: Axes, dots: list[Dot]) -> None:
    (left, top), (right, bottom) = np.min(dots, axis=0) - 0.7, np.max(dots, axis=0) + 0.7
    spare = 3  # Ruled beyond the view, for those who widen it.
    xs = np.arange(np.ceil(left) - spare, right + spare)
    ys = np.arange(np.ceil(top) - spare, bottom + spare)
    rulings = [[(x, ys[0]), (x, ys[-1])] for x in xs] + [[(xs[0], y), (xs[-1], y)] for y in ys]
    axes.add_collection(LineCollection(rulings, colors="grey", alpha=0.2, linewidths=0.6, zorder=0))
    axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    axes.set_axis_off()


def _start_dot(axes: Axes, dot: Dot) -> list[Artist]:
    ink = mpl.rcParams["text.color"]
    return [axes.add_artist(Circle(dot, 0.15, color=ink, lw=0, zorder=3, label="start"))]


def _played_dot(axes: Axes, move: Move, number: int, numbered: bool) -> list[Artist]:
    ink = mpl.rcParams["text.color"]
    radius = 0.34 if numbered else 0.15
    ring = Circle(move[:2], radius, fc=paper(), ec=ink, lw=0.7, zorder=3, label=f"move {number}")
    if not numbered:
        return [axes.add_artist(ring)]
    # Outlines, not text, so that the digits scale with the grid at any size of figure.
    digits = TextPath((0, 0), str(number), size=0.42, prop=FontProperties())
    corners = np.asarray(digits.vertices)[np.asarray(digits.codes) != digits.CLOSEPOLY]
    middle = (corners.min(axis=0) + corners.max(axis=0)) / 2
    narrowing = min(1, 2.2 / len(str(number)))
    placing = Affine2D().translate(*-middle).scale(narrowing, -1).translate(move.x, move.y)
    text = PathPatch(digits.transformed(placing), color=ink, lw=0, zorder=4)
    return [axes.add_artist(ring), axes.add_artist(text)]


def _line(axes: Axes, game: Game, move: Move, colour: str, legal: bool = False) -> Artist:
    """A played line has a crossbar short of each end dot, so that touching lines do not merge."""
    first, second, *_, last = np.array(game.line(move)) @ [1, 1j]
    along = (second - first) / abs(second - first)
    # One side of one end: how far along the line, and how far across it.
    outline = np.array([0.08j] if legal else _LINE_END)
    end = np.concatenate([outline.conj()[::-1], outline]) * along
    corners = np.concatenate([first + end, last - end]).view(float).reshape(-1, 2)
    return axes.add_artist(Polygon(corners, color=colour, linewidth=0, snap=False, zorder=2))
