"""Excel workbooks, .xlsx and .xls.

python-calamine reads both, but rounds integers of over 15 digits, and holds a sheet as a dense
array: one stray cell far from the table takes gigabytes before any limit can be checked.
"""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, time, timedelta
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from skewbench.config.tables import TableOptions
from skewbench.data.files import limits
from skewbench.data.files.layout import HEAD_ROWS, cut_table, find_header
from skewbench.data.files.raw import Expected, Grid, RawTable, batched
from skewbench.data.words import listing, require_name
from skewbench.errors import SkewbenchError, needed, unknown

Sheet = Callable[[], Iterator[Sequence[Any]]]


def read_workbook(data: bytes, options: TableOptions, expected: Expected) -> RawTable:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles, which are not read
        sheets, hidden = _xlsx(data) if data.startswith(b"PK") else _xls(data)
        if options.sheet is not None:
            name = require_name(options.sheet, sheets, "sheet")
        else:
            name = _choose({n: s for n, s in sheets.items() if n not in hidden}, expected)
        grid = _TypedGrid(sheets[name])
    (table,) = cut_table([grid], "row", options.header_row, expected)
    if len(sheets) > 1 and options.sheet is None:
        table.notes.insert(0, f"Read the sheet {name!r}, of {listing(sheets)}.")
    return table


class _TypedGrid(Grid):
    """A grid of text, to find the table by, that keeps the types of numeric and date columns."""

    def __init__(self, sheet: Sheet) -> None:
        self._rows = []
        cells = 0
        for count, row in enumerate(sheet(), start=1):
            self._rows.append(row)
            cells += len(row)
            limits.check_shape(count, cells // count)
        records = ((line, list(map(_text, row))) for line, row in enumerate(self._rows, 1))
        super().__init__(batched(records))

    def values(self, position: int, rows: np.ndarray) -> tuple[pa.Array, np.ndarray | None]:
        cells = [
            self._rows[row][position] if position < self.lengths[row] else None for row in rows
        ]
        present = [cell for cell in cells if cell is not None]
        if present and all(isinstance(cell, datetime) for cell in present):
            return pa.array(cells), None
        if present and all(type(cell) in (int, float) and abs(cell) < 2**53 for cell in present):
            return pa.array(cells).cast("double" if any(v % 1 for v in present) else "int64"), None
        return self.column(position, rows), np.array([type(v) in (int, float) for v in cells])


def _choose(sheets: dict[str, Sheet], expected: Expected) -> str:
    """The only sheet with content, or the only one with the expected column names."""
    headers = {}
    for name, sheet in sheets.items():
        rows = ([_text(value).strip() for value in row] for row in sheet())
        if head := list(islice(filter(any, rows), HEAD_ROWS)):
            headers[name] = head[find_header(head, expected)[0]]
    if not headers:
        raise SkewbenchError("The workbook is empty. Check the export.")
    matches = {name: expected.matches(header) for name, header in headers.items()}
    best = [name for name in headers if matches[name] == max(matches.values())]
    if len(best) == 1:
        return best[0]
    if expected.names and not matches[best[0]]:
        names = dict.fromkeys(cell for header in headers.values() for cell in header if cell)
        raise unknown("column", expected.names[0], names)
    raise SkewbenchError(f"The sheets {listing(best)} all fit. Choose one with --sheet.")


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, timedelta) and value >= timedelta():
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return "" if value is None else str(value)


def _xlsx(data: bytes) -> tuple[dict[str, Sheet], set[str]]:
    openpyxl = needed("openpyxl")
    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # many programs record a wrong size
    return (
        {sheet.title: partial(sheet.iter_rows, values_only=True) for sheet in book.worksheets},
        {sheet.title for sheet in book.worksheets if sheet.sheet_state != "visible"},
    )


def _xls(data: bytes) -> tuple[dict[str, Sheet], set[str]]:
    xlrd = needed("xlrd")
    book = xlrd.open_workbook(file_contents=data, logfile=io.StringIO(), ragged_rows=True)

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_DATE:
            moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
            return moment if cell.value >= 1 else moment.time()
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        return None if cell.ctype == xlrd.XL_CELL_ERROR else cell.value

    def rows(sheet: Any) -> Iterator[list[Any]]:
        return (list(map(value, row)) for row in sheet.get_rows())

    return (
        {sheet.name: partial(rows, sheet) for sheet in book.sheets()},
        {sheet.name for sheet in book.sheets() if sheet.visibility},
    )
