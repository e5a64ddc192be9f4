"""Precision-recall and calibration curves, small enough to store with the results."""

from typing import Any

import numpy as np
import pandas as pd

from skewbench.metrics import Curve

RECALLS = np.linspace(0.05, 1, 20)
PROBABILITY_EDGES = np.array([0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9])


def curves_of(predictions: pd.DataFrame) -> dict[str, Any]:
    """Summarise one cell's test predictions.

    `precision` is the mean over folds at the first threshold that reaches each of `RECALLS`.
    For each bin of probability, `predicted` is its mean, `observed` its share of positives and
    `rows` its size; a model without probabilities has no bins.
    """
    precisions = []
    for _, fold in predictions.groupby("run"):
        curve = Curve.of(fold.y.to_numpy(), fold.score.to_numpy())
        precisions.append(curve.precision[np.searchsorted(curve.recall, RECALLS - 1e-9)])
    known = predictions.dropna(subset="probability")
    bins = np.digitize(known.probability, PROBABILITY_EDGES)
    sizes = np.bincount(bins)

    def means(values: pd.Series) -> list[float]:
        return (np.bincount(bins, values)[sizes > 0] / sizes[sizes > 0]).round(4).tolist()

    return {
        "precision": np.mean(precisions, axis=0).round(3).tolist(),
        "predicted": means(known.probability),
        "observed": means(known.y),
        "rows": sizes[sizes > 0].tolist(),
    }
