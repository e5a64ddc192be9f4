"""Find columns that may give the target away."""

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from skewbench.data.dataset import Kind
from skewbench.data.words import quoted

NEAR_PERFECT_AUC = 0.98
NEARLY_ALWAYS = 0.9
_CHANCE = 1e-3  # of a false warning about a column that is unrelated to the target
_FLAG_VALUES = 20
_SOME = 0.03  # of the rarer class; a mark on fewer hardly moves a score
_SMALL = 0.25  # among many classes, honest columns often mark the rows of a larger share


def leak_warning(
    name: str, values: pd.Series, kind: Kind, y: np.ndarray, labels: tuple[str, ...]
) -> str | None:
    """A sentence, if the column alone predicts the target or marks rows of the rarer class."""
    each = [(y, labels, 0.5)]
    if len(labels) > 2:
        each = [(y == k, (f"not {label}", label), _SMALL) for k, label in enumerate(labels)]
    return next(filter(None, (_warning(name, values, kind, *sides) for sides in each)), None)


def _warning(
    name: str, values: pd.Series, kind: Kind, y: np.ndarray, labels: tuple[str, ...], small: float
) -> str | None:
    rare = int(y.mean() <= 0.5)
    is_ordered = kind in ("numeric", "date")
    distinct, rows, hits = _tally(values, y == rare, is_ordered)
    has_flags = not is_ordered or len(distinct) <= _FLAG_VALUES
    auc = _ordered_auc(rows, hits) if is_ordered else 0.0
    if has_flags:
        auc = max(auc, _category_auc(rows, hits))
    if auc >= NEAR_PERFECT_AUC:
        apart = f"{labels[1]!r} from the rest" if labels[0] == f"not {labels[1]}" else "the classes"
        finding = f"alone it separates {apart} (ROC AUC {auc:.3f})"
    elif hits.sum() <= small * len(y) and (flag := _flag(rows, hits, distinct, has_flags)):
        condition, flagged, caught = flag
        finding = f"{caught:,} of the {flagged:,} rows where it {condition} are {labels[rare]!r}"
    else:
        return None
    return (
        f"{name!r} may give the target away: {finding}. "
        "If it is not known before the outcome, leave it out with --drop."
    )


def _tally(
    values: pd.Series, is_rare: np.ndarray, is_ordered: bool
) -> tuple[pd.Index, np.ndarray, np.ndarray]:
    """The distinct values, with the count of all rows and of rare ones; slot 0 is for missing."""
    if is_ordered:
        present, array = values.notna().to_numpy(), values.to_numpy()
        distinct, counts = np.unique(array[present], return_counts=True)
        rows = np.append((~present).sum(), counts)
        slots = np.where(present[is_rare], np.searchsorted(distinct, array[is_rare]) + 1, 0)
    else:
        codes, distinct = pd.factorize(values)
        rows, slots = np.bincount(codes + 1), codes[is_rare] + 1
    return pd.Index(distinct), rows, np.bincount(slots, minlength=len(rows))


def _auc(negatives: np.ndarray, positives: np.ndarray) -> float:
    """ROC AUC from the class counts at each score, in rising order."""
    beaten = np.cumsum(negatives) - negatives / 2
    return float(positives @ beaten / (positives.sum() * negatives.sum()))


def _ordered_auc(rows: np.ndarray, hits: np.ndarray) -> float:
    """The best of rising and falling, with the missing values at either end."""
    areas = (_auc(np.roll(rows - hits, shift), np.roll(hits, shift)) for shift in (0, -1))
    return max(max(area, 1 - area) for area in areas)


def _category_auc(rows: np.ndarray, hits: np.ndarray) -> float:
    """Score each row by the other rows of its category, so that rare values prove nothing."""
    prior = hits.sum() / rows.sum()
    scores = np.concatenate([hits + prior, hits - 1 + prior]) / np.tile(np.maximum(rows, 1), 2)
    ranks = np.unique(scores.round(12), return_inverse=True)[1].reshape(2, -1)
    size = ranks.max() + 1
    return _auc(np.bincount(ranks[0], rows - hits, size), np.bincount(ranks[1], hits, size))


def _flag(
    rows: np.ndarray, hits: np.ndarray, distinct: pd.Index, each_value: bool
) -> tuple[str, int, int] | None:
    """The condition that holds for most rows of the rare class and hardly any other."""

    def shown(slot: int) -> str:
        value = distinct[slot - 1]
        return f"{value:g}" if isinstance(value, float) else quoted(str(value))

    usual, slots = int(rows.argmax()), len(rows) if each_value else 1
    flagged = np.append(rows[:slots], rows.sum() - rows[usual])
    caught = np.append(hits[:slots], hits.sum() - hits[usual])
    suspects = np.flatnonzero(
        (caught >= NEARLY_ALWAYS * flagged) & (caught >= max(1, _SOME * hits.sum()))
    )
    chance = bdtrc(caught[suspects] - 1, flagged[suspects], hits.sum() / rows.sum())
    suspects = suspects[chance * max(1, np.count_nonzero(rows[:slots]) - 1) < _CHANCE]
    if not len(suspects):
        return None
    best = int(suspects[caught[suspects].argmax()])
    if best == slots:
        condition = f"is not {shown(usual)}" if usual else "is filled in"
    else:
        condition = f"is {shown(best)}" if best else "is missing"
    return condition, int(flagged[best]), int(caught[best])
