"""Trees as ONNX's `TreeEnsemble`, which compares and adds in doubles."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from skewbench.errors import NotApplicable
from skewbench.models.graph.builder import Tensor
from skewbench.models.trees import Forest, LightGBMTrees, Node

_AT_MOST, _MEMBER = 0, 6  # the operator's modes
_LIGHTGBM_ZERO = float(np.float32(1e-35))  # it reads anything this small as 0


class Branch(NamedTuple):
    place: int
    is_leaf: bool


class Ensemble:
    """Trees that are built from their leaves up. Each leaf adds to one column of the output."""

    def __init__(self) -> None:
        self._roots: list[int] = []
        self._leaves: list[tuple[float, int]] = []
        self._splits: list[tuple[Any, ...]] = []
        self._members: list[float] = []

    def leaf(self, value: float, output: int) -> Branch:
        self._leaves.append((value, output))
        return Branch(len(self._leaves) - 1, True)

    def split(
        self, column: int, test: float | list[float], yes: Branch, no: Branch, gaps: bool = False
    ) -> Branch:
        """`test` is the highest value that goes to `yes`, or a list of all. `gaps` may go too."""
        if yes.place == no.place:  # ONNX Runtime before 1.24 would take such a root for a leaf
            yes, no = (
                self.leaf(*self._leaves[side.place]) if side.is_leaf else side for side in (yes, no)
            )
        mode = _AT_MOST
        if isinstance(test, list):
            self._members += [*test, np.nan]
            mode = _MEMBER
            test = 0
        self._splits.append((test, column, mode, gaps, *yes, *no))
        return Branch(len(self._splits) - 1, False)

    def add_tree(self, root: Branch) -> None:
        self._roots.append((self.split(0, 0, root, root) if root.is_leaf else root).place)

    def outputs(self, X: Tensor) -> Tensor:
        values, outputs = zip(*self._leaves, strict=True)
        limits, *whole = zip(*self._splits, strict=True)
        columns, modes, gaps, yes, yes_is_leaf, no, no_is_leaf = np.array(whole, int).tolist()
        return X.apply(
            "TreeEnsemble",
            n_targets=max(outputs) + 1,
            tree_roots=self._roots,
            leaf_weights=np.array(values, float),
            leaf_targetids=outputs,
            nodes_featureids=columns,
            nodes_modes=np.array(modes, np.uint8),
            nodes_splits=np.array(limits, float),
            nodes_missing_value_tracks_true=gaps,
            nodes_truenodeids=yes,
            nodes_trueleafs=yes_is_leaf,
            nodes_falsenodeids=no,
            nodes_falseleafs=no_is_leaf,
            membership_values=np.array(self._members) if self._members else None,
        )


def lightgbm_scores(model: LightGBMTrees, X: Tensor) -> Tensor:
    for setting in ("linear_tree", "zero_as_missing"):
        if model.booster.params.get(setting):
            raise NotApplicable(
                f"ONNX's trees lack LightGBM's {setting}. Fit the model again without it."
            )
    ensemble = Ensemble()

    def branch(node: Node, output: int) -> Branch:
        if "leaf_value" in node:
            return ensemble.leaf(node["leaf_value"], output)
        sides = branch(node["left_child"], output), branch(node["right_child"], output)
        column, threshold = node["split_feature"], node["threshold"]
        if node["decision_type"] == "==":
            return ensemble.split(column, list(map(float, threshold.split("||"))), *sides)
        gaps = node["default_left"] if node["missing_type"] == "NaN" else threshold >= 0
        if threshold == -_LIGHTGBM_ZERO:
            threshold = np.nextafter(threshold, -np.inf)
        return ensemble.split(column, threshold, *sides, gaps)

    dump = model.booster.dump_model()
    for place, tree in enumerate(dump["tree_info"]):
        ensemble.add_tree(branch(tree["tree_structure"], place % dump["num_tree_per_iteration"]))
    return ensemble.outputs(X)


def forest_scores(model: Forest, X: Tensor) -> Tensor:
    """Votes often add up to the very threshold, so they are added in the order that NumPy takes."""
    ensemble = Ensemble()
    values = model.values.reshape(len(model.values), -1)
    classes = values.shape[1]

    def branch(node: int, label: int, output: int) -> Branch:
        if model.children[node, 0] < 0:
            return ensemble.leaf(values[node, label], output)
        yes, no = (branch(child, label, output) for child in model.children[node])
        return ensemble.split(int(model.columns[node]), model.thresholds[node], yes, no, True)

    places = np.arange(len(model.roots) * classes).reshape(-1, classes)
    for (tree, label), output in np.ndenumerate(places):
        ensemble.add_tree(branch(model.roots[tree], label, int(output)))
    leaves = ensemble.outputs(X.cast(model.precision).cast(float))
    terms = [leaves.columns(own) for own in places]
    return (_added_pairwise(terms) if classes == 1 else _added(terms)) + model.offset


def segments(X: Tensor, edges: Sequence[np.ndarray]) -> Tensor:
    """For each column, how many of its sorted `edges` lie below the value. A gap has none."""
    ensemble = Ensemble()

    def search(column: int, low: int, high: int) -> Branch:
        if low == high:
            return ensemble.leaf(low, column)
        middle = (low + high) // 2
        sides = search(column, low, middle), search(column, middle + 1, high)
        return ensemble.split(column, edges[column][middle], *sides, True)

    for column, own in enumerate(edges):
        ensemble.add_tree(search(column, 0, len(own)))
    return ensemble.outputs(X)


def _added(terms: Sequence[Tensor]) -> Tensor:
    return sum(terms[1:], terms[0])


def _added_pairwise(terms: Sequence[Tensor]) -> Tensor:
    """As NumPy sums along a row: halves of up to 128 terms, each in eight lanes."""
    if len(terms) < 8:
        return _added(terms)
    if len(terms) > 128:
        half = len(terms) // 16 * 8
        return _added_pairwise(terms[:half]) + _added_pairwise(terms[half:])
    whole = len(terms) // 8 * 8
    lanes = [_added(terms[lane:whole:8]) for lane in range(8)]
    while len(lanes) > 1:
        lanes = [left + right for left, right in zip(lanes[::2], lanes[1::2], strict=True)]
    return _added([*lanes, *terms[whole:]])
