"""A trained value, and its file."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..core.game import Game
from ..core.lanes import aligned_zeros
from ..core.rules import variant_name
from ..util import paths
from ..util.arguments import checked
from ..util.errors import MorpionError, brief
from ..util.files import FilePath, naming
from ..util.tensors import read_arrays, write_arrays
from . import evaluator
from .evaluator import EMBEDDING_LIMIT, EMBEDDING_SCALE, HIDDEN, WIDTH, Layers, Weights
from .patterns import pattern_numbers

_KIND = "value model"
# The optimistic output shares the embeddings, and has a copy of each other layer.
OPTIMISTIC = {name: f"optimistic_{name}" for name in Layers._fields[1:]}
LARGEST = 1e6  # Below this, no sum in the head can overflow.


def shapes(variant: str) -> dict[str, tuple[int, int]]:
    patterns = int(pattern_numbers(int(variant[0])).max()) + 1
    sizes = [(2 * patterns, WIDTH), (WIDTH, HIDDEN), (1, HIDDEN), (1, HIDDEN), (1, WIDTH), (1, 1)]
    return dict(zip(Layers._fields, sizes, strict=True))


def with_both_outputs(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """An optimistic layer that is missing is the same as the first output's."""
    copies = {OPTIMISTIC[name]: parameters[name] for name in OPTIMISTIC if name in parameters}
    return {**parameters, **copies, **parameters}


def layers_of(parameters: Mapping[str, np.ndarray], optimistic: bool = False) -> Layers:
    """The layers of one output."""
    names = OPTIMISTIC if optimistic else {}
    return Layers(*(parameters[names.get(name, name)] for name in Layers._fields))


def compiled(
    variant: str, parameters: Mapping[str, np.ndarray], optimistic: bool = False
) -> Weights:
    """The parameters of one output, as the kernels take them."""
    own = layers_of(parameters, optimistic)
    quantised = (
        np.rint(own.embeddings * EMBEDDING_SCALE)
        .clip(-EMBEDDING_LIMIT, EMBEDDING_LIMIT)
        .astype(np.int16)
    )
    quantised[:: len(quantised) // 2] = 0  # The blank pattern has no embedding.
    layers = {}
    for name, array in own._replace(embeddings=quantised)._asdict().items():
        layers[name] = aligned_zeros(*array.shape, dtype=array.dtype)
        layers[name][:] = array
    length = int(variant[0])
    return Weights(Layers(**layers), pattern_numbers(length), (1 << length - 1) - 1)


def blank_weights(variant: str) -> Weights:
    return compiled(variant, {name: np.zeros(size, "f") for name, size in shapes(variant).items()})


class ValueModel:
    """The parameters of a `PatternNet`, ready to judge games. It needs no torch."""

    def __init__(
        self,
        variant: str,
        parameters: Mapping[str, Any],
        provenance: Mapping[str, Any] | None = None,
    ) -> None:
        self.variant = variant_name(variant)
        self.provenance = dict(provenance or {})  # How it was trained.
        parameters, wanted = with_both_outputs(parameters), with_both_outputs(shapes(self.variant))
        if {name: np.shape(array) for name, array in parameters.items()} != wanted:
            raise MorpionError(f"the weights are not those of a {self.variant} value")
        self.parameters = {name: np.asarray(parameters[name]).astype("f") for name in wanted}
        if not all((np.abs(array) < LARGEST).all() for array in self.parameters.values()):
            raise MorpionError(f"some weights are not numbers below {LARGEST:,.0f}")
        self._weights = compiled(self.variant, self.parameters)
        self._optimistic = compiled(self.variant, self.parameters, optimistic=True)

    @property
    def fingerprint(self) -> str:
        """A short digest of the weights, to tie a result to the model that gave it."""
        outputs = (b"".join(map(bytes, each.layers)) for each in (self._weights, self._optimistic))
        return hashlib.sha256(b"".join(dict.fromkeys(outputs))).hexdigest()[:12]

    @checked
    def estimate(self, game: Game, *, optimistic: bool = False) -> float:
        """How many more moves it expects: by its own play, or if `optimistic` with a search."""
        opening, weights = game._opening(), self._for(game, optimistic)
        return evaluator.estimates(weights, opening._replace(moves=opening.moves[:0]))[0]

    @checked
    def estimates(self, game: Game, *, optimistic: bool = False) -> np.ndarray:
        """The moves to come after each of `game.legal_moves()`: exactly 0, or at least 1."""
        return evaluator.estimates(self._for(game, optimistic), game._opening_to_judge())[1]

    def save(self, path: FilePath) -> None:
        """Write the weights, the variant and the provenance, atomically."""
        header = {"variant": self.variant, "provenance": self.provenance}
        write_arrays(path, _KIND, self.parameters, header)

    @classmethod
    def load(cls, path: FilePath) -> "ValueModel":
        """Read a file that `save` wrote."""
        parameters, header = read_arrays(path, _KIND)
        with naming(path):
            if not isinstance(header.get("provenance"), dict):
                raise MorpionError("its header has no provenance")
            return cls(header.get("variant", ""), parameters, header["provenance"])

    def _for(self, game: Game, optimistic: bool = False) -> Weights:
        if game.variant != self.variant:
            raise MorpionError(
                f"the value is trained for {self.variant}, but the variant is {game.variant}"
            )
        return self._optimistic if optimistic else self._weights


load_value = ValueModel.load


@checked
def save_value(model: ValueModel, path: FilePath) -> None:
    """The same as `model.save(path)`."""
    model.save(path)


@checked
def find_value(variant: str = "5T", *folders: Path) -> ValueModel:
    """The value that notebook 10 trained for `variant`: from a run's folder, or the default."""
    return load_value(value_file(variant, *folders))


def value_file(variant: str, *folders: Path) -> Path:
    variant = variant_name(variant)
    if found := paths.find_model(f"value_{variant}", variant, *folders):
        return found[0]
    raise MorpionError(
        f"no value is trained for {variant}: `morpion run 10 -p variant {variant}` trains one"
    )


def model_for(game: Game, model: Any) -> ValueModel:
    """What a `model` argument means: a `ValueModel`, its file, or None for ours."""
    if model is None:
        model = find_value(game.variant)
    if isinstance(model, ValueModel):
        model._for(game)
        return model
    if not isinstance(model, str | Path):
        raise MorpionError(f"model must be a ValueModel or its file, not {brief(model)}")
    loaded = load_value(model)
    with naming(model):
        return model_for(game, loaded)
