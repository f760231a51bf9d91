"""Kicks and the solver's trials, against the plain rules; and the default search that uses them."""

import multiprocessing
import random
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from notebook_files import ROOT
from plain_rules import PlainGame
from test_exact import can_add

from morpion_lib import Game, MorpionError, load, save
from morpion_lib.cli import main
from morpion_lib.core import engine
from morpion_lib.experiments import Run
from morpion_lib.search import hunt, status
from morpion_lib.search.free import annealing, borrowing
from morpion_lib.search.hunts.plan import Budget, make_plan
from morpion_lib.search.hunts.reports import PROOF
from morpion_lib.search.population import peak_table, redrawing
from morpion_lib.search.population.dot_trials import dot_trials
from morpion_lib.search.search_state import COUNTS, Task
from morpion_lib.value import CompletionPolicy

RECORD = load(ROOT / "data/records/best_5T_cross.msr")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def hasty(monkeypatch):
    """Short kicks, and the solver soon after them."""
    monkeypatch.setattr(redrawing, "KICK_PLAYOUTS", 500)
    monkeypatch.setattr(redrawing, "KICKS_BEFORE_SOLVING", 1)


def plainly(game):
    plain = PlainGame(game.variant, game.start)
    for move in game.history:
        assert plain.is_legal(move)
        plain.play(move)
    return plain


def played(origin, lines):
    """The game that draws all these lines, which are in the codes of `annealing`."""
    game, left = origin.copy(), {annealing.as_move(line) & engine.LINE_MASK for line in lines}
    while left:
        code = next(code for code in game._legal.tolist() if code & engine.LINE_MASK in left)
        left.remove(code & engine.LINE_MASK)
        game.play(game._decode(code))
    plainly(game)
    return game


@pytest.mark.parametrize(("variant", "fixed"), [("5T", 0), ("5D", 0), ("5T", 12)])
def test_whenever_the_dot_is_paid_back_the_lines_are_a_game(variant, fixed):
    whole = hunt("random", variant=variant, playouts=300).best
    origin = whole.copy().undo(whole.score - fixed)
    opening = make_plan("redraw", {}, origin, Budget("playouts", 1)).opening
    task = Task(opening, 1, 0, np.zeros(1, COUNTS)[0], np.zeros(1, np.int32))
    own, walk, seen, loans = annealing.new_line_set(), borrowing.new_walk(), set(), set()
    borrowing.begin(task, own, walk, np.array(whole._played[fixed:], np.int32))
    for until in range(500, 20_001, 500):
        borrowing.anneal(task._replace(until=until), own, walk)
        loans.add(annealing.surplus(own, 0))
        seen.add(frozenset(played(origin, walk.latest[1 : 1 + walk.latest[0]]).dots))
    assert loans <= {0, 1} and 1 in loans and len(seen) > 5
    assert played(origin, walk.longest[1 : 1 + walk.longest[0]]).score > whole.score


def small_games(variant):
    rng, side = random.Random(1), int(variant[0]) + 1
    cells = [(x, y) for x in range(side) for y in range(3)]
    games = (Game(variant, rng.sample(cells, len(cells) - 4)).play_out(seed=0) for _ in range(30))
    return [game.undo(max(0, game.score - 3)) for game in games if game.score >= 2][:5]


def test_the_trials_agree_with_exhaustive_play():
    outcomes, moves_found = set(), 0
    for game in [*small_games("5T"), *small_games("5D"), *small_games("4D")]:
        variant = game.variant
        origin, codes = Game(variant, game.start), np.array(game._played, np.int32)
        opening, new = (
            make_plan("redraw", {}, origin, Budget("playouts", 1)).opening,
            {*game.dots} - {*game.start},
        )
        near = {(x + dx, y + dy) for x, y in game.dots for dx in (-1, 0, 1) for dy in (-1, 0, 1)}
        border, plain = near - set(game.dots), PlainGame(variant, game.start)
        can_grow = any(can_add(plain, new | {dot}) for dot in border)
        trials = list(dot_trials(opening, codes, False))
        assert any(trial.proves_full for trial in trials) != can_grow
        assert not can_grow or new < set(played(origin, trials[-1].lines).dots)
        outcomes.add(can_grow)
        for trial in [*trials, *dot_trials(opening, codes, True)]:
            if len(trial.lines) == game.score:
                moves_found += 1
                assert len(set(played(origin, trial.lines).dots) ^ set(game.dots)) == 2
    assert outcomes == {True, False} and moves_found


def test_the_trials_leave_fixed_moves_alone():
    whole = Game().play_out(seed=2)
    origin, unfinished = whole.copy().undo(8), whole.copy().undo(1)
    codes = np.array(unfinished._played[origin.score :], np.int32)
    *_, last = dot_trials(
        make_plan("redraw", {}, origin, Budget("playouts", 1)).opening, codes, False
    )
    assert played(origin, last.lines).score == whole.score


def test_a_signature_is_that_of_the_dots_however_they_are_turned():
    def signature(game):
        return peak_table.signature(np.array(game._played, np.int32))

    games = [Game().play_out(seed=seed) for seed in range(30)]
    turned = Game(moves=[(9 - x, 9 - y, way, 4 - place) for x, y, way, place in games[0].history])
    assert signature(turned) == signature(games[0]) and len({*map(signature, games)}) == 30


