"""A table as CSV that a spreadsheet can open safely."""

import pandas as pd

from skewbench.files import escape_formula
from skewbench.render.document import Table, TableCell


def table(table: Table) -> str:
    data = table.data
    if data is None:
        rows = [[*map(_entry, row)] for row in table.entries]
        data = pd.DataFrame(rows, columns=list(table.header))
    safe = data.round(6).astype(object).map(escape_formula).rename(columns=escape_formula)
    return safe.to_csv(index=False, lineterminator="\n")


def _entry(entry: TableCell) -> str:
    return (f"{entry.text}; {entry.detail}" if entry.detail else entry.text).replace("−", "-")
