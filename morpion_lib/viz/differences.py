"""Drawing where two games differ."""

from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from ..core.game import Game
from ..core.likeness import likeness
from ..util.arguments import checked
from ..util.errors import MorpionError
from ..util.files import FilePath, naming, write_file
from .exports import render
from .themes import COLOURS, style

_SUFFIXES = (".png", ".svg", ".pdf")
_INSET = 0.04  # Of a line's length at each end, so that lines which touch do not merge.


@checked
def draw_difference(first: Game, second: Game, axes: Axes | None = None) -> Figure:
    """Lay one game over the other: what they share in grey, and the rest in a colour for each."""
    alike = likeness(first, second)
    axes = axes or Figure(figsize=(6, 6), layout="constrained").add_subplot()
    for dots, lines, colour, marker, dashes, label in (
        (alike.shared_dots, alike.shared_lines, "#aaaaaa", ".", "-", "both"),
        (alike.first_dots, alike.first_lines, COLOURS[0], "o", "-", f"first ({first.score})"),
        (alike.second_dots, alike.second_lines, COLOURS[3], "s", "--", f"second ({second.score})"),
    ):
        ends = np.reshape(sorted(lines), (-1, 2, 2))
        ends = ends + _INSET * (ends[:, ::-1] - ends)
        width = 0.6 if label == "both" else 1.1
        axes.add_collection(
            LineCollection([*ends], colors=colour, linewidths=width, linestyles=dashes)
        )
        xs, ys = np.reshape(sorted(dots), (-1, 2)).T
        axes.plot(xs, ys, marker, color=colour, markersize=5, label=label, zorder=3)
    axes.set(aspect="equal", title=f"{alike.distance} dots differ")
    axes.yaxis.set_inverted(True)
    axes.set_axis_off()
    axes.legend(
        loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, handletextpad=0, columnspacing=0.5
    )
    figure = axes.get_figure(root=True)
    assert figure is not None
    return figure


def save_difference(first: Game, second: Game, path: FilePath) -> None:
    with naming(path), mpl.rc_context(style("light")):
        if (suffix := Path(path).suffix.lower()) not in _SUFFIXES:
            raise MorpionError(
                f"the name of this picture must end in one of {', '.join(_SUFFIXES)}"
            )
        content = render(draw_difference(first, second), suffix[1:])
    write_file(path, content)