def test_a_full_table_keeps_the_longest_game_of_each_high_family():
    table, rng, longest = peak_table.new_peak_table(), np.random.default_rng(0), {}
    for _ in range(3000):
        game = (rng.choice(4096, rng.integers(20, 200), replace=False) << 14).astype(np.int32)
        family = rng.choice([*longest]) if len(longest) == 3 else peak_table.NEW_FAMILY
        place, is_gain = table.add(game, family)
        family = table.families[place]
        table.visits[place] = rng.integers(1000)
        assert is_gain == (len(game) > longest.get(family, 0))
        longest[family] = max(len(game), longest.get(family, 0))
        assert table.lengths[table.members(family)].max() == longest[family]
    assert np.count_nonzero(table.lengths) == 3 * peak_table.MOST_IN_A_FAMILY


def outcome(findings):
    return [(run.game, [step[::2] for step in run.improvements]) for run in findings.runs]


@pytest.mark.parametrize("start", ["cross", "free"])
def test_a_run_does_not_depend_on_where_it_is_cut(hasty, monkeypatch, start):
    asked = []
    monkeypatch.setattr(redrawing, "dot_trials", lambda *each: asked.append(0) or dot_trials(*each))
    setting = {"method": "redraw", "start": start, "patience": 1000, "variant": "5D"}
    if start == "free":
        setting |= {"steps": 20_000, "dots": 20}
    hunt(playouts=1, **setting)
    asked.clear()
    whole = hunt(playouts=150_000, out="whole", **setting)
    solvers = len(asked)
    for playouts in range(1, 150_000, 14_001):
        hunt(playouts=playouts, out="staged", **setting)
    assert outcome(hunt(playouts=150_000, out="staged", **setting)) == outcome(whole)
    assert status("staged").families == status("whole").families
    assert not plainly(whole.best).legal_moves()
    if start == "cross":  # Some stages began in the midst of the solver's work.
        assert 0 < solvers < len(asked) - solvers


def test_the_solver_works_in_other_processes_as_on_threads():
    setting = {"improve": Game("4D").play_out(seed=1), "playouts": 400_000}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as processes:
        theirs = hunt(executor=processes, out="theirs", **setting)
    assert outcome(theirs) == outcome(hunt(out="ours", **setting))
    assert status("theirs").is_full and status("ours").is_full


def test_kicks_lengthen_a_peak_that_its_pool_could_not():
    peak = hunt("pool", start="free", playouts=100_000, seed=3).best
    found = hunt(improve=peak, start="free", playouts=300_000).best
    assert found.metadata["description"] == f"The search began from a game of {peak.score}."
    assert len(found.start) == 36 and found.score >= peak.score + 3 and plainly(found)


def test_improving_credits_the_game_and_says_what_is_proved(hasty, capsys):
    given = Game("4D").play_out(seed=1).undo(3)
    given.metadata = {"author": "random play", "source": "this test"}
    save(given, "given.json")
    command = ["search", "--improve", "given.json", "--out", "hunt", "--playouts"]
    assert main([*command, "1"]) == 0
    assert "has not been settled" in capsys.readouterr().out
    assert main([*command, "300000"]) == 0
    best, said = load("hunt/best.msr"), capsys.readouterr().out
    assert best.score > given.score + 3 and best.history[:5] != given.history[:5]
    assert (
        f"{best.score - given.score} more" in said
        and PROOF in said
        and PROOF in str(status("hunt"))
    )
    assert f"a game of {given.score} by random play (this test)" in best.metadata["description"]
    assert "author" not in best.metadata
    with pytest.raises(MorpionError, match="not kept as a record of ours"):
        Run("20_mine", {"seed": 0, "out_dir": "run"}).keep_if_better(best)
    save(given.undo(1), "given.json")
    assert main([*command, "300000"]) == 1
    assert "holds a hunt with another game to improve" in capsys.readouterr().err


@pytest.mark.parametrize(
    "game", [RECORD, Game(), hunt("random", variant="4T", start="pipe", playouts=9).best]
)
@pytest.mark.parametrize("budget", [{"playouts": 1}, {"playouts": 4000}, {"seconds": 1e-9}])
def test_improving_never_returns_a_shorter_game(game, budget):
    if game.score > 500 and budget.get("playouts") == 4000:
        budget = {"playouts": 40}
    assert hunt(improve=game, **budget).best.score >= max(1, game.score)


def test_a_hunt_that_improves_an_unplayed_game_is_saved_and_resumes(tmp_path):
    hunt(improve=Game(), playouts=50, out=tmp_path)
    resumed = hunt(improve=Game(), playouts=200, out=tmp_path)
    assert resumed.best == hunt(improve=Game(), playouts=200).best and resumed.best.is_over


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "nrpa"}, "only the method redraw can improve a game"),
        ({"improve": "game.msr"}, "improve must be a Game"),
        ({"moves": 3}, "none can be kept"),
        ({"start": "pipe"}, "does not begin from the start 'pipe'"),
        ({"start": "free", "dots": 30}, "has 36 dots in its start"),
    ],
)
def test_what_cannot_be_improved(settings, message):
    with pytest.raises(MorpionError, match=message):
        hunt(**{"improve": RECORD, "playouts": 1} | settings)


def test_a_policy_takes_the_place_of_the_rules():
    def best(method, **options):
        return hunt(method, playouts=3000, patience=0, **options).best

    policy = CompletionPolicy()
    assert best("redraw", policy=policy) == best("learned", policy=policy, width=0)
    assert best("redraw", policy=policy) != best("redraw") == best("repair")
