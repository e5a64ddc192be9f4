"""Read a user's table: to train on, or to score.

The rules are stated where they are applied: `formats` and `layout` find the table, `decoding` its
encoding, `infer` each column's kind, `parser` its values, `leaks` the columns that give the target
away, and `new_rows` holds a later file to the first. Column names match regardless of case, spaces,
hyphens and underscores.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skewbench.config.tables import TableOptions
from skewbench.data.amounts import usual_amount
from skewbench.data.dataset import Dataset
from skewbench.data.durations import read_delay
from skewbench.data.files.calendar import (
    calendar_columns,
    calendar_kinds,
    find_parts,
    require_times,
)
from skewbench.data.files.dates import look_like_dates
from skewbench.data.files.decoding import naming_guessed_encoding
from skewbench.data.files.distinct import DistinctValues, matching
from skewbench.data.files.features import (
    Feature,
    as_series,
    no_features,
    read_as_trained,
    read_features,
    read_labels,
    set_aside_notes,
)
from skewbench.data.files.formats import read_raw
from skewbench.data.files.grouping import Grouping, read_groupings
from skewbench.data.files.infer import IDENTIFIER
from skewbench.data.files.leaks import find_leaks
from skewbench.data.files.new_rows import AMOUNT_REMEDY, NewRows, open_new_rows
from skewbench.data.files.parser import ColumnParser
from skewbench.data.files.raw import Expected, RawTable, is_text
from skewbench.data.files.schema import AmountColumn, Column, FeatureSchema, Schema, TimeColumn
from skewbench.data.words import (
    MISSING,
    find_name,
    listing,
    name_words,
    quoted,
    require_name,
    split_at_commas,
    tidy,
)
from skewbench.errors import SkewbenchError

MIN_CLASS_ROWS = 5  # one for each fold
# Reasons for which a column is set aside.
GROUP_COLUMN = "the group column"
TIME_COLUMN = "the time column"
ENTITY_COLUMN = "an entity column"
_IDENTIFYING = (IDENTIFIER, GROUP_COLUMN, TIME_COLUMN, ENTITY_COLUMN)
_LEAK = "giving the target away"


class LabelledTable:
    """A table as written, from a path or from a frame, of which data sets can be made."""

    def __init__(self, path: Any, options: TableOptions) -> None:
        named = (options.target, options.group, options.time, options.amount, *options.entity)
        self._table = read_raw(path, options, Expected(tuple(name for name in named if name)))
        with naming_guessed_encoding(self._table):
            self.options = _with_table_names(options, self._table)
        self.rows = len(self._table.lines)

    def dataset(self, keep: Collection[str] | None = None, **changes: Any) -> Dataset:
        """`changes` are to the options, with columns named as the table spells them.

        Given `keep`, any other column that gives the target away is left out.
        """
        table = replace(self._table, notes=list(self._table.notes))
        with naming_guessed_encoding(table):
            if keep is not None:
                keep = _find_names(keep, table)
            return _dataset(table, self.options.model_copy(update=changes), keep)

    def identifiers(self, dataset: Dataset) -> dict[str, np.ndarray]:
        """The columns that the data set has set aside as identifiers: codes, with -1 for a gap."""
        names = [name for name, why in dataset.details["ignored"].items() if why == IDENTIFIER]
        parser = ColumnParser(replace(self._table, notes=[]), self.options)
        rows = self._labelled(dataset) if names else None
        return {name: parser.present(name).codes[rows] for name in names}

    def groupings(self, wanted: Collection[str], dataset: Dataset) -> dict[str, Grouping]:
        """The data set's rows by each of the `wanted` columns, whatever role those have."""
        if not (names := _find_names(wanted, self._table)):
            return {}
        schema = Schema.stored(dataset.details["schema"])
        table = self._table.take(self._labelled(dataset))
        return read_groupings(names, table, self.options, schema)

    def _labelled(self, dataset: Dataset) -> np.ndarray:
        if len(dataset.y) == self.rows:
            return np.arange(self.rows)
        parser = ColumnParser(replace(self._table, notes=[]), self.options)
        return np.flatnonzero(_read_target(str(self.options.target), parser).notna())


