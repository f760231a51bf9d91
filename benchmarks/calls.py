"""Time each public call that takes one game or its image, on a short game and on a long one."""

import statistics
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

from timing import ROUNDS

from morpion_lib import (
    Game,
    ImagePlayer,
    NetworkPlayer,
    families,
    likeness,
    load,
    same_game,
    save,
)
from morpion_lib.cnn import encoding
from morpion_lib.cnn.datasets import positions_of, to_images
from morpion_lib.cnn.weights import find_network
from morpion_lib.value import find_value
from morpion_lib.viz.pictures import png

RECORD = Path(__file__).parents[1] / "data/records/best_5T_cross.msr"
SCORES = (10, 170)  # The games are so many of the record's moves.
SECONDS = 0.005  # For each call in a round, unless it takes longer to make once.


def calls_on(game: Game, file: Path) -> dict[str, Callable[[], object]]:
    history, move = game.history, game.legal_moves()[0]
    image, planes = encoding.to_image(game), encoding.to_planes(game)
    value, counter, image_player = find_value(), NetworkPlayer(find_network()), ImagePlayer()
    return {
        "Game(moves=...)": lambda: Game(moves=history),
        "score": lambda: game.score,
        "is_over": lambda: game.is_over,
        "history": lambda: game.history,
        "dots": lambda: game.dots,
        "legal_moves": game.legal_moves,
        "line": lambda: game.line(move),
        "repr": lambda: repr(game),
        "copy": game.copy,
        "copy, play": lambda: game.copy().play(move),
        "copy, undo": lambda: game.copy().undo(),
        "copy, play_out": lambda: game.copy().play_out(),
        "to_image": lambda: encoding.to_image(game),
        "to_planes": lambda: encoding.to_planes(game),
        "planes_to_image": lambda: encoding.planes_to_image(planes),
        "image_to_planes": lambda: encoding.image_to_planes(image),
        "crop": lambda: encoding.crop(image),
        "orient": lambda: encoding.orient(image, 5),
        "to_images": lambda: to_images([game]),
        "positions_of": lambda: positions_of([game]),
        "same_game": lambda: same_game(game, game),
        "likeness": lambda: likeness(game, game),
        "families": lambda: families([game, game]),
        "save": lambda: save(game, file),
        "load": lambda: load(file),
        "ValueModel.estimate": lambda: value.estimate(game),
        "ValueModel.estimates": lambda: value.estimates(game),
        "NetworkPlayer.counts": lambda: counter.counts(game),
        "ImagePlayer.estimates": lambda: image_player.estimates(game),
        "png": lambda: png(game),
    }


def microseconds(call: Callable[[], object]) -> float:
    call()  # It may have to compile.
    number = max(1, int(SECONDS / timeit.timeit(call, number=1)))
    return statistics.median(timeit.repeat(call, number=number, repeat=ROUNDS)) / number * 1e6


def single_calls() -> None:
    print(f"Single calls, in µs, after {SCORES[0]} moves and after {SCORES[1]}")
    games = [Game(moves=load(RECORD).history[:score]) for score in SCORES]
    with tempfile.TemporaryDirectory() as folder:
        short, long = (calls_on(game, Path(folder, f"{game.score}.msr")) for game in games)
        for name in short:
            print(
                f"  {name:<24}{microseconds(short[name]):12,.1f}{microseconds(long[name]):12,.1f}"
            )
