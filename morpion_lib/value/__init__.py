"""A learned estimate of the moves that remain. docs/value.md describes it.

`value.network` defines the model in torch, and `value.training` trains it.
"""

from .completion import CompletionPolicy, load_policy, save_policy
from .model import ValueModel, find_value, load_value, save_value

__all__ = [
    "CompletionPolicy",
    "ValueModel",
    "find_value",
    "load_policy",
    "load_value",
    "save_policy",
    "save_value",
]