def load_table(path: Any, options: TableOptions) -> Dataset:
    """Read a labelled table, from a path or from a frame in memory.

    The result's `details` hold `schema` for `load_new_rows`; `warnings`, a sentence for each
    column that may give the target away; `leaks`, those that plainly do; `ignored`, the reason for
    each column set aside; and `columns`, the `kind` and `missing` count of every column but the
    target.
    """
    return LabelledTable(path, options).dataset()


def load_new_rows(
    path: Any, schema: dict[str, Any] | Schema, options: TableOptions | None = None
) -> NewRows:
    """Read rows to score, by the `schema` in the training set's `details`."""
    if not isinstance(schema, Schema):
        schema = Schema.stored(schema)
    with open_new_rows(path, schema, options) as parts:
        (rows,) = parts
    return rows


def _dataset(table: RawTable, options: TableOptions, keep: Collection[str] | None) -> Dataset:
    name = str(options.target)
    target = _read_target(name, ColumnParser(table, options))
    labelled = np.flatnonzero(target.notna())
    whole = table
    if 0 < len(labelled) < len(target):  # the other rows must not sway how a column is read
        table = table.take(labelled)

    parser = ColumnParser(table, options)
    columns: dict[str, Any] = {}
    reasons = dict.fromkeys(options.drop, "dropped")
    time = None
    if options.time:
        columns[options.time], time = _read_time(options.time, parser)
        reasons[options.time] = TIME_COLUMN
    reasons |= dict.fromkeys(options.entity, ENTITY_COLUMN)
    if options.group:
        about = Column(kind="categorical", meant_words=parser.distinct(options.group).meant_words())
        columns.setdefault(options.group, parser.parse(options.group, about)[0])
        reasons[options.group] = GROUP_COLUMN
    others = [other for other in table.columns if other != name]
    features, inferred = read_features(parser, (other for other in others if other not in reasons))
    ignored = {n: reasons.get(n) or inferred[n] for n in others if n not in features}
    kinds = {n: about.kind for n, (_, about) in features.items()}

    amount = None
    if options.amount:
        columns[options.amount], amount = _read_amount(options.amount, parser, features)

    frame = pd.DataFrame(columns | {n: values for n, (values, _) in features.items()})
    frame.index = pd.Index(labelled) if len(frame) == len(labelled) else frame.index
    frame = frame.reindex(target.index)
    if time and (options.entity or time.label_delay is not None):
        frame = _as_log(
            frame, target, ColumnParser(replace(whole, notes=[]), options), time, features
        )
    frame[name] = target
    declared = table.positive if (target.str.lower() == table.positive).any() else None
    dataset = Dataset.from_frame(
        frame,
        name,
        positive=declared if options.positive is None else options.positive,
        group=options.group,
        time=options.time,
        entity=options.entity,
        label_delay=options.label_delay,
        amount=options.amount,
        drop=[n for n in columns if n in ignored],
        kinds=kinds | {n: kind for n, kind in options.kinds.items() if n == name},
    )
    _require_rows_of_each_class(dataset, name)
    leaks = find_leaks(dataset)
    left_out = [n for n in leaks if leaks[n].is_plain and keep is not None and n not in keep]
    warnings = [leak.warning(is_kept=n in (keep or ())) for n, leak in leaks.items()]
    if left_out and len(left_out) == len(features):
        raise SkewbenchError(" ".join([*warnings, "No other column is left to predict from."]))
    if options.amount in left_out:
        raise SkewbenchError(
            f"The amount {options.amount!r} seems to give the target away. If it is known before "
            "the outcome, give it to --keep; if not, name another."
        )
    if not features and not options.entity:
        raise no_features(ignored)
    ignored |= dict.fromkeys(left_out, _LEAK)
    features = {n: feature for n, feature in features.items() if n not in left_out}
    kinds = {n: kinds[n] for n in features}
    X = dataset.X.drop(columns=left_out)

    if time and time.is_dated:
        time.parts = find_parts(time.name, columns[time.name], X)
        parts = calendar_columns(time, columns[time.name])
        X = X.assign(**{n: as_series(values) for n, values in parts.items()})
        kinds |= calendar_kinds(time)
        others += parts
    dataset = replace(dataset, X=X, kinds=kinds)

    schema = Schema(
        version=2,
        target=name,
        labels=dataset.labels,
        label_type=_label_type(table, name, dataset.labels),
        columns={n: about for n, (_, about) in features.items()},
        identifiers=[n for n, why in ignored.items() if why in _IDENTIFYING],
        time=time,
        amount=amount,
        missing=options.missing,
        separator=table.separator,
        encoding=table.encoding,
        has_units=bool(table.units),
        positions=list(table.columns) if table.headerless else None,
    )
    details = {
        "schema": schema.model_dump(mode="json"),
        "warnings": warnings,
        "leaks": [n for n in leaks if leaks[n].is_plain],
        "ignored": ignored,
        "dated": bool(time and time.is_dated),
        "columns": {n: _summary(n, dataset, ignored, parser) for n in others},
    }
    notes = [*table.notes, *dataset.notes]
    if commas := [n for n, about in schema.columns.items() if about.decimal == ","]:
        notes.append(f"The decimal mark is a comma in {listing(commas)}.")
    notes += set_aside_notes(ignored)
    timed = [n for n in kinds if kinds[n] == "date" or name_words(n)[-1:] == ["year"]]
    if timed and not options.time:
        notes.append(
            f"If {timed[0]!r} says when a row arose, give it as --time, to test on later rows."
        )
    return replace(dataset, notes=notes, details=details)


