"""The one style of all figures, in light and dark. Internal."""

from typing import Any

from matplotlib.colors import to_rgb
from matplotlib.rcsetup import cycler

from ..util.errors import one_of

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9")
# Each method keeps its colour and its dashes through the series. The further colours are P. Tol's.
METHOD_STYLES = {
    "random": (COLOURS[5], ":"),
    "weighted": (COLOURS[2], "--"),
    "network": ("#AA4499", "-"),
    "nmcs": (COLOURS[4], "-."),
    "nrpa": (COLOURS[1], "--"),
    "pool": (COLOURS[0], "-"),
    "redraw": ("#332288", "-"),
    "repair": ("#117733", "-."),
    "anneal": ("#882255", "--"),
    "image": ("#999933", "--"),
    "value": ("#CC6677", "-"),
    "beam": ("#44AA99", "-."),
    "guided": (COLOURS[3], "-"),
}
METHOD_STYLES["learned"] = (COLOURS[3], "--")
METHOD_STYLES["exact counts"] = METHOD_STYLES["weighted"]
_INK_AND_PAPER = {"light": ("#1a1a1a", "#ffffff"), "dark": ("#e8e8e8", "#16181d")}


def theme_name(theme: object) -> str:
    return one_of("theme", theme, _INK_AND_PAPER)


def style(theme: str) -> dict[Any, Any]:
    """matplotlib's settings."""
    ink, paper = _INK_AND_PAPER[theme_name(theme)]
    inked = ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color")
    larger = ("font.size", "axes.labelsize", "axes.titlesize", "legend.title_fontsize")
    ticks = {"major.size": 6, "major.width": 1.25, "minor.size": 4, "minor.width": 1}
    return {
        **dict.fromkeys(larger, 10.8),
        **dict.fromkeys(("legend.fontsize", "xtick.labelsize", "ytick.labelsize"), 9.9),
        **{f"{axis}tick.{name}": size for axis in "xy" for name, size in ticks.items()},
        **dict.fromkeys(inked, ink),
        **dict.fromkeys(("figure.facecolor", "axes.facecolor"), paper),
        "axes.axisbelow": True,
        "axes.linewidth": 1.25,
        "axes.prop_cycle": cycler(color=[*map(to_rgb, COLOURS)]),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "figure.constrained_layout.use": True,
        "figure.figsize": (8, 4.2),
        "font.family": "sans-serif",
        # matplotlib carries the first. The others are for the viewer of an SVG.
        "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
        "grid.color": "0.8",
        "grid.linewidth": 1,
        "legend.frameon": False,
        "lines.solid_capstyle": "round",
        "patch.edgecolor": "white",
        "patch.force_edgecolor": False,
    }
