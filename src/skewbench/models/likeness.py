"""Rows that are more alike than chance would make them. No label has a part in this.

A table is a float matrix here, with codes for categories and NaN for a gap.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

FIXED = 0.8  # agreement beyond chance, from which a column counts as fixed within groups
FEWEST_FIXED = 3  # two columns that go together are a category and its description
_EXCESS = 50  # times as many equal pairs of rows as independent columns would give
_FEWEST_PAIRS = 20
_MOST_COLUMNS = 40
_NEARLY_CONSTANT = 0.9  # the chance that two rows agree
_MEASURED_VALUES = 20  # with more distinct values, a column is a measurement
_FEWEST_MEASURES, _MOST_MEASURES = 4, 12
_PROBES = 200
_FAR_NEIGHBOUR = 50
_NEAR = 0.15  # of the distance to the far neighbour
_GAP = 2.5  # other rows are so many times as far as a row's near copies
_SOME_ROWS = 0.3


def codes(values: Any) -> np.ndarray:
    """Whole numbers from 0 that are equal where the values are. Gaps are equal to each other."""
    return pd.factorize(values, use_na_sentinel=False)[0]


def joint_codes(X: np.ndarray) -> np.ndarray:
    """Equal for equal rows."""
    return codes(
        sum(codes(column) * factor for column, factor in zip(X.T, _factors(X), strict=True))
    )


def lie_together(groups: np.ndarray) -> bool:
    """Whether most of each group's rows follow one another."""
    repeats = len(groups) - np.count_nonzero(np.bincount(groups))
    return bool(np.count_nonzero(groups[1:] == groups[:-1]) > FIXED * repeats)


