"""Decide what a column is: a feature of some kind, or something to set aside."""

from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skewbench.data.dataset import Kind
from skewbench.data.files.cells import DistinctValues, all_match, matching
from skewbench.data.files.dates import look_like_date_numbers, look_like_dates
from skewbench.data.files.numbers import Numbers, look_like_numbers
from skewbench.data.files.raw import RawTable, is_text
from skewbench.data.words import name_words, quoted

_SAMPLE_VALUES = 2000
_FEW = 20
_MOSTLY = 0.8
_ID_WORDS = {"id", "uuid", "guid", "identifier", "rowid", "userid", "customerid"}
_SERIAL_WORDS = {"no", "nr", "number", "key", "ref", "reference", "index", "row", "unnamed"}
_CODE_WORDS = {"zip", "zipcode", "postcode", "postal", "plz", "code", "phone", "sku"}
_RECENT_SERIAL = r"3[6-9]\d{3}|4[0-8]\d{3}"  # the years 1998 to 2034
_WHOLE = r"\d+(?:\.0+)?"
_WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{2}|[^ \p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]+"


def typed_kind(name: str, table: RawTable) -> Kind | None:
    """None for text and for whole numbers, which may be codes."""
    column = table.columns[name]
    if pa.types.is_timestamp(column.type):
        return "date"
    if pa.types.is_floating(column.type) and name not in table.categorical:
        return "numeric" if pc.any(pc.less(pc.floor(column), column)).as_py() else None
    return None


def infer_kind(cells: DistinctValues, table: RawTable) -> Kind | Literal["identifier"]:
    """The kind of a column whose missing values are already marked."""
    kind, sample, name = _kind(cells, table), _sample(cells.values), cells.name
    digits, letters = (pc.count_substring_regex(sample, p).to_numpy() for p in (r"\d", r"\S"))
    in_figures = np.mean(digits >= 0.15 * letters) >= _MOSTLY and len(sample) > _FEW
    is_code = _CODE_WORDS.intersection(name_words(name))
    if kind not in ("numeric", "date") and in_figures and not (is_code or _is_named_id(cells)):
        table.notes.append(
            f"{name!r} is not read as numbers or dates, although it has values such as "
            f"{quoted(sample[0].as_py())}. If they are, write them as 1234.5 or 2024-01-31; "
            f"to choose how it is read, give --kind {name + '=categorical'!r}."
        )
    return kind


def _kind(cells: DistinctValues, table: RawTable) -> Kind | Literal["identifier"]:
    sample = _sample(cells.values)
    if cells.name in table.categorical:
        return "identifier" if _is_named_id(cells) and _distinct(cells) > 0.95 else "categorical"
    if look_like_dates(sample).mean() >= _MOSTLY:
        return "date"
    if all_match(cells.values, _WHOLE):
        return _whole_number_kind(cells, table)
    if _is_named_id(cells) and _distinct(cells) > 0.5 and not all_match(sample, r"-?\d*[.,]\d+"):
        return "identifier"

    numbers = look_like_numbers(sample)
    repeats = len(cells.values) <= _FEW and _distinct(cells) < 1 / 3
    if numbers.mean() >= _MOSTLY and not repeats and not _are_codes(sample):
        return "numeric"
    if numbers.all() and not (read := Numbers(cells)).misfits(read.likeliest_mark).any():
        return "numeric"
    kind = _word_kind(cells, sample)
    if kind == "categorical" and np.average(numbers, weights=_sample(cells.counts)) > 0.5:
        odd = ~look_like_numbers(cells.values)
        cause = cells.first(odd) if odd.any() else f"{cells.name!r} mixes ways to write a number"
        table.notes.append(f"{cause}, so its numbers are read as categories.")
    return kind


def _whole_number_kind(cells: DistinctValues, table: RawTable) -> Kind | Literal["identifier"]:
    words, rows = name_words(cells.name), cells.counts.sum()
    if "date" in words and look_like_date_numbers(cells.values).all():
        return "date"
    if _is_named_id(cells):
        return "identifier" if _distinct(cells) > 0.5 else "categorical"
    padded = matching(cells.values, r"0\d+").any()
    too_long = all_match(cells.values, r"\d{16,18}|\d{20,}")  # 19 digits are nanoseconds
    if len(cells.values) == rows:
        is_serial = bool(
            _SERIAL_WORDS.intersection(words[-1:] + (words[:1] if "unnamed" in words else []))
        )
        if is_serial or cells.name in table.unnamed:
            return "identifier"
        # Amounts differ in length, and some of them are round.
        lengths, ends = pc.binary_length(cells.values).to_numpy(), matching(cells.values, ".*00")
        if rows >= _FEW and lengths.min() == lengths.max() >= 6 and ends.mean() < 0.2:
            if cells.name.lower().endswith(("num", "no", "nr", "id")) or (
                lengths[0] >= 8 and cells.name == next(iter(table.columns))
            ):
                return "identifier"
            table.notes.append(f"No two rows share {cells.name!r}. If it names them, --drop it.")
        if rows >= _FEW and (padded or too_long or _counts_rows(cells, table)):
            return "identifier"
    if too_long or _CODE_WORDS.intersection(words[-1:]):
        return _word_kind(cells, _sample(cells.values))
    if table.typed and is_text(table.columns[cells.name]) and rows == len(cells.codes):
        table.notes.append(
            f"{cells.name!r} holds digits as text, so they are read as codes. If they are "
            f"amounts, give --kind {cells.name + '=numeric'!r}."
        )
        return _word_kind(cells, _sample(cells.values))
    if padded:
        table.notes.append(f"{cells.name!r} has leading zeros, and is read as numbers.")
    if all_match(cells.values, _RECENT_SERIAL):
        table.notes.append(
            f"{cells.name!r} is read as numbers. If they are a spreadsheet's dates, "
            f"give --kind {cells.name + '=date'!r}."
        )
    return "numeric"


def _counts_rows(cells: DistinctValues, table: RawTable) -> bool:
    """Whether distinct whole numbers leave no gap, and start at 0 or 1 or in the first column."""
    numbers = np.asarray(cells.values.cast(pa.float64()))
    is_first = cells.name == next(iter(table.columns))
    return np.ptp(numbers) == len(numbers) - 1 and (numbers.min() <= 1 or is_first)


def _word_kind(cells: DistinctValues, sample: pa.Array) -> Kind | Literal["identifier"]:
    words = pc.mean(pc.count_substring_regex(sample, _WORD)).as_py()
    is_name = name_words(cells.name)[-1:] == ["name"]
    if words >= 3 and not is_name and (len(cells.values) > 100 or _distinct(cells) > 0.5):
        return "text"
    rows = cells.counts.sum()
    if _distinct(cells) > 0.95 and rows >= max(_FEW, len(cells.codes) / 2):
        return "identifier"
    return "categorical"


def _are_codes(values: pa.Array) -> bool:
    """Whether these are seats or flats, such as 12A and 7C, and not amounts with a unit."""
    codes = values.filter(matching(values, r"\d+[A-Z]{1,2}"))
    return len(pc.utf8_ltrim(codes, "0123456789").unique()) > 2


def _is_named_id(cells: DistinctValues) -> bool:
    words = name_words(cells.name)
    return bool(_ID_WORDS.intersection(words[:1] + words[-1:]))


def _distinct(cells: DistinctValues) -> float:
    return len(cells.values) / cells.counts.sum()


def _sample(values: pa.Array | np.ndarray) -> pa.Array | np.ndarray:
    return values[:: max(1, len(values) // _SAMPLE_VALUES)]
