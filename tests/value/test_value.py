"""The value's kernels, against the definition in torch and exhaustive search."""

import numpy as np
import pytest
import torch
from values import untrained

from morpion_lib import (
    Game,
    LookaheadPlayer,
    OffBoardError,
    ValuePlayer,
    WeightedPlayer,
    play_game,
    play_games,
)
from morpion_lib.core import engine
from morpion_lib.core.rules import VARIANTS
from morpion_lib.value import ValueModel, evaluator
from morpion_lib.value.model import layers_of
from morpion_lib.value.network import PatternNet, patterns_of
from morpion_lib.value.patterns import pattern_numbers
from morpion_lib.value.training import demonstrations, gradients, selfplay
from morpion_lib.value.training.learning import Recipe
from morpion_lib.value.training.start_table import StartTable, fenced_cross

NO_DEMONSTRATIONS = np.zeros((0, demonstrations.COLUMNS), np.int32)


def by_torch(model, game):
    return PatternNet(model).double()(patterns_of(game)).item()


@pytest.mark.parametrize("length", [4, 5])
def test_the_patterns_are_those_that_whole_lines_can_leave(length):
    def lines_from(first):  # Every way to draw lines on a track that runs past the edges of sight.
        yield 0
        for start in range(first, 12):
            for later in lines_from(start + length - 1):
                yield (1 << length - 1) - 1 << start | later

    possible = set()
    for segments in set(lines_from(0)):
        ends = (segments | segments << 1) >> 4 & 511
        possible |= {(segments >> 4 & 255) << 9 | dots | ends for dots in range(512)}
    near = {code for code in possible if code & 0b001111100}
    assert near <= set(np.flatnonzero(pattern_numbers(length)))
    assert length == 4 or len(set(pattern_numbers(5))) == 617


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("start", ["cross", "pipe"])
def test_the_kernels_agree_with_torch(variant, start):
    model, whole = untrained(variant), Game(variant, start)
    for turn in range(30):
        if moves := whole.legal_moves():
            whole.play(moves[turn * 7 % len(moves)])
    for game in (Game(variant, start), whole, Game(variant).play_out(seed=1).undo()):
        assert model.estimate(game) == pytest.approx(by_torch(model, game), abs=1e-3)
        children = [game.copy().play(move) for move in game.legal_moves()]
        wanted = [0 if child.is_over else max(1, by_torch(model, child)) for child in children]
        assert model.estimates(game) == pytest.approx(wanted, abs=1e-3)


def test_the_largest_embeddings_do_not_overflow_at_the_edge_of_the_board():
    parameters = untrained("5T").parameters
    model = ValueModel("5T", parameters | {"embeddings": parameters["embeddings"] * 0 + 99})
    game = Game("5T", [(x, y) for y in (0, 55) for x in (0, 1, 2, 3, 52, 53, 54, 55)])
    game.play(max(move for move in game.legal_moves() if move.x < 56))
    assert model.estimate(game) == pytest.approx(by_torch(model, game), rel=1e-4)


def test_a_turned_grid_has_the_same_value():
    model, game = untrained("5T"), Game().play_out(seed=2).undo(9)
    for symmetry in range(8):
        turned = Game()
        for code in game._played:
            line = demonstrations.turned_line(code, symmetry, fenced_cross("5T"))
            (legal,) = turned._legal[turned._legal & engine.LINE_MASK == line]
            turned.play(turned._decode(legal))
        assert (turned == game) == (symmetry == 0)
        assert model.estimate(turned) == model.estimate(game)


def self_played(model, recipe, number, known=NO_DEMONSTRATIONS, optimistic=True):
    position, settings = (
        evaluator.new_position(),
        recipe._self_play_settings(StartTable(model.variant), known, optimistic),
    )
    dots, random, score = selfplay.play_episode(model._weights, position, settings, 7, number)
    left, top = Game(model.variant)._rules.origin
    game = Game(model.variant, [(x - left, y - top) for x, y in dots.tolist()])
    for code in position.played[:score].tolist():
        game.play(Game(model.variant)._decode(code))
    return game, random