def _as_log(
    frame: pd.DataFrame,
    target: pd.Series,
    parser: ColumnParser,
    time: TimeColumn,
    features: dict[str, Feature],
) -> pd.DataFrame:
    """Add the entities, and the rows without a label: those too are history, as in new rows."""
    frame = frame.assign(**{name: parser.identities(name) for name in parser.options.entity})
    if not len(rows := np.flatnonzero(target.isna())):
        return frame
    trained = {name: about for name, (_, about) in features.items()} | {time.name: time.written}
    others = ColumnParser(parser.table.take(rows), parser.options, FeatureSchema(columns=trained))
    for name, values in read_as_trained(others, trained).items():
        own = as_series(values).set_axis(rows)
        frame[name] = pd.concat([frame[name].drop(index=rows), own])
    return frame


def _with_table_names(options: TableOptions, table: RawTable) -> TableOptions:
    """The options, with each column's name as the table spells it."""
    names = list(table.columns)
    if (target := options.target or table.target) is None:
        raise SkewbenchError(f"Name the label column with --target: {listing(names, 30)}.")
    if not options.target:
        table.notes.append(f"The target is {target!r}.")
    given = {"target": target, "group": options.group, "time": options.time}
    given["amount"] = options.amount
    roles = {role: _find(name, table) for role, name in given.items() if name}
    drop = _find_names(options.drop, table)
    if roles["target"] in (roles.get("group"), roles.get("time"), *drop):
        raise SkewbenchError(
            f"{roles['target']!r} is the target. Do not give it to --drop, --group or --time."
        )
    entity = list(dict.fromkeys(_find_names(options.entity, table)))
    if (entity or options.label_delay is not None) and not options.time:
        raise SkewbenchError("--entity and --label-delay need --time, the column that orders rows.")
    for name in {roles.get(role) for role in ("target", "time", "amount")}.intersection(entity):
        raise SkewbenchError(f"{name!r} cannot be an entity as well. Give it one role.")
    kinds = {_find(name, table): kind for name, kind in options.kinds.items()}
    if amount := roles.get("amount"):
        is_taken = list(roles.values()).count(amount) > 1
        if is_taken or kinds.setdefault(amount, "numeric") != "numeric":
            raise SkewbenchError(f"{amount!r} is the amount. Give it no other role or --kind.")
    if repeated := table.repeated.intersection([*roles.values(), *entity]):
        raise SkewbenchError(f"Several columns are named {listing(repeated)}. Rename them.")
    return options.model_copy(update={**roles, "entity": entity, "drop": drop, "kinds": kinds})


def _find(wanted: str, table: RawTable) -> str:
    names = list(table.columns)
    if table.headerless and find_name(wanted, names) is None:
        raise SkewbenchError(
            f"Unknown column {wanted!r}. No row holds column names, so they are column_1 "
            f"to column_{len(names)}. Use one of those, or give --header-row."
        )
    return require_name(wanted, names)


def _find_names(wanted: Iterable[str], table: RawTable) -> list[str]:
    return [_find(name, table) for name in split_at_commas(wanted, table.columns)]


