"""The twin of each portable model's `scores`. Two classes have one column of scores."""

from collections.abc import Callable
from typing import Any

import numpy as np

from skewbench.errors import NotApplicable
from skewbench.models import portable, trees
from skewbench.models.graph.builder import Tensor
from skewbench.models.graph.trees import forest_scores, lightgbm_scores, segments

# The kinds of model that have no exact twin, and why.
REFUSED: dict[type, str] = {
    portable.Neighbours: "nearest neighbours, whose ties it would break differently",
    portable.TextWeights: "weights of free text",
    portable.UnexportedModel: "an estimator that needs its own code",
    trees.XGBoostTrees: "XGBoost's trees, which are added in single precision",
    trees.CatBoostTrees: "CatBoost's trees, which hash their categories",
}


def scores(model: portable.PortableModel, X: Tensor, width: int) -> Tensor:
    """`width` is the number of columns that the scores have."""
    if type(model) in REFUSED:
        raise NotApplicable(
            f"ONNX cannot give the exact scores of {REFUSED[type(model)]}. Run `skewbench compare` "
            "with --methods rare_event, or with --classifier lightgbm or logistic."
        )
    return TWINS[type(model)](model, X, width)


def _layers(model: portable.Layers, X: Tensor, width: int) -> Tensor:
    for weights, bias in zip(model.weights[:-1], model.biases[:-1], strict=True):
        X = (X @ weights + bias).apply("Relu")
    return X @ model.weights[-1] + model.biases[-1]


def _additive(model: portable.Additive, X: Tensor, width: int) -> Tensor:
    """Each column has a straight line for a gap, one before its first knot, and one from each."""
    lines = []
    for knots, values, gap in zip(model.knots, model.values, model.gaps, strict=True):
        slopes = np.diff(values) / np.diff(knots)
        lines.append(
            np.c_[np.r_[0, 0, knots], np.r_[gap, values[0], values], np.r_[0, 0, slopes, 0]]
        )
    edges = [np.r_[-np.inf, np.nextafter(knots, -np.inf)] for knots in model.knots]
    firsts = np.cumsum([0, *map(len, lines[:-1])])
    line = (segments(X, edges) + firsts).cast(np.int64)
    start, height, slope = map(line.take_from, np.vstack(lines).T)
    terms = (X.filled(0) - start) * slope + height
    return terms.apply("ReduceSum", [1]) + model.intercept


def _kernel(model: portable.Kernel, X: Tensor, width: int) -> Tensor:
    distances = X @ (-2 * model.rows.T) + (X * X).apply("ReduceSum", [1]) + (model.rows**2).sum(1)
    return (distances * -model.gamma).apply("Exp") @ model.weights[:, None] + model.intercept


def _sum(model: portable.Sum, X: Tensor, width: int) -> Tensor:
    terms = []
    for member, weight in zip(model.members, model.weights, strict=True):
        own = scores(member, X, width)
        if model.link == "sigmoid":
            own = own.apply("Sigmoid" if width == 1 else "Softmax")
        elif model.link == "vote" and width == 1:
            own = (own > model.cut).cast(float)
        elif model.link == "vote":
            own = own.apply("ArgMax", axis=1, keepdims=0).take_from(np.eye(width))
        terms.append(own * weight)
    return sum(terms[1:], terms[0]) + model.offset


def _each_class(model: portable.EachClass, X: Tensor, width: int) -> Tensor:
    return X.graph.side_by_side([scores(member, X, 1) for member in model.members])


def _with_rates(model: portable.WithRates, X: Tensor, width: int) -> Tensor:
    if model.rates.columns:
        X = X.graph.side_by_side([X, _rates(model.rates, X)])
    return scores(model.inner, X, width)


def _with_derived(model: portable.WithDerived, X: Tensor, width: int) -> Tensor:
    columns = [_derived(column, X) for column in model.derived]
    return scores(model.inner, X.graph.side_by_side([X, *columns]), width)


def _derived(column: portable.Derived, X: Tensor) -> Tensor:
    first = X.columns([column.first])
    second = X.columns([column.second])
    if column.means is not None:
        last = float(len(column.means) - 1)
        second = second.filled(last).apply("Min", last).cast(np.int64).take_from(column.means)
    if column.operation == "ratio":
        return first / second.apply("Equal", 0.0).where(np.nan, second)
    if column.operation == "positive_ratio":
        least = portable.LEAST_DIVISOR
        divisor = second.apply("Less", least).where(least, second)
        return first.apply("Less", 0.0).where(0.0, first) / divisor
    return first - second


def _rates(rates: portable.Rates, X: Tensor) -> Tensor:
    """All groups share one table. Its keys are `key * groups + group`."""
    groups = len(rates.columns)
    coded = sorted({column for columns in rates.columns for column in columns})
    factors = np.zeros((len(coded), groups), np.int64)
    ends = np.cumsum(list(map(len, rates.tables)))
    rows: dict[int, int] = {}
    for group, (columns, keys) in enumerate(zip(rates.columns, rates.keys, strict=True)):
        units = portable.keys_of(np.eye(len(columns)) - 1)
        factors[np.searchsorted(coded, columns), group] = units * groups
        first = int(ends[group]) - len(keys) - 1
        rows |= {key * groups + group: first + row for row, key in enumerate(keys.tolist())}
    codes = (X.columns(coded) + 1).filled(0).cast(np.int64)
    found = codes.apply("MatMul", factors).apply("Add", np.arange(groups)).look_up(rows, -1)
    found = found.apply("Equal", -1).where(ends - 1, found)
    return found.take_from(np.vstack(rates.tables)).apply("Flatten").cast(float)


TWINS: dict[type, Callable[[Any, Tensor, int], Tensor]] = {
    portable.Layers: _layers,
    portable.Additive: _additive,
    portable.Kernel: _kernel,
    portable.Sum: _sum,
    portable.EachClass: _each_class,
    portable.WithRates: _with_rates,
    portable.WithDerived: _with_derived,
    trees.Forest: lambda model, X, _: forest_scores(model, X),
    trees.LightGBMTrees: lambda model, X, _: lightgbm_scores(model, X),
}
