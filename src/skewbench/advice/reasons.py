"""Why a row scores as it does, in the table's own columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from skewbench.data.files.new_rows import NewRows
from skewbench.data.words import MIN_ROWS

_LONGEST_VALUE = 60
_BANDS = 5


class Driver(BaseModel):
    """A column's share of all contributions, and the values at which it raises the score most."""

    column: str
    share: float
    highest: str


def reasons_for(
    contributions: pd.DataFrame, new: NewRows, rows: np.ndarray, count: int
) -> dict[str, list[str]]:
    """For each row the columns that raise its score most, with their values as written."""
    values, names = contributions.to_numpy(), list(contributions)
    order = np.argsort(-values, axis=1, kind="stable")[:, :count]
    texts = np.full((len(rows), count), "", dtype=object)
    for place in np.unique(order):
        raised, ranks = np.nonzero((order == place) & (values[:, [place]] > 0))
        texts[raised, ranks] = _sentences(names[place], new, rows[raised])
    return {f"reason_{rank + 1}": texts[:, rank].tolist() for rank in range(count)}


def _sentences(name: str, new: NewRows, rows: np.ndarray) -> list[str]:
    history = new.schema.history
    if history and (feature := history.named.get(name)):
        return [history.sentence(feature, value) for value in new.columns[name][rows].tolist()]
    written = new.parser.table.columns[name].take(rows).to_pylist()
    return [f"{name} {_is(value)}" for value in written]


def main_drivers(
    contributions: pd.DataFrame, X: pd.DataFrame, kinds: Mapping[str, str]
) -> list[Driver]:
    """Largest first, from the contributions for some training rows `X`."""
    sizes = contributions.abs().mean().sort_values(ascending=False)
    return [
        Driver(
            column=name,
            share=size / sizes.sum(),
            highest=_highest(X[name], contributions[name], kinds[name]),
        )
        for name, size in sizes[sizes > 0].head(15).items()
    ]


def _highest(column: pd.Series, contributions: pd.Series, kind: str) -> str:
    """Empty if there is nothing to name that enough rows share."""
    if kind == "text":
        return ""
    keys = column
    if kind != "categorical" and column.nunique() > _BANDS:
        keys = np.ceil(column.rank(pct=True) * _BANDS)
    table = pd.DataFrame({"value": column, "size": contributions.to_numpy()})
    groups = [group for _, group in table.groupby(keys, dropna=False) if len(group) >= MIN_ROWS]
    if not groups:
        return ""
    top = max(groups, key=lambda group: group["size"].mean()).value
    if top.isna().all():
        return "missing"
    return " to ".join(dict.fromkeys(_shown(end, 4) for end in (top.min(), top.max())))


def _is(value: Any) -> str:
    return "is missing" if pd.isna(value) or value == "" else f"= {_shown(value, 12)}"


def _shown(value: Any, digits: int) -> str:
    if isinstance(value, float):
        return np.format_float_positional(value, digits, fractional=False, trim="-")
    text = " ".join(str(value).removesuffix(" 00:00:00").split())
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 1]}…"