def resemble(X: np.ndarray, is_coded: np.ndarray, groups: np.ndarray) -> bool:
    """Whether several columns hardly vary within the groups. The rows must be in random order."""
    first, second = _pairs(groups)
    if len(first) < _FEWEST_PAIRS:
        return False
    ranks = _ranks(X)

    def distance(one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return np.where(is_coded, one != other, np.abs(one - other)).mean(axis=0)

    within = distance(ranks[first], ranks[second])
    overall = distance(ranks[1:], ranks[:-1])
    steady = (within < (1 - FIXED) * overall) & (overall > 1 - _NEARLY_CONSTANT)
    return bool(steady.sum() >= FEWEST_FIXED)


def profiles(X: np.ndarray) -> list[list[int]]:
    """Sets of columns whose values recur together, the least likely by chance first.

    All columns together make copies. The rows must be in random order.
    """
    if X.shape[1] < FEWEST_FIXED:
        return []
    table = np.column_stack([codes(column) for column in X.T]).astype(np.int32)
    chance = np.array([_chance_of_equal(column) for column in table.T])
    excess = {}
    for columns in (*_whole_rows(table), *_grown_profiles(table, chance)):
        groups = joint_codes(table[:, columns])
        if len(columns) >= FEWEST_FIXED and len(groups) - groups.max() > _FEWEST_PAIRS:
            excess[tuple(columns)] = (
                np.log(_chance_of_equal(groups)) - np.log(chance[columns]).sum()
            )
    unlikely = [columns for columns in excess if excess[columns] > np.log(_EXCESS)]
    return [list(columns) for columns in sorted(unlikely, key=lambda c: -excess[c])]


def near_copies(X: np.ndarray, sample: np.ndarray) -> np.ndarray | None:
    """Groups of rows whose numbers all but agree, if the `sample` of the rows shows many such."""
    some = X[sample]
    distinct = np.array([len(pd.unique(column)) for column in some.T])
    columns = np.argsort(-distinct, kind="stable")[:_MOST_MEASURES]
    columns = columns[distinct[columns] > _MEASURED_VALUES]
    if len(columns) < _FEWEST_MEASURES or len(sample) <= 2 * _FAR_NEIGHBOUR:
        return None
    points = _ranks(some[:, columns])
    distances = np.partition(cdist(points[:_PROBES], points), _FAR_NEIGHBOUR)
    distances = np.sort(distances[:, : _FAR_NEIGHBOUR + 1])
    distances = distances[:, 1:]  # the very nearest is the row itself
    inner, outer = distances[:, :-1], distances[:, 1:]
    at_gap = (inner > 0) & (outer > _GAP * inner) & (distances[:, :1] < _NEAR * distances[:, -1:])
    if at_gap.any(axis=1).mean() < _SOME_ROWS:
        return None
    radius = np.median(np.sqrt(inner * outer)[at_gap])
    return _within(_ranks(X[:, columns]), radius)


def _within(points: np.ndarray, radius: float) -> np.ndarray:
    """Link each point to its few nearest neighbours inside the radius."""
    points, places = np.unique(points, axis=0, return_inverse=True)
    neighbours = KDTree(points).query(points, k=6, distance_upper_bound=radius)[1]
    rows, ranks = np.nonzero(neighbours < len(points))
    links = coo_array((np.ones(len(rows)), (rows, neighbours[rows, ranks])), (len(points),) * 2)
    return connected_components(links, directed=False)[1][places]


def _whole_rows(table: np.ndarray) -> Iterator[list[int]]:
    """All columns, and all but the one that alone tells most rows apart."""
    columns = list(range(table.shape[1]))
    yield columns
    factors = _factors(table)
    hashes = table @ factors
    varied = np.argsort(-table.max(axis=0), kind="stable")[:_MOST_COLUMNS]
    distinct = {c: len(pd.unique(hashes - table[:, c] * factors[c])) for c in varied.tolist()}
    odd = min(distinct, key=distinct.__getitem__)
    if distinct[odd] < FIXED * len(pd.unique(hashes)):
        yield [column for column in columns if column != odd]


def _grown_profiles(table: np.ndarray, chance: np.ndarray) -> Iterator[list[int]]:
    usable = np.argsort(chance, kind="stable")[:_MOST_COLUMNS]
    usable = usable[chance[usable] < _NEARLY_CONSTANT]
    table, chance = table[:, usable], chance[usable]
    taken: set[int] = set()
    for start in range(len(usable)):
        if start not in taken:
            profile = _grow(table, chance, start)
            taken.update(profile)
            yield sorted(usable[profile].tolist())


def _grow(table: np.ndarray, chance: np.ndarray, start: int) -> list[int]:
    """Add the column on which rows that agree so far agree most, until the rest are fixed."""
    profile = [start]
    groups = table[:, start].astype(np.int64)
    while len((pairs := _pairs(groups))[0]) >= _FEWEST_PAIRS:
        equal = (table[pairs[0]] == table[pairs[1]]).mean(axis=0)
        agreement = (equal - chance) / (1 - chance)  # Cohen's kappa
        error = np.sqrt((chance + 1 / len(pairs[0])) / (1 - chance) / len(pairs[0]))
        agreement[agreement < 4 * error] = 0
        agreement[profile] = 0
        fixed = np.flatnonzero(agreement >= FIXED).tolist()
        if fixed and len(profile) + len(fixed) >= FEWEST_FIXED:
            return profile + fixed
        if not agreement.any():
            break
        profile.append(int(agreement.argmax()))
        groups = codes(groups * len(table) + table[:, profile[-1]])
    return profile


def _factors(X: np.ndarray) -> np.ndarray:
    """A row's hash is the sum of its codes times these, so one column can be taken out of it."""
    return np.asarray(np.random.default_rng(0).integers(2**62, size=X.shape[1]))


def _pairs(groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row with the next of its group, so that a large group weighs no more than its rows."""
    order = np.argsort(groups, kind="stable")
    same = groups[order[1:]] == groups[order[:-1]]
    return order[:-1][same], order[1:][same]


def _chance_of_equal(groups: np.ndarray) -> float:
    """For two different rows; never quite 0."""
    sizes = np.bincount(groups)
    return max(int(sizes @ (sizes - 1)), 1) / (len(groups) * (len(groups) - 1))


def _ranks(X: np.ndarray) -> np.ndarray:
    """From 0 to 1, with gaps at 0."""
    return pd.DataFrame(X).rank(pct=True).fillna(0).to_numpy()
