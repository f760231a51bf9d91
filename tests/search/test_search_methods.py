"""The methods, against plain versions, exhaustive search and published means."""

import random
from contextlib import suppress

import numpy as np
import pytest
from numba import njit
from plain_rules import PlainGame
from plain_search import PlainSearch, Spent, longest, no_weights
from values import untrained

from morpion_lib import Game, RandomPlayer, WeightedPlayer, play_game, play_games
from morpion_lib.core import engine
from morpion_lib.core.playouts import _counts_in_a_crowd
from morpion_lib.core.rules import VARIANTS
from morpion_lib.heuristics.scoring import NO_SCORER
from morpion_lib.search import hunt, nested_search, nrpa
from morpion_lib.search.hunts.plan import Budget, make_plan
from morpion_lib.search.methods import METHODS
from morpion_lib.search.population import by_chance, pool, replay
from morpion_lib.search.population.loop import Window
from morpion_lib.search.search_state import draw, seed_rng

FOR_ANY_VARIANT = [name for name in METHODS if name not in ("learned", "symmetric")]


def only_run(method, **settings):
    if method in ("beam", "guided"):
        settings["model"] = untrained(settings["variant"])
    (run,) = hunt(method, progress=False, **settings).runs
    return run


def after(state, plan, playouts, step=10**9, key=5):
    while (done := int(state["counts"][0].playouts)) < playouts:
        plan.advance(state, key, min(playouts, done + step), {})
    return state


def state_after(method, playouts, step=10**9, game=None, **options):
    plan = make_plan(method, options, game or Game(), Budget("playouts", playouts))
    return after(plan.new_state(), plan, playouts, step)


def replayed(origin, codes):
    game = origin.copy()
    for code in codes:
        game.play(game._decode(int(code)))
    return game


def nearly_over(variant, moves_left, seed=1):
    return Game(variant).play_out(WeightedPlayer(), seed).undo(moves_left)


@pytest.mark.parametrize(
    ("method", "level", "origin", "playouts"),
    [
        ("nmcs", 1, Game("5T"), 1000),
        ("nmcs", 2, nearly_over("5D", 14), 1500),
        ("nmcs", 3, nearly_over("4D", 6), 1500),
        ("nrpa", 1, Game("4T"), 130),
        ("nrpa", 2, Game("5T"), 230),
    ],
)
def test_nested_searches_play_the_games_of_the_plain_versions(method, level, origin, playouts):
    plain = PlainSearch(3, playouts)
    with suppress(Spent):
        while method == "nmcs":
            plain.nmcs(level, origin, origin.score)
        while method == "nrpa":
            plain.nrpa(level, origin, no_weights())
    run = only_run(method, level=level, from_game=origin, playouts=playouts, seed=3)
    assert [(step.score, step.playouts) for step in run.improvements] == plain.improvements
    assert run.game == plain.best and run.playouts == playouts


def test_nrpa_learns_the_plain_weights_at_its_third_level():
    origin, learned = nearly_over("5T", 7), {}

    class Watched(PlainSearch):
        def nrpa(self, level, origin, weights):
            learned[level] = weights
            return super().nrpa(level, origin, weights)

    with suppress(Spent):
        Watched(0, 10_250).nrpa(3, origin, no_weights())
    plan = make_plan("nrpa", {"level": 3}, origin, Budget("playouts", 1))
    odds = after(plan.new_state(), plan, 10_250, key=engine.random_key(0))["odds"]
    for level in range(3):
        theirs = sorted(weight for weight in learned[level].values() if abs(weight) > 1e-4)
        ours = np.sort(np.log(odds[level]))
        assert theirs and ours[np.abs(ours) > 1e-4] == pytest.approx(theirs, abs=1e-5)


@pytest.mark.parametrize("x", [0, 1e-9, 0.3, 1, 5, 20, 3000])
def test_decay_is_the_exponential(x):
    assert nrpa._decay(float(x)) == pytest.approx(np.exp(-x), rel=1e-7, abs=1e-12)


