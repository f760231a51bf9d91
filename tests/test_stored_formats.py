"""Files saved by released versions must open, whole, in every later one. Never regenerate them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors import safe_open
from values import untrained

from morpion_lib import Game, MorpionError, Move, WeightedPlayer, alphazero, load
from morpion_lib.alphazero import patterns
from morpion_lib.cnn.datasets import Positions, any_stage
from morpion_lib.cnn.encoding import to_image
from morpion_lib.cnn.networks import GridNet, predict
from morpion_lib.cnn.training import train
from morpion_lib.cnn.weights import load_network
from morpion_lib.experiments import parameters, tables
from morpion_lib.neurosolver import load_neurosolver
from morpion_lib.search import hunt, status
from morpion_lib.util.tensors import read_arrays, write_arrays
from morpion_lib.value import load_policy, load_value
from morpion_lib.value.training import PolicyRecipe, train_policy
from morpion_lib.value.training.learning import Recipe, train_value

FIXTURES = Path(__file__).parent / "fixtures"
CROSS = to_image(Game())[None]
OUTPUT = 0.13849  # What network-1 gave for the cross when it was saved.


def test_msr_0_1():
    cross, pipe = load(FIXTURES / "msr-0.1.msr"), load(FIXTURES / "msr-0.1-pipe.json")
    assert cross == Game(moves=[Move(4, 3, "H", 4), Move(5, 3, "H", 1)])
    assert cross.metadata == {"description": "Two moves", "solver": {"seed": 0}}
    assert pipe == Game("5D", "pipe", [Move(2, 0, "H", 0)])


def test_pentasol_with_our_comments():
    game = load(FIXTURES / "pentasol-1.psol")
    assert game == Game("5D", moves=[Move(4, 3, "H", 4)])
    assert game.metadata == {"description": "One move", "solver": {"seed": 0}}


def test_network_1():
    network = load_network(FIXTURES / "network-1.safetensors")
    assert predict(network, CROSS)[0] == pytest.approx(OUTPUT, rel=1e-4)
    assert network.provenance["steps"] == 30 and len(network.provenance["curve"]) == 30


def patterned(network):
    """Not torch's random numbers, which a new version may change."""
    with torch.no_grad():
        for weights in network.parameters():
            weights.copy_((torch.arange(weights.numel()) * 7 % 11 - 4).view_as(weights) / 64)
    return network


def test_checkpoint_1_resumes_to_network_1(tmp_path):
    network = patterned(GridNet("count", channels=4, depth=2))
    asked, positions = [], Positions(any_stage, 4)
    train(
        network,
        lambda step: asked.append(step) or positions(step),
        steps=30,
        learning_rate=0.003,
        validation=[positions(99)],
        checkpoint=shutil.copy(FIXTURES / "checkpoint-1.safetensors", tmp_path),
    )
    assert asked == list(range(25, 30))
    assert predict(network, CROSS)[0] == pytest.approx(OUTPUT, rel=1e-2)


def test_table_1():
    table = tables.load_table(FIXTURES / "table-1.csv")
    assert np.array_equal(table[["score", "games"]], [[20, 3], [21, 5]])
    assert tables.load_note(FIXTURES / "table-1.csv")["parameters"] == {"seed": 0}


def test_table_2():
    table = tables.load_table(FIXTURES / "table-2.csv")
    assert table.to_dict("index") == {"007": {("a", 1): 0.1 + 0.2, ("b", 2): [1, (2,)]}}
    assert table.index.name == "code"


def test_table_3():
    (game,) = tables.load_table(FIXTURES / "table-3.csv")["game"]
    assert game == load(FIXTURES / "msr-0.1-pipe.json")


@pytest.mark.parametrize(("name", "variant"), [("08_climb", "5T"), ("13_trials", "5D")])
def test_the_series_tables_that_had_moves_as_text_give_games(released, name, variant):
    table = tables.load_table(released / f"{name}.csv").dropna(subset="game")
    assert [game.score for game in table["game"]] == table["score"].tolist()
    assert table["game"].iloc[-1].variant == variant


