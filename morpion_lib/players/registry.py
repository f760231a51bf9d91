"""The players by name, for the command line and the board. Internal."""

from collections.abc import Callable
from typing import Any

from ..core.rules import variant_name
from ..util.errors import MorpionError
from ..util.files import naming
from .kinds import NetworkPlayer, Player, RandomPlayer, ValuePlayer, WeightedPlayer


def network_player(variant: str, model: str | None = None, **options: Any) -> NetworkPlayer:
    from ..cnn.weights import find_network, load_network, trained_for  # Late: they import torch.

    if model is None:
        return NetworkPlayer(find_network("counting", variant), **options)
    network, variant = load_network(model), variant_name(variant)
    with naming(model):
        if trained_for(network) not in (None, variant):
            raise MorpionError(f"trained for {trained_for(network)}, but --variant is {variant}")
        return NetworkPlayer(network, **options)


# What makes each player from a variant and options, and the options that it takes.
PLAYERS: dict[str, tuple[Callable[..., Player], tuple[str, ...]]] = {
    "weighted": (lambda _, **options: WeightedPlayer(**options), ("beta",)),
    "random": (lambda _: RandomPlayer(), ()),
    "network": (network_player, ("beta", "model")),
    "value": (lambda _, **options: ValuePlayer(**options), ("beta", "model")),
}
