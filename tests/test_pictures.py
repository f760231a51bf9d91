import io

import numpy as np
import pytest
from matplotlib.patches import Circle, PathPatch
from PIL import Image

from morpion_lib import Game
from morpion_lib.pictures import draw, gif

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


def test_jupyter_gets_a_picture():
    assert Image.open(io.BytesIO(GAME._repr_png_())).format == "PNG"


@pytest.mark.parametrize("game", [Game(), GAME])
def test_the_animation_has_a_frame_for_each_move(game):
    assert Image.open(io.BytesIO(gif(game))).n_frames == game.score + 1
