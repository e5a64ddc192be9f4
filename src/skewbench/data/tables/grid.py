"""Rows of cells before it is known which of them are the table."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skewbench.data.tables import limits
from skewbench.data.tables.raw import STRING

_BATCH_CELLS = 200_000


class Grid:
    """Rows of any length, held as Arrow lists. Call `append` for each row, then `close`.

    Attributes
    ----------
    lines, lengths, reach : ndarray
        For each row: where it starts in the file, its number of cells, and that number without
        the blank cells at its end.
    """

    def __init__(self) -> None:
        self._text: list[pa.Array] = []
        self._stored: list[pa.Array] = []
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
        cells = pa.chunked_array(self._text)[int(index)].as_py()
        return [cell.strip() for cell in cells]

    def column(self, position: int, rows: np.ndarray) -> pa.Array:
        return pc.utf8_trim_whitespace(_pick(self._text, position).take(rows)).fill_null("")

    def stored(self, position: int, rows: np.ndarray) -> np.ndarray | None:
        if not self._stored:
            return None
        return np.asarray(_pick(self._stored, position).take(rows).fill_null(False))

    def _flush(self) -> None:
        if not self._pending:
            return
        lines, rows, stored = zip(*self._pending, strict=True)
        text = pa.array(rows, pa.list_(STRING))
        offsets = np.asarray(text.offsets)
        lengths = np.diff(offsets)
        self._rows += len(rows)
        self._cells += int(offsets[-1])
        limits.check_shape(0, lengths.max())
        limits.check_shape(self._rows, self._cells // self._rows)

        filled = np.flatnonzero(pc.binary_length(pc.utf8_trim_whitespace(text.values)))
        last_filled = np.append(-1, filled)[np.searchsorted(filled, offsets[1:])]
        reach = np.maximum(last_filled + 1 - offsets[:-1], 0)
        self._facts.append(np.array([lines, lengths, reach]))
        self._text.append(text)
        if stored[0] is not None:
            self._stored.append(pa.array(stored, pa.list_(pa.bool_())))
        self._pending, self._pending_cells = [], 0


def _pick(batches: list[pa.Array], position: int) -> pa.Array:
    """The cell at one position of every row; null where the row is too short."""
    parts = []
    for batch in batches:
        offsets = np.asarray(batch.offsets)
        indices = offsets[:-1] + position
        parts.append(batch.values.take(pa.array(indices, mask=indices >= offsets[1:])))
    return pa.concat_arrays(parts)
