"""The settings that rules hand to their steps, as JSON."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from skewbench.config.entries import ClassifierEntry, Scaling


class Access(BaseModel):
    """Where to look for a data set, and whether the run needs it."""

    mirror: Path | None
    allow_large: bool
    required: bool


class Splitting(BaseModel):
    dataset: str
    protocol: Literal["paper", "heldout"]
    seed: int
    folds: int = 1
    repeats: int = 1
    scaling: Scaling
    limits: tuple[float, float]
    standardise: list[str]


class Selection(BaseModel):
    """`rows` limits those on which a candidate is fitted."""

    dataset: str
    candidates: dict[str, ClassifierEntry]
    rows: dict[str, int]
    metric: str
    seed: int


class Limits(BaseModel):
    """For one run or fold."""

    seconds: float
    memory_gb: float | None


class About(BaseModel):
    """What the config alone decides of provenance.json, and the rows of cells that have no job.

    `only` names the data sets to which a base is cut down.
    """

    provenance: dict[str, Any]
    rows: list[dict[str, Any]]
    only: list[str] | None
