"""A few rows of a large file, by which it is read as if it were held whole.

One value anywhere can settle a column's decimal mark, unit, date order or code page. Values of the
same form, such as 9.999,99, say the same about that, apart from their size. So the sample has the
first, the least and the greatest value of each form. Rows drawn at random stand for the shares.

Two refusals rest on those shares: of a unit that has come or gone, and of times that could start
with hours or minutes.

Scored in parts, the probabilities of a neural network or an SVM may differ in their last digit.
"""

from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skewbench.data.files.distinct import may_hold
from skewbench.data.files.parser import WITNESS_ROWS
from skewbench.data.files.raw import STRING, RawTable, is_text

LABELS = "labels"  # as a column's kind: every value of it is kept
_RANDOM_ROWS = 10_000
_MOST_FORMS = 20_000  # in a column; the earliest are kept
_NINES = bytes.maketrans(b"012345678", b"9" * 9)


def draw_sample(
    parts: Iterable[RawTable], rows: int, kinds: Mapping[str, str]
) -> tuple[RawTable, RawTable]:
    """The sample, for columns of these kinds, and the first rows. The file has `rows` in all."""
    rng = np.random.default_rng(0)
    sample = head = None
    drawn = np.empty(0, dtype=int)  # the lines of the random rows
    for part in parts:
        at_random = part.lines[rng.random(len(part.lines)) < _RANDOM_ROWS / rows]
        drawn = np.r_[drawn, at_random]
        own = _telling_rows(part, kinds, at_random)
        sample = own if sample is None else _telling_rows(sample.followed_by(own), kinds, drawn)
        if head is None or len(head.lines) < WITNESS_ROWS:
            head = part if head is None else head.followed_by(part)
            head = head.take(np.arange(min(len(head.lines), WITNESS_ROWS)))
    assert sample is not None and head is not None
    return sample, head


def _telling_rows(table: RawTable, kinds: Mapping[str, str], drawn: np.ndarray) -> RawTable:
    kept = np.isin(table.lines, drawn)
    for name, kind in kinds.items():
        if name not in table.columns:
            continue
        cells = table.columns[name]
        if kind == LABELS:
            kept[_places(cells, cells.unique()[:_MOST_FORMS])] = True
        elif not is_text(cells):
            kept[_places(cells, pc.min_max(cells).values())] = True
        elif kind in ("numeric", "date"):
            kept[_of_each_form(cells, kind)] = True
        else:
            foreign = cells.filter(pc.invert(pc.string_is_ascii(cells))).unique()
            kept[_places(cells, foreign[:_MOST_FORMS])] = True
    return table.take(np.flatnonzero(kept))


def _of_each_form(cells: pa.Array, kind: str) -> np.ndarray:
    values = cells
    if kind == "date":  # each day is a form of its own, since any could rule out an order
        values = cells.unique()
        forms = pc.replace_substring_regex(values, r"\d\d?(:\d\d)+([.,]\d+)?", ":")
    elif may_hold(cells, ":"):  # seconds other than 00 tell durations from times of day
        forms = _with_nines(pc.replace_substring(cells, ":00", ":oo"))
    else:
        forms = _with_nines(cells)
    grouped = pa.table({"form": forms, "value": values}).group_by("form", use_threads=False)
    ends = grouped.aggregate([("value", "first"), ("value", "min"), ("value", "max")])
    ends = ends.drop_columns("form")[:_MOST_FORMS]
    return _places(cells, pa.concat_arrays([end.combine_chunks() for end in ends.columns]))


def _with_nines(values: pa.Array) -> pa.Array:
    """Every digit as a 9, by its byte, which is far faster than a pattern."""
    nulls, offsets, content = values.buffers()
    nines = pa.py_buffer(bytes(content).translate(_NINES))
    return pa.Array.from_buffers(STRING, len(values), [nulls, offsets, nines], offset=values.offset)


def _places(cells: pa.Array, values: Iterable[object]) -> np.ndarray:
    """Where each of the values first is."""
    found = pc.index_in(cells, value_set=pa.array(values, cells.type))
    rows = np.flatnonzero(found.is_valid())
    return rows[np.unique(found.drop_null(), return_index=True)[1]]
