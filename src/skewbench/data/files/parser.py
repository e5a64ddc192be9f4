"""Turn a column into values of a given kind. Training and prediction share this.

Where nothing settles a value, a comma-separated file has a decimal point, as has 1.234 without
whole numbers or semicolons beside it, and dates with dots have the day first. Any other case is an
error, as are times with and without a zone in one column. Two-digit years mean 1969 to 2035, and 36
to 68 need `--century-from`. A zone such as IST, which has several meanings, keeps its clock.

Infinities are gaps. `None`, `nil` and `missing` are gaps among amounts and dates, and among answers
that already have a "no" or a 0. Elsewhere they are categories, as are `NA` among region codes, the
names `Na`, `Nan` and `Nat` among words, and `-` beside `+`.
"""

import codecs
import re
from collections import Counter
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skewbench.config.tables import TableOptions
from skewbench.data.files import categories, dates, numbers
from skewbench.data.files.dates import DAY_FIRST, MONTH_FIRST, YEAR_FIRST, Dates
from skewbench.data.files.distinct import DistinctValues, matching, may_hold
from skewbench.data.files.numbers import Numbers
from skewbench.data.files.raw import STRING, RawTable, is_text
from skewbench.data.files.schema import Column, FeatureSchema, measured
from skewbench.data.words import (
    LARGEST_EXACT,
    MISSING,
    NO,
    YES,
    CountingNote,
    category,
    counted,
    counting,
    kept_apart,
    listing,
    tidy,
)
from skewbench.errors import SkewbenchError

WITNESS_ROWS = 10_000
_YEAR = 365.25
_UNCLEAR_YEARS = np.datetime64("2036")  # from here on, a year such as 55 may well be 1955
_MEANINGS = dict.fromkeys(numbers.CLOCKS, "hours, so that 9:30 is 9.5") | {
    numbers.MINUTES: "hours, so that 45:00 is 0.75",
    "%": "fractions, so that 12% is 0.12",
}

Written = dict[str, Any]
Parsed = tuple[np.ndarray, Written]

_tidy = lru_cache(maxsize=4096)(tidy)
_category = lru_cache(maxsize=4096)(category)


