"""A completion policy, which chooses the lines that fill the hole in a pool's child; its file."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..core.game import Game
from ..core.rules import variant_name
from ..util import paths
from ..util.arguments import checked
from ..util.errors import MorpionError, brief
from ..util.files import FilePath, naming
from ..util.tensors import read_arrays, write_arrays
from .features import SHAPE

_KIND = "completion policy"
LIMIT = 8.0  # Of a weight, so that a move's odds, a product of ten, stay finite and above zero.


class CompletionPolicy:
    """A weight for each feature of a move. With none given, all moves are equally likely."""

    def __init__(
        self, variant: str = "5T", weights: Any = None, provenance: Mapping[str, Any] | None = None
    ) -> None:
        self.variant = variant_name(variant)
        if self.variant[0] != "5":
            raise MorpionError(f"a completion policy is for 5T and 5D, not {self.variant}")
        self.provenance = dict(provenance or {})  # How it was trained.
        if weights is not None and np.shape(weights) != SHAPE:
            raise MorpionError("the weights are not those of a completion policy")
        self.weights = np.array(np.zeros(SHAPE) if weights is None else weights, np.float32)
        self._odds()

    @property
    def fingerprint(self) -> str:
        """A short digest of the weights, to tie a result to the policy that gave it."""
        return hashlib.sha256(self.weights.tobytes()).hexdigest()[:12]

    def save(self, path: FilePath) -> None:
        """Write the weights, the variant and the provenance, atomically."""
        header = {"variant": self.variant, "provenance": self.provenance}
        write_arrays(path, _KIND, {"weights": self.weights}, header)

    @classmethod
    def load(cls, path: FilePath) -> "CompletionPolicy":
        """Read a file that `save` wrote."""
        arrays, header = read_arrays(path, _KIND)
        with naming(path):
            return cls(header["variant"], arrays["weights"], header["provenance"])

    def _odds(self) -> np.ndarray:
        if not (np.abs(self.weights) <= LIMIT).all():
            raise MorpionError(f"some weights are not numbers within ±{LIMIT:.0f}")
        return odds_of(self.weights)


def odds_of(weights: np.ndarray) -> np.ndarray:
    # Rounded from doubles, since the last digit of numpy's exp depends on the processor.
    return np.exp(weights.ravel(), dtype=np.float64).astype(np.float32)


load_policy = CompletionPolicy.load


@checked
def save_policy(policy: CompletionPolicy, path: FilePath) -> None:
    """The same as `policy.save(path)`."""
    policy.save(path)


def policy_for(game: Game, policy: Any) -> CompletionPolicy:
    """What a `policy` argument means: a `CompletionPolicy`, its file, or None for the default."""
    if policy is None:
        policy = paths.policy_file("completion", game.variant)
    if isinstance(policy, str | Path):
        loaded = load_policy(policy)
        with naming(policy):
            return policy_for(game, loaded)
    if not isinstance(policy, CompletionPolicy):
        raise MorpionError(f"policy must be a CompletionPolicy or its file, not {brief(policy)}")
    if policy.variant != game.variant:
        raise MorpionError(
            f"the policy is trained for {policy.variant}, but the variant is {game.variant}"
        )
    return policy
