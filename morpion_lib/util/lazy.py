"""The names by which the base reaches the research that stands on it. Internal."""

from pkgutil import resolve_name
from typing import Any

_NAMES = {
    "HeuristicPlayer": "heuristics.player:HeuristicPlayer",
    "ValuePlayer": "value.player:ValuePlayer",
    "ValueModel": "value.model:ValueModel",
    "value_file": "value.model:value_file",
    "train_value": "value.training:train_value",
    "Agent": "alphazero.agent:Agent",
    "agent_file": "alphazero.agent:agent_file",
    "train_agent": "alphazero.learning:train",
}


def research(name: str) -> Any:
    """It is imported only now, so that the base loads without it."""
    if name not in _NAMES:
        raise AttributeError(f"module 'morpion_lib' has no attribute {name!r}")
    return resolve_name(f"morpion_lib.{_NAMES[name]}")
