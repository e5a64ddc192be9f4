"""How a model treats each group of rows, for the report and for `check`.

In JSON a group has `flagged`, `recall`, `precision`, `false_alarms` and `positives`, each with its
`value`, `rows`, and Jeffreys' 95% interval as `low` and `high`; and `mean_probability`. Beyond 20
groups, or under five rows, the smaller ones are joined as "(others)".
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import BaseModel

from skewbench.advice.ranges import HeldOut
from skewbench.data.files.grouping import MOST_GROUPS, Grouping
from skewbench.data.words import MIN_ROWS

ALL = "(all rows)"
OTHERS = "(others)"
MISSING = "(missing)"
RULE = (
    f"The {MOST_GROUPS} largest groups are named, if they have {MIN_ROWS} of these rows. The rest "
    f"are {OTHERS}, or are not shown if even together they have fewer."
)
TITLES = {
    "flagged": "Flagged",
    "recall": "Recall",
    "precision": "Precision",
    "false_alarms": "False alarms",
    "positives": "Positive",
}


class Rate(BaseModel):
    """A share of so many `rows`, with its 95% range."""

    value: float
    low: float
    high: float
    rows: int


class GroupFigures(BaseModel):
    """A figure is None where the group has no rows for it, or the labels do not allow it.

    Attributes
    ----------
    label : str or None
        With many classes, the one that is set against the rest.
    false_alarms : Rate
        The share of the negatives that is flagged.
    positives : Rate
        The share that is positive. Calibration is how near `mean_probability` comes to it.
    """

    group: str
    label: str | None
    rows: int
    flagged: Rate | None
    recall: Rate | None
    precision: Rate | None
    false_alarms: Rate | None
    positives: Rate | None
    mean_probability: float | None


@dataclass(frozen=True)
class Outcomes:
    """For one class, an entry for each row.

    Attributes
    ----------
    probability : ndarray
        NaN where there is none. Such rows have no part in the calibration.
    for_recall, for_precision : ndarray
        The rows whose labels may be used for each. False alarms need both.
    """

    positive: np.ndarray
    flagged: np.ndarray
    probability: np.ndarray
    for_recall: np.ndarray
    for_precision: np.ndarray

    def at(self, rows: np.ndarray) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))


def each_class(
    names: Sequence[str], y: np.ndarray, labels: np.ndarray, probabilities: np.ndarray
) -> dict[str | None, Outcomes]:
    """Of two classes the positive one, without a name. Every label in `y` counts as usable."""
    every = np.ones(len(y), dtype=bool)
    if probabilities.ndim == 1:
        return {None: Outcomes(y == 1, labels == 1, probabilities, every, every)}
    return {
        name: Outcomes(y == place, labels == place, probabilities[:, place], every, every)
        for place, name in enumerate(names)
    }


def break_down(
    grouping: Grouping, classes: Mapping[str | None, Outcomes], units: np.ndarray | None
) -> list[GroupFigures]:
    """For each class, all rows and then each group. Rows of equal `units` are related."""
    return [
        _figures(name, label, outcomes.at(rows), None if units is None else units[rows])
        for label, outcomes in classes.items()
        for name, rows in _shown_groups(grouping)
    ]


def _shown_groups(grouping: Grouping) -> Iterator[tuple[str, np.ndarray]]:
    """The largest groups by name, and the rest as one. None has so few rows as to show a person."""
    codes = grouping.codes
    sizes = np.bincount(codes[codes >= 0])
    largest = np.sort(np.argsort(-sizes, kind="stable")[:MOST_GROUPS])
    is_left = np.ones(len(codes), dtype=bool)
    yield ALL, is_left.copy()
    for code in [*largest, -1]:
        if (rows := codes == code).sum() >= MIN_ROWS:
            is_left &= ~rows
            yield MISSING if code < 0 else grouping.names[code], rows
    if is_left.sum() >= MIN_ROWS:
        yield OTHERS, is_left


def _figures(name: str, label: str | None, own: Outcomes, units: np.ndarray | None) -> GroupFigures:
    rows = HeldOut(own.positive, own.flagged, units)

    def rate(hit: np.ndarray, counted: np.ndarray) -> Rate | None:
        if not counted.any():
            return None
        share = rows.share(hit.astype(float), counted.astype(float))
        low, high = share.interval()
        return Rate(value=share.value, low=low, high=high, rows=counted.sum())

    for_calibration = own.for_recall & ~np.isnan(own.probability)
    return GroupFigures(
        group=name,
        label=label,
        rows=len(own.flagged),
        flagged=rate(own.flagged, np.ones_like(own.flagged)),
        recall=rate(own.flagged, own.positive & own.for_recall),
        precision=rate(own.positive, own.flagged & own.for_precision),
        false_alarms=rate(own.flagged, ~own.positive & own.for_recall & own.for_precision),
        positives=rate(own.positive, for_calibration),
        mean_probability=own.probability[for_calibration].mean() if for_calibration.any() else None,
    )
