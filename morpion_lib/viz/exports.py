"""A figure as the content of a file: the same bytes for the same figure. Internal."""

import io
import warnings
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.layout_engine import PlaceHolderLayoutEngine
from PIL import Image

PRINT_DPI = 300
# Without the salt, the ids in an SVG are random. Its text stays text, so a post can restyle it.
_REPEATABLE: dict[Any, Any] = {
    "svg.hashsalt": "morpion",
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
}
_UNDATED = {"png": {"Software": None}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


def render(figure: Figure, kind: str, dpi: int = PRINT_DPI) -> bytes:
    """`kind` is "png", "svg" or "pdf"."""
    content = io.BytesIO()
    with mpl.rc_context(_REPEATABLE), warnings.catch_warnings():
        if kind == "svg":  # The viewer's fonts draw it.
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
        if not isinstance(figure.get_layout_engine(), PlaceHolderLayoutEngine):
            # Laying out again would shift things a little, so each file would depend on the last.
            figure.draw_without_rendering()
            figure.set_layout_engine("none")
        figure.savefig(content, format=kind, dpi=dpi, metadata=_UNDATED[kind])
    return content.getvalue()


def light_png(figure: Figure) -> bytes:
    """For the screen, in 256 colours, so that a notebook with many figures stays small."""
    content = io.BytesIO()
    picture = Image.open(io.BytesIO(render(figure, "png", 100))).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(content, "PNG")
    return content.getvalue()
