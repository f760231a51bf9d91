"""A reader's heuristic, against the plain rules and plain versions of the searches."""

import importlib
import math
import sys
from collections import defaultdict
from contextlib import suppress
from itertools import accumulate

import numpy as np
import pytest
from plain_rules import STEPS, PlainGame
from plain_search import PlainSearch, Spent

from morpion_lib import Game, HeuristicPlayer, MorpionError, WeightedPlayer, play_game, play_games
from morpion_lib.search import hunt

AROUND = [(1, 0), (0, 1), (-1, 0), (0, -1)]
random = np.random.random
TABLE, WEIGHT = [1, 2, 3], 1


def leaves_moves(position, move):
    return position.moves_after(move)


def dots_around(position, x, y):
    return sum(position.has_dot(x + dx, y + dy) for dx, dy in AROUND)


def mixed(position, move):
    """It uses the whole view, a helper, a list and a generator."""
    last = position.legal_move(-1)
    free = position.can_draw(move.x, move.y, move.dy, -move.dx)
    own = move.position * move.dx + position.score % 3 * move.dy + (last.x == move.x)
    return dots_around(position, move.x, move.y) + 0.3 * free + own / position.legal_count


def plain_mixed(game, move):
    dots, moves, (dx, dy) = set(game.dots), game.legal_moves(), STEPS[move.direction]
    plain = PlainGame(game.variant, game.start)
    for each in game.history:
        plain.play(each)
    across = {(move.x + step * dy, move.y - step * dx) for step in range(plain.length)}
    free = not any({*segment} <= across for segment in plain.segments)
    own = move.position * dx + game.score % 3 * dy + (moves[-1].x == move.x)
    return sum((move.x + u, move.y + v) in dots for u, v in AROUND) + 0.3 * free + own / len(moves)


def biases(game, moves, beta):
    return [math.exp(beta * len(game.copy().play(move).legal_moves())) for move in moves]


def drawn(moves, odds, uniform):
    running = list(accumulate(odds))
    return moves[sum(total <= uniform * running[-1] for total in running)]


@pytest.mark.parametrize(("variant", "beta"), [("5T", 10), ("5D", -0.5), ("4T", 1e308)])
def test_weighted_play_as_a_heuristic_gives_the_same_games(variant, beta):
    ours, theirs = HeuristicPlayer(leaves_moves, beta), WeightedPlayer(beta)
    assert np.array_equal(*(play_games(each, 300, variant=variant) for each in (ours, theirs)))
    assert play_game(ours, 7, variant=variant) == play_game(theirs, 7, variant=variant)


@pytest.mark.parametrize("variant", ["5T", "4T"])
def test_the_view_shows_the_plain_game(variant):
    game = Game(variant, [(x - 40, y + 7) for x, y in Game(variant).start]).play_out(seed=1)
    game.undo(game.score - 5)
    for move in game.copy().play_out(HeuristicPlayer(mixed, 1e9)).history[5:]:
        best = max(plain_mixed(game, each) for each in game.legal_moves())
        assert plain_mixed(game, move) == pytest.approx(best)
        game.play(move)
    assert game.is_over


def test_nmcs_plays_out_by_the_heuristic():
    class Weighted(PlainSearch):
        def playout(self, game, _choose, first_turn):
            def choose(game, moves, uniform):
                return drawn(moves, biases(game, moves, 0.7), uniform)

            return super().playout(game, choose, first_turn)

    origin, plain = Game("5D").play_out(WeightedPlayer(), 1).undo(25), Weighted(3, 60)
    with suppress(Spent):
        while True:
            plain.nmcs(1, origin, origin.score)
    settings = {"from_game": origin, "playouts": 60, "seed": 3}
    (run,) = hunt("nmcs", level=1, heuristic=leaves_moves, beta=0.7, **settings).runs
    assert run.game == plain.best and [step[::2] for step in run.improvements] == plain.improvements


def test_nrpa_with_a_bias_is_the_plain_generalised_nrpa():
    def odds(game, moves):
        own = [math.exp(weights[tuple(game.line(move))]) for move in moves]
        return np.multiply(own, biases(game, moves, 0.4))

    origin, plain = Game().play_out(WeightedPlayer(), 1).undo(45), PlainSearch(3, 40)
    weights, best = defaultdict(float), origin
    for _ in range(40):
        found = plain.playout(
            origin, lambda g, moves, u: drawn(moves, odds(g, moves), u), origin.score
        )
        best, game, adapted = (
            max(found, best, key=lambda each: each.score),
            origin.copy(),
            weights.copy(),
        )
        for played in best.history[origin.score :]:
            each = odds(game, moves := game.legal_moves())
            for move, probability in zip(moves, each / each.sum(), strict=True):
                adapted[tuple(game.line(move))] += (move == played) - probability
            game.play(played)
        weights = adapted
    (run,) = hunt(
        "nrpa", heuristic=leaves_moves, beta=0.4, from_game=origin, playouts=40, seed=3
    ).runs
    assert run.game == plain.best and [step[::2] for step in run.improvements] == plain.improvements
    assert plain.improvements[-1][1] > 5


