"""Time random play, play by networks and the searches beside their baselines. See docs/speed.md."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from calls import single_calls
from environments import environment_steps
from timing import ROUNDS, Job, compare, rates

from morpion_lib import (
    Game,
    HeuristicPlayer,
    NetworkPlayer,
    RandomPlayer,
    ValuePlayer,
    WeightedPlayer,
    play_game,
    play_games,
)
from morpion_lib.cnn.encoding import to_image
from morpion_lib.cnn.networks import predict
from morpion_lib.cnn.weights import find_network
from morpion_lib.search import hunt
from morpion_lib.util.machine import hardware
from morpion_lib.value import find_value
from morpion_lib.value.network import PatternNet, patterns_of


def random_play(peer: str | None) -> None:
    def compiled(seed: int, workers: int = 1) -> int:
        games = 500_000 * workers
        return len(play_games(RandomPlayer(), games, seed=seed, workers=workers, progress=False))

    def stepwise(seed: int, games: int = 200) -> int:
        choose = random.Random(seed).choice
        for _ in range(games):
            game = Game()
            while moves := game.legal_moves():
                game.play(choose(moves))
        return games

    def outside(_seed: int, games: int = 30_000) -> int:
        subprocess.run([str(peer), str(games)], check=True, stdout=subprocess.DEVNULL)
        return games

    def weighted(seed: int) -> int:
        return len(play_games(WeightedPlayer(), 10_000, seed=seed, workers=1, progress=False))

    print("Random 5T games")
    baselines: dict[str, Job] = {"peer": outside} if peer else {}
    baselines["Game.play in a loop"] = stepwise
    jobs: dict[str, Job] = {"two workers": partial(compiled, workers=2), "one worker": compiled}
    measured = rates(jobs | baselines | {"one worker, weighted by exact counts": weighted}, "games")
    compare(measured, "two workers", "one worker")
    for baseline in baselines:
        compare(measured, "one worker", baseline)

    tracemalloc.start()
    scores = play_games(RandomPlayer(), 10_000_000, progress=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"  10 million games: peak {peak / 1e6:.1f} MB, scores {scores.nbytes / 1e6:.1f} MB")


def heuristic_play() -> None:
    def leaves_moves(position: Any, move: Any) -> int:
        return position.moves_after(move)

    def in_python(game: Game, rng: np.random.Generator) -> Any:
        moves = game.legal_moves()
        counts = np.array([len(game.copy().play(move).legal_moves()) for move in moves])
        return moves[np.argmax(10 * counts + rng.gumbel(size=len(moves)))]

    ours, built_in = HeuristicPlayer(leaves_moves), WeightedPlayer()

    def job(player: Any, games: int) -> Job:
        return lambda seed: len(play_games(player, games, seed=seed, workers=1, progress=False))

    print("Weighted 5T play, beta = 10")
    jobs = {"heuristic": job(ours, 20_000), "WeightedPlayer": job(built_in, 20_000)}
    measured = rates(jobs | {"Python function": job(in_python, 10)}, "games")
    for baseline in ("WeightedPlayer", "Python function"):
        compare(measured, "heuristic", baseline)
    if not np.array_equal(play_games(ours, 20_000), play_games(built_in, 20_000)):
        raise SystemExit("the heuristic plays other games than WeightedPlayer")


def network_play() -> None:
    network = find_network()
    player = NetworkPlayer(network)

    def positions(index: int, seed: int) -> list[Game]:
        game = play_game(player, index, seed=seed)
        return [game.copy().undo(back) for back in range(game.score, 0, -1)]

    def children(game: Game) -> np.ndarray:
        return np.stack([to_image(game.copy().play(move)) for move in game.legal_moves()])

    # Counted and drawn beforehand: the baseline is charged for the network alone.
    games, seeds = 200, range(ROUNDS + 1)
    tried = [
        sum(len(game.legal_moves()) for index in range(games) for game in positions(index, seed))
        for seed in seeds
    ]
    first_games = [positions(0, seed) for seed in seeds]
    images = [np.concatenate([children(game) for game in stages]) for stages in first_games]
    outputs = {}

    def incremental(seed: int) -> int:
        play_games(player, games, seed=seed, workers=1, progress=False)
        return tried[seed]

    def one_by_one(seed: int) -> int:
        with torch.inference_mode():
            outputs[seed] = [network(image[None]).item() for image in torch.tensor(images[seed])]
        return len(images[seed])

    def batched(seed: int) -> int:
        return len(predict(network, images[seed]))

    print("Network-guided 5T play, beta = 10")
    baselines: dict[str, Job] = {
        "one 94×94 image at a time": one_by_one,
        "batches of 94×94 images": batched,
    }
    measured = rates({"incremental": incremental} | baselines, "positions")
    for baseline in baselines:
        compare(measured, "incremental", baseline)
    ours = np.concatenate([player.counts(game) for stages in first_games for game in stages])
    theirs = np.concatenate([outputs[seed] for seed in seeds])
    gap = np.abs(ours - theirs).max()
    print(f"  largest difference between {len(ours):,} predictions: {gap:.1e} moves")
    if gap > 1e-3:
        raise SystemExit("the incremental evaluator disagrees with the network")


def value_play() -> None:
    model = find_value()
    games = 300
    seeds = range(ROUNDS + 1)
    player, network = ValuePlayer(model), PatternNet(model)

    def stages(game: Game) -> Iterator[Game]:
        stage = Game()
        for move in game.history:
            yield stage
            stage.play(move)

    def tried_in(seed: int) -> int:
        played = (play_game(player, index, seed=seed) for index in range(games))
        return sum(len(stage.legal_moves()) for game in played for stage in stages(game))

    tried = [tried_in(seed) for seed in seeds]
    sample = [stage.copy() for stage in stages(play_game(player))]
    patterns = [patterns_of(stage) for stage in sample]

    def incremental(seed: int) -> int:
        play_games(player, games, seed=seed, workers=1, progress=False)
        return tried[seed]

    @torch.inference_mode()
    def from_scratch(_seed: int) -> int:
        return len([network(each) for each in patterns])

    print("Value-guided 5T play, beta = 5")
    measured = rates({"incremental": incremental, "torch, whole grids": from_scratch}, "positions")
    compare(measured, "incremental", "torch, whole grids")
    pairs = zip(sample, patterns, strict=True)
    gap = max(abs(model.estimate(stage) - network(each).item()) for stage, each in pairs)
    print(f"  largest difference between {len(sample):,} estimates: {gap:.1e} moves")
    if gap > 1e-2:
        raise SystemExit("the incremental evaluator disagrees with the network")


def search(peer: str | None) -> None:
    playouts = 100**3  # One whole level-3 search.

    def ours(seed: int, method: str = "nrpa") -> int:
        return hunt(method, playouts=playouts, seed=seed, progress=False).runs[0].playouts

    def outside(seed: int) -> int:
        arguments = ["--levels", "3", "--iterations", "100", "--seed", str(seed)]
        subprocess.run([str(peer), *arguments], check=True, stdout=subprocess.DEVNULL)
        return playouts

    print("5T search, the first million playouts")
    jobs: dict[str, Job] = {"nrpa": ours}
    if peer:
        jobs["peer"] = outside
    jobs |= {method: partial(ours, method=method) for method in ("pool", "nmcs", "random")}
    measured = rates(jobs, "playouts")
    if peer:
        compare(measured, "nrpa", "peer")
    compare(measured, "nrpa", "random")


def cold_start() -> None:
    print("A search of one second, from the command line; one round")
    with tempfile.TemporaryDirectory() as folder:
        for case in ("with nothing compiled", "again"):
            command = [sys.executable, "-m", "morpion_lib", "search", "--seconds", "1"]
            environment, began = os.environ | {"NUMBA_CACHE_DIR": folder}, time.perf_counter()
            command += ["--out", f"{folder}/{case}"]
            subprocess.run(command, env=environment, check=True, capture_output=True)
            print(f"  {case}: {time.perf_counter() - began:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--random-peer", metavar="PROGRAM", help="`PROGRAM N` must play N random 5T games"
    )
    parser.add_argument("--nrpa-peer", metavar="PROGRAM", help="morpion-lpp's `nrpa`, built")
    parser.add_argument(
        "--only",
        choices=(
            "random",
            "heuristic",
            "network",
            "value",
            "search",
            "cold",
            "environment",
            "calls",
            "tree",
        ),
        help="one part alone",
    )
    options = parser.parse_args()
    torch.set_num_threads(1)
    print(f"{hardware()}. Median (least to most) of {ROUNDS} rounds, seeds 1 to {ROUNDS}.")
    if options.only in (None, "random"):
        random_play(options.random_peer)
    if options.only in (None, "heuristic"):
        heuristic_play()
    if options.only in (None, "network"):
        network_play()
    if options.only in (None, "value"):
        value_play()
    if options.only in (None, "search"):
        search(options.nrpa_peer)
    if options.only in (None, "cold"):
        cold_start()
    if options.only in (None, "environment"):
        environment_steps()
    if options.only in (None, "calls"):
        single_calls()
    if options.only in (None, "tree"):
        from trees import tree_search  # Late: it needs OpenSpiel.

        tree_search()
