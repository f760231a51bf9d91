from functools import partial

import pytest
import torch

from morpion_lib import MorpionError
from morpion_lib.cnn import training
from morpion_lib.cnn.datasets import Positions, any_stage, hybrid
from morpion_lib.cnn.networks import GridNet
from morpion_lib.cnn.soap import Soap
from morpion_lib.cnn.training import train
from morpion_lib.cnn.weights import fingerprint

POSITIONS = Positions(any_stage, 8)
VALIDATION = [Positions(any_stage, 50, "validation")(0)]


def trained(feed, checkpoint=None, steps=60):
    torch.manual_seed(0)
    network = GridNet("count", channels=8, depth=2)
    curve = train(
        network,
        feed,
        steps=steps,
        learning_rate=0.02,
        validation=VALIDATION,
        checkpoint=checkpoint,
    )
    return fingerprint(network), curve.drop(columns=["seconds", "data_seconds"])


def test_an_interrupted_training_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(training._Training, "interval", 0)
    weights, curve = trained(hybrid(POSITIONS))
    assert curve["validation_loss"].iloc[-1] < 0.6 * curve["validation_loss"].iloc[0]
    feed, asked = hybrid(POSITIONS), []

    def interrupted_once(step):
        asked.append(step)
        if asked == list(range(35)):
            raise KeyboardInterrupt
        return feed(step)

    with pytest.raises(KeyboardInterrupt):
        trained(interrupted_once, tmp_path / "checkpoint")
    resumed_weights, resumed_curve = trained(interrupted_once, tmp_path / "checkpoint")
    assert asked == [*range(35), 0, *range(34, 60)]  # Batch 0 checks the feed.
    assert resumed_weights == weights and resumed_curve.equals(curve)
    with pytest.raises(MorpionError, match="the checkpoint has steps 60, not 70"):
        trained(feed, tmp_path / "checkpoint", steps=70)


def test_soap_finds_the_least_squares_solution_of_correlated_inputs():
    torch.manual_seed(0)
    inputs = torch.randn(500, 1) + 0.03 * torch.randn(500, 6)
    targets = inputs @ torch.randn(6, 2) + 1 + 0.01 * torch.randn(500, 2)
    exact = torch.linalg.lstsq(torch.cat([inputs, torch.ones(500, 1)], 1), targets).solution
    layer = torch.nn.Linear(6, 2)
    optimizer = Soap(layer)
    for step in range(1, 501):
        layer.zero_grad()
        (layer(inputs) - targets).square().mean().backward()
        optimizer.step(step, 0.05 * (1 - step / 501))
    assert torch.allclose(torch.cat([layer.weight.T, layer.bias[None]]), exact, atol=0.01)


@pytest.mark.parametrize(("channels", "threads"), [(32, 1), (64, 2)])
def test_only_a_small_network_trains_on_one_thread(channels, threads, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(2)
    seen = []

    def feed(step):
        seen.append(torch.get_num_threads())
        return POSITIONS(step)

    network = GridNet("count", channels=channels)
    train(network, feed, steps=1, learning_rate=0.01, validation=VALIDATION)
    assert seen == [threads] and torch.get_num_threads() == 2
