"""Rates and counts of codes where rows have a time: each row's come from earlier rows alone."""

from collections.abc import Sequence

import numpy as np

from skewbench.classifiers.rare.rates import (
    described_classes,
    described_codes,
    log_ratio,
    store_common,
)
from skewbench.data.words import MIN_ROWS
from skewbench.models.encoding import UNSEEN, OrdinalEncoding
from skewbench.models.portable import Rates

GROWTH = 1.25  # the rates are renewed whenever the past has grown by this factor
_UNSEEN_SHARE = 1e-6


class EarlierRates:
    """What `TargetEncoder` gives, from the past.

    A stored model's rates stand still while new rows come in. So a training row does not get the
    rates of a moment ago, which would hold the labels of its own burst, but those of the last
    renewal. A code counts as unseen until `MIN_ROWS` rows have had it, since the encoding pools
    those that never get so far.

    Parameters
    ----------
    encoding : OrdinalEncoding
    codes, y, weight : ndarray
        Of all rows. `codes` has the encoding's categories, or no column.
    time : ndarray
        Whole numbers from 0, in the order of time.
    groups : ndarray, optional
        Whole numbers from 0. Rows that share one tell nothing about each other.
    kept : ndarray
        The rows to describe.
    also : sequence of lists
        Further categories to describe, alone or in pairs, as places in the encoding.
    """

    def __init__(
        self,
        encoding: OrdinalEncoding,
        codes: np.ndarray,
        y: np.ndarray,
        weight: np.ndarray,
        time: np.ndarray,
        groups: np.ndarray | None,
        kept: np.ndarray,
        also: Sequence[list[int]] = (),
    ) -> None:
        self._time = time
        self._groups = groups
        self._kept = kept
        hits = [weight * (y == label) for label in described_classes(y[kept], weight[kept])]
        self._values = np.column_stack([np.ones(len(y)), weight, *hits])
        self._renewals = _last_renewal(time)[kept]
        overall = self._before_renewal(np.zeros(len(y), dtype=int), self._values)
        self._described = []
        pooled = np.array([own.index(None) if None in own else UNSEEN for own in encoding.levels])
        for columns, keys, levels in described_codes(codes, encoding.categorical[0], also):
            is_named = (codes[:, columns] != pooled[columns]).all(axis=1)
            totals = self._before_renewal(levels, self._values * is_named[:, None])
            places = [encoding.categorical[column] for column in columns]
            self._described.append((places, keys, levels, is_named, _features(totals, overall)))

    def fit(self, native: np.ndarray, train: np.ndarray) -> tuple[np.ndarray, Rates]:
        """All kept rows with their rates. Those after `train` are treated as new rows."""
        time = self._time[self._kept]
        is_later = time > time[train].max()
        is_known = self._time < time[is_later].min(initial=self._time.max() + 1)
        if self._groups is not None:  # the groups that this fold tests are new to it
            is_left_out = ~is_later
            is_left_out[train] = False
            is_known &= ~np.isin(self._groups, self._groups[self._kept[is_left_out]])
        overall = self._values[is_known].sum(axis=0, keepdims=True)
        added, rates = [np.asarray(native)], Rates([], [], [])
        for columns, keys, levels, is_named, features in self._described:
            rows = is_known & is_named
            # The table's last line is for unseen keys.
            totals = [np.bincount(levels[rows], own, len(keys) + 1) for own in self._values[rows].T]
            table = _features(np.column_stack(totals), overall)
            added.append(np.where(is_later[:, None], table[levels[self._kept]], features))
            rates.columns.append(columns)
            store_common(rates, keys, table, np.bincount(levels))
        return np.hstack(added), rates

    def _before_renewal(self, levels: np.ndarray, values: np.ndarray) -> np.ndarray:
        """For each kept row: the sums over its level's rows, but for those of its own group."""

        def sums(cells: np.ndarray) -> np.ndarray:
            starts = cells.astype(np.int64) * (int(self._time.max()) + 1)
            places = starts + self._time
            order = np.argsort(places, kind="stable")
            running = np.pad(values[order].cumsum(axis=0), [(1, 0), (0, 0)])
            own = starts[self._kept]
            first, last = np.searchsorted(places[order], [own, own + self._renewals])
            return running[last] - running[first]

        if self._groups is None:
            return sums(levels)
        cells = np.unique(levels * len(levels) + self._groups, return_inverse=True)[1]
        return sums(levels) - sums(cells)


def _last_renewal(time: np.ndarray) -> np.ndarray:
    """For each row. Renewals are counted from the first row, so later rows cannot move them."""
    steps = np.arange(np.log(len(time)) / np.log(GROWTH))
    renewals = np.sort(time)[(GROWTH**steps).astype(int) - 1]
    return renewals[np.searchsorted(renewals, time, side="right") - 1]


def _features(totals: np.ndarray, overall: np.ndarray) -> np.ndarray:
    """Each class's rate over that of all rows, and the share of the rows, as logarithms."""
    totals = totals * (totals[:, :1] >= MIN_ROWS)
    shares = totals[:, :2] / np.where(overall[:, :2] > 0, overall[:, :2], 1)
    rates = log_ratio(totals[:, 2:], shares[:, 1:] * overall[:, 2:])
    return np.column_stack([rates, np.log(shares[:, 0] + _UNSEEN_SHARE)]).astype(np.float32)
