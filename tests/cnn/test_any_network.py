"""A reader's network as a player and in a beam, and our image player, which is one more such."""

from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
import torch
from plain_search import longest
from torch import nn

from morpion_lib import Game, ImagePlayer, ModelPlayer, MorpionError, play_game, play_games
from morpion_lib.cli import main
from morpion_lib.cnn.datasets import positions_of, to_images
from morpion_lib.cnn.encoding import image_to_planes, orient, to_image
from morpion_lib.cnn.judging import Judge
from morpion_lib.cnn.line_net import LineNet, open_lines
from morpion_lib.cnn.move_net import MoveNet
from morpion_lib.cnn.networks import predict
from morpion_lib.cnn.training import evaluate, train
from morpion_lib.cnn.weights import find_network, load_network, save_network
from morpion_lib.core.engine import STEPS
from morpion_lib.environment import MorpionEnv
from morpion_lib.search import beam, hunt, image_beam
from morpion_lib.search.search_state import COUNTS, Task
from morpion_lib.testbed import load_test


class Value(nn.Module):
    def __init__(self):
        super().__init__()
        self.weights = nn.Parameter(torch.tensor(np.random.default_rng(0).random((94, 94))))

    def forward(self, images):
        return (images * self.weights).sum((1, 2))


class Policy(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.layer = nn.Conv2d(1, 4, 13, stride=3, padding=6).double()

    def forward(self, images):
        return 10 * self.layer(images[:, None].double())


class Both(nn.Module):
    def __init__(self):
        super().__init__()
        self.policy, self.value = Policy(), Value()

    def forward(self, images):
        return self.policy(images), self.value(images)


def after(moves, seed=0, variant="5T", start="cross"):
    return Game(variant, start, Game(variant, start).play_out(seed=seed).history[:moves])


def plain_actions(game):
    """From the image alone: where it has the start's first dot, and each line's third."""
    rows, columns = np.nonzero(to_image(game)[::3, ::3])
    shift = np.array([columns.min(), rows.min()]) - np.min(game.dots, axis=0)
    places = [(move.direction, *(game.line(move)[2] + shift)) for move in game.legal_moves()]
    return [(["H", "V", "DP", "DN"].index(way) * 32 + y) * 32 + x for way, x, y in places]


def plain_scores(module, game):
    if isinstance(module, Value):
        images = np.stack([to_image(game.copy().play(move)) for move in game.legal_moves()])
        return predict(module, images)
    policy, image = getattr(module, "policy", module), to_image(game)[None]
    logits = predict(policy, image).ravel()[plain_actions(game)]
    value = predict(module.value, image)[0] if isinstance(module, Both) else 0
    return value + logits - logits.max()


def test_the_quick_images_are_the_plain_ones():
    far = Game("5T", [(0, 0), (1, 0), (2, 0), (3, 0), (30, 9)])
    games = [far, far.copy().play(min(far.legal_moves())), after(40, start="pipe")]
    games += [after(moves, moves, each) for each in ("5T", "4D") for moves in (0, 15, 200)]
    for game, image, actions in zip(games, *to_images(games), strict=True):
        assert np.array_equal(image, to_image(game)) and actions.tolist() == plain_actions(game)


def test_a_policy_numbers_moves_as_the_environment_does():
    (env := MorpionEnv()).reset()
    for _ in range(15):
        actions = to_images([env.game])[1][0]
        assert sorted(actions) == np.flatnonzero(env.action_masks()).tolist()
        move = env.game.legal_moves()[-1]
        env.step(actions[-1])
        assert env.game.history[-1] == move


def test_games_become_positions_that_a_module_learns_from():
    games = [Game().play_out(seed=seed) for seed in range(3)]
    images, remained = positions_of(games)
    stages = [(game, left) for game in games for left in range(game.score, -1, -1)]
    assert remained.tolist() == [left for _, left in stages]
    assert np.array_equal(images, [to_image(game.copy().undo(left)) for game, left in stages])
    torch.manual_seed(0)
    network = nn.Sequential(nn.Flatten(), nn.Linear(94 * 94, 1))
    before = evaluate(network, (images, remained))["loss"].mean()
    train(network, (images, remained), steps=60, learning_rate=0.02, validation=(images, remained))
    assert np.abs(predict(network, images)[:, 0] - remained).mean() < before / 2


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ((np.zeros((3, 94, 94)), [1, 2]), r"labels \(n,\) or .*, not \(3, 94, 94\) and \(2,\)"),
        ((np.zeros((2, 94, 94)), [1, np.nan]), "label 1 is not a finite number"),
        (np.zeros((3, 94, 94)), "must be two arrays"),
    ],
)
def test_bad_training_positions_are_refused(given, message):
    with pytest.raises(MorpionError, match=message):
        train(Value(), given, steps=1, learning_rate=0.1, validation=positions_of([Game()]))


