"""From a user's arguments to a problem with labels 0, 1 and so on."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array, check_consistent_length, get_tags
from sklearn.utils.validation import column_or_1d, validate_data

from skewbench.data.files.typed import as_frame
from skewbench.errors import NotApplicable, SkewbenchError
from skewbench.metrics import Metric, ranking_scores, score_model
from skewbench.reward.rows import fit_weighted, is_table, take, weight_name
from skewbench.sampling.arguments import check_count, generator, resolve_scoring, seeded
from skewbench.sampling.labels import (
    InUserLabels,
    UserScorer,
    encode,
    encode_class_weights,
    rare_and_common,
    require_two,
)
from skewbench.splits import Fold, make_folds, with_class_names


@dataclass(frozen=True)
class Problem:
    """Checked rows, with an unfitted, seeded estimator and a scoring that both take `y`.

    `y` indexes the user's `labels`. With many classes, the rarest one's rows are the positives.
    """

    X: Any
    y: np.ndarray
    labels: np.ndarray
    estimator: Any
    scoring: Metric | Callable[..., float]
    sample_weight: np.ndarray | None
    rng: np.random.Generator
    reward_rows: np.ndarray | None = None

    @classmethod
    def from_fit(cls, owner: Any, X: Any, y: Any, sample_weight: Any = None) -> "Problem":
        """Check the arguments of `owner.fit`, and set its `n_features_in_`."""
        if y is None:
            raise ValueError(
                f"{type(owner).__name__} requires y to be passed, but the target y is None."
            )
        X = checked_rows(owner, X, reset=True)
        labels, encoded = encode(y, owner.pos_label)
        if getattr(owner, "_binary", False):
            require_two(len(labels), type(owner).__name__)
        check_consistent_length(X, encoded, sample_weight)
        rng = generator(owner.random_state)
        estimator = default_estimator() if owner.estimator is None else owner.estimator
        estimator = seeded(estimator, int(rng.integers(2**31)))
        _refuse_missing(estimator, X)
        if sample_weight is not None:
            sample_weight = column_or_1d(sample_weight, dtype=float, input_name="sample_weight")
            if weight_name(estimator) is None:
                raise NotApplicable(
                    f"{type(estimator).__name__} takes no sample_weight; leave the weights out."
                )
        scoring = resolve_scoring(getattr(owner, "scoring", "mcc"))
        if isinstance(scoring, Metric):
            scoring.require(len(labels))
        if isinstance(scoring, Metric) or scoring is not getattr(owner, "scoring", None):
            encode_class_weights(estimator, labels)
        else:
            estimator = InUserLabels(estimator, labels)
            scoring = UserScorer(scoring, labels)
        return cls(X, encoded, labels, estimator, scoring, sample_weight, rng)

    @property
    def pos_label(self) -> Any:
        return self.labels[1] if len(self.labels) == 2 else None

    @property
    def positives(self) -> np.ndarray:
        return np.flatnonzero(self.y == rare_and_common(self.y)[0])

    @property
    def negatives(self) -> np.ndarray:
        return np.flatnonzero(self.y != rare_and_common(self.y)[0])

    def named_metric(self) -> Metric:
        """The scoring, for a method that cannot work with a scikit-learn scorer."""
        if not isinstance(self.scoring, Metric):
            raise NotApplicable("This method needs one of skewbench's metric names as `scoring`.")
        return self.scoring

    def folds(self, cv: Any, groups: Any) -> list[Fold]:
        """`cv` is a number of stratified folds, a splitter, or a list of (train, test) indices."""
        if isinstance(cv, Integral):
            check_count(cv, "cv", least=2)
            check_consistent_length(self.y, groups)
            groups = None if groups is None else np.asarray(groups)
            with with_class_names(self.labels):
                return make_folds(self.y, int(cv), self.next_seed(), groups)
        folds = list(cv.split(self.X, self.y, groups) if hasattr(cv, "split") else cv)
        if any(len(np.unique(self.y[train])) < len(self.labels) for train, _ in folds):
            sizes = np.bincount(self.y)
            rarest = self.labels.tolist()[sizes.argmin()]
            raise SkewbenchError(
                f"With {sizes.min()} rows of the rarer class {rarest!r}, a fold of `cv` lacks a "
                "class to train on. Collect more of them, or do without folds."
            )
        return folds

    def next_seed(self) -> int:
        return int(self.rng.integers(2**31))

    def fit(self, rows: np.ndarray, estimator: Any = None) -> Any:
        """Fit a copy of the real estimator on the rows with these indices."""
        weights = None if self.sample_weight is None else self.sample_weight[rows]
        model = clone(self.estimator if estimator is None else estimator)
        return fit_weighted(model, take(self.X, rows), self.y[rows], weights)

    def score(self, model: Any) -> float:
        rows = self.reward_rows
        X, y = (self.X, self.y) if rows is None else (take(self.X, rows), self.y[rows])
        if isinstance(self.scoring, Metric):
            return score_model(self.scoring, model, X, y)
        return float(self.scoring(model, X, y))

    def with_negatives(self, negatives: np.ndarray) -> np.ndarray:
        """The indices of these negatives and of every positive, in row order."""
        return np.sort(np.r_[self.positives, negatives])

    def draw(self, ratio: float, pool: np.ndarray | None = None) -> np.ndarray:
        """Draw, without replacement, up to `ratio` rows of each other class for each positive."""
        count = max(1, int(min(ratio * len(self.positives) + 1e-9, len(self.y))))
        pools = self.by_class(self.negatives if pool is None else pool)
        return np.concatenate(
            [self.rng.choice(p, min(count, len(p)), replace=False) for p in pools]
        )

    def by_class(self, rows: np.ndarray) -> list[np.ndarray]:
        labels = self.y[rows]
        return [rows[labels == label] for label in np.flatnonzero(np.bincount(labels))]


def default_estimator() -> LogisticRegression:
    return LogisticRegression(max_iter=1000, tol=1e-6)


def probability(model: Any, X: Any) -> np.ndarray:
    """The probability of class 1, or of each of many, or else the sigmoid of the margin."""
    if len(getattr(model, "classes_", ())) > 2:
        return ranking_scores(model, X)
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)[:, 1]
    return expit(model.decision_function(X))


def inherit_input_tags(tags: Any, estimator: Any) -> Any:
    """A wrapper accepts NaN and sparse rows if its estimator does."""
    inner = get_tags(default_estimator() if estimator is None else estimator).input_tags
    tags.input_tags.allow_nan = inner.allow_nan
    tags.input_tags.sparse = inner.sparse
    return tags


def checked_rows(owner: Any, X: Any, *, reset: bool) -> Any:
    """A frame stays one, and texts stay texts, since the estimator may be a pipeline for them."""
    if isinstance(X, list) and X and all(isinstance(text, str) for text in X):
        X = np.array(X, dtype=object)
    is_text = getattr(getattr(X, "dtype", None), "kind", "f") in "OUS"
    if is_text and X.ndim == 1 and isinstance(getattr(owner, "estimator", None), Pipeline):
        return X
    if not is_table(X):
        X = check_array(
            X, accept_sparse="csr", dtype=None if is_text else "numeric", ensure_all_finite=False
        )
    return validate_data(owner, X, reset=reset, skip_check_array=True)


def _refuse_missing(estimator: Any, X: Any) -> None:
    """A pipeline may impute, which its tags do not tell, so it is left to decide for itself."""
    if isinstance(estimator, Pipeline) or get_tags(estimator).input_tags.allow_nan:
        return
    if sparse.issparse(X):
        columns = np.unique(X.indices[np.isnan(X.data)]).tolist()
    else:
        frame = as_frame(X)
        columns = frame.columns[frame.isna().any()].tolist()
    if columns:
        raise SkewbenchError(
            f"Column {columns[0]!r} contains NaN, which {type(estimator).__name__} does not "
            "accept. Impute first, or use a classifier that accepts NaN."
        )
