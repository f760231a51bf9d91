"""What all search methods share. Internal.

A run's state is a dict of arrays, so that it can be saved or sent anywhere. Each random number is a
hash of the key and the playout's number, so where a search is cut into slices makes no difference.
"""

from typing import Annotated, Any, NamedTuple, cast

import numpy as np

from ..core import engine
from ..core.engine import CELL_SHIFT
from ..core.kernels import inlined
from ..heuristics.scoring import NO_SCORER, Scorer
from ..util.errors import whole

MAX_PLAYOUTS = 10**18
Patience = Annotated[int, whole(0, MAX_PLAYOUTS)]  # Playouts with no gain; 0 for no limit.
Level = Annotated[int, whole(1, 6)]  # One more, and NRPA's odds could overflow.
NO_MOVES = np.zeros(0, np.int32)
# The playouts so far, the best score, and the passes of a nested search.
COUNTS = np.dtype((np.record, [(name, np.int64) for name in ("playouts", "score", "passes")]))
State = dict[str, np.ndarray]
Scratch = dict[str, Any]  # What a run cannot save, and can make again from its state.


class Task(NamedTuple):
    """What a method is to do, and the arrays that hold the best game."""

    opening: engine.Opening
    key: int
    until: int
    counts: Any  # A record of `COUNTS`.
    best: np.ndarray  # [turn] The best game's moves after the opening.
    scorer: Scorer = NO_SCORER  # A reader's heuristic.
    best_start: np.ndarray = NO_MOVES  # [dot] Its start, if that is free; else empty.


class Method:
    """A way to search.

    A game that it hands over is an array of moves. With a free start, the start's dots come first,
    each as a move with no line.
    """

    def new_state(self) -> State:
        return {"counts": np.zeros(1, COUNTS), "best": np.zeros(engine.MAX_SCORE, np.int32)}

    def advance(self, task: Task, state: State, scratch: Scratch) -> np.ndarray | None:
        """Play toward `task.until` playouts, and stop at a new best game if not before.

        It may return a game that is the best so far of its family.
        """
        raise NotImplementedError

    def rehearse(self, task: Task, state: State) -> None:
        """Call every kernel on a spare state, so that compiling is off the clock."""
        self.advance(task._replace(until=1), state, {})

    def catch_up(self, _task: Task, _state: State, _scratch: Scratch) -> bool:
        """Do a little toward making a lost `scratch` again, and say whether it is ready."""
        return True

    def leader(self, _state: State) -> np.ndarray:
        """The longest game since the search last started again, if it knows that."""
        return NO_MOVES

    def has_proved_full(self, _state: State) -> bool:
        """Whether it has proved that no game has the best game's dots and one more."""
        return False


def new_record(*names: str) -> Any:
    """Named integers, which Python and kernels can both change. A state holds its `base`."""
    return new_records(1, *names)[0]


def new_records(size: int, *names: str) -> np.ndarray:
    return np.zeros(size, (np.record, [(name, np.int64) for name in names]))


def counts_in(state: State) -> Any:
    return state["counts"][0]


def arrays_in(state: State, kind: Any, prefix: str = "") -> Any:
    """Some of a state's arrays and records, as a named tuple."""
    arrays = (state[prefix + name] for name in kind._fields)
    return kind(*(array[0] if array.dtype.names and len(array) == 1 else array for array in arrays))


def as_state(arrays: Any, prefix: str = "") -> State:
    return {
        prefix + name: cast(np.ndarray, part.base) if isinstance(part, np.record) else part
        for name, part in arrays._asdict().items()
    }


@inlined
def draw(rng: np.ndarray, count: int) -> int:
    """A random index below `count`, by Knuth's linear congruential generator."""
    rng[0] = np.uint64(rng[0]) * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return engine.pick(rng[0] >> 32 & 0xFFFFFFFF, count)


@inlined
def seed_rng(rng: np.ndarray, key: int, playout: int, turn: int) -> None:
    """Seed `draw` from two of a playout's random numbers."""
    rng[0] = engine.random_bits(key, playout, turn) << 31
    rng[0] ^= engine.random_bits(key, playout, turn + 1)


@inlined
def copy_moves(target: np.ndarray, source: np.ndarray, number: int) -> None:
    for index in range(number):
        target[index] = source[index]


@inlined
def count_playout(task: Task, game: np.ndarray, score: int) -> bool:
    """Count a finished game. Returns whether it is the new best."""
    task.counts.playouts += 1
    return keep_if_best(task, game[:score])


@inlined
def keep_if_best(task: Task, game: np.ndarray) -> bool:
    dots = len(task.best_start)
    better = len(game) - dots > task.counts.score and fits(game, dots)
    if better:
        task.counts.score = len(game) - dots
        copy_moves(task.best_start, game, dots)
        copy_moves(task.best, game[dots:], len(game) - dots)
    return better


@inlined
def fits(game: np.ndarray, dots: int) -> bool:
    """Whether a game stays on a board that is centred on its free start, as a `Game`'s is."""
    if not dots:
        return True
    for shift in (CELL_SHIFT, CELL_SHIFT + 6):
        low, high = engine.SIZE, 0
        for dot in game[:dots]:
            low, high = min(low, dot >> shift & 63), max(high, dot >> shift & 63)
        for move in game:
            place = (move >> shift & 63) + (engine.SIZE - 1 - low - high) // 2
            if not engine.MARGIN <= place < engine.SIZE - engine.MARGIN:
                return False
    return True
