"""Settle what one column leaves open: the decimal mark, and the order of day and month."""

from functools import cached_property

from skewbench.config.tables import TableOptions
from skewbench.data.files.cells import Cells, matching
from skewbench.data.files.dates import Dates, look_like_dates
from skewbench.data.files.numbers import Numbers
from skewbench.data.files.raw import RawTable
from skewbench.data.files.schema import Schema
from skewbench.data.words import MISSING, tidy
from skewbench.errors import SkewbenchError

_WITNESS_ROWS = 10_000


class Habits:
    """Asks in turn the options, the column, the file's other columns and the training file."""

    def __init__(self, table: RawTable, options: TableOptions, earlier: Schema | None = None):
        self.table, self.options, self.earlier = table, options, earlier
        given = [*options.missing, *(earlier.missing if earlier else [])]
        self.given_missing = {tidy(word).lower() for word in given}
        self.missing = MISSING | self.given_missing

    def decimal(self, numbers: Numbers) -> str | None:
        """The column's decimal mark; None if it makes no difference."""
        if self.options.decimal:
            return self.options.decimal
        if len(numbers.marks) < 2:
            return numbers.likeliest_mark
        if not numbers.doubtful.any():
            return None
        if len(self._marks) == 1:
            return next(iter(self._marks))

        cells, separator = numbers.cells, self.table.separator
        written = "," if (matching(cells.values, ".*,.*") & numbers.doubtful).any() else "."
        marks = self._earlier(cells.name, "decimal")
        same_program = self.earlier is not None and separator == self.earlier.separator
        if len(marks) == 1 and (written in marks or same_program):
            return str(marks.pop())
        # Programs that write a decimal comma separate their fields with something else.
        if not self._marks and (separator == "," or (written == "." and separator != ";")):
            if written == ",":
                self.table.notes.append(f"Commas in {cells.name!r} are read as thousands marks.")
            return "."
        raise SkewbenchError(
            f"{cells.first(numbers.doubtful)}, where {written!r} could mark decimals or "
            "thousands. Give the decimal mark with --decimal . or --decimal ,"
        )

    def day_first(self, dates: Dates) -> bool | None:
        """Whether the day comes before the month; None if it makes no difference."""
        if self.options.day_first is not None:
            return self.options.day_first
        if dates.evident_order is not None or not dates.doubtful.any():
            return dates.evident_order
        for orders in (self._orders, self._earlier(dates.cells.name, "day_first")):
            if len(orders) == 1:
                return bool(next(iter(orders)))
        if matching(dates.cells.values, r"\d+\..*")[dates.doubtful].all():
            return True  # nobody writes 01.31.2024
        raise SkewbenchError(
            f"{dates.cells.first(dates.doubtful)}, where the day or the month could be first. "
            "Give --day-first or --month-first."
        )

    def _earlier(self, name: str, habit: str) -> set[object]:
        columns = self.earlier.columns if self.earlier else {}
        found = {column: getattr(about, habit) for column, about in columns.items()}
        return {found[name]} if found.get(name) is not None else set(found.values()) - {None}

    @cached_property
    def _witnesses(self) -> list[Cells]:
        columns = (Cells.of(self.table, name, _WITNESS_ROWS) for name in self.table.columns)
        return [cells.without(self.missing) for cells in columns]

    @cached_property
    def _marks(self) -> set[str]:
        return {marks[0] for cells in self._witnesses if len(marks := Numbers(cells).marks) == 1}

    @cached_property
    def _orders(self) -> set[bool | None]:
        dated = (cells for cells in self._witnesses if look_like_dates(cells.values).all())
        return {Dates(cells).evident_order for cells in dated} - {None}
