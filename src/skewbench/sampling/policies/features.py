"""A dense, standardised view of any rows, for a policy to read."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.preprocessing import OneHotEncoder

from skewbench.models.frames import as_frame


def policy_features(X: Any, n_components: int, seed: int, *, scaled: bool = True) -> np.ndarray:
    """One-hot categories, mean-filled gaps, and principal components if there are too many."""
    finish = _standardised if scaled else _filled
    if sparse.issparse(X):
        X = X.astype(float)
        X.data = np.nan_to_num(X.data)
        if X.shape[1] <= n_components:
            return finish(X.toarray())
        svd = TruncatedSVD(min(n_components, X.shape[0]), random_state=seed)
        return finish(svd.fit_transform(X))
    table = finish(_numeric(X))
    if table.shape[1] <= n_components:
        return table
    pca = PCA(min(n_components, len(table)), random_state=seed)
    return finish(pca.fit_transform(table))


def _numeric(X: Any) -> np.ndarray:
    frame = (as_frame(X) if len(X.shape) == 2 else pd.DataFrame(X)).infer_objects()
    numbers = frame.select_dtypes(["number", "bool"], exclude="timedelta")
    table = numbers.to_numpy(np.float64, na_value=np.nan)
    if numbers.shape[1] == frame.shape[1]:
        return table
    others = frame.drop(columns=numbers.columns).astype(str).to_numpy(object, na_value="")
    encoder = OneHotEncoder(max_categories=20, sparse_output=False)
    return np.hstack([table, encoder.fit_transform(others)])


def _filled(table: np.ndarray) -> np.ndarray:
    return np.nan_to_num(table).astype(np.float32)


def _standardised(table: np.ndarray) -> np.ndarray:
    known = np.isfinite(table)
    counts = np.maximum(known.sum(axis=0), 1)
    centred = np.where(known, table, 0.0)
    centred -= centred.sum(axis=0) / counts
    centred *= known
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / counts)
    centred /= np.where(spread > 1e-12, spread, 1)
    return centred.astype(np.float32)
