"""Find and parse the columns that the user gave a role: target, group, time, or dropped."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from skewbench.config.tables import TableOptions
from skewbench.data.dataset import Kind
from skewbench.data.files.cells import DistinctValues
from skewbench.data.files.convert import convert, words
from skewbench.data.files.dates import look_like_dates
from skewbench.data.files.habits import FormatResolver
from skewbench.data.files.raw import RawTable
from skewbench.data.files.schema import Column
from skewbench.data.words import counted, find_name, listing, require_name, tidy
from skewbench.errors import SkewbenchError


@dataclass(frozen=True)
class Roles:
    """The options' column names, as the file spells them."""

    target: str
    group: str | None
    time: str | None
    drop: list[str]
    kinds: dict[str, Kind]

    @classmethod
    def from_options(cls, table: RawTable, options: TableOptions) -> "Roles":
        names = list(table.columns)

        def find(wanted: str) -> str:
            if table.headerless and find_name(wanted, names) is None:
                raise SkewbenchError(
                    f"Unknown column {wanted!r}. No row holds column names, so they are column_1 "
                    f"to column_{len(names)}. Use one of those, or give --header-row."
                )
            return require_name(wanted, names)

        if (target := options.target or table.target) is None:
            raise SkewbenchError(f"Name the label column with --target: {listing(names, 30)}.")
        roles = cls(
            find(target),
            find(options.group) if options.group else None,
            find(options.time) if options.time else None,
            [find(name) for entry in options.drop for name in _split(entry, names)],
            {find(name): kind for name, kind in options.kinds.items()},
        )
        if roles.target in (roles.group, roles.time, *roles.drop):
            raise SkewbenchError(
                f"{roles.target!r} is the target. Do not give it to --drop, --group or --time."
            )
        if repeated := table.repeated & {roles.target, roles.group, roles.time}:
            raise SkewbenchError(f"Several columns are named {listing(repeated)}. Rename them.")
        return roles


def _split(entry: str, names: list[str]) -> list[str]:
    """`a,b` means two columns, unless a column has that name."""
    if find_name(entry, names):
        return [entry]
    return [name.strip() for name in entry.split(",") if name.strip()]


def read_target(name: str, resolver: FormatResolver) -> pd.Series:
    meant = {*resolver.cells(name).meant_words(), tidy(resolver.options.positive or "").lower()} - {
        ""
    }
    return pd.Series(words(name, resolver, list(meant), fold=False)[0], dtype="str", name=name)


def read_groups(name: str, resolver: FormatResolver) -> np.ndarray:
    return words(name, resolver, resolver.cells(name).meant_words(), fold=True)[0]


def read_time(name: str, kind: Kind | None, resolver: FormatResolver) -> np.ndarray:
    table = resolver.table
    cells = DistinctValues.of(table, name, 1000)
    about = Column(
        kind="date" if kind == "date" or look_like_dates(cells.values).any() else "numeric"
    )
    time = convert(name, about, resolver, "--time needs dates or numbers.")[0]
    if (gaps := pd.isna(time)).any():
        raise SkewbenchError(
            f"{table.place.capitalize()} {table.lines[gaps.argmax()]:,} has no time in column "
            f"{name!r}. Fill in or remove the {counted(int(gaps.sum()), 'row')} without one."
        )
    return time
