"""Learn the native view of a table from its training rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer

from skewbench.models.views import OrdinalEncoding, Words, spelled, texts

TEXT_COMPONENTS = 100


def native_view(X: pd.DataFrame, kinds: Mapping[Any, str], seed: int = 0) -> OrdinalEncoding:
    numeric, dates, prose, coded = (
        [name for name in kinds if kinds[name] == kind]
        for kind in ("numeric", "date", "text", "categorical")
    )
    words = [found for name in prose if (found := _words(name, texts(X[name]), seed))]
    return OrdinalEncoding(numeric, dates, words, coded, [_levels(X[name]) for name in coded])


def _words(name: Any, column: list[str], seed: int) -> Words | None:
    """None if the training rows hold no word at all."""
    vectorizer, components = TfidfVectorizer(), None
    if not any(map(vectorizer.build_analyzer(), column)):
        return None
    words = vectorizer.fit_transform(column)
    if words.shape[1] > TEXT_COMPONENTS:
        svd = TruncatedSVD(min(TEXT_COMPONENTS, len(column)), random_state=seed)
        components = svd.fit(words).components_
    return Words(name, vectorizer.get_feature_names_out().tolist(), vectorizer.idf_, components)


def _levels(column: pd.Series) -> list[str]:
    """From the commonest down, so the codes that a native view gave keep their numbers."""
    codes, distinct = spelled(column)
    order = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")
    return list(dict.fromkeys(distinct[place] for place in order))
