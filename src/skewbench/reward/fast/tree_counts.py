"""Count the rows in each leaf of a shallow tree, 64 rows at a step.

A set of rows is a string of bits. Each feature keeps its rows in order, and the sets of the lowest
sixteenth, two sixteenths and so on, from which the rows at or below any threshold are soon made.
"""

import numpy as np
from numpy import ndarray as Array
from numpy import uint64 as u

from skewbench.reward.fast.jit import kernel
from skewbench.reward.fast.memo import Arrays, remembered

PARTS = 16


@remembered
def index(columns: Array, y: Array) -> Arrays:
    """Each feature's order of rows, the sets of its lowest parts, and the set of positives."""
    order = np.array([column.argsort() for column in columns], np.uint32)
    lowest = np.zeros((len(columns), PARTS + 1, -(-len(y) // 64)), np.uint64)
    for rows, sets in zip(order, lowest, strict=True):
        for part in range(PARTS):
            _flip(sets[part + 1], rows[len(y) * part // PARTS : len(y) * (part + 1) // PARTS])
    positives = np.zeros(lowest.shape[2], np.uint64)
    _flip(positives, np.flatnonzero(y).astype(np.uint32))
    return order, np.bitwise_or.accumulate(lowest, axis=1), positives


@kernel()
def _flip(bits: Array, rows: Array) -> None:
    for row in rows:
        bits[u(row) >> u(6)] ^= u(1) << (u(row) & u(63))


@kernel(inline="always")
def _ones(word: np.uint64) -> int:
    """The compiler knows this for a count of bits, and uses the processor's own."""
    count = 0
    while word:
        word &= word - u(1)
        count += 1
    return count


@kernel()
def _at_or_below(column: Array, order: Array, lowest: Array, threshold: float) -> Array:
    count, end = 0, len(order)
    while count < end:
        middle = (count + end) // 2
        if column[order[middle]] <= threshold:
            count = middle + 1
        else:
            end = middle
    part = (2 * count * PARTS + len(order)) // (2 * len(order))
    nearest, bits = len(order) * part // PARTS, lowest[part].copy()
    _flip(bits, order[min(count, nearest) : max(count, nearest)])
    return bits


@kernel()
def count(
    nodes: Array, columns: Array, order: Array, lowest: Array, positives: Array, leaves: Array
) -> None:
    """Fill in each leaf's positive and negative rows. `nodes` and `leaves` are as from `grow`."""
    stack, leaf = [lowest[0, PARTS].copy()], 0
    for node in nodes:
        rows, feature = stack.pop(), int(node[0])
        if feature < 0:
            size = hits = 0
            for i in range(len(rows)):
                size += _ones(rows[i])
                hits += _ones(rows[i] & positives[i])
            leaves[leaf, 1], leaves[leaf, 2] = hits, size - hits
            leaf += 1
            continue
        left = _at_or_below(columns[feature], order[feature], lowest[feature], node[1])
        for i in range(len(rows)):
            left[i] &= rows[i]
            rows[i] ^= left[i]
        stack.append(rows)
        stack.append(left)
