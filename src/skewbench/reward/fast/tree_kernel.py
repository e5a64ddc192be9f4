"""Grow scikit-learn's Gini tree from binned features, with its order of ties.

A node's histogram lists only its bins that hold rows: `ids[i]` is a bin, and `sums[i]` the weight
of its negatives and positives. The histograms of the nodes still to be split lie in one stack.
Indices are unsigned in the hot loops, which spares numba's test for negative ones.
"""

import numpy as np
from numpy import ndarray as Array
from numpy import uint64 as u

from skewbench.reward.fast.jit import kernel

# scikit-learn does not split between values as close as this.
TOO_CLOSE = np.float32(1e-7)


@kernel()
def encode(
    columns: Array, y: Array, weight: Array, low: Array, first_bin: Array
) -> tuple[Array, Array]:
    """The bin of each cell, and each class's weight in each bin."""
    width, n = columns.shape
    codes, totals = np.empty((n, width), np.uint32), np.zeros((2, len(low)))
    place = np.empty(256, np.uint64)
    for start in range(0, n, 256):  # Binary searches in step do not wait for one another.
        for feature in range(width):
            values = columns[feature, start : start + 256]
            place[:] = first_bin[feature]
            size = first_bin[feature + 1] - first_bin[feature]
            while size > 1:
                half = size // 2
                for i in range(len(values)):
                    place[i] += u(half) * u(low[place[i] + u(half)] <= values[i])
                size -= half
            for i in range(len(values)):
                codes[start + i, feature] = place[i]
                totals[y[start + i], place[i]] += weight[start + i]
    return codes, totals


@kernel()
def _count(rows: Array, codes: Array, y: Array, weight: Array, sign: float, dense: Array) -> None:
    for row in rows:
        counts, amount = dense[y[row]], sign * weight[row]
        for feature in range(codes.shape[1]):
            counts[codes[row, u(feature)]] += amount


@kernel()
def _partition(rows: Array, column: Array, limit: float, spare: Array) -> int:
    """Move the rows at or below `limit` to the front, in order, and count them."""
    left = right = u(0)
    for i in range(len(rows)):
        row = rows[i]
        rows[left] = spare[right] = row
        below = u(column[row] <= limit)
        left += below
        right += u(1) - below
    for i in range(right):
        rows[left + u(i)] = spare[i]
    return int(np.int64(left))


@kernel()
def _midpoint(rows: Array, n_left: int, column: Array) -> float:
    below, above = np.float32(-np.inf), np.float32(np.inf)
    for row in rows[:n_left]:
        if column[row] > below:
            below = column[row]
    for row in rows[n_left:]:
        if column[row] < above:
            above = column[row]
    return np.float64(below) / 2 + np.float64(above) / 2


@kernel()
def _scan(
    ids: Array,
    sums: Array,
    start: int,
    end: int,
    low: Array,
    high: Array,
    negative: float,
    positive: float,
    best: Array,
) -> int:
    """The last bin on the left of one feature's best split, or -1 if it does not beat `best`.

    `best` holds the impurity proxy, a bound that rules most splits out without a division, and
    the weights on the left.
    """
    found, total, bound = -1, negative + positive, best[1]
    left0 = left1 = 0.0
    for i in range(u(start), u(end - 1)):
        left0 += sums[i, 0]
        left1 += sums[i, 1]
        left, right1 = left0 + left1, positive - left1
        right = total - left
        if left1 * left1 * right + right1 * right1 * left < bound * left * right:
            continue
        if low[ids[i + u(1)]] <= high[ids[i]] + TOO_CLOSE:
            continue
        right0 = negative - left0
        # The same operations as scikit-learn's, so that near ties round the same way.
        gini_left = 1.0 - (left0 * left0 + left1 * left1) / (left * left)
        gini_right = 1.0 - (right0 * right0 + right1 * right1) / (right * right)
        proxy = -right * gini_right - left * gini_left
        if proxy > best[0]:
            found, bound = int(np.int64(ids[i])), positive + proxy / 2 - 1e-12 * total
            best[0], best[1], best[2], best[3] = proxy, bound, left0, left1
    return found


