"""The settings of a training."""

from dataclasses import dataclass

from ..util.errors import number_between, positive_number, whole_number
from .search import MAX_SIMULATIONS


@dataclass(frozen=True)
class Recipe:
    games: int
    simulations: int = 250
    full_searches: float = 0.25  # The share of moves that get them all. The others get a sixth.
    exploration: float = 1.5  # PUCT's constant.
    random_moves: int = 0  # The most random moves that begin a game. They are not learned from.
    sampled_moves: int = 6  # The moves after those that are drawn by their visit counts.
    foresight: float = 0.8  # TD(λ)'s λ: at 1 the target is the outcome; at 0, the search's value.
    train_every: int = 10  # Games.
    reuse: float = 6.0  # How often a position is learned from, on average.
    memory: int = 200_000  # The replay buffer's size, in positions.
    learning_rate: float = 0.002
    at_once: int = 128  # Games under way.
    draws_after: int | None = None  # After so many moves, a level game may be called a draw.
    most_fours: int | None = None  # That the search tries for a position, if not the usual number.

    def __post_init__(self) -> None:
        for name, low, high in (
            ("games", 1, 10**9),
            ("simulations", 1, MAX_SIMULATIONS),
            ("random_moves", 0, 1000),
            ("sampled_moves", 0, 1000),
            ("train_every", 1, 10**9),
            ("memory", 1, 250_000),
            ("at_once", 1, 4096),
        ):
            whole_number(name, getattr(self, name), low, high)
        for name in ("draws_after", "most_fours"):
            if getattr(self, name) is not None:
                whole_number(name, getattr(self, name), 0, 1000)
        for name in ("full_searches", "foresight"):
            number_between(name, getattr(self, name), 0, 1)
        for name in ("exploration", "reuse", "learning_rate"):
            positive_number(name, getattr(self, name))
