"""Rows sorted by entity and then by time, so that any window of the past is a range of rows.

NumPy orders complex numbers by one part and then by the other, so one such number holds both.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

LARGEST = float(np.finfo(np.float32).max)
_BLOCK_ROWS = 50_000  # few enough for a block's arrays to stay in the processor's cache


def blocks(codes: np.ndarray, time: np.ndarray) -> Iterator[np.ndarray]:
    """The places of the rows in that order, a few whole entities at a time. -1 is nobody."""
    count = len(codes)
    # One number for both the entity and the place sorts far quicker than two.
    keys = codes.astype(np.int64)
    keys *= count
    keys += np.arange(count, dtype=np.min_scalar_type(-count))
    keys.sort()
    keys = keys[np.searchsorted(keys, 0) :]
    starts = np.unique(np.searchsorted(keys, keys[::_BLOCK_ROWS] // count * count))
    for start, stop in pairwise([*starts, len(keys)]):
        entities, rows = np.divmod(keys[start:stop], count)
        yield rows[np.argsort(entities + 1j * time[rows], kind="stable")]


def gaps_between_rows(codes: np.ndarray, time: np.ndarray) -> np.ndarray:
    """The times from one instant of an entity to its next."""
    gaps = [np.diff(time[rows])[np.diff(codes[rows]) == 0] for rows in blocks(codes, time)]
    every = np.concatenate([[], *gaps])
    return every[every > 0]


class Timeline:
    """One block. A window is a pair of arrays: each row's first row in it, and the one after."""

    def __init__(self, codes: np.ndarray, time: np.ndarray) -> None:
        self.time = time
        self._keys = codes + 1j * time
        self._starts: dict[float, np.ndarray] = {}

    def window(self, length: float, lag: float = 0) -> tuple[np.ndarray, np.ndarray]:
        """From `lag + length` before each row, up to but without the instant `lag` before it."""
        return self._first_since(lag + length), self._first_since(lag)

    def last_instant(self, length: float) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the latest instant in the window."""
        first, stop = self.window(length)
        return np.where(first < stop, stop[stop - 1], stop), stop

    def _first_since(self, length: float) -> np.ndarray:
        if length not in self._starts:
            self._starts[length] = np.searchsorted(self._keys, self._keys - 1j * length)
        return self._starts[length]


def window_sums(values: np.ndarray, window: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """Gaps count as 0.

    The rounding of one running total would let other entities' rows leak into a sum. So each
    value is split into a multiple of a power of two, whose totals are exact, and a tiny rest.
    """
    first, stop = window
    rest = np.nan_to_num(values.astype(float)).clip(-LARGEST, LARGEST)
    sums = np.zeros(len(first))
    while total := np.abs(rest).sum():
        step = 2.0 ** max(np.ceil(np.log2(total)) - 51, -1074)
        coarse = np.round(rest / step) * step
        running = np.concatenate([[0], coarse.cumsum()])
        sums += running[stop] - running[first]
        rest -= coarse
    return sums


def window_means(values: np.ndarray, window: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """Of the values that are no gaps, or NaN without any."""
    counts = window_sums(~np.isnan(values), window)
    return window_sums(values, window) / np.where(counts > 0, counts, np.nan)
