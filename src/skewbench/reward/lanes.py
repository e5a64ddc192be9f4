"""Vectors that live in registers, for the loops that numba does not vectorise well by itself.

Each operation is a plain LLVM instruction, which is split to suit any processor. Numba's cache
does not notice a change to this file: after one, delete the `__pycache__` beside it.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.extending import models, register_model

LANES = 16

# Callers leave out an intrinsic's first argument, which its type hints do not say.
intrinsic: Callable[..., Any] = extending.intrinsic


class Lanes(types.Type):
    """`LANES` numbers of one floating-point type."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, LANES))


def _operation(emit: Callable[..., Any], *kinds: Any) -> tuple[Any, Any]:
    """`emit` gets the builder and the arguments, an array as a pointer to its data."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        arguments = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(kinds, values, strict=True)
        ]
        return emit(builder, *arguments)

    return Lanes(getattr(kinds[0], "dtype", kinds[0]))(*kinds), generate


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """The vector at a flat offset into a contiguous array. Bounds are not checked."""

    def emit(builder: Any, data: Any, at: Any) -> Any:
        pointer = ir.VectorType(ir.FloatType() if single else ir.DoubleType(), LANES).as_pointer()
        return builder.load(builder.bitcast(builder.gep(data, [at]), pointer), align=4)

    single = array.dtype == types.float32
    return _operation(emit, array, types.intp)


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write the vector at a flat offset, and return it."""

    def emit(builder: Any, data: Any, at: Any, value: Any) -> Any:
        address = builder.bitcast(builder.gep(data, [at]), value.type.as_pointer())
        builder.store(value, address, align=4)
        return value

    return _operation(emit, array, types.intp, vector)


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """The number in every lane."""

    def emit(builder: Any, value: Any) -> Any:
        zeros = ir.VectorType(value.type, LANES)(None)
        first = builder.insert_element(zeros, value, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _operation(emit, number)


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c"""

    def emit(builder: Any, a: Any, b: Any, c: Any) -> Any:
        return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])

    return _operation(emit, a, b, c)


@intrinsic
def if_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where a < b, and `otherwise` in the rest."""

    def emit(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)

    return _operation(emit, a, b, then, otherwise)


@intrinsic
def largest(_: Any, vector: Any) -> Any:
    """The largest number in any lane."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        (value,), half = values, LANES // 2
        while half:
            turn = ir.VectorType(ir.IntType(32), LANES)([i ^ half for i in range(LANES)])
            other = builder.shuffle_vector(value, value, turn)
            value = builder.select(builder.fcmp_ordered("<", value, other), other, value)
            half //= 2
        return builder.extract_element(value, ir.IntType(32)(0))

    return vector.dtype(vector), generate
