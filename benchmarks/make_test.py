"""Write the test for 5T: each position, with the best game of so many playouts of `redraw`."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import pandas as pd

from morpion_lib import testbed
from morpion_lib.search import hunt
from morpion_lib.util import paths
from morpion_lib.util.files import write_file
from morpion_lib.util.machine import cores

POSITIONS = testbed.draw_test("5T")


def row(playouts: int, number: int) -> dict:
    game = POSITIONS[number]
    best = hunt("redraw", from_game=game, playouts=playouts, seed=number, progress=False).best
    return {
        "kind": game.kind,
        "dots": " ".join(f"{x} {y}" for x, y in game.start),
        "played": game.score,
        "best_game": " ".join(":".join(map(str, move)) for move in best.history),
    }


def write(rows: list[dict], playouts: int) -> None:
    note = (
        f"# Each game is the best of {playouts} playouts of redraw, seeded by its row's number.\n"
    )
    table = pd.DataFrame(rows).to_csv(index=False, lineterminator="\n")
    write_file(paths.SHIPPED / testbed.TEST_FILE, (note + table).encode())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("playouts", type=int, help="for each of the 100 positions")
    playouts = parser.parse_args().playouts
    with ProcessPoolExecutor(cores(), get_context("spawn")) as processes:
        found = list(processes.map(partial(row, playouts), range(len(POSITIONS))))
    write(found, playouts)
