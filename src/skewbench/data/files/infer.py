"""Decide what a column is. Its values decide, and its name only breaks ties.

- What is declared is believed: `--kind`, a categorical or date type, and in a typed table digits
  held as text, which are codes. Text declares nothing where a marker such as `?` or an array's one
  type forced it, or where the table holds its decimals as text too.
- A name such as `store_id` or `zip_code` makes figures codes or identifiers, and "date" makes
  20240131 a date. Figures with letters, with leading zeros that fill no fixed width, or with 16
  digits or more are codes.
- A date needs its year, and half the values must be real dates of the years 1500 to 2199.
- Text has three or more words on average, in over 100 distinct values or mostly distinct ones. In
  scripts without spaces, two characters count as a word.
- Identifiers are row counters, and mostly distinct codes or names.
- A stray word is an error where four in five distinct values are amounts or dates. Among at most 20
  repeated values, as in 1, 2, 3, 4+, it makes the column categorical.
"""

from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skewbench.data.dataset import Kind
from skewbench.data.files.dates import Dates, look_like_date_numbers, look_like_dates
from skewbench.data.files.distinct import DistinctValues, all_match, matching
from skewbench.data.files.numbers import BOUND, Numbers, are_clocks, look_like_numbers
from skewbench.data.files.parser import ColumnParser
from skewbench.data.files.raw import is_text
from skewbench.data.words import name_words, quoted
from skewbench.errors import SkewbenchError

Found = Kind | Literal["an identifier", "empty"]
IDENTIFIER: Found = "an identifier"

_SAMPLE_VALUES = 2000
_FEW = 20
_MOSTLY = 0.8
_MOST_UNITS = 8
_MAGNITUDES = {"K", "M", "B", "T", "KB", "MB", "GB", "TB"}
_ID_WORDS = {"id", "uuid", "guid", "identifier", "rowid", "userid", "customerid"}
_SERIAL_WORDS = {"no", "nr", "num", "number", "key", "ref", "reference", "index", "row"}
_CODE_WORDS = {"zip", "zipcode", "postcode", "postal", "plz", "code", "phone", "sku"}
_MEASURE_WORDS = {"age", "days", "count", "length", "score", "amount", "price", "rate"}
_MEASURE_WORDS |= {"lines", "sales", "total", "paid"}
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_WORD = rf"[{_UNSPACED}]{{2}}|[^ {_UNSPACED}]+"
# What a person takes for an amount or a date, whatever few words stand around it.
_AMOUNT = (
    r"(\D{0,4}[^\dA-Za-z])?\d+([,.' ]\d{3})*[.,]\d\d\d?( \D{0,12})?|\d+[.,]\d+ \pL\S*"
    r"|[A-Z]\d{1,3}((,\d{3})+[.\d]*|\.\d\d)"
)
_DAY = r"(\d\d?[-/.]\d\d?[-/.]|\d\d?\.? \pL+\.?,? )(19|20)\d\d|(19|20)\d\d[-/.]\d\d?[-/.]\d\d?"
_FIGURE = rf"{_AMOUNT}|(\D{{0,8}} )?({_DAY})(,? \d.{{0,20}}| \S+)?|[^\P{{Nd}}0-9][\p{{Nd}}\pP]*"
_GARBLED_AMOUNT = r"[^ -~]{1,2} ?\d[\d,.]*"  # as £5 is Ł5 in another code page


def starts_as_amounts(name: str, head: np.ndarray) -> bool:
    """Whether the first rows of a column of typed numbers already show it to be numeric."""
    known = head[np.isfinite(head)]
    if _has_code_name(name):
        return False
    repeats = len(np.unique(known)) < len(known)
    is_telling = _has_id_name(name) or "date" in _telling_words(name)
    return bool((known % 1).any() or (repeats and not is_telling))


def infer_kind(name: str, parser: ColumnParser) -> Found:
    column = parser.table.columns[name]
    is_declared = name in parser.table.categorical
    if pa.types.is_timestamp(column.type):
        return "date"
    if not (is_declared or is_text(column)) and starts_as_amounts(name, _head(column)):
        return "numeric"
    cells = parser.present(name)
    if not len(cells.values):
        return "categorical" if parser.distinct(name).meant_words() else "empty"
    if is_declared:
        return IDENTIFIER if _has_id_name(name) and cells.distinct_share > 0.95 else "categorical"
    sample = _sample(cells.values)
    if _are_dates(sample):
        return "date"
    if all_match(cells.values, r"\d+(?:\.0+)?|-\d{12,}"):
        return _whole_number_kind(cells, parser)
    if _has_id_name(name) and cells.distinct_share > 0.5 and not all_match(sample, r".*[.,]\d+"):
        return IDENTIFIER
    if _are_codes(cells, sample):
        return _word_kind(cells)

    numbers = look_like_numbers(sample)
    repeats = len(cells.values) <= _FEW and cells.distinct_share < 1 / 3
    if (numbers.mean() >= _MOSTLY and not repeats) or are_clocks(cells.values):
        return "numeric"
    # Among few values, such as 1, 2, 3+ or <30 and >30, a bound names a band.
    if numbers.all() and not pc.any(pc.match_substring_regex(sample, BOUND)).as_py():
        read = Numbers(cells)
        if not read.misfits(read.likeliest_mark).any():
            return "numeric"
    _question_figures(cells, sample, numbers)
    return _word_kind(cells)