def test_nmcs_has_the_published_mean():
    """PyMorpionSolitaire's sample at level 1 has a mean of 84, to within a point."""
    scores = [nested_search("nmcs", 1, seed=seed).score for seed in range(200)]
    assert abs(np.mean(scores) - 84) < 1 + 3 * np.std(scores) / len(scores) ** 0.5


@pytest.mark.parametrize(
    ("method", "player"), [("random", RandomPlayer()), ("weighted", WeightedPlayer())]
)
def test_the_baselines_keep_the_best_of_their_games(method, player):
    scores = play_games(player, 3000, seed=2)
    assert only_run(method, playouts=3000, seed=2).game == play_game(
        player, scores.argmax(), seed=2
    )


@pytest.mark.parametrize("method", ["pool", "nrpa", "nmcs"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_an_ending_is_solved_exactly(method, variant):
    origin = Game(variant).play_out(seed=4).undo(8)
    assert only_run(method, from_game=origin, playouts=20_000).game.score == longest(origin)


@pytest.mark.parametrize(("variant", "record"), [("4D", 35), ("4T", 62)])
@pytest.mark.parametrize("method", ["pool", "repair", "redraw"])
def test_the_pool_reaches_the_records_with_lines_of_four(method, variant, record):
    assert only_run(method, variant=variant, playouts=3_000_000, goal=record).game.score == record


@pytest.mark.parametrize("method", FOR_ANY_VARIANT)
@pytest.mark.parametrize(
    ("variant", "start"), [("5T", "pipe"), ("5D", "cross"), ("4D", "pipe"), ("4T", "cross")]
)
def test_games_are_legal_and_finished(method, variant, start):
    game = only_run(method, variant=variant, start=start, playouts=300).game
    plain = PlainGame(variant, game.start)
    for move in game.history:
        assert plain.is_legal(move)
        plain.play(move)
    assert not plain.legal_moves()


@pytest.mark.parametrize("method", FOR_ANY_VARIANT)
def test_a_game_that_outgrows_the_board_stops_at_its_edge(method):
    game = only_run(
        method, variant="4T", start="pipe", playouts=2 if method == "weighted" else 150
    ).game
    assert game.score > 500 and game.legal_moves()
    assert not any(engine.on_board(code) for code in game._legal)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("pool", {}),
        ("pool", {"patience": 1500}),
        ("repair", {"patience": 700}),
        ("nrpa", {"level": 2}),
        ("nmcs", {"level": 2}),
        ("random", {}),
    ],
)
def test_slices_make_no_difference(method, options):
    whole, sliced = (state_after(method, 12_000, step, **options) for step in (10**9, 7))
    assert all(np.array_equal(whole[name], sliced[name]) for name in whole)


@pytest.mark.parametrize("variant", VARIANTS)
def test_moves_are_found_from_the_board_alone(variant):
    rng = random.Random(0)
    scattered = [(x, y) for x in range(56) for y in range(56) if rng.random() < 0.5]
    for game in (Game(variant), Game(variant, scattered)):
        moves, spare = np.empty(engine.MAX_MOVES, np.int32), np.empty(engine.BLOCKED, np.int64)
        for _ in range(20):
            count = engine.find_moves(game._board, moves, spare, int(variant[0]))
            assert sorted(moves[:count]) == sorted(game._legal)
            inside = [code for code in game._legal if engine.on_board(code)]
            count = engine.find_moves(
                engine.fence(game._opening())[0], moves, spare, int(variant[0])
            )
            assert sorted(moves[:count]) == sorted(inside)
            if inside:
                game._advance(rng.choice(inside))


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_child_always_takes_a_line_of_the_highest_rank(variant):
    rng, origin, differed = random.Random(1), Game(variant), 0
    for seed in range(25):
        parent = np.array(origin.copy().play_out(WeightedPlayer(), seed)._played, np.int32)
        workspace = replay.new_workspace(NO_SCORER)
        replay.rank_parent(workspace, parent)
        workspace.ranks[parent[rng.sample(range(len(parent)), 2)] & engine.LINE_MASK] = 0
        score = replay.replay(origin._opening(), workspace, parent, 2, rng.getrandbits(62) | 1)
        game = origin.copy()
        for code in workspace.child[:score].tolist():
            ranks = workspace.ranks[game._legal & engine.LINE_MASK]
            assert workspace.ranks[code & engine.LINE_MASK] == ranks.max()
            game.play(game._decode(code))
        assert game.is_over
        differed += set(game._played) != set(parent)
    assert differed > 10


