"""A connect game's `ResidualNet` as one kernel, which skips what ReLU has set to zero. Internal."""

from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from ..core.engine import lowest_bit
from ..core.kernels import kernel, lean
from ..core.lanes import aligned_zeros, loader, positive_bits, relu, store, total
from .network import ResidualNet

CHANNELS = 32  # The sums for three cells then fit in AVX2's registers. Fewer are padded.
_load = loader(CHANNELS)


class _Weights(NamedTuple):
    filters: np.ndarray  # [layer × row offset × input channel × column offset, channel]
    biases: np.ndarray  # [layer, channel]
    policy: np.ndarray  # [1, channel] From a cell to its logit.
    policy_bias: float
    hidden: np.ndarray  # [mean or greatest, channel, unit] The value's first layer.
    hidden_bias: np.ndarray  # [unit]
    last: np.ndarray  # [unit] From those to the value.
    last_bias: float


def can_compile(network: ResidualNet) -> bool:
    """For a network that is plain. The kernel would hide a NaN, by skipping it like a zero."""
    return network.first.out_channels <= CHANNELS and all(
        each.is_cpu and np.isfinite(each.detach().numpy()).all() for each in network.parameters()
    )


def _padded(tensor: torch.Tensor | None, *shape: int) -> np.ndarray:
    assert tensor is not None
    array = aligned_zeros(*shape)
    array[tuple(map(slice, tensor.shape))] = tensor.detach().numpy()
    return array


class Compiled:
    """The network's weights as they are now, called like `Frozen`."""

    def __init__(self, network: ResidualNet) -> None:
        layers = [network.first, *(e for e in network.blocks.modules() if isinstance(e, nn.Conv2d))]
        filters = aligned_zeros(len(layers), 3, CHANNELS, 3, CHANNELS)
        for own, layer in zip(filters, layers, strict=True):
            # [row offset, input, column offset, output]. Flipped, since a cell gives to others.
            own[:] = _padded(layer.weight.flip(2, 3).permute(2, 1, 3, 0), *own.shape)
        hidden, last = (each for each in network.value if isinstance(each, nn.Linear))
        units = hidden.out_features
        self._weights = _Weights(
            filters.reshape(-1, CHANNELS),
            np.stack([_padded(layer.bias, CHANNELS) for layer in layers]),
            _padded(network.policy.weight.flatten(1), 1, CHANNELS),
            _padded(network.policy.bias, 1)[0],
            _padded(hidden.weight.T.unflatten(0, (2, -1)), 2, CHANNELS, units),
            _padded(hidden.bias, units),
            _padded(last.weight[0], units),
            _padded(last.bias, 1)[0],
        )

    def __call__(self, planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return _forward(planes, self._weights)


@lean
def _convolve(
    source: np.ndarray, target: np.ndarray, filters: np.ndarray, layer: int, columns: int
) -> None:
    """Add the convolution of relu(source) to `target`. A spare cell lies between any two rows."""
    stride = columns + 1
    rows = len(source) // stride
    for down in range(-1, 2):  # Outermost, so that its third of the filters stays in the cache.
        first = (3 * layer + down + 1) * CHANNELS
        for row in range(max(0, -down), rows - max(0, down)):
            for cell in range(row * stride + 1, (row + 1) * stride):
                to, active = cell + down * stride, positive_bits(_load(source, cell))
                left = _load(target, to - 1)
                mid = _load(target, to)
                right = _load(target, to + 1)
                while active:
                    channel = lowest_bit(active)
                    active &= active - 1
                    amount, at = source[np.uint64(cell), np.uint64(channel)], 3 * (first + channel)
                    left = left + _load(filters, at) * amount
                    mid = mid + _load(filters, at + 1) * amount
                    right = right + _load(filters, at + 2) * amount
                store(target, to - 1, left)
                store(target, to, mid)
                store(target, to + 1, right)


@kernel
def _forward(planes: np.ndarray, weights: _Weights) -> tuple[np.ndarray, np.ndarray]:
    filters, biases, policy, policy_bias, hidden, hidden_bias, last, last_bias = weights
    size, depth, rows, columns = planes.shape
    logits, values = np.empty((size, rows * columns), np.float32), np.empty(size, np.float32)
    cells = np.empty((rows * (columns + 1) + 1, CHANNELS), np.float32)
    inner, units = np.empty(cells.shape, np.float32), np.empty(len(last), np.float32)
    pooled = np.empty((2, CHANNELS), np.float32)
    for index in range(size):
        inner.fill(0)
        for row in range(rows):
            for column in range(columns):
                cell = row * (columns + 1) + column + 1
                for plane in range(depth):
                    inner[cell, plane] = planes[index, plane, row, column]
        cells.fill(0)
        for layer in range(len(biases)):
            source, target = (cells, inner) if layer % 2 else (inner, cells)
            bias = _load(biases, layer)
            for cell in range(len(cells)):  # A block's second layer adds to the block's input.
                store(target, cell, bias if layer % 2 else bias + relu(_load(cells, cell)))
            _convolve(source, target, filters, layer, columns)
        pooled.fill(0)
        for row in range(rows):
            for column in range(columns):
                cell = row * (columns + 1) + column + 1
                output = relu(_load(cells, cell))
                logit = total(output * _load(policy, 0)) + policy_bias
                is_legal = planes[index, depth - 1, row, column]
                logits[index, row * columns + column] = logit if is_legal else -1e4
                store(pooled, 0, _load(pooled, 0) + output * (1 / (rows * columns)))
                greatest = _load(pooled, 1)
                store(pooled, 1, greatest + relu(output - greatest))
        for unit in range(len(units)):
            units[unit] = hidden_bias[unit]
        for kind in range(2):
            for channel in range(CHANNELS):
                amount = pooled[kind, channel]
                for unit in range(len(units)):
                    units[unit] += amount * hidden[kind, channel, unit]
        value = last_bias
        for unit in range(len(units)):
            value += max(units[unit], 0) * last[unit]
        values[index] = np.tanh(value)
    return logits, values
