"""The native view of a table, for models that handle gaps and categories themselves."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer

TEXT_COMPONENTS = 100


class NativeEncoder:
    """Numbers stay as they are, a date becomes four numbers, and text its leading components.

    Categories come last, as codes from the commonest down. A gap or an unseen one is NaN.
    """

    def __init__(self, kinds: Mapping[Any, str], seed: int = 0) -> None:
        self.kinds, self.seed = kinds, seed

    def fit(self, X: pd.DataFrame) -> Self:
        self._texts = {name: self._fit_text(X[name]) for name in self._named("text")}
        self.levels_ = {name: _levels(X[name]) for name in self._named("categorical")}
        first = self._numbers(X.iloc[:1]).shape[1]
        self.categorical_ = tuple(range(first, first + len(self.levels_)))
        return self

    def native(self, X: pd.DataFrame) -> np.ndarray:
        codes = self.codes(X)
        with np.errstate(over="ignore"):  # trees need only the order
            parts = self._numbers(X), np.where(codes < 0, np.nan, codes)
            largest = np.finfo(np.float32).max
            return np.hstack(parts, dtype=np.float32).clip(-largest, largest)

    def codes(self, X: pd.DataFrame) -> np.ndarray:
        """A column for each categorical one, with -1 for a gap or an unseen category."""
        columns = [levels.get_indexer(X[name]) for name, levels in self.levels_.items()]
        return np.array(columns, dtype=np.int32).reshape(len(columns), len(X)).T

    def _named(self, kind: str) -> list[str]:
        return [name for name, its_kind in self.kinds.items() if its_kind == kind]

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


def _levels(column: pd.Series) -> pd.Index:
    codes, levels = pd.factorize(column)
    order = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")
    return pd.Index(np.asarray(levels)[order])
