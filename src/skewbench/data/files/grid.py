"""Rows of cells before it is known which of them are the table."""

from bisect import bisect_right
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skewbench.data.files import limits
from skewbench.data.files.raw import STRING

_BATCH_CELLS = 200_000


@dataclass(frozen=True)
class _Batch:
    start: int
    rows: int
    text: list[pa.Array]
    stored: list[pa.Array]


class Grid:
    """Rows of any length, held as Arrow columns. Add rows, then `close`.

    Attributes
    ----------
    lines, lengths, reach : ndarray
        For each row: where it starts in the file, its number of cells, and that number without
        the blank cells at its end.
    """

    def __init__(self) -> None:
        self._batches: list[_Batch] = []
        self._facts: list[np.ndarray] = [np.empty((3, 0), dtype=np.int64)]
        self._pending: list[tuple[int, list[str], list[bool] | None]] = []
        self._pending_cells = self._rows = self._cells = 0

    def append(self, line: int, cells: list[str], stored: list[bool] | None = None) -> None:
        self._pending.append((line, cells, stored))
        self._pending_cells += len(cells) + 1
        if self._pending_cells > _BATCH_CELLS:
            self._flush()

    def close(self) -> "Grid":
        self._flush()
        self.lines, self.lengths, self.reach = np.concatenate(self._facts, axis=1)
        return self

    def row(self, index: int) -> list[str]:
        batch = self._batches[bisect_right(self._batches, index, key=lambda b: b.start) - 1]
        columns = batch.text[: self.lengths[index]]
        return [column[int(index) - batch.start].as_py() for column in columns]

    def column(self, position: int, rows: np.ndarray) -> pa.Array:
        parts = [_part(batch.text, position, batch.rows, STRING) for batch in self._batches]
        return _take(parts, rows).fill_null("")

    def stored(self, position: int, rows: np.ndarray) -> np.ndarray | None:
        if not any(batch.stored for batch in self._batches):
            return None
        parts = [_part(batch.stored, position, batch.rows, pa.bool_()) for batch in self._batches]
        return np.asarray(_take(parts, rows).fill_null(False))

    def _flush(self) -> None:
        if not self._pending:
            return
        lines, cells, masks = zip(*self._pending, strict=True)
        self._pending, self._pending_cells = [], 0
        lengths = np.array(list(map(len, cells)))
        rows, width = len(lines), int(lengths.max())
        self._cells += rows * width
        limits.check_shape(rows, width)
        limits.check_shape(self._rows + rows, self._cells // (self._rows + rows))
        stored = [] if masks[0] is None else _transpose(pa.array(masks, pa.list_(pa.bool_())))
        text = list(map(pc.utf8_trim_whitespace, _transpose(pa.array(cells, pa.list_(STRING)))))
        reach = np.zeros(len(lines), dtype=np.int64)
        for position in range(len(text), 0, -1):
            reach[(reach == 0) & (np.asarray(pc.binary_length(text[position - 1])) > 0)] = position
            if reach.all():
                break
        self._facts.append(np.array([lines, lengths, reach]))
        self._batches.append(_Batch(self._rows, len(lines), text, stored))
        self._rows += len(lines)


def _transpose(rows: pa.Array) -> list[pa.Array]:
    """Lists as columns, with nulls where a list is too short."""
    offsets = np.asarray(rows.offsets)
    places = (offsets[:-1] + position for position in range(np.diff(offsets).max()))
    return [rows.values.take(pa.array(at, mask=at >= offsets[1:])) for at in places]


def _part(columns: list[pa.Array], position: int, rows: int, kind: pa.DataType) -> pa.Array:
    return columns[position] if position < len(columns) else pa.nulls(rows, kind)


def _take(parts: list[pa.Array], rows: np.ndarray) -> pa.Array:
    """Some rows, given in rising order."""
    whole = pa.concat_arrays(parts)
    if rows[-1] - rows[0] + 1 == len(rows):
        return whole.slice(rows[0], len(rows))
    return whole.take(rows)
