"""Rows of numbers as single values inside kernels. Internal.

Given loops, numba keeps a row's running sum in memory. As `Lanes` it stays in vector registers.
Nothing is fused or reordered, so every processor rounds alike.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from .kernels import inlined, machine_code


def aligned_zeros(*shape: int, dtype: Any = np.float32) -> np.ndarray:
    """Zeros that begin on a cache line, so that no vector load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    space = np.zeros(size + 64, np.uint8)
    return space[-space.ctypes.data % 64 :][:size].view(dtype).reshape(shape)


class Lanes(types.Type):
    def __init__(self, element: Any, size: int) -> None:
        self.element, self.size = element, size
        super().__init__(f"Lanes({element}, {size})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.size))


def _address(context: Any, builder: Any, table: Any, arguments: Any, kind: Lanes) -> Any:
    array, row = context.make_array(table)(context, builder, arguments[0]), arguments[1]
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, row, builder.extract_value(array.shape, 0))
    first = builder.gep(array.data, [builder.mul(row, row.type(kind.size))])
    return builder.bitcast(first, context.get_value_type(kind).as_pointer())


def loader(size: int) -> Any:
    """Makes `load(table, row)`, for C-ordered tables of `size` columns."""

    def load(_context: Any, table: Any, row: Any) -> Any:
        kind = Lanes(table.dtype, size)

        def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            return builder.load(_address(context, builder, table, arguments, kind), align=1)

        return kind(table, types.intp), emit

    return machine_code(load)


@machine_code
def store(_context: Any, table: Any, row: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, table, arguments, lanes), align=1)

    return types.void(table, types.intp, lanes), emit


def _indices(numbers: Any) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), len(numbers)), list(numbers))


def _overload(symbol: Callable[..., Any], whole: str, real: str) -> None:
    """Define `lanes <symbol> lanes` and `lanes <symbol> number`."""

    @machine_code
    def combine(_context: Any, left: Any, right: Any) -> Any:
        def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            first, second = arguments
            if right != left:
                second = builder.insert_element(first.type(None), second, ir.IntType(32)(0))
                second = builder.shuffle_vector(second, second, _indices([0] * left.size))
            return getattr(builder, real if left.element == types.float32 else whole)(first, second)

        return left(left, left if right == left else left.element), emit

    @overload(symbol, strict=False, jit_options={"forceinline": True})
    def _(left: Any, right: Any) -> Any:
        return (lambda left, right: combine(left, right)) if isinstance(left, Lanes) else None


_overload(operator.add, "add", "fadd")
_overload(operator.sub, "sub", "fsub")
_overload(operator.mul, "mul", "fmul")


@machine_code
def where_positive(_context: Any, test: Any, lanes: Any) -> Any:
    """`lanes` where `test` is above zero, and zero elsewhere."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        compare = builder.fcmp_ordered if test.element == types.float32 else builder.icmp_signed
        positive = compare(">", arguments[0], arguments[0].type(None))
        return builder.select(positive, arguments[1], arguments[1].type(None))

    return lanes(test, lanes), emit


@inlined
def relu(lanes: Any) -> Any:
    return where_positive(lanes, lanes)


@machine_code
def as_floats(_context: Any, lanes: Any) -> Any:
    kind = Lanes(types.float32, lanes.size)

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.sitofp(arguments[0], context.get_value_type(kind))

    return kind(lanes), emit


@machine_code
def total(_context: Any, lanes: Any) -> Any:
    """The sum of floats, whose number is a power of two."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        (row,), half = arguments, lanes.size // 2
        while half:
            low, high = (_indices(range(first, first + half)) for first in (0, half))
            row = builder.fadd(*(builder.shuffle_vector(row, row, part) for part in (low, high)))
            half //= 2
        return builder.extract_element(row, ir.IntType(32)(0))

    return types.float32(lanes), emit


@machine_code
def positive_bits(_context: Any, lanes: Any) -> Any:
    """A number with bit i set if float i is above zero, for up to 32 floats."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        positive = builder.fcmp_ordered(">", arguments[0], arguments[0].type(None))
        return builder.zext(builder.bitcast(positive, ir.IntType(lanes.size)), ir.IntType(64))

    return types.int64(lanes), emit