def stored(state):
    """The games in a pool, by score."""
    top = state["clock"][0].top
    return {
        score: state["games"][bucket, : state["sizes"][bucket] * score].reshape(-1, score)
        for score in range(top, max(0, top - pool.BUCKETS), -1)
        for bucket in [score % pool.BUCKETS]
    }


def test_the_pool_holds_finished_games_with_different_dots():
    games = stored(state_after("pool", 60_000))
    assert max(map(len, games.values())) == by_chance.BUCKET_GAMES
    for bucket in games.values():
        assert len({frozenset(game >> 14) for game in bucket}) == len(bucket)
        assert all(replayed(Game(), game).is_over for game in bucket[::50])


def test_the_archive_rests_while_the_window_is_narrow_and_returns_when_it_reopens():
    plan = make_plan("pool", {}, Game("4T"), Budget("playouts", 1))
    state = after(plan.new_state(), plan, 10 * Window().playouts - 5000)
    top = state["clock"][0].top
    archive = top - Window().narrowest - 2
    pruned = stored(state)[archive].copy()
    after(state, plan, 10 * Window().playouts)
    assert len(pruned) and np.array_equal(stored(state)[archive], pruned)
    after(state, plan, 10 * Window().playouts + 5000)
    assert state["clock"][0].top == top and not np.array_equal(stored(state)[archive], pruned)


def test_a_stuck_pool_starts_again_and_the_best_game_stays():
    plan, tops = make_plan("pool", {"patience": 500}, Game(), Budget("playouts", 1)), []
    state = plan.new_state()
    for playouts in range(100, 20_000, 100):
        tops.append(after(state, plan, playouts)["clock"][0].top)
    assert min(np.diff(tops)) < 0 and state["counts"][0].score >= max(tops)


def test_drawn_numbers_wrap_round_as_plain_integers_do():
    """With both calls inlined, a compiler that rules out overflow once made them all the same."""

    @njit(forceinline=True)
    def first_draw(rng, playout):
        seed_rng(rng, 5, playout, 0)
        return draw(rng, 1000)

    for playout in range(20):
        seed = int(engine.random_bits(5, playout, 0)) << 31 ^ int(engine.random_bits(5, playout, 1))
        state = (seed * 6364136223846793005 + 1442695040888963407) % 2**64
        assert first_draw(np.zeros(1, np.int64), playout) == (state >> 32) * 1000 >> 32


DENSE = [(x, y) for x in range(30) for y in range(30) if (x + 2 * y) % 5]


@pytest.mark.parametrize("variant", ["5T", "5D", "4T"])
def test_counting_in_a_crowd_of_moves(variant):
    game, rng = Game(variant, DENSE), np.random.default_rng(0)
    for _ in range(20):
        game.play(game.legal_moves()[rng.integers(100)])
    board, moves, _, _, length, reach = game._opening()
    _counts_in_a_crowd(board, moves, length, reach, counts := np.empty(len(moves)))
    assert counts.tolist() == [len(game.copy().play(each)._legal) for each in game.legal_moves()]


@pytest.mark.parametrize("method", ["beam", "guided"])
def test_on_a_dense_start_the_first_beam_gives_way_to_the_budget(method):
    best, (run,) = hunt(method, start=DENSE, playouts=1)
    assert best.is_over and run.playouts < best.score  # A whole beam would make one a move.
