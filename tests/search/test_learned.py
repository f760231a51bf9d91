"""The completion policy, against a plain version in sets, and the search that uses it."""

import numpy as np
import pytest
from plain_rules import STEPS, PlainGame
from values import untrained

from morpion_lib import Game, MorpionError
from morpion_lib.cli import main
from morpion_lib.search import hunt
from morpion_lib.search.hunts.plan import Budget, make_plan
from morpion_lib.search.population import by_policy
from morpion_lib.search.search_state import COUNTS, Task
from morpion_lib.value import CompletionPolicy, features, save_policy, save_value

WEIGHTS = np.random.default_rng(0).normal(0, 0.5, features.SHAPE)


def bits(flags):
    return sum(flag << place for place, flag in enumerate(flags))


def shifted(dot, direction, steps):
    return dot[0] + steps * STEPS[direction][0], dot[1] + steps * STEPS[direction][1]


def line_of(move):
    return shifted(move[:2], move[2], -move[3]), move[2]


def plain_features(game, parent, demoted, move, stage):
    """Each is (kind, is diagonal, code)."""
    dots, reach = {*game.start, *game.dots}, 3 + (game.variant == "5D")
    drawn, wanted = {*map(line_of, game.history)}, {*map(line_of, parent.history)} - demoted
    both, (first, own) = dots | set(parent.dots), line_of(move)

    def seen(among, dot, direction, last):
        return bits(shifted(dot, direction, step) in among for step in range(-4, last + 1))

    def clashes(lines, dot, direction, step):
        near = range(step - reach, step + reach + 1)
        return any((shifted(dot, direction, each), direction) in lines for each in near)

    rooms = [
        [*(clashes(drawn, first, own, way * step) for step in range(1, 5)), True].index(True)
        for way in (-1, 1)
    ]
    gaps = [
        [*((shifted(first, own, way * step), own) in wanted for step in range(1, 9)), 1].index(1)
        for way in (-1, 1)
    ]
    found = [
        (0, own, rooms[0] << 11 | rooms[1] << 8 | gaps[0] << 4 | gaps[1]),
        (1, own, seen(dots, first, own, 8)),
        (2, own, seen(both, first, own, 8)),
        (5, "H", 2 * stage + (move[:2] in parent.dots)),
    ]
    for other in STEPS.keys() - {own}:
        for kind, among, lines in ((3, dots, drawn), (4, both, drawn | wanted)):
            barred = bits(clashes(lines, move[:2], other, step) for step in range(-4, 1))
            found.append((kind, other, seen(among, move[:2], other, 4) << 5 | barred))
    return [(kind, len(direction) - 1, code) for kind, direction, code in found]


def child_of(parent, playout):
    """The child, the lines demoted, the moves lost, and the gradient of its log-probability."""
    origin, codes = Game(parent.variant), np.array(parent._played, np.int32)
    opening = make_plan("pool", {}, origin, Budget("playouts", 1)).opening
    task = Task(opening, 1, 0, np.array([(playout, 0, 0)], COUNTS)[0], codes.copy())
    gradient = np.zeros(features.SHAPE, np.float32)
    policy = by_policy.Policy(CompletionPolicy("5T", WEIGHTS)._odds(), gradient.ravel())
    work = by_policy.new_workspace(task, policy)
    by_policy.mark(work, codes)
    work.demoted[:] = 0
    score, lost = by_policy.breed(task, work, codes, 1.0)
    demoted = {line_of(origin._decode(code)) for code in work.demoted.tolist() if code}
    return [*map(origin._decode, work.child[:score].tolist())], demoted, lost, gradient


