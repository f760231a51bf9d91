"""Playing many games, on threads."""

import math
import threading
import time

import numpy as np

from ..core import engine
from ..core.game import Game, given_game
from ..core.playouts import Games
from ..core.rules import off_board
from ..core.starts import Start
from ..util.errors import MorpionError, positive_number, whole_number
from ..util.machine import check_memory, worker_count
from ..util.progress import progress_bar
from ..util.threads import Threads, finished
from .kinds import Player, Strategy, as_player, seed_key

MAX_GAMES = 1_000_000_000
_SLICE_SECONDS = 0.05  # A kernel cannot be interrupted, so each call is kept about this short.


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during `play_games`. `scores` has the games finished, from game 0 on."""

    def __init__(self, scores: np.ndarray) -> None:
        super().__init__(f"stopped after {len(scores):,} games")
        self.scores = scores


def play_game(
    player: Strategy, index: int = 0, *, variant: str = "5T", start: Start = "cross", seed: int = 0
) -> Game:
    """Game number `index` of `play_games` with the same arguments, move by move."""
    game = Game(variant, start)
    as_player(player)._finish(game, seed, whole_number("index", index, 0, MAX_GAMES))
    return game


def play_games(
    player: Strategy,
    games: int | None = None,
    *,
    seconds: float | None = None,
    variant: str = "5T",
    start: Start = "cross",
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
    from_game: Game | None = None,
) -> np.ndarray:
    """The scores of many games, as int16. They depend on the seed, and not on `workers`.

    With `seconds`, no game begins after so long, and `games` is at most a limit.
    With `from_game`, each plays on from that position, whatever `variant` and `start` are.
    Ctrl-C raises `Interrupted`, which holds the scores so far.
    """
    game = Game(variant, start) if from_game is None else given_game("from_game", from_game)
    strategy, key = as_player(player), seed_key(seed)
    if games is None and seconds is None:
        raise MorpionError("give a number of games, or seconds")
    limit = MAX_GAMES if games is None else whole_number("games", games, 0, MAX_GAMES)
    allowed = math.inf if seconds is None else positive_number("seconds", seconds)
    threads = min(worker_count(workers), max(1, limit) if strategy._compiled else 1)
    what = f"{limit:,} games on {threads:,} threads"
    check_memory(what, 2 * limit if seconds is None else 0, threads, "ask for fewer")
    # Compile here, off the clock and where Ctrl-C can reach, by playing no games.
    strategy._kernel(game)(Games(key, 0, np.empty(0, np.int16), np.empty((1, 0), np.int32)))
    return _on_threads(strategy, game, key, threads, limit, allowed, show=progress)


def _on_threads(
    player: Player, game: Game, key: int, threads: int, limit: int, seconds: float, *, show: bool
) -> np.ndarray:
    """Threads claim games in order, so those finished are always the first ones."""
    deadline, is_timed = time.perf_counter() + seconds, seconds < math.inf
    scores = np.empty(0 if is_timed else limit, np.int16)
    slices = [scores]  # Under a time budget, each slice brings its own room.
    lock = threading.Lock()
    stop = threading.Event()
    claimed = 0

    def work() -> None:
        nonlocal claimed
        play, size = player._kernel(game), 1
        history = np.empty((1, engine.MAX_SCORE), np.int32)
        while claimed < limit and not stop.is_set():
            if claimed and time.perf_counter() > deadline:
                return
            with lock:
                first, left = claimed, limit - claimed
                claimed += min(size, 1 + left // threads, left)
                own = scores[first:claimed]
                if is_timed:
                    slices.append(own := np.empty(claimed - first, np.int16))
            began = time.perf_counter()
            play(Games(key, first, own, history))
            if (own == engine.OFF_BOARD).any():
                raise off_board(f"game {first + own.argmin()}")
            own += game.score
            spent = time.perf_counter() - began
            if began + 4 * spent > deadline:  # Shorter slices, to stop on time.
                size = max(1, size // 2)
            elif spent < _SLICE_SECONDS:
                size = min(2 * size, limit)

    running = []
    interrupted = False
    bar = progress_bar("playing", None if is_timed else limit, "game", show=show)
    with bar, Threads(threads) as pool:
        try:
            running = [pool.submit(work) for _ in range(threads)]
            # A worker ends only when it fails or when no game is left to claim.
            while not finished(running):
                bar.update(claimed - bar.n)
        except KeyboardInterrupt:
            interrupted = True
        finally:
            stop.set()
    for job in running:
        job.result()
    played = np.concatenate(slices) if is_timed else scores[:claimed]
    if interrupted:
        raise Interrupted(played)
    return played
