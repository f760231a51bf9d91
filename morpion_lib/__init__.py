"""Morpion Solitaire: the rules, players and game files. docs/library.md lists what is public."""

import os

# Before torch loads. Its threads would spin as they wait, and crawl whenever a core is busy.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

from .core.game import Game, Move
from .core.likeness import families, likeness
from .core.symmetry import same_game
from .players.batch import Interrupted, play_game, play_games
from .players.kinds import (
    ImagePlayer,
    LookaheadPlayer,
    ModelPlayer,
    NetworkPlayer,
    RandomPlayer,
    WeightedPlayer,
)
from .records import load, save
from .util.errors import IllegalMoveError, MorpionError, OffBoardError
from .util.lazy import research as __getattr__  # noqa: F401
from .version import __version__

__all__ = [
    "Game",
    "HeuristicPlayer",
    "IllegalMoveError",
    "ImagePlayer",
    "Interrupted",
    "LookaheadPlayer",
    "ModelPlayer",
    "MorpionError",
    "Move",
    "NetworkPlayer",
    "OffBoardError",
    "RandomPlayer",
    "ValuePlayer",
    "WeightedPlayer",
    "__version__",
    "families",
    "likeness",
    "load",
    "play_game",
    "play_games",
    "same_game",
    "save",
]
