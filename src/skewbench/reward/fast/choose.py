"""Which fast path, if any, gives the same model as a classifier."""

from dataclasses import replace
from importlib import import_module
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from skewbench.data.files.typed import as_frame
from skewbench.errors import needed
from skewbench.models.head import TwoLayerHead
from skewbench.reward.fitter import Fitter, Rows
from skewbench.reward.rows import is_table

# Sparse data is made dense if it has at most this many cells, or a tenth of them are filled.
SPARSE_CELLS = 2**20
# Beyond this, squares overflow single precision.
LARGEST_VALUE = 1e15


def _whole(least: int) -> Any:
    return lambda value: isinstance(value, Integral) and int(value) >= least


def _positive(most: float = 1e12) -> Any:
    return lambda value: isinstance(value, Real) and 0 < float(value) <= most


def _among(*choices: Any) -> Any:
    return lambda value: isinstance(value, str | Real | None) and value in choices


def _class_weights(value: Any) -> bool:
    if isinstance(value, dict):
        return set(value) <= {0, 1} and all(map(_positive(), value.values()))
    return value is None


def _anything(_: Any) -> bool:
    return True


_CONVEX = {
    "C": _positive(),
    "tol": _positive(1e-3),
    "class_weight": _class_weights,
    "random_state": _anything,
}
_LINEAR = _CONVEX | {"max_iter": _whole(1), "fit_intercept": _among(True, False)}

# For each type: the path's module, and the values that it accepts besides the defaults.
# A setting that is not listed, such as one that scikit-learn adds, must have its default.
_PATHS: dict[type, tuple[str, dict[str, Any]]] = {
    DecisionTreeClassifier: (
        "tree",
        {
            "max_depth": _whole(1),
            "min_samples_split": _whole(2),
            "class_weight": _class_weights,
            "random_state": _whole(0),
        },
    ),
    LogisticRegression: (
        "linear",
        _LINEAR | {"solver": _among("newton-cg", "newton-cholesky")},
    ),
    LinearSVC: ("linear", _LINEAR | {"dual": _among(False), "intercept_scaling": _positive()}),
    KNeighborsClassifier: (
        "knn",
        {
            "n_neighbors": _whole(1),
            "p": _among(1),
            "metric": _among("euclidean", "manhattan"),
            "algorithm": _among("brute", "kd_tree", "ball_tree"),
            "leaf_size": _whole(1),
            "n_jobs": _anything,
        },
    ),
    SVC: (
        "svm",
        _CONVEX
        | {
            "gamma": lambda value: _among("auto")(value) or _positive()(value),
            "cache_size": _positive(),
            "shrinking": _among(False),
        },
    ),
    TwoLayerHead: ("head", dict.fromkeys(TwoLayerHead().get_params(), _anything)),
}


def fast_path(estimator: Any, data: Rows) -> Fitter | None:
    """Each path's module has `build(estimator, data)`, which may decline with None."""
    if type(estimator) not in _PATHS:
        return None
    module, accepted = _PATHS[type(estimator)]
    defaults = type(estimator)().get_params()
    for name, value in estimator.get_params().items():
        if not (_among(defaults[name])(value) or (name in accepted and accepted[name](value))):
            return None
    if module == "head" and (sparse.issparse(data.X) or sparse.issparse(data.X_eval)):
        return None
    dense = _dense_rows(data)
    if dense is None:
        return None
    needed("numba")  # The general path would round differently, and so find other subsets.
    return import_module(f"skewbench.reward.fast.{module}").build(estimator, dense)


def _dense_rows(data: Rows) -> Rows | None:
    """The rows as finite float arrays with positive weights, if they can be put so."""
    if data.weight is not None and not np.all((data.weight > 0) & (data.weight < LARGEST_VALUE)):
        return None
    if list(getattr(data.X, "columns", ())) != list(getattr(data.X_eval, "columns", ())):
        return None
    X = _dense(data.X)
    X_eval = X if data.X_eval is data.X else _dense(data.X_eval)
    if X is None or X_eval is None or X.shape[1] != X_eval.shape[1]:
        return None
    return replace(data, X=X, X_eval=X_eval) if 0 < data.y.sum() < len(data.y) else None


def _dense(X: Any) -> np.ndarray | None:
    X = as_frame(X) if is_table(X) else X
    if X.ndim != 2 or 0 in X.shape:
        return None
    if any(dtype.kind not in "biuf" for dtype in (X.dtypes if hasattr(X, "iloc") else [X.dtype])):
        return None
    if sparse.issparse(X):
        if X.shape[0] * X.shape[1] > max(SPARSE_CELLS, 10 * X.nnz):
            return None
        X = X.toarray()
    elif hasattr(X, "iloc"):
        X = X.to_numpy(dtype=float, na_value=np.nan)
    X = np.ascontiguousarray(X, dtype=np.float32 if X.dtype == np.float32 else float)
    return X if X.min() > -LARGEST_VALUE and X.max() < LARGEST_VALUE else None
