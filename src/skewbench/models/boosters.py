"""LightGBM, XGBoost and CatBoost behind one interface, on one thread.

Each reads the ordinal encoding: floats with gaps as NaN, and codes in the `categorical` columns.
"""

import sys
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from skewbench.errors import SkewbenchError, needed, unknown
from skewbench.models.trees import with_whole_codes

PATIENCE = 40
Rows = tuple[np.ndarray, np.ndarray]


class Booster(ClassifierMixin, BaseEstimator):
    """Further arguments go to the library, which must know them. The rest keep its defaults."""

    flags_above_zero = True

    def __init__(
        self, categorical: Sequence[int] = (), random_state: int = 0, **params: Any
    ) -> None:
        self.categorical, self.random_state, self._params = categorical, random_state, params

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"categorical": self.categorical, "random_state": self.random_state} | self._params

    def set_params(self, **params: Any) -> Self:
        Booster.__init__(self, **self.get_params() | params)
        return self

    def fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        sample_weight: Any = None,
        validation: Rows | None = None,
    ) -> Self:
        """With `validation`, stop when its log loss no longer falls, and set `rounds_`."""
        self.classes_, self.n_features_in_ = np.unique(y), X.shape[1]
        self._fit(X, y, sample_weight, validation)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        if (odds := self.decision_function(X)).ndim == 2:
            return softmax(odds, axis=1)
        return np.column_stack([1 - expit(odds), expit(odds)])

    def predict(self, X: np.ndarray) -> np.ndarray:
        odds = self.decision_function(X)
        return self.classes_[odds.argmax(axis=1) if odds.ndim == 2 else (odds > 0).astype(int)]

    @abstractmethod
    def decision_function(self, X: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _fit(self, X: np.ndarray, y: np.ndarray, weight: Any, validation: Rows | None) -> None: ...

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def lightgbm_threads(n_jobs: int | None) -> int:
    """On macOS torch brings a second OpenMP library, beside which LightGBM's threads crash."""
    if sys.platform == "darwin" and "torch" in sys.modules:
        return 1
    return int(effective_n_jobs(n_jobs))


def objective(y: np.ndarray) -> dict[str, Any]:
    """LightGBM's settings for these labels."""
    classes = int(y.max()) + 1
    return (
        {"objective": "multiclass", "num_class": classes}
        if classes > 2
        else {"objective": "binary"}
    )


def _check_names(library: str, params: dict[str, Any], meanings: Mapping[str, str]) -> None:
    """Refuse what the library would ignore. `meanings` has each name's main spelling."""
    given: dict[str, str] = {}
    for name in params:
        if name not in meanings:
            raise unknown(f"{library} parameter", name, meanings)
        if (other := given.setdefault(meanings[name], name)) != name:
            raise SkewbenchError(f"To {library}, `{other}` is `{name}`. Give it as `{name}` only.")


@cache
def _lightgbm_names() -> dict[str, str]:
    spellings = needed("lightgbm").basic._ConfigAliases._get_all_param_aliases()  # none is public
    return {name: main for main, names in spellings.items() for name in names}


class LightGBM(Booster):
    def _fit(self, X: np.ndarray, y: np.ndarray, weight: Any, validation: Rows | None) -> None:
        lightgbm = needed("lightgbm")
        _check_names("LightGBM", self._params, _lightgbm_names())
        params = objective(y) | {"verbose": -1, "n_jobs": 1}
        params |= {"seed": self.random_state, "deterministic": True, "force_row_wise": True}
        params |= self._params
        rounds = params.pop("n_estimators", 100)
        rows = lightgbm.Dataset(X, y, weight=weight, categorical_feature=list(self.categorical))
        watched = [rows.create_valid(*validation)] if validation else []
        stop: list[Any] = [lightgbm.early_stopping(PATIENCE, verbose=False) for _ in watched]
        self.model_ = lightgbm.train(params, rows, rounds, watched, callbacks=stop)
        self.rounds_ = self.model_.best_iteration

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(self.model_.predict(X, raw_score=True, num_threads=1))


class XGBoost(Booster):
    def _fit(self, X: np.ndarray, y: np.ndarray, weight: Any, validation: Rows | None) -> None:
        kind = needed("xgboost").XGBClassifier
        _check_names("XGBoost", self._params, {name: name for name in kind().get_params()})
        self.model_ = kind(
            n_jobs=1,
            random_state=self.random_state,
            enable_categorical=True,
            feature_types=["c" if i in self.categorical else "q" for i in range(X.shape[1])],
            early_stopping_rounds=PATIENCE if validation else None,
            **self._params,
        )
        watched = [validation] if validation else None
        self.model_.fit(X, y, sample_weight=weight, eval_set=watched, verbose=False)
        self.rounds_ = self.model_.best_iteration + 1 if validation else 0

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return self.model_.predict(X, output_margin=True).astype(float)


class CatBoost(Booster):
    def _fit(self, X: np.ndarray, y: np.ndarray, weight: Any, validation: Rows | None) -> None:
        self.model_ = needed("catboost").CatBoostClassifier(
            thread_count=1,
            random_seed=self.random_state,
            cat_features=list(self.categorical),
            verbose=False,
            allow_writing_files=False,
            early_stopping_rounds=PATIENCE if validation else None,
            **self._params,
        )
        watched = validation and (with_whole_codes(validation[0], self.categorical), validation[1])
        self.model_.fit(
            with_whole_codes(X, self.categorical), y, sample_weight=weight, eval_set=watched
        )
        self.rounds_ = self.model_.tree_count_

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return self.model_.predict(
            with_whole_codes(X, self.categorical), "RawFormulaVal", thread_count=1
        )