@pytest.fixture
def released(tmp_path):
    shutil.unpack_archive(FIXTURES / "own-code-2.tar.xz", tmp_path, filter="data")
    return tmp_path


def test_hunts_that_name_code_or_a_network_by_a_longer_digest_go_on(released):
    goes_on(released / "player", WeightedPlayer(2))
    goes_on(released / "heuristic", "nmcs", heuristic=lambda at, move: at.moves_after(move))
    goes_on(released / "network", "beam", model=load_network(FIXTURES / "network-1.safetensors"))


def goes_on(folder, method, **options):
    """Resume a stored hunt, and check that it keeps all that it had."""
    stored, (row,) = load(folder / "best.msr"), pd.read_csv(folder / "runs.csv").itertuples()
    asked = json.loads((folder / "hunt.json").read_text())["effort"]["playouts"]
    budget = max(asked, row.playouts) + 2000
    with safe_open(next(folder.glob("checkpoints/*")), "np") as file:
        earlier = json.loads(file.metadata()["morpion"])["improvements"]
    best, (run,) = hunt(method, playouts=budget, out=folder, **options)
    assert earlier and [*map(list, run.improvements[: len(earlier)])] == earlier  # Their times too.
    assert run.playouts >= budget > row.playouts and best.score >= stored.score and best.is_over


@pytest.mark.parametrize("method", ["pool", "nrpa", "nmcs", "weighted", "random"])
def test_hunt_1_goes_on(tmp_path, method):
    shutil.unpack_archive(FIXTURES / "hunt-1.tar.xz", tmp_path, filter="data")
    goes_on(tmp_path / method, method)


def test_work_that_names_a_readers_code_or_feed_goes_on(tmp_path):
    def at_random(game, rng):
        while True:
            yield game.copy().play_out(seed=int(rng.integers(2**32)))

    shutil.unpack_archive(FIXTURES / "own-code-1.tar.xz", tmp_path, filter="data")
    goes_on(tmp_path / "generator", at_random)
    goes_on(tmp_path / "heuristic", "nmcs", heuristic=lambda at, move: at.moves_after(move))
    positions, network = Positions(any_stage, 4), patterned(GridNet("count", channels=4, depth=2))
    settings = {"steps": 5, "learning_rate": 0.003, "checkpoint": tmp_path / "checkpoint"}
    with pytest.raises(MorpionError, match="from another feed"):
        train(network, Positions(any_stage, 4, seed=1), validation=[positions(99)], **settings)
    assert len(train(network, positions, validation=[positions(99)], **settings)) == 5


@pytest.fixture(scope="module")
def value_1(tmp_path_factory):
    folder = tmp_path_factory.mktemp("value")
    shutil.unpack_archive(FIXTURES / "value-1.tar.xz", folder, filter="data")
    return folder


def test_value_model_1(value_1):
    model = load_value(value_1 / "model")
    assert model.estimate(Game("5D")) == pytest.approx(float((value_1 / "estimate").read_text()))
    assert model.provenance["steps"] == len(model.provenance["curve"]) == 6
    assert model.estimate(Game("5D"), optimistic=True) == model.estimate(Game("5D"))


def test_value_checkpoint_1_resumes(value_1):
    recipe = Recipe(6, demonstrations=16, demonstration_playouts=1200)
    resumed = train_value(recipe, variant="5D", checkpoint=value_1 / "checkpoint")
    stored = load_value(value_1 / "model")
    assert resumed.provenance["curve"][:3] == stored.provenance["curve"][:3]  # With their times.
    assert resumed.provenance["steps"] == len(resumed.provenance["curve"]) == 6


