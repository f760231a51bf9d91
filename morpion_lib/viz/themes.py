"""The style of all figures: ours in light or dark, or one of matplotlib's. Internal."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from importlib import resources
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.style
from matplotlib.colors import to_rgb, to_rgba
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from ..util.errors import MorpionError, brief
from ..util.files import naming, read_text, real_path

PAGE_WIDTH = 8  # In inches. The notebooks' figures are sized for it.
PRINT_DPI = 300
MAX_STYLE_BYTES = 1_000_000
COLOURS = ("C0", "C1", "C2", "C3", "C4", "C5")  # matplotlib's names for the theme's own colours.
# Okabe and Ito's palette, which colour-blind readers can tell apart.
_PALETTE = [*map(to_rgb, ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"))]
# Each method keeps its colour and its dashes through the series. The further colours are P. Tol's.
METHOD_STYLES = {
    "random": (COLOURS[5], ":"),
    "weighted": (COLOURS[2], "--"),
    "exact counts": (COLOURS[2], "--"),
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
    "learned": (COLOURS[3], "--"),
}
_INK_AND_PAPER = {"light": ("#1a1a1a", "#ffffff"), "dark": ("#e8e8e8", "#16181d")}
_INKED = ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color")
_PAPERED = ("figure.facecolor", "axes.facecolor")
# These are legible only together, so a theme that has its own ink or paper resets them all.
_INK_AND_PAPER_KEYS = (
    *(*_INKED, "axes.titlecolor", "legend.labelcolor", "xtick.labelcolor", "ytick.labelcolor"),
    *(*_PAPERED, "legend.facecolor", "savefig.facecolor", "savefig.transparent"),
)
# What every theme has, unless it says otherwise.
_SIZES = {"figure.figsize": (PAGE_WIDTH, 4.2), "savefig.dpi": PRINT_DPI}
# What no theme can change: only this layout leaves room for a legend, and our labels are not TeX.
_FIXED = {"figure.constrained_layout.use": True, "figure.autolayout": False, "text.usetex": False}
_ALIASES = {"default": "default", "mpl20": "default", "mpl15": "classic"}


def theme_name(theme: object) -> str:
    """Our name for it, matplotlib's, or the whole path of a style's file."""
    return _find(theme)[0]


def _find(theme: object) -> tuple[str, Mapping[Any, Any]]:
    """A theme's name and its own settings."""
    if isinstance(theme, str):
        wanted = _ALIASES.get(typed := theme.strip().lower(), typed)
        if wanted in _INK_AND_PAPER:
            return wanted, _inks("dark") if wanted == "dark" else {}
        if wanted == "default":
            return wanted, _defaults(*_matplotlibrc(), *_SIZES)
        for name, settings in mpl.style.library.items():
            if name.lower() == wanted:
                return name, settings
    if isinstance(theme, str | os.PathLike) and os.path.isfile(path := os.path.expanduser(theme)):
        return str(real_path(Path(path))), _read_style(path)
    if isinstance(theme, str):
        package, _, name = theme.rpartition(".")
        with suppress(ImportError, OSError, TypeError, ValueError):
            file = str(resources.files(package) / f"{name}.mplstyle")
            return theme, mpl.rc_params_from_file(file, use_default_template=False)
    raise MorpionError(
        f"unknown theme {brief(theme)}: give light, dark, the file of a matplotlib style, "
        "or the name of one, such as ggplot"
    )


def style(theme: object) -> dict[Any, Any]:
    """matplotlib's settings. A reader's matplotlibrc overrules our style, but not one they name."""
    (name, chosen), theirs = _find(theme), _matplotlibrc()
    ours = _own_style(theirs.get("font.size", 10.8)) | _inks("light")
    settings: dict[Any, Any] = _defaults(*ours, *_INK_AND_PAPER_KEYS) | _SIZES
    if name in _INK_AND_PAPER:
        settings |= ours
    settings |= {key: mpl.rcParamsOrig[key] for key in settings if key in theirs}
    if "text.color" in chosen or "figure.facecolor" in chosen:
        settings |= _defaults(*_INK_AND_PAPER_KEYS)
    # Another backend would stop a notebook from showing its figures.
    settings |= {key: chosen[key] for key in chosen if key not in ("backend", "interactive")}
    if _is_opaque(settings["savefig.facecolor"]):  # The screen and the files get the same paper.
        settings |= {"figure.facecolor": paper(settings), "savefig.facecolor": "auto"}
    return settings | _FIXED


