"""Training a value by self-play. It uses the searches, which use the value, so it stands apart."""

from .learning import Recipe, train_value
from .samples import examples, training_game, unseen

__all__ = ["Recipe", "examples", "train_value", "training_game", "unseen"]
