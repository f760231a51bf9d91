"""AlphaZero on Morpion, with the value's pattern network. docs/alphazero.md describes it."""

from .learning import Recipe, gradient_of, train
from .network import PolicyValueNet
from .playing import play, visit_counts

__all__ = ["PolicyValueNet", "Recipe", "gradient_of", "play", "train", "visit_counts"]
