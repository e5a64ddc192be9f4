"""The rows of an event log as history reads them, and who is who among them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from skewbench.data.words import LARGEST_EXACT, MISSING, category, kept_apart, tidy
from skewbench.errors import SkewbenchError


class Roles(BaseModel):
    """What a log's columns are for.

    `entities` says for each such column whether spellings that differ only in case or zeros are
    different entities. `usual_class` is the place of the class that is no event.
    """

    time: str
    is_dated: bool
    label_delay: float | None
    entities: dict[str, bool]
    amount: str | None = None
    usual_class: int = 0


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

    roles: Roles
    time: np.ndarray
    keys: dict[str, np.ndarray]
    numbers: dict[str, np.ndarray]
    events: np.ndarray

    @classmethod
    def of(
        cls,
        roles: Roles,
        time: np.ndarray,
        columns: Mapping[str, Any],
        kinds: Mapping[str, str],
        y: np.ndarray,
    ) -> Self:
        """`columns` has the entities as written, and those in `kinds` as the reader gives them.

        `y` has places of classes, and -1 for no label.
        """
        keys = {
            name: _entity_names(pd.Series(columns[name], name=name), exact=exact)
            for name, exact in roles.entities.items()
            if name in columns
        }
        numbers = {}
        for name, kind in kinds.items():
            if kind == "categorical":
                keys[name] = np.asarray(columns[name], dtype=object)
            elif kind == "numeric":
                numbers[name] = np.asarray(columns[name], dtype=float)
        events = (y != roles.usual_class).astype(np.float16)
        events[y < 0] = np.nan
        return cls(roles, time, keys, numbers, events)

    def __len__(self) -> int:
        return len(self.time)

    def take(self, rows: np.ndarray) -> Self:
        keys = {name: values[rows] for name, values in self.keys.items()}
        numbers = {name: values[rows] for name, values in self.numbers.items()}
        return type(self)(self.roles, self.time[rows], keys, numbers, self.events[rows])

    def starting_with(self, rows: np.ndarray) -> Self:
        return self.take(np.r_[rows, np.delete(np.arange(len(self)), rows)])

    def to_frame(self) -> pd.DataFrame:
        columns = {"time": self.time, "events": self.events}
        columns |= {f"keys:{name}": values for name, values in self.keys.items()}
        columns |= {f"numbers:{name}": values for name, values in self.numbers.items()}
        return pd.DataFrame(columns, copy=False)

    @classmethod
    def from_frame(cls, roles: Roles, frame: pd.DataFrame) -> Self:
        def part(prefix: str) -> dict[str, np.ndarray]:
            own = (name for name in frame if name.startswith(prefix))
            return {name.removeprefix(prefix): frame[name].to_numpy() for name in own}

        time, events = frame.time.to_numpy(), frame.events.to_numpy()
        return cls(roles, time, part("keys:"), part("numbers:"), events)

    def followed_by(self, history: "Log") -> "Log":
        """These rows, and then those of `history` that are not the same rows again.

        A row that both have takes its label from `history` if it has none itself.
        """
        both = Log(
            self.roles,
            np.concatenate([self.time, history.time]),
            {name: _joined(own, history.keys[name]) for name, own in self.keys.items()},
            {name: np.r_[own, history.numbers[name]] for name, own in self.numbers.items()},
            np.concatenate([self.events, history.events]),
        )
        shared = np.flatnonzero(np.isin(both.time, np.intersect1d(self.time, history.time)))
        if not len(shared):
            return both
        rows = both.take(shared).to_frame().drop(columns="events")
        content = rows.groupby(list(rows), dropna=False).ngroup()
        is_new = shared < len(self)
        copy = content.groupby([content, is_new]).cumcount()
        rows = pd.DataFrame({"content": content, "copy": copy, "row": shared})
        same = rows[is_new].merge(rows[~is_new], on=["content", "copy"], suffixes=("", "_again"))
        own = both.events[same.row]
        both.events[same.row] = np.where(np.isnan(own), both.events[same.row_again], own)
        return both.take(np.delete(np.arange(len(both)), same.row_again))


def spellings_matter(column: pd.Series) -> bool:
    """Whether `a7` and `A7`, or `07` and `7`, are different entities in this training column."""
    if pd.api.types.is_numeric_dtype(column):
        return False
    rows: Counter[str] = Counter()
    for value, count in column.value_counts().items():
        rows[tidy(str(value))] += count
    return bool(kept_apart(rows))


def _entity_names(column: pd.Series, *, exact: bool) -> np.ndarray:
    """One spelling for each entity, and None for a gap. Whole numbers stay as they are."""
    if pd.api.types.is_integer_dtype(column) and not column.hasnans:
        return column.to_numpy()
    if pd.api.types.is_float_dtype(column) and column.abs().max() >= LARGEST_EXACT:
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
