"""A reader's search, or any player, as a method."""

import random
from concurrent.futures import ProcessPoolExecutor

import pytest

from morpion_lib import Game, MorpionError, load, play_games
from morpion_lib.experiments.races import race
from morpion_lib.search import hunt
from morpion_lib.search.hunts import running


def rewind(game, rng, most=20):
    best = game.copy().play_out(seed=int(rng.integers(2**32)))
    while True:
        back = int(rng.integers(min(most, best.score - game.score) + 1))
        trial = best.copy().undo(back).play_out(seed=int(rng.integers(2**32)))
        best = max(trial, best, key=lambda each: each.score)
        yield trial


def test_a_generator_gets_budgets_seeds_and_files(tmp_path, monkeypatch):
    monkeypatch.setattr(running, "_THREAD_SLICE_SECONDS", 0.002)
    for playouts in (40, 150):
        best, runs = hunt(rewind, most=30, playouts=playouts, runs=2, variant="5D", out=tmp_path)
    assert [run.playouts for run in runs] == [150, 150] and runs[0].game != runs[1].game
    assert load(tmp_path / "best.msr") == best and best.is_over and best.variant == "5D"
    for run in runs:  # In one go, and up to the playout on record.
        found_at = run.game.metadata["solver"]["nodes_explored"]
        assert (
            hunt(rewind, most=30, playouts=found_at, seed=run.seed, variant="5D").best == run.game
        )
    assert max(run.improvements[-1].playouts for run in runs) > 40
    with pytest.raises(MorpionError, match="holds a hunt with code"):
        hunt(rewind, most=31, playouts=150, runs=2, variant="5D", out=tmp_path)


def test_a_hunt_knows_code_by_what_it_gives_too(tmp_path):
    def by_place(game):
        return game.legal_moves()[place]

    def by_chance(game):
        return random.choice(game.legal_moves())

    def heuristic(_position, move):
        return place * move.x

    calls = [{"method": by_place}, {"method": "nmcs", "heuristic": heuristic}]
    for number, call in enumerate(calls):
        place = -1
        for playouts in (1, 2):
            hunt(**call, playouts=playouts, out=tmp_path / str(number))
            hunt(by_chance, playouts=2, out=tmp_path / "chance")
        place = 0
        with pytest.raises(MorpionError, match="holds a hunt with code that played otherwise"):
            hunt(**call, playouts=3, out=tmp_path / str(number))


def test_a_generator_that_ends_begins_again_and_enters_a_race():
    def once(game, rng):
        yield game.play_out(seed=int(rng.integers(2**32)))

    table = race({"once": once, "pool": "pool"}, playouts=20, runs=2)
    ends = table.groupby(["method", "seed"]).last()
    assert len(ends) == 4 and (ends["playouts"] == 20).all()


def yielding(*games):
    def search(_game, _rng):
        yield from games

    return search


def forged():
    game = Game().play_out()
    game._played[5] = game._played[4]
    return game


@pytest.mark.parametrize(
    ("games", "message"),
    [
        ([], "ended without yielding"),
        ([61], "must yield finished games, not 61"),
        ([Game()], "must yield finished games"),
        ([Game("5D").play_out()], "go on from the one that it is given"),
        ([forged()], "move 6 .* is illegal"),
    ],
)
def test_its_games_are_verified(games, message):
    with pytest.raises(MorpionError, match=message):
        hunt(yielding(*games), playouts=3)


def test_a_function_player_keeps_its_best_game_even_if_it_cannot_repeat_it():
    (run,) = hunt(lambda game: random.choice(game.legal_moves()), playouts=12).runs
    assert run.game.is_over and run.game.score == run.improvements[-1].score

    def seeded(game, rng):
        return game.legal_moves()[rng.integers(len(game.legal_moves()))]

    assert hunt(seeded, playouts=8).best.score == play_games(seeded, 8).max()


def test_other_processes_are_refused():
    with ProcessPoolExecutor(1) as processes, pytest.raises(MorpionError, match="threads only"):
        hunt(rewind, playouts=1, executor=processes)
