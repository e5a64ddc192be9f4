"""A user's matrix of costs, in the order of the classes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from skewbench.errors import SkewbenchError


def in_order(costs: Any, labels: Sequence[Any]) -> np.ndarray:
    """Rows are true classes, and columns the labels given.

    A DataFrame or a dict of rows goes by name, and may leave out the cost of a right label. An
    array follows the sorted labels.

    >>> in_order({"ill": {"well": 9}, "well": {"ill": 1}}, ["well", "ill"]).tolist()
    [[0.0, 1.0], [9.0, 0.0]]
    """
    if isinstance(costs, Mapping):
        costs = pd.DataFrame.from_dict(dict(costs), orient="index")
    elif not isinstance(costs, pd.DataFrame):
        if np.shape(costs) != (len(labels),) * 2:
            raise SkewbenchError(f"The costs need a row and a column for each of {sorted(labels)}.")
        costs = pd.DataFrame(costs, sorted(labels), sorted(labels))
    for side, names in (("row", costs.index), ("column", costs.columns)):
        if strange := [name for name in names if name not in labels]:
            raise SkewbenchError(f"The costs name {strange[0]!r}, which is none of {[*labels]}.")
        if wrong := [label for label in labels if list(names).count(label) != 1]:
            raise SkewbenchError(f"The costs need exactly one {side} for the class {wrong[0]!r}.")
    matrix = np.array(costs.reindex(index=labels, columns=labels), dtype=float)
    np.fill_diagonal(matrix, np.nan_to_num(matrix.diagonal()))
    for true, given in np.argwhere(np.isnan(matrix)):
        raise SkewbenchError(f"Give the cost of calling {labels[true]!r} {labels[given]!r}.")
    return matrix
