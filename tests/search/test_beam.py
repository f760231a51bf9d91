"""The searches that use a value, against a plain beam and exhaustive search."""

import numpy as np
import pytest
from plain_search import longest
from values import untrained

from morpion_lib import Game, MorpionError
from morpion_lib.core.rules import VARIANTS
from morpion_lib.search import beam, beams, hunt
from morpion_lib.search.hunts.plan import Budget, make_plan
from morpion_lib.search.population import presets
from morpion_lib.search.search_state import COUNTS, Task
from morpion_lib.value import find_value


def plain_beam(model, origin, width, detour):
    """Each level, as the estimates of its positions by their dots."""
    level, levels = [origin], []
    while level:
        children = []
        for game in level:
            after = {move: game.copy().play(move) for move in game.legal_moves()}
            merits = dict(zip(after, model.estimates(game), strict=True))
            merits = {move: merit for move, merit in merits.items() if not after[move].is_over}
            for _ in range(min(4, len(merits))):
                best = max(merits, key=merits.get)
                children.append((merits.pop(best), after[best]))
                for move in set(merits) & set(after[best].legal_moves()):
                    merits[move] -= detour
        different = {}
        for _, game in sorted(children, key=lambda child: -child[0]):
            different.setdefault(frozenset(game.dots), game)
        level = list(different.values())[:width]
        levels.append({frozenset(game.dots) for game in level})
    return levels[:-1]


@pytest.mark.parametrize(("variant", "width", "detour"), [("5T", 6, 3.0), ("4D", 15, 0.25)])
@pytest.mark.parametrize("kept", [0, 5])
def test_a_beam_keeps_the_positions_of_the_plain_version(variant, width, detour, kept):
    model, whole = untrained(variant), Game(variant).play_out(seed=6)
    first, origin = (whole.copy().undo(whole.score - moves) for moves in (12 + kept, 12))
    state, counts, levels = beam.new_beam(), np.array([(0, 1, 0)], COUNTS)[0], []
    task, arguments = (
        Task(origin._opening(), 0, 0, counts, np.zeros(9, np.int32)),
        (model._weights, state),
    )
    beams.begin_after(task, *arguments, np.array(first._played[12:], np.int32))
    settings = *arguments, beam.Settings(width, detour, 0.0)
    while not len(found := beam.deepen(task._replace(until=int(counts.playouts) + 1), *settings)):
        depth, size = state.stage.depth, state.stage.width
        paths = state.paths[depth % 2, : size * depth].reshape(size, depth).tolist()
        levels.append(
            {frozenset([*origin.dots, *(origin._decode(c)[:2] for c in p)]) for p in paths}
        )
    assert levels == plain_beam(model, first, width, detour) and len(levels) >= 5
    assert len(found) == kept + len(levels) + 1


def test_the_first_beam_without_noise_is_greedy_play():
    origin = Game().play_out(seed=1)
    origin.undo(origin.score - 9)
    found = hunt("beam", noise=0, playouts=1, from_game=origin).best
    value = find_value()
    while moves := origin.legal_moves():
        origin.play(moves[value.estimates(origin, optimistic=True).argmax()])
    assert found.score == origin.score


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("method", ["beam", "guided"])
def test_an_ending_is_solved_exactly_whatever_the_value(method, variant):
    origin = Game(variant).play_out(seed=4).undo(8)
    found = hunt(method, model=untrained(variant), from_game=origin, playouts=20_000)
    assert found.best.score == longest(origin)


@pytest.mark.parametrize(
    ("method", "options"),
    [("beam", {}), ("guided", {}), ("guided", {"completing": 0.7, "breeding": 0.5})],
)
def test_slices_make_no_difference(method, options):
    plan, states = make_plan(method, options, Game(), Budget("playouts", 1)), []
    for step in (10**9, 37):
        states.append(state := plan.new_state())
        while (done := int(state["counts"][0].playouts)) < 30_000:
            plan.advance(state, 5, min(30_000, done + step), {})
    assert all(np.array_equal(states[0][name], states[1][name]) for name in states[0])


@pytest.mark.parametrize("method", ["beam", "guided"])
def test_a_time_budget_is_used_up_and_its_game_comes_again_by_playouts(method):
    (run,) = hunt(method, start="pipe", seconds=0.2).runs
    solver = run.game.metadata["solver"]
    assert run.seconds >= 0.2 and f"model={find_value().fingerprint}" in solver["method"]
    assert hunt(method, start="pipe", playouts=solver["nodes_explored"]).best == run.game


def test_the_value_helps_the_pool_from_random_openings():
    leads = []
    for seed in range(10):
        game = Game().play_out(seed=seed)
        game.undo(game.score - 8)
        ours, theirs = (hunt(name, from_game=game, playouts=30_000) for name in ("guided", "pool"))
        leads.append(ours.best.score - theirs.best.score)
    assert np.mean(leads) > 10


def test_a_hunt_does_not_resume_with_another_model(tmp_path):
    hunt("beam", playouts=10, out=tmp_path)
    with pytest.raises(MorpionError, match="holds a hunt with model"):
        hunt("beam", playouts=10, out=tmp_path, model=untrained("5T"))


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("beam", {"model": 3}, "model must be a ValueModel or its file"),
        ("beam", {"noise": -1}, "noise must be from 0"),
        ("guided", {"completing": 2}, "completing must be from 0 to 1"),
        ("pool", {"model": "value"}, "pool has no option 'model'"),
    ],
)
def test_bad_options(method, options, message):
    with pytest.raises(MorpionError, match=message):
        hunt(method, playouts=1, **options)


def test_guided_runs_no_more_beams_once_its_pool_has_restarted(monkeypatch):
    monkeypatch.setattr(presets, "PATIENCE", 20_000)
    plan = make_plan("guided", {"model": untrained("4D")}, Game("4D"), Budget("playouts", 1))
    state, seen = plan.new_state(), []
    for until in range(20_000, 600_000, 20_000):
        while state["counts"][0].playouts < until:
            plan.advance(state, 0, until, {})
        seen.append((state["clock"][0].started_at > 0, state["stage"][0].beams))
    after = [rounds for restarted, rounds in seen if restarted]
    assert len(after) > 10 and set(after) == {after[0]} and after[0] > seen[0][1]
