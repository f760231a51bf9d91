"""Write the test positions for 5T, each with the best game that `hunt` finds in so many seconds.

The positions always come out the same; the games depend on the machine.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import pandas as pd

from morpion_lib import testbed
from morpion_lib.search import hunt
from morpion_lib.util import paths
from morpion_lib.util.files import write_file
from morpion_lib.util.machine import cores, hardware

POSITIONS = testbed.draw_test("5T")


def row(seconds: float, number: int) -> dict:
    game = POSITIONS[number]
    best = hunt(from_game=game, seconds=seconds, seed=number, progress=False).best
    return {
        "kind": game.kind,
        "dots": " ".join(f"{x} {y}" for x, y in game.start),
        "played": game.score,
        "best_game": " ".join(":".join(map(str, move)) for move in best.history),
    }


def write(rows: list[dict], seconds: float, machine: str) -> None:
    note = f"# Each game took {seconds:g} s on one core, seeded by its row's number; {machine}.\n"
    table = pd.DataFrame(rows).to_csv(index=False, lineterminator="\n")
    write_file(paths.SHIPPED / testbed.TEST_FILE, (note + table).encode())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=float, help="for each of the 100 positions")
    seconds = parser.parse_args().seconds
    with ProcessPoolExecutor(cores(), get_context("spawn")) as processes:
        found = list(processes.map(partial(row, seconds), range(len(POSITIONS))))
    write(found, seconds, hardware())
