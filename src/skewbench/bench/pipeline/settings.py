"""The settings that rules hand to their steps as JSON, and their names in messages."""

import re
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from skewbench.config.entries import ClassifierEntry, Scaling, TextTerms
from skewbench.config.tables import TableOptions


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
    train_rows: int | None = None
    scaling: Scaling
    limits: tuple[float, float]
    standardise: list[str]
    text_terms: TextTerms


class Selection(BaseModel):
    """`rows` limits those on which a candidate is fitted."""

    dataset: str
    candidates: dict[str, ClassifierEntry]
    rows: dict[str, int]
    metric: str
    seed: int
    history: bool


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


class Advice(BaseModel):
    """What follows `skewbench compare`, apart from its folder."""

    arguments: list[str]


_KEYS = {key.replace("_", "-"): key for key in TableOptions.model_fields} | {
    "kind": "kinds",
    "day-first": "day_first: true",
    "month-first": "day_first: false",
}


def as_keys(message: str) -> str:
    """The readers name the command line's flags, but in a config the remedy is a key.

    >>> as_keys("Give --header-row, or --kind 'age=categorical'.")
    'Give `header_row`, or `kinds: {age: categorical}`.'
    """
    message = re.sub(r"""--kind (['"])(.+)=(\w+)\1""", r"`kinds: {\2: \3}`", message)
    return re.sub(
        r"(?<= )--([a-z-]+)", lambda m: f"`{_KEYS[m[1]]}`" if m[1] in _KEYS else m[0], message
    )


def as_flags(options: dict[str, Any]) -> list[str]:
    """Keys of a config as the command line's flags.

    >>> as_flags({"drop": ["-a", "b"], "kinds": {"zip": "categorical"}, "day_first": False})
    ['--drop=-a', '--drop=b', '--kind=zip=categorical', '--month-first']
    """
    flags = []
    for key, value in options.items():
        flag = "--" + key.replace("_", "-")
        if key == "kinds":
            flags += [f"--kind={column}={kind}" for column, kind in value.items()]
        elif key == "day_first" and not value:
            flags.append("--month-first")
        elif value is True:
            flags.append(flag)
        else:
            flags += [f"{flag}={item}" for item in (value if isinstance(value, list) else [value])]
    return flags
