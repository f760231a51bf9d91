"""Training a value, and its files."""

import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from values import untrained

from morpion_lib import Game, MorpionError, RandomPlayer, ValuePlayer, play_games
from morpion_lib.cli import main
from morpion_lib.cnn.encoding import image_to_planes
from morpion_lib.testbed import load_test
from morpion_lib.util import paths
from morpion_lib.util.tensors import read_arrays, write_arrays
from morpion_lib.value import find_value, load_value, save_value
from morpion_lib.value.training import examples
from morpion_lib.value.training.learning import Recipe, train_value
from morpion_lib.value.training.optimiser import _adam, _Step

SMALL = Recipe(60, demonstrations=12, demonstration_playouts=1500)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def small():
    return train_value(SMALL, variant="5D", workers=1)


def test_a_short_training_beats_random_play():
    player = ValuePlayer(train_value(Recipe(400), variant="5D"))
    ours, chance = (play_games(each, 300, variant="5D") for each in (player, RandomPlayer()))
    assert ours.mean() > chance.mean() + 10


def test_the_optimistic_output_expects_more():
    value, positions = find_value("5T"), load_test()[:24]
    gaps = [value.estimate(game, optimistic=True) - value.estimate(game) for game in positions]
    assert min(gaps) > 0


def test_workers_change_nothing_and_the_seed_does(small):
    assert train_value(SMALL, variant="5D", workers=3).fingerprint == small.fingerprint
    assert train_value(SMALL, variant="5D", seed=1).fingerprint != small.fingerprint
    assert len(small.provenance["demonstration_scores"]) == 12