def test_the_pool_and_a_beam_follow_the_heuristic():
    first_games = [
        hunt("pool", heuristic=leaves_moves, beta=1e6, playouts=1).best,
        hunt("beam", heuristic=leaves_moves, noise=0, playouts=1).best,
    ]
    for found in first_games:
        game = Game()
        for move in found.history:
            most = max(len(game.copy().play(each).legal_moves()) for each in game.legal_moves())
            assert len(game.play(move).legal_moves()) == most
    for method, first in zip(("pool", "beam"), first_games, strict=True):
        assert hunt(method, heuristic=leaves_moves, playouts=20_000).best.score > first.score


@pytest.mark.parametrize("method", ["pool", "beam", "nrpa", "nmcs"])
def test_a_hunt_resumes_with_its_heuristic_and_no_other(tmp_path, method):
    for playouts in (100, 900):
        staged = hunt(method, heuristic=mixed, playouts=playouts, out=tmp_path)
    assert staged.best == hunt(method, heuristic=mixed, playouts=900).best
    with pytest.raises(MorpionError, match="holds a hunt with heuristic"):
        hunt(method, heuristic=leaves_moves, playouts=900, out=tmp_path)
    with pytest.raises(MorpionError, match="holds a hunt with"):
        hunt(method, playouts=900, out=tmp_path)


def test_a_changed_value_is_compiled_in(monkeypatch):
    player = HeuristicPlayer(lambda position, move: WEIGHT * position.moves_after(move), 1)
    monkeypatch.setitem(globals(), "WEIGHT", -1)
    assert np.array_equal(play_games(player, 50), play_games(WeightedPlayer(-1), 50))


def misspelt(position, move):
    near = position.has_dot(move.x, move.y)
    return near + position.neighbours


def uses_python(position, move):
    return len(Game().legal_moves())


def calls_a_bad_helper(position, move):
    return uses_python(position, move)


def forgets_to_return(position, move):
    position.has_dot(0, 0)


@pytest.mark.parametrize(
    ("heuristic", "message"),
    [
        (misspelt, r"line \d+, `return near \+ position.neighbours`: there is no 'neighbours'"),
        (uses_python, r"line \d+, `return len\(Game.*Untyped global name 'Game'"),
        (calls_a_bad_helper, r"line \d+, `return len\(Game"),
        (
            lambda position, move: position.has_dot("a", 1),
            r"line \d+, `lambda position, move: pos",
        ),
        (forgets_to_return, r"`def forgets_to_return.*must always return one number"),
        (lambda game: 1, r"a function of \(position, move\)"),
    ],
)
def test_what_cannot_be_compiled_gets_one_short_line(heuristic, message):
    with pytest.raises(MorpionError, match=message) as refused:
        HeuristicPlayer(heuristic)
    assert "\n" not in str(refused.value) and len(str(refused.value)) < 350


def faulty(position, move):
    if position.score == 3:
        return TABLE[10**9 * position.score]
    if position.score == 4:
        return position.legal_move(-position.legal_count - 1).x
    if position.score == 5:
        return 1 / (position.score - 5)
    if position.score == 6:
        return math.nan
    return position.has_dot(10**12, -(10**12)) + position.can_draw(-(10**12), 99, 1, -1)


@pytest.mark.parametrize(
    ("score", "message"),
    [
        (0, r"after 3 moves: line \d+, `return TABLE.*IndexError"),
        (4, r"after 4 moves: line \d+, `return position.legal_move.*IndexError"),
        (5, "after 5 moves: .*ZeroDivisionError"),
        (6, "after 6 moves: it returned nan"),
    ],
)
def test_a_wrong_index_is_an_error_and_no_crash(score, message):
    game = Game().play_out(seed=1)
    game.undo(game.score - score)
    with pytest.raises(MorpionError, match=message):
        play_games(HeuristicPlayer(faulty), 100, from_game=game)
    for method in ("pool", "nrpa", "beam"):
        with pytest.raises(MorpionError, match=message):
            hunt(method, heuristic=faulty, from_game=game, playouts=100)
    assert play_games(HeuristicPlayer(faulty), 3, from_game=game.play_out().undo(9)).all()


