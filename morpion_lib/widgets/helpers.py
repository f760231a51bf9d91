"""The hints and the finishers that every board offers. Internal."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from ..core.game import Game
from ..players.kinds import ImagePlayer, Strategy
from ..players.registry import PLAYERS, network_player
from ..search import hunt
from ..search.methods import DEFAULT
from ..value.model import find_value

Hint = Callable[[Game], Any]  # A number for each legal move; more is better.
Finisher = Callable[[Game, int], Game]  # From a position and a seed, to a finished game.
SEARCH_SECONDS = 1


def usual_hints() -> dict[str, Hint]:
    """Models are read at first use, so one that is missing for a variant stops nothing else."""
    value, counter = cache(find_value), cache(network_player)
    image = ImagePlayer()
    return {
        "legal moves left": lambda game: [
            len(game.copy().play(move).legal_moves()) for move in game.legal_moves()
        ],
        "counting network": lambda game: counter(game.variant).counts(game),
        "image player": lambda game: game.score + image.estimates(game),
        "value: final score": lambda game: game.score + 1 + value(game.variant).estimates(game),
    }


def finish_by(player: Strategy) -> Finisher:
    return lambda game, seed: game.play_out(player, seed)


def _play(player: str, game: Game, seed: int) -> Game:
    return game.play_out(PLAYERS[player][0](game.variant), seed)


def _search(method: str, game: Game, seed: int) -> Game:
    return hunt(method, seconds=SEARCH_SECONDS, from_game=game, seed=seed, progress=False).best


def usual_finishers() -> dict[str, Finisher]:
    finishers: dict[str, Finisher] = {f"{name} player": partial(_play, name) for name in PLAYERS}
    for method in ("pool", "guided", "learned", DEFAULT):
        advice = " ★" if method == DEFAULT else ""
        finishers[f"{method} search, {SEARCH_SECONDS} s{advice}"] = partial(_search, method)
    return finishers
