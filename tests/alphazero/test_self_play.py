"""Training by self-play, agents and their files."""

import signal
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch

from morpion_lib import MorpionError
from morpion_lib.alphazero import (
    Agent,
    Connect,
    Recipe,
    ResidualNet,
    find_agent,
    learning,
    load_agent,
    save_agent,
    selfplay,
    train,
)
from morpion_lib.alphazero.arena import solve
from morpion_lib.util.tensors import read_arrays, write_arrays

TIC_TAC_TOE = Connect.named("tic-tac-toe")
SMALL = Recipe(40, simulations=12, random_moves=3, at_once=8)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def solved():
    return {moves: own for moves, own in solve(TIC_TAC_TOE).items() if own}


def untrained(game=TIC_TAC_TOE):
    torch.manual_seed(0)
    return ResidualNet(game, 8, 1)


def trained(recipe=SMALL, **options):
    train(TIC_TAC_TOE, network := untrained(), recipe, **options)
    return Agent(TIC_TAC_TOE, network)


def mistakes(agent, solved, simulations):
    pairs = zip(solved.values(), agent.think_many(solved, simulations), strict=True)
    return sum(own[thought.move] < max(own.values()) for own, thought in pairs)


def test_the_committed_agent_plays_tic_tac_toe_perfectly(solved):
    assert len(solved) == 4520 and mistakes(find_agent("Tic-Tac-Toe"), solved, 250) == 0


def test_a_short_training_removes_most_mistakes(solved):
    after = trained(Recipe(300, simulations=30, random_moves=6, reuse=16.0, learning_rate=0.01))
    assert mistakes(after, solved, 0) < mistakes(Agent(TIC_TAC_TOE, untrained()), solved, 0) / 3


def test_the_committed_agent_keeps_the_results_of_connect_4_endings(reference):
    bitbully, agent = pytest.importorskip("bitbully"), find_agent("connect-4")
    lines = (reference / "connect4/Test_L3_R1").read_text().splitlines()[:100]
    solver, errors = bitbully.BitBully(), 0
    for columns, score in map(str.split, lines):
        columns, moves = [int(digit) - 1 for digit in columns], []
        for column in columns:
            moves += [cell for cell in agent.game.legal_moves(moves) if cell % 7 == column]
        scores = solver.score_all_moves(bitbully.Board(columns))
        errors += np.sign(scores[agent.think(moves, 100).move % 7]) < np.sign(int(score))
    assert errors <= 1


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_training_resumes_to_the_same_weights(stop):
    script = f"""if True:
        import time, torch
        from morpion_lib.alphazero import *
        from morpion_lib.alphazero import learning
        from morpion_lib.util.checkpoints import Checkpoint
        learning._Training.interval, save = 0, Checkpoint.save
        def slowly(checkpoint, arrays, header):
            save(checkpoint, arrays, header)
            if header["state"]["steps"]:
                print(flush=True)
                time.sleep(600)
        Checkpoint.save = slowly
        torch.set_num_threads({torch.get_num_threads()})
        torch.manual_seed(0)
        train({TIC_TAC_TOE}, ResidualNet({TIC_TAC_TOE}, 8, 1), {SMALL}, checkpoint="training")"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        assert process.stdout.readline()
        process.send_signal(stop)
        assert process.wait(60)
    assert 10 <= read_arrays("training", "self-play checkpoint")[1]["state"]["games"] < 40
    assert trained(checkpoint="training").fingerprint == trained().fingerprint
    assert trained(seed=1).fingerprint != trained().fingerprint


def test_a_checkpoint_of_another_recipe_or_a_damaged_one_is_refused():
    trained(checkpoint="training")
    with pytest.raises(MorpionError, match="training: the checkpoint has games 40, not 50"):
        trained(replace(SMALL, games=50), checkpoint="training")
    Path("training").write_bytes(Path("training").read_bytes()[:-1] + b"x")
    with pytest.raises(MorpionError, match="training: damaged"):
        trained(checkpoint="training")


def test_a_memory_smaller_than_a_game_keeps_the_last_positions():
    assert trained(replace(SMALL, memory=3)).provenance["steps"] > 0


@pytest.mark.parametrize("game", [TIC_TAC_TOE, Connect(4, 5, 4), Connect(4, 4, 4, gravity=True)])
def test_a_turned_example_is_the_example_of_the_turned_game(game):
    moves = [game.longest - 1, game.longest - 2]
    leaf, visit_counts = game._leaves([moves]), np.zeros((1, game.width))
    visit_counts[0, 1] = 1
    example = {
        "planes": np.packbits(leaf.planes)[None],
        "moves": leaf.moves,
        "shares": visit_counts,
    }
    for number, order in enumerate(game.symmetries):
        planes, wanted = learning.turned(game, example, np.array([number]))
        now = np.argsort(order)
        assert np.array_equal(planes, game._leaves([now[moves]]).planes)
        assert np.flatnonzero(wanted) == now[leaf.moves[0, 1]]


@pytest.mark.parametrize(
    ("td_lambda", "greedy", "wanted"),
    [
        (1, [1, 0, 1], [1, -1, 1]),
        (0, [1, 1, 1], [0.2, 0.4, 0.6]),
        (0.5, [1, 1, 1], [0.2, -0.2, 0.8]),
        (0.5, [1, 0, 1], [-0.1, 0.4, 0.8]),
    ],
)
def test_the_values_to_learn(td_lambda, greedy, wanted):
    examples = {"value": np.array([0.2, 0.4, 0.6]), "greedy": greedy, "outcome": np.zeros(3)}
    selfplay.compute_targets(examples, -1, td_lambda)
    assert examples["value"] == pytest.approx(wanted)


def test_an_agent_comes_back_from_its_file():
    save_agent(agent := trained(), "agent")
    again = load_agent("agent")
    assert (again.game, again.provenance) == (agent.game, agent.provenance)
    assert np.array_equal(again.think([4]).probabilities, agent.think([4]).probabilities)
    arrays, header = read_arrays("agent", "agent")
    write_arrays("agent", "agent", arrays, header | {"architecture": {"channels": 9}})
    with pytest.raises(MorpionError, match="agent: the weights do not fit"):
        load_agent("agent")


@pytest.mark.parametrize(
    "field", [{"games": 0}, {"simulations": 10**6}, {"td_lambda": 2}, {"reuse": 0}, {"memory": "9"}]
)
def test_a_bad_recipe_is_refused_by_name(field):
    with pytest.raises(MorpionError, match=f"{next(iter(field))} must be"):
        replace(SMALL, **field)


@pytest.mark.parametrize(("kind", "threads"), [(torch.bfloat16, 1), (torch.float32, 2)])
def test_a_gradient_in_bfloat16_takes_one_thread(kind, threads, monkeypatch, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(2)
    monkeypatch.setattr(learning, "quick_type", lambda _device: kind)
    network, seen = untrained(), set()
    network.first.weight.register_hook(lambda _: seen.add(torch.get_num_threads()))
    train(TIC_TAC_TOE, network, replace(SMALL, games=10))
    assert seen == {threads} and torch.get_num_threads() == 2
