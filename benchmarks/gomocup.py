"""The five-in-a-row agent against a program that speaks the Gomocup protocol."""

import argparse
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from morpion_lib import MorpionError
from morpion_lib.alphazero import find_agent
from morpion_lib.alphazero.arena import GomocupProgram, Player, match
from morpion_lib.util import stats
from morpion_lib.util.machine import hardware
from morpion_lib.util.progress import progress_bar

AGENT = find_agent("five-in-a-row")
GAME = AGENT.game


def opening(seed: int) -> list[int]:
    """Four stones on the board's edge. From an empty board, every game would be the same."""
    cells = np.arange(GAME.longest).reshape(GAME.rows, GAME.columns)
    edge = np.setdiff1d(cells, cells[1:-1, 1:-1])
    return np.random.default_rng(seed).choice(edge, 4, replace=False).tolist()


def timed(player: Player, seconds: list[float]) -> Player:
    def moves(positions: list[list[int]], seeds: list[int]) -> Sequence[int]:
        began = time.perf_counter()
        chosen = player(positions, seeds)
        seconds.append(time.perf_counter() - began)
        return chosen

    return moves


def play(program: GomocupProgram, simulations: int, openings: int) -> None:
    def searching(positions: list[list[int]], _seeds: list[int]) -> list[int]:
        return [each.move for each in AGENT.think_many(positions, simulations)]

    searching([[]], [0])  # Compiles, off the clock.
    clocks: tuple[list[float], list[float]] = [], []
    ours = timed(searching, clocks[0])
    theirs = timed(program, clocks[1])
    pairs = []
    with progress_bar("openings", openings, "opening") as bar:
        for moves in map(opening, range(openings)):
            # A game at a time, so that the program can keep what it learned on its last move.
            (first,) = match(GAME, ours, theirs, 1, opening=moves)
            (second,) = match(GAME, theirs, ours, 1, opening=moves)
            pairs.append((first, -second))
            bar.update()
    counts, score = Counter(np.ravel(pairs)), stats.mean((np.mean(pairs, axis=1) + 1) / 2)
    print(
        f"{simulations:,} simulations: {counts[1]} wins, {counts[0]} draws, {counts[-1]} losses;"
        f" a score of {score:.0%}. A move took us {1000 * np.mean(clocks[0]):.0f} ms,"
        f" and the program {1000 * np.mean(clocks[1]):.0f} ms.",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--simulations", type=int, nargs="+", default=[250, 1000])
    parser.add_argument("--openings", type=int, default=50, help="each is played from both sides")
    parser.add_argument("--nodes", type=int, default=30_000, help="if the program knows max_node")
    parser.add_argument("--seconds", type=float, default=5, help="the program's time for a move")
    flags = parser.parse_args()
    print(f"{hardware()}; the openings of seeds 0 to {flags.openings - 1}")
    try:
        with GomocupProgram(GAME, flags.program, flags.seconds, max_node=flags.nodes) as program:
            for simulations in flags.simulations:
                play(program, simulations, flags.openings)
    except MorpionError as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
