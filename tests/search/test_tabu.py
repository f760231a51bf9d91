"""Tabu search, against plain sets of lines."""

import numpy as np
import pytest

from morpion_lib import Game
from morpion_lib.core.engine import LINE_MASK, random_key
from morpion_lib.search import hunt, tabu
from morpion_lib.search.plan import make_plan
from morpion_lib.search.search_state import PLAYOUTS

OPTIONS = {"after": 3000, "round_playouts": 2000}


def state_after(playouts):
    plan = make_plan("tabu", OPTIONS, Game(), None, playouts)
    state = plan.new_state()
    while state["counts"][PLAYOUTS] < playouts:
        plan.advance(state, random_key(0), playouts)
    return state


def lines_of(moves, score):
    return set((moves[:score] & LINE_MASK).tolist())


@pytest.fixture(scope="module")
def state():
    return state_after(12_500)


def test_each_line_has_the_longest_elite_that_holds_it_and_none_is_forbidden(state):
    games = [*map(lines_of, state["elites"], state["elite_scores"])]
    forbidden = set(np.flatnonzero(state["forbidden"]).tolist())
    assert forbidden and len(set(map(frozenset, games))) > 20
    for line in set().union(*games):
        elite = games[state["niches"][line]]
        assert line in elite - forbidden
        assert len(elite) == max(len(game) for game in games if line in game)


def test_every_archived_game_is_legal_and_finished(state):
    kept = np.flatnonzero(state["archive_scores"])
    assert len(kept) > 20
    for place in kept[:: len(kept) // 20]:
        game = Game()
        for code in state["archive"][place, : state["archive_scores"][place]].tolist():
            game.play(game._decode(code))
        assert game.is_over


def test_a_round_begins_from_the_longest_games_without_its_forbidden_lines(state):
    archive, scores = state["archive"], state["archive_scores"]
    marks, games = np.zeros(LINE_MASK + 1), [*map(lines_of, archive, scores)]
    seeds = tabu.forbid(archive, scores, marks, [5, 77]).tolist()
    forbidden = set(np.flatnonzero(marks).tolist())
    near = [place for place, game in enumerate(games) if len(game) >= scores.max() - 12]
    allowed = [place for place in near if not games[place] & forbidden]
    assert len(forbidden) == 2 and games[scores.argmax()] & forbidden
    assert seeds == sorted(allowed, key=lambda place: -scores[place])[:300] != []


@pytest.mark.parametrize(("variant", "start", "after"), [("5T", "cross", 200), ("4T", "pipe", 1)])
def test_it_is_repair_until_its_time_comes_or_if_games_are_too_long(variant, start, after):
    setting = {"variant": variant, "start": start, "playouts": 200}
    assert hunt("tabu", after=after, **setting).best == hunt("repair", **setting).best


def test_a_game_of_one_move_leaves_nothing_to_forbid():
    start = [(x, 0) for x in range(4)]
    assert hunt("tabu", start=start, after=1, round_playouts=3, playouts=50).best.score == 1
