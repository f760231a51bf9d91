"""Playing many games, on threads."""

import threading
import time
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

import numpy as np

from ..core import engine
from ..core.game import Game, given_game
from ..core.playouts import Games
from ..core.rules import off_board
from ..core.starts import Start
from ..util.errors import whole_number
from ..util.machine import worker_count
from ..util.progress import progress_bar
from .kinds import Strategy, as_player, seed_key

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
    games: int,
    *,
    variant: str = "5T",
    start: Start = "cross",
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
    from_game: Game | None = None,
) -> np.ndarray:
    """The scores of many games, as int16. They depend on the seed, and not on `workers`.

    With `from_game`, each plays on from that position, whatever `variant` and `start` are.
    Ctrl-C raises `Interrupted`, which holds the scores so far.
    """
    game = Game(variant, start) if from_game is None else given_game("from_game", from_game)
    strategy, key = as_player(player), seed_key(seed)
    scores = np.empty(whole_number("games", games, 0, MAX_GAMES), np.int16)
    threads = min(worker_count(workers), games if strategy._compiled else 1)
    # Compile here, where Ctrl-C can reach, by playing no games.
    strategy._kernel(game)(Games(key, 0, scores[:0], np.empty((1, 0), np.int32)))
    lock, stop, claimed = threading.Lock(), threading.Event(), 0

    def work() -> None:
        nonlocal claimed
        play, history, size = strategy._kernel(game), np.empty((1, engine.MAX_SCORE), np.int32), 1
        while not stop.is_set() and claimed < games:
            with lock:
                first = claimed
                claimed = last = min(games, first + min(size, 1 + (games - first) // threads))
            began = time.perf_counter()
            play(Games(key, first, scores[first:last], history))
            if (scores[first:last] == engine.OFF_BOARD).any():
                raise off_board(f"game {first + scores[first:last].argmin()}")
            scores[first:last] += game.score
            if time.perf_counter() - began < _SLICE_SECONDS:
                size = min(2 * size, games)

    bar = progress_bar("playing", games, "game", show=progress)
    running, interrupted = [], False
    with bar, ThreadPoolExecutor(threads or 1) as pool:
        try:
            running = [pool.submit(work) for _ in range(threads)]
            # A worker ends only when it fails or when no game is left to claim.
            while running and not wait(running, 0.2, FIRST_COMPLETED).done:
                bar.update(claimed - bar.n)
        except KeyboardInterrupt:
            interrupted = True
        finally:
            stop.set()
    for job in running:
        job.result()
    if interrupted:
        raise Interrupted(scores[:claimed])
    return scores
