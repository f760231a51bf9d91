"""A figure as the content of a file: the same bytes for the same figure. Internal."""

import io
import sys
import warnings
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

import matplotlib as mpl
import matplotlib.pyplot as plt
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.layout_engine import PlaceHolderLayoutEngine
from PIL import Image

from ..core.game import Game
from ..records import msr, pictures
from ..util.errors import MorpionError
from .themes import paper, resolution

GAMES = WeakKeyDictionary[Any, Game]()  # What `draw` has put on each axes.
# Without the salt, the ids in an SVG are random. Its text stays text, so a post can restyle it.
_REPEATABLE: dict[Any, Any] = {
    "svg.hashsalt": "morpion",
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
}
_UNDATED: dict[str, dict[str, Any]] = {
    "png": {"Software": None},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}


def render(figure: Figure, kind: str, dpi: float | None = None) -> bytes:
    """`kind` is "png", "svg" or "pdf"."""
    content = io.BytesIO()
    with mpl.rc_context(_REPEATABLE), warnings.catch_warnings():
        if kind == "svg":  # The viewer's fonts draw it.
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
        if not isinstance(figure.get_layout_engine(), PlaceHolderLayoutEngine):
            # Laying out again would shift things a little, so each file would depend on the last.
            figure.draw_without_rendering()
            figure.set_layout_engine("none")
        record = record_of(figure)
        notes = _UNDATED[kind] | ({pictures.PNG_KEYWORD: record} if kind == "png" else {})
        figure.savefig(content, format=kind, dpi=dpi or resolution(), metadata=notes)
    saved = content.getvalue()
    return pictures.with_record(saved, record) if record and kind == "svg" else saved


def record_of(figure: Figure) -> str | None:
    """A figure of one grid carries its game, unless the game's metadata cannot be written."""
    if len(figure.axes) == 1 and figure.axes[0] in GAMES:
        with suppress(MorpionError):
            return msr.dumps(GAMES[figure.axes[0]], compact=True).strip()
    return None


def light_png(figure: Figure) -> bytes:
    """For the screen, in 256 colours, so that a notebook with many figures stays small."""
    content = io.BytesIO()
    drawn = Image.open(io.BytesIO(render(figure, "png", 100)))
    picture = Image.new("RGB", drawn.size, to_hex(paper()))
    picture.paste(drawn, mask=drawn)
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(content, "PNG")
    return content.getvalue()


def show_at_full_size() -> None:
    """Have a notebook keep the figures that it shows at print resolution, for a post."""
    ipython = sys.modules.get("IPython")
    shell = ipython and ipython.get_ipython()
    if shell and "inline" in mpl.get_backend():
        plt.close(plt.figure())  # The first figure sets up the usual formatter.
        shell.display_formatter.formatters["image/png"].for_type(Figure, _for_a_notebook)


def _for_a_notebook(figure: Figure) -> tuple[bytes, dict[str, int]] | None:
    if not figure.axes:
        return None
    content, dpi = io.BytesIO(), resolution()
    figure.savefig(content, format="png", dpi=dpi, bbox_inches="tight")
    return content.getvalue(), {"width": int(Image.open(content).width * figure.dpi / dpi)}
