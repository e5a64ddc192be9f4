"""Sort a table's rows into groups by one of its columns, which need not be a feature."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from skewbench.config.tables import TableOptions
from skewbench.data.files.infer import infer_kind
from skewbench.data.files.parser import ColumnParser
from skewbench.data.files.raw import RawTable
from skewbench.data.files.schema import Column, Schema

MOST_GROUPS = 20
_QUINTILES = (0.2, 0.4, 0.6, 0.8)
_REMEDY = "--by reads the column as {}: correct the value, or declare it with --missing."


@dataclass(frozen=True)
class Grouping:
    """`codes` has each row's place among the `names`, or -1 for a gap."""

    names: list[str]
    codes: np.ndarray

    def at(self, rows: np.ndarray) -> Self:
        return replace(self, codes=self.codes[rows])


def read_groupings(
    names: Iterable[str], table: RawTable, options: TableOptions, schema: Schema
) -> dict[str, Grouping]:
    """A column that the model reads is read in the same way, and any other as it is found."""
    table = replace(table, notes=[])
    known = {own.name: own.written for own in (schema.time, schema.amount) if own} | schema.columns
    as_trained = ColumnParser(table, options, schema)
    missing = [*options.missing, *schema.missing]
    as_found = ColumnParser(table, options.model_copy(update={"missing": missing}))
    return {
        name: _grouping(name, known[name], as_trained)
        if name in known
        else _grouping(name, _inferred(name, as_found, schema), as_found)
        for name in names
    }


def _inferred(name: str, parser: ColumnParser, schema: Schema) -> Column:
    if name not in (*schema.identifiers, schema.target):
        kind = parser.options.kinds.get(name) or infer_kind(name, parser)
        if kind == "numeric" or kind == "date":
            return Column(kind=kind)
    return Column(kind="categorical", meant_words=parser.distinct(name).meant_words())


def _grouping(name: str, about: Column, parser: ColumnParser) -> Grouping:
    remedy = _REMEDY.format("dates" if about.kind == "date" else "numbers")
    values = parser.parse(name, about, remedy)[0]
    if about.kind == "date":
        return _periods(values)
    codes, distinct = pd.factorize(values, sort=True)
    if about.kind == "numeric" and len(distinct) > MOST_GROUPS:
        return _bands(values)
    # Each value goes by its commonest spelling.
    spellings, spelled = parser.spellings(parser.table.columns[name], about.meant_words)
    rows = np.argsort(-np.bincount(spelled)[spelled], kind="stable")
    rows = rows[codes[rows] >= 0]
    examples = rows[np.unique(codes[rows], return_index=True)[1]]
    return Grouping([spellings[place] for place in spelled[examples]], codes)


def _periods(dates: np.ndarray) -> Grouping:
    """Days, months or years: the shortest of which there are few enough."""
    for unit in "DMY":
        codes, periods = pd.factorize(dates.astype(f"M8[{unit}]").astype("M8[s]"), sort=True)
        if len(periods) <= MOST_GROUPS:
            break
    return Grouping(periods.astype(f"M8[{unit}]").astype(str).tolist(), codes)


def _bands(numbers: np.ndarray) -> Grouping:
    """About fifths of the rows, between round numbers, so that no row's own value is shown."""
    quintiles = np.unique(np.nanquantile(numbers, _QUINTILES))
    distances = np.diff(quintiles) if len(quintiles) > 1 else [np.nanstd(numbers)]
    digits = -int(np.floor(np.log10(min(distances))))
    edges = np.unique(quintiles.round(digits))
    shown = [f"{edge:z.{max(digits, 0)}f}" for edge in edges]
    between = [f"over {low} to {high}" for low, high in pairwise(shown)]
    codes = np.where(np.isnan(numbers), -1, np.searchsorted(edges, numbers))
    return Grouping([f"up to {shown[0]}", *between, f"over {shown[-1]}"], codes)
