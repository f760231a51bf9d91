import io
import os
import subprocess
import sys

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from PIL import Image

from morpion_lib import Game, MorpionError
from morpion_lib.cli import main
from morpion_lib.experiments import Run
from morpion_lib.experiments.races import plot_race
from morpion_lib.records import save
from morpion_lib.viz import pictures, plots
from morpion_lib.viz.themes import style

GAME = Game().play_out(seed=1).undo(40)
STYLE = """font.family: serif  # As on the blog.

figure.figsize: 4, 3
savefig.dpi: 50
figure.facecolor: "#fffff0"
axes.prop_cycle: cycler(color=["ff00ff", "00ffff"])
"""


@pytest.fixture(autouse=True)
def _own_settings():
    with mpl.rc_context():
        yield
        plots.use_theme()


def colours_in(path):
    pixels = np.array(Image.open(path).convert("RGB")).reshape(-1, 3)
    return {to_hex(each / 255) for each in np.unique(pixels, axis=0)}


@pytest.mark.parametrize("name", mpl.style.available)
def test_a_style_is_read_as_matplotlib_reads_it(name):
    by_file = style(os.path.join(mpl.get_data_path(), "stylelib", f"{name}.mplstyle"))
    assert by_file == style(name.upper())
    assert mpl.style.library[name].items() <= by_file.items()


def test_a_run_follows_a_styles_sizes_fonts_and_colours(tmp_path):
    theme = tmp_path / "blog.mplstyle"
    theme.write_bytes(STYLE.replace("\n", "\r\n").encode("utf-8-sig"))
    run = Run("01", {"out_dir": str(tmp_path), "theme": theme})
    figure, axes = plt.subplots()
    rows = [(name, 0, score, score / 99) for name in ("redraw", "pool") for score in (1, 99)]
    plot_race(axes, pd.DataFrame(rows, columns=["method", "seed", "score", "seconds"]))
    assert [to_hex(line.get_color()) for line in axes.lines] == ["#ff00ff", "#00ffff"]
    run.figure(figure, "race", "A race.")
    run.figure(plt.subplots(figsize=(8, 2))[0], "wide", "Nothing.")
    (folder,) = (tmp_path / "figures").glob("01*")
    assert Image.open(folder / "race.png").size == (200, 150)
    assert Image.open(folder / "wide.png").size == (200, 50)
    assert "serif" in (svg := (folder / "race.svg").read_text()) and "sans-serif" not in svg


def test_a_grid_follows_a_style(tmp_path):
    (theme := tmp_path / "blog.mplstyle").write_text(STYLE.replace("dpi: 50", "dpi: 200"))
    pictures.save_picture(GAME, tmp_path / "grid.png", theme=theme)
    assert Image.open(tmp_path / "grid.png").width == 600
    assert {"#ff00ff", "#fffff0"} <= (colours := colours_in(tmp_path / "grid.png"))
    assert "#2b8cc9" not in colours


def test_a_theme_leaves_nothing_behind():
    plots.use_theme()
    before = dict(mpl.rcParams)
    plots.use_theme("ggplot")
    assert mpl.rcParams["axes.grid"] and mpl.rcParams["axes.spines.top"]
    plots.use_theme()
    assert dict(mpl.rcParams) == before


def test_a_matplotlibrc_overrules_our_style(tmp_path):
    (tmp_path / "matplotlibrc").write_text("font.size: 24\naxes.spines.top: True\ntext.color: red")
    code = """
import matplotlib as mpl
from morpion_lib.viz import plots
for theme in ("light", "dark"):
    plots.use_theme(theme)
    names = "axes.labelsize", "axes.spines.top", "axes.spines.right", "text.color"
    print(*(mpl.rcParams[name] for name in names))"""
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed.splitlines() == ["24.0 True False red", "24.0 True False #e8e8e8"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [("font.sise: 9", "matplotlib has no setting 'font.sise'"), ("font.size: big", "font.size")],
)
def test_a_bad_style_names_its_line(tmp_path, line, cause):
    (theme := tmp_path / "bad.mplstyle").write_text(f"# Ours\n{line}\n")
    with pytest.raises(MorpionError, match=f"bad.mplstyle: line 2: {cause}"):
        plots.use_theme(theme)


def test_an_animation_takes_a_width_and_a_speed(tmp_path, capsys):
    save(GAME, file := tmp_path / "game.msr")
    options = ["--width", "301", "--speed", "10"]
    assert main(["convert", str(file), str(tmp_path / "game.gif"), *options]) == 0
    animation = Image.open(tmp_path / "game.gif")
    assert (animation.width, animation.info["duration"]) == (301, 100)
    assert Image.open(io.BytesIO(pictures.gif(GAME))).width == 660
    assert main(["convert", str(file), str(tmp_path / "game.png"), *options]) != 0
    assert "for an animation" in capsys.readouterr().err
