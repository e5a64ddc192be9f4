"""Write ONNX operators as Python expressions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from skewbench import __version__
from skewbench.errors import explain_missing_packages

with explain_missing_packages():
    from onnx import ModelProto, helper, numpy_helper

_ML = "ai.onnx.ml"
_ML_OPERATORS = ("LabelEncoder", "TreeEnsemble")
_OPSETS = {"": 21, _ML: 5}
_IR_VERSION = 10  # the oldest that has those

Declaration = tuple[Any, Sequence[int | str]]  # a NumPy type and a shape


@dataclass(frozen=True)
class Tensor:
    """A value in a graph. In its arithmetic, plain numbers and arrays count as doubles."""

    graph: "Graph"
    name: str

    def apply(self, operator: str, *others: Any, **attributes: Any) -> "Tensor":
        return self.graph.apply(operator, self, *others, **attributes)

    def cast(self, dtype: Any) -> "Tensor":
        return self.apply("Cast", to=_element_type(dtype))

    def columns(self, places: Any) -> "Tensor":
        return self.apply("Gather", np.asarray(places, np.int64), axis=1)

    def take_from(self, table: Any) -> "Tensor":
        """`table[self]`."""
        return self.graph.apply("Gather", table, self)

    def look_up(self, table: Mapping[Any, int], default: int) -> "Tensor":
        """`table.get(self, default)`, for strings or whole numbers."""
        keys = "keys_strings" if isinstance(next(iter(table)), str) else "keys_int64s"
        pairs = {keys: list(table), "values_int64s": list(table.values())}
        return self.apply("LabelEncoder", default_int64=default, **pairs)

    def where(self, then: Any, otherwise: Any) -> "Tensor":
        return self.apply("Where", then, otherwise)

    def filled(self, values: Any) -> "Tensor":
        """With these values in place of NaN."""
        return self.apply("IsNaN").where(np.asarray(values, float), self)

    def _with_doubles(self, operator: str, other: Any) -> "Tensor":
        return self.apply(operator, other if isinstance(other, Tensor) else np.array(other, float))

    def __add__(self, other: Any) -> "Tensor":
        return self._with_doubles("Add", other)

    def __sub__(self, other: Any) -> "Tensor":
        return self._with_doubles("Sub", other)

    def __mul__(self, other: Any) -> "Tensor":
        return self._with_doubles("Mul", other)

    def __truediv__(self, other: Any) -> "Tensor":
        return self._with_doubles("Div", other)

    def __matmul__(self, other: Any) -> "Tensor":
        return self._with_doubles("MatMul", other)

    def __gt__(self, other: Any) -> "Tensor":
        return self._with_doubles("Greater", other)

    def __floordiv__(self, divisor: float) -> "Tensor":
        return (self / divisor).apply("Floor")

    def __mod__(self, divisor: float) -> "Tensor":
        return self - self // divisor * divisor


class Graph:
    """Collects operators. No tensor of its own gets one of the `reserved` names."""

    def __init__(self, reserved: Sequence[str]) -> None:
        taken = set(reserved)
        self._names = (name for number in count() if (name := f"t{number}") not in taken)
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def apply(self, operator: str, *inputs: Any, **attributes: Any) -> Tensor:
        return self.apply_for_outputs(1, operator, *inputs, **attributes)[0]

    def apply_for_outputs(
        self, outputs: int, operator: str, *inputs: Any, **attributes: Any
    ) -> list[Tensor]:
        """An input that is no `Tensor` becomes a constant, and None leaves an optional one out."""
        for key, value in attributes.items():
            if isinstance(value, np.ndarray):
                attributes[key] = numpy_helper.from_array(value)
        given = ["" if value is None else self._tensor(value).name for value in inputs]
        names = [next(self._names) for _ in range(outputs)]
        domain = _ML if operator in _ML_OPERATORS else ""
        self._nodes.append(helper.make_node(operator, given, names, domain=domain, **attributes))
        return [Tensor(self, name) for name in names]

    def side_by_side(self, parts: Sequence[Tensor]) -> Tensor:
        return parts[0] if len(parts) == 1 else self.apply("Concat", *parts, axis=1)

    def repeat(
        self,
        step: Callable[[Tensor], Tensor],
        condition: Callable[[Tensor], Tensor],
        strings: Tensor,
    ) -> Tensor:
        """`while condition(strings): strings = step(strings)`, for a vector."""
        outer = self._nodes, self._constants
        self._nodes = []
        self._constants = []
        turn, going, before = (next(self._names) for _ in range(3))
        after = step(Tensor(self, before))
        vector: Declaration = (object, ["cells"])
        body = self._graph(
            {turn: (np.int64, []), going: (bool, []), before: vector},
            {condition(after).name: (bool, []), after.name: vector},
        )
        self._nodes, self._constants = outer
        return self.apply("Loop", None, condition(strings), strings, body=body)

    def model(
        self, inputs: Mapping[str, Declaration], outputs: Mapping[str, tuple[Tensor, Declaration]]
    ) -> ModelProto:
        for name, (tensor, _) in outputs.items():
            self._nodes.append(helper.make_node("Identity", [tensor.name], [name]))
        return helper.make_model(
            self._graph(inputs, {name: declared for name, (_, declared) in outputs.items()}),
            ir_version=_IR_VERSION,
            opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
            producer_name="skewbench",
            producer_version=__version__,
        )

    def _tensor(self, value: Any) -> Tensor:
        if isinstance(value, Tensor):
            return value
        array = np.asarray(value)
        if array.dtype.kind == "U":
            array = np.array(value, object)
        name = next(self._names)
        self._constants.append(numpy_helper.from_array(array, name))
        return Tensor(self, name)

    def _graph(self, inputs: Mapping[str, Declaration], outputs: Mapping[str, Declaration]) -> Any:
        def declare(tensors: Mapping[str, Declaration]) -> list[Any]:
            return [
                helper.make_tensor_value_info(name, _element_type(dtype), shape)
                for name, (dtype, shape) in tensors.items()
            ]

        return helper.make_graph(
            self._nodes, "skewbench", declare(inputs), declare(outputs), self._constants
        )


def _element_type(dtype: Any) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
