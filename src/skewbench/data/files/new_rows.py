"""A later file, read the way that the training file was."""

from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np
import pandas as pd
import pyarrow as pa

from skewbench.config.tables import TableOptions
from skewbench.data.files.cells import Cells, matching
from skewbench.data.files.convert import convert
from skewbench.data.files.habits import Habits
from skewbench.data.files.numbers import CURRENCY
from skewbench.data.files.raw import RawTable
from skewbench.data.files.schema import Column, Schema
from skewbench.data.words import NO, YES, counted, find_name, listing
from skewbench.errors import SkewbenchError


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
    """

    X: pd.DataFrame
    identifiers: pd.DataFrame
    notes: list[str]
    lines: np.ndarray


def read_new_rows(table: RawTable, schema: Schema, options: TableOptions) -> NewRows:
    table = _with_training_names(table, schema)
    habits = Habits(table, options, schema)
    X = pd.DataFrame({name: _column(name, about, habits) for name, about in schema.columns.items()})
    identifiers = {
        name: pd.Series(table.columns[name], dtype="str")
        for name in schema.identifiers
        if name in table.columns
    }
    return NewRows(X, pd.DataFrame(identifiers, index=X.index), table.notes, table.lines)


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


def _column(name: str, trained: Column, habits: Habits) -> pd.Series:
    cells = Cells.of(habits.table, name)
    remedy = f"The column was {trained.kind} in training: correct the value or empty the cell."
    values, found = convert(cells, trained, habits, remedy)
    if values.isna().all():
        habits.table.notes.append(f"{name!r} is missing in every row.")
    elif trained.kind == "numeric":
        _check_unit(name, trained, found)
    elif trained.categories is not None:
        values = _with_training_answers(values, trained.categories)
        if len(unseen := values[values.notna() & ~values.isin(trained.categories)]):
            habits.table.notes.append(
                f"{name!r} has categories not seen in training, in {counted(len(unseen), 'row')}: "
                f"{listing(unseen.unique(), 5)}."
            )
    return values


def _check_unit(name: str, trained: Column, found: Column) -> None:
    if trained.unit == found.unit:
        return
    if {trained.unit, found.unit} == {"%", ""}:
        same = trained.fractions and found.fractions
    else:
        same = not found.unit or (
            not trained.unit and matching(pa.array([found.unit]), CURRENCY)[0]
        )
    if not same:
        now, then = (f"in {c.unit!r}" if c.unit else "plain numbers" for c in (found, trained))
        raise SkewbenchError(
            f"The values in column {name!r} are {now}, but in training they were {then}. "
            "Write them as in training."
        )


def _with_training_answers(values: pd.Series, categories: list[str]) -> pd.Series:
    """In a column of yes and no, read true, 1 and the like as the training file's words."""
    yes, no = ([word for word in categories if word in words] for words in (YES, NO))
    if not len(yes) == len(no) == len(categories) - 1 == 1:
        return values
    return values.mask(values.isin(YES), yes[0]).mask(values.isin(NO), no[0])
