"""What is kept of a training file, so that a later file is read the same way."""

from typing import Literal

from pydantic import BaseModel

from skewbench.data.dataset import Kind


class Column(BaseModel):
    """How one feature was read."""

    kind: Kind
    decimal: str | None = None
    unit: str = ""
    fractions: bool = False  # no value lay beyond 1, so 12% and 0.12 are the same thing
    day_first: bool | None = None
    meant_words: list[str] = []  # such as "none", where it is a category and not a gap
    categories: list[str] | None = None  # listed only where they are few


class Schema(BaseModel):
    version: Literal[1] = 1
    target: str
    labels: tuple[str, str]
    columns: dict[str, Column]
    identifiers: list[str]  # with the group and time columns
    missing: list[str] = []
    separator: str | None = None
    encoding: str | None = None
    has_units: bool = False  # in a row under the names
    positions: list[str] | None = None  # every column in order, if the file named none
