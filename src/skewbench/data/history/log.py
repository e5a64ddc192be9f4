"""The rows of an event log as history reads them, and who is who among them."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from skewbench.data.words import MISSING, category, kept_apart, tidy
from skewbench.errors import SkewbenchError

_LARGEST_EXACT = 2**53  # floats hold every whole number below this


@dataclass(frozen=True)
class Log:
    """Rows in any order.

    Attributes
    ----------
    time : ndarray
        Floats, without a gap.
    keys : dict
        The entities and the categories, as values that are equal for the same thing.
    numbers : dict
    events : ndarray
        1 where the label is a rare class, 0 where it is the usual one, and NaN without a label.
    """

    time: np.ndarray
    keys: dict[str, np.ndarray]
    numbers: dict[str, np.ndarray]
    events: np.ndarray

    def __len__(self) -> int:
        return len(self.time)

    def take(self, rows: np.ndarray) -> Self:
        keys = {name: values[rows] for name, values in self.keys.items()}
        numbers = {name: values[rows] for name, values in self.numbers.items()}
        return type(self)(self.time[rows], keys, numbers, self.events[rows])

    def followed_by(self, history: "Log") -> "Log":
        """These rows, and then those of `history` that are not the same rows again.

        A row that both have takes its label from `history` if it has none itself.
        """
        both = Log(
            np.concatenate([self.time, history.time]),
            {name: _joined(own, history.keys[name]) for name, own in self.keys.items()},
            {name: np.r_[own, history.numbers[name]] for name, own in self.numbers.items()},
            np.concatenate([self.events, history.events]),
        )
        shared = np.flatnonzero(np.isin(both.time, np.intersect1d(self.time, history.time)))
        if not len(shared):
            return both
        values = [both.time, *both.keys.values(), *both.numbers.values()]
        rows = pd.DataFrame({place: column[shared] for place, column in enumerate(values)})
        content = rows.groupby(list(rows), dropna=False).ngroup()
        is_new = shared < len(self)
        copy = content.groupby([content, is_new]).cumcount()
        rows = pd.DataFrame({"content": content, "copy": copy, "row": shared})
        same = rows[is_new].merge(rows[~is_new], on=["content", "copy"], suffixes=("", "_again"))
        own = both.events[same.row]
        both.events[same.row] = np.where(np.isnan(own), both.events[same.row_again], own)
        return both.take(np.delete(np.arange(len(both)), same.row_again))


def events_among(y: np.ndarray, usual: int) -> np.ndarray:
    """From places of classes, where -1 stands for no label."""
    return np.where(y < 0, np.float32("nan"), y != usual).astype(np.float32, copy=False)


def spellings_matter(column: pd.Series) -> bool:
    """Whether `a7` and `A7`, or `07` and `7`, are different entities in this training column."""
    if pd.api.types.is_numeric_dtype(column):
        return False
    rows: Counter[str] = Counter()
    for value, count in column.value_counts().items():
        rows[tidy(str(value))] += count
    return bool(kept_apart(rows))


def entity_names(column: pd.Series, *, exact: bool) -> np.ndarray:
    """One spelling for each entity, and None for a gap. Whole numbers stay as they are."""
    if pd.api.types.is_integer_dtype(column) and not column.hasnans:
        return column.to_numpy()
    if pd.api.types.is_float_dtype(column) and column.abs().max() >= _LARGEST_EXACT:
        raise SkewbenchError(
            f"Column {column.name!r} holds its codes as decimal numbers, which have lost their "
            "last digits. Give them as text."
        )
    codes, distinct = pd.factorize(column)
    return np.array([*(_name(value, exact) for value in distinct.tolist()), None])[codes]


def _name(value: Any, exact: bool) -> str | None:
    text = tidy(str(value))
    if text.lower() in MISSING:
        return None
    return text if exact and isinstance(value, str) else category(text)


def _joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One table may hold as whole numbers the codes that the other holds as text."""
    if first.dtype == second.dtype:
        return np.concatenate([first, second])
    as_text = (a if a.dtype == object else a.astype(str).astype(object) for a in (first, second))
    return np.concatenate(list(as_text))
