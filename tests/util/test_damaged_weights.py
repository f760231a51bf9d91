"""No file of arrays is used once it is damaged, and no checkpoint resumes on other data."""

import pytest
import torch
from notebook_files import ROOT

from morpion_lib import MorpionError
from morpion_lib.alphazero import load_agent
from morpion_lib.cnn.datasets import Positions, any_stage
from morpion_lib.cnn.networks import GridNet
from morpion_lib.cnn.training import train
from morpion_lib.cnn.weights import load_network, training_device
from morpion_lib.util import tensors
from morpion_lib.value import load_policy, load_value


def damage(source, target):
    content = bytearray(source.read_bytes())
    content[-3] ^= 1
    target.write_bytes(content)
    return target


@pytest.mark.parametrize("path", sorted(ROOT.glob("data/models/*")), ids=lambda path: path.stem)
def test_one_wrong_bit_in_a_committed_model(tmp_path, path):
    head = path.read_bytes()[:2000]
    loaders = {b"agent": load_agent, b"value model": load_value, b"completion policy": load_policy}
    load = next((loaders[kind] for kind in loaders if kind in head), load_network)
    with pytest.raises(MorpionError, match=r"weights: damaged.*checksum"):
        load(damage(path, tmp_path / "weights"))


def test_trains_checkpoint(tmp_path):
    def trained(**setting):
        torch.manual_seed(0)
        feed = Positions(any_stage, 4, **setting)
        network, file = GridNet("count", channels=2, depth=2), tmp_path / "checkpoint"
        train(network, feed, steps=2, learning_rate=0.01, validation=[feed(9)], checkpoint=file)

    trained(), trained()
    for other in ({"seed": 1}, {"variant": "5D"}, {"start": "pipe"}):
        with pytest.raises(MorpionError, match="from another feed"):
            trained(**other)
    damage(tmp_path / "checkpoint", tmp_path / "checkpoint")
    with pytest.raises(MorpionError, match="checksum"):
        trained()


def test_a_header_that_could_not_be_read_back_is_not_written(tmp_path, monkeypatch):
    monkeypatch.setattr(tensors, "MAX_HEADER_BYTES", 1000)
    with pytest.raises(MorpionError, match="header would pass the limit"):
        tensors.write_arrays(tmp_path / "file", "network", {}, {"note": "x" * 1000})
    assert not list(tmp_path.iterdir())


def test_the_switch_that_keeps_training_off_a_gpu(monkeypatch):
    monkeypatch.setattr("torch.accelerator.current_accelerator", lambda **_: "a GPU")
    monkeypatch.delenv("MORPION_DEVICE", raising=False)
    assert training_device() == "a GPU"
    monkeypatch.setenv("MORPION_DEVICE", "CPU")
    assert training_device().type == "cpu"
