"""From a table of mixed columns to numbers. All that is learned here comes from training rows."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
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

TEXT_COMPONENTS = 100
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


class Preprocessor:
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
        self.kinds, self.scaling, self.limits, self.seed = kinds, scaling, limits, seed
        self.standardise = standardise

    def fit(self, X: pd.DataFrame) -> Self:
        self._texts = {name: self._fit_text(X[name]) for name in self._named("text")}
        numbers = self._numbers(X)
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

    def _named(self, kind: str) -> list[str]:
        return [name for name, its_kind in self.kinds.items() if its_kind == kind]

    def _places(self) -> list[int]:
        numeric = self._named("numeric")
        for name in self.standardise:
            if name not in numeric:
                raise unknown("numeric column in `standardise`", name, numeric)
        return [numeric.index(name) for name in self.standardise]

    def _categories(self, X: pd.DataFrame) -> np.ndarray:
        return X[self._named("categorical")].to_numpy(object, na_value="")

    def _numbers(self, X: pd.DataFrame) -> np.ndarray:
        parts = [X[self._named("numeric")].to_numpy(float, na_value=np.nan)]
        for name in self._named("date"):
            moment = X[name].dt
            days = (X[name] - pd.Timestamp(0, tz=moment.tz)) / pd.Timedelta(days=1)
            fields = pd.concat([days, moment.month, moment.day_of_week, moment.hour], axis=1)
            parts.append(fields.to_numpy(float, na_value=np.nan))
        for name, steps in self._texts.items():
            if steps is not None:
                words = steps[0].transform(X[name].fillna(""))
                parts.append(words.toarray() if steps[1] is None else steps[1].transform(words))
        return np.hstack(parts)

    def _fit_text(self, column: pd.Series) -> tuple[Any, Any] | None:
        """None if the training rows hold no word at all."""
        column, vectorizer = column.fillna(""), TfidfVectorizer()
        if not any(map(vectorizer.build_analyzer(), column)):
            return None
        words = vectorizer.fit_transform(column)
        if words.shape[1] <= TEXT_COMPONENTS:
            return vectorizer, None
        svd = TruncatedSVD(min(TEXT_COMPONENTS, len(column)), random_state=self.seed)
        return vectorizer, svd.fit(words)
