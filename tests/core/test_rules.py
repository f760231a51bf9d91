import copy
import itertools
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_rules import CROSS, PIPE, SMALL_CROSS, STEPS, PlainGame

from morpion_lib import (
    Game,
    IllegalMoveError,
    MorpionError,
    Move,
    OffBoardError,
    RandomPlayer,
    WeightedPlayer,
    play_game,
    play_games,
)

VARIANTS = ["5T", "5D", "4T", "4D"]
# As wide as the board: every legal move adds a dot just beyond its left or right edge.
AT_THE_EDGES = [(x, 0) for x in (0, 1, 2, 3, 52, 53, 54, 55)]


def follow(game, plain, choose, limit=None):
    """Play both games alike, comparing the whole list of legal moves at every turn."""
    while True:
        moves = sorted(game.legal_moves())
        assert moves == plain.legal_moves()
        if not moves or game.score == limit:
            return
        move = choose(moves)
        game.play(move)
        plain.play(move)


@pytest.mark.parametrize("start", ["cross", "pipe"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_engine_agrees_with_the_plain_rules(variant, start):
    dots = PIPE if start == "pipe" else CROSS if variant[0] == "5" else SMALL_CROSS
    for seed in range(4):
        game = Game(variant, start)
        assert set(game.start) == dots
        # With lines of four, a game from the pipe can outgrow the board.
        limit = 50 if (variant[0], start) == ("4", "pipe") else None
        follow(game, PlainGame(variant, dots), random.Random(seed).choice, limit)


@settings(max_examples=30)
@given(st.sampled_from(VARIANTS), st.integers(-500, 500), st.floats(0.3, 0.9), st.integers(0, 999))
def test_engine_agrees_on_any_start(variant, shift, density, seed):
    rng = random.Random(seed)
    cells = itertools.product(range(shift, shift + 7), range(8))
    dots = [(shift, 0), *(cell for cell in cells if rng.random() < density)]
    follow(Game(variant, dots), PlainGame(variant, dots), rng.choice, limit=25)


@pytest.mark.parametrize("variant", VARIANTS)
def test_nothing_wraps_round_in_the_corners_of_the_board(variant):
    rng, edge = random.Random(1), [*range(6), *range(50, 56)]
    dots = [(0, 0), (55, 55), *(d for d in itertools.product(edge, edge) if rng.random() < 0.7)]

    def inside(moves):
        return rng.choice([move for move in moves if 0 <= min(move[:2]) <= max(move[:2]) < 56])

    follow(Game(variant, dots), PlainGame(variant, dots), inside, limit=20)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("player", [RandomPlayer(), WeightedPlayer(2)])
def test_compiled_games_are_legal_and_finished(player, variant):
    for index, score in enumerate(play_games(player, 5, variant=variant, seed=3)):
        game = play_game(player, index, variant=variant, seed=3)
        plain = PlainGame(variant, game.start)
        for move in game.history:
            assert plain.is_legal(move)
            plain.play(move)
        assert (game.score, plain.legal_moves()) == (score, [])


@pytest.mark.parametrize(
    ("variant", "start", "moves"), [("5T", "cross", 28), ("5D", "pipe", 24), ("4T", "cross", 40)]
)
def test_published_numbers_of_first_moves(variant, start, moves):
    assert len(Game(variant, start).legal_moves()) == moves


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_other_move_is_refused_and_changes_nothing(variant):
    game = Game(variant).play_out(seed=1).undo(6)
    before, legal, span = game.copy(), game.legal_moves(), range(-3, 13)
    for move in itertools.product(span, span, STEPS, range(int(variant[0]))):
        if move not in legal:
            with pytest.raises(IllegalMoveError):
                game.play(move)
    assert game == before and game.legal_moves() == legal


@pytest.mark.parametrize(
    ("variant", "move", "why"),
    [
        ("5T", (3, 3, "H", 3), "a dot there already"),
        ("5T", (4, 4, "H", 2), r"no dot at \(2, 4\)"),
        ("5T", (-1, 3, "H", 0), "shares a segment with that of move 1"),
        ("5T", (10**30, 3, "H", 0), "no dot at"),
        ("5T", (5, 3, "X", 0), "direction must be"),
        ("5T", (5, 3, "H", 5), "4 or less"),
        ("5T", (5.5, 3, "H", 1), "x must be a whole number"),
        ("5T", None, "expected"),
        ("5D", (5, 3, "H", 1), "touches that of move 1 end to end"),
    ],
)
def test_an_illegal_move_says_why(variant, move, why):
    with pytest.raises(IllegalMoveError, match=f"move 2 .*{why}"):
        Game(variant, moves=[Move(4, 3, "H", 4)]).play(move)


def test_undo_retraces_the_game_and_copies_are_independent():
    game, seen = Game(), []
    while not game.is_over:
        seen.append((game.history, game.legal_moves(), game.dots))
        game.play(game.legal_moves()[-1])
    twins = [game.copy(), copy.copy(game), copy.deepcopy(game)]
    for state in reversed(seen):
        game.undo()
        assert (game.history, game.legal_moves(), game.dots) == state
    assert [twin.score for twin in twins] == [len(seen)] * 3
    for count in (1, -1):
        with pytest.raises(MorpionError, match="undo"):
            game.undo(count)


def test_a_game_that_would_leave_the_board_is_refused():
    game = Game(start=AT_THE_EDGES)
    with pytest.raises(OffBoardError, match=r"move 1 .* would leave the board"):
        game.play(Move(-1, 0, "H", 0))
    assert game.score == 0
    for player in (RandomPlayer(), WeightedPlayer(), lambda game: min(game.legal_moves())):
        with pytest.raises(OffBoardError):
            play_games(player, 50, start=AT_THE_EDGES)
    with pytest.raises(OffBoardError, match=r"game \d+ would leave the board"):
        play_games(RandomPlayer(), 50, variant="4T", start="pipe")
    with pytest.raises(MorpionError, match="spans 57×1"):
        Game(start=[(0, 0), (56, 0)])


@pytest.mark.parametrize(
    ("variant", "counts"),
    [
        ("5T", [4, 56, 428, 2741]),
        ("5D", [4, 55, 404, 2462]),
        ("4T", [5, 107, 1212]),
        ("4D", [5, 106, 1174]),
    ],
)
def test_the_numbers_of_grids_are_those_that_quist_counted(variant, counts):
    """OEIS A204107 to A204110. A grid is its set of lines, up to the cross's symmetries."""
    last = max(x for x, _ in Game(variant).start)

    def grid(game):
        lines, views = [game.line(move)[:: int(variant[0]) - 1] for move in game.history], []
        for _ in range(4):
            lines = [[(last - y, x) for x, y in line] for line in lines]
            views += [lines, [[(y, x) for x, y in line] for line in lines]]
        return min(tuple(sorted(tuple(sorted(line)) for line in view)) for view in views)

    games = [Game(variant)]
    for count in counts:
        children = (game.copy().play(move) for game in games for move in game.legal_moves())
        games = list({grid(child): child for child in children}.values())
        assert len(games) == count