def _question_figures(cells: DistinctValues, sample: pa.Array, numbers: np.ndarray) -> None:
    """Stop at amounts and dates that cannot be read, and point out what may be such."""
    name = cells.name
    choice = f"to choose how it is read, give --kind {name + '=categorical'!r}."
    figure = f"{_FIGURE}|{_GARBLED_AMOUNT}" if cells.table.encoding else _FIGURE
    if len(sample) > _FEW and matching(sample, figure).mean() > 0.5:
        raise SkewbenchError(
            f"{cells.first(matching(cells.values, figure))}, which looks like an amount or a date "
            f"in an unknown spelling. Write the column as 1234.5 or 2024-01-31; or, {choice}"
        )
    if np.average(numbers, weights=_sample(cells.counts)) > 0.5:
        odd = ~look_like_numbers(cells.values)
        cause = cells.first(odd) if odd.any() else f"{name!r} mixes ways to write a number"
        cells.table.notes.append(f"{cause}, so its numbers are read as categories.")
    elif len(sample) > _FEW and all_match(
        sample, rf"{_FIGURE}|(\D{{0,8}} )?\d[\d.,]*( .{{0,16}})?"
    ):
        cells.table.notes.append(
            f"{name!r} is not read as numbers or dates, although it has values such as "
            f"{quoted(sample[0].as_py())}. If they are, write them as 1234.5; {choice}"
        )


def _whole_number_kind(cells: DistinctValues, parser: ColumnParser) -> Found:
    name, table = cells.name, cells.table
    if "date" in _telling_words(name) and look_like_date_numbers(cells.values).all():
        return "date"
    if _has_id_name(name):
        return IDENTIFIER if cells.distinct_share > 0.5 else "categorical"
    if cells.distinct_share == 1 and _name_rows(cells):
        return IDENTIFIER
    sample = _sample(cells.values)
    # Moments since 1970, in nanoseconds or microseconds.
    are_moments = all_match(sample, r"1\d{18}|1[2-9]\d{14}") and cells.distinct_share > 0.5
    too_long = matching(sample, r"-?\d{16,}").mean() > 0.5 and not are_moments
    if too_long or _has_code_name(name) or _are_codes(cells, sample):
        return _word_kind(cells)
    # Text is a declared type, unless a word such as "?" or the table's decimals forced it.
    is_typed_text = table.typed and is_text(table.columns[name]) and not cells.stored.any()
    has_marker = parser.distinct(name).among(parser.missing - {""}).any()
    if is_typed_text and not has_marker and not parser.marks_in_table:
        table.notes.append(
            f"{name!r} holds digits as text, so they are read as codes. If they are "
            f"amounts, give --kind {name + '=numeric'!r}."
        )
        return _word_kind(cells)
    if matching(sample, r"0\d+").any():
        table.notes.append(f"{name!r} has leading zeros, and is read as numbers.")
    if all_match(cells.values, r"3[6-9]\d{3}|4[0-8]\d{3}"):  # the years 1998 to 2034
        table.notes.append(
            f"{name!r} is read as numbers. If they are a spreadsheet's dates, "
            f"give --kind {name + '=date'!r}."
        )
    return "numeric"


def _name_rows(cells: DistinctValues) -> bool:
    """Whether whole numbers, of which no two are equal, only tell the rows apart."""
    name, table = cells.name, cells.table
    words = name_words(name)
    if name in table.unnamed or words[:1] == ["unnamed"]:
        return True
    numbers = np.asarray(cells.values.cast(pa.float64()))
    lengths = pc.binary_length(cells.values).to_numpy()
    # Amounts differ in length, and some of them are round.
    are_even = lengths.min() == lengths.max() >= 6 and np.mean(numbers % 100 == 0) < 0.2
    is_measure = not _MEASURE_WORDS.isdisjoint(words)
    is_serial = bool(_SERIAL_WORDS.intersection(words[-1:])) and not is_measure
    if words[-1:] == ["index"] and len(words) > 1:  # as often a level as a position
        is_serial = is_serial and bool((np.diff(numbers) == 1).mean() > 0.5)
    if is_serial or len(numbers) < _FEW:
        return is_serial
    is_first = name == table.first
    counts_up = np.ptp(numbers) == len(numbers) - 1 and (numbers.min() <= 1 or is_first)
    is_account = name.lower().endswith(("num", "no", "nr", "id")) or (is_first and lengths[0] >= 8)
    if (
        counts_up
        or (are_even and is_account and not is_measure)
        or matching(cells.values, r"0\d+").any()
    ):
        return True
    if are_even:
        table.notes.append(f"No two rows share {name!r}. If it names them, --drop it.")
    return False


