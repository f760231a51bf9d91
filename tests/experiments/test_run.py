"""Where a run writes, and when it may reuse what is stored, as a reader edits cells."""

import json
import shutil

import pytest
from IPython.core.interactiveshell import InteractiveShell
from notebook_files import ROOT, contents, write_notebook

from morpion_lib import Game, MorpionError, load
from morpion_lib.cnn.networks import GridNet
from morpion_lib.cnn.weights import fingerprint
from morpion_lib.experiments import Run
from morpion_lib.search import hunt
from morpion_lib.util import paths

PARAMETERS = 'seed = 0\nvariant = "5T"\nstart = "cross"\ngames = 100\nshape = (2, 3)'
SET_UP = """
import matplotlib.pyplot as plt, pandas as pd
from morpion_lib import RandomPlayer, play_game, play_games
from morpion_lib.experiments import Run
run, calls = Run("13_mine", globals()), lambda: print("computed")
"""
QUICK = """
run.save_table(pd.DataFrame({"score": play_games(RandomPlayer(), games, **run.setting)}), "scores")
run.save_game(play_game(RandomPlayer(), games, **run.setting), "mine")
run.figure(plt.figure(figsize=(1, 1)), "plot", f"{games} games, doubled by {FACTOR}.")
"""
HELPER = "FACTOR = 2\ndef double(x):\n    return FACTOR * x"
LONG = """
def compute(folder):
    calls()
    return pd.DataFrame({"answer": [double(games)]})
answer = run.long_table("long", compute, shape=shape)["answer"][0]
run.figure(plt.figure(figsize=(1, 1)), "later", f"The answer is {answer}.")
"""
CELLS = [PARAMETERS, SET_UP, HELPER, QUICK, LONG]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "SHIPPED", tmp_path)
    shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks")
    return tmp_path


@pytest.fixture
def kernel(home, capsys):
    """Runs cells as Jupyter does, and returns what they printed."""
    shell = InteractiveShell(history_length=0)

    def run(*cells, restart=False):
        if restart:
            shell.reset()
        capsys.readouterr()
        for cell in cells:
            shell.run_cell(cell, store_history=True).raise_error()
        return capsys.readouterr().out

    run.names = shell.user_ns
    write_notebook(home / "notebooks/13_mine.ipynb", *CELLS)
    return run


@pytest.fixture
def committed(home, kernel):
    """A check that the first run of a new notebook is still on file, untouched."""
    assert "computed" in kernel(*CELLS) and kernel.names["run"].folder == home
    before = contents(home / "data", home / "figures")
    return lambda: contents(home / "data", home / "figures") == before


def test_a_new_notebook_makes_its_own_committed_run(home, kernel, committed):
    record = json.loads((home / "figures/13_mine/parameters.json").read_text())["parameters"]
    assert record.items() >= {"games": 100, "shape": [2, 3], "variant": "5T"}.items()
    assert (home / "data/results/13_long.csv").read_text() == "answer\n200\n"
    printed = kernel(*CELLS, restart=True)
    assert "Read the stored" in printed and "computed\n" not in printed and "differs" not in printed
    assert committed()


@pytest.mark.parametrize(
    ("edit", "folder"),
    [
        ("games = 50", "games-50"),
        ('variant = "5d"', "variant-5D"),
        (PARAMETERS.replace("seed = 0", "seed = 3"), "seed-3"),
        (PARAMETERS + "\nwidth = 7", "width-7"),
    ],
)
@pytest.mark.parametrize("then", [[QUICK, LONG], CELLS[1:]])
def test_an_edit_is_noticed_whichever_cells_run_again(home, kernel, committed, edit, folder, then):
    assert f"Writing to runs/{folder}." in kernel(edit, *then) and committed()
    variant, there = kernel.names["variant"].upper(), home / "runs" / folder
    note = json.loads((there / "data/results/13_scores.json").read_text())
    assert note["parameters"]["variant"] == load(there / "data/records/mine.msr").variant == variant
    assert (there / "data/results/13_long.csv").is_file()


