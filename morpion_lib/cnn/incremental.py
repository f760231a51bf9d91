"""A counting network as kernels that recompute only what a move changes. Internal.

A cell of a layer is a function of four cells of the layer below, so its vector is computed once
and remembered under their four *slot* numbers. Trying a move revisits the cells whose receptive
field holds its line. Most are found in that cache, since the same move was tried a turn ago.
Slot 0 is an empty cell. In layer 0 the slot is the cell's nine pixels.
"""

from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from ..core import engine
from ..core.engine import Opening
from ..core.kernels import inlined, kernel, lean, machine_code
from ..core.lanes import aligned_zeros
from ..core.playouts import Games

if TYPE_CHECKING:
    from .networks import GridNet

_WIDTH = engine.SIZE + 16  # Each layer adds a row and a column, and there are 16 at most.
_SLOT_BITS = 14
_SLOTS = 1 << _SLOT_BITS
_BUCKET_BITS = _SLOT_BITS + 2
_UNIT = 2.0**24  # Sums are whole numbers of 1/_UNIT, so that their order cannot matter.
_LANES = 32
_DOT_PIXEL = 4
_CELL_STEPS = np.array([dy * _WIDTH + dx for dx, dy in engine.STEPS])
_PIXEL_STEPS = np.array([dy * 3 + dx for dx, dy in engine.STEPS])


class Weights(NamedTuple):
    """Channels are padded with zeros to a multiple of `_LANES`."""

    first: np.ndarray  # [nine pixels, channel] Layer 0's output for each pattern.
    layers: np.ndarray  # [layer, corner, input channel, channel]
    biases: np.ndarray  # [layer, channel]
    detect: np.ndarray  # [channel, unit] The head's first layer.
    detect_bias: np.ndarray  # [unit]
    weigh: np.ndarray  # [unit] From those to the cell's share.


class _Memory(NamedTuple):
    grid: np.ndarray  # [layer, cell] -> slot
    vectors: np.ndarray  # [layer, slot, channel]
    share: np.ndarray  # [slot of the top layer] -> its share of the count
    keys: np.ndarray  # [layer, bucket] -> four slots of the layer below
    slots: np.ndarray  # [layer, bucket] -> the slot that has their vector
    used: np.ndarray  # [layer] -> slots in use
    sight: np.ndarray  # [direction, i] -> a cell that can see a line, from the line's first dot
    sight_ends: np.ndarray  # [direction, layer] -> how many of those concern the layer
    undo: np.ndarray  # [layer, i] -> the slot that the last move replaced
    sums: np.ndarray  # [channel] Scratch.


def weights_of(network: "GridNet") -> Weights:
    state = {name: value.cpu().float().numpy() for name, value in network.state_dict().items()}
    pixels = (np.arange(512)[:, None] >> np.arange(9)) & 1
    bias = state["first.bias"]
    first = np.maximum(pixels @ state["first.weight"].reshape(-1, 9).T + bias, 0) - bias.clip(0)
    names = [f"layers.{number}" for number in range(network.depth)]
    layers = np.stack([state[f"{name}.weight"].transpose(2, 3, 1, 0) for name in names])

    def padded(array: np.ndarray, axes: int = 1) -> np.ndarray:
        widened = [size + -size % _LANES for size in array.shape[-axes:]]
        result = aligned_zeros(*array.shape[:-axes], *widened)
        result[tuple(map(slice, array.shape))] = array
        return result

    return Weights(
        first=padded(first),
        layers=padded(layers.reshape(network.depth, 4, len(bias), len(bias)), 2),
        biases=padded(np.stack([state[f"{name}.bias"] for name in names])),
        detect=padded(state["head.0.weight"][:, :, 0, 0].T, 2),
        detect_bias=padded(state["head.0.bias"]),
        weigh=padded(state["head.1.weight"].ravel()),
    )


def new_memory(weights: Weights, length: int) -> _Memory:
    """One thread's working space."""
    levels, channels = len(weights.layers) + 1, weights.first.shape[1]
    sight = np.zeros((4, (levels + length) ** 2), np.int64)
    sight_ends = np.zeros((4, levels), np.int64)
    for direction, step in enumerate(_CELL_STEPS):
        cells: dict[int, None] = {}
        for level in range(levels):
            for dot, down, right in np.ndindex(length, level + 1, level + 1):
                cells[dot * step + down * _WIDTH + right] = None
            sight_ends[direction, level] = len(cells)
        sight[direction, : len(cells)] = list(cells)
    vectors = aligned_zeros(levels, _SLOTS, channels)
    vectors[0, : len(weights.first)] = weights.first
    return _Memory(
        grid=np.zeros((levels, _WIDTH * _WIDTH), np.uint16),
        vectors=vectors,
        share=np.zeros(_SLOTS, np.int64),
        keys=np.zeros((levels, 1 << _BUCKET_BITS), np.int64),
        slots=np.zeros((levels, 1 << _BUCKET_BITS), np.uint16),
        used=np.ones(levels, np.int64),
        sight=sight,
        sight_ends=sight_ends,
        undo=np.zeros((levels, sight.shape[1]), np.uint16),
        sums=aligned_zeros(channels),
    )


