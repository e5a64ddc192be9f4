"""Rows of cells before it is known which of them are the table."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skewbench.data.files import limits
from skewbench.data.files.raw import STRING

_BATCH_CELLS = 200_000

Record = tuple[int, list[str]]  # the line where a row starts, and its cells


class Grid:
    """Rows of any length, held end to end in one Arrow array.

    Attributes
    ----------
    lines, lengths, reach : ndarray
        For each row: where it starts in the file, its number of cells, and that number without
        the blank cells at its end.
    """

    def __init__(self, records: Iterable[Record]) -> None:
        texts, facts = [], []
        for batch in _batches(records):
            rows = pa.array([cells for _, cells in batch], pa.list_(STRING))
            texts.append(pc.utf8_trim_whitespace(rows.values))
            offsets, filled = np.asarray(rows.offsets), np.flatnonzero(pc.binary_length(texts[-1]))
            ends = np.append(0, filled + 1)[np.searchsorted(filled, offsets[1:])]
            reach = (ends - offsets[:-1]).clip(0)
            facts.append(np.array([[line for line, _ in batch], np.diff(offsets), reach], int))
        self._text = pa.concat_arrays(texts)
        self.lines, self.lengths, self.reach = np.concatenate(facts, axis=1)
        self._starts = np.cumsum(self.lengths) - self.lengths

    def row(self, index: int) -> list[str]:
        return list(self._text.slice(self._starts[index], self.lengths[index]).to_pylist())

    def column(self, position: int, rows: np.ndarray) -> pa.Array:
        places = pa.array(self._starts[rows] + position, mask=self.lengths[rows] <= position)
        return self._text.take(places).fill_null("")

    def values(self, position: int, rows: np.ndarray) -> tuple[pa.Array, np.ndarray | None]:
        """A column as the file holds it; and, if it mixes text and numbers, which are numbers."""
        return self.column(position, rows), None


def _batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    batch, cells, done = [], 0, 0
    for rows, record in enumerate(records, start=1):
        batch.append(record)
        cells += len(record[1])
        if rows + cells > done + _BATCH_CELLS:
            limits.check_shape(1, max(len(row) for _, row in batch))
            limits.check_shape(rows, cells // rows)
            yield batch
            batch, done = [], rows + cells
    yield batch
