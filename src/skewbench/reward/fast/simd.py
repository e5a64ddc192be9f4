"""Short vectors that live in registers, for the loops that numba does not vectorise well.

A vector is one value, made of LLVM vectors of `LANE` floats, which compile on any processor. Its
width must be known when compiling, so it travels as `lanes`, a tuple with one item for each part.
Nothing checks bounds. Numba's cache does not notice a change to this file: after one, delete the
kernels' `__pycache__` folders.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

# Callers leave out an intrinsic's first argument, which its type hints do not say.
intrinsic: Callable[..., Any] = extending.intrinsic

LANE = 8
_INDEX = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: Any, parts: int) -> None:
        self.dtype, self.parts = dtype, parts
        super().__init__(name=f"{dtype}x{LANE}x{parts}")


def _part(dtype: Any) -> Any:
    return ir.VectorType(ir.FloatType() if dtype == types.float32 else ir.DoubleType(), LANE)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.ArrayType(_part(vector.dtype), vector.parts))


def _split(context: Any, builder: Any, value: Any, kind: Any, like: Vector) -> list[Any]:
    """A vector's parts, or a number repeated to fill as many."""
    if isinstance(kind, Vector):
        return cgutils.unpack_tuple(builder, value, like.parts)
    scalar = context.cast(builder, value, kind, like.dtype)
    first = builder.insert_element(_part(like.dtype)(None), scalar, _INDEX(0))
    return [builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANE)(None))] * like.parts


def _addresses(context: Any, builder: Any, kind: Any, array: Any, at: Any, parts: int) -> list[Any]:
    data = context.make_array(kind)(context, builder, array).data
    first = builder.bitcast(builder.gep(data, [at]), _part(kind.dtype).as_pointer())
    return [builder.gep(first, [_INDEX(part)]) for part in range(parts)]


@intrinsic
def load(typing: Any, array: Any, at: Any, lanes: Any) -> Any:
    """Read a vector from a contiguous array, starting at flat position `at`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        addresses = _addresses(context, builder, array, args[0], args[1], len(lanes))
        return cgutils.pack_array(builder, [builder.load(a, align=4) for a in addresses])

    return Vector(array.dtype, len(lanes))(array, types.intp, lanes), emit


@intrinsic
def store(typing: Any, array: Any, at: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        addresses = _addresses(context, builder, array, args[0], args[1], value.parts)
        for part, address in enumerate(addresses):
            builder.store(builder.extract_value(args[2], part), address, align=4)

    return types.void(array, types.intp, value), emit


@intrinsic
def splat(typing: Any, number: Any, lanes: Any) -> Any:
    """The number in every lane, in its own precision."""
    vector = Vector(number, len(lanes))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return cgutils.pack_array(builder, _split(context, builder, args[0], number, vector))

    return vector(number, lanes), emit


@intrinsic
def total(typing: Any, value: Any) -> Any:
    """Sum a vector's elements."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        part = reduce(builder.fadd, cgutils.unpack_tuple(builder, args[0], value.parts))
        element = part.type.element
        name = f"llvm.vector.reduce.fadd.v{LANE}f{value.dtype.bitwidth}"
        shape = ir.FunctionType(element, [element, part.type])
        add_up = cgutils.get_or_insert_function(builder.module, shape, name)
        return builder.call(add_up, [element(0.0), part], fastmath=("reassoc", "nsz"))

    return value.dtype(value), emit


@intrinsic
def largest(typing: Any, value: Any) -> Any:
    """A vector's largest element."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        parts = cgutils.unpack_tuple(builder, args[0], value.parts)
        part, half = reduce(lambda x, y: _larger(builder, x, y), parts), LANE // 2
        while half:
            turn = ir.VectorType(_INDEX, LANE)([i ^ half for i in range(LANE)])
            part, half = _larger(builder, part, builder.shuffle_vector(part, part, turn)), half // 2
        return builder.extract_element(part, _INDEX(0))

    return value.dtype(value), emit


def _lane_by_lane(instruction: Callable[..., Any], *kinds: Any) -> tuple[Any, Any]:
    """Type and emit an operation. All of its arguments but one may be numbers."""
    vector = next(kind for kind in kinds if isinstance(kind, Vector))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        split = [_split(context, builder, *pair, vector) for pair in zip(args, kinds, strict=True)]
        results = [instruction(builder, *parts) for parts in zip(*split, strict=True)]
        return cgutils.pack_array(builder, results)

    return vector(*kinds), emit


def _select_if_less(builder: Any, x: Any, y: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", x, y), then, otherwise)


def _larger(builder: Any, x: Any, y: Any) -> Any:
    return _select_if_less(builder, y, x, x, y)


@intrinsic
def if_less(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where a < b, and `otherwise` in the rest."""
    return _lane_by_lane(_select_if_less, a, b, then, otherwise)


def _binary(instruction: Callable[..., Any]) -> Any:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        return _lane_by_lane(instruction, left, right)

    return apply


minimum = _binary(lambda builder, x, y: _select_if_less(builder, x, y, x, y))
maximum = _binary(_larger)


def _define(symbol: Callable[..., Any], name: str) -> None:
    apply = _binary(lambda builder, x, y: getattr(builder, name)(x, y, flags=("contract",)))

    @overload(symbol)
    def _(left, right):  # type: ignore[no-untyped-def]  # numba compares the two signatures
        if isinstance(left, Vector) or isinstance(right, Vector):
            return lambda left, right: apply(left, right)
        return None


for _symbol, _name in (
    (operator.add, "fadd"),
    (operator.iadd, "fadd"),
    (operator.sub, "fsub"),
    (operator.mul, "fmul"),
    (operator.truediv, "fdiv"),
):
    _define(_symbol, _name)