@kernel()
def _end_of(ids: Array, start: int, end: int, limit: int) -> int:
    """The first place in `ids[start:end]` whose bin is not below `limit`."""
    while start < end:
        middle = (start + end) // 2
        if ids[middle] < limit:
            start = middle + 1
        else:
            end = middle
    return start


@kernel()
def _divide(
    ids: Array, sums: Array, start: int, end: int, dense: Array, counted_left: bool
) -> tuple[int, int]:
    """Split a histogram, given one child's in `dense`, which is left all zero.

    The right child's takes the parent's place and the left child's follows the parent's end.
    Returns where each ends.
    """
    right, left = u(start), u(end)
    for i in range(u(start), u(end)):
        code = ids[i]
        a0, a1 = dense[0, code], dense[1, code]
        dense[0, code] = dense[1, code] = 0.0
        b0, b1 = sums[i, 0] - a0, sums[i, 1] - a1
        if not counted_left:
            a0, a1, b0, b1 = b0, b1, a0, a1
        ids[left], sums[left, 0], sums[left, 1] = code, a0, a1
        ids[right], sums[right, 0], sums[right, 1] = code, b0, b1
        left += u(a0 + a1 > 0)
        right += u(b0 + b1 > 0)
    return int(np.int64(right)), int(np.int64(left))


@kernel()
def _root(
    keep: Array, codes: Array, y: Array, weight: Array, totals: Array, max_depth: int
) -> tuple[Array, Array, Array, Array, Array, int]:
    """The kept rows, room to partition them, and the stack with their histogram."""
    n, bins = len(keep), totals.shape[1]
    rows, dropped = np.empty(n, np.uint32), np.empty(n, np.uint32)
    kept = u(0)
    for row in range(n):
        rows[kept] = dropped[u(row) - kept] = row
        kept += u(keep[row])
    m = np.int64(kept)
    if 2 * m > n:
        dense = totals.copy()
        _count(dropped[: n - m], codes, y, weight, -1.0, dense)
    else:
        dense = np.zeros((2, bins))
        _count(rows[:m], codes, y, weight, 1.0, dense)
    room = min((max_depth + 1) * bins, m * codes.shape[1] + bins) + 1
    ids, sums, end = np.empty(room, np.uint32), np.empty((room, 2)), u(0)
    for code in range(bins):
        ids[end], sums[end, 0], sums[end, 1] = code, dense[0, code], dense[1, code]
        end += u(dense[0, code] + dense[1, code] > 0)
        dense[0, code] = dense[1, code] = 0.0
    return rows[:m], dropped, dense, ids, sums, int(np.int64(end))


@kernel()
def _best_split(
    ids: Array,
    sums: Array,
    bins: tuple[Array, Array, Array],
    negative: float,
    positive: float,
    draw: Array,
    known: int,
    state: int,
    best: Array,
) -> tuple[int, int, int, int]:
    """Try the features in the order in which scikit-learn's splitter draws them.

    `draw[0]` is the running permutation of the features and `draw[1]` lists those found constant,
    `known` of them in the node's ancestors. Returns the feature, its bin, the new count of
    constant features and the generator's new state.
    """
    low, high, first_bin = bins
    order, constants = draw[0], draw[1]
    undrawn, drawn, found = len(order), 0, 0
    best[0], best[1] = -np.inf, 0.0
    best_feature = best_bin = -1
    while undrawn > known + found:
        state = state or 1
        state ^= (state << 13) & 0xFFFFFFFF
        state ^= state >> 17
        state ^= (state << 5) & 0xFFFFFFFF
        j = drawn + (state & 0x7FFFFFFF) % (undrawn - found - drawn)
        if j < known:
            order[drawn], order[j] = order[j], order[drawn]
            drawn += 1
            continue
        j += found
        feature = order[j]
        start = _end_of(ids, np.int64(0), len(ids), first_bin[feature])
        end = _end_of(ids, start, len(ids), first_bin[feature + 1])
        if high[ids[end - 1]] <= low[ids[start]] + TOO_CLOSE:
            order[j], order[known + found] = order[known + found], feature
            found += 1
            continue
        undrawn -= 1
        order[j], order[undrawn] = order[undrawn], feature
        code = _scan(ids, sums, start, end, low, high, negative, positive, best)
        if code >= 0:
            best_feature, best_bin = feature, code
    for j in range(known):
        order[j] = constants[j]
    for j in range(known, known + found):
        constants[j] = order[j]
    return best_feature, best_bin, known + found, state