def test_what_a_changed_run_computed_does_not_come_home_with_its_parameters(kernel, committed):
    kernel("games = 50", "scores = play_games(RandomPlayer(), games)", QUICK, "games = 100")
    assert "runs/edited-13" in kernel('run.save_table(pd.DataFrame({"a": scores}), "scores")')
    assert committed() and "Writing" not in kernel(*CELLS) and committed()


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("recompute", ["", "\nrecompute = True"])
def test_edited_code_gives_new_results_elsewhere(home, kernel, committed, restart, recompute):
    edited = [PARAMETERS + recompute, SET_UP, HELPER.replace("2", "3"), QUICK, LONG]
    printed = kernel(*edited, restart=True) if restart else kernel(edited[0], edited[2], LONG)
    assert "again, because `FACTOR` has changed. Last time it took 0 s.\ncomputed" in printed
    assert kernel.names["answer"] == 300 and committed()
    captions = json.loads((home / "runs/edited-13/figures/13_mine/captions.json").read_text())
    earlier = {"plot.png": "100 games, doubled by 3."} if restart else {}
    assert captions == earlier | {"later.png": "The answer is 300."}
    assert "computed\n" not in kernel(PARAMETERS, *edited[1:], restart=True) and committed()


def test_comments_and_plots_may_change(home, kernel, committed):
    helper, long = HELPER.replace("* x", "*x  # Twice."), LONG.replace("The answer is", "It is")
    assert "computed\n" not in kernel(PARAMETERS, SET_UP, helper, QUICK, long, restart=True)
    assert "It is 200" in (home / "figures/README.md").read_text()


def test_a_result_with_no_code_on_record_is_used_with_a_notice(home, kernel, committed):
    note = json.loads((file := home / "data/results/13_long.json").read_text())
    file.write_text(json.dumps({name: note[name] for name in note.keys() - {"code", "seconds"}}))
    printed = kernel(HELPER.replace("2", "3"), LONG)
    assert "The code that made it is unknown" in printed and kernel.names["answer"] == 200
    assert "shape was [2, 3] and is now [4]. How long it took" in kernel("shape = [4]", LONG)


