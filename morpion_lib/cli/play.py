"""Play many games and write their scores."""

from argparse import ArgumentParser, Namespace

import numpy as np

from ..players.batch import MAX_GAMES, Interrupted, play_games
from ..players.kinds import Player
from ..players.registry import PLAYERS
from ..util.errors import MorpionError, whole_number
from ..util.files import real_path, replacing
from ..util.machine import check_disk
from .common import INTERRUPTED

_ROWS_AT_ONCE = 20_000


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--player", required=True, type=str.lower, choices=PLAYERS)
    add("--games", required=True, type=int, metavar="N", help="how many to play")
    add("--out", required=True, metavar="CSV", help="gets one score a row")
    add("--beta", type=float, metavar="B", help="greed: default 10, or 5 for value")
    add("--model", metavar="FILE", help="weights for network, image or value")
    add("--variant", default="5T", help="5T (default), 5D, 4T or 4D")
    add("--start", default="cross", help="cross (default), pipe, or a file of dots")
    add("--seed", type=int, default=0, metavar="S", help="default 0")
    add("--workers", type=int, metavar="W", help="threads (default: one a core)")


def main(options: Namespace) -> int:
    player, status = _player(options), 0
    whole_number("games", options.games, 0, MAX_GAMES)
    check_disk(f"{options.games:,} scores", 3 * options.games, real_path(options.out), "play fewer")
    with replacing(options.out) as file:  # Opened first, so that a bad path costs no games.
        try:
            setting = {key: vars(options)[key] for key in ("variant", "start", "seed", "workers")}
            scores = play_games(player, options.games, **setting)
        except Interrupted as stopped:
            scores, status = stopped.scores, INTERRUPTED
            if not len(scores):
                raise
        file.write(b"score\n")
        rows = np.array([b"%d\n" % score for score in range(scores.max(initial=0) + 1)])
        for first in range(0, len(scores), _ROWS_AT_ONCE):
            file.write(rows[scores[first : first + _ROWS_AT_ONCE]].tobytes().replace(b"\0", b""))
    summary = f", mean {scores.mean():.2f}, best {scores.max()}" if len(scores) else ""
    print(f"{options.out}: {len(scores):,} games{summary}{' (interrupted)' if status else ''}")
    return status


def _player(options: Namespace) -> Player:
    make, taken = PLAYERS[options.player]
    given = {
        name: value for name in ("model", "beta") if (value := vars(options)[name]) is not None
    }
    if flag := min(given.keys() - taken, default=None):
        players = [name for name, (_, flags) in PLAYERS.items() if flag in flags]
        raise MorpionError(f"--{flag} is for --player {' or '.join(players)}")
    return make(options.variant, **given)
