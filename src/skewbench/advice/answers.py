"""The table that `predict` writes, a part of the rows at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from skewbench.advice.ranking import Leaders, ScoredRows, decided, top_periods
from skewbench.data.files.new_rows import NewRows
from skewbench.errors import SkewbenchError
from skewbench.review import Quota

if TYPE_CHECKING:
    from skewbench.advice.model import Model


@dataclass(frozen=True)
class Answers:
    """A model, and what is asked of it. `Model.score_rows` explains the arguments."""

    model: "Model"
    top: int | str | None = None
    reasons: int = 0
    threshold: float | None = None

    def __post_init__(self) -> None:
        top, threshold = self.top, self.threshold
        if threshold is not None and not 0 <= threshold <= 1:
            raise SkewbenchError(
                f"--threshold cannot be {threshold:g}. Give a probability, 0 to 1."
            )
        if threshold is not None and self.model.pos_label_ is None:
            raise SkewbenchError(
                "--threshold needs two classes. For other decisions among many, run "
                "`skewbench compare` with --metric or --costs."
            )
        if top is not None and not (_is_count(top, 1) or Quota.parse(top)):
            raise SkewbenchError(
                f"--top cannot be {top!r}. Give a whole number, 1 or more, or so many for each "
                "hour, day, week, month or year, as in 10/day."
            )
        if not _is_count(self.reasons, 0):
            raise SkewbenchError(
                f"--reasons cannot be {self.reasons!r}. Give a whole number, 0 or more."
            )

    def tables(self, parts: Iterable[NewRows]) -> Iterator[pd.DataFrame]:
        """One for each part, or with `top` one in all.

        The index has each row's place among all rows, and `label` the place of its class.
        """
        if self.threshold is None:
            scored = decided(self.model.recipe, self.model.raw_scores, parts)
        else:
            scored = map(self._at_threshold, parts)
        if self.top is None:
            return (self._table(part, np.arange(len(part.scores))) for part in scored)
        return iter([self._best(scored)])

    def _at_threshold(self, rows: NewRows) -> ScoredRows:
        scores = self.model.raw_scores(rows.columns)
        chances = self.model.recipe.decision_rule.calibration(scores)
        return ScoredRows(rows, scores, chances >= self.threshold)

    def _best(self, scored: Iterable[ScoredRows]) -> pd.DataFrame:
        recipe = self.model.recipe
        rule = recipe.decision_rule
        quota = Quota.parse(self.top)
        leaders = Leaders(quota.count if quota else int(self.top or 0))
        table = pd.DataFrame()
        for part in scored:
            scores = part.scores
            if scores.ndim == 2:
                commonest = np.sum(recipe.confusion or [[1]], axis=1).argmax()
                scores = -rule.calibration(scores)[:, commonest]
            periods = top_periods(part.rows, quota)
            priorities = rule.priorities(scores, part.rows.amounts)
            leaders.offer(replace(part, scores=scores), periods, priorities)
            if len(chosen := leaders.among(part.rows)):
                own = self._table(part, chosen)
                table = own if table.empty else pd.concat([table, own]).loc[leaders.table.index]
        table["rank"] = leaders.table["rank"] + 1
        return table.loc[leaders.table.sort_values(["period", "rank"]).index]

    def _table(self, part: ScoredRows, chosen: np.ndarray) -> pd.DataFrame:
        rows = part.rows
        rule = self.model.recipe.decision_rule
        chances = rule.calibration(part.scores)
        places = part.labels[chosen].astype(int)
        answer: dict[str, Any] = {"probability": chances[chosen], "label": places}
        if chances.ndim == 2:
            names = (f"probability_{label}" for label in rows.schema.labels)
            answer = {"label": places, **dict(zip(names, chances[chosen].T, strict=True))}
        if (review := rule.review) and review.by_amount:
            answer["expected_saving"] = review.catch(chances, rows.amounts)[chosen] - review.cost
        if self.top:
            answer["rank"] = 0  # known only when all rows have been seen
        if self.reasons:
            answer |= self.model.explainer.reasons(rows, chosen, places, self.reasons)
        index = pd.Index(rows.start + chosen)
        written = dict(rows.identifiers.items()) or {"line": pd.Series(rows.lines)}
        columns = {
            f"{name} (input)" if name in answer else name: values.iloc[chosen].set_axis(index)
            for name, values in written.items()
        }
        return pd.DataFrame(columns | answer, index)


def _is_count(value: object, least: int) -> bool:
    return isinstance(value, int | np.integer) and bool(value >= least)
