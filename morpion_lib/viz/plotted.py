"""The numbers that a figure shows, read back from it so that the two cannot disagree. Internal."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import collections, colors, container, patches, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.category import StrCategoryFormatter
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D

_TEXT = ["panel", "x_label", "y_label", "series"]
_COLUMNS = [*_TEXT, "x", "y", "low", "high", "value"]
_NAMED_TICKS = (ticker.FixedFormatter, ticker.FuncFormatter, StrCategoryFormatter)
Series = tuple[Any, dict[str, Any]]  # What drew it, and its columns.


def numbers_csv(figure: Figure) -> str:
    """One row for each point, bar, cell or dot; docs/figures.md describes the columns."""
    legends = [*figure.legends, *filter(None, (axes.get_legend() for axes in figure.axes))]
    keys = [pair for key in legends for pair in zip(key.legend_handles, key.texts, strict=False)]
    names = {_look(handle): text.get_text() for handle, text in keys}
    panels = [axes for axes in figure.axes if axes.get_label() != "<colorbar>"]
    tables = []
    for number, axes in enumerate(panels, 1):
        title, seen = ": ".join(filter(None, [str(number), axes.get_title()])), Counter[str]()
        for artist, columns in _with_bands(axes):
            name = str(artist.get_label() or "_")
            name = names.get(_look(artist), "") if name.startswith("_") else name
            seen[name] += 1
            label = f"{name} ({seen[name]})".strip() if seen[name] > 1 else name
            text = [title, axes.get_xlabel(), axes.get_ylabel(), label]
            table = pd.DataFrame(dict(zip(_TEXT, map(inert, text), strict=True)) | columns)
            for along, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
                if along in table:
                    table[along] = _as_on_axis(table[along], axis)
            tables.append(table)
    for table in tables:
        for name in table.select_dtypes(float):
            table[name] = table[name].map(_written, na_action="ignore")
    whole = pd.concat([pd.DataFrame(columns=_COLUMNS), *(each.astype(object) for each in tables)])
    used = [name for name in _COLUMNS if whole[name].fillna("").ne("").any()]
    return whole[used or _COLUMNS].to_csv(index=False, lineterminator="\n")


def inert(text: str) -> str:
    """A spreadsheet would run text that begins like a formula."""
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@")) else text


def _look(artist: Any) -> tuple[Any, ...] | None:
    """What ties an unlabelled line to its entry in a legend."""
    if isinstance(artist, Line2D):
        return colors.to_hex(artist.get_color()), artist.get_linestyle()
    return None if not artist else (id(artist),)


def _as_on_axis(places: pd.Series, axis: Axis) -> pd.Series:
    """On an axis of categories, places become names. On any other, the numbers stay."""
    ticks, formatter = np.asarray(axis.get_majorticklocs()), axis.get_major_formatter()
    if not len(ticks) or not isinstance(formatter, _NAMED_TICKS) or (np.diff(ticks) != 1).any():
        return places
    if isinstance(formatter, ticker.FuncFormatter) and formatter(ticks[0] + 0.25, 0):
        return places  # It formats any number, whereas a list of labels has none between ticks.
    nearest = np.abs(ticks - places.to_numpy()[:, None])
    # Categories' points may be shifted aside, but all those of a series by the same amount.
    shifts = places - ticks[nearest.argmin(axis=1)]
    if not (shifts.abs().max() < 0.5 and shifts.max() - shifts.min() < 1e-6):
        return places
    names = np.array([inert(name) for name in formatter.format_ticks(list(ticks))])
    return pd.Series(names[nearest.argmin(axis=1)], places.index)


def _written(number: float) -> str:
    return f"{number:.8g}" if abs(number) < 1e8 else f"{number:.17g}"


def _with_bands(axes: Axes) -> list[Series]:
    """The series, each band joined to the first line without one that has its x and its colour."""
    series = list(_series(axes))
    for band in axes.collections:
        if isinstance(band, collections.FillBetweenPolyCollection) and band.get_paths():
            points = np.concatenate([np.asarray(path.vertices) for path in band.get_paths()])
            ends = pd.Series(points[:, 1]).groupby(points[:, 0]).agg(low="min", high="max")
            colour = colors.to_hex(np.asarray(band.get_facecolor())[0])
            for line, columns in series:
                alike = isinstance(line, Line2D) and colors.to_hex(line.get_color()) == colour
                if alike and "low" not in columns and ends.index.isin(columns.get("x", [])).all():
                    break
            else:
                series.append((band, columns := {"x": ends.index}))
            columns |= ends.reindex(columns["x"]).to_dict("list")
    return series


def _series(axes: Axes) -> Iterator[Series]:
    grouped: set[Artist] = set()
    for group in axes.containers:
        grouped.update(group.get_children())
        if isinstance(group, container.BarContainer):
            boxes = np.reshape([bar.get_bbox().extents for bar in group], (-1, 2, 2))
            middles, sizes = boxes.mean(axis=1), boxes[:, 1] - boxes[:, 0]
            across, up = (middles, sizes) if group.orientation == "vertical" else (sizes, middles)
            yield group, {"x": across[:, 0], "y": up[:, 1]}
        elif isinstance(group, container.ErrorbarContainer) and group.lines[0]:
            columns = _points(group.lines[0].get_xydata())
            if group.has_yerr:
                bars = group.lines[2][-1].get_segments()
                ends = [np.asarray(bar)[:, 1] if len(bar) else [np.nan] * 2 for bar in bars]
                columns["low"], columns["high"] = _points(ends).values()
            yield group, columns
    dots = [each for each in axes.get_children() if type(each) is patches.Circle]
    if dots:  # A grid: each is labelled with its kind, and a move's with its number.
        kinds, _, numbers = zip(*(str(dot.get_label()).partition(" ") for dot in dots), strict=True)
        columns = _points([dot.center for dot in dots])
        yield axes, columns | {"series": [*map(inert, kinds)], "value": [*map(inert, numbers)]}
    for artist in axes.get_children():
        if artist not in grouped and (columns := _columns(artist, axes)):
            yield artist, columns


def _points(pairs: Any) -> dict[str, Any]:
    x, y = np.reshape(np.asarray(pairs, float), (-1, 2)).T
    return {"x": x, "y": y}


def _columns(artist: Artist, axes: Axes) -> dict[str, Any]:
    if isinstance(artist, Line2D) and np.size(artist.get_xydata()):
        points = _points(artist.get_xydata())
        in_data = artist.get_transform().contains_branch_separately(axes.transData)
        if all(in_data):
            return points
        return {name: points[name][:1] for name, kept in zip("xy", in_data, strict=True) if kept}
    if isinstance(artist, patches.StepPatch) and artist.get_gid() != "outline":
        heights, edges, _ = artist.get_data()
        return {"x": (edges[1:] + edges[:-1]) / 2, "y": heights}
    if isinstance(artist, collections.PathCollection):
        return _points(artist.get_offsets())
    if isinstance(artist, AxesImage | collections.QuadMesh):
        return _cells(artist)
    return {}


def _cells(artist: AxesImage | collections.QuadMesh) -> dict[str, Any]:
    """The middle and the value of each cell that is not masked; of a boolean image, its ink."""
    values: Any = np.ma.asarray(artist.get_array())
    if values.ndim != 2:  # A photograph.
        return {}
    rows, columns = np.nonzero(values if values.dtype == bool else ~np.ma.getmaskarray(values))
    if isinstance(artist, AxesImage):
        left, right, bottom, top = artist.get_extent()
        first, last = (top, bottom) if artist.origin == "upper" else (bottom, top)
        x = left + (columns + 0.5) * (right - left) / values.shape[1]
        y = first + (rows + 0.5) * (last - first) / values.shape[0]
    else:
        corners = np.asarray(artist.get_coordinates())
        x, y = ((corners[rows, columns] + corners[rows + 1, columns + 1]) / 2).T
    return {"x": x.round(9), "y": y.round(9), "value": values.data[rows, columns].astype(float)}