@pytest.mark.parametrize("variant", ["5T", "4D"])
def test_the_gradient_is_that_of_torch(variant):
    model, recipe = untrained(variant), Recipe(1, added=3)
    network = PatternNet(model).double()
    for number in range(2):
        game, random = self_played(model, recipe, number)
        outputs = [
            network(patterns_of(game.copy().undo(n))) for n in range(1, game.score - random + 1)
        ]
        target = later = 0.0
        for output in outputs:
            target = 1 + 0.2 * later + 0.8 * target
            loss = torch.nn.functional.huber_loss(output, output.new_tensor(target), delta=16)
            (loss * (3 if output < target else 1)).backward()
            later = max(1, output.item())
    ours = evaluator.Layers(*map(np.zeros_like, layers_of(model.parameters)))
    settings = recipe._self_play_settings(StartTable(variant), NO_DEMONSTRATIONS)
    games = gradients.end_to_end(selfplay.play_games(model._weights, settings, 7, np.arange(2)))
    gradients.learn(model._weights, settings.cross, games, gradients.Loss(0.8, 3.0), ours)
    for name, mine in ours._asdict().items():
        theirs = network.layers[name].grad.numpy()
        assert theirs.any() and np.abs(mine - theirs).max() < 1e-4 * np.abs(theirs).max()


def test_training_games_begin_from_perturbed_crosses():
    model, cross = untrained("5T"), set(Game().start)
    games = [self_played(model, Recipe(1), number) for number in range(150)]
    assert all(game.is_over for game, _ in games)
    assert {len(set(game.start) - cross) for game, _ in games} == set(range(1, 13))
    assert {len(cross - set(game.start)) for game, _ in games} == set(range(4))
    assert {random for _, random in games} == set(range(13))
    plain, random = self_played(model, Recipe(1, added=0, removed=0, random_moves=0), 0)
    assert (set(plain.start), random) == (cross, 0)


def test_a_taught_game_keeps_to_its_demonstration_for_a_while():
    model, cross, known = untrained("5T"), fenced_cross("5T"), NO_DEMONSTRATIONS
    for number in range(2):
        row = demonstrations.find_from_cross(cross, 3, known, model._weights, 3000, number)
        known = row[None]
    demonstration = Game(moves=map(Game()._decode, row[2 : 2 + row[1]].tolist()))
    assert demonstration.is_over and demonstration._played[: row[0]] == list(
        demonstrations.opening_of(cross, 3, 1).played
    )
    lines, kept = {tuple(demonstration.line(move)) for move in demonstration.history}, []
    for number in range(30):
        game, random = self_played(model, Recipe(1, taught=1), number, known)
        assert random == row[0] and game.history[:random] == demonstration.history[:random]
        kept.append(
            [*(tuple(game.line(move)) in lines for move in game.history), False].index(False)
        )
    assert min(kept) < 0.4 * demonstration.score and max(kept) > 0.8 * demonstration.score
    # The first output learns only from its own moves.
    own = [self_played(model, Recipe(1, taught=1), n, known, False) for n in range(60)]
    late = [(game, first) for game, first in own if first > 12]
    assert 5 < len(late) < 25
    assert all(tuple(g.line(move)) in lines for g, first in late for move in g.history[:first])


@pytest.mark.parametrize("variant", ["5T", "4D"])
def test_the_player_takes_a_move_of_the_highest_estimate(variant):
    model = untrained(variant)
    played, game = play_game(ValuePlayer(model, 1e9), variant=variant), Game(variant)
    for move in played.history:
        estimates = model.estimates(game)
        assert estimates[game.legal_moves().index(move)] == estimates.max()
        game.play(move)
    assert game.is_over


def test_one_move_of_look_ahead_is_weighted_play():
    assert np.array_equal(
        play_games(LookaheadPlayer(1, 2), 200), play_games(WeightedPlayer(2), 200)
    )


@pytest.mark.parametrize("depth", [2, 3, 4])
def test_look_ahead_takes_a_move_of_the_highest_reach(depth):
    def reach(game, depth):
        deeper = [
            1 + reach(game.copy().play(move), depth - 1) for move in game.legal_moves() if depth
        ]
        return max([len(game.legal_moves()), *deeper])

    game = Game("5D").play_out(WeightedPlayer(), 3).undo(9)
    for move in game.copy().play_out(LookaheadPlayer(depth, 1e9)).history[game.score :]:
        reaches = {own: reach(game.copy().play(own), depth - 1) for own in game.legal_moves()}
        assert reaches[move] == max(reaches.values())
        game.play(move)
    assert game.is_over


@pytest.mark.parametrize("player", [ValuePlayer(untrained("5T")), LookaheadPlayer(2)])
def test_a_move_beyond_the_board_is_refused(player):
    with pytest.raises(OffBoardError):
        play_game(player, start=[(0, 0), (1, 0), (2, 0), (3, 0), (55, 0)])
