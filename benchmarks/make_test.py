"""Write the test positions for 5T, each with the best game that a minute of search finds.

It takes 100 core-minutes. The positions always come out the same; the games depend on the machine.
"""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pandas as pd

from morpion_lib import testbed
from morpion_lib.search import hunt
from morpion_lib.util import paths
from morpion_lib.util.files import write_file
from morpion_lib.util.machine import hardware

SECONDS = 60


def row(number: int) -> dict:
    game = testbed.draw_test("5T")[number]
    best = hunt("redraw", from_game=game, seconds=SECONDS, seed=number, progress=False).best
    return {
        "kind": game.kind,
        "dots": " ".join(f"{x} {y}" for x, y in game.start),
        "played": game.score,
        "best_game": " ".join(":".join(map(str, move)) for move in best.history),
    }


def write(rows: list[dict], machine: str) -> None:
    note = f"# {SECONDS} s of redraw on one core, seeded by the row's number; {machine}.\n"
    table = pd.DataFrame(rows).to_csv(index=False, lineterminator="\n")
    write_file(paths.SHIPPED / testbed.TEST_FILE, (note + table).encode())


if __name__ == "__main__":
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as processes:
        write(list(processes.map(row, range(len(testbed.draw_test("5T"))))), hardware())
