"""Notebooks as Markdown posts, read back by a Markdown parser and a YAML parser."""

import base64
import datetime
import io
import json
import re

import mistune
import nbformat
import pandas as pd
import pytest
import yaml
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from notebook_files import ROOT, SERIES, pictures_in
from PIL import Image

from morpion_lib import Game, MorpionError, load
from morpion_lib.cli import main
from morpion_lib.experiments.posts import export_post
from morpion_lib.viz.pictures import png

MACHINERY = (
    r"\.ipynb\)|```python|<IPython|Read \S+, stored|Saved as|<style|<table|<span|Runs in|Try next"
    r"|(?i:this|next|first|parameter) cell|cells? (below|above|down)|\d+%\||eed \d+; "
)


def written(path, *cells):
    nbformat.write(new_notebook(cells=list(cells)), path)
    return path


def showing(data):
    return new_code_cell("x", outputs=[new_output("display_data", data)])


@pytest.mark.parametrize("name", SERIES)
def test_a_post_has_its_notebooks_figures_at_full_size(tmp_path, name):
    post = export_post(name[:2], tmp_path, code=False)
    shown, gallery = pictures_in(post), pictures_in(ROOT / "figures/README.md")
    ours = {path.read_bytes(): alt for path, alt in gallery.items() if path.parent.name == name}
    assert ours and ours.items() <= {path.read_bytes(): alt for path, alt in shown.items()}.items()
    assert not re.search(MACHINERY, post.read_text())


def test_a_post_from_any_notebook(tmp_path):
    notebook = nbformat.read(ROOT / "notebooks/01_rules_and_random_play.ipynb", 4)
    notebook.cells[0].source = "[here](../docs/a.md), [there](https://example.org), `a[0](b)`"
    nbformat.write(notebook, tmp_path / "my notes.ipynb")
    post = export_post(tmp_path / "my notes.ipynb", tmp_path / "out")
    assert "\n\nhere, [there](https://example.org), `a[0](b)`" in post.read_text()
    assert "import Run" in post.read_text()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    kinds = [kind for output in outputs for kind in output.get("data", {}) if "image" in kind]
    assert [Image.open(path).get_format_mimetype() for path in pictures_in(post)] == kinds
    assert "image/gif" in kinds
    blank = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("1")])
    nbformat.write(blank, tmp_path / "blank.ipynb")
    with pytest.raises(MorpionError, match="it has no outputs"):
        export_post(tmp_path / "blank.ipynb", tmp_path)


def test_front_matter(tmp_path):
    text = '# "Dots": a [game](https://example.org)\n\n**Why: #1?**\n\nMore.'
    notebook = written(tmp_path / "a.ipynb", new_markdown_cell(text))
    assert main(["post", str(notebook), "--out", str(tmp_path), "--date", "2026-03-31"]) == 0
    _, front, body = (tmp_path / "a.md").read_text().split("---\n")
    wanted = {"title": '"Dots": a game', "description": "Why: #1?"}
    assert yaml.safe_load(front) == wanted | {"date": datetime.date(2026, 3, 31)}
    assert body.split() == ["**Why:", "#1?**", "More."]
    with pytest.raises(MorpionError, match="the date must be like"):
        export_post(notebook, tmp_path, date="31/03/2026")


def test_a_table_is_markdown_and_its_text_stays_text(tmp_path):
    table = pd.DataFrame({"who": ["a", "a"], "n": [1, 2], "said": ["x | <b>y</b>", "*z*"]})
    cell = showing({"text/html": table.set_index(["who", "n"])._repr_html_()})
    text = export_post(written(tmp_path / "a.ipynb", cell), tmp_path).read_text()
    assert "<table" not in text
    cells = re.findall("<t[hd]>(.*)</t[hd]>", mistune.html(text))
    assert cells == ["who", "n", "said", "a", "1", "x | &lt;b&gt;y&lt;/b&gt;", "a", "2", "*z*"]


def test_pasted_pictures_of_one_name_under_an_awkward_name(tmp_path):
    def pasted(colour):
        Image.new("RGB", (1, 1), colour).save(content := io.BytesIO(), "PNG")
        bundle = {"image.png": {"image/png": base64.b64encode(content.getvalue()).decode()}}
        return new_markdown_cell("![it](attachment:image.png)", attachments=bundle)

    notebook = written(tmp_path / "my (2nd) [draft.ipynb", pasted((1, 2, 3)), pasted((4, 5, 6)))
    shown = pictures_in(export_post(notebook, tmp_path / "out"))
    assert [Image.open(path).getpixel((0, 0)) for path in shown] == [(1, 2, 3), (4, 5, 6)]


def test_a_game_that_showed_itself_is_drawn_at_full_size(tmp_path):
    game = Game().play_out()
    cell = showing({"image/png": base64.b64encode(png(game)).decode()})
    (path,) = pictures_in(export_post(written(tmp_path / "a.ipynb", cell), tmp_path))
    assert Image.open(path).width > 1500 and load(path) == game


def test_a_plot_is_at_full_size_without_run(tmp_path):
    source = """if True:
        import matplotlib.pyplot as plt
        from morpion_lib.viz import plots
        plots.use_theme()
        plt.figure(figsize=(6, 3)).gca().plot([1, 2])
    """
    notebook = written(tmp_path / "plain.ipynb", new_code_cell(source))
    assert main(["run", str(notebook), "--out", str(tmp_path / "run")]) == 0
    (path,) = pictures_in(export_post(tmp_path / "run/notebooks/plain.ipynb", tmp_path))
    assert Image.open(path).width > 1500


@pytest.mark.parametrize("command", ["post", "run"])
@pytest.mark.parametrize(
    "cells",
    [
        [{"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": 1}],
        [{"cell_type": "markdown", "metadata": {}, "source": 5}],
        [{"cell_type": "markdown", "metadata": [], "source": ""}],
        [{"cell_type": "markdown", "metadata": {"tags": 5}, "source": ""}],
        [{"cell_type": "code", "metadata": {}, "outputs": [{}], "source": "1"}],
        [5],
        None,
    ],
)
def test_a_malformed_notebook_gets_one_line(tmp_path, capsys, command, cells):
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}
    (tmp_path / "bad.ipynb").write_text(json.dumps(notebook))
    assert main([command, str(tmp_path / "bad.ipynb"), "--out", str(tmp_path / "out")]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "bad.ipynb: not a whole Jupyter notebook" in line
