"""What is kept of a training file, so that a later file is read the same way."""

from contextlib import suppress
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from skewbench.data.dataset import Kind
from skewbench.errors import SkewbenchError


class Column(BaseModel):
    """How one feature was read. `span` is its least and greatest number, or day since 1970."""

    kind: Kind
    decimal: str | None = None
    unit: str = ""
    fractions: bool = False  # no value lay beyond 1, so 12% and 0.12 are the same thing
    day_first: bool | None = None
    year_first: bool = False
    span: tuple[float, float] | None = None
    meant_words: list[str] = []  # such as "none", where it is a category and not a gap
    categories: list[str] | None = None  # listed only where they are few

    def spanning(self, values: np.ndarray) -> Self:
        known = measured(values) if self.kind in ("numeric", "date") else np.empty(0)
        if not len(known := known[~np.isnan(known)]):
            return self
        return self.model_copy(update={"span": (float(known.min()), float(known.max()))})


class Schema(BaseModel):
    version: Literal[1] = 1
    target: str
    labels: tuple[str, ...] = Field(min_length=2)
    label_type: Literal["text", "number", "boolean"] | None = None  # if the table had types
    columns: dict[str, Column]
    identifiers: list[str]  # with the group and time columns
    missing: list[str] = []
    separator: str | None = None
    has_units: bool = False  # in a row under the names
    positions: list[str] | None = None  # every column in order, if the file named none

    @cached_property
    def categories(self) -> frozenset[str]:
        return frozenset(word for about in self.columns.values() for word in about.categories or [])

    def label_values(self) -> np.ndarray:
        """The labels in the type that they had; from a file, in the one that pandas would give."""
        if self.label_type != "text" and {name.lower() for name in self.labels} == {
            "false",
            "true",
        }:
            return np.array([name.lower() == "true" for name in self.labels])
        for kind in (int, float) if self.label_type != "text" else ():
            with suppress(ValueError):
                return np.array([kind(name) for name in self.labels])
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
