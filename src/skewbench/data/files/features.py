"""Sort a table's other columns into features and columns set aside."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from skewbench.data.files.cells import Cells
from skewbench.data.files.convert import convert
from skewbench.data.files.habits import Habits
from skewbench.data.files.infer import infer_kind
from skewbench.data.files.roles import Roles
from skewbench.data.files.schema import Column

IDENTIFIER, GROUP, TIME = "an identifier", "the group column", "the time column"


@dataclass
class Features:
    values: dict[str, pd.Series] = field(default_factory=dict)
    schema: dict[str, Column] = field(default_factory=dict)
    ignored: dict[str, str] = field(default_factory=dict)
    summary: dict[str, dict[str, Any]] = field(default_factory=dict)


def read_features(roles: Roles, habits: Habits) -> Features:
    features = Features()
    for name in habits.table.columns:
        if name == roles.target:
            continue
        cells = Cells.of(habits.table, name)
        present = cells.without(habits.missing)
        found = _given_reason(name, roles) or _read(cells, present, roles, habits)
        if isinstance(found, str):
            features.ignored[name] = found
            missing = int((present.codes < 0).sum())
            features.summary[name] = {"kind": "ignored", "missing": missing, "reason": found}
        else:
            values, about = features.values[name], features.schema[name] = found
            features.summary[name] = {"kind": about.kind, "missing": int(values.isna().sum())}
    return features


def _given_reason(name: str, roles: Roles) -> str | None:
    given = dict.fromkeys(roles.drop, "dropped") | {roles.time: TIME, roles.group: GROUP}
    return given.get(name)


def _read(
    cells: Cells, present: Cells, roles: Roles, habits: Habits
) -> tuple[pd.Series, Column] | str:
    """The column as a feature, or the reason why it is none."""
    name, table = cells.name, habits.table
    if not len(present.values):
        return "empty"
    if name in table.unnamed and name not in roles.kinds and (present.codes < 0).mean() > 0.5:
        return "unnamed and mostly empty"
    kind = roles.kinds.get(name) or infer_kind(present, table)
    if kind == "identifier":
        return IDENTIFIER
    meant_words = cells.meant_words() if kind == "categorical" else []
    remedy = (
        "Correct it, declare it with --missing, "
        f"or read the column otherwise with --kind {name + '=categorical'!r}."
    )
    values, about = convert(
        cells if meant_words else present,
        Column(kind=kind, meant_words=meant_words),
        habits,
        remedy,
    )
    if values.isna().all():
        return "empty"
    # One value with gaps is a flag, not a constant.
    return "constant" if values.eq(values.iloc[0]).all() else (values, about)
