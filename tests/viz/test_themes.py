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
from morpion_lib.viz.exports import light_png
from morpion_lib.viz.themes import style, theme_name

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
    changed = {key for key, value in mpl.style.library[name].items() if by_file[key] != value}
    assert changed <= {"figure.facecolor", "savefig.facecolor"}  # They are made one.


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


@pytest.mark.parametrize("name", ["default", "mpl20", "mpl15", "_mpl-gallery", "my_styles.blog"])
def test_every_name_that_matplotlib_takes(tmp_path, monkeypatch, name):
    (tmp_path / "my_styles").mkdir()
    (tmp_path / "my_styles" / "__init__.py").touch()
    (tmp_path / "my_styles" / "blog.mplstyle").write_text(STYLE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "my_styles", raising=False)
    keys = "figure.figsize", "font.family", "font.size", "axes.prop_cycle", "axes.spines.top"
    with mpl.style.context(["default", name]):
        wanted = [mpl.rcParams[key] for key in keys]
    plots.use_theme("dark")
    plots.use_theme(theme_name(name))
    assert [mpl.rcParams[key] for key in keys] == wanted


@pytest.mark.parametrize("name", ["json.blog", "nowhere.blog", "./lost.mplstyle", ".", "", "os.x"])
def test_a_name_that_leads_nowhere(name):
    with pytest.raises(MorpionError, match="unknown theme"):
        plots.use_theme(name)


def set_matplotlibrc(monkeypatch, tmp_path, text):
    (file := tmp_path / "matplotlibrc").write_text(text)
    monkeypatch.setenv("MATPLOTLIBRC", str(file))
    mpl.rcParams.update(settings := mpl.rc_params_from_file(file, use_default_template=False))
    monkeypatch.setattr(mpl, "rcParamsOrig", {**mpl.rcParamsDefault, **settings})


@pytest.mark.parametrize(
    ("rc", "theme", "paper", "ink"),
    [
        ("savefig.facecolor: white", "dark", "#16181d", "#e8e8e8"),
        ("savefig.transparent: True\naxes.titlecolor: black", "dark", "#16181d", "#e8e8e8"),
        ("savefig.facecolor: white", "dark_background", "#000000", "#ffffff"),
        ("savefig.facecolor: ivory\ntext.usetex: True", "light", "#fffff0", "#1a1a1a"),
        ("savefig.facecolor: black", "light", "#ffffff", "#1a1a1a"),
        ("figure.facecolor: black\ntext.color: white", "ggplot", "#ffffff", "#000000"),
        ("", "classic", "#ffffff", "#000000"),
    ],
)
def test_ink_and_paper_go_together(tmp_path, monkeypatch, rc, theme, paper, ink):
    set_matplotlibrc(monkeypatch, tmp_path, f"savefig.dpi: 100\n{rc}")
    pictures.save_picture(GAME, tmp_path / "grid.png", theme=theme, title="MMM")
    pixels = np.array(Image.open(tmp_path / "grid.png"))
    assert to_hex(pixels[0, 0] / 255, keep_alpha=True) == f"{paper}ff"
    assert ink in {to_hex(each / 255) for each in np.unique(pixels[:22].reshape(-1, 4), axis=0)}


@pytest.mark.parametrize(("ink", "paper"), [("black", "#ffffff"), ("white", "#16181d")])
def test_clear_paper_stays_in_a_png_and_is_filled_where_it_cannot(tmp_path, ink, paper):
    def drawn(colour):
        (theme := tmp_path / "style").write_text(f'text.color: {ink}\nfigure.facecolor: "{colour}"')
        plots.use_theme(theme)
        return pictures.gif(GAME, width=200), pictures.png(GAME), light_png(plt.figure())

    assert drawn(paper) == drawn("none")
    pictures.save_picture(Game(), tmp_path / "grid.png", theme=tmp_path / "style")
    assert Image.open(tmp_path / "grid.png").getpixel((0, 0))[3] == 0
    plt.close("all")


@pytest.mark.parametrize(
    "rc", ["figure.autolayout: True", "figure.constrained_layout.use: False", "text.usetex: True"]
)
def test_a_legend_stays_clear_of_the_labels(tmp_path, monkeypatch, rc):
    set_matplotlibrc(monkeypatch, tmp_path, rc)
    assert pictures.png(GAME) and pictures.gif(Game(), title="5%")  # With no theme in use.
    plots.use_theme()
    names = [f"{a}_{b}" for a in ("training", "validation") for b in ("loss", "accuracy")]
    curve = pd.DataFrame({"seconds": [1, 2]} | dict.fromkeys(names, (0.7, 0.6)))
    (figure := plots.learning_curves({"one": curve})).draw_without_rendering()
    lowest = figure.axes[0].xaxis.label.get_window_extent().y0
    assert 0 <= figure.legends[0].get_window_extent().y1 < lowest
    plt.close(figure)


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
