"""Figures for posts: their files, their numbers and the gallery."""

import re
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import seaborn as sns
from matplotlib.colors import to_rgb
from notebook_files import pictures_in
from PIL import Image

from morpion_lib import Game, MorpionError
from morpion_lib.experiments.run import Run
from morpion_lib.viz import plots
from morpion_lib.viz.pictures import draw

ROOT = Path(__file__).parents[2]


@pytest.fixture
def axes():
    figure, axes = plt.subplots()
    yield axes
    plt.close(figure)


@pytest.fixture
def saved(axes, tmp_path):
    def numbers(*columns):
        plots.save_figure(axes.figure, tmp_path / "figure")
        table = pd.read_csv(tmp_path / "figure.csv").astype(object).fillna("")
        return table[list(columns)].to_numpy().tolist()

    return numbers


def test_a_histograms_numbers_are_the_shares(axes, saved):
    plots.histogram(axes, np.array([20, 22, 22, 22]), "mine")
    assert saved("series", "x", "y") == [["mine", 20, 25], ["mine", 21, 0], ["mine", 22, 75]]
    assert saved("x_label", "y_label")[0] == ["score", "share of games (%)"]


def test_wide_bins_line_up(axes, saved):
    plots.histogram(axes, np.array([19, 20, 24, 31], np.int16), "a", bin_width=5)
    plots.histogram(axes, [23, 25], "b", bin_width=5)
    assert saved("x", "y") == [[17, 25], [22, 50], [27, 0], [32, 25], [22, 50], [27, 50]]
    with pytest.raises(MorpionError, match="bin_width must be 1 or more"):
        plots.histogram(axes, [1], bin_width=0)


def test_bands_and_error_bars_go_with_their_lines(axes, saved):
    for name, colour, y in (("a", "red", np.array([1, 2])), ("b", "blue", np.array([5, 6]))):
        axes.plot([1, 10], y, color=colour, label=name)
        axes.fill_between([1, 10], y - 0.5, y + 0.25, color=colour)
    axes.errorbar([3], [4], [[1], [2]], label="c")
    axes.axhline(178, label="record")
    axes.set_xscale("log")
    assert saved("series", "x", "y", "low", "high") == [
        ["c", 3, 4, 3, 6],
        ["a", 1, 1, 0.5, 1.25],
        ["a", 10, 2, 1.5, 2.25],
        ["b", 1, 5, 4.5, 5.25],
        ["b", 10, 6, 5.5, 6.25],
        ["record", "", 178, "", ""],
    ]


def test_names_come_from_the_legend_and_the_ticks_and_stay_text(axes, saved):
    table = pd.DataFrame({"x": ["one", "=two"] * 2, "y": [1, 2, 3, 4], "who": [*"pp", "@q", "@q"]})
    sns.lineplot(table, x="x", y="y", hue="who", errorbar=None, ax=axes)
    expected = [["p", "one", 1], ["p", "'=two", 2], ["'@q", "one", 3], ["'@q", "'=two", 4]]
    assert saved("series", "x", "y") == expected


def test_bars_points_and_cells(axes, saved):
    axes.bar([1, 2], [7, -8], label="bars")
    axes.scatter([0.5], [9], label="points")
    axes.imshow([[1.5, 2.5]], extent=(0, 4, 1, 0))
    expected = [[1, 7, ""], [2, -8, ""], [0.5, 9, ""], [1, 0.5, 1.5], [3, 0.5, 2.5]]
    assert saved("x", "y", "value") == expected


def test_a_heatmap_has_its_labels(axes, saved):
    sns.heatmap(pd.DataFrame([[1, 2], [3, 4]], index=[*"ab"], columns=[*"cd"]), ax=axes)
    assert saved("y", "x", "value") == [["a", "c", 1], ["a", "d", 2], ["b", "c", 3], ["b", "d", 4]]


def test_a_grids_numbers_are_its_dots(axes, saved):
    draw(game := Game().play_out(), axes)
    moves = [["move", x, y, number] for number, (x, y, _, _) in enumerate(game.history, 1)]
    assert saved("series", "x", "y", "value") == [["start", *d, ""] for d in game.start] + moves


