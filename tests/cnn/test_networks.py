import json

import numpy as np
import pytest
import safetensors.torch
import torch
from torch.nn import functional as F

from morpion_lib import Game, MorpionError
from morpion_lib.cnn.datasets import Positions, any_stage, final_or_not
from morpion_lib.cnn.encoding import crop, to_image
from morpion_lib.cnn.networks import GridNet, predict
from morpion_lib.cnn.training import evaluate
from morpion_lib.cnn.weights import find_network, load_network, save_network

IMAGE = to_image(Game().play_out(seed=1).undo(5))


def scrambled(*architecture):
    torch.manual_seed(0)
    network = GridNet(*architecture)
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, 0.05, 0.2)  # Leaning positive keeps the units alive.
    return network


@pytest.mark.parametrize("task", ["any", "count"])
@pytest.mark.parametrize(("kernel", "depth"), [(13, 0), (3, 4), (5, 1), (7, 2)])
def test_the_answer_depends_on_neither_place_nor_size(task, kernel, depth):
    network, tight = scrambled(task, kernel, 8, depth), crop(IMAGE)
    copies = [IMAGE, tight, np.pad(tight, [(0, 90), (33, 0)]), np.pad(tight, [(3, 0), (0, 6)])]
    outputs = [predict(network, image[None])[0] for image in copies]
    assert outputs == pytest.approx([outputs[0]] * 4, rel=1e-4)
    assert predict(network, to_image(Game())[None])[0] != pytest.approx(outputs[0], rel=1e-4)
    assert not network.features(torch.zeros(1, 10, 10)).any()


def test_the_first_layer_is_a_convolution_with_stride_3_and_no_padding():
    first, pixels = scrambled("any", 13, 8, 0).first, torch.tensor(IMAGE).float()[None, None]
    expected = F.conv2d(pixels, first.weight, first.bias, stride=3).relu()
    assert torch.allclose(first(pixels) + first.bias.relu()[:, None, None], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "rule", "target"),
    [("yes_no_deep", final_or_not, 0.999), ("counting", any_stage, 0.995)],
)
def test_the_shipped_networks_reach_their_targets_on_new_games(name, rule, target):
    positions = Positions(rule, 600, "test", seed=2024)
    assert evaluate(find_network(name), map(positions, range(20)))["right"].mean() >= target


def test_the_shipped_network_counts_the_cross_and_the_pipe():
    images = np.stack([to_image(Game(start=start)) for start in ("cross", "pipe")])
    assert predict(find_network(), images).round().tolist() == [28, 24]


def test_weights_survive_a_round_trip(tmp_path):
    network = scrambled("count", 3, 8, 2)
    network.provenance = {"steps": 3}
    save_network(network, tmp_path / "net.safetensors")
    again = load_network(tmp_path / "net.safetensors")
    assert again.provenance == {"steps": 3}
    assert predict(again, IMAGE[None]) == predict(network, IMAGE[None])


def test_bad_weight_files(tmp_path):
    network, path = scrambled("count", 3, 8, 2), tmp_path / "net.safetensors"
    good = {"kind": "network", "format": 1, "architecture": network.architecture, "provenance": {}}

    def saved(header, **tensors):
        return safetensors.torch.save(
            network.state_dict() | tensors, {"morpion": json.dumps(header)}
        )

    cases = {
        "not a whole safetensors file": saved(good)[:-9],
        "not a network saved by morpion_lib": safetensors.torch.save(network.state_dict()),
        "format 2 needs a newer": saved(good | {"format": 2}),
        "do not fit": saved(good | {"architecture": {"task": "count"}}),
        "channels must be 512 or less": saved(
            good | {"architecture": {"task": "any", "channels": 10**9}}
        ),
        "not finite": saved(good, **{"first.bias": torch.full((8,), torch.nan)}),
    }
    for message, content in cases.items():
        path.write_bytes(content)
        with pytest.raises(MorpionError, match=f"net.safetensors: .*{message}"):
            load_network(path)
    with pytest.raises(MorpionError, match="No such file"):
        load_network(tmp_path / "absent")
