"""Stratified, grouped and forward-in-time folds."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from skewbench.errors import SkewbenchError

Fold = tuple[np.ndarray, np.ndarray]


class ScarceClass(SkewbenchError):
    """One of many classes is missing from a side of some fold."""

    def __init__(self, label: Any, rows: str) -> None:
        super().__init__(label, rows)
        self.label, self.rows = label, rows

    def __str__(self) -> str:
        return (
            f"The rows of class {self.label!r} number {self.rows}. Collect more of it, merge it "
            "with another class, or remove its rows."
        )


@contextmanager
def with_class_names(labels: Any) -> Iterator[None]:
    """Call a scarce class by its label, and not by its place among these."""
    try:
        yield
    except ScarceClass as error:
        raise ScarceClass(np.asarray(labels).tolist()[error.label], error.rows) from None


def linked(*keys: np.ndarray) -> np.ndarray:
    """Group the rows that agree on any one key, directly or through other rows."""
    codes = [np.unique(key, return_inverse=True)[1] for key in keys]
    if len(codes) == 1:
        return codes[0]
    n = len(codes[0])
    rows = np.tile(np.arange(n), len(codes))
    firsts = np.concatenate([np.unique(code, return_index=True)[1][code] for code in codes])
    graph = coo_array((np.ones(len(rows)), (rows, firsts)), shape=(n, n))
    return connected_components(graph, directed=False)[1]


def make_folds(
    y: np.ndarray,
    n_folds: int,
    seed: int,
    groups: np.ndarray | None = None,
    time: np.ndarray | None = None,
    gap: float | None = None,
) -> list[Fold]:
    """Return (train, test) indices, with every class on both sides of every fold.

    No group lies on both sides of a fold. With `time`, every training row is earlier than every
    test row by more than `gap`, and the earliest rows are never tested.
    """
    groups = np.arange(len(y)) if groups is None else linked(groups)
    folds = (
        _stratified(y, n_folds, seed, groups)
        if time is None
        else _forward(y, n_folds, groups, time, gap or 0)
    )
    sizes = np.bincount(y, minlength=2)
    held = np.min(
        [np.bincount(y[side], minlength=len(sizes)) for fold in folds for side in fold], 0
    )
    if not held.all():
        label = 1 if len(sizes) == 2 else int(np.where(held, len(y), sizes).argmin())
        positives = y == label
        spread = f"in {len(np.unique(groups[positives]))} groups of related or identical rows"
        if time is not None:
            at_times = f"at {len(np.unique(time[positives]))} times"
            spread = f"{at_times} and {spread}" if groups.max() + 1 < len(y) else at_times
        if len(sizes) > 2:
            raise ScarceClass(label, f"{sizes[label]:,} ({spread}), too few for {n_folds} folds")
        raise SkewbenchError(
            f"Cannot make {n_folds} folds that each hold both classes from {positives.sum()} "
            f"positives ({spread}) and {(~positives).sum()} negatives. Collect more rows of the "
            f"rarer class, or use fewer folds{' or a shorter label delay' if gap else ''}."
        )
    return folds


def most_folds(
    y: np.ndarray,
    wanted: int,
    seed: int,
    groups: np.ndarray | None = None,
    time: np.ndarray | None = None,
    gap: float | None = None,
) -> list[Fold]:
    """Inner folds: fewer than `wanted` if the rarer class is too small or clustered for so many.

    Rows whose rarer class lies at only one or two times, such as years, cannot go forward twice.
    They are dealt as if they had no time.
    """
    if time is not None and len(np.unique(time[y == np.bincount(y).argmin()])) < 3:
        time = None
    for count in range(wanted, 2, -1):
        with suppress(SkewbenchError):
            return make_folds(y, count, seed, groups, time, gap)
    return make_folds(y, 2, seed, groups, time, gap)


def tuning_folds(
    y: np.ndarray, count: int, seed: int, groups: np.ndarray | None, time: np.ndarray | None
) -> list[Fold]:
    """Just so many, but for the early rows of a forward fold, which may allow only fewer."""
    return (make_folds if time is None else most_folds)(y, count, seed, groups, time)


def _stratified(y: np.ndarray, n_folds: int, seed: int, groups: np.ndarray) -> list[Fold]:
    """Deal the groups, largest first, each to the fold with the fewest rows of its rarest class.

    This is the aim of scikit-learn's StratifiedGroupKFold, which is too slow for a million
    groups of one row.
    """
    rarest_first = np.argsort(np.bincount(y, minlength=2), kind="stable")
    counts = np.column_stack([np.bincount(groups, y == k) for k in rarest_first]).astype(int)
    order = np.random.default_rng(seed).permutation(len(counts))
    order = order[np.lexsort(-counts[order].T[::-1])]
    rows, leads = [[0] * n_folds for _ in rarest_first], (counts[order] > 0).argmax(axis=1)
    fold_of = np.empty(len(counts), dtype=int)
    for group, lead, sizes in zip(
        *(a.tolist() for a in (order, leads, counts[order])), strict=True
    ):
        fold_of[group] = fold = rows[lead].index(min(rows[lead]))
        for filled, size in zip(rows, sizes, strict=False):
            filled[fold] += size
    assigned = fold_of[groups]
    return [(np.flatnonzero(assigned != k), np.flatnonzero(assigned == k)) for k in range(n_folds)]


def _forward(
    y: np.ndarray, n_folds: int, groups: np.ndarray, time: np.ndarray, gap: float
) -> list[Fold]:
    """Cut time into periods with equal shares of the rarer class, and test all but the first.

    A group that is tested is left out of that fold's training rows. Where groups recur so much that
    this would take most of them, only every other group is tested.
    """
    rare = y == np.bincount(y, minlength=2).argmin()
    period = np.searchsorted(_period_starts(time[rare], n_folds, gap), time, side="right")
    folds = []
    for k in range(1, n_folds + 1):
        test = period == k
        earlier = time < time[period >= k].min(initial=time.max()) - gap
        if np.count_nonzero(np.isin(groups[earlier], groups[test])) > earlier.sum() / 2:
            test &= groups % 2 == k % 2
        train = earlier & ~np.isin(groups, groups[test])
        folds.append((np.flatnonzero(train), np.flatnonzero(test)))
    return folds


def _period_starts(events: np.ndarray, count: int, gap: float) -> np.ndarray:
    """Quantiles of the events' times. Tied ones move apart, so that no period is empty."""
    times = np.unique(events)
    steps = np.arange(count)
    quantiles = np.quantile(events, (steps + 1) / (count + 1), method="higher")
    earliest = np.searchsorted(times, times[0] + gap, side="right")
    places = np.maximum.accumulate(np.searchsorted(times, quantiles) - steps).clip(earliest)
    return np.asarray(times[(np.minimum(places, len(times) - count) + steps).clip(0)])
