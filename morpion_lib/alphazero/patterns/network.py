"""The pattern network with a policy head: its parameters, and its answers for one position."""

from typing import Any

import numpy as np
import torch
from torch import nn

from ...core import engine
from ...core.game import Game
from ...core.rules import variant_name
from ...util.arguments import checked
from ...util.errors import MorpionError, whole_number
from ...util.tensors import Arrays
from ...value import evaluator
from ...value.evaluator import WIDTH, Layers
from ...value.model import LARGEST, ValueModel, shapes
from ...value.training.optimiser import initial_weights
from .policy import Head, Network, find_priors


class PolicyValueNet(nn.Module):
    """A value's layers, and the policy's `drawn` and `choice`. Kernels evaluate it, not torch."""

    @checked
    def __init__(self, variant: str = "5T", seed: int = 0) -> None:
        super().__init__()
        self.variant = variant_name(variant)
        self.provenance: dict[str, Any] = {}  # How it was trained.
        sizes = shapes(self.variant)
        sizes |= {"drawn": sizes["embeddings"], "choice": (1, WIDTH)}
        weights = initial_weights(sizes, engine.random_key(whole_number("seed", seed, 0)))
        self.layers = nn.ParameterDict({name: torch.tensor(each) for name, each in weights.items()})

    @property
    def value(self) -> ValueModel:
        """Its value alone, as that is now, for the players and searches that take a `model`."""
        arrays = self._arrays()
        return ValueModel(self.variant, {name: arrays[name] for name in Layers._fields})

    @checked
    def priors(self, game: Game) -> np.ndarray:
        """The policy's probability for each of `game.legal_moves()`."""
        network, opening = self._compiled(game), game._opening_to_judge()
        position, count = evaluator.new_position(), len(opening.moves)
        evaluator.set_up(network.weights, position, opening)
        position.moves[:count] = opening.moves
        find_priors(network, position, count, opening.length)
        return position.values[:count].copy()

    def _arrays(self) -> Arrays:
        return {name: each.detach().cpu().float().numpy() for name, each in self.layers.items()}

    def _compiled(self, game: Game) -> Network:
        arrays = self._arrays()
        if not all((np.abs(arrays[name]) < LARGEST).all() for name in Head._fields):
            raise MorpionError(f"some weights are not numbers below {LARGEST:,.0f}")
        head = Head(arrays["drawn"].copy(), arrays["choice"].copy())
        return Network(self.value._for(game), head)