class ColumnParser:
    """Reads the columns of a training table or, given the `earlier` schema, of new rows.

    What a value leaves open is settled by the options, the column, the table's other columns and
    the training table, in that order. If the table is one part of a file, `sample` settles it.

    Attributes
    ----------
    warnings : dict
        A sentence for each doubtful column.
    words : dict
        What each column of categories or text held, in new rows.
    """

    def __init__(
        self,
        table: RawTable,
        options: TableOptions,
        earlier: FeatureSchema | None = None,
        sample: "SampleParser | None" = None,
    ) -> None:
        self.table = table
        self.options = options
        self.earlier = earlier
        given = [*options.missing, *(earlier.missing if earlier else [])]
        self.given_missing = {tidy(word).lower() for word in given}
        self.missing = MISSING | self.given_missing
        self.warnings: dict[str, str] = {}
        self.words: dict[str, categories.WordCounts] = {}
        self.sample = sample
        self._head = table
        self._last: DistinctValues | None = None

    def distinct(self, name: str) -> DistinctValues:
        if self._last is None or self._last.name != name:
            self._last = DistinctValues.from_column(self.table, name)
        return self._last

    def present(self, name: str) -> DistinctValues:
        return self.distinct(name).without(self.missing)

    def parse(self, name: str, about: Column, remedy: str = "") -> Parsed:
        """The values, by `about.kind`, and how they were written, as fields of a `Column`.

        Gaps are NaN, NaT or None. A value that does not fit is an error that ends with `remedy`.
        """
        settled = self.sample.settled(name, about, remedy) if self.sample else {}
        if about.kind == "numeric":
            return self._numbers(name, about, remedy, settled)
        if about.kind == "date":
            return self._dates(name, about, remedy, settled)
        return self._new_words(name, about, settled) if self.earlier else self._words(name, about)

    def gap_words(self, meant: list[str]) -> frozenset[str]:
        """The spellings of a missing value, in a column where those in `meant` are categories."""
        return (self.missing - {*meant}) | self.given_missing if meant else self.missing

    @property
    def gap_numbers(self) -> list[float]:
        words = (word for word in self.given_missing if re.fullmatch(r"[-+]?\d+([.,]\d+)?", word))
        return [float(word.replace(",", ".")) for word in words]

    def spellings(self, column: pa.Array, meant: list[str]) -> tuple[list[Any], np.ndarray]:
        """A column's distinct values as tidy text or None, and each row's place among them."""
        encoded = column.dictionary_encode(null_encoding="encode")
        missing = self.gap_words(meant)
        values = encoded.dictionary
        midnight = ""
        if pa.types.is_timestamp(values.type):
            values = values.cast(pa.timestamp("us"))
            midnight = " 00:00:00"
        texts = ("" if v is None else str(v).removesuffix(midnight) for v in values.to_pylist())
        tidied = [None if text.lower() in missing else text for text in map(_tidy, texts)]
        return tidied, encoded.indices.to_numpy()

    def identities(self, name: str) -> pd.Series:
        """An entity column as written, so that long whole numbers keep their digits."""
        column = self.table.columns[name].to_pandas(integer_object_nulls=True)
        if not self.given_missing:
            return column
        return column.astype(object).mask(column.astype("str").str.lower().isin(self.given_missing))

    def _words(self, name: str, about: Column) -> Parsed:
        values, codes = self.spellings(self.table.columns[name], about.meant_words)
        apart = []
        if about.kind == "categorical":
            written = _rows_by_value(values, codes)
            is_declared = name in self.table.categorical or name in self.options.kinds
            apart = kept_apart(written, is_declared=is_declared)
            values = _categories(values, apart)
            if merged := len(written) - len(set(values) - {None}):
                self.table.notes.append(
                    f"Merged {counted(merged, 'spelling')} in {name!r} with others that differ "
                    "only in case or zeros."
                )
        if apart:
            self.table.notes.append(f"In {name!r}, spellings of {listing(apart)} are kept apart.")
        known = categories.vocabulary(_rows_by_value(values, codes), about.kind)
        return np.array(values, dtype=object)[codes], known | {"kept_apart": apart}

    def _new_words(self, name: str, trained: Column, settled: Written) -> Parsed:
        def read(column: pa.Array) -> tuple[list[Any], np.ndarray, Counter[str]]:
            values, codes = self.spellings(column, trained.meant_words)
            if trained.kind == "categorical":
                values = _categories(values, trained.kept_apart)
                found = set(values) - {None}
                same = categories.training_spellings(
                    found, trained, are_numbers=not is_text(column)
                )
                values = [same.get(value, value) for value in values]
            return values, codes, _rows_by_value(values, codes)

        column = self.table.columns[name]
        values, codes, rows = read(column)
        then, now = self._encodings
        if then and now and then != now and is_text(column) and settled.get("encoding") != now:
            errors = "replace" if settled else "strict"
            with suppress(UnicodeError):  # the same bytes, as the training file was read
                texts = [text.encode(now).decode(then, errors) for text in column.to_pylist()]
                other = read(pa.array(texts, STRING))
                garbled = [categories.garbled_rows(r, trained).total() for r in (other[2], rows)]
                if settled or garbled[0] <= garbled[1]:
                    values, codes, rows = other
                    now = then
        doubt = None
        if then != now and self.table.encoding:
            doubt = f"The file was taken for {now}. Give its --encoding, or save it as UTF-8."
        elif then != now and then:
            doubt = f"The training file was taken for {then}. Train again with its --encoding."
        are_floats = pa.types.is_floating(column.type)
        are_rounded = are_floats and (pc.max(pc.abs(column)).as_py() or 0) >= LARGEST_EXACT
        self.words[name] = categories.WordCounts(rows, doubt, not is_text(column), are_rounded)
        return np.array(values, dtype=object)[codes], {"encoding": now}

    @cached_property
    def _encodings(self) -> tuple[str | None, str | None]:
        """That of the training file if it was guessed, and that of these rows."""
        given = self.options.encoding and codecs.lookup(self.options.encoding).name
        return self.earlier.encoding if self.earlier else None, self.table.encoding or given

    def _numbers(self, name: str, trained: Column, remedy: str, settled: Written) -> Parsed:
        column = self.table.columns[name]
        mark = None
        unit = ""
        if not is_text(column) and not pa.types.is_timestamp(column.type):
            values = column.to_numpy(zero_copy_only=False).astype(float)
        elif (cells := self.present(name)).among(YES + NO).all() and (
            trained.fractions or not trained.span
        ):
            values = cells.spread(cells.among(YES).astype(float))
        elif numbers.are_clocks(cells.values):
            known = trained.unit
            if settled:
                known = (
                    numbers.MINUTES if settled["unit"] == numbers.MINUTES else numbers.ALWAYS_HOURS
                )
            hours, unit = numbers.read_clocks(cells, known)
            values = cells.spread(hours)
        else:
            written = Numbers(cells, settled.get("unit"))
            mark = settled["decimal"] if settled else self._decimal_mark(written, trained)
            unit = trained.unit if trained.unit in written.unit_spellings else written.unit
            values = cells.spread(written.read(mark or ".", remedy))
            if may_hold(cells.values, "<>≤≥"):
                self.table.notes.append(f"Bounds in {name!r}, such as <5, are read as the number.")
        for number in self.gap_numbers:
            values[values == number] = np.nan
        if infinite := int(np.isinf(values).sum()):
            note = counting(f"{name!r} has ", infinite, "infinite value", ", read as missing.")
            self.table.notes.append(note)
            values[np.isinf(values)] = np.nan
        stated = self.table.units.get(name, "")
        if stated == trained.unit:
            unit = unit or stated
        unit = settled.get("unit", unit)
        if unit == "%" and not trained.counts_per_cent:
            values = np.round(values / 100, 15)
        if unit and not self.earlier:
            reading = _MEANINGS.get(unit, f"numbers in {unit!r}")
            self.table.notes.append(f"{name!r} is read as {reading}.")
        if self.earlier and not settled and not np.isnan(values).all():
            _check_unit(name, trained, unit, stated, values)
        return values, {"decimal": mark, "unit": unit, "stated_unit": stated}

    def _decimal_mark(self, written: Numbers, trained: Column) -> str | None:
        """The column's decimal mark; None if it makes no difference."""
        if self.options.decimal or len(written.marks) < 2:
            return self.options.decimal or written.likeliest_mark
        if not (doubtful := written.doubtful).any():
            return None
        cells = written.cells
        sign = "," if (matching(cells.values, ".*,.*") & doubtful).any() else "."
        marks = self._possible_marks(written, sign, trained)
        if len(marks) != 1:
            raise SkewbenchError(
                f"{cells.first(doubtful)}, where {sign!r} could mark decimals or thousands. "
                "Give the decimal mark with --decimal . or --decimal ,"
            )
        if sign not in marks:
            self.table.notes.append(f"{sign!r} in {cells.name!r} is read as a thousands mark.")
        return min(marks)

    def _possible_marks(self, written: Numbers, sign: str, trained: Column) -> set[str]:
        """For a column where `sign` is always followed by three digits."""
        doubtful = written.doubtful
        separator = self.table.separator
        whole = 0 if self.earlier else np.count_nonzero(written.read(sign, "")[~doubtful])
        # A program that writes 13.470 for a decimal writes 238.000, and not 238.
        if whole >= 3 and doubtful.sum() >= 20:
            return {".", ","} - {sign} | self.marks_in_table
        if len(self.marks_in_table) == 1:
            return self.marks_in_table
        earlier = self.earlier.columns.values() if self.earlier else []
        usual = {about.decimal for about in ([trained] if trained.decimal else earlier)} - {None}
        same_program = len(usual) == 1 and self.earlier and separator == self.earlier.separator
        if not same_program:
            # Programs that write a decimal comma separate their fields with something else.
            is_point = separator == "," or (sign == "." and separator != ";" and not whole)
            is_point = is_point and not self.marks_in_table and not (sign == "." and whole > 1)
            usual = {"."} if is_point else usual & {sign} - {"."}
        sizes = np.abs(trained.span or [0, np.inf])
        least = sizes.min() / 10 if trained.span and trained.span[0] > 0 else 0
        scale = 100 if written.unit == "%" and not trained.counts_per_cent else 1
        read = {mark: np.abs(written.read(mark, "")[doubtful]) / scale for mark in ".,"}
        near = {m for m in read if ((least <= read[m]) & (read[m] <= 10 * sizes.max())).all()}
        if same_program and sign not in usual:  # values that are too large get a warning
            near |= set(map(str, usual))
        return set(map(str, near & usual if near and usual else near or usual))

    def _dates(self, name: str, trained: Column, remedy: str, settled: Written) -> Parsed:
        column = self.table.columns[name]
        gaps = self.missing | {"0000-00-00"}
        other_zones = {settled["zone"]} - {dates.NO_CLOCK} if settled else set()
        if is_text(column):
            column = dates.iso_moments(column, gaps) or column
        if pa.types.is_timestamp(column.type):
            local = pc.local_timestamp(column).to_numpy(zero_copy_only=False)
            zones = {dates.UTC} if column.type.tz else dates.without_offsets(local, None)[1]
            shifted = column.to_numpy(zero_copy_only=False)
            return _in_one_zone(name, local, shifted, zones | other_zones, trained)
        cells = self.distinct(name).without(gaps)
        century = self.options.century_from
        if century is None and trained.span and np.ptp(trained.span) < 80 * _YEAR:
            century = round(1970 + sum(trained.span) / 2 / _YEAR - 50)
        written = Dates(cells.values, century or dates.USUAL_CENTURY)
        if settled:
            order = min(_stated_order(Column(kind="date", **settled)), default=None)
            local = written.read(order)
        else:
            order = self._date_order(cells, written.readings, trained)
            local = written.readings[order] if order in written.readings else written.read(order)
        if century is None and (unclear := written.short & (local >= _UNCLEAR_YEARS)).any():
            raise SkewbenchError(
                f"{cells.first(unclear)}, whose century is unclear. Give the earliest year "
                "that two digits can mean, as in --century-from 1930."
            )
        if (wrong := np.isnat(local)).any():
            like = f" with the {order} first" if order else ""
            raise SkewbenchError(f"{cells.first(wrong)}, which is not a date{like}. {remedy}")
        notes = self.table.notes
        if order:
            notes.append(f"Dates in {name!r} are read with the {order} first.")
        if written.short.any():
            years = f"{written.century_from} to {written.century_from + 99}"
            notes.append(f"Two-digit years in {name!r} mean {years}; --century-from moves that.")
        if dates.look_like_date_numbers(cells.values).any():
            notes.append(f"Numbers in {name!r} are read as dates.")
        shifted, zones = dates.without_offsets(local, written.zones)
        moments, about = _in_one_zone(name, local, shifted, zones | other_zones, trained)
        about["day_first"] = {DAY_FIRST: True, MONTH_FIRST: False}.get(order or "")
        about["year_first"] = order == YEAR_FIRST
        return cells.spread(moments, "NaT"), about

    def _date_order(
        self, cells: DistinctValues, readings: dict[str, np.ndarray], trained: Column
    ) -> str | None:
        """Which part of a date comes first, if that makes a difference."""
        if not (orders := set(readings)):
            return None
        if given := _stated_order(self.options):
            return given.pop()
        if trained.span and YEAR_FIRST in orders:
            middle = sum(trained.span) / 2
            reach = 1.5 * np.ptp(trained.span) + 3 * _YEAR
            near = {o for o in orders if not (abs(measured(readings[o]) - middle) > reach).any()}
            orders = near or orders
        earlier = self.earlier.columns.values() if self.earlier else []
        usual = _stated_order(trained) or set().union(*map(_stated_order, earlier))
        dotted = matching(cells.values, r"\d+\..*").all()  # nobody writes 01.31.2024
        in_table = self._orders_in_table if len(orders) > 1 else orders
        for evidence in (in_table, usual, orders - {MONTH_FIRST} if dotted else orders):
            orders = orders & evidence or orders
        one, *others = (readings[order].view(np.int64) for order in sorted(orders))
        if not (doubtful := np.any([one != other for other in others], axis=0)).any():
            return min(orders) if len(orders) == 1 else None
        raise SkewbenchError(
            f"{cells.first(doubtful)}, where the {' or the '.join(sorted(orders))} could "
            f"be first. Give {' or '.join(f'--{order}-first' for order in sorted(orders))}."
        )

    @cached_property
    def _witnesses(self) -> list[DistinctValues]:
        names = (name for name, column in self._head.columns.items() if is_text(column))
        heads = (DistinctValues.from_column(self._head, name, WITNESS_ROWS) for name in names)
        return [head.without(self.missing) for head in heads]

    @cached_property
    def marks_in_table(self) -> set[str]:
        """The decimal marks that columns of text are sure to have."""
        return {marks[0] for cells in self._witnesses if len(marks := Numbers(cells).marks) == 1}

    @cached_property
    def _orders_in_table(self) -> set[str]:
        dated = (c.values for c in self._witnesses if dates.look_like_dates(c.values[:100]).all())
        found = (list(Dates(values).readings) for values in dated)
        return {orders[0] for orders in found if len(orders) == 1}