def _word_kind(cells: DistinctValues) -> Found:
    words = pc.mean(pc.count_substring_regex(_sample(cells.values), _WORD)).as_py()
    is_name = name_words(cells.name)[-1:] == ["name"]
    if words >= 3 and not is_name and (len(cells.values) > 100 or cells.distinct_share > 0.5):
        return "text"
    if cells.distinct_share > 0.95 and cells.counts.sum() >= max(_FEW, len(cells.codes) / 2):
        return IDENTIFIER
    return "categorical"


def _are_dates(sample: pa.Array) -> bool:
    if look_like_dates(sample).mean() < _MOSTLY:
        return False
    texts = sample.to_pylist()
    if all_match(sample, r"\d{4}[-/]\d\d") and all(
        (int(t[:4]) + 1) % 100 == int(t[5:]) for t in texts
    ):
        return False  # 2011/12 among its like is a season
    if all_match(sample, r"\pL+\W\d+") and len({text.rstrip("0123456789") for text in texts}) < 2:
        return False  # a single word, as in Set-01 and Set-02, is no month
    if all_match(sample, r"\pL+-[0-3]\d") and "28" <= max(text[-2:] for text in texts) <= "31":
        return False  # Mar-24 is a day, if the numbers end where months do
    # Codes such as 40-47-84 and 8471.30.01 have the shape of dates, but are none.
    written = Dates(sample)
    moments = next(iter(written.readings.values())) if written.readings else written.read(None)
    years = moments.astype("M8[Y]").astype(np.int64) + 1970
    return bool(np.mean((years >= 1500) & (years < 2200)) >= 0.5)


def _are_codes(cells: DistinctValues, sample: pa.Array) -> bool:
    """Whether figures are labels, such as 12A, V57, R100 and 041.9, and not amounts."""
    if matching(sample, r"\D\d+(,\d{3})+[.\d]*").any():  # no code groups its thousands
        return False
    suffixed = sample.filter(matching(sample, r"\d+ ?\pL+"))
    suffixes = set(pc.utf8_ltrim(suffixed, "0123456789").to_pylist())
    # Units are few, and K, M, B and T are thousands, millions and so on.
    capitals = {
        suffix for suffix in suffixes if len(suffix) < 3 and suffix.isalpha() and suffix.isupper()
    }
    if len(suffixes) > _MOST_UNITS or (len(capitals) > 1 and not capitals <= _MAGNITUDES):
        return True
    lettered = matching(sample, r"[A-Z]{1,2}\d[\d.]*")
    if (lettered & ~look_like_numbers(sample)).sum() > 2 or all_match(sample, r"[A-Z]{1,2}\d+"):
        return True
    if cells.distinct_share > 0.5 or not (lettered | matching(sample, r"\d+(\.\d+)?")).all():
        return False
    if _has_code_name(cells.name):
        return True
    # Amounts, hours and months have leading zeros only to fill a fixed width.
    widths = pc.binary_length(sample).to_numpy()
    padded = matching(sample, r"0\d\d[\d.]*")
    return bool(padded.any() and (np.ptp(widths) > 0 or len(sample) <= _FEW))


def _telling_words(name: str) -> list[str]:
    """The words that say what a column holds: in lines_of_code or orders_per_zip, the first."""
    words = name_words(name)
    is_measure_of = len(words) > 2 and words[0] in _MEASURE_WORDS and words[1] in ("of", "to", "by")
    return words[:1] if is_measure_of or "per" in words[1:] else words


def _has_id_name(name: str) -> bool:
    """As in customer_id and id_client, but not in id_age_days or id_02."""
    words = _telling_words(name)
    if len(words) == 2 and words[0] in _ID_WORDS:
        return words[1].isalpha() and words[1] not in _MEASURE_WORDS
    return bool(_ID_WORDS.intersection(words[-1:]))


def _has_code_name(name: str) -> bool:
    return bool(_CODE_WORDS.intersection(_telling_words(name)[-1:]))


def _head(column: pa.Array) -> np.ndarray:
    """The first numbers, unless some are too long for a float to keep them apart."""
    head = column[:_SAMPLE_VALUES].to_numpy(zero_copy_only=False)
    return head[:0] if (np.abs(head) >= 1e15).any() else head


def _sample(values: Any) -> Any:
    return values[:: max(1, len(values) // _SAMPLE_VALUES)]
