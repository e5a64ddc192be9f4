"""What is kept of a training file, so that a later file is read the same way."""

from contextlib import suppress
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from skewbench.data.dataset import Kind
from skewbench.data.history.features import History
from skewbench.errors import SkewbenchError


class Column(BaseModel):
    """How one feature was read. The defaults are how schemas of version 1 read it."""

    kind: Kind
    span: tuple[float, float] | None = None  # its least and greatest number, or day since 1970
    decimal: str | None = None
    unit: str = ""
    stated_unit: str = ""  # in a row under the names
    fractions: bool | None = False  # whether values lay within 1; None if only some did
    day_first: bool | None = None
    year_first: bool = False
    zone: str | None = None
    meant_words: list[str] = []  # such as "none", where it is a category and not a gap
    kept_apart: list[str] = []  # categories whose spellings are different values
    categories: list[str] | None = None  # those that MIN_ROWS rows have
    listed_share: float = 1  # of the rows with a value, those that have one of `categories`
    letters: list[str] = []  # of text, the non-ASCII ones that MIN_ROWS rows have

    @cached_property
    def known(self) -> frozenset[str]:
        return frozenset(self.categories or self.letters)

    @property
    def counts_per_cent(self) -> bool:
        """Whether 12% would have been written as 12."""
        return not self.unit and self.fractions is False and bool(self.span and self.span[1] > 2)

    def spanning(self, values: np.ndarray) -> Self:
        known = measured(values) if self.kind in ("numeric", "date") else np.empty(0)
        if not len(known := known[~np.isnan(known)]):
            return self
        return self.model_copy(update={"span": (float(known.min()), float(known.max()))})

    def sized_by(self, values: np.ndarray) -> Self:
        sizes = np.abs(values[:: 1 + len(values) // 10_000])
        beyond = np.sum(sizes > 1) / max(np.sum(sizes > 0), 1)
        return self.model_copy(
            update={"fractions": None if 0.1 < beyond < 0.8 else bool(beyond <= 0.1)}
        )

    @property
    def usual_range(self) -> tuple[float, float]:
        """The training range, and as much again on each side."""
        low, high = self.span or (-np.inf, np.inf)
        return low - (high - low), high + (high - low)

    def far_outside(self, values: np.ndarray) -> np.ndarray:
        if self.span is None:
            return np.empty(0)
        low, high = self.usual_range
        return values[(values < low) | (values > high)]


class TimeColumn(BaseModel):
    """`parts` has "hour" or "weekday" for the name of each feature that is made from it.

    `label_delay` is in seconds if the column holds dates, and otherwise in its own unit.
    """

    name: str
    written: Column
    parts: dict[str, str] = {}
    label_delay: float | None = None

    @property
    def is_dated(self) -> bool:
        return self.written.kind == "date"


class AmountColumn(BaseModel):
    """`usual` is the amount that a gap counts as."""

    name: str
    written: Column
    usual: float = Field(gt=0, allow_inf_nan=False)


class FeatureSchema(BaseModel):
    columns: dict[str, Column]
    missing: list[str] = []
    separator: str | None = None
    encoding: str | None = None  # if it was guessed


class Schema(FeatureSchema):
    version: Literal[1, 2] = 1
    target: str
    labels: tuple[str, ...] = Field(min_length=2)
    label_type: Literal["text", "number", "boolean"] | None = None  # if the table had types
    identifiers: list[str]  # with the group, time and entity columns
    time: TimeColumn | None = None
    amount: AmountColumn | None = None
    history: History | None = None
    has_units: bool = False  # in a row under the names
    positions: list[str] | None = None  # every column in order, if the file named none

    @property
    def names(self) -> list[str]:
        """Of the table's columns that are of any use."""
        amount = [self.amount.name] if self.amount else []
        return [*self.columns, *self.identifiers, *amount, self.target]

    @property
    def features(self) -> list[str]:
        return list(self.made_from)

    @property
    def made_from(self) -> dict[str, str]:
        """The table's column behind each feature. History that describes none is its entity's."""
        parts = dict.fromkeys(self.time.parts, self.time.name) if self.time else {}
        named = self.history.named if self.history else {}
        past = {name: own.column or own.entity for name, own in named.items()}
        return {name: name for name in self.columns} | parts | past

    @cached_property
    def categories(self) -> frozenset[str]:
        return frozenset(word for about in self.columns.values() for word in about.categories or [])

    def label_values(self) -> np.ndarray:
        """The labels in the type that they had; from a file, in the one that pandas would give."""
        lower = [name.lower() for name in self.labels]
        if self.label_type != "text" and sorted(lower) == ["false", "true"]:
            return np.array(lower) == "true"
        for kind in (int, float) if self.label_type != "text" else ():
            with suppress(ValueError):
                if len(set(numbers := list(map(kind, lower)))) == len(lower):  # 01 may not be 1
                    return np.array(numbers)
        return np.array(self.labels, dtype=object)

    @classmethod
    def stored(cls, raw: Any) -> Self:
        try:
            return cls.model_validate(raw)
        except ValidationError:
            raise SkewbenchError(
                "The stored description of the training file is damaged or from a later version. "
                "Train again."
            ) from None


def measured(values: np.ndarray) -> np.ndarray:
    """Numbers as they are, and moments as days since 1970."""
    if values.dtype.kind != "M":
        return values
    return (values - np.datetime64(0, "s")) / np.timedelta64(1, "D")
