"""The hour and the weekday of the time column, which come around again as a date does not."""

import numpy as np
import pandas as pd
import pyarrow as pa

from skewbench.data.dataset import Kind
from skewbench.data.files.features import as_series
from skewbench.data.files.parser import ColumnParser
from skewbench.data.files.schema import TimeColumn, measured
from skewbench.data.words import counted
from skewbench.errors import SkewbenchError

_CYCLE_DAYS = {"hour": 1, "weekday": 7}
_WEEKDAYS = np.array(  # from the first day of 1970 on, and then a gap
    ["Thursday", "Friday", "Saturday", "Sunday", "Monday", "Tuesday", "Wednesday", None]
)
_KINDS: dict[str, Kind] = {"hour": "numeric", "weekday": "categorical"}


def find_parts(name: str, moments: np.ndarray, X: pd.DataFrame) -> dict[str, str]:
    """The parts that vary, have come around twice, and are in no column of `X` already."""
    days = np.unique(measured(moments))
    parts = {}
    for part, cycle in _CYCLE_DAYS.items():
        codes = pd.factorize(_values(part, moments))[0]
        recurs = np.ptp(days) >= 2 * cycle and np.median(np.diff(days)) < cycle
        is_new = f"{name} ({part})" not in X and not any(_is_same(codes, X[other]) for other in X)
        if recurs and codes.any() and is_new:
            parts[f"{name} ({part})"] = part
    return parts


def calendar_kinds(time: TimeColumn) -> dict[str, Kind]:
    return {name: _KINDS[part] for name, part in time.parts.items()}


def calendar_columns(time: TimeColumn, moments: np.ndarray) -> dict[str, np.ndarray]:
    return {name: _values(part, moments) for name, part in time.parts.items()}


def read_calendar(time: TimeColumn, parser: ColumnParser) -> dict[str, np.ndarray]:
    """For new rows. The parts join their table, from which reasons are quoted."""
    moments = read_times(time, parser)
    if moments is None:
        moments = np.full(len(parser.table.lines), np.datetime64("NaT", "s"))
        parser.warnings[time.name] = (
            f"The rows lack {time.name!r}, whose {' and '.join(time.parts.values())} the model "
            "uses. Add it; without it, scores are guesses."
        )
    columns = calendar_columns(time, moments)
    parser.table.columns.update({n: pa.array(as_series(values)) for n, values in columns.items()})
    return columns


def read_times(time: TimeColumn, parser: ColumnParser) -> np.ndarray | None:
    """New rows' moments or numbers, if they have the column."""
    if time.name not in parser.table.columns:
        return None
    return parser.parse(time.name, time.written, "Correct it, or empty the cell.")[0]


def require_times(times: np.ndarray, name: str, parser: ColumnParser) -> None:
    if (gaps := pd.isna(times)).any():
        raise SkewbenchError(
            f"{parser.table.where(gaps.argmax())} has no time in column {name!r}. "
            f"Fill in or remove the {counted(int(gaps.sum()), 'row')} without one."
        )


def _values(part: str, moments: np.ndarray) -> np.ndarray:
    hours = moments.astype("M8[h]").astype(np.int64)
    if part == "hour":
        return np.where(np.isnat(moments), np.nan, hours % 24)
    return _WEEKDAYS[np.where(np.isnat(moments), -1, hours // 24 % 7)]


def _is_same(codes: np.ndarray, column: pd.Series) -> bool:
    """Codes number values in order of appearance, so two spellings of one thing give the same."""
    return all(np.array_equal(codes[:n], pd.factorize(column.iloc[:n])[0]) for n in (1000, None))
