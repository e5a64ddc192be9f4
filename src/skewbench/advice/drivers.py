"""What matters most to a model, and how, from the contributions for some training rows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from skewbench.advice.model import Model
from skewbench.advice.reasons import shown, words_in
from skewbench.data.dataset import Dataset
from skewbench.data.history.features import History
from skewbench.data.words import MIN_ROWS
from skewbench.models.explanation import by_column, sample_rows, shares_of_all

_MOST_DRIVERS = 15
_EDGES = (0, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1)  # of a number's bands, narrow in the tails
_MOST_LEVELS = 8
_PRIOR_ROWS = 10  # of no effect, so that a level of a few rows does not lead by chance


class Driver(BaseModel):
    """A feature's share of all contributions, and the values at which it raises the score most.

    `effects` has the mean contribution for each band of its values, or for its most telling levels
    or words. With many classes they are for `label`, the class that it moves most.
    """

    column: str
    share: float
    highest: str
    effects: list[tuple[str, float]] = []
    label: str | None = None


def with_typical_row(model: Model, rows: Dataset) -> tuple[Model, list[Driver] | None]:
    """The model, knowing a typical training row and its importances, and its drivers."""
    places = np.unique(sample_rows(np.ones(len(rows.y))))  # no value may seem common by repeats
    sample = rows.X.iloc[places].reset_index(drop=True)
    explainer = model.explainer
    if (parts := explainer.parts(sample)) is None:
        return model, None
    typical = parts.typical()
    contributions = parts.contributions(typical)
    made_from = model.recipe.reading.made_from
    behind = [made_from[name] for name in explainer.features]
    importances = shares_of_all(by_column(contributions, behind, model.feature_names_in_))
    known = {"typical": typical, "importances": importances.tolist()}

    shares = shares_of_all(contributions)
    drivers = []
    for place in np.argsort(-shares, kind="stable")[: min(_MOST_DRIVERS, np.count_nonzero(shares))]:
        name = explainer.features[place]
        by_class = contributions[:, :, place]
        has_many = len(rows.labels) > 2
        label = np.abs(by_class).mean(axis=0).argmax() if has_many else 1
        show = _format(name, model.recipe.reading.history)
        effects = _effects(sample[name], pd.Series(by_class[:, label]), rows.kinds[name], show)
        driver = Driver(
            column=name,
            share=shares[place],
            highest=max(effects, key=lambda effect: effect[1])[0] if effects else "",
            effects=effects,
            label=rows.labels[label] if has_many else None,
        )
        drivers.append(driver)
    return Model(model.recipe.model_copy(update=known), model.encoding, model.scorer), drivers


def _format(name: str, history: History | None) -> Callable[[Any], str]:
    feature = history.named.get(name) if history else None
    if history and history.is_dated and feature and feature.statistic in ("since", "pair_age"):
        return history.length
    return partial(shown, digits=4)


def _effects(
    column: pd.Series, contributions: pd.Series, kind: str, show: Callable[[Any], str]
) -> list[tuple[str, float]]:
    """Only for values that enough rows share."""
    keys = column
    is_ordered = kind in ("numeric", "date")
    if kind == "text":
        column = keys = column.str.casefold().map(lambda text: set(words_in(text))).explode()
    elif is_ordered and column.nunique() > _MOST_LEVELS:
        keys = pd.cut(column.rank(pct=True), _EDGES, labels=False)
    table = pd.DataFrame({"value": column.array, "size": contributions[column.index].array})
    groups = table.groupby(np.asarray(keys), dropna=False)
    kept = [group for _, group in groups if len(group) >= MIN_ROWS]
    if not is_ordered:
        kept.sort(key=lambda group: -abs(group["size"].sum()) / (len(group) + _PRIOR_ROWS))
        kept = sorted(kept[:_MOST_LEVELS], key=lambda group: group["size"].mean())
    return [(_span(group.value, show), group["size"].mean()) for group in kept]


def _span(values: pd.Series, show: Callable[[Any], str]) -> str:
    if values.isna().all():
        return "missing"
    return " to ".join(dict.fromkeys(map(show, (values.min(), values.max()))))
