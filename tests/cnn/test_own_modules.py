"""Any torch module that takes the image: training, files and play."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.utils import prune
from torch.nn.utils.parametrizations import weight_norm

from morpion_lib import Game, ImagePlayer, ModelPlayer, MorpionError, NetworkPlayer, play_game
from morpion_lib.cnn.datasets import Positions, any_stage, final_or_not
from morpion_lib.cnn.encoding import crop, to_image
from morpion_lib.cnn.networks import GridNet, copy_of, predict
from morpion_lib.cnn.training import train
from morpion_lib.cnn.weights import find_network, fingerprint, load_network, save_network


class Odd(nn.Module):
    """With the kinds of parameter and layer that a `GridNet` lacks."""

    def __init__(self):
        super().__init__()
        self.scale, self.norm = nn.Parameter(torch.tensor(1.0)), nn.BatchNorm2d(1)
        self.down, self.up = nn.Conv2d(1, 4, 9, 9), nn.ConvTranspose2d(4, 2, 1)
        self.head = nn.Sequential(nn.Flatten(), nn.Dropout(0.1), nn.LazyLinear(1))

    def forward(self, images):
        return self.scale * self.head(self.up(self.down(self.norm(images[:, None])))).squeeze()


def sequential():
    return nn.Sequential(nn.Unflatten(1, (1, 94)), nn.AvgPool2d(6), nn.Flatten(), nn.Linear(225, 1))


@pytest.mark.parametrize(("make", "size"), [(sequential, None), (Odd, 32)])
def test_a_module_trains_is_saved_is_loaded_and_plays(tmp_path, make, size):
    torch.manual_seed(0)
    network, positions = make(), Positions(any_stage, 16, size=size)
    curve = train(
        network,
        positions,
        steps=60,
        learning_rate=0.1 if make is sequential else 0.02,
        validation=[positions(99)],
    )
    assert curve["validation_loss"].iloc[-1] < 0.8 * curve["validation_loss"].iloc[0]
    save_network(network, file := tmp_path / "mine")
    again = load_network(file, into=make())
    assert fingerprint(again) == fingerprint(network) and again.provenance["steps"] == 60
    rounded = ModelPlayer(lambda images: predict(network, images).round())
    assert play_game(NetworkPlayer(again)) == play_game(rounded)
    with pytest.raises(MorpionError, match=r"mine: it holds the weights of a '\w+' of your own"):
        load_network(file)
    before = fingerprint(other := nn.Linear(2, 1))
    with pytest.raises(MorpionError, match="mine: the weights do not fit the module given"):
        load_network(file, into=other)
    assert fingerprint(other) == before


def test_a_module_learns_yes_or_no_and_a_wrong_output_is_named():
    positions = Positions(final_or_not, 8)
    settings = {"steps": 2, "learning_rate": 0.01, "validation": [positions(9)]}
    assert train(sequential(), positions, **settings, task="any")["validation_loss"].max() < 1
    with pytest.raises(MorpionError, match="one number for each of 2 images, not shape"):
        train(nn.Linear(94, 3), positions, **settings)


@pytest.mark.parametrize(
    ("start", "size"), [("cross", 32), ("pipe", 21), ([(x, -3) for x in (0, 1, 2, 3, 9)], 12)]
)
def test_positions_of_a_size_are_the_images_of_play(start, size):
    tight, sized = (Positions(any_stage, 40, start=start, size=each)(0) for each in (None, size))
    assert all(
        np.array_equal(crop(a), crop(b)) for a, b in zip(tight.images, sized.images, strict=True)
    )
    blank = to_image(Game(start=start), size)
    assert (
        sized.images.shape[1:] == blank.shape
        and np.mean([(blank <= each).all() for each in sized.images]) > 0.8
    )


def weight_normed():
    nn.utils.weight_norm((network := sequential())[3])
    return network


def pruned():
    prune.l1_unstructured((network := sequential())[3], "weight", 0.5)
    return network


class Halved(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = sequential()
        self.register_buffer("floor", torch.tensor(-torch.inf))

    @torch.autocast("cpu")
    def forward(self, images):
        return self.inner(images).maximum(self.floor)


KINDS = {
    "weight norm": weight_normed,
    "parametrised": lambda: nn.Sequential(*sequential()[:3], weight_norm(nn.Linear(225, 1))),
    "pruned": pruned,
    "scripted": lambda: torch.jit.script(sequential()),
    "compiled": lambda: torch.compile(sequential(), backend="eager"),
    "autocast, with an infinite buffer": Halved,
}


@pytest.mark.filterwarnings("ignore:.*deprecated")
@pytest.mark.parametrize("kind", KINDS)
def test_whatever_torch_makes_of_a_module_trains_is_saved_and_plays(tmp_path, kind):
    network, batch, game = KINDS[kind](), Positions(any_stage, 16, size=32)(0), Game()
    curve = train(network, batch, steps=8, learning_rate=0.1, validation=[batch])
    assert curve["validation_loss"].iloc[-1] < curve["validation_loss"].iloc[0]
    save_network(network, tmp_path / "mine")
    again = load_network(tmp_path / "mine", into=KINDS[kind]())
    images = np.stack([to_image(game.copy().play(move)) for move in game.legal_moves()])
    wanted = network(torch.tensor(images).float()).ravel().tolist()
    for each in (copy_of(network), network, again):
        assert ImagePlayer(each).estimates(game) == pytest.approx(wanted, rel=1e-4)
    assert NetworkPlayer(network).counts(game) == pytest.approx(wanted, rel=1e-4)


@pytest.mark.filterwarnings("ignore:.*deprecated")
def test_a_scripted_module_plays_without_its_dropout():
    network, images = nn.Sequential(*sequential(), nn.Dropout()), np.ones((9, 94, 94))
    scripted = torch.jit.script(network)
    wanted = network.eval()(torch.ones(9, 94, 94)).detach().numpy()
    assert np.allclose(predict(scripted, images), wanted) and scripted.training
    assert np.allclose(predict(torch.jit.freeze(scripted.eval()), images), wanted)


def test_compiling_changes_nothing_in_a_file(tmp_path):
    plain, file = sequential(), tmp_path / "mine"
    save_network(nn.Sequential(torch.compile(plain, backend="eager")), file)
    assert fingerprint(load_network(file, into=nn.Sequential(sequential()))) == fingerprint(plain)
    save_network(torch.compile(ours := GridNet("any"), backend="eager"), file)
    for into in (None, torch.compile(GridNet("any"), backend="eager")):
        assert fingerprint(load_network(file, into)) == fingerprint(ours)


def test_a_training_inside_autocast_follows_the_one_outside():
    def losses():
        torch.manual_seed(0)
        batch = Positions(any_stage, 16, size=32)(0)
        curve = train(sequential(), batch, steps=10, learning_rate=0.1, validation=[batch])
        return curve["validation_loss"].tolist()

    with torch.autocast("cpu"):
        inside = losses()
    assert inside == pytest.approx(losses(), rel=0.03) and inside[-1] < 0.95 * inside[0]


def test_weights_that_fit_in_part_change_nothing(tmp_path):
    save_network(nn.Linear(3, 1), tmp_path / "mine")
    before = fingerprint(other := nn.Linear(2, 1))
    with pytest.raises(MorpionError, match="size mismatch for weight"):
        load_network(tmp_path / "mine", into=other)
    assert fingerprint(other) == before


class Doubled(GridNet):
    def forward(self, images):
        return 2 * super().forward(images)


def subclassed(network):
    (changed := Doubled(**network.architecture)).load_state_dict(network.state_dict())
    return changed


def hooked(network):
    network.register_forward_hook(lambda _layer, _inputs, output: 2 * output)
    return network


def extended(network):
    network.head.append(nn.Tanh())
    return network


@pytest.mark.parametrize("change", [subclassed, hooked, extended])
def test_a_changed_grid_net_is_played_and_loaded_as_what_it_is(tmp_path, change):
    network, game = change(find_network()), Game()
    images = np.stack([to_image(game.copy().play(move)) for move in game.legal_moves()])
    counts = NetworkPlayer(network).counts(game)
    assert counts == pytest.approx(predict(network, images), abs=1e-3)
    assert np.abs(counts - NetworkPlayer(find_network()).counts(game)).min() > 3
    save_network(network, tmp_path / "changed")
    with pytest.raises(MorpionError, match="of your own"):
        load_network(tmp_path / "changed")
