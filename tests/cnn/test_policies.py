"""Training a network to choose moves."""

import numpy as np
import pytest
import torch
from scipy.special import log_softmax, softmax
from torch import nn

from morpion_lib import Game, ModelPlayer, MorpionError
from morpion_lib.cnn import training
from morpion_lib.cnn.datasets import targets_from_games, targets_from_teacher, to_images
from morpion_lib.cnn.move_net import MoveNet
from morpion_lib.cnn.training import evaluate, legal_logits, policy_loss, train
from morpion_lib.cnn.weights import fingerprint

GAME = Game().play_out(seed=0)
STAGES = [GAME.copy().undo(left) for left in range(GAME.score, -1, -1)]


def likes_rows(game):
    return [9 * (move.direction == "H") for move in game.legal_moves()]


def policy():
    torch.manual_seed(0)
    return nn.Sequential(nn.Unflatten(1, (1, 94)), nn.Conv2d(1, 4, 1, stride=3), nn.Dropout(0.1))


def test_a_teachers_labels_are_at_the_legal_lines_of_unfinished_games():
    images, labels = targets_from_teacher(STAGES, likes_rows)
    wanted, actions = to_images(STAGES[:-1])
    assert np.array_equal(images, wanted)
    for game, own, legal in zip(STAGES, labels, actions, strict=False):
        assert own.ravel()[legal].tolist() == likes_rows(game)
        assert (own > -np.inf).sum() == len(legal) and own[1:].max() <= 0


def test_a_game_labels_the_moves_after_which_it_can_still_be_played():
    _, labels = targets_from_games([Game(), GAME])
    assert len(labels) == GAME.score
    for game, own, legal in zip(STAGES, labels, to_images(STAGES)[1], strict=False):
        rest = GAME.history[game.score :]
        for move, label in zip(game.legal_moves(), own.ravel()[legal], strict=True):
            assert label == (len(rest) - 1 if move in rest else 0)
            if label:
                assert Game(moves=[*game.history, move, *(m for m in rest if m != move)]).is_over


def test_the_loss_is_the_cross_entropy_of_the_legal_moves_alone():
    _, labels = targets_from_teacher(STAGES[:3], likes_rows)
    logits = np.random.default_rng(0).normal(size=labels.shape)
    wanted = [
        -softmax(own[legal]) @ log_softmax(given[legal])
        for own, given, legal in zip(labels, logits, np.isfinite(labels), strict=True)
    ]
    logits[np.isinf(labels)] = -np.inf
    logits, labels = torch.tensor(logits), torch.tensor(labels)
    assert policy_loss(logits, labels).tolist() == pytest.approx(wanted, rel=1e-5)
    extra = policy_loss((logits, torch.tensor([10, 11, 8.0])), labels) - torch.tensor(wanted)
    assert extra.tolist() == pytest.approx([0, 0.01, 0.04], abs=1e-5)


def mistakes(outputs, labels):
    return (legal_logits(outputs, labels).softmax(1) * labels.flatten(1).clamp(min=0)).sum(1)


@pytest.mark.parametrize(("loss", "plays_a_row"), [(None, True), (mistakes, False)])
def test_a_policy_learns_what_its_loss_asks(loss, plays_a_row):
    network, taught = policy(), targets_from_teacher(STAGES, likes_rows)
    train(network, taught, steps=20, learning_rate=0.3, validation=taught, loss=loss)
    game = Game("5T", "pipe")
    choice = game.legal_moves()[ModelPlayer(network).estimates(game).argmax()]
    assert (choice.direction == "H") == plays_a_row and network.provenance["task"] == "play"
    marks = evaluate(network, targets_from_teacher([game], likes_rows)).iloc[0]
    assert (marks["moves"], marks["output"], marks["right"]) == (9, 9 * plays_a_row, plays_a_row)


def test_a_move_net_learns_a_game_by_heart():
    torch.manual_seed(0)
    network, taught = MoveNet(12, [1, 2]), targets_from_games([GAME])
    curve = train(network, taught, steps=40, learning_rate=0.02, validation=taught)
    assert curve["validation_loss"].iloc[-1] < 0.7 * curve["validation_loss"].iloc[0]
    assert curve["validation_accuracy"].iloc[-1] > 0.9


def test_a_training_with_dropout_and_on_its_own_games_resumes_exactly(tmp_path, monkeypatch):
    monkeypatch.setattr(training._Training, "interval", 0)

    def trained(checkpoint=None, stop=None):
        def feed(step):
            if step == stop:
                raise KeyboardInterrupt
            own = STAGES[-9].copy().play_out(ModelPlayer(network, beta=1))
            return targets_from_teacher([STAGES[step], own.undo(1)], likes_rows)

        network, settings = policy(), {"validation": targets_from_games([GAME.copy().undo(20)])}
        train(network, feed, steps=6, learning_rate=0.3, checkpoint=checkpoint, **settings)
        return fingerprint(network), torch.rand(1).item()

    with pytest.raises(KeyboardInterrupt):
        trained(tmp_path / "checkpoint", stop=4)
    assert trained(tmp_path / "checkpoint") == trained()


def test_what_does_not_fit_is_named():
    with pytest.raises(MorpionError, match="28 finite numbers, one for each legal move, not 3"):
        targets_from_teacher([Game()], lambda game: 3)
    taught = targets_from_teacher([Game()], likes_rows)
    with pytest.raises(MorpionError, match=r"policy of shape \(1, 4, 32, 32\), not \(1, 8836\)"):
        train(nn.Flatten(), taught, steps=1, learning_rate=0.1, validation=taught)
    with pytest.raises(MorpionError, match="one number for each of 1 images"):
        evaluate(MoveNet(2), (taught[0], [28]))