def test_a_stored_table_may_be_saved_by_windows_but_not_edited(home, kernel, committed):
    stored = home / "data/results/13_long.csv"
    stored.write_bytes(b"\xef\xbb\xbf" + stored.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert "computed\n" not in kernel(LONG) and "computed\n" in kernel("recompute = True", LONG)
    stored.write_text("answer\n9\n")
    with pytest.raises(MorpionError, match=r"13_long\.csv: changed since it was computed"):
        kernel("recompute = False", LONG)


def test_a_copy_of_a_notebook_does_not_pass_for_it(home, kernel, committed):
    copy = shutil.copy(home / "notebooks/13_mine.ipynb", home / "notebooks/13_mine-Copy1.ipynb")
    printed = kernel(f"__session__ = {str(copy)!r}", *CELLS[:3], QUICK.replace("games,", "9,"))
    assert "runs/copy-13_mine-Copy1" in printed and committed()
    with pytest.raises(MorpionError, match="13 is the number of 13_mine"):
        kernel(SET_UP.replace("13_mine", "13_mine-Copy1"))
    write_notebook(home / "notebooks/14_next.ipynb", *CELLS)
    game, gallery = load(home / "data/records/mine.msr"), (home / "figures/README.md").read_text()
    kernel(
        PARAMETERS.replace("100", "5"),
        SET_UP.replace("13_mine", "14_next"),
        HELPER,
        QUICK,
        restart=True,
    )
    assert load(home / "data/records/mine.msr") == game != load(home / "data/records/14_mine.msr")
    assert (home / "figures/README.md").read_text() == gallery


def test_a_module_of_ones_own_is_stored_and_a_wider_one_is_trained_anew(kernel, committed):
    cell = """if True:
        import torch
        class Net(torch.nn.Linear):
            def __init__(self):
                super().__init__(2, 1)
        network = run.long_network("net", lambda _: calls() or Net(), into=Net())
    """
    assert "because none is stored.\ncomputed\n" in kernel(*CELLS, cell, restart=True)
    weights = fingerprint(kernel.names["network"])
    assert "computed\n" not in kernel(cell) and fingerprint(kernel.names["network"]) == weights
    assert "`Net` has changed" in kernel(cell.replace("2, 1", "5, 1")) and committed()


@pytest.mark.parametrize(
    ("parameters", "folder"),
    [
        ({}, "."),
        ({"recompute": True, "seed": 0, "variant": "5t", "start": "Cross", "beta": 10}, "."),
        ({"seed": 3}, "runs/seed-3"),
        ({"smoke": True}, "runs/smoke"),
        ({"theme": "dark", "games": 5, "recompute": True}, "runs/games-5_theme-dark"),
        ({"out_dir": "elsewhere"}, "elsewhere"),
    ],
)
def test_only_the_default_run_writes_at_home(home, parameters, folder):
    assert Run("06", parameters).folder == home / folder


def test_a_smoke_run_may_shrink_its_sizes(home):
    run = Run("06", parameters := {"smoke": True})
    parameters["games"] = 4
    assert run.folder == home / "runs/smoke"


def test_changed_runs_never_share_a_folder_or_take_the_committed_one(home):
    folders = {Run("05", {"betas": betas}).folder for betas in ([1], [1, 2], [12])}
    assert len(folders) == 3 and {folder.parent for folder in folders} == {home / "runs"}
    with pytest.raises(MorpionError, match="holds the committed run"):
        Run("05", {"seed": 1, "out_dir": home})


def test_a_runs_values_and_agents_reach_its_later_notebooks(home):
    from morpion_lib import alphazero
    from morpion_lib.value.training import Recipe

    shutil.copytree(ROOT / "data/models", home / "data/models")
    game, own = alphazero.Connect.named("tic-tac-toe"), {"seed": 3}
    recipe = alphazero.Recipe(2, simulations=2)
    agent = Run("10", own).long_agent(game, alphazero.ResidualNet(game, 2, 0), recipe)
    value = Run("08", own).long_value(Recipe(1), "5T")
    for parameters, is_own in ((own, True), ({}, False)):
        assert (
            Run("12", parameters).earlier_agent(game.name).fingerprint == agent.fingerprint
        ) == is_own
        assert (Run("09", parameters).earlier_value().fingerprint == value.fingerprint) == is_own


def test_retrained_weights_reach_the_later_notebooks_of_their_run_alone():
    def train(parameters):
        return fingerprint(Run("04", parameters).long_network("net", lambda _: GridNet("count")))

    def read(parameters):
        return fingerprint(Run("05", parameters).earlier_network("net"))

    committed, retrained = train({}), train({"seed": 1})
    assert committed != retrained and train({}) == committed
    assert [read({}), read({"seed": 1}), read({"seed": 2})] == [committed, retrained, committed]
    with pytest.raises(MorpionError, match="no net network is trained for 5D"):
        read({"variant": "5D"})
    assert train({"variant": "5D"}) == read({"variant": "5D", "games": 7})


def test_a_game_is_kept_only_if_it_beats_those_on_file(home):
    worst, middle, best = sorted(
        (Game().play_out(seed=seed) for seed in range(3)), key=lambda game: game.score
    )
    committed, own = Run("09", {}), Run("09", {"seed": 1})
    file = "data/records/best_5T_cross.msr"
    assert committed.best_game("5T") == Game() and committed.keep_if_better(middle)
    assert not own.keep_if_better(worst) and load(own.folder / file) == middle
    assert own.keep_if_better(best) and not own.keep_if_better(middle)
    assert (load(home / file), load(own.folder / file), own.best_game("5T")) == (middle, best, best)
    assert own.keep_if_better(Game("5T", "pipe").play_out()) and own.best_game("5T") == best
    with pytest.raises(MorpionError, match="continued from another"):
        own.keep_if_better(hunt("pool", playouts=5000, from_game=best, moves=5).best)
