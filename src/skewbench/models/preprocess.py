"""The numeric view of a table: no gaps, no codes. All that is learned comes from training rows."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    OneHotEncoder,
    RobustScaler,
    StandardScaler,
)

from skewbench.errors import SkewbenchError, unknown
from skewbench.models.native import native_view
from skewbench.models.views import OneHotEncoding, OrdinalEncoding

MAX_CATEGORIES = 50
_UNCHANGED = np.array([[0.0], [1.0], [1.0], [0.0]])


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


class Preprocessor:
    """Impute, encode and scale, on both classes together.

    Numbers and dates get the median for a gap, and an indicator of it. Categories are one-hot,
    with the rarest merged and a gap as a category; an unseen one counts as rare. Text becomes
    TF-IDF and then its leading components. The columns in `standardise` are standardised before
    `scaling`, for data whose other columns are already on the scale that they should have.

    Attributes
    ----------
    view_ : NumericView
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
        self.kinds, self.seed = kinds, seed
        self.scaling, self.limits, self.standardise = scaling, limits, standardise

    def fit(self, X: pd.DataFrame, *, numeric: bool = True) -> Self:
        """Without `numeric`, only `view_.native` is learned."""
        native = native_view(X, self.kinds, self.seed)
        if not native.sources:
            raise SkewbenchError("No column holds anything to learn from; add feature columns.")
        numbers = np.array(native.numbers(X) if numeric else [], dtype=float).reshape(-1, len(X)).T
        fills, steps = self._scaling(numbers, native) if numbers.size else (np.empty(0),) * 2
        gappy = np.flatnonzero(np.isnan(numbers).any(axis=0))
        hot = list(map(_one_hot, native.levels, native.codes(X))) if numeric else []
        self.view_ = OneHotEncoding(native, fills, steps, gappy, hot)
        widths = [1] * len(gappy) + [int(places.max()) + 1 for places in hot]
        self.blocks_ = list(pairwise(np.cumsum([len(fills), *widths]).tolist()))
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        return self.view_(X)

    def fit_transform(self, X: pd.DataFrame) -> np.ndarray:
        return self.fit(X).transform(X)

    def _scaling(
        self, numbers: np.ndarray, native: OrdinalEncoding
    ) -> tuple[np.ndarray, np.ndarray]:
        imputer = SimpleImputer(strategy="median", keep_empty_features=True)
        filled, steps = imputer.fit_transform(numbers), []
        for name in self.standardise:
            if name not in native.numeric:
                raise unknown("numeric column in `standardise`", name, native.numeric)
        if places := [native.numeric.index(name) for name in self.standardise]:
            first = StandardScaler()
            filled[:, places] = first.fit_transform(filled[:, places])
            steps.append(np.tile(_UNCHANGED, filled.shape[1]))
            steps[0][:, places] = _step(first)
        steps.append(_step(make_scaler(self.scaling, self.limits).fit(filled)))
        return imputer.statistics_, np.array(steps)


def _step(scaler: Any) -> np.ndarray:
    step = np.tile(_UNCHANGED, scaler.n_features_in_)
    if isinstance(scaler, MinMaxScaler):
        step[2:] = scaler.scale_, scaler.min_
    elif hasattr(scaler, "scale_"):
        step[:2] = (
            scaler.center_ if isinstance(scaler, RobustScaler) else scaler.mean_,
            scaler.scale_,
        )
    return step


def _one_hot(levels: list[str], codes: np.ndarray) -> np.ndarray:
    """Where scikit-learn's encoder puts each level, an unseen one and a gap."""
    alphabetical = np.argsort(np.argsort(np.array([*levels, ""], dtype=object)))
    encoder = OneHotEncoder(max_categories=MAX_CATEGORIES, handle_unknown="infrequent_if_exist")
    encoder.fit(alphabetical[codes][:, None])
    hot = encoder.transform(np.insert(alphabetical, -1, -1)[:, None])
    return (hot @ (1 + np.arange(hot.shape[1]))).astype(int) - 1
