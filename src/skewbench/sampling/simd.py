"""Short float32 vectors for numba kernels.

Numba's loop vectoriser leaves loops of 25 or 50 steps mostly scalar. Here a whole hidden state
is one value, made of LLVM vectors of `LANE` floats, which compile on any processor. The
width must be known when compiling, so it travels as `lanes`, a tuple with one item for each
part. Nothing checks bounds. After editing this file, delete the cached kernels.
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
_PART = ir.VectorType(ir.FloatType(), LANE)
_INDEX = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, parts: int) -> None:
        self.parts = parts
        super().__init__(name=f"float32x{LANE}x{parts}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.ArrayType(_PART, vector.parts))


def _split(context: Any, builder: Any, value: Any, kind: Any, parts: int) -> list[Any]:
    """A vector's parts, or a number repeated to fill as many."""
    if isinstance(kind, Vector):
        return cgutils.unpack_tuple(builder, value, parts)
    scalar = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_PART(None), scalar, _INDEX(0))
    return [builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANE)(None))] * parts


def _addresses(context: Any, builder: Any, kind: Any, array: Any, at: Any, parts: int) -> list[Any]:
    data = context.make_array(kind)(context, builder, array).data
    first = builder.bitcast(builder.gep(data, [at]), _PART.as_pointer())
    return [builder.gep(first, [_INDEX(part)]) for part in range(parts)]


@intrinsic
def load(typing: Any, array: Any, at: Any, lanes: Any) -> Any:
    """Read a vector from a contiguous array, starting at flat position `at`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        addresses = _addresses(context, builder, array, args[0], args[1], len(lanes))
        return cgutils.pack_array(builder, [builder.load(a, align=4) for a in addresses])

    return Vector(len(lanes))(array, types.intp, lanes), emit


@intrinsic
def store(typing: Any, array: Any, at: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        addresses = _addresses(context, builder, array, args[0], args[1], value.parts)
        for part, address in enumerate(addresses):
            builder.store(builder.extract_value(args[2], part), address, align=4)

    return types.void(array, types.intp, value), emit


@intrinsic
def zeros(typing: Any, lanes: Any) -> Any:
    return Vector(len(lanes))(lanes), lambda *_: ir.ArrayType(_PART, len(lanes))(None)


@intrinsic
def total(typing: Any, value: Any) -> Any:
    """Sum a vector's elements."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        part = reduce(builder.fadd, cgutils.unpack_tuple(builder, args[0], value.parts))
        shape = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _PART])
        name = f"llvm.vector.reduce.fadd.v{LANE}f32"
        add_up = cgutils.get_or_insert_function(builder.module, shape, name)
        return builder.call(add_up, [ir.FloatType()(0.0), part], fastmath=("reassoc", "nsz"))

    return types.float32(value), emit


def _elementwise(instruction: Callable[..., Any]) -> Any:
    """Make a two-argument operation; one of the arguments may be a number."""

    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        vector = left if isinstance(left, Vector) else right

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            xs = _split(context, builder, args[0], left, vector.parts)
            ys = _split(context, builder, args[1], right, vector.parts)
            results = [instruction(builder, x, y) for x, y in zip(xs, ys, strict=True)]
            return cgutils.pack_array(builder, results)

        return vector(left, right), emit

    return apply


minimum = _elementwise(lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y))
maximum = _elementwise(lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))


def _define(symbol: Callable[..., Any], name: str) -> None:
    apply = _elementwise(lambda builder, x, y: getattr(builder, name)(x, y, flags=("contract",)))

    @overload(symbol)
    def _(left, right):  # type: ignore[no-untyped-def]  # numba compares the two signatures
        if isinstance(left, Vector) or isinstance(right, Vector):
            return lambda left, right: apply(left, right)
        return None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
