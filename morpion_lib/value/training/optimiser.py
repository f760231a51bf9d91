"""AdamW for the pattern networks, on arrays that a checkpoint can keep. Internal."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.kernels import kernel
from ...util.tensors import Arrays
from ..evaluator import EMBEDDING_LIMIT, EMBEDDING_SCALE

_MOMENTUM = 0.9
_SQUARES = 0.995
_DECAY = 0.01
_HEAD_RATE = 0.1
_TABLES = ("embeddings", "drawn")  # Any other layer is part of a head.


class _Step(NamedTuple):
    rate: float
    decay: float
    correction: float  # Of the bias of `squares`.


def initial_weights(shapes: dict[str, tuple[int, int]], key: int) -> Arrays:
    bits = np.random.PCG64(key)  # Its raw output is the same in every numpy.
    spreads = {name: 0.35 if name in _TABLES else 0.25 for name in shapes}
    return {
        name: ((bits.random_raw(shape) * 2.0**-64 - 0.5) * spreads[name]).astype("f")
        for name, shape in shapes.items()
    }


def with_means(weights: Arrays) -> Arrays:
    """Copies of the weights, and beside each the running means that `descend` keeps."""
    means = {
        f"{name}/{mean}": np.zeros_like(array)
        for name, array in weights.items()
        for mean in ("momentum", "squares")
    }
    return {name: array.copy() for name, array in weights.items()} | means


def descend(arrays: Arrays, name: str, parts: Sequence[np.ndarray], rate: float, step: int) -> None:
    """Take step number `step`, from 1, along the sum of some parts of one layer's gradient."""
    own = _Step(rate, _DECAY, 1 - _SQUARES**step)
    if name not in _TABLES:
        own = own._replace(rate=rate * _HEAD_RATE, decay=0.0)
    _adam(arrays[name], arrays[f"{name}/momentum"], arrays[f"{name}/squares"], tuple(parts), own)


@kernel
def _adam(
    weights: np.ndarray, momentum: np.ndarray, squares: np.ndarray, parts: tuple, step: _Step
) -> None:
    rate, decay, correction = step
    slopes, real = parts[0].ravel(), np.float32
    for part in range(1, len(parts)):
        slopes += parts[part].ravel()
    flat = weights.ravel()
    first = momentum.ravel()
    second = squares.ravel()
    limit = real(EMBEDDING_LIMIT / EMBEDDING_SCALE if decay else np.inf)
    for index in range(len(flat)):
        slope = slopes[index]
        # The small constants keep idle weights' means from decaying into slow subnormal numbers.
        first[index] += (slope + real(1e-20) - first[index]) * real(1 - _MOMENTUM)
        second[index] += (slope * slope + real(1e-8) - second[index]) * real(1 - _SQUARES)
        stride = (
            first[index] / np.sqrt(second[index] * real(1 / correction)) + real(decay) * flat[index]
        )
        flat[index] = min(limit, max(-limit, flat[index] - real(rate) * stride))
