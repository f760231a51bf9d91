"""The one style of all figures, in light and dark. Internal."""

from typing import Any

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
    "value": ("#CC6677", "-"),
    "beam": ("#44AA99", "-."),
    "guided": (COLOURS[3], "-"),
    "plain": ("#999933", "--"),
    "revisits": ("#AA3377", "-"),
    "revisits, never trained": ("#888888", ":"),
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
    return {
        **dict.fromkeys(inked, ink),
        **dict.fromkeys(("figure.facecolor", "axes.facecolor"), paper),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "figure.constrained_layout.use": True,
        "figure.figsize": (8, 4.2),
        "font.family": "sans-serif",
        # matplotlib carries the first. The others are for the viewer of an SVG.
        "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
        "legend.frameon": False,
        "patch.force_edgecolor": False,
    }
