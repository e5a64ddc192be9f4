"""Read a user's file: to train on, or to score."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from skewbench.config.tables import TableOptions
from skewbench.data.dataset import Dataset
from skewbench.data.files.features import GROUP, IDENTIFIER, TIME, Features, read_features
from skewbench.data.files.formats import read_raw
from skewbench.data.files.habits import FormatResolver
from skewbench.data.files.leaks import leak_warning
from skewbench.data.files.new_rows import NewRows, apply_schema
from skewbench.data.files.raw import Expected, RawTable, is_text
from skewbench.data.files.roles import Roles, read_groups, read_target, read_time
from skewbench.data.files.schema import Schema
from skewbench.data.words import listing, name_words, quoted
from skewbench.errors import SkewbenchError

MIN_CLASS_ROWS = 5  # one for each fold


def load_table(path: Any, options: TableOptions) -> Dataset:
    """Read a labelled table, from a path or from a frame in memory.

    The result's `details` hold `schema` for `load_new_rows`; `warnings`, a sentence for each
    column that may give the target away; `ignored`, the reason for each column set aside; and
    `columns`, the `kind` and `missing` count of every column but the target.
    """
    named = (options.target, options.group, options.time)
    table = read_raw(path, options, Expected(tuple(name for name in named if name)))
    roles = Roles.from_options(table, options)
    if not options.target:
        table.notes.append(f"The target is {roles.target!r}.")
    target = read_target(roles.target, FormatResolver(table, options))
    labelled = np.flatnonzero(target.notna())
    if 0 < len(labelled) < len(target):  # the other rows must not sway how a column is read
        table = table.take(labelled)

    resolver = FormatResolver(table, options)
    columns = {}
    if roles.group:
        columns[roles.group] = read_groups(roles.group, resolver)
    if roles.time:
        columns[roles.time] = read_time(roles.time, roles.kinds.get(roles.time), resolver)
    features = read_features(roles, resolver)
    kinds = {name: about.kind for name, about in features.schema.items()}
    frame = pd.DataFrame(columns | features.values)
    frame.index = pd.Index(labelled) if len(frame) == len(labelled) else frame.index
    frame = frame.reindex(target.index)
    frame[roles.target] = target
    declared = table.positive if (target.str.lower() == table.positive).any() else None
    dataset = Dataset.from_frame(
        frame,
        roles.target,
        positive=declared if options.positive is None else options.positive,
        group=roles.group,
        time=roles.time,
        kinds=kinds | {n: kind for n, kind in roles.kinds.items() if n == roles.target},
    )
    y = dataset.y
    names = dataset.labels
    sizes = dict(zip(names, np.bincount(y).tolist(), strict=True))
    scarce = [f"{quoted(name)} ({size})" for name, size in sizes.items() if size < MIN_CLASS_ROWS]
    if scarce and len(names) > 2:
        raise SkewbenchError(
            f"Column {roles.target!r} has {len(names)} classes, and these have fewer than the "
            f"{MIN_CLASS_ROWS} rows that each needs: {', '.join(scarce)}. Correct, merge or remove "
            "them, or set one class against the rest with --positive."
        )
    if scarce:
        raise SkewbenchError(
            f"Too few rows to evaluate: {y.sum():,} positive ({quoted(names[1])}) and "
            f"{len(y) - y.sum():,} negative ({quoted(names[0])}). "
            f"Each class needs at least {MIN_CLASS_ROWS}."
        )
    if not features.values:
        raise SkewbenchError(
            " ".join(["No column is left to predict from.", *_set_aside(features.ignored)])
            + " Add features, or keep a column with --kind."
        )

    warnings = (leak_warning(n, features.values[n], kinds[n], y, names) for n in kinds)
    schema = Schema(
        target=roles.target,
        labels=names,
        label_type=_label_type(table, roles.target, names),
        columns=features.schema,
        identifiers=[n for n, why in features.ignored.items() if why in (IDENTIFIER, GROUP, TIME)],
        missing=options.missing,
        separator=table.separator,
        has_units=table.has_units,
        positions=list(table.columns) if table.headerless else None,
    )
    details = {
        "schema": schema.model_dump(mode="json"),
        "warnings": [warning for warning in warnings if warning],
        "ignored": features.ignored,
        "dated": bool(roles.time and columns[roles.time].dtype.kind == "M"),
        "columns": features.summary,
    }
    notes = [
        *table.notes,
        *dataset.notes,
        *_decimal_commas(features),
        *_set_aside(features.ignored),
        *_time_hint(kinds, roles),
    ]
    return replace(dataset, notes=notes, details=details)


def load_new_rows(
    path: Any, schema: dict[str, Any] | Schema, options: TableOptions | None = None
) -> NewRows:
    """Read rows to score, by the `schema` in the training set's `details`."""
    if not isinstance(schema, Schema):
        schema = Schema.stored(schema)
    options = options or TableOptions()
    expected = Expected(
        names=(*schema.columns, *schema.identifiers, schema.target),
        headerless=bool(schema.positions),
        may_have_units=schema.has_units,
        separator=schema.separator,
        categories=schema.categories,
    )
    return apply_schema(read_raw(path, options, expected), schema, options)


def _label_type(table: RawTable, target: str, labels: tuple[str, ...]) -> Any:
    if not table.typed:
        return None
    if set(labels) == {"False", "True"}:
        return "boolean"
    return "text" if is_text(table.columns[target]) else "number"


def _time_hint(kinds: dict[str, Any], roles: Roles) -> list[str]:
    timed = [n for n in kinds if kinds[n] == "date" or name_words(n)[-1:] == ["year"]]
    if roles.time or not timed:
        return []
    return [f"If {timed[0]!r} says when a row arose, give it as --time, to test on later rows."]


def _decimal_commas(features: Features) -> list[str]:
    names = [name for name, about in features.schema.items() if about.decimal == ","]
    return [f"The decimal mark is a comma in {listing(names)}."] if names else []


def _set_aside(ignored: dict[str, str]) -> list[str]:
    return [
        f"Set aside as {reason}: {listing(n for n in ignored if ignored[n] == reason)}."
        + (" --kind keeps one." if reason == IDENTIFIER else "")
        for reason in dict.fromkeys(ignored.values())
    ]
