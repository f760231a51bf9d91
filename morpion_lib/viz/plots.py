"""The figures' style, and the plots that several notebooks share."""

import os
import re
from collections.abc import Iterable, Mapping
from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from ..util import stats
from ..util.arguments import checked
from ..util.errors import whole_number
from ..util.files import FilePath, write_file
from .exports import render, show_at_full_size
from .plotted import numbers_csv
from .themes import COLOURS, METHOD_STYLES, has_our_colours, style

_replaced: dict[Any, Any] = {}  # The settings as they were before the present theme.


def use_theme(theme: FilePath = "light") -> None:
    """Style all later figures: "light", "dark", or a matplotlib style by its name or its file."""
    settings = style(theme)
    plt.rcParams.update(_replaced)
    _replaced.clear()
    _replaced.update({key: plt.rcParams[key] for key in settings})
    plt.rcParams.update(settings)
    show_at_full_size()


@checked
def save_figure(
    figure: Figure, path: FilePath, *, pdf: bool = False, dpi: int | None = None
) -> None:
    """Write `path.png` at the theme's resolution, `path.svg`, and the numbers as `path.csv`.

    `path.pdf` is written on request, or if there is an old one. Nothing is written unless the
    figure can be drawn.
    """
    stem = re.sub(r"\.(png|svg|pdf|csv)$", "", os.fspath(path), flags=re.IGNORECASE)
    kinds = ["png", "svg"]
    if pdf or os.path.exists(f"{stem}.pdf"):
        kinds.append("pdf")
    files = {kind: render(figure, kind, dpi) for kind in kinds}
    files["csv"] = numbers_csv(figure).encode()
    for kind, content in files.items():
        write_file(f"{stem}.{kind}", content)


@checked
def method_styles(names: Iterable[str]) -> list[dict[str, str]]:
    """`color` and `linestyle` for each name: a method's own, or else a colour that none here has.

    What follows a comma makes no difference, so "pool, as published" looks like "pool".
    """
    keys = [name.lower() for name in names]
    known = [METHOD_STYLES.get(key, METHOD_STYLES.get(key.split(",")[0])) for key in keys]
    if not has_our_colours():
        return [
            {"color": f"C{number}", "linestyle": each[1] if each else "-"}
            for number, each in enumerate(known)
        ]
    taken = {each[0] for each in known if each}
    if METHOD_STYLES["random"][0] in taken:
        taken.add(COLOURS[0])  # Two blues are hard to tell apart.
    spare = cycle([colour for colour in (*COLOURS, "#8C564B") if colour not in taken])
    styles = [each or (next(spare), "-") for each in known]
    return [{"color": colour, "linestyle": dashes} for colour, dashes in styles]


@checked
def band(axes: Axes, x: Any, estimates: Any, **style: Any) -> None:
    """A line through some estimates, with their intervals as a band."""
    value, low, high = np.reshape(list(estimates), (-1, 3)).T
    (line,) = axes.plot(x, value, **style)
    axes.fill_between(x, low, high, color=line.get_color(), alpha=0.2, linewidth=0)


@checked
def errorbars(
    axes: Axes, x: Any, estimates: Any, scale: float = 1, fmt: str = "o", **style: Any
) -> None:
    """Estimates times `scale` as points, with their intervals as bars."""
    value, low, high = scale * np.reshape(list(estimates), (-1, 3)).T
    axes.errorbar(x, value, np.abs([value - low, high - value]), fmt=fmt, **style)


@checked
def level(axes: Axes, y: float, label: str) -> None:
    """A grey horizontal line with its label, such as a record."""
    axes.axhline(y, color="grey", linewidth=1)
    axes.annotate(
        label, (0.01, y), (0, 3), axes.get_yaxis_transform(), "offset points", color="grey"
    )


def _next_colour(label: str | None, earlier: Iterable[Any]) -> str:
    return method_styles([*(str(each.get_label()) for each in earlier), label or ""])[-1]["color"]


@checked
def histogram(
    axes: Axes, scores: np.ndarray, label: str | None = None, *, bin_width: int = 1
) -> None:
    """The share of games in each bin of scores. Further calls add histograms in other colours.

    A bin begins at a multiple of `bin_width`, so that the bins of all histograms line up.
    """
    bins = np.asarray(scores).astype(int, casting="same_kind") // whole_number(
        "bin_width", bin_width, 1
    )
    shares = 100 * np.bincount(bins - bins.min()) / len(bins)
    edges = bin_width * np.arange(bins.min(), bins.max() + 2) - 0.5
    colour = _next_colour(label, axes.patches[::2])
    axes.stairs(shares, edges, fill=True, alpha=0.45, color=colour, linewidth=0, label=label)
    axes.stairs(shares, edges, color=colour, linewidth=1.2, gid="outline")
    axes.set(xlabel="score", ylabel="share of games (%)")


@checked
def tail(axes: Axes, scores: np.ndarray, first: int, label: str) -> None:
    """The share of games at each score from `first` up, on a log scale, with 95% intervals."""
    seen, counts = np.unique(scores[scores >= first], return_counts=True)
    shares = [stats.share_of(int(count), len(scores)) for count in counts]
    marker, colour = "os^D"[len(axes.containers) % 4], _next_colour(label, axes.containers)
    errorbars(axes, seen, shares, 100, fmt=marker, color=colour, ms=4, elinewidth=1, label=label)
    axes.set(xlabel="score", ylabel="share of games (%)", yscale="log" if len(seen) else "linear")
    axes.locator_params("x", integer=True)


@checked
def image(axes: Axes, pixels: np.ndarray, title: str = "") -> None:
    """A grid's image, as the network gets it."""
    ink, paper = plt.rcParams["text.color"], plt.rcParams["axes.facecolor"]
    colours = LinearSegmentedColormap.from_list("ink", [paper, ink])
    axes.imshow(pixels, cmap=colours, vmin=0, vmax=1, interpolation="nearest")
    axes.set(xticks=[], yticks=[])
    axes.set_title(title, parse_math=False)
    axes.spines[:].set(visible=True, alpha=0.3)


@checked
def learning_curves(curves: Mapping[str, pd.DataFrame]) -> Figure:
    """Loss and wrong answers against training time, for curves from `training.train`."""
    figure, (left, right) = plt.subplots(1, 2, figsize=(8, 4))
    for (name, curve), colour in zip(curves.items(), COLOURS, strict=False):
        for part, dashes in (("training", ":"), ("validation", "-")):
            wrong = 100 * (1 - curve[f"{part}_accuracy"])
            left.plot(curve["seconds"], curve[f"{part}_loss"], dashes, color=colour)
            label = f"{name}, {part}"
            right.plot(curve["seconds"], wrong.where(wrong > 0), dashes, color=colour, label=label)
    left.set(xlabel="training time (s)", ylabel="loss", yscale="log")
    right.set(xlabel="training time (s)", ylabel="wrong answers (%)", yscale="log")
    figure.legend(loc="outside lower center", ncols=len(curves))
    return figure
