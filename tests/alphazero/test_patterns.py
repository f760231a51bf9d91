"""AlphaZero with the pattern network, against torch and a plain tree search."""

import numpy as np
import pytest
import torch
from plain_rules import STEPS, PlainGame
from values import interrupted_at

from morpion_lib import Game, MorpionError, alphazero
from morpion_lib.alphazero.patterns import (
    PolicyValueNet,
    Recipe,
    gradient_of,
    learning,
    play,
    train,
    visit_counts,
)
from morpion_lib.cnn.weights import fingerprint, load_network, save_network
from morpion_lib.value.network import PatternNet, patterns_of

SMALL = Recipe(48, simulations=4)


def corner(game):
    """Where `patterns_of` has its first cell. The picture lies round the middle of the grid."""
    seen = patterns_of(game)[..., 0].numpy()
    rows, columns = np.nonzero(seen)
    xs, ys = np.transpose([*game.start, *game.dots])
    return xs.min() - 2 - columns.min(), ys.min() - rows.min()


def logits(layers, game):
    """On each cell of a move's line: the three crossing patterns, and its own once it is drawn."""
    exact, half = layers["embeddings"], len(layers["embeddings"]) // 2
    table = ((exact * 128).round() / 128 - exact).detach() + exact

    def patterns(position, dots):
        (left, top), (xs, ys) = corner(position), np.transpose(dots)
        return patterns_of(position)[ys - top, xs - left]

    found = []
    for move in game.legal_moves():
        own, line = list(STEPS).index(move[2]), game.line(move)
        before, after = patterns(game, line), patterns(game.copy().play(move), line)
        cells = layers["drawn"][after[:, own] + half * (own > 1)]
        for other in {0, 1, 2, 3} - {own}:
            cells = cells + table[before[:, other] + half * (other > 1)] * (before[:, [other]] > 0)
        found.append(cells.relu().sum(0) @ layers["choice"][0])
    return torch.stack(found)


@pytest.mark.parametrize("variant", ["5T", "4D"])
def test_the_priors_and_the_gradient_are_those_of_torch(variant):
    games = (Game(variant).play_out(seed=seed) for seed in range(40))
    network, whole = PolicyValueNet(variant, 1), min(games, key=lambda game: game.score)
    value = PatternNet(network.value).double()
    head = {k: network.layers[k].detach().double().requires_grad_() for k in ("drawn", "choice")}
    layers, target, later = dict(value.layers) | head, 0.0, 0.0
    for left in range(1, whole.score + 1):
        game = whole.copy().undo(left)
        policy, output = logits(layers, game).log_softmax(0), value(patterns_of(game))
        assert network.priors(game) == pytest.approx(policy.exp().tolist(), abs=1e-4)
        target, later = 1 + 0.2 * later + 0.8 * target, max(1, output.item())
        loss = torch.nn.functional.huber_loss(output, output.new_tensor(target), delta=16)
        (loss - 2 * policy[game.legal_moves().index(whole.history[-left])]).backward()
    for name, ours in gradient_of(
        network, whole, Recipe(1, td_lambda=0.8, policy_weight=2)
    ).items():
        theirs = layers[name].grad.numpy()
        assert theirs.any() and np.abs(ours - theirs).max() < 1e-3 * np.abs(theirs).max()


def plain_visits(network, root, simulations):
    tree, value = {}, network.value

    def simulate(game):
        if (key := tuple(game.history)) not in tree or game.is_over:
            score = game.score + (0 if game.is_over else max(1, value.estimate(game)))
        else:
            (visits, total), scores = tree[key], []
            for move, prior in zip(game.legal_moves(), network.priors(game), strict=True):
                tried, theirs = tree.get((*key, move), (0, 0))
                mean = theirs / tried if tried else total / visits - 0.5
                scores.append(mean + 3 * prior * visits**0.5 / (1 + tried))
            score = simulate(game.copy().play(game.legal_moves()[np.argmax(scores)]))
        tree[key] = tree.get(key, np.zeros(2)) + np.array([1, score])
        return score

    for _ in range(1 + simulations):
        simulate(root)
    return [tree.get((*root.history, move), [0])[0] for move in root.legal_moves()]


@pytest.mark.parametrize("left", [4, 9, 30])
def test_the_tree_search_is_the_plain_one(left):
    network, game = PolicyValueNet("5T", 2), Game().play_out(seed=left).undo(left)
    assert visit_counts(network, game, 80).tolist() == plain_visits(network, game, 80)


@pytest.mark.parametrize(("variant", "simulations"), [("5T", 1), ("5D", 30), ("4D", 300)])
def test_games_are_legal_and_finished(variant, simulations):
    begun = Game(variant, "pipe").play_out(seed=1)
    begun.undo(begun.score - 5)
    game, plain = play(PolicyValueNet(variant), begun, simulations), PlainGame(variant, begun.start)
    for move in game.history:
        assert plain.is_legal(move)
        plain.play(move)
    assert not plain.legal_moves() and game.history[:5] == begun.history


def test_a_game_that_outgrows_the_board_stops_at_its_edge():
    game = play(PolicyValueNet("4T"), Game("4T", "pipe"), 2)
    assert game.score > 500 and game.legal_moves()


def test_self_play_helps():
    networks = PolicyValueNet(), train(PolicyValueNet(), Recipe(700, simulations=12))
    games = [Game().play_out(seed=seed) for seed in range(40)]
    openings = [game.undo(game.score - 6) for game in games]
    before, after = ([play(n, game, 12).score for game in openings] for n in networks)
    assert np.mean(after) > np.mean(before) + 4


def test_neither_workers_nor_a_stop_change_the_weights(tmp_path, monkeypatch):
    whole, file = train(PolicyValueNet("5D"), SMALL, workers=1), tmp_path / "at"
    with interrupted_at(learning._Training, "games", 32, monkeypatch):
        train(PolicyValueNet("5D"), SMALL, checkpoint=file)
    save_network(train(PolicyValueNet("5D"), SMALL, workers=3, checkpoint=file), tmp_path / "net")
    assert fingerprint(load_network(tmp_path / "net", PolicyValueNet("5D"))) == fingerprint(whole)
    assert fingerprint(train(PolicyValueNet("5D"), SMALL, seed=1)) != fingerprint(whole)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: play(PolicyValueNet("5D"), Game()), "trained for 5D, but the variant is 5T"),
        (lambda: play(PolicyValueNet(), Game(), 0), "simulations must be 1 or more"),
        (lambda: play(Game(), PolicyValueNet()), "must be"),
        (lambda: train(PolicyValueNet(), 10), "recipe must be of type Recipe"),
        (
            lambda: train(PolicyValueNet(), alphazero.Recipe(10)),
            "recipe must be the Recipe of morpion_lib.alphazero.patterns, not",
        ),
        (lambda: Recipe(1, td_lambda=2), "td_lambda must be from 0 to 1"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(MorpionError, match=message):
        call()