def test_training_goes_on_from_a_model_and_leaves_it_as_it_was(small):
    before, nudge = small.parameters["embeddings"].copy(), Recipe(2, learning_rate=1e-3)
    later = train_value(nudge, variant="5D", start_from=small, checkpoint="training")
    assert 0 < np.abs(later.parameters["embeddings"] - before).max() < 1e-3
    assert np.array_equal(small.parameters["embeddings"], before)
    assert later.provenance["start_from"] == small.fingerprint
    with pytest.raises(MorpionError, match=f"has start_from {small.fingerprint}, not None"):
        train_value(nudge, variant="5D", checkpoint="training")
    with pytest.raises(MorpionError, match="trained for 5D, but the variant is 5T"):
        train_value(nudge, start_from=small)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_training_resumes_to_the_same_weights(small, stop):
    script = f"""if True:
        import time
        from morpion_lib.value.training import Recipe, learning
        from morpion_lib.util.checkpoints import Checkpoint
        learning._Training.interval, save = 0, Checkpoint.save
        def slowly(checkpoint, arrays, header):
            save(checkpoint, arrays, header)
            if header["state"]["step"] == 20:
                print(flush=True)
                time.sleep(600)
        Checkpoint.save = slowly
        learning.train_value({SMALL}, variant="5D", checkpoint="training")"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        assert process.stdout.readline()
        time.sleep(0.1)
        process.send_signal(stop)
        assert process.wait(60)
    assert read_arrays("training", "value checkpoint")[1]["state"]["step"] == 20
    assert train_value(SMALL, variant="5D", checkpoint="training").fingerprint == small.fingerprint


def test_a_checkpoint_of_another_recipe_or_a_damaged_one_is_refused():
    train_value(Recipe(2), checkpoint="training")
    with pytest.raises(MorpionError, match="training: the checkpoint has steps 2, not 3"):
        train_value(Recipe(3), checkpoint="training")
    Path("training").write_bytes(Path("training").read_bytes()[:-1] + b"x")
    with pytest.raises(MorpionError, match="training: damaged"):
        train_value(Recipe(2), checkpoint="training")


@pytest.mark.parametrize(
    "field", [{"steps": 0}, {"added": 21}, {"taught": 1.5}, {"noise": 0}, {"reuse": "9"}]
)
def test_a_bad_recipe_is_refused_by_name(field):
    with pytest.raises(MorpionError, match=f"{next(iter(field))} must be"):
        replace(SMALL, **field)


def test_the_optimiser_is_adamw():
    random = np.random.default_rng(0)
    ours = random.normal(size=(5, 4)).astype(np.float32) / 2
    theirs, means = torch.tensor(ours, requires_grad=True), np.zeros((2, 5, 4), np.float32)
    optimiser = torch.optim.AdamW([theirs], betas=(0.9, 0.995))
    for step in range(1, 30):
        parts = random.normal(size=(4, 5, 4)).astype(np.float32)
        theirs.grad, warmed = torch.tensor(parts.sum(0)), 1 - 0.9**step
        # Ours leaves the momentum's slow start in, as a warm-up.
        optimiser.param_groups[0].update(lr=0.01 * warmed, weight_decay=0.5 / warmed)
        optimiser.step()
        _adam(ours, *means, tuple(parts), _Step(0.01, 0.5, 1 - 0.995**step))
    assert ours == pytest.approx(theirs.detach().numpy(), abs=1e-5)


def test_examples_show_positions_with_the_moves_that_remained():
    model, recipe = untrained("5T"), Recipe(1, added=0, removed=0, td_lambda=1)
    batch, estimates = examples(model, recipe, 0, games=5, per_game=3)
    planes = np.array([image_to_planes(image) for image in batch.images])
    assert np.array_equal(planes[..., 0].sum(axis=(1, 2)), 36 + batch.stages)
    assert np.array_equal(planes[..., 1:].sum(axis=(1, 2, 3)), 4 * batch.stages)
    scores = (batch.stages + batch.counts).reshape(5, 3)
    assert (scores == scores[:, :1]).all() and scores.min() >= 20 and estimates.shape == (15,)


def test_a_model_comes_back_from_its_file(small):
    save_value(small, "model")
    again = load_value("model")
    assert (again.variant, again.provenance) == ("5D", small.provenance)
    assert again.estimate(Game("5D")) == small.estimate(Game("5D"))


@pytest.mark.parametrize(("variant", "at_least"), [("5T", 125), ("5D", 60)])
def test_the_committed_values_are_small_and_play_well(variant, at_least, capsys):
    assert (paths.SHIPPED / paths.model_file(f"value_{variant}")).stat().st_size < 2_000_000
    assert main(f"play --player value --games 100 --variant {variant} --out s.csv".split()) == 0
    assert np.loadtxt("s.csv", skiprows=1).mean() >= at_least
    assert find_value(variant.lower()).variant == variant


@pytest.mark.parametrize(
    "command", ["play --player value --games 1", "search --method guided --playouts 1"]
)
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--variant 4T", "no value is trained for 4T: `morpion run 10 -p variant 4T` trains one"),
        ("--model good --variant 5D", "good: the value is trained for 5T, but the variant is 5D"),
        ("--model absent", "absent: No such file"),
        ("--model cut", "cut: not a whole safetensors file"),
        ("--model agent", "agent: not a value model saved by morpion_lib"),
        ("--model narrow", "narrow: the weights are not those of a 5T value"),
        ("--model nan", "nan: some weights are not numbers"),
        ("--model nameless", "nameless: unknown variant"),
    ],
)
def test_a_bad_model_gets_one_line(capsys, command, flags, message):
    good, header = untrained("5T").parameters, {"variant": "5T", "provenance": {}}
    save_value(untrained("5T"), "good")
    Path("cut").write_bytes(Path("good").read_bytes()[:5000])
    write_arrays("agent", "agent", good, header)
    write_arrays("narrow", "value model", good | {"bias": good["bias"][:, :9]}, header)
    write_arrays("nan", "value model", good | {"bias": good["bias"] * np.nan}, header)
    write_arrays("nameless", "value model", good, {"provenance": {}})
    assert main(f"{command} --out out {flags}".split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and not Path("out").exists()
