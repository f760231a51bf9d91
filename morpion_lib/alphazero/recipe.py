"""The settings of a training."""

from dataclasses import dataclass
from typing import Annotated

from ..util.errors import CheckedFields, Positive, Share, whole
from .search import MAX_SIMULATIONS

Count = Annotated[int, whole(0, 1000)]


@dataclass(frozen=True)
class Recipe(CheckedFields):
    """How self-play trains an agent for a connect game."""

    games: Annotated[int, whole(1, 10**9)]
    simulations: Annotated[int, whole(1, MAX_SIMULATIONS)] = 250
    full_searches: Share = 0.25  # The share of moves that get them all. The others get a sixth.
    exploration: Positive = 1.5  # PUCT's constant.
    random_moves: Count = 0  # The most random moves that begin a game. They are not learned from.
    sampled_moves: Count = 6  # The moves after those that are drawn by their visit counts.
    td_lambda: Share = 0.8  # TD(λ)'s λ: at 1 the target is the outcome; at 0, the search's value.
    train_every: Annotated[int, whole(1, 10**9)] = 10  # Games.
    reuse: Positive = 6.0  # How often a position is learned from, on average.
    memory: Annotated[int, whole(1, 250_000)] = 200_000  # The replay buffer's size, in positions.
    learning_rate: Positive = 0.002
    at_once: Annotated[int, whole(1, 4096)] = 128  # Games under way.
    draws_after: Count | None = None  # After so many moves, a level game may be called a draw.