@pytest.mark.parametrize("kind", [Value, Policy, Both])
def test_a_beam_keeps_the_positions_of_a_plain_one(kind):
    module, origin, width, detour = kind(), after(30, 2), 4, 1.0
    own, counts, level = beam.new_beam(), np.array([(0, 1, 0)], COUNTS)[0], [(0, origin)]
    task = Task(origin._opening(), 0, 0, counts, np.zeros(99, np.int32))
    for depth in range(1, 9):
        children = []
        for so_far, game in level:
            scores = plain_scores(module, game) + (so_far if kind is Policy else 0)
            made = {move: game.copy().play(move) for move in game.legal_moves()}
            merits = {
                move: n for move, n in zip(made, scores, strict=True) if not made[move].is_over
            }
            for _ in range(min(4, len(merits))):
                best = max(merits, key=merits.get)
                children.append((merits.pop(best), made[best]))
                for move in set(merits) & set(made[best].legal_moves()):
                    merits[move] -= detour
        different = {}
        for child in sorted(children, key=lambda child: -child[0]):
            different.setdefault(frozenset(child[1].dots), child)
        level = list(different.values())[:width]
        one_step = task._replace(until=int(counts.playouts) + 1)
        image_beam.deepen(one_step, Judge(module), own, beam.Settings(width, detour, 0.0))
        paths = own.paths[depth % 2, : own.stage.width * depth].reshape(-1, depth).tolist()
        ours = {frozenset([*origin.dots, *(origin._decode(c)[:2] for c in p)]) for p in paths}
        assert ours == {frozenset(game.dots) for _, game in level} and len(ours) > 1


@pytest.mark.parametrize("kind", [Value, Policy, Both])
def test_any_module_plays_and_solves_an_ending(kind):
    module, origin = kind(), Game().play_out(seed=4).undo(5)
    assert ModelPlayer(module).estimates(origin) == pytest.approx(plain_scores(module, origin))
    for method in ("beam", "guided"):
        found = hunt(method, model=module, from_game=origin, playouts=150_000)
        assert found.best.score == longest(origin)


def test_a_hunt_resumes_to_the_same_game_and_only_with_the_same_weights(tmp_path):
    module, where = Policy(), {"from_game": after(20), "completing": 0.5, "breeding": 0.1}
    for playouts in (1, 3000, 60_000):
        resumed = hunt("guided", model=module, playouts=playouts, out=tmp_path, **where)
        assert resumed.best.is_over and resumed.runs[0].playouts < playouts + 3000
    whole = hunt("guided", model=module, playouts=60_000, **where)
    assert (resumed.best, resumed.runs[0].playouts) == (whole.best, whole.runs[0].playouts)
    module.layer.bias.data += 1
    with pytest.raises(MorpionError, match="holds a hunt with model"):
        hunt("guided", model=module, playouts=60_000, out=tmp_path, **where)


def test_a_search_leaves_the_readers_module_as_it_was():
    module = nn.Sequential(nn.Flatten(), nn.Dropout(), nn.Linear(94 * 94, 1))
    first, second = (hunt("beam", model=module, playouts=3000).best for _ in range(2))
    assert first == second and module.training


def test_threads_that_share_a_module_never_meet_its_dropout():
    module = nn.Sequential(nn.Flatten(), nn.Linear(94 * 94, 50), nn.Dropout(), nn.Linear(50, 1))
    images = to_images([Game()] * 8)[0]
    with ThreadPoolExecutor(4) as threads:
        outputs = [*threads.map(lambda _: predict(module, images), range(200))]
    assert np.allclose(outputs, predict(module, images), atol=1e-6) and module[2].training


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (nn.Linear(3, 1), r"fails on a float32 tensor of shape \(2, 94, 94\)"),
        (nn.Conv2d(1, 4, 1, stride=3), "with no axis for a channel"),
        (nn.BatchNorm2d(1), "with no axis for a channel"),
        (nn.Flatten(), "finite numbers, one for each image"),
        (
            nn.Unflatten(1, (2, 47)),
            r"policy must have shape \(1, 4, 32, 32\), not \(1, 2, 47, 94\)",
        ),
    ],
)
def test_a_module_that_does_not_fit_gets_one_clear_error(module, message):
    with pytest.raises(MorpionError, match=message):
        hunt("beam", model=module, playouts=100)


