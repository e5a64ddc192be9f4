"""The numeric view of a table: no gaps, no codes. All that is learned comes from training rows."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    OneHotEncoder,
    RobustScaler,
    StandardScaler,
)

from skewbench.errors import SkewbenchError, unknown
from skewbench.models.native import NativeEncoder

MAX_CATEGORIES = 50


def make_scaler(scaling: str, limits: tuple[float, float] = (0.0, 1.0)) -> Any:
    scalers = {
        "standard": StandardScaler(),
        "range": MinMaxScaler(limits),
        "robust": RobustScaler(),
        "none": FunctionTransformer(),
    }
    if scaling not in scalers:
        raise unknown("scaling", scaling, scalers)
    return scalers[scaling]


class _Standardiser(TransformerMixin, BaseEstimator):
    """Standardises some columns where they stand; a ColumnTransformer would move them."""

    def __init__(self, places: list[int]) -> None:
        self.places = places

    def fit(self, X: np.ndarray, y: None = None) -> Self:
        self.scaler_ = StandardScaler().fit(X[:, self.places])
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        X = X.copy()
        X[:, self.places] = self.scaler_.transform(X[:, self.places])
        return X


class Preprocessor(NativeEncoder):
    """Impute, encode and scale, on both classes together.

    Numbers and dates get the median for a gap, and an indicator of it. Categories are one-hot,
    with the rarest merged and a gap as a category; an unseen one counts as rare. Text becomes
    TF-IDF and then its leading components. The columns in `standardise` are standardised before
    `scaling`, for data whose other columns are already on the scale that they should have.

    Attributes
    ----------
    blocks_ : list of (start, stop)
        The output columns of each category and indicator. An oversampler must not blend them.
    """

    def __init__(
        self,
        kinds: Mapping[str, str],
        scaling: str = "standard",
        limits: tuple[float, float] = (0.0, 1.0),
        seed: int = 0,
        standardise: Sequence[str] = (),
    ) -> None:
        super().__init__(kinds, seed)
        self.scaling, self.limits, self.standardise = scaling, limits, standardise

    def fit(self, X: pd.DataFrame) -> Self:
        numbers = super().fit(X)._numbers(X)
        self._gaps = np.flatnonzero(np.isnan(numbers).any(axis=0))
        self._imputer = SimpleImputer(strategy="median", keep_empty_features=True)
        self._scaler = make_scaler(self.scaling, self.limits)
        if self.standardise:
            self._scaler = make_pipeline(_Standardiser(self._places()), self._scaler)
        if numbers.shape[1]:
            self._scaler.fit(self._imputer.fit_transform(numbers))
        self._encoder = OneHotEncoder(
            max_categories=MAX_CATEGORIES, handle_unknown="infrequent_if_exist", sparse_output=False
        )
        widths = [1] * len(self._gaps)
        if self._named("categorical"):
            self._encoder.fit(self._categories(X))
            widths += [min(len(known), MAX_CATEGORIES) for known in self._encoder.categories_]
        edges = np.cumsum([numbers.shape[1], *widths]).tolist()
        self.blocks_ = list(pairwise(edges))
        if edges[-1] == 0:
            raise SkewbenchError("No column holds anything to learn from; add feature columns.")
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        numbers = self._numbers(X)
        parts = [np.isnan(numbers[:, self._gaps])]
        if numbers.shape[1]:
            parts.insert(0, self._scaler.transform(self._imputer.transform(numbers)))
        if self._named("categorical"):
            parts.append(self._encoder.transform(self._categories(X)))
        return np.ascontiguousarray(np.hstack(parts), dtype=float)

    def fit_transform(self, X: pd.DataFrame) -> np.ndarray:
        return self.fit(X).transform(X)

    def _places(self) -> list[int]:
        numeric = self._named("numeric")
        for name in self.standardise:
            if name not in numeric:
                raise unknown("numeric column in `standardise`", name, numeric)
        return [numeric.index(name) for name in self.standardise]

    def _categories(self, X: pd.DataFrame) -> np.ndarray:
        return X[self._named("categorical")].to_numpy(object, na_value="")
