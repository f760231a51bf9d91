"""Ways to play one game, and playing many. `morpion_lib` itself offers the public names."""

from .batch import Interrupted, play_game, play_games
from .kinds import (
    HeuristicPlayer,
    ImagePlayer,
    LookaheadPlayer,
    ModelPlayer,
    NetworkPlayer,
    Player,
    RandomPlayer,
    Strategy,
    ValuePlayer,
    WeightedPlayer,
)

__all__ = [
    "HeuristicPlayer",
    "ImagePlayer",
    "Interrupted",
    "LookaheadPlayer",
    "ModelPlayer",
    "NetworkPlayer",
    "Player",
    "RandomPlayer",
    "Strategy",
    "ValuePlayer",
    "WeightedPlayer",
    "play_game",
    "play_games",
]