@machine_code
def _add_product(_context: Any, sums: Any, vector: Any, matrix: Any, column: Any) -> Any:
    """`sums[block] += vector @ matrix[:, block]` for the `_LANES` columns from `column` on.

    Written out because numba, given the loops, keeps the sums in memory instead of registers.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        out, inputs, rows = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args[:3], arguments, strict=False)
        )
        height, width = cgutils.unpack_tuple(builder, rows.shape)
        lanes, fused = ir.VectorType(ir.FloatType(), _LANES), ("contract",)

        def block(array: Any, offset: Any) -> Any:
            address = builder.gep(array.data, [builder.add(offset, arguments[3])])
            return builder.bitcast(address, lanes.as_pointer())

        # Even and odd rows are summed apart, so that no addition waits for the one before.
        totals = [cgutils.alloca_once_value(builder, lanes(None)) for _ in range(2)]
        with cgutils.for_range_slice(builder, height.type(0), height, height.type(2)) as (even, _):
            for odd, total in enumerate(totals):
                row = builder.add(even, height.type(odd))
                value = builder.load(builder.gep(inputs.data, [row]))
                spread = builder.insert_element(lanes(None), value, height.type(0))
                spread = builder.shuffle_vector(
                    spread, spread, ir.VectorType(ir.IntType(32), _LANES)(None)
                )
                weights = builder.load(block(rows, builder.mul(row, width)), align=4)
                product = builder.fmul(spread, weights, flags=fused)
                builder.store(builder.fadd(builder.load(total), product, flags=fused), total)
        target = block(out, height.type(0))
        both = builder.fadd(*map(builder.load, totals))
        builder.store(builder.fadd(builder.load(target, align=4), both), target, align=4)

    return types.void(sums, vector, matrix, types.intp), emit


@partial(lean, fastmath={"reassoc", "contract", "nsz", "nnan"})
def _compute(weights: Weights, memory: _Memory, level: int, key: int, slot: int) -> None:
    """`GridNet.shares` for one cell, as far as one layer."""
    sums = memory.sums
    below = memory.vectors[level - 1]
    layer = level - 1
    top = level == len(weights.layers)  # Nothing reads the top layer's vectors again.
    vector = memory.vectors[level, 1 if top else slot]
    bias, zero = weights.biases[layer], np.float32(0)
    for c in range(len(vector)):
        sums[c] = bias[c]
    for corner in range(4):
        source = (key >> _SLOT_BITS * corner) & (_SLOTS - 1)
        if source:
            for column in range(0, len(vector), _LANES):
                _add_product(sums, below[source], weights.layers[layer, corner], column)
    shortcut = below[(key >> 3 * _SLOT_BITS * (layer % 2)) & (_SLOTS - 1)]
    for c in range(len(vector)):
        vector[c] = max(sums[c], zero) - max(bias[c], zero) + shortcut[c]
    if top:
        bias, share = weights.detect_bias, zero
        for c in range(len(bias)):
            sums[c] = bias[c]
        _add_product(sums, vector, weights.detect, 0)
        for c in range(len(bias)):
            share += (max(sums[c], zero) - max(bias[c], zero)) * weights.weigh[c]
        memory.share[slot] = np.rint(share * _UNIT)


@inlined
def _slot(weights: Weights, memory: _Memory, level: int, cell: int) -> int:
    key = 0
    for corner, back in enumerate((_WIDTH + 1, _WIDTH, 1, 0)):
        below = np.int64(memory.grid[level - 1, np.uint64(cell - back)])
        key |= int(below) << _SLOT_BITS * corner
    if key == 0:
        return 0
    last = (1 << _BUCKET_BITS) - 1
    bucket = (engine.wrapping_product(key, 0x5851F42D4C957F2D) >> 64 - _BUCKET_BITS) & last
    while memory.keys[level, bucket] != key:
        if memory.keys[level, bucket] == 0:
            _compute(weights, memory, level, key, memory.used[level])
            memory.keys[level, bucket], memory.slots[level, bucket] = key, memory.used[level]
            memory.used[level] += 1
        else:
            bucket = (bucket + 1) & last
    return memory.slots[level, bucket]


@inlined
def _draw_line(grid: np.ndarray, first: int, direction: int, length: int) -> None:
    onward = 1 << _DOT_PIXEL + _PIXEL_STEPS[direction]
    backward = 1 << _DOT_PIXEL - _PIXEL_STEPS[direction]
    for dot in range(length):
        pixels = 1 << _DOT_PIXEL | onward * (dot < length - 1) | backward * (dot > 0)
        grid[0, first + dot * _CELL_STEPS[direction]] |= pixels


@kernel
def _line(move: int) -> tuple[int, int]:
    """The cell where a move's line begins, and its direction."""
    x, y, direction, position = engine.unpack(move)
    return y * _WIDTH + x - position * _CELL_STEPS[direction], direction