def near_segments(position, move):
    """It differs for nearly every set of segments round the move's dot."""
    total = 0.0
    for index, (dx, dy) in enumerate([(1, 0), (0, -1), (-1, 1), (1, 1)]):
        for along in range(-5, 5):
            drawn = position.has_segment(move.x + along * dx, move.y + along * dy, dx, dy)
            total += drawn * math.sin(1 + 10 * index + along)
    return total + move.position / 1000


def plain_near_segments(plain, move):
    total, segments = 0.0, {frozenset(each) for each in plain.segments}
    for index, (dx, dy) in enumerate([(1, 0), (0, -1), (-1, 1), (1, 1)]):
        for along in range(-5, 5):
            ends = {(move.x + n * dx, move.y + n * dy) for n in (along, along + 1)}
            total += (ends in segments) * math.sin(1 + 10 * index + along)
    return total + move.position / 1000


@pytest.mark.parametrize("variant", ["5T", "5D", "4T"])
@pytest.mark.parametrize("method", ["player", "pool", "nrpa", "nmcs", "beam"])
def test_the_view_shows_the_segments_that_are_drawn(variant, method):
    game = Game(variant).play_out(seed=1)
    game.undo(game.score - 5)
    if method == "player":
        found = game.copy().play_out(HeuristicPlayer(near_segments, 1e9))
    else:
        greedy = {"noise": 0} if method == "beam" else {"beta": 1e9}
        found = hunt(method, heuristic=near_segments, from_game=game, playouts=1, **greedy).best
    plain, game = PlainGame(variant, game.start), Game(variant)
    for move in found.history[:-3]:  # A beam puts off the move that ends the game.
        if game.score >= 8:  # NMCS begins with a move for each level.
            best = max(plain_near_segments(plain, each) for each in game.legal_moves())
            assert plain_near_segments(plain, move) == pytest.approx(best)
        plain.play(move)
        game.play(move)
    assert game.score > 12


@pytest.mark.parametrize(
    ("heuristic", "scores"),
    [
        (lambda position, move: 2 ** -(move.position + 1), r"0\.\d+ in Python and 0\.0 compiled"),
        (
            lambda position, move: random() / 999 + 2 ** -(move.position + 1),
            r"0\.\d+ in Python and \S+ compiled",
        ),
        (lambda position, move: (TABLE + TABLE)[1], r"2 in Python and 4\.0 compiled"),
        (lambda position, move: 3 ** (position.score + 35) % 7, r"\d in Python and \d\.0 compiled"),
    ],
)
def test_a_heuristic_that_would_mean_something_else_is_refused(heuristic, scores):
    with pytest.raises(MorpionError, match=rf"after \d+ moves, Move\(x=.*\) scores {scores}"):
        HeuristicPlayer(heuristic)


def test_a_heuristic_may_draw_random_numbers():
    noisy = HeuristicPlayer(lambda position, move: random() < 0.1)
    assert play_games(noisy, 3).min() >= 20


def dots_on_board(position, left):
    total = 0
    for cell in range(10_000):
        total += position.has_dot(left + cell % 100, cell // 100)
    return total


def endless_late(position, move):
    x = move.x
    while position.score > 3 and dots_on_board(position, x % 2):
        x += 1
    return x


def test_an_endless_loop_is_stopped_and_named(monkeypatch):
    monkeypatch.setattr("morpion_lib.heuristics.rewriting.SECONDS", 0.3)
    with pytest.raises(MorpionError, match=r"after 4 moves: line \d+, `while .*had not ended"):
        play_games(HeuristicPlayer(endless_late), 10)


def test_an_edited_helper_counts_once_it_is_reloaded(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    text = (
        "def leaves(position, move):\n    return sum(1 * position.moves_after(move) for _ in 'a')"
    )
    (tmp_path / "my_rules.py").write_text(text)
    rules = importlib.import_module("my_rules")
    player = HeuristicPlayer(lambda position, move: rules.leaves(position, move), 1)
    (tmp_path / "my_rules.py").write_text(text.replace("1 *", "-1 *"))
    assert np.array_equal(play_games(player, 50), play_games(WeightedPlayer(1), 50))
    importlib.reload(rules)
    assert np.array_equal(play_games(player, 50), play_games(WeightedPlayer(-1), 50))
