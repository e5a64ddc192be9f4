"""Settle what one column leaves open: the decimal mark, the order of a date, and its century."""

from functools import cached_property

import numpy as np

from skewbench.config.tables import TableOptions
from skewbench.data.files.cells import DistinctValues, matching
from skewbench.data.files.dates import DAY_FIRST, MONTH_FIRST, YEAR_FIRST, Dates, look_like_dates
from skewbench.data.files.numbers import Numbers
from skewbench.data.files.raw import RawTable, is_text
from skewbench.data.files.schema import Column, Schema, measured
from skewbench.data.words import MISSING, tidy
from skewbench.errors import SkewbenchError

_WITNESS_ROWS = 10_000
_YEAR = 365.25
USUAL_CENTURY = 1969
_UNCLEAR_YEARS = np.datetime64("2036")  # from here on, a year such as 55 may well be 1955


class FormatResolver:
    """Asks in turn the options, the column, the file's other columns and the training file.

    The training file settles a doubt only if its range does not speak against its habit.
    """

    def __init__(self, table: RawTable, options: TableOptions, earlier: Schema | None = None):
        self.table, self.options, self.earlier = table, options, earlier
        given = [*options.missing, *(earlier.missing if earlier else [])]
        self.given_missing = {tidy(word).lower() for word in given}
        self.missing = MISSING | self.given_missing
        self._last: DistinctValues | None = None

    def cells(self, name: str) -> DistinctValues:
        if self._last is None or self._last.name != name:
            self._last = DistinctValues.of(self.table, name)
        return self._last

    def decimal(self, numbers: Numbers, trained: Column) -> str | None:
        """The column's decimal mark; None if it makes no difference."""
        if self.options.decimal or len(numbers.marks) < 2:
            return self.options.decimal or numbers.likeliest_mark
        if not (doubtful := numbers.doubtful).any():
            return None
        if len(self._marks) == 1:
            return next(iter(self._marks))

        cells, separator = numbers.cells, self.table.separator
        written = "," if (matching(cells.values, ".*,.*") & doubtful).any() else "."
        habit = self._earlier(trained, "decimal")
        same_program = len(habit) == 1 and self.earlier and separator == self.earlier.separator
        if not same_program:
            # Programs that write a decimal comma separate their fields with something else.
            usual = separator == "," or (written == "." and separator != ";")
            habit = {"."} if usual and not self._marks else habit & {written} - {"."}
        sizes = np.abs(trained.span or [0, np.inf])
        least = sizes.min() / 10 if trained.span and trained.span[0] > 0 else 0
        read = {mark: np.abs(numbers.read(mark, "")[doubtful]) for mark in ".,"}
        near = {m for m in read if ((least <= read[m]) & (read[m] <= 10 * sizes.max())).all()}
        if same_program and written not in habit:  # values that are too large get a warning
            near |= habit
        if len(marks := near & habit if near and habit else near or habit) != 1:
            raise SkewbenchError(
                f"{cells.first(doubtful)}, where {written!r} could mark decimals or thousands. "
                "Give the decimal mark with --decimal . or --decimal ,"
            )
        if written not in marks:
            self.table.notes.append(f"{written!r} in {cells.name!r} is read as a thousands mark.")
        return str(marks.pop())

    def dates(self, cells: DistinctValues, trained: Column) -> tuple[Dates, str | None]:
        """The column in its century, and which part comes first if that makes a difference."""
        first = self.options.century_from
        if first is None and trained.span and np.ptp(trained.span) < 80 * _YEAR:
            first = round(1970 + sum(trained.span) / 2 / _YEAR - 50)
        dates = Dates(cells, first or USUAL_CENTURY)
        order = self._order(dates, trained)
        open_ = first is None and dates.short.any()
        if open_ and (unclear := dates.short & (dates.read(order) >= _UNCLEAR_YEARS)).any():
            raise SkewbenchError(
                f"{cells.first(unclear)}, whose century is unclear. Give the earliest year "
                "that two digits can mean, as in --century-from 1930."
            )
        return dates, order

    def _order(self, dates: Dates, trained: Column) -> str | None:
        readings, orders = dates.readings, set(dates.readings)
        if not orders:
            return None
        if given := _orders(self.options):
            return given.pop()
        if trained.span and YEAR_FIRST in orders:
            middle, reach = sum(trained.span) / 2, 1.5 * np.ptp(trained.span) + 3 * _YEAR
            near = {o for o in orders if not (abs(measured(readings[o]) - middle) > reach).any()}
            orders = near or orders
        columns = self.earlier.columns.values() if self.earlier else []
        habit = _orders(trained) or set().union(*map(_orders, columns))
        dotted = matching(dates.cells.values, r"\d+\..*").all()  # nobody writes 01.31.2024
        for evidence in (self._orders, habit, {DAY_FIRST, YEAR_FIRST} if dotted else orders):
            orders = orders & evidence or orders
        one, *others = (readings[order].view(np.int64) for order in sorted(orders))
        if not (doubtful := np.any([one != other for other in others], axis=0)).any():
            return min(orders) if len(orders) == 1 else None
        raise SkewbenchError(
            f"{dates.cells.first(doubtful)}, where the {' or the '.join(sorted(orders))} could be "
            f"first. Give {' or '.join(f'--{order}-first' for order in sorted(orders))}."
        )

    def _earlier(self, trained: Column, habit: str) -> set[str]:
        columns = self.earlier.columns.values() if self.earlier else []
        own, others = {getattr(trained, habit)}, {getattr(about, habit) for about in columns}
        return own - {None} or others - {None}

    @cached_property
    def _witnesses(self) -> list[DistinctValues]:
        names = (name for name, column in self.table.columns.items() if is_text(column))
        return [
            DistinctValues.of(self.table, name, _WITNESS_ROWS).without(self.missing)
            for name in names
        ]

    @cached_property
    def _marks(self) -> set[str]:
        return {marks[0] for cells in self._witnesses if len(marks := Numbers(cells).marks) == 1}

    @cached_property
    def _orders(self) -> set[str]:
        dated = (cells for cells in self._witnesses if look_like_dates(cells.values).all())
        found = (list(Dates(cells, USUAL_CENTURY).readings) for cells in dated)
        return {orders[0] for orders in found if len(orders) == 1}


def _orders(of: TableOptions | Column) -> set[str]:
    if of.year_first or of.day_first is None:
        return {YEAR_FIRST} if of.year_first else set()
    return {DAY_FIRST if of.day_first else MONTH_FIRST}
