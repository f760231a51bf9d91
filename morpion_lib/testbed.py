"""Positions on which memory of one long game is little help, and judging any player on them."""

from collections.abc import Iterable, Mapping
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from .core.game import Game, Move
from .core.likeness import Shape, families
from .core.starts import Dot
from .search import hunt
from .search.methods import runs_alone
from .util import paths, stats
from .util.arguments import checked
from .util.errors import MorpionError, given_list, whole_number
from .util.machine import worker_count
from .util.threads import Threads

TEST_FILE = "data/test_5T.csv"
_KINDS = ("scattered", "strokes", "regular", "opening")
_TEST, _FRESH = range(2)  # What a seed's random numbers are for.
_STEPS = [(1, 0), (0, 1), (1, 1), (1, -1)]
_NEAR = 10  # Starts that differ in no more dots count as the same.


class Position(Game):
    """A game to play on from. Its copies, which are played, have neither of these."""

    kind = "given"
    best_known = np.nan


def _of_kind(kind: str, game: Game) -> Position:
    position = Position(game.variant, game.start, game.history)
    position.kind = kind
    return position


def scattered(rng: np.random.Generator, fewest: int = 34, most: int = 42) -> list[Dot]:
    """Dots anywhere in a square of 7 to 10 cells."""
    side = rng.integers(7, 11)
    cells = rng.choice(side**2, rng.integers(fewest, most + 1), replace=False)
    return [divmod(cell, side) for cell in cells]


def _stroke(rng: np.random.Generator, last: Any) -> list[Dot]:
    """Two to four dots in a line, less any outside the square from 0 to `last`."""
    first, step = rng.integers(last + 1, size=2), rng.choice(_STEPS)
    dots = (first + along * step for along in range(rng.integers(2, 5)))
    return [(x, y) for x, y in dots if min(x, y) >= 0 and max(x, y) <= last]


def _strokes(rng: np.random.Generator) -> list[Dot]:
    last, dots = rng.integers(7, 12), dict[Dot, None]()
    while len(dots) < 36:
        dots |= dict.fromkeys(_stroke(rng, last))
    return list(dots)[:36]


def regular(rng: np.random.Generator) -> set[Dot]:
    """Short strokes, repeated by a half turn, two mirrors, quarter turns, or all eight ways."""
    last, size, symmetry = int(rng.integers(7, 12)), rng.integers(32, 39), rng.integers(4)
    dots: set[Any] = set()
    while len(dots) < size:
        for x, y in _stroke(rng, last):
            half = {(x, y), (last - x, last - y)}
            mirrors, turns = {(last - u, v) for u, v in half}, {(last - v, u) for u, v in half}
            others = [set(), mirrors, turns, mirrors | turns | {(v, u) for u, v in half}]
            dots |= half | others[symmetry]
    return dots


def _random_opening(start: Game, moves: int, rng: np.random.Generator) -> Game:
    while (game := start.copy().play_out(seed=int(rng.integers(2**32)))).score <= moves:
        pass
    return game.undo(game.score - moves)


def _shape(game: Game) -> Shape:
    return Shape(game.start, len(game.start))


def _position(kind: str, variant: str, rng: np.random.Generator, known: list[Shape]) -> Game:
    if kind == "opening":
        moves = rng.integers(16, 25) if variant[0] == "5" else rng.integers(8, 13)
        return _random_opening(Game(variant), int(moves), rng)
    draws: Any = partial(scattered, fewest=36, most=36), _strokes, regular
    while True:
        game = Game(variant, draws[_KINDS.index(kind)](rng))
        scores = (game.copy().play_out(seed=seed).score for seed in range(10))
        if len(game.start) > 38 or not any(score >= 40 for score in scores):
            continue
        # Only regular figures are few enough to repeat.
        if kind != "regular" or not any(map(_shape(game).is_related, known, [_NEAR] * len(known))):
            return game


def _draw(size: int, variant: str, key: tuple[int, int], held_out: list) -> list[Position]:
    # With lines of four, a game from a random start can fill the board.
    kinds = _KINDS if variant[0] == "5" else ("opening",)
    known, games = [*map(_shape, [Game(variant), Game(variant, "pipe"), *held_out])], []
    for number in range(size):
        kind = kinds[number % len(kinds)]
        rng = np.random.default_rng([*key, number])
        games.append(_of_kind(kind, _position(kind, variant, rng, known)))
    return games


