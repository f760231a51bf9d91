"""The players by name, for the command line and the board. Internal."""

from collections.abc import Callable
from typing import Any

from ..util.lazy import research
from .kinds import ImagePlayer, NetworkPlayer, Player, RandomPlayer, WeightedPlayer


def network_player(variant: str, model: str | None = None, **options: Any) -> NetworkPlayer:
    from ..cnn.weights import find_network, load_for  # Late: they import torch.

    network = find_network("counting", variant) if model is None else load_for(variant, model)
    return NetworkPlayer(network, **options)


# What makes each player from a variant and options, and the options that it takes.
PLAYERS: dict[str, tuple[Callable[..., Player], tuple[str, ...]]] = {
    "weighted": (lambda _, **options: WeightedPlayer(**options), ("beta",)),
    "random": (lambda _: RandomPlayer(), ()),
    "network": (network_player, ("beta", "model")),
    "image": (lambda _, **options: ImagePlayer(**options), ("beta", "model")),
    "value": (lambda _, **options: research("ValuePlayer")(**options), ("beta", "model")),
}
