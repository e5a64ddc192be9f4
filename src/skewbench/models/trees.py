"""Trees: scikit-learn's as arrays, and each booster's in its library's own lasting format."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from skewbench.errors import needed
from skewbench.models.portable import PortableModel, as_bytes, single

MANY_ROWS, FEW_THREADS = 20_000, 3  # where scoring by columns is the faster way
BLOCK = 50_000  # rows, so that the columns in use stay in the processor's cache
MOST_LEAVES = 64  # every node is tested for every row, which larger trees make too dear

Node = dict[str, Any]


@dataclass(frozen=True)
class Forest(PortableModel):
    """`offset` plus a leaf's value from each tree. A leaf has -1 as its `children`.

    A row goes to the second child if its column, in this `precision`, is above the threshold.
    """

    roots: np.ndarray
    children: np.ndarray
    columns: np.ndarray
    thresholds: np.ndarray
    values: np.ndarray
    offset: float
    precision: str

    def scores(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        X = X.astype(self.precision)
        nodes, rows = np.tile(self.roots, len(X)), np.arange(len(X)).repeat(len(self.roots))
        moving = np.arange(len(nodes))
        while len(moving := moving[self.children[nodes[moving], 0] >= 0]):
            at = nodes[moving]
            above = X[rows[moving], self.columns[at]] > self.thresholds[at]
            nodes[moving] = self.children[at, above.view(np.int8)]
        return self.values[nodes.reshape(len(X), -1)].sum(axis=1) + self.offset


@dataclass(frozen=True)
class LightGBMTrees(PortableModel):
    text: np.ndarray

    @classmethod
    def of(cls, booster: Any) -> Self:
        return cls(as_bytes(booster.model_to_string()))

    @cached_property
    def booster(self) -> Any:
        return needed("lightgbm").Booster(model_str=self.text.tobytes().decode())

    @cached_property
    def _trees(self) -> list[Node] | None:
        return plain_trees(self.booster)

    def scores(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        if len(X) >= MANY_ROWS and threads <= FEW_THREADS and self._trees is not None:
            return summed(self._trees, X)
        return np.asarray(self.booster.predict(X, raw_score=True, num_threads=threads))

    def contributions(self, X: np.ndarray) -> np.ndarray:
        shares = np.asarray(self.booster.predict(X, pred_contrib=True, num_threads=1))
        return single(shares.reshape(len(X), -1, X.shape[1] + 1))[..., :-1]


@dataclass(frozen=True)
class XGBoostTrees(PortableModel):
    raw: np.ndarray

    @cached_property
    def _booster(self) -> Any:
        return needed("xgboost").Booster({"nthread": 1}, model_file=bytearray(self.raw))

    def scores(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        return self._booster.predict(self._rows(X), output_margin=True).astype(float)

    def contributions(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(self._booster.predict(self._rows(X), pred_contribs=True))[..., :-1]

    def _rows(self, X: np.ndarray) -> Any:
        kinds = self._booster.feature_types
        return needed("xgboost").DMatrix(X, feature_types=kinds, enable_categorical=True)


@dataclass(frozen=True)
class CatBoostTrees(PortableModel):
    raw: np.ndarray

    @cached_property
    def _booster(self) -> Any:
        return needed("catboost").CatBoost().load_model(blob=self.raw.tobytes())

    def scores(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        return np.asarray(self._booster.predict(self._rows(X), thread_count=threads))

    def contributions(self, X: np.ndarray) -> np.ndarray:
        shares = self._booster.get_feature_importance(self._rows(X), "ShapValues", thread_count=1)
        return np.asarray(shares)[..., :-1]

    def _rows(self, X: np.ndarray) -> Any:
        coded = self._booster.get_cat_feature_indices()
        return needed("catboost").Pool(with_whole_codes(X, coded), cat_features=coded)


def with_whole_codes(X: np.ndarray, categorical: Any) -> pd.DataFrame:
    """For libraries that take categories as whole numbers. A gap becomes one more."""
    frame = pd.DataFrame(X).fillna(dict.fromkeys(categorical, -1))
    return frame.astype(dict.fromkeys(categorical, int))


def plain_trees(booster: Any) -> list[Node] | None:
    """The trees, if `summed` can score them: small, constant in each leaf, only NaN as a gap."""
    params = booster.params
    if (
        params.get("linear_tree")
        or params.get("zero_as_missing")
        or booster.num_model_per_iteration() > 1
    ):
        return None
    model = booster.dump_model()
    if model["average_output"] or any(t["num_leaves"] > MOST_LEAVES for t in model["tree_info"]):
        return None
    return [tree["tree_structure"] for tree in model["tree_info"]]


def summed(trees: list[Node], X: np.ndarray) -> np.ndarray:
    """LightGBM's raw scores to the last bit, a column at a time, which is faster for many rows."""
    total = np.zeros(len(X))
    for start in range(0, len(X), BLOCK):
        columns, part = np.ascontiguousarray(X[start : start + BLOCK].T), total[start:][:BLOCK]
        for tree in trees:
            values: list[float] = []
            leaves = _leaves(tree, columns, values)
            part += np.take(values, leaves)
    return total


def _leaves(node: Node, columns: np.ndarray, values: list[float]) -> Any:
    """Each row's place in `values`, to which this node's leaves are added."""
    if "leaf_value" in node:
        values.append(node["leaf_value"])
        return np.int8(len(values) - 1)
    left, right = (_leaves(node[f"{side}_child"], columns, values) for side in ("left", "right"))
    return right + _goes_left(node, columns[node["split_feature"]]).view(np.int8) * (left - right)


def _goes_left(node: Node, column: np.ndarray) -> np.ndarray:
    if node["decision_type"] == "==":
        return np.isin(column, np.array(node["threshold"].split("||"), column.dtype))
    threshold = min(node["threshold"], float(np.finfo(column.dtype).max))
    limit = column.dtype.type(threshold)
    if float(limit) > threshold:
        limit = np.nextafter(limit, -np.inf)
    gaps_left = node["default_left"] if node["missing_type"] == "NaN" else threshold >= 0
    return ~(column > limit) if gaps_left else column <= limit
