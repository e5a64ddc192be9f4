"""A later file, read the way that the training file was."""

from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from skewbench.config.tables import TableOptions
from skewbench.data.files.cells import matching
from skewbench.data.files.convert import convert
from skewbench.data.files.features import as_series
from skewbench.data.files.habits import FormatResolver
from skewbench.data.files.numbers import CLOCK, CURRENCY
from skewbench.data.files.raw import RawTable
from skewbench.data.files.schema import Column, Schema, measured
from skewbench.data.words import NO, YES, counted, find_name, listing
from skewbench.errors import SkewbenchError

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


def apply_schema(table: RawTable, schema: Schema, options: TableOptions) -> NewRows:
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
