"""Find columns that may give the target away.

A leak is plain, so that `compare` leaves it out, in two cases:

- It is all but the label: some of its values give the rarer class with an F1 of 0.9. For a
  measurement one cut must, with a ROC AUC of 0.999 and 20 rare rows.
- It is filled in afterwards: it is filled, is missing, or leaves its usual amount in a quarter of a
  rare class, and 98% of those rows are of that class.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from skewbench.data.dataset import Dataset, Kind
from skewbench.data.words import MIN_ROWS, quoted

NEAR_PERFECT_AUC = 0.98
NEARLY_ALWAYS = 0.9
_STRONG_AUC, _PERFECT_AUC = 0.9, 0.999
_ALWAYS = 0.98
_MANY = 0.25  # of the rarer class
_SEVERAL = 3  # columns
_FEWEST_ROWS = 20  # of the rarer class; a strong measurement can separate fewer by luck
_CHANCE = 1e-3  # of a false warning about a column that is unrelated to the target
_FLAG_VALUES = 20
_SOME = 0.03  # of the rarer class; a mark on fewer hardly moves a score
_SMALL = 0.25  # among many classes, honest columns often mark the rows of a larger share


@dataclass(frozen=True)
class Leak:
    """What was found of a column. A plain leak is left out of `compare`; others are pointed out."""

    name: str
    finding: str
    is_plain: bool

    def warning(self, *, is_kept: bool) -> str:
        remedy = "If it is not known before the outcome, leave it out with --drop."
        if self.is_plain and not is_kept:
            remedy = "So `compare` leaves it out; if it is known before the outcome, give --keep."
        return f"{self.name!r} may give the target away: {self.finding}. {remedy}"


@dataclass(frozen=True)
class _Tally:
    """A column's distinct values, with the count of all rows and of rare ones at each.

    Slot 0 of the counts is for missing values.
    """

    distinct: pd.Index
    rows: np.ndarray
    hits: np.ndarray
    is_ordered: bool

    @classmethod
    def count(cls, values: pd.Series, kind: Kind, is_rare: np.ndarray) -> Self:
        is_ordered = kind in ("numeric", "date")
        if is_ordered:
            present, array = values.notna().to_numpy(), values.to_numpy()
            distinct, counts = np.unique(array[present], return_counts=True)
            rows = np.append((~present).sum(), counts)
            slots = np.where(present[is_rare], np.searchsorted(distinct, array[is_rare]) + 1, 0)
        else:
            codes, distinct = pd.factorize(values)
            rows, slots = np.bincount(codes + 1), codes[is_rare] + 1
        return cls(pd.Index(distinct), rows, np.bincount(slots, minlength=len(rows)), is_ordered)

    @property
    def has_flags(self) -> bool:
        return not self.is_ordered or len(self.distinct) <= _FLAG_VALUES

    @cached_property
    def auc(self) -> float:
        auc = _ordered_auc(self.rows, self.hits) if self.is_ordered else 0.0
        return max(auc, _category_auc(self.rows, self.hits)) if self.has_flags else auc

    @property
    def is_the_label(self) -> bool:
        """Whether some of its values, or one cut, give the rare rows and hardly any other."""
        if self.auc < (NEAR_PERFECT_AUC if self.has_flags else _PERFECT_AUC):
            return False
        slots = np.arange(len(self.rows))
        if self.has_flags:
            orders = [np.argsort(-self.hits / np.maximum(self.rows, 1))]
        else:
            orders = [np.roll(slots, shift)[::step] for shift in (0, -1) for step in (1, -1)]
        f1 = max(
            np.max(2 * self.hits[order].cumsum() / (self.rows[order].cumsum() + self.hits.sum()))
            for order in orders
        )
        return bool(f1 >= NEARLY_ALWAYS and (self.has_flags or self.hits.sum() >= _FEWEST_ROWS))

    @property
    def is_filled_afterwards(self) -> bool:
        """Whether it is empty, or an amount is at its default, in all but many of the rare rows."""
        rows, hits = self.rows, self.hits
        default = 0 if self.has_flags else int(rows.argmax())
        flagged = np.array([rows[0], rows.sum() - rows[0], rows.sum() - rows[default]])
        caught = np.array([hits[0], hits.sum() - hits[0], hits.sum() - hits[default]])
        is_many = caught >= max(_MANY * hits.sum(), MIN_ROWS)
        return bool((is_many & (caught >= _ALWAYS * flagged)).any())


def find_leaks(dataset: Dataset) -> dict[str, Leak]:
    """The columns that alone predict the target, or mark rows of a rare class.

    A leak is plain if it is all but the label, or is filled in only for a rare class. Measurements
    that separate the classes are not, in a table where several others nearly do.
    """
    y, labels = dataset.y, dataset.labels
    commonest = np.bincount(y).argmax()
    sides = [(y, labels, 0.5)]
    if len(labels) > 2:
        sides = [(y == k, (f"not {label}", label), _SMALL) for k, label in enumerate(labels)]
    leaks: dict[str, Leak] = {}
    strong, separating = 0, []
    for name, kind in dataset.kinds.items():
        for place, (side, names, small) in enumerate(sides):
            rare = int(side.mean() <= 0.5)
            tally = _Tally.count(dataset.X[name], kind, side == rare)
            # Of many classes, honest columns often tell one. They seldom tell all from the usual.
            is_main = len(labels) == 2 or place == commonest
            strong += is_main and tally.auc >= _STRONG_AUC
            if (finding := _finding(tally, names, rare, small * len(y))) is None:
                continue
            is_filled = tally.is_filled_afterwards
            is_plain = is_filled or (is_main and tally.is_the_label)
            if is_plain and not is_filled and not tally.has_flags:
                separating.append(name)
            if name not in leaks or (is_plain and not leaks[name].is_plain):
                leaks[name] = Leak(name, finding, is_plain)
    is_easy = strong >= max(_SEVERAL, len(dataset.kinds) / 3) or strong == len(dataset.kinds)
    return leaks | {name: replace(leaks[name], is_plain=False) for name in separating if is_easy}


def _finding(tally: _Tally, labels: tuple[str, ...], rare: int, small: float) -> str | None:
    if tally.auc >= NEAR_PERFECT_AUC:
        apart = f"{labels[1]!r} from the rest" if labels[0] == f"not {labels[1]}" else "the classes"
        return f"alone it separates {apart} (ROC AUC {tally.auc:.3f})"
    if tally.hits.sum() > small:
        return None
    if (flag := _flag(tally.rows, tally.hits, tally.distinct, tally.has_flags)) is None:
        return None
    condition, flagged, caught = flag
    return f"{caught:,} of the {flagged:,} rows where it {condition} are {labels[rare]!r}"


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
