"""Take rows from any container, and hand weights to any estimator."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import is_into_dataframe, is_into_series
from scipy import sparse
from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter


def is_table(X: Any) -> bool:
    return bool(is_into_dataframe(X))


def take(X: Any, rows: np.ndarray) -> Any:
    """Select rows by position and keep the container's type."""
    if is_table(X) or is_into_series(X):
        return (
            X.iloc[rows]
            if hasattr(X, "iloc")
            else nw.from_native(X, allow_series=True)[rows].to_native()
        )
    if sparse.issparse(X):
        return X.tocsr()[rows].asformat(X.format)
    return [X[row] for row in rows] if isinstance(X, list) else np.asarray(X)[rows]


def weight_name(estimator: Any) -> str | None:
    """The argument of `fit` that takes weights; in a pipeline, its last step's."""
    if not isinstance(estimator, Pipeline):
        return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None
    name, last = estimator.steps[-1]
    inner = weight_name(last)
    return inner and (
        "sample_weight" if get_config()["enable_metadata_routing"] else f"{name}__{inner}"
    )


def fit_weighted(model: Any, X: Any, y: np.ndarray, weights: np.ndarray | None) -> Any:
    return model.fit(
        X, y, **{} if weights is None else {weight_name(model) or "sample_weight": weights}
    )
