"""Read a user's file: to train on, or to score."""

from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from skewbench.config.tables import TableOptions
from skewbench.data.dataset import Dataset
from skewbench.data.files.cells import matching
from skewbench.data.files.convert import convert
from skewbench.data.files.features import (
    GROUP,
    IDENTIFIER,
    TIME,
    Features,
    as_series,
    read_features,
)
from skewbench.data.files.formats import read_raw
from skewbench.data.files.habits import FormatResolver
from skewbench.data.files.leaks import leak_warning
from skewbench.data.files.numbers import CLOCK, CURRENCY
from skewbench.data.files.raw import Expected, RawTable, is_text
from skewbench.data.files.roles import Roles, read_groups, read_target, read_time
from skewbench.data.files.schema import Column, Schema, measured
from skewbench.data.words import NO, YES, counted, find_name, listing, name_words, quoted
from skewbench.errors import SkewbenchError

MIN_CLASS_ROWS = 5  # one for each fold
# A long tail alone can put this share of the rows far outside the training range.
_OUTLIER_SHARE = 0.002


@dataclass(frozen=True)
class NewRows:
    """Rows to score, in the file's order.

    Attributes
    ----------
    X : DataFrame
        The training set's columns, in its order and of its kinds.
    identifiers : DataFrame
        Those of the identifier, group and time columns that the file has, as written.
    lines : ndarray
        The line or row of the file that each came from.
    far : dict
        A sentence for each column with values far outside its training range.
    """

    columns: dict[str, np.ndarray]
    notes: list[str]
    lines: np.ndarray
    far: dict[str, str]
    habits: FormatResolver

    @cached_property
    def X(self) -> pd.DataFrame:
        return pd.DataFrame({name: as_series(values) for name, values in self.columns.items()})

    @cached_property
    def identifiers(self) -> pd.DataFrame:
        columns = self.habits.table.columns
        schema = self.habits.earlier
        names = [name for name in (schema.identifiers if schema else []) if name in columns]
        written = {name: columns[name].to_pandas(integer_object_nulls=True) for name in names}
        return pd.DataFrame(written, index=pd.RangeIndex(len(self.lines)))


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
    return _apply_schema(read_raw(path, options, expected), schema, options)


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


def _apply_schema(table: RawTable, schema: Schema, options: TableOptions) -> NewRows:
    """Parse each column as it was parsed in training, and note values far from that range."""
    table = _with_training_names(table, schema)
    resolver = FormatResolver(table, options, schema)
    columns = {name: _column(name, about, resolver) for name, about in schema.columns.items()}
    far = {}
    with_outliers = []
    for name, about in schema.columns.items():
        outside = _outside(columns[name], about)
        if len(outside) > _OUTLIER_SHARE * len(table.lines):
            far[name] = _far(name, outside, about)
        elif len(outside):
            with_outliers.append(name)
    if with_outliers:
        table.notes.append(
            f"A few values lie far outside the training range of {listing(with_outliers)}."
        )
    return NewRows(columns, table.notes, table.lines, far, resolver)


def _with_training_names(table: RawTable, schema: Schema) -> RawTable:
    known = [*schema.columns, *schema.identifiers, schema.target]
    if table.headerless and schema.positions:
        renamed = _by_position(list(table.columns), schema.positions, schema.target)
    else:
        others = [name for name in table.columns if name not in known]
        absent = [name for name in known if name not in table.columns]
        renamed = {found: name for name in absent if (found := find_name(name, others))}
    columns = {renamed.get(name, name): cells for name, cells in table.columns.items()}
    stored = {renamed.get(name, name): mask for name, mask in table.stored.items()}

    extra = [name for name in columns if name not in known]
    if lacking := [name for name in schema.columns if name not in columns]:
        near = get_close_matches(lacking[0], extra, n=1)
        hint = f"Is {near[0]!r} meant? Rename it." if near else "Add it, even if empty."
        raise SkewbenchError(
            f"The file lacks {listing(lacking)}, which the model was trained on. {hint}"
        )
    if unsure := [n for n in table.repeated if n in schema.columns and f"{n} (2)" not in known]:
        raise SkewbenchError(f"Several columns are named {listing(unsure)}. Keep one.")
    if extra:
        table.notes.append(f"The model does not use {listing(extra)}.")
    return replace(table, columns=columns, stored=stored)