class SampleParser(ColumnParser):
    """Reads rows that stand for a whole file, so that all its parts are read in one way.

    The other columns are heard, as in any table, by the file's first rows: its `head`.
    """

    def __init__(
        self, sample: RawTable, head: RawTable, options: TableOptions, earlier: FeatureSchema
    ) -> None:
        super().__init__(sample, options, earlier)
        self._head = head
        self._settled: dict[tuple[str, str], Written] = {}

    @property
    def notes(self) -> list[str]:
        """What it has settled. Counts of its own rows say nothing of the file."""
        return [note for note in self.table.notes if not isinstance(note, CountingNote)]

    def settled(self, name: str, about: Column, remedy: str) -> Written:
        if (name, about.kind) not in self._settled:
            self._settled[name, about.kind] = self.parse(name, about, remedy)[1]
        return self._settled[name, about.kind]


def _stated_order(about: TableOptions | Column) -> set[str]:
    if about.year_first or about.day_first is None:
        return {YEAR_FIRST} if about.year_first else set()
    return {DAY_FIRST if about.day_first else MONTH_FIRST}


def _categories(values: list[Any], apart: list[str]) -> list[Any]:
    keys = [value and _category(value) for value in values]
    exact = set(apart)
    return [value if key in exact else key for value, key in zip(values, keys, strict=True)]


