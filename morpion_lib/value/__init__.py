"""A learned estimate of the moves that remain. docs/value.md describes it.

`value.network` defines the model in torch, and `value.training` trains it.
"""

from .model import ValueModel, find_value, load_value, save_value

__all__ = ["ValueModel", "find_value", "load_value", "save_value"]
