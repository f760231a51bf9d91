import io
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.patches import Circle, PathPatch, Polygon
from PIL import Image

from morpion_lib import Game, load
from morpion_lib.viz.pictures import draw, gif, save_picture

GAME = Game().play_out(seed=1).undo(10)


def test_the_grid_shows_every_dot_and_on_request_every_legal_dot():
    for legal in (False, True):
        artists = draw(GAME, legal=legal).axes[0].get_children()
        circles = [artist for artist in artists if isinstance(artist, Circle)]
        assert {circle.center for circle in circles if circle.get_fill()} == set(GAME.dots)
        rings = {circle.center for circle in circles if not circle.get_fill()}
        assert rings == {move[:2] for move in GAME.legal_moves() if legal}
        numbers = [
            artist.get_path().get_extents() for artist in artists if type(artist) is PathPatch
        ]
        middles = [box.get_points().mean(axis=0) for box in numbers]
        assert np.allclose(middles, [move[:2] for move in GAME.history], atol=0.05)


def test_a_title_stays_text():
    figure = draw(GAME, title=r"$\nonsense$ <&>")
    figure.savefig(io.BytesIO())  # As mathematics, that title would raise.
    assert figure.axes[0].get_title() == r"$\nonsense$ <&>"


@pytest.mark.parametrize(
    ("suffix", "magic"),
    [("svg", b"<?xml"), ("PNG", b"\x89PNG"), ("pdf", b"%PDF"), ("gif", b"GIF89a")],
)
def test_a_picture_has_its_title_and_theme_and_repeats(tmp_path, suffix, magic):
    def saved(**looks):
        save_picture(Game("4D").play_out().undo(15), tmp_path / f"grid.{suffix}", **looks)
        return (tmp_path / f"grid.{suffix}").read_bytes()

    first = saved(title=r"$\nonsense$ <&>")
    assert first.startswith(magic) and first == saved(title=r"$\nonsense$ <&>")
    assert len({first, saved(), saved(theme="dark")}) == 3


def test_an_author_is_text_in_an_svg(tmp_path):
    game = Game()
    game.metadata["author"] = "$a$ <script> & --\0 \\$5"
    save_picture(game, tmp_path / "grid.svg")
    texts = ElementTree.parse(tmp_path / "grid.svg").findall(".//{*}text")
    assert [text.text for text in texts] == ["5T, score 0: $a$ <script> & --  \\$5"]


def test_the_record_is_legible_at_a_blogs_width(reference):
    figure = draw(load(reference / "records/rosin178.msr"))
    figure.set_dpi(640 / figure.get_figwidth())
    figure.draw_without_rendering()
    numbers = [each for each in figure.axes[0].get_children() if type(each) is PathPatch]
    boxes = [number.get_window_extent() for number in numbers]
    assert len(boxes) == 178 and min(box.height for box in boxes) > 10  # Pixels.
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_jupyter_gets_a_picture():
    assert Image.open(io.BytesIO(GAME._repr_png_())).format == "PNG"


@pytest.mark.parametrize("game", [Game(), GAME])
def test_the_animation_has_a_frame_for_each_move(game):
    assert Image.open(io.BytesIO(gif(game))).n_frames == game.score + 1


def test_a_crossbar_marks_each_end_of_a_line():
    def ink(first, second):
        row = [(x, 0) for x in range(13) if x not in (first, second)]
        figure = draw(Game("5T", row, [(first, 0, "H", 1), (second, 0, "H", 1)]), numbers=False)
        lines = [each for each in figure.axes[0].get_children() if type(each) is Polygon]
        places = np.arange(0, 12, 0.02)
        wide = [any(line.get_path().contains_point((x, 0.1)) for line in lines) for x in places]
        return sorted({round(x) for x in places[wide]})

    assert ink(1, 5) == [0, 4, 8] and ink(1, 6) == [0, 4, 5, 9]