def test_value_model_2_and_its_checkpoint(tmp_path):
    shutil.unpack_archive(FIXTURES / "value-2.tar.xz", tmp_path, filter="data")
    model, then = load_value(tmp_path / "model"), (tmp_path / "estimate").read_text().split()
    now = [model.estimate(Game("5D"), optimistic=each) for each in (False, True)]
    assert now == pytest.approx([*map(float, then)], abs=1e-4)
    recipe = Recipe(6, demonstrations=16, demonstration_playouts=1200)
    curve = train_value(recipe, variant="5D", checkpoint=tmp_path / "checkpoint").provenance[
        "curve"
    ]
    assert len(curve) == 6 and curve[:3] == model.provenance["curve"][:3]


@pytest.mark.parametrize("method", ["beam", "guided"])
def test_hunt_1_with_a_value_goes_on(value_1, method):
    goes_on(value_1 / method, method, model=value_1 / "model", variant="5D")


@pytest.fixture
def self_play_1(tmp_path):
    shutil.unpack_archive(FIXTURES / "self-play-1.tar.xz", tmp_path, filter="data")
    return tmp_path


def test_agent_1(self_play_1):
    agent = alphazero.load_agent(self_play_1 / "agent")
    assert agent.game == alphazero.Connect(3, 4, 3, gravity=True)
    assert agent.think([9], 0)[:2] == (11, pytest.approx(0.08364, rel=1e-3))
    assert agent.provenance["games"] == agent.provenance["curve"][-1]["games"] == 20


def test_a_self_play_checkpoint_1_of_morpion_opens(self_play_1):
    """Its learner has gone, so nothing can resume it."""
    arrays, header = read_arrays(self_play_1 / "solitaire", "self-play checkpoint")
    assert "network:first.weight" in arrays and len(header["state"]["curve"]) >= 10


@pytest.mark.parametrize("dropped", [{}, {"most_fours": 0}])
def test_self_play_checkpoint_1_resumes(self_play_1, dropped):
    game = alphazero.Connect(3, 4, 3, gravity=True)
    file, network = self_play_1 / "connect", patterned(alphazero.ResidualNet(game, 2, 1))
    arrays, header = read_arrays(file, "self-play checkpoint")
    if dropped:
        write_arrays(file, header["kind"], arrays, header | {"recipe": header["recipe"] | dropped})
    curve = header["state"]["curve"]
    recipe = alphazero.Recipe(20, simulations=6, at_once=4)
    story = alphazero.train(game, network, recipe, checkpoint=file)
    assert 10 <= len(curve) < len(story["curve"]) == 20
    assert story["curve"][: len(curve)] == curve  # With their times.


def test_neurosolver_1():
    network = load_neurosolver(FIXTURES / "neurosolver-1.safetensors")
    assert network.successors("a") == pytest.approx({(1, "b"): 2 / 3, 3: 1 / 6})
    assert network.solve("a", None) == (["a", (1, "b"), None], "found")


@pytest.fixture
def hunt_2(tmp_path):
    shutil.unpack_archive(FIXTURES / "hunt-2.tar.xz", tmp_path, filter="data")
    return tmp_path


@pytest.mark.parametrize("start", ["cross", "free"])
def test_search_checkpoint_2_goes_on(hunt_2, start):
    goes_on(hunt_2 / start, "pool", start=start)


def test_hunt_format_2_goes_on_with_its_changes(tmp_path):
    shutil.unpack_archive(FIXTURES / "hunt-format-2.tar.xz", tmp_path, filter="data")
    goes_on(tmp_path / "changed", None)
    assert status(tmp_path / "changed").replaced == ["model"]


def test_search_checkpoint_3_goes_on(tmp_path):
    shutil.unpack_archive(FIXTURES / "hunt-3.tar.xz", tmp_path, filter="data")
    goes_on(tmp_path / "hunt", "pool")


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("repair", {"patience": 30_000}),
        ("anneal", {"start": "free", "steps": 200_000, "patience": 4000, "seed": 1}),
    ],
)
def test_search_checkpoint_2_keeps_its_families_and_resumes(tmp_path, method, options):
    shutil.unpack_archive(FIXTURES / "hunt-2-families.tar.xz", tmp_path, filter="data")
    scores = [str(family.best.score) for family in status(tmp_path / method).families]
    assert scores == (tmp_path / f"{method}-families").read_text().split()
    goes_on(tmp_path / method, method, **options)


