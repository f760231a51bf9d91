"""Self-play with tree search, after Silver et al. 2018. docs/alphazero.md describes it."""

from .agent import Agent, Thought, find_agent, load_agent, save_agent
from .connect import Connect
from .learning import losses, train
from .network import ResidualNet
from .recipe import Recipe

__all__ = [
    "Agent",
    "Connect",
    "Recipe",
    "ResidualNet",
    "Thought",
    "find_agent",
    "load_agent",
    "losses",
    "save_agent",
    "train",
]