def draw_test(variant: str) -> list[Position]:
    """The test, without its best scores. For 5T, benchmarks/make_test.py stores it with them."""
    games, rng = _draw(96, variant, (0, _TEST), []), np.random.default_rng(0)
    for moves in range(4 if variant[0] == "5" else 0):
        games.append(_of_kind("pipe", _random_opening(Game(variant, "pipe"), moves, rng)))
    return games


def moves_in(text: str) -> list[Move]:
    words = (word.split(":") for word in text.split())
    return [Move(int(x), int(y), direction, int(place)) for x, y, direction, place in words]


@checked
def load_test(variant: str = "5T") -> list[Position]:
    """The test positions. Each has its `kind`, and in 5T its `best_known` score."""
    if (variant := Game(variant).variant) != "5T":
        return draw_test(variant)
    games = []
    for row in pd.read_csv(paths.SHIPPED / TEST_FILE, comment="#").itertuples():
        dots, best = np.array(row.dots.split(), int).reshape(-1, 2), moves_in(row.best_game)
        games.append(_of_kind(row.kind, Game(variant, dots.tolist(), best[: row.played])))
        games[-1].best_known = len(best)
    return games


@checked
def random_positions(size: int, seed: int = 0, variant: str = "5T") -> list[Position]:
    """Positions to train or tune on. They are like the test's, less the pipe, but new."""
    test, key = load_test(variant), (whole_number("seed", seed, 0), _FRESH)
    figures = [game for game in test if game.kind == "regular"]
    return _draw(whole_number("size", size, 0, 10**6), test[0].variant, key, figures)


@checked
def judge(
    entries: Mapping[str, Any],
    positions: Iterable[Game] | None = None,
    *,
    runs: int = 1,
    seed: int = 0,
    workers: int | None = None,
) -> pd.DataFrame:
    """A row for each entry and position, by default of the test: the mean score of `runs` games.

    An entry is a player, or a search: a dict of `hunt`'s method, budget and options.
    `family` is the size of its first game's family, among the first games of that kind.
    """
    games: list = load_test() if positions is None else given_list("positions", positions, Game)
    if not (games and entries):
        raise MorpionError("give at least one entry and one position")
    runs, seed = whole_number("runs", runs, 1, 10_000), whole_number("seed", seed, 0)
    workers, tables = worker_count(workers), []

    def play(entry: Any, game: Game, first: int) -> list[Game]:
        if not isinstance(entry, dict):
            return [game.copy().play_out(entry, first + run) for run in range(runs)]
        own: Any = entry | {"from_game": game, "seed": first, "runs": runs, "progress": False}
        return [run.game for run in hunt(**own, workers=1, executor=slices).runs]

    for name, entry in entries.items():
        if isinstance(entry, str):
            raise MorpionError(f'{name} needs a budget: {{"method": "{entry}", "playouts": 1000}}')
        is_serial = runs_alone(entry if isinstance(entry, dict) else {"method": entry})
        # At Ctrl-C `slices` closes first, so each hunt ends with the slice that it is in.
        with (
            Threads(1 if is_serial else workers) as threads,
            Threads(workers) as slices,
        ):
            ends = list(threads.map(partial(play, entry), games, count(seed, runs)))
        tables.append(_table(name, games, ends))
    return pd.concat(tables, ignore_index=True)


def _table(name: str, games: list[Game], ends: list[list[Game]]) -> pd.DataFrame:
    table = pd.DataFrame({"player": name, "position": range(len(games))})
    table["kind"] = [getattr(game, "kind", Position.kind) for game in games]
    table["score"] = [np.mean([end.score for end in own]) for own in ends]
    table["best_known"] = [getattr(game, "best_known", np.nan) for game in games]
    table["family"] = 1
    for rows in table.groupby("kind").indices.values():
        for family in families([ends[row][0] for row in rows]):
            table.loc[rows[family.members], "family"] = len(family.members)
    return table


@checked
def summary(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each entry in a table of `judge`'s, with 95% intervals over the positions."""
    rows = {}
    for name, own in table.groupby("player", sort=False):
        kinds = dict([("all", own), *own.groupby("kind", sort=False)])
        rows[name] = {kind: f"{stats.mean(part['score']):.1f}" for kind, part in kinds.items()}
        if own["best_known"].notna().all():
            rows[name]["of the best known"] = f"{stats.mean(own['score'] / own['best_known']):.0%}"
        size, kind = max(zip(own["family"], own["kind"], strict=True))
        largest = f"{size} of {len(kinds[kind])} ({kind})"
        rows[name]["in one family"] = largest if size > 1 else "no two"
    return pd.DataFrame(rows).T