def test_the_open_lines_and_their_links_are_those_of_a_plain_search():
    game = after(30, 30)
    image = torch.tensor(to_images([game])[0]).float()
    found, planes = open_lines(image), image_to_planes(image[0].numpy().astype(bool))
    wanted = []
    for (direction, (dx, dy)), y, x in product(enumerate(STEPS), range(2, 30), range(2, 30)):
        cells = [(y + n * dy, x + n * dx) for n in range(-2, 3)]
        empty = {cell for cell in cells if not planes[cell][0]}
        if len(empty) <= 3 and not any(planes[cell][1 + direction] for cell in cells[:4]):
            wanted.append(((y, x, direction), empty, {(direction, cell) for cell in cells[:4]}))
    wanted.sort()
    _, directions, rows, columns = (each.tolist() for each in found.places)
    ours = [(y - 5, x - 5, d) for y, x, d in zip(rows, columns, directions, strict=True)]
    assert ours == [line[0] for line in wanted]
    for column, links in ((1, found.cells), (2, found.segments)):
        shared = [[len(a[column] & b[column]) for a in wanted] for b in wanted]
        assert links.spread(links.gather(torch.eye(len(wanted)))).tolist() == shared
    rows = torch.rand(len(wanted), 1, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(lambda x: found.cells.spread(found.cells.gather(x) ** 2), rows)


def test_a_line_net_takes_a_blank_image_and_half_precision():
    images = np.concatenate([np.zeros((1, 94, 94), bool), to_images([Game()])[0]])
    network = LineNet(8, 2)
    assert not predict(network, images[:1])[0].any()
    with torch.autocast("cpu", torch.bfloat16):
        logits, values = network(torch.tensor(images).float())
    (logits.sum() + values.sum()).backward()
    assert np.allclose(logits.detach(), predict(network, images)[0], atol=0.05)


@pytest.mark.parametrize("kind", [MoveNet, LineNet])
def test_a_position_gets_the_same_answer_in_any_batch_and_however_it_is_turned(kind):
    torch.manual_seed(0)
    network, games = kind(8), [after(moves, moves) for moves in (9, 30, 55)]
    images = to_images(games)[0]
    logits, values = predict(network, images)
    alone = predict(network, images[:1])
    assert np.allclose(logits[:1], alone[0], atol=1e-5) and np.allclose(values[:1], alone[1])
    mirror = {"H": "H", "V": "V", "DP": "DN", "DN": "DP"}
    turn = {"H": "V", "V": "H", "DP": "DN", "DN": "DP"}
    for way in range(8):
        names = [mirror[name] if way >= 4 else name for name in mirror]
        names = [turn[name] if way % 2 else name for name in names]
        turned, same_values = predict(network, orient(images, way))
        expected = orient(logits, way)
        assert np.allclose(turned[:, [list(mirror).index(n) for n in names]], expected, atol=1e-5)
        assert np.allclose(same_values, values, atol=1e-5)


@pytest.mark.parametrize(("kind", "size"), [(MoveNet, [1, 3]), (LineNet, 2)])
def test_a_policy_of_another_size_comes_back_from_its_file_and_searches(tmp_path, kind, size):
    save_network(network := kind(4, size), file := tmp_path / "mine.safetensors")
    assert [*load_network(file).architecture.values()] == [4, size]
    assert play_game(ImagePlayer(file)) == play_game(ModelPlayer(network))
    assert main(f"search --method beam --model {file} --playouts 99 --out {tmp_path}".split()) == 0


def test_the_image_player_is_its_network_in_a_model_player():
    assert play_game(ImagePlayer()) == play_game(ModelPlayer(find_network("image_player")))
    with pytest.raises(MorpionError, match="no image_player network is trained for 4D"):
        play_games(ImagePlayer(), 1, variant="4D")


def test_the_image_player_plays_better_than_exact_look_ahead():
    scores = [game.play_out(ImagePlayer()).score for game in load_test()[:24]]
    assert np.mean(scores) > 80  # Looking four moves ahead averages under 70.