@pytest.mark.parametrize("variant", ["5T", "5D"])
def test_a_child_is_drawn_from_the_plain_policy_and_has_its_gradient(variant):
    parent, expected, chosen = hunt("random", variant=variant, playouts=200).best, [], []
    for playout in range(60):
        child, demoted, lost, gradient = child_of(parent, playout)
        game, choices, plain = Game(variant), 0, np.zeros(features.SHAPE)
        kept = {*map(line_of, parent.history)} - demoted
        for move in child:
            legal = game.legal_moves()
            if kept & {*map(line_of, legal)}:
                assert line_of(move) in kept
            else:
                assert choices or game.score == parent.score - lost
                stage = 16 * min(choices, 7) + min(15, max(0, -((game.score - parent.score) // 4)))
                found = [plain_features(game, parent, demoted, each, stage) for each in legal]
                odds = np.exp([sum(WEIGHTS[each] for each in own) for own in found])
                odds *= [0.001 if line_of(each) in demoted else 1 for each in legal]
                shares, choices = odds / odds.sum(), choices + 1
                for each, own, share in zip(legal, found, shares, strict=True):
                    np.add.at(plain, tuple(zip(*own, strict=True)), (each == move) - share)
                expected.append(shares.max())
                chosen.append(move == legal[shares.argmax()])
            game.play(move)
        assert game.is_over and np.abs(gradient - plain).max() < 1e-4
    spread = np.sqrt(np.sum(np.multiply(expected, np.subtract(1, expected))))
    assert len(chosen) > 200 and abs(sum(chosen) - sum(expected)) < 3 * spread


def test_a_half_turn_gives_each_feature_its_mirror_image():
    def turned(game):
        return Game(moves=[(9 - x, 9 - y, way, 4 - place) for x, y, way, place in game.history])

    def indices(game, parent, move):
        found = plain_features(game, parent, set(), move, 3)
        return np.ravel_multi_index(np.transpose(found), features.SHAPE)

    parent, whole = Game().play_out(seed=1), Game().play_out(seed=2)
    for left in range(whole.score):
        ours = indices(whole.copy().undo(left + 1), parent, whole.history[-1 - left])
        other = turned(whole)
        theirs = indices(other.copy().undo(left + 1), turned(parent), other.history[-1 - left])
        assert sorted(features.mirror_images()[ours]) == sorted(theirs)


@pytest.mark.parametrize("variant", ["5T", "5D"])
def test_slices_make_no_difference_through_beams_and_restarts(variant):
    options = {"model": untrained(variant), "policy": CompletionPolicy(variant, WEIGHTS)}
    plan = make_plan(
        "learned", options | {"width": 3, "patience": 900}, Game(variant), Budget("playouts", 1)
    )
    states = plan.new_state(), plan.new_state()
    for state, step in zip(states, (10**9, 37), strict=True):
        while (done := int(state["counts"][0].playouts)) < 12_000:
            plan.advance(state, 5, min(12_000, done + step), {})
    assert states[0]["seeded"][0] > 0  # A later pool than the first has had its beam.
    assert all(np.array_equal(states[0][name], states[1][name]) for name in states[0])
    plain = PlainGame(variant, Game(variant).start)
    for move in map(
        Game(variant)._decode, states[0]["best"][: states[0]["counts"][0].score].tolist()
    ):
        assert plain.is_legal(move)
        plain.play(move)
    assert not plain.legal_moves()


def test_a_game_stops_at_the_edge_of_the_board():
    corners = [(x + far, y + far) for x, y in Game().start for far in (0, 46)]
    game = hunt("learned", start=corners, playouts=1500, width=2).best
    assert np.ptp(game.dots) == 55 and game.score > 60 and not game.is_over


def test_the_committed_policy_helps_from_the_pipe():
    def scores(policy):
        found = hunt("learned", start="pipe", playouts=10_000, runs=30, width=0, policy=policy)
        return np.mean([run.game.score for run in found.runs])

    assert scores(None) > scores(CompletionPolicy()) + 2


def test_the_command_takes_files(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save_policy(CompletionPolicy("5D"), "policy")
    save_value(untrained("5D"), "value")
    command = "search --method beam --playouts 1 --out a"
    assert main(command.split()) == 0
    command = "search --method learned --playouts 9 --out b --policy policy"
    assert main(f"{command} --variant 5D --model value".split()) == 0
    assert main(f"{command} --out c".split()) != 0
    assert "policy: the policy is trained for 5D, but the variant is 5T" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variant": "5D"}, "no completion model is trained for 5D: `morpion run 14"),
        ({"variant": "4T"}, "no value is trained for 4T"),
        ({"policy": 3}, "policy must be a CompletionPolicy or its file"),
        ({"policy": "absent"}, "absent: No such file"),
        ({"width": 5000}, "width must be 4,096 or less"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(MorpionError, match=message):
        hunt("learned", playouts=1, **options)


@pytest.mark.parametrize("weights", [np.zeros(3), WEIGHTS * np.nan, WEIGHTS * 100])
def test_bad_weights_are_refused(weights):
    with pytest.raises(MorpionError, match="weights are not"):
        CompletionPolicy("5T", weights)