SCRIPT = """
import sys, matplotlib.pyplot as plt
from morpion_lib import *
from morpion_lib.experiments.run import Run
from morpion_lib.viz import pictures, plots
run = Run("01", {"out_dir": sys.argv[1], "pdf": sys.argv[2] == "pdf", "theme": "dark"})
figure, (left, right) = plt.subplots(1, 2)
plots.tail(left, play_games(RandomPlayer(), 500), 60, "random")
pictures.draw(game := Game("4D").play_out(), right)
run.figure(figure, "both", "Two panels.")
run.animation(game.undo(game.score - 3), "game", "A game.")
"""


def test_a_rerun_leaves_the_same_bytes_with_or_without_pdf(tmp_path):
    def files(name, kind):
        subprocess.run([sys.executable, "-c", SCRIPT, tmp_path / name, kind], check=True)
        return {path.name: path.read_bytes() for path in (tmp_path / name).glob("figures/*/*")}

    first, second, plain = files("first", "pdf"), files("second", "pdf"), files("plain", "")
    assert first == second and first.pop("both.pdf").startswith(b"%PDF")
    assert first.pop("parameters.json") != plain.pop("parameters.json") and first == plain
    picture = Image.open(next(tmp_path.glob("first/figures/*/both.png")))
    assert round(picture.info["dpi"][0]) == 300 and max(picture.getpixel((0, 0))[:3]) < 50


def test_the_gallery_has_each_caption_as_text(tmp_path):
    caption = r"*Costs* $5 & <b>more</b> [sic](x) \ `now`"
    for notebook, name in (("02", "my plot"), ("01", "z"), ("01", "a"), ("01", "z")):
        Run(notebook, {"out_dir": tmp_path}).figure(plt.figure(), name, caption)
    shown = pictures_in(tmp_path / "figures/README.md")
    assert [path.name for path in shown] == ["z.png", "a.png", "my plot.png"]
    assert set(shown.values()) == {caption} and all(path.is_file() for path in shown)


def test_the_committed_gallery_shows_every_figure():
    figures = ROOT / "figures"
    shown = pictures_in(figures / "README.md")
    assert set(shown) == {*figures.glob("*/*.png"), *figures.glob("*/*.gif")}
    for path in figures.glob("*/*.png"):
        assert len(shown[path]) > 20 and path.with_suffix(".svg").is_file()
        photographs = path.stem == "eyes"
        assert pd.read_csv(path.with_suffix(".csv")).empty == photographs


@pytest.mark.parametrize(
    "style",
    [
        lambda axis: axis.set_major_formatter(lambda x, _: f"{x / 1000:.0f}k"),
        lambda axis: axis.set_major_formatter("{x:,.0f}"),
        lambda axis: axis.set_ticks([1000, 6000], ["few", "many"]),
        lambda axis: (axis.set_ticks([1234, 1235]), axis.set_major_formatter(lambda x, _: "n")),
    ],
)
def test_the_numbers_are_true_however_an_axis_writes_them(axes, saved, style):
    points = [[1234, 5678], [1251, 123456789], [5678, 0.5]]
    axes.plot(*np.transpose(points))
    style(axes.xaxis), style(axes.yaxis)
    assert saved("x", "y") == points


def test_points_between_named_ticks_keep_their_numbers(axes, saved):
    axes.plot([0.1, 0.3, 1], [1, 2, 3])
    axes.set_xticks([0, 1], ["off", "on"])
    assert saved("x") == [[0.1], [0.3], [1]]


@pytest.mark.parametrize("path", sorted(ROOT.glob("figures/*/*.svg")), ids=lambda path: path.stem)
def test_no_text_is_too_small_at_a_blogs_width(path):
    svg = path.read_text()
    shrinking = 700 / float(re.search(r'width="([\d.]+)pt"', svg)[1])
    # Exponents, which are smaller, are in a tspan.
    sizes = re.findall(r"<text [^>]*font(?:-size)?: (?:\d+ )?([\d.]+)px", svg)
    assert bool(sizes) == ("<text " in svg) and all(
        round(float(size) * shrinking) >= 11 for size in sizes
    )


def test_a_method_keeps_its_colour_in_any_company():
    plots.use_theme("light")
    ours, pool, again = plots.method_styles(["mine", "pool", "Pool, as published"])
    assert pool == again == plots.method_styles(["pool"])[0] and ours["color"] != pool["color"]


def test_a_readers_method_is_not_a_second_blue():
    plots.use_theme("light")
    _, mine = plots.method_styles(["random", "mine"])
    red, _, blue = to_rgb(mine["color"])
    assert red > blue
