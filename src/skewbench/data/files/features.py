"""Sort a table's other columns into features and columns set aside."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from skewbench.data.files.convert import convert
from skewbench.data.files.habits import FormatResolver
from skewbench.data.files.infer import infer_kind, typed_kind
from skewbench.data.files.roles import Roles
from skewbench.data.files.schema import Column

IDENTIFIER, GROUP, TIME = "an identifier", "the group column", "the time column"


@dataclass
class Features:
    values: dict[str, pd.Series] = field(default_factory=dict)
    schema: dict[str, Column] = field(default_factory=dict)
    ignored: dict[str, str] = field(default_factory=dict)
    summary: dict[str, dict[str, Any]] = field(default_factory=dict)


def read_features(roles: Roles, habits: FormatResolver) -> Features:
    features = Features()
    given = dict.fromkeys(roles.drop, "dropped") | {roles.time: TIME, roles.group: GROUP}
    for name in (name for name in habits.table.columns if name != roles.target):
        if isinstance(found := given.get(name) or _read(name, roles, habits), str):
            features.ignored[name] = found
            missing = int((habits.cells(name).without(habits.missing).codes < 0).sum())
            features.summary[name] = {"kind": "ignored", "missing": missing, "reason": found}
        else:
            values, about = features.values[name], features.schema[name] = found
            features.summary[name] = {"kind": about.kind, "missing": int(values.isna().sum())}
    return features


def as_series(values: np.ndarray) -> pd.Series:
    return pd.Series(values, dtype="str" if values.dtype == object else None)


def _read(name: str, roles: Roles, habits: FormatResolver) -> tuple[pd.Series, Column] | str:
    """The column as a feature, or the reason why it is none."""
    table = habits.table
    if name in table.unnamed and name not in roles.kinds:
        gaps = habits.cells(name).without(habits.missing).codes < 0
        if 0.5 < gaps.mean() < 1:
            return "unnamed and mostly empty"
    if (kind := roles.kinds.get(name) or typed_kind(name, table)) is None:
        present = habits.cells(name).without(habits.missing)
        if not len(present.values):
            return "empty"
        if (found := infer_kind(present, table)) == "identifier":
            return IDENTIFIER
        kind = found
    meant_words = habits.cells(name).meant_words() if kind == "categorical" else []
    remedy = (
        "Correct it, declare it with --missing, "
        f"or read the column otherwise with --kind {name + '=categorical'!r}."
    )
    about = Column(kind=kind, meant_words=meant_words)
    array, written = convert(name, about, habits, remedy)
    if (values := as_series(array)).isna().all():
        return "empty"
    about = about.model_copy(update=written).spanning(array)
    about.fractions = kind == "numeric" and not (np.abs(array) > 1).any()
    # One value with gaps is a flag, not a constant.
    return "constant" if values.eq(values.iloc[0]).all() else (values, about)