def test_a_redrawing_hunt_resumes_from_within_a_question_to_the_solver(tmp_path):
    shutil.unpack_archive(FIXTURES / "hunt-2-redraw.tar.xz", tmp_path, filter="data")
    goes_on(tmp_path / "hunt", None)
    goes_on(tmp_path / "hunt", "redraw", improve=load(tmp_path / "given.msr"))


@pytest.fixture
def learned_1(tmp_path):
    shutil.unpack_archive(FIXTURES / "learned-1.tar.xz", tmp_path, filter="data")
    return tmp_path


def test_completion_checkpoint_1_resumes_and_completion_policy_1_opens(learned_1):
    file = learned_1 / "completion-checkpoint"
    curve = read_arrays(file, "completion checkpoint")[1]["state"]["curve"]
    resumed = train_policy(PolicyRecipe(2, playouts=300), [Game("5T", "pipe")], checkpoint=file)
    stored = load_policy(learned_1 / "policy")
    assert len(curve) == 1 and resumed.provenance["curve"][:1] == curve
    assert stored.weights.any() and len(resumed.provenance["curve"]) == 2


def test_a_hunt_by_learned_resumes_from_within_a_beam(learned_1):
    options = {"model": untrained("5T"), "policy": learned_1 / "policy", "width": 4}
    goes_on(learned_1 / "learned", "learned", patience=2000, **options)


def test_a_hunt_with_the_released_general_models_goes_on_with_the_shipped_ones(tmp_path):
    shutil.unpack_archive(FIXTURES / "hunt-2-general.tar.xz", tmp_path, filter="data")
    for _ in range(2):
        goes_on(tmp_path / "hunt", None)
    assert status(tmp_path / "hunt").replaced == ["model", "policy"]
    with pytest.raises(MorpionError, match="holds a hunt with model"):
        goes_on(tmp_path / "hunt", "learned", model=untrained("5T"))


@pytest.mark.parametrize("variant", ["5T", "5D"])
def test_a_hunt_with_a_released_practised_value_goes_on_with_the_shipped_one(tmp_path, variant):
    shutil.unpack_archive(FIXTURES / "hunt-3-practised.tar.xz", tmp_path, filter="data")
    goes_on(tmp_path / variant, None)
    assert status(tmp_path / variant).replaced == ["model"]


def test_pattern_self_play_checkpoint_1_resumes(learned_1):
    file, recipe = learned_1 / "pattern-checkpoint", patterns.Recipe(32, simulations=3)
    curve = read_arrays(file, "pattern self-play checkpoint")[1]["state"]["curve"]
    network = patterns.train(patterns.PolicyValueNet("5D"), recipe, checkpoint=file)
    assert len(curve) == 1 and network.provenance["curve"][:1] == curve  # With its time.
    assert len(network.provenance["curve"]) > 1


def test_network_1_of_a_move_net():
    network = load_network(FIXTURES / "network-1-move-net.safetensors")
    assert predict(network, CROSS)[1] == pytest.approx([5.48136], abs=1e-4)


def test_network_1_of_a_readers_module():
    network = load_network(FIXTURES / "network-1-module.safetensors", into=torch.nn.Linear(2, 1))
    assert network.weight.tolist() == [[-4 / 64, 3 / 64]]


@pytest.mark.parametrize("version", [1, 2])
def test_parameters(version):
    record = parameters.read_record(FIXTURES / f"parameters-{version}.json")
    assert record["parameters"].items() >= {"games": 100_000, "variant": "5T"}.items()
    assert "data/records/random.msr" in record["files"]