def _rows_by_value(values: list[Any], codes: np.ndarray) -> Counter[str]:
    rows: Counter[str] = Counter()
    for value, count in zip(values, np.bincount(codes).tolist(), strict=True):
        if value is not None:
            rows[value] = rows.get(value, 0) + count
    return rows


def _check_unit(name: str, trained: Column, unit: str, stated: str, values: np.ndarray) -> None:
    """Refuse a column whose unit differs from the training file's.

    A currency sign may be added or left out. Another unit may be left out, and a per cent sign
    added, only if the values are still of the size that they had in training.
    """
    then = trained.unit or trained.stated_unit
    now = unit or stated
    if (trained.unit == unit and not (then and now)) or (then == now and unit != "%"):
        return
    if not (then and now) and numbers.is_currency(then + now):
        return
    if trained.unit == unit == "%" or {then, now} == {numbers.HOURS_WITH_SECONDS, numbers.MINUTES}:
        return
    low, high = trained.span or ((-0.5, 0.5) if trained.fractions else (-np.inf, np.inf))
    typical = np.nanquantile(values, [0.5, 0.9])
    alike = ((min(low / 2, 2 * low) <= typical) & (typical <= max(high / 2, 2 * high))).all()
    if then in numbers.CLOCKS:
        is_day_share = not now and np.nanmax(values) < 1  # as spreadsheets keep times
        fits = now in ("", numbers.HOURS, numbers.HOURS_WITH_SECONDS) and not is_day_share
    elif now == "%":
        fits = then in ("", "%") and (trained.fractions or trained.counts_per_cent or high <= 2)
    else:
        fits = not now
    if not (fits and alike):
        now, then = (f"in {u!r}" if u else "plain numbers" for u in (now, then))
        raise SkewbenchError(
            f"The values in column {name!r} are {now}, but in training they were {then}, such as "
            f"{high:g} against {np.nanmax(values):g} now. Write them as in training."
        )


def _in_one_zone(
    name: str, local: np.ndarray, shifted: np.ndarray, zones: set[str], trained: Column
) -> Parsed:
    """The moments, if all can be put on the clock that the training rows had."""
    if not zones and any(end % 1 for end in trained.span or ()) and not np.isnat(local).all():
        zones = {dates.NO_ZONE}  # a bare day starts at midnight on an unknown clock
    if trained.zone and trained.zone != dates.NO_CLOCK and zones - {trained.zone}:
        raise SkewbenchError(
            f"Times in column {name!r} have {min(zones - {trained.zone})}, but in training they "
            f"had {trained.zone}, so the clocks may differ. Write them as in training."
        )
    if len(zones) > 1 and not trained.span:
        raise SkewbenchError(
            f"Column {name!r} mixes times with {' and with '.join(sorted(zones))}. "
            "Give each its offset, as in +09:00, or write all on one clock without a zone."
        )
    moments = local if trained.zone == dates.NO_CLOCK else shifted
    return moments, {"zone": min(zones, default=dates.NO_CLOCK)}
