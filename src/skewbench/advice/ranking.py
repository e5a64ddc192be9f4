"""Label and rank new rows that come in parts, as if they had come together.

Under a capacity per period, a period counts as seen in part if it has no more rows than the
capacity, or under half of a quiet training period. A row without a time goes by the threshold
alone.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from tempfile import SpooledTemporaryFile

import numpy as np
import pandas as pd

from skewbench.advice.capacity import draw_lots
from skewbench.advice.recipe import Recipe
from skewbench.data.files.formats import PART_BYTES
from skewbench.data.files.new_rows import NewRows
from skewbench.data.words import counting
from skewbench.errors import SkewbenchError
from skewbench.files import Spool
from skewbench.review import Quota, ranks_within

Columns = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class ScoredRows:
    """`labels` are flags or, with many classes, the place of each row's class."""

    rows: NewRows
    scores: np.ndarray
    labels: np.ndarray


class Leaders:
    """The `count` best rows of each period, among those offered so far.

    Of tied rows the flagged come first, and then they go by lot. `table` has each leader's
    `period` and its `rank` there, from 0, under its place among all rows.
    """

    def __init__(self, count: int) -> None:
        self._count = count
        self.table = pd.DataFrame()

    def offer(self, part: ScoredRows, periods: np.ndarray, priorities: np.ndarray) -> None:
        rows = part.rows
        keys = {"period": periods, "priority": priorities, "score": part.scores}
        keys["flagged"] = part.labels == 1
        best = part.scores[ranks_within(*keys.values()) < self._count]
        near = np.flatnonzero(np.isin(part.scores, best))  # with those that they tie with
        values = {name: own[near] for name, own in rows.columns.items()}
        values |= {
            n: own.to_numpy(str).astype(object) for n, own in rows.identifiers.iloc[near].items()
        }
        offered = pd.DataFrame({name: own[near] for name, own in keys.items()}, rows.start + near)
        offered["lot"] = draw_lots(values)
        table = offered if self.table.empty else pd.concat([self.table, offered])
        table["rank"] = ranks_within(*(table[name].to_numpy() for name in (*keys, "lot")))
        self.table = table[table["rank"] < self._count]

    def among(self, rows: NewRows) -> np.ndarray:
        """The places of the leaders in one part."""
        places = self.table.index.to_numpy() - rows.start
        return places[(places >= 0) & (places < len(rows.lines))]


def own_labels(
    recipe: Recipe, columns: Columns, scores: np.ndarray, amounts: np.ndarray | None = None
) -> np.ndarray:
    """The labels that rows get whatever other rows there are."""
    rule = recipe.decision_rule
    labels = rule.labels(scores, amounts)
    if tie_break := recipe.tie_break:
        labels |= tie_break.admits(rule.priorities(scores, amounts), draw_lots(columns))
    return labels


def decided(
    recipe: Recipe, score: Callable[[Columns], np.ndarray], parts: Iterable[NewRows]
) -> Iterator[ScoredRows]:
    """Under a capacity per period, the parts are gone through twice."""

    def alone(rows: NewRows) -> ScoredRows:
        scores = score(rows.columns)
        return ScoredRows(rows, scores, own_labels(recipe, rows.columns, scores, rows.amounts))

    rule = recipe.decision_rule
    scored: Iterator[ScoredRows] = map(alone, parts)
    if rule.review and rule.review.quota:
        scored = _within_quota(recipe, rule.review.quota, scored, parts)
    for part in scored:
        labels = part.labels
        if rule.review:
            labels = labels & (rule.priorities(part.scores, part.rows.amounts) > rule.review.cost)
        yield replace(part, labels=labels)


def _within_quota(
    recipe: Recipe, quota: Quota, scored: Iterable[ScoredRows], parts: Iterable[NewRows]
) -> Iterator[ScoredRows]:
    """Flag the best rows of each period.

    A period with fewer rows than the recipe's `whole_period` is seen only in part, so its best rows
    may be poor ones. They must be above the threshold as well.
    """
    leaders = Leaders(quota.count)
    sizes: Counter[int] = Counter()

    def first_pass() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for part in scored:
            periods = quota.periods(_dates(part.rows))
            priorities = recipe.decision_rule.priorities(part.scores, part.rows.amounts)
            leaders.offer(part, periods, priorities)
            sizes.update(dict(zip(*np.unique(periods, return_counts=True), strict=True)))
            yield part.scores, part.labels

    with SpooledTemporaryFile(PART_BYTES) as file:
        answers = Spool(first_pass(), file)
        whole = [period for period, size in sizes.items() if size >= recipe.whole_period]
        for rows, (scores, labels) in zip(parts, answers, strict=True):
            dates = _dates(rows)
            is_undated = np.isnan(dates)
            if undated := int(is_undated.sum()):
                effect = (
                    f". There the threshold alone decides, and the capacity of {quota} is not kept."
                )
                rows.notes.append(counting("The time is missing in ", undated, "row", effect))
            leads = np.isin(np.arange(len(dates)), leaders.among(rows))
            best = leads & (labels | np.isin(quota.periods(dates), whole))
            yield ScoredRows(rows, scores, np.where(is_undated, labels, best))


def _dates(rows: NewRows) -> np.ndarray:
    return np.full(len(rows.lines), np.nan) if rows.time is None else rows.time


def top_periods(rows: NewRows, quota: Quota | None) -> np.ndarray:
    """Each row's period for `--top`. A plain number has one period."""
    if quota is None:
        return np.zeros(len(rows.lines), dtype=int)
    time = rows.schema.time
    if time is None or not time.is_dated:
        raise SkewbenchError(
            f"--top {quota} needs a model that `compare` made with dates as its --time. "
            f"Or score each {quota.period} on its own, with --top {quota.count}."
        )
    if rows.time is None or np.isnan(rows.time).any():
        raise SkewbenchError(f"--top {quota} needs a date in {time.name!r} for every row. Add it.")
    return quota.periods(rows.time)
