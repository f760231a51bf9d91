"""Playing many games, on threads."""

import math
import threading
import time
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from ..core import engine
from ..core.game import Game, given_game
from ..core.playouts import Games
from ..core.rules import off_board
from ..core.starts import Start
from ..util.errors import MorpionError, positive_number, whole_number
from ..util.machine import check_memory, worker_count
from ..util.progress import progress_bar
from .kinds import Player, Strategy, as_player, seed_key

MAX_GAMES = 1_000_000_000
_TIMED_BLOCK = 1_000_000  # Under a time budget, room is made for so many scores at a time.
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
    threads = min(worker_count(workers), limit if strategy._compiled else 1)
    what = f"{limit:,} games on {threads:,} threads"
    check_memory(what, 2 * limit if seconds is None else 0, threads, "ask for fewer")
    # Compile here, off the clock and where Ctrl-C can reach, by playing no games.
    strategy._kernel(game)(Games(key, 0, np.empty(0, np.int16), np.empty((1, 0), np.int32)))
    batch = _Batch(strategy, game, key, threads, time.perf_counter() + allowed)
    blocks, interrupted = [np.empty(0, np.int16)], False
    with progress_bar("playing", limit if seconds is None else None, "game", show=progress) as bar:
        while batch.claimed < limit and not (interrupted or batch.is_out_of_time()):
            size = limit if seconds is None else min(_TIMED_BLOCK, limit - batch.claimed)
            scores, interrupted = batch.play(size, bar)
            blocks.append(scores)
    scores = blocks[-1] if seconds is None else np.concatenate(blocks)
    if interrupted:
        raise Interrupted(scores)
    return scores


@dataclass
class _Batch:
    """Threads claim games in order, so those finished are always the first ones."""

    strategy: Player
    game: Game
    key: int
    threads: int
    deadline: float
    claimed: int = 0

    def is_out_of_time(self) -> bool:
        return self.claimed > 0 and time.perf_counter() > self.deadline

    def play(self, games: int, bar: tqdm) -> tuple[np.ndarray, bool]:
        """The scores of up to so many further games, and whether Ctrl-C cut them short."""
        scores, offset = np.empty(games, np.int16), self.claimed
        lock = threading.Lock()
        stop = threading.Event()
        running = []
        interrupted = False

        def work() -> None:
            play, size = self.strategy._kernel(self.game), 1
            history = np.empty((1, engine.MAX_SCORE), np.int32)
            while not (stop.is_set() or self.is_out_of_time()) and self.claimed < offset + games:
                with lock:
                    first, left = self.claimed, offset + games - self.claimed
                    own = scores[first - offset :][: min(size, 1 + left // self.threads)]
                    self.claimed += len(own)
                began = time.perf_counter()
                play(Games(self.key, first, own, history))
                if (own == engine.OFF_BOARD).any():
                    raise off_board(f"game {first + own.argmin()}")
                own += self.game.score
                spent = time.perf_counter() - began
                if began + 4 * spent > self.deadline:  # Shorter slices, to stop on time.
                    size = max(1, size // 2)
                elif spent < _SLICE_SECONDS:
                    size = min(2 * size, games)

        with ThreadPoolExecutor(self.threads) as pool:
            try:
                running = [pool.submit(work) for _ in range(self.threads)]
                # A worker ends only when it fails or when no game is left to claim.
                while not wait(running, 0.2, FIRST_COMPLETED).done:
                    bar.update(self.claimed - bar.n)
            except KeyboardInterrupt:
                interrupted = True
            finally:
                stop.set()
        for job in running:
            job.result()
        return scores[: self.claimed - offset], interrupted
