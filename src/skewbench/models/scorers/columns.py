"""Score a LightGBM model a column at a time, which for many rows beats its own walk row by row."""

from typing import Any

import numpy as np

BLOCK = 50_000  # rows, so that the columns in use stay in the processor's cache
MOST_LEAVES = 64  # every node is tested for every row, which larger trees make too dear

Node = dict[str, Any]


def plain_trees(booster: Any) -> list[Node] | None:
    """The trees, if they are small, summed, constant in each leaf and take only NaN as missing."""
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
    """The raw scores, equal to LightGBM's in every bit."""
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