def _read_target(name: str, parser: ColumnParser) -> pd.Series:
    """The labels. A spelling of a missing value is a class wherever it could be one."""
    cells = parser.distinct(name)
    labels = parser.present(name)
    if parser.table.encoding_is_weak and (odd := ~matching(labels.values, "[ -~]*")).any():
        raise SkewbenchError(f"{labels.first(odd)}, whose letters rest on a weak guess.")
    could_be_classes = not labels.are_answers_or_numbers()
    meant = {*cells.meant_words(), tidy(parser.options.positive or "").lower()} - {""}
    if could_be_classes and parser.options.kinds.get(name) == "categorical":
        meant = set(MISSING - {""})
    dropped = cells.among(MISSING - meant - parser.given_missing - {""})
    weighty = dropped & ((cells.counts == cells.counts.max()) | (cells.counts[~dropped].size < 2))
    if could_be_classes and weighty.any():
        raise SkewbenchError(
            f"{cells.first(weighty)}, which may be a class or no label. Give "
            f"--kind {name + '=categorical'!r} to keep those rows, or --missing to leave them out."
        )
    if dropped.any():
        words = listing(cells.values.filter(dropped).to_pylist())
        parser.table.notes.append(f"In {name!r}, {words} is read as a missing label.")
    return read_labels(name, parser, list(meant))


def _read_time(name: str, parser: ColumnParser) -> tuple[np.ndarray, TimeColumn]:
    head = DistinctValues.from_column(parser.table, name, 1000)
    is_date = parser.options.kinds.get(name) == "date" or look_like_dates(head.values).any()
    about = Column(kind="date" if is_date else "numeric")
    time, written = parser.parse(name, about, "--time needs dates or numbers.")
    require_times(time, name, parser)
    about = about.model_copy(update=written).spanning(time)
    delay = read_delay(parser.options.label_delay, name, is_dated=about.kind == "date")
    return time, TimeColumn(name=name, written=about, label_delay=delay)


def _read_amount(
    name: str, parser: ColumnParser, features: dict[str, Feature]
) -> tuple[np.ndarray, AmountColumn]:
    """It counts even where it is no feature, being constant or dropped."""
    if name in features:
        values = features[name][0].to_numpy()
        about = features[name][1]
    else:
        values, written = parser.parse(name, Column(kind="numeric"), AMOUNT_REMEDY)
        about = Column(kind="numeric", **written)
    return values, AmountColumn(name=name, written=about, usual=usual_amount(values, name))


def _require_rows_of_each_class(dataset: Dataset, target: str) -> None:
    sizes = dict(zip(dataset.labels, np.bincount(dataset.y).tolist(), strict=True))
    scarce = [f"{quoted(name)} ({size})" for name, size in sizes.items() if size < MIN_CLASS_ROWS]
    if scarce and len(sizes) > 2:
        raise SkewbenchError(
            f"Column {target!r} has {len(sizes)} classes, and these have fewer than the "
            f"{MIN_CLASS_ROWS} rows that each needs: {', '.join(scarce)}. Correct or merge them, "
            "leave them out with --missing, or set one class against the rest with --positive."
        )
    if scarce:
        negative, positive = dataset.labels
        raise SkewbenchError(
            f"Too few rows to evaluate: {sizes[positive]:,} positive ({quoted(positive)}) and "
            f"{sizes[negative]:,} negative ({quoted(negative)}). "
            f"Each class needs at least {MIN_CLASS_ROWS}."
        )


def _summary(name: str, data: Dataset, ignored: dict[str, str], parser: ColumnParser) -> Any:
    if name not in ignored:
        return {"kind": data.kinds[name], "missing": int(data.X[name].isna().sum())}
    column = parser.table.columns[name]
    missing = column.null_count
    if is_text(column):
        missing = pc.sum(
            pc.is_in(pc.ascii_lower(column), pa.array(parser.missing, column.type))
        ).as_py()
    return {"kind": "ignored", "missing": missing, "reason": ignored[name]}


def _label_type(table: RawTable, target: str, labels: tuple[str, ...]) -> Any:
    if not table.typed:
        return None
    if set(labels) == {"False", "True"}:
        return "boolean"
    return "text" if is_text(table.columns[target]) else "number"
