"""Rows to score, read as the training table was: whole, or a part of a file at a time.

Blank rows and totals are skipped, and every other row is kept, in order. The decimal mark and the
order of a date are as in training, unless the training range speaks against that. A known zone is
converted to another, but one that comes or goes is refused, unless training had only days. So are
codes held as numbers, if training told them apart by zeros or by digits that floats lose.

A column gets a warning if over 0.2% of its values (10% in the estimator) lie further from the
training range than that is wide, or if known categories fill under half the share that they did.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from skewbench.config.tables import TableOptions
from skewbench.data.amounts import amount_notes, amounts_at_stake
from skewbench.data.durations import as_numbers
from skewbench.data.files.calendar import read_calendar, read_times
from skewbench.data.files.decoding import naming_guessed_encoding
from skewbench.data.files.features import NewFeatures, as_series, read_labels
from skewbench.data.files.formats import open_parts
from skewbench.data.files.parser import ColumnParser, SampleParser
from skewbench.data.files.raw import Expected, Parts, RawTable
from skewbench.data.files.sample import LABELS, draw_sample
from skewbench.data.files.schema import Schema
from skewbench.data.words import counted, find_name, listing, merged_notes
from skewbench.errors import SkewbenchError

AMOUNT_REMEDY = "An amount must be a number: correct it, or empty the cell."


@dataclass(frozen=True)
class NewRows:
    """Rows to score, in the file's order: all of them, or one part.

    Attributes
    ----------
    X : DataFrame
        The training set's columns, in its order and of its kinds.
    identifiers : DataFrame
        Those of the identifier, group, time and entity columns that the file has, as written.
    lines : ndarray
        The line or row of the file that each came from.
    far : dict
        A sentence for each column whose values are far from those of training.
    start, total : int
        How many rows come before these, and how many the whole table has.
    """

    columns: dict[str, np.ndarray]
    notes: list[str]
    lines: np.ndarray
    far: dict[str, str]
    schema: Schema
    parser: ColumnParser
    start: int
    total: int

    @cached_property
    def X(self) -> pd.DataFrame:
        return pd.DataFrame({name: as_series(values) for name, values in self.columns.items()})

    @cached_property
    def identifiers(self) -> pd.DataFrame:
        columns = self.parser.table.columns
        names = [name for name in self.schema.identifiers if name in columns]
        written = {name: columns[name].to_pandas(integer_object_nulls=True) for name in names}
        return pd.DataFrame(written, index=pd.RangeIndex(len(self.lines)))

    @cached_property
    def time(self) -> np.ndarray | None:
        """Seconds since 1970 or the time column's own numbers, if there is one. A gap is NaN."""
        times = read_times(self.schema.time, self.parser) if self.schema.time else None
        return None if times is None else as_numbers(times)

    @cached_property
    def amounts(self) -> np.ndarray | None:
        """What each row has at stake, if training had an amount."""
        if (amount := self.schema.amount) is None:
            return None
        if amount.name not in self.parser.table.columns:
            raise SkewbenchError(
                f"The rows lack {amount.name!r}, the amount by which the model decides. Add it."
            )
        values = self.columns.get(amount.name)
        if values is None:
            values = self.parser.parse(amount.name, amount.written, AMOUNT_REMEDY)[0]
        self.notes.extend(amount_notes(values, amount.usual, amount.name))
        return amounts_at_stake(values, amount.usual)

    @cached_property
    def target(self) -> pd.Series | None:
        """The labels as written, if the rows have any."""
        name, labels = self.schema.target, self.schema.labels
        if name not in self.parser.table.columns:
            return None
        meant = [label.lower() for label in labels]
        if labels[0] == f"not {labels[1]}":
            meant += (self.parser.sample or self.parser).distinct(name).meant_words()
        return read_labels(name, self.parser, meant)


@contextmanager
def open_new_rows(
    source: Any, schema: Schema, options: TableOptions | None = None, part_bytes: int | None = None
) -> Iterator[Iterable[NewRows]]:
    """A table or a file, in parts that can be gone through more than once; without a size, in one.

    The parts have the values that the whole would have. Once all have been gone through, the last
    one's `notes` and `far` are those of the whole. Only then is it certain that no error is due.
    """
    options = options or TableOptions()
    expected = Expected(
        names=tuple(schema.names),
        headerless=bool(schema.positions),
        had_units=schema.has_units,
        separator=schema.separator,
        categories=schema.categories,
    )
    with open_parts(source, options, expected, part_bytes) as parts:
        reader = _Reader(parts, schema, options)
        yield list(reader) if parts.is_whole else reader


@dataclass
class _Reader:
    parts: Parts
    schema: Schema
    options: TableOptions

    def __iter__(self) -> Iterator[NewRows]:
        schema = self.schema
        features = NewFeatures(schema.columns)
        notes: list[str] = []
        start = 0
        with naming_guessed_encoding(self.parts.outline):
            sample = self._sample
            for table in self._tables():
                if sample:  # Parquet's binary columns may pass for text in some parts only
                    table.columns = {name: table.columns[name] for name in sample.table.columns}
                parser = ColumnParser(table, self.options, schema, sample)
                columns = features.read(parser)
                if schema.time and schema.time.parts:
                    columns |= read_calendar(schema.time, parser)
                far = parser.warnings
                yield NewRows(
                    columns, table.notes, table.lines, far, schema, parser, start, self.parts.rows
                )
                notes = merged_notes(notes, table.notes)
                start += len(table.lines)
            table.notes[:] = merged_notes(notes, sample.notes if sample else [])
            far |= features.judge(table.notes)

    def _tables(self) -> Iterator[RawTable]:
        for part in self.parts:
            yield _with_training_names(replace(part, notes=list(part.notes)), self.schema)

    @cached_property
    def _sample(self) -> SampleParser | None:
        if self.parts.is_whole:
            return None
        schema = self.schema
        kinds: dict[str, str] = {
            own.name: own.written.kind for own in (schema.time, schema.amount) if own
        }
        kinds |= {name: about.kind for name, about in schema.columns.items()}
        kinds[schema.target] = LABELS
        sample, head = draw_sample(self._tables(), self.parts.rows, kinds)
        return SampleParser(sample, head, self.options, schema)


def _with_training_names(table: RawTable, schema: Schema) -> RawTable:
    known = schema.names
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
    units = {renamed.get(name, name): unit for name, unit in table.units.items()}
    return replace(table, columns=columns, stored=stored, units=units)


def _by_position(found: list[str], positions: list[str], target: str) -> dict[str, str]:
    for names in (positions, [name for name in positions if name != target]):
        if len(names) == len(found):
            return dict(zip(found, names, strict=True))
    raise SkewbenchError(
        f"The file has {counted(len(found), 'column')} and no names. "
        f"Give the {len(positions)} of the training file in order, with or without the target."
    )
