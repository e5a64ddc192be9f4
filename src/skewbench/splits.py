"""Stratified, grouped and forward-in-time folds."""

from contextlib import suppress

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from skewbench.errors import SkewbenchError

Fold = tuple[np.ndarray, np.ndarray]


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
) -> list[Fold]:
    """Return (train, test) indices, with both classes on both sides of every fold.

    No group lies on both sides of a fold. With `time`, every training row is earlier than every
    test row, and the earliest rows are never tested.
    """
    groups = np.arange(len(y)) if groups is None else linked(groups)
    folds = (
        _stratified(y, n_folds, seed, groups)
        if time is None
        else _forward(y, n_folds, groups, time)
    )
    if any(len(np.unique(y[side])) < 2 for fold in folds for side in fold):
        positives = y == 1
        spread = (
            f"at {len(np.unique(time[positives]))} times"
            if time is not None
            else f"in {len(np.unique(groups[positives]))} groups of related or identical rows"
        )
        raise SkewbenchError(
            f"Cannot make {n_folds} folds that each hold both classes from {positives.sum()} "
            f"positives ({spread}) and {(~positives).sum()} negatives. Collect more rows of the "
            "rarer class, or use fewer folds."
        )
    return folds


def most_folds(y: np.ndarray, wanted: int, seed: int, *related: np.ndarray | None) -> list[Fold]:
    """Fewer than `wanted` if the rarer class is too small or too clustered for so many."""
    for count in range(wanted, 2, -1):
        with suppress(SkewbenchError):
            return make_folds(y, count, seed, *related)
    return make_folds(y, 2, seed, *related)


def _stratified(y: np.ndarray, n_folds: int, seed: int, groups: np.ndarray) -> list[Fold]:
    """Deal the groups, largest first, each to the fold with the fewest rows of its class.

    This is the aim of scikit-learn's StratifiedGroupKFold, which is too slow for a million
    groups of one row.
    """
    rare = y == np.bincount(y, minlength=2).argmin()
    counts = np.column_stack([np.bincount(groups, rare), np.bincount(groups, ~rare)]).astype(int)
    order = np.random.default_rng(seed).permutation(len(counts))
    order = order[np.lexsort((-counts[order, 1], -counts[order, 0]))]
    rare_rows, other_rows = [0] * n_folds, [0] * n_folds
    fold_of = np.empty(len(counts), dtype=int)
    for group, (n_rare, n_other) in zip(order.tolist(), counts[order].tolist(), strict=True):
        filled = rare_rows if n_rare else other_rows
        fold_of[group] = fold = filled.index(min(filled))
        rare_rows[fold] += n_rare
        other_rows[fold] += n_other
    assigned = fold_of[groups]
    return [(np.flatnonzero(assigned != k), np.flatnonzero(assigned == k)) for k in range(n_folds)]


def _forward(y: np.ndarray, n_folds: int, groups: np.ndarray, time: np.ndarray) -> list[Fold]:
    """Cut time into periods with equal shares of the rarer class, and test all but the first.

    A group that occurs in the test period is left out of that fold's training rows.
    """
    rare = y == np.bincount(y, minlength=2).argmin()
    shares = np.arange(1, n_folds + 1) / (n_folds + 1)
    period = np.searchsorted(np.quantile(time[rare], shares, method="higher"), time, side="right")
    folds = []
    for k in range(1, n_folds + 1):
        test = period == k
        train = (period < k) & ~np.isin(groups, groups[test])
        folds.append((np.flatnonzero(train), np.flatnonzero(test)))
    return folds
