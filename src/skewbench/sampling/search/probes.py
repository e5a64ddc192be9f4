"""Weighted points on which to judge a subset, so that it cannot win by fitting single rows.

A search that is scored on the training rows alone learns their noise. Probes lie around the
training rows, and their soft labels come from a teacher that is smoother than one small model.
All of it is made from the training rows.
"""

import warnings
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

from skewbench.classwise import one_hot
from skewbench.data.files.typed import as_frame
from skewbench.reward.rows import is_table, take
from skewbench.sampling.labels import rare_and_common

FEWEST_PROBES = (1000, 500)  # around the negatives, and around the positives
MOST_ANCHORS = 6000  # rows of a class around which probes are placed
MOST_COLUMNS = 2000
NEIGHBOURS = 7
DIRECTIONS = 3
SPREAD = 1.3  # of a probe, in units of its row's offset to a neighbour
FEW_VALUES = 10  # a column with no more than these is given no values in between
LINEAR_SHARE = 0.15  # of the teacher; the rest is the forest
# With so many negatives, or so many positives, the real rows get half of the weight.
HALF_REAL = (20_000, 400)
MOST_CROSSED = 0.4  # of the probes' positive weight may lie on those around negatives


@dataclass(frozen=True)
class Probes:
    """Rows, and how much each counts as each class."""

    X: Any
    weights: np.ndarray


def can_probe(X: Any) -> bool:
    """Probes are made by arithmetic on rows, so these must be finite numbers, and not too wide."""
    if len(X.shape) != 2 or X.shape[1] > MOST_COLUMNS:
        return False
    kinds = as_frame(X).dtypes if is_table(X) else [X.dtype]
    if not all(pd.api.types.is_numeric_dtype(kind) for kind in kinds):
        return False
    return bool(np.isfinite(X.data if sparse.issparse(X) else _dense(X)).all())


def _dense(X: Any) -> np.ndarray:
    if is_table(X):
        return as_frame(X).to_numpy(float, na_value=np.nan)
    return np.asarray(X.toarray() if sparse.issparse(X) else X, dtype=float)


def make_probes(
    X: Any,
    y: np.ndarray,
    margins: np.ndarray,
    trees: int,
    rng: np.random.Generator,
    *,
    seen_values: bool = False,
) -> Probes:
    """This costs `trees` + 1 fits. With `seen_values`, each cell takes a value of its column."""
    (rare, common) = rare_and_common(y)
    labels = range(y.max() + 1)
    hardness = margins * np.where(y == rare, -1, 1)
    anchors = [_anchors(np.flatnonzero(y == label), hardness, rng) for label in labels]
    rows, weights = map(np.concatenate, zip(*anchors, strict=True))
    evidence = (np.bincount(y)[[common, rare]] / HALF_REAL).sum()
    real_share = evidence / (1 + evidence)
    table = _dense(take(X, rows))
    y = y[rows]
    scaler = StandardScaler().fit(table)
    points = []
    point_weights = []
    for label in labels:
        own = table[y == label]
        weight = weights[y == label]
        fewest = FEWEST_PROBES[label != common]
        source = np.resize(rng.permutation(len(own)), max(fewest, len(own)))
        points.append(_scattered(own, _neighbours(scaler.transform(own)), source, rng))
        point_weights.append((1 - real_share) * (weight / np.bincount(source))[source])
    made = np.vstack(points)
    for index, column in enumerate(table.T):
        values = np.unique(column)
        if seen_values or len(values) <= FEW_VALUES:
            made[:, index] = values[np.searchsorted((values[1:] + values[:-1]) / 2, made[:, index])]
    taught = _teach(scaler.transform(table), y, weights, scaler.transform(made), trees, rng)
    taught[:, common] = 1 - np.delete(taught, common, axis=1).sum(axis=1).clip(max=1)
    soft = np.concatenate(point_weights)[:, None] * taught
    around = np.repeat(labels, list(map(len, points)))
    for label in set(labels) - {common}:
        soft[:, label] = _scale_to_total(
            soft[:, label], around == label, point_weights[label].sum()
        )
    probes: Any = np.vstack([made, table])
    if isinstance(X, pd.DataFrame):
        probes = pd.DataFrame(probes, columns=X.columns)
    elif is_table(X):
        like = nw.from_native(X)
        probes = nw.from_numpy(probes, like.columns, backend=like.implementation).to_native()
    elif sparse.issparse(X):
        probes = sparse.csr_array(probes)
    return Probes(
        probes, np.vstack([soft, (real_share * weights)[:, None] * one_hot(y, len(labels))])
    )


def _scale_to_total(weights: np.ndarray, is_own: np.ndarray, total: float) -> np.ndarray:
    """Scale the probes' weights for a smaller class to the data's total.

    Where positives are rare, the small positive shares of many negatives would outweigh them.
    """
    crossed = weights[~is_own]
    own = weights[is_own]
    share = min(crossed.sum(), MOST_CROSSED * total)
    elsewhere = weights * (share / crossed.sum() if share else 0)
    return np.where(is_own, weights * (total - share) / own.sum(), elsewhere)


def _anchors(
    rows: np.ndarray, hardness: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """All of a class, or else its hardest rows and a weighted sample of the others."""
    if len(rows) <= MOST_ANCHORS:
        return rows, np.ones(len(rows))
    half = MOST_ANCHORS // 2
    hard, easy = np.split(rows[np.argsort(-hardness[rows], kind="stable")], [half])
    weights = np.repeat([1.0, len(easy) / half], half)
    return np.r_[hard, rng.choice(easy, half, replace=False)], weights


def _neighbours(rows: np.ndarray) -> np.ndarray:
    if len(rows) == 1:
        return np.zeros((1, 1), dtype=int)
    count = min(NEIGHBOURS, len(rows) - 1)
    return NearestNeighbors(n_neighbors=count).fit(rows).kneighbors(return_distance=False)


def _scattered(
    rows: np.ndarray, neighbours: np.ndarray, source: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Move each source row along the lines to some neighbours, so that columns stay correlated."""
    points = rows[source]
    for _ in range(DIRECTIONS):
        other = neighbours[source, rng.integers(neighbours.shape[1], size=len(source))]
        steps = SPREAD / np.sqrt(DIRECTIONS) * rng.standard_normal((len(source), 1))
        points += steps * (rows[other] - rows[source])
    return points


def _teach(
    X: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    points: np.ndarray,
    trees: int,
    rng: np.random.Generator,
) -> np.ndarray:
    forest = ExtraTreesClassifier(
        trees, min_samples_leaf=2, max_features=0.5, random_state=int(rng.integers(2**31))
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # a rough teacher is still smooth
        linear = LogisticRegression(max_iter=200).fit(X, y, sample_weight=weights)
    forest.fit(X, y, sample_weight=weights)
    by_forest, by_line = (model.predict_proba(points) for model in (forest, linear))
    return (1 - LINEAR_SHARE) * by_forest + LINEAR_SHARE * by_line
