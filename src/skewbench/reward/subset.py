"""The reward of a subset: fit on its rows, score on all."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline

from skewbench.errors import SkewbenchError
from skewbench.metrics import Metric
from skewbench.reward.fast.choose import fast_path
from skewbench.reward.fitter import GeneralFitter, Rows
from skewbench.reward.rows import is_table


class SubsetReward:
    """Scores subsets of the training rows by the classifier that each of them trains.

    A reward depends on the subset alone. The object can be pickled and shared between threads.

    The linear paths find the optimum more closely than scikit-learn's default `tol` does, so with a
    large `C` set `tol=1e-6`. A path is compiled on first use, in 5 to 10 seconds, and cached;
    NUMBA_CACHE_DIR names another folder for that.

    Parameters
    ----------
    estimator : classifier
        Unfitted, with its `random_state` fixed.
    X, y : array, sparse matrix or DataFrame; array of 0, 1 and so on
        The training rows. They must not be changed while the reward is in use.
    scoring : Metric or callable
        A callable is a scikit-learn scorer, `scoring(model, X, y)`, and takes the general path.
    X_eval, y_eval : optional
        The rows to score on; by default the training rows.
    sample_weight : array, optional
        The kept rows' weights go to `fit`. The metric is unweighted.
    fast : bool
        Whether a fast path may stand in for the classifier.

    Attributes
    ----------
    path : str
        `general`, or the name of the fast path.
    worst : float
        The reward of a subset that cannot be fitted.
    cut : float
        A row is predicted positive when its score is above this.
    releases_gil : bool
        Whether threads can compute rewards side by side.

    Notes
    -----
    A fast path takes these classifiers and settings. Any other setting must have its default, and
    `class_weight` must be a dictionary.

    `tree`: `DecisionTreeClassifier`
        `max_depth`, `min_samples_split`, `class_weight`; it needs an integer `random_state`. Exact,
        ties included, but weights whose sums round, such as 0.1, may break a tie otherwise.
    `logistic`: `LogisticRegression`
        Finite `C`, `tol` up to 0.001, `max_iter`, `fit_intercept`, `class_weight`, `random_state`,
        and the solvers `newton-cg` and `newton-cholesky`. It agrees to `tol`.
    `linear_svm`: `LinearSVC`
        The same, with `intercept_scaling` and `dual=False` in place of a solver.
    `svm`: `SVC`
        `C`, `tol` up to 0.001, `class_weight`, `random_state`, `cache_size`, `shrinking`; it needs
        a numeric `gamma` or "auto". It agrees to `tol`, with the kernel in single precision.
    `knn`: `KNeighborsClassifier`
        `n_neighbors`, Euclidean or Manhattan distance, `algorithm`, `leaf_size`, `n_jobs`. Exact,
        but under brute-force search (over 15 columns, or sparse) a tie may fall otherwise. The real
        classifier decides the rows where a tie would change the vote, so data with many tied
        distances gains little. Under a ranking metric, up to 3 columns are a third as fast.
    `head`: `TwoLayerHead`
        All; it needs an integer `random_state` or a `start`, and dense data. It agrees to
        single-precision rounding, which grows over many steps.

    If a solver does not converge on a subset, the real classifier is fitted on it. The general path
    is also taken for:

    - more than two classes, a scikit-learn scorer, a pipeline or a subclass;
    - missing or non-numeric values, values beyond ±1e15, or a sample weight of zero;
    - sparse data of over 2²⁰ cells with under a tenth filled (other sparse data is made dense);
    - a tree whose row weights differ by more than a factor of a million, or whose histograms
      (20 bytes × bins × depth, for each thread) pass 1 GiB;
    - a linear model with over 512 columns, or one that runs out of `max_iter` on all rows;
    - an SVM kernel (4 bytes × training rows × all rows) of over 512 MiB, which is 11,585 rows;
    - neighbour lists that pass 256 MiB even when shortened, or 10¹⁰ pairs of rows.

    These limits hold for each object, so a reward over several folds has one kernel for each. All
    else is linear in the data. A process remembers up to 384 MiB of set-up between runs.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from skewbench.metrics import get_metric
    >>> X, y = np.array([[0.0], [1.0], [2.0], [3.0]]), np.array([0, 0, 0, 1])
    >>> reward = SubsetReward(DecisionTreeClassifier(random_state=0), X, y, get_metric("f1"))
    >>> reward(np.array([False, False, True, True])), reward(np.array([True, False, False, True]))
    (1.0, 0.6666666666666666)
    """

    def __init__(
        self,
        estimator: Any,
        X: Any,
        y: Any,
        scoring: Metric | Callable[..., float],
        *,
        X_eval: Any = None,
        y_eval: Any = None,
        sample_weight: Any = None,
        fast: bool = True,
    ) -> None:
        if (X_eval is None) != (y_eval is None):
            raise SkewbenchError("Give both X_eval and y_eval, or neither.")
        train = _labelled(X, y)
        same = X_eval is None or (X_eval is X and y_eval is y)
        weight = None if sample_weight is None else np.asarray(sample_weight, dtype=float)
        if weight is not None and weight.shape != train[1].shape:
            raise SkewbenchError("sample_weight must hold one number for each row of X.")
        data = Rows(*train, *(train if same else _labelled(X_eval, y_eval)), weight)

        self._scoring = scoring
        self._y = data.y
        self._classes = max(2, int(data.y.max(initial=0)) + 1)
        if self._classes > 2 and not np.bincount(data.y).all():
            raise SkewbenchError("Labels must be 0 or 1, or count on from there without a gap.")
        is_metric = isinstance(scoring, Metric)
        chosen = fast_path(estimator, data) if fast and is_metric and self._classes == 2 else None
        self._fitter = chosen or GeneralFitter(estimator, data)
        self._positives = np.flatnonzero(data.y)
        self._shape = data.y.shape
        self._fewest = _fewest_rows(estimator)
        self.path = self._fitter.name
        self.cut = self._fitter.cut
        self.releases_gil = self._fitter.releases_gil
        self.worst = scoring.worst(data.y_eval) if isinstance(scoring, Metric) else -np.inf

    def __call__(self, keep: np.ndarray) -> float:
        keep = self._mask(keep)
        if not self._enough(keep):
            return self.worst
        if isinstance(self._scoring, Metric):
            return self._fitter.reward(keep, self._scoring)
        assert isinstance(self._fitter, GeneralFitter)
        return float(self._fitter.judge(keep, self._scoring))

    def scores(self, keep: np.ndarray) -> np.ndarray:
        """The fitted model's decision function, or else probability, on the evaluation rows."""
        keep = self._mask(keep)
        if not self._enough(keep):
            raise SkewbenchError("This subset lacks a class or has too few rows; keep more rows.")
        return self._fitter.scores(keep)

    def can_fit(self, keep: np.ndarray) -> bool:
        """Whether the subset has every class, and as many rows as the classifier needs."""
        return self._enough(self._mask(keep))

    def _enough(self, keep: np.ndarray) -> bool:
        kept = np.count_nonzero(keep)
        if self._classes > 2:
            return bool(kept >= self._fewest and len(np.unique(self._y[keep])) == self._classes)
        return bool(kept >= self._fewest and 0 < np.count_nonzero(keep[self._positives]) < kept)

    def _mask(self, keep: np.ndarray) -> np.ndarray:
        keep = np.ascontiguousarray(keep)
        if keep.dtype != bool or keep.shape != self._shape:
            raise SkewbenchError(f"A subset must be {self._shape[0]} booleans, one for each row.")
        return keep


def _labelled(X: Any, y: Any) -> tuple[Any, np.ndarray]:
    if sparse.issparse(X):
        X = X.tocsr()
    elif not is_table(X):
        X = np.asarray(X)
    y = np.asarray(y)
    if y.shape != X.shape[:1] or y.dtype.kind not in "biuf" or ((y < 0) | (y % 1 != 0)).any():
        raise SkewbenchError("Labels must be 0 or 1, or count on from there, one for each row.")
    return X, y.astype(np.min_scalar_type(-2 - int(y.max(initial=0))))


def _fewest_rows(estimator: Any) -> int:
    while isinstance(estimator, Pipeline):
        estimator = estimator[-1]
    k = estimator.n_neighbors if isinstance(estimator, KNeighborsClassifier) else None
    return int(k) if isinstance(k, int | np.integer) else 2
