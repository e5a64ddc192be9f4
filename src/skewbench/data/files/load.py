"""Read a user's file: to train on, or to score."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from skewbench.config.tables import TableOptions
from skewbench.data.dataset import Dataset
from skewbench.data.files.features import GROUP, IDENTIFIER, TIME, Features, read_features
from skewbench.data.files.formats import read_raw
from skewbench.data.files.habits import Habits
from skewbench.data.files.leaks import leak_warning
from skewbench.data.files.new_rows import NewRows, read_new_rows
from skewbench.data.files.raw import Expected
from skewbench.data.files.roles import Roles, read_groups, read_time
from skewbench.data.files.schema import Schema
from skewbench.data.labels import read_labels
from skewbench.data.words import listing
from skewbench.errors import SkewbenchError

__all__ = ["NewRows", "load_new_rows", "load_table"]


def load_table(path: Path, options: TableOptions) -> Dataset:
    """Read a labelled table.

    The result's `details` hold `schema` for `load_new_rows`; `warnings`, a sentence for each
    column that may give the target away; `ignored`, the reason for each column set aside; and
    `columns`, the `kind` and `missing` count of every column but the target.
    """
    named = (options.target, options.group, options.time)
    table = read_raw(Path(path), options, Expected(tuple(name for name in named if name)))
    roles = Roles.of(table, options)
    if not options.target:
        table.notes.append(f"The target is {roles.target!r}.")
    labels = read_labels(roles.target, Habits(table, options))
    y = labels.y[labels.y >= 0]
    if len(y) < len(labels.y):
        table = table.take(np.flatnonzero(labels.y >= 0))

    habits = Habits(table, options)
    groups = read_groups(roles.group, habits) if roles.group else None
    time = read_time(roles.time, roles.kinds.get(roles.time), habits) if roles.time else None
    features = read_features(roles, habits)
    if not features.values:
        raise SkewbenchError(
            " ".join(["No column is left to predict from.", *_set_aside(features.ignored)])
            + " Add features, or keep a column with --kind."
        )

    kinds = {name: about.kind for name, about in features.schema.items()}
    warnings = (leak_warning(n, features.values[n], kinds[n], y, labels.names) for n in kinds)
    schema = Schema(
        target=roles.target,
        labels=labels.names,
        columns=features.schema,
        identifiers=[n for n, why in features.ignored.items() if why in (IDENTIFIER, GROUP, TIME)],
        missing=options.missing,
        separator=table.separator,
        encoding=table.encoding,
        has_units=table.has_units,
        positions=list(table.columns) if table.headerless else None,
    )
    details = {
        "schema": schema.model_dump(mode="json"),
        "warnings": [warning for warning in warnings if warning],
        "ignored": features.ignored,
        "columns": features.summary,
    }
    notes = [*table.notes, *_decimal_commas(features), *_set_aside(features.ignored)]
    X = pd.DataFrame(features.values)
    return Dataset(X, y, kinds, labels.names, groups, time, notes=notes, details=details)


def load_new_rows(
    path: Path, schema: dict[str, Any], options: TableOptions | None = None
) -> NewRows:
    """Read rows to score, by the `schema` in the training set's `details`."""
    try:
        trained = Schema.model_validate(schema)
    except ValidationError:
        raise SkewbenchError(
            "The stored description of the training file is damaged or from a later version. "
            "Train again."
        ) from None
    options = options or TableOptions()
    names = (*trained.columns, *trained.identifiers, trained.target)
    expected = Expected(names, trained.encoding, bool(trained.positions), trained.has_units)
    return read_new_rows(read_raw(Path(path), options, expected), trained, options)


def _decimal_commas(features: Features) -> list[str]:
    names = [name for name, about in features.schema.items() if about.decimal == ","]
    return [f"The decimal mark is a comma in {listing(names)}."] if names else []


def _set_aside(ignored: dict[str, str]) -> list[str]:
    return [
        f"Set aside as {reason}: {listing(n for n in ignored if ignored[n] == reason)}."
        for reason in dict.fromkeys(ignored.values())
    ]