@inlined
def _fullest(memory: _Memory) -> int:
    most = 0
    for used in memory.used:
        most = max(most, used)
    return most


@lean
def _refresh(weights: Weights, memory: _Memory, room: int) -> int:
    """Work out every layer from layer 0, leaving `room` free slots. Returns the count."""
    if _fullest(memory) + room + _WIDTH * _WIDTH > _SLOTS:
        memory.keys.fill(0)
        memory.used.fill(1)
    for level in range(1, len(memory.grid)):
        for cell in range(_WIDTH + 1, _WIDTH * _WIDTH):
            memory.grid[level, cell] = _slot(weights, memory, level, cell)
    total = 0
    for slot in memory.grid[-1]:
        total += memory.share[slot]
    return total


@kernel
def _begin(weights: Weights, memory: _Memory, opening: Opening) -> int:
    memory.grid[0] = 0
    for x, y in opening.dots:
        memory.grid[0, y * _WIDTH + x] = 1 << _DOT_PIXEL
    for move in opening.played:
        first, direction = _line(move)
        _draw_line(memory.grid, first, direction, opening.length)
    return _refresh(weights, memory, 0)


@lean
def _change(weights: Weights, memory: _Memory, move: int, length: int, keep: bool) -> int:
    """How a move changes the count. Unless `keep`, the grid is then put back."""
    grid = memory.grid
    sight = memory.sight
    ends = memory.sight_ends
    undo = memory.undo
    if _fullest(memory) + sight.shape[1] > _SLOTS:
        _refresh(weights, memory, sight.shape[1])
    first, direction = _line(move)
    top, change = len(grid) - 1, 0
    for level in range(top + 1):
        if level == 1:
            _draw_line(grid, first, direction, length)
        for i in range(ends[direction, level]):
            cell = first + sight[direction, i]
            undo[level, i] = grid[level, np.uint64(cell)]
            if level:
                grid[level, np.uint64(cell)] = _slot(weights, memory, level, cell)
            if level == top:
                change += memory.share[grid[top, np.uint64(cell)]] - memory.share[undo[top, i]]
    if not keep:
        for level in range(top + 1):
            for i in range(ends[direction, level]):
                grid[level, np.uint64(first + sight[direction, i])] = undo[level, i]
    return change


@kernel
def counts_after(opening: Opening, weights: Weights, memory: _Memory) -> np.ndarray:
    """The network's output after each legal move, all of which must be on the board."""
    total, counts = _begin(weights, memory, opening), np.empty(len(opening.moves))
    for i, move in enumerate(opening.moves):
        counts[i] = (total + _change(weights, memory, move, opening.length, False)) / _UNIT
    return counts


@kernel
def network_games(
    opening: Opening, games: Games, beta: float, weights: Weights, memory: _Memory
) -> None:
    """`playouts.weighted_games`, with the network's counts rounded to whole numbers."""
    key, first, scores, history = games
    board, moves = np.empty_like(opening.board), np.empty(engine.MAX_MOVES, np.int32)
    values, length = np.empty(engine.MAX_MOVES), opening.length
    for game in range(len(scores)):
        count = engine.restart(board, moves, opening.board, opening.moves)
        total, score = _begin(weights, memory, opening), 0
        while count and engine.all_on_board(moves, count):
            for i in range(count):
                after = total + _change(weights, memory, moves[i], length, False)
                values[i] = np.rint(after / _UNIT)
            bits = engine.random_bits(key, first + game, score)
            move = moves[engine.weighted_choice(values, count, beta, bits)]
            total += _change(weights, memory, move, length, True)
            history[game % len(history), score] = move
            count = engine.play(board, moves, count, move, length, opening.reach)
            score += 1
        scores[game] = engine.OFF_BOARD if count else score