def _by_position(found: list[str], positions: list[str], target: str) -> dict[str, str]:
    for names in (positions, [name for name in positions if name != target]):
        if len(names) == len(found):
            return dict(zip(found, names, strict=True))
    raise SkewbenchError(
        f"The file has {counted(len(found), 'column')} and no names. "
        f"Give the {len(positions)} of the training file in order, with or without the target."
    )


def _column(name: str, trained: Column, resolver: FormatResolver) -> np.ndarray:
    remedy = f"The column was {trained.kind} in training: correct the value or empty the cell."
    values, written = convert(name, trained, resolver, remedy)
    if len(values) > 1 and pd.isna(values).all():
        resolver.table.notes.append(f"{name!r} is missing in every row.")
    elif trained.kind == "numeric":
        _check_unit(name, trained, str(written.get("unit", "")), values)
    elif trained.categories is not None and (new := set(values) - {None, *trained.categories}):
        values = _with_training_answers(values, trained.categories)
        if unseen := [value for value in values if value in new]:
            resolver.table.notes.append(
                f"{name!r} has categories not seen in training, in {counted(len(unseen), 'row')}: "
                f"{listing(dict.fromkeys(unseen), 5)}."
            )
    return values


def _check_unit(name: str, trained: Column, unit: str, values: np.ndarray) -> None:
    """Refuse a column whose unit differs from the training file's.

    A currency sign may be added or left out. Another unit may be left out, and a per cent sign
    added, only if the values are still of the size that they had in training.
    """
    if trained.unit == unit or np.isnan(values).all():
        return
    one_is_bare = not (trained.unit and unit)
    if one_is_bare and matching(pa.array([trained.unit + unit]), CURRENCY)[0]:
        return
    low, high = trained.span or ((-0.5, 0.5) if trained.fractions else (-np.inf, np.inf))
    alike = min(low / 2, 2 * low) <= np.nanmedian(values) <= max(high / 2, 2 * high)
    is_day_share = trained.unit == CLOCK and np.nanmax(values) < 1  # as spreadsheets keep times
    if not (one_is_bare and unit in ("", "%") and alike) or is_day_share:
        now, then = (f"in {u!r}" if u else "plain numbers" for u in (unit, trained.unit))
        raise SkewbenchError(
            f"The values in column {name!r} are {now}, but in training they were {then}, such as "
            f"{high:g} against {np.nanmax(values):g} now. Write them as in training."
        )


def _outside(values: np.ndarray, trained: Column) -> np.ndarray:
    """The values that are further from the training range than that is wide."""
    if trained.span is None:
        return np.empty(0)
    low, high = trained.span
    numbers = measured(values)
    return numbers[abs(numbers - (low + high) / 2) > 1.5 * (high - low)]


def _far(name: str, outside: np.ndarray, trained: Column) -> str:
    shown = np.r_[trained.span or (), outside[0]]
    low, high, one = shown.astype("M8[D]") if trained.kind == "date" else map("{:g}".format, shown)
    return (
        f"{name!r} lies far outside its training range of {low} to {high} in "
        f"{counted(len(outside), 'row')}, as with {one}. Check its unit; such scores are guesses."
    )


def _with_training_answers(values: np.ndarray, categories: list[str]) -> np.ndarray:
    """In a column of yes and no, read true, 1 and the like as the training file's words."""
    yes, no = ([word for word in categories if word in words] for words in (YES, NO))
    if not len(yes) == len(no) == len(categories) - 1 == 1:
        return values
    return np.array([yes[0] if v in YES else no[0] if v in NO else v for v in values], dtype=object)