def paper(settings: Mapping[Any, Any] = mpl.rcParams) -> Any:
    """The colour behind the ink. Where the theme's is transparent, it is whichever of ours fits."""
    ink, saved = lightness(settings["text.color"]), settings["savefig.facecolor"]
    if _is_opaque(saved) and abs(lightness(saved) - ink) > 0.4:
        return saved
    if _is_opaque(shown := settings["figure.facecolor"]):
        return shown
    return _INK_AND_PAPER["dark" if ink > 0.5 else "light"][1]


def lightness(colour: Any) -> float:
    """From 0 for black to 1 for white."""
    red, green, blue = to_rgb(colour)
    return 0.3 * red + 0.59 * green + 0.11 * blue


def _is_opaque(colour: Any) -> bool:
    return colour != "auto" and to_rgba(colour)[3] == 1


def _defaults(*keys: Any) -> dict[Any, Any]:
    return {key: mpl.rcParamsDefault[key] for key in keys if key != "backend"}


def has_our_colours() -> bool:
    return mpl.rcParams["axes.prop_cycle"].by_key().get("color") == _PALETTE


def resolution() -> float:
    """The theme's dots an inch, for a file."""
    dpi = mpl.rcParams["savefig.dpi"]
    return PRINT_DPI if dpi == "figure" else dpi


def page_scale() -> float:
    """The width of the theme's figures, as a multiple of ours."""
    return mpl.rcParams["figure.figsize"][0] / PAGE_WIDTH


def fit_to_page(figure: Figure) -> None:
    if list(size := figure.get_size_inches()) != list(mpl.rcParams["figure.figsize"]):
        figure.set_size_inches(*size * page_scale())


def _matplotlibrc() -> Mapping[Any, Any]:
    if Path(file := mpl.matplotlib_fname()).parent == Path(mpl.get_data_path()):
        return {}  # It is matplotlib's own.
    return mpl.rc_params_from_file(file, use_default_template=False)


def _read_style(path: str) -> dict[str, Any]:
    """matplotlib's own reader would pass over a line that it cannot use."""
    settings: dict[Any, Any] = mpl.RcParams()
    with naming(path):
        for number, line in enumerate(read_text(path, MAX_STYLE_BYTES).splitlines(), 1):
            uncommented = re.sub(r'("[^"]*")|#.*', r"\1", line)
            key, _, value = map(str.strip, uncommented.partition(":"))
            if not key:
                continue
            if key.lower() not in mpl.rcParams:
                raise MorpionError(f"line {number}: matplotlib has no setting {brief(key)}")
            try:
                settings[key.lower()] = value.removeprefix('"').removesuffix('"')
            except (ValueError, TypeError):
                raise MorpionError(f"line {number}: {key} cannot be {brief(value)}") from None
    return settings


def _inks(name: str) -> dict[str, str]:
    ink, behind = _INK_AND_PAPER[name]
    return dict.fromkeys(_INKED, ink) | dict.fromkeys(_PAPERED, behind)


def _own_style(font_size: float) -> dict[str, Any]:
    larger = ("font.size", "axes.labelsize", "axes.titlesize", "legend.title_fontsize")
    smaller = ("legend.fontsize", "xtick.labelsize", "ytick.labelsize")
    ticks = {"major.size": 6, "major.width": 1.25, "minor.size": 4, "minor.width": 1}
    return {
        **dict.fromkeys(larger, font_size),
        **dict.fromkeys(smaller, round(font_size * 11 / 12, 2)),
        **{f"{axis}tick.{name}": size for axis in "xy" for name, size in ticks.items()},
        "axes.axisbelow": True,
        "axes.linewidth": 1.25,
        "axes.prop_cycle": cycler(color=_PALETTE),
        "axes.spines.top": False,
        "axes.spines.right": False,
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
