"""What can be had without looking at the features, and whether a model does better."""

import numpy as np
import pandas as pd
from scipy import stats

from skewbench.metrics import Metric
from skewbench.review import Review, Stakes

ERROR_RATE = 0.05


def _no_skill_of_two(metric: Metric, positives: int, negatives: int) -> float:
    """The score of a random ranking, or of flagging at random the share that suits the metric.

    >>> from skewbench.metrics import get_metric
    >>> names = "mcc", "gmean", "average_precision"
    >>> [round(no_skill(get_metric(name), np.array([90, 10])), 2) for name in names]
    [0.0, 0.5, 0.1]
    """
    if metric.of_counts is not None:
        share = np.arange(129) / 128
        tp, fp = share * positives, share * negatives
        return float(np.max(metric.of_counts(tp, fp, positives - tp, negatives - fp)))
    if metric.name == "auprc_trapezoid":  # one tied score would be joined to a precision of 1
        return positives / (positives + negatives)
    return metric(np.repeat([1, 0], [positives, negatives]), np.zeros(positives + negatives))


def no_skill(metric: Metric, sizes: np.ndarray) -> float:
    """For any number of classes. Many are guessed by a power of their sizes, or always as one."""
    if len(sizes) == 2:
        return _no_skill_of_two(metric, int(sizes[1]), int(sizes[0]))
    if metric.of_matrix is None:
        trapezoid = metric.name == "auprc_trapezoid"
        shares = np.tile(sizes / sizes.sum(), (len(sizes), 1))
        return 1 / len(sizes) if trapezoid else metric.of_shares(np.diag(sizes), shares)
    guesses = np.vstack([sizes ** np.linspace(0, 2, 9)[:, None], np.eye(len(sizes))])
    guesses /= guesses.sum(axis=1, keepdims=True)
    return float(np.max(metric.of_matrix(sizes[:, None] * guesses[:, None])))


def no_skill_review(review: Review, y: np.ndarray, stakes: Stakes) -> float:
    """Every row gets the same probability, so the largest amounts are reviewed, or any rows."""
    if review.by_amount:
        return review.score(y, review.flags(np.full(len(y), y.mean()), y, stakes), stakes.amounts)
    periods, places = review.places(y, stakes)
    chance_of_review = (places / np.bincount(periods))[periods]
    return max(review.score(y, chance_of_review, None), 0)


def has_signal(predictions: pd.DataFrame, tried: int) -> bool:
    """Whether held-out scores or flags follow the labels more than luck would among `tried` pairs.

    A few folds say little of the best of many pairs, so this test counts rows instead, taking
    related ones (equal `unit`) as one, or else comparing them only with each other. Each row helps
    to predict the rows that help to predict it, which can double the variance of a
    cross-validated statistic. Of many classes, it is enough that one can be told from the rest.
    """
    if "score_0" in predictions:
        y = predictions.y
        flag = predictions.flag
        classes = int(y.max()) + 1  # labels are int8, which the count of tests would overflow
        each = (
            predictions[["run", "unit"]].assign(
                y=1 * (y == k), flag=flag == k, score=predictions[f"score_{k}"]
            )
            for k in range(classes)
        )
        return any(has_signal(own, tried * classes) for own in each)
    units = predictions.groupby(["run", "unit", "y"], as_index=False)[["score", "flag"]].mean()
    distinct = predictions.drop_duplicates(["run", "unit", "y", "score"])
    tests = _ranking_evidence(units, ["run"]), _ranking_evidence(distinct, ["run", "unit"])
    evidence = max(*tests, _flag_evidence(units)) / np.sqrt(2)
    return bool(evidence > stats.norm.isf(ERROR_RATE / (3 * tried)))


def _ranking_evidence(rows: pd.DataFrame, within: list[str]) -> float:
    """The z of a rank-sum test within folds, whose models do not share a scale, or within units."""
    sizes = rows.groupby(within).y.transform("size")
    rows = rows.assign(rank=rows.groupby(within).score.rank() / (sizes + 1) - 0.5)[sizes > 1]
    parts = rows.astype({"y": float}).groupby(within)
    variance = (parts["rank"].var() * parts.y.sum() * (1 - parts.y.mean())).sum()
    return float(rows["rank"][rows.y == 1].sum() / np.sqrt(variance)) if variance else 0.0


def _flag_evidence(units: pd.DataFrame) -> float:
    """The z of Fisher's test, for a model that finds a few positives and nothing of the rest."""
    flagged, positive = units.flag.to_numpy() >= 0.5, units.y.to_numpy() == 1
    caught = (flagged & positive).sum()
    return stats.norm.isf(stats.hypergeom.sf(caught - 1, len(units), positive.sum(), flagged.sum()))