@kernel()
def grow(
    keep: Array,
    columns: Array,
    codes: Array,
    y: Array,
    weight: Array,
    low: Array,
    high: Array,
    first_bin: Array,
    totals: Array,
    max_depth: int,
    min_split: int,
    state: int,
    eval_columns: Array,
    y_eval: Array,
) -> tuple[Array, Array, Array]:
    """Fit on the kept rows, depth first, and pass the evaluation rows down at the same time.

    Returns each leaf's probability, positive and negative evaluation rows; those rows, leaf by
    leaf; and each node's feature (-1 for a leaf) and threshold, parents first, from the left.
    """
    rows, spare, dense, ids, sums, top = _root(keep, codes, y, weight, totals, max_depth)
    order = np.empty(len(y_eval), np.uint32)
    for i in range(len(order)):
        order[i] = i
    if len(order) > len(spare):
        spare = np.empty(len(order), np.uint32)
    draw = np.empty((2, len(columns)), np.int64)
    for i in range(len(columns)):
        draw[0, i] = i
    negative = positive = 0.0
    for i in range(_end_of(ids, np.int64(0), top, first_bin[1])):
        negative += sums[i, 0]
        positive += sums[i, 1]
    leaves, best = np.empty((min(len(rows), 1 << min(max_depth, 40)), 3)), np.empty(4)
    nodes = np.full((2 * len(leaves), 2), -1.0)
    n_leaves = n_nodes = 0

    # A node: its spans of `rows`, `order` and the histograms; depth; constant features; weights.
    stack = [(0, len(rows), 0, len(order), 0, top, 0, 0, negative, positive)]
    while stack:
        r0, r1, e0, e1, h0, h1, depth, known, negative, positive = stack.pop()
        feature = code = -1
        n_nodes += 1
        if depth < max_depth and r1 - r0 >= min_split and negative > 0 and positive > 0:
            bins = (low, high, first_bin)
            feature, code, known, state = _best_split(
                ids[h0:h1], sums[h0:h1], bins, negative, positive, draw, known, state, best
            )
        if feature < 0:
            value, hits = positive / (negative + positive), 0
            for row in order[e0:e1]:
                hits += y_eval[row]
            leaves[n_leaves, 0], leaves[n_leaves, 1] = value, hits
            leaves[n_leaves, 2] = e1 - e0 - hits
            n_leaves += 1
            continue
        r = r0 + _partition(rows[r0:r1], columns[feature], np.float64(high[code]), spare)
        threshold = _midpoint(rows[r0:r1], r - r0, columns[feature])
        nodes[n_nodes - 1, 0], nodes[n_nodes - 1, 1] = feature, threshold
        e = e0 + _partition(order[e0:e1], eval_columns[feature], threshold, spare)
        right_end = left_end = h0
        if depth + 1 < max_depth:
            left_smaller = r - r0 < r1 - r
            _count(rows[r0:r] if left_smaller else rows[r:r1], codes, y, weight, 1.0, dense)
            right_end, end = _divide(ids, sums, h0, h1, dense, left_smaller)
            left_end = right_end + end - h1
            for i in range(end - h1):  # Close the gap between the two.
                to, source = u(right_end + i), u(h1 + i)
                ids[to], sums[to, 0], sums[to, 1] = ids[source], sums[source, 0], sums[source, 1]
        right0, right1 = negative - best[2], positive - best[3]
        stack.append((r, r1, e, e1, h0, right_end, depth + 1, known, right0, right1))
        stack.append((r0, r, e0, e, right_end, left_end, depth + 1, known, best[2], best[3]))
    return leaves[:n_leaves], order, nodes[:n_nodes]


@kernel()
def spread(leaves: Array, order: Array) -> Array:
    """Give each evaluation row its leaf's probability."""
    scores, start = np.empty(len(order)), 0
    for leaf in range(len(leaves)):
        end = start + int(leaves[leaf, 1] + leaves[leaf, 2])
        for row in order[start:end]:
            scores[row] = leaves[leaf, 0]
        start = end
    return scores
