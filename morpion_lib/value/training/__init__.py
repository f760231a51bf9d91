"""Training a value by self-play. It uses the searches, which use the value, so it stands apart."""

from .learning import Recipe, train_value
from .reinforce import PolicyRecipe, train_policy
from .samples import examples, training_game
from .teaching import teacher_feed

__all__ = [
    "PolicyRecipe",
    "Recipe",
    "examples",
    "teacher_feed",
    "train_policy",
    "train_value",
    "training_game",
]
