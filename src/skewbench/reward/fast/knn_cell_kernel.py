"""Count the positives among each row's k nearest kept rows, by two k-d trees in three dimensions.

The positive of rank r, from 0, is among the k nearest if it is nearer than the negative of rank
k - 1 - r. A share of positives needs every rank; a predicted label needs only the middle one.
Distances are squared. A box is three lower and three upper bounds.
"""

import numpy as np
from numpy import ndarray as Array
from numpy import uint64 as u

from skewbench.reward.fast.jit import kernel
from skewbench.reward.fast.simd import LANE, if_less, largest, load, maximum, minimum, splat, store

PARTS = (0, 0)
LANES = LANE * len(PARTS)
# The most evaluation rows in a cell, which is a leaf of their tree.
CELL = 2 * LANES

Box = tuple[float, ...]
Tree = tuple[Array, Array, Array, Array]
# The training tree's points, spans and boxes; by class, the kept places and their running count.
Kept = tuple[Array, Array, Array, Array, Array]


@kernel()
def _larger(a: float, b: float) -> float:
    return a if a > b else b


@kernel()
def _box(boxes: Array, node: int) -> Box:
    i = u(node)
    return boxes[i, 0], boxes[i, 1], boxes[i, 2], boxes[i, 3], boxes[i, 4], boxes[i, 5]


@kernel()
def _point(points: Array, i: int) -> Box:
    p, q, r = points[0, i], points[1, i], points[2, i]
    return p, q, r, p, q, r


@kernel()
def _nearest(a: Box, b: Box) -> float:
    p = _larger(_larger(a[0] - b[3], b[0] - a[3]), 0.0)
    q = _larger(_larger(a[1] - b[4], b[1] - a[4]), 0.0)
    r = _larger(_larger(a[2] - b[5], b[2] - a[5]), 0.0)
    return p * p + q * q + r * r


@kernel()
def _farthest(a: Box, b: Box) -> float:
    p, q = _larger(a[3] - b[0], b[3] - a[0]), _larger(a[4] - b[1], b[4] - a[1])
    r = _larger(a[5] - b[2], b[5] - a[2])
    return p * p + q * q + r * r


@kernel()
def _places(spans: Array, before: Array, node: int, label: int) -> tuple[int, int]:
    """Where a node's kept rows of one class lie in that class's list."""
    first, last = before[u(label), spans[u(node), 0]], before[u(label), spans[u(node), 1]]
    return int(np.int64(first)), int(np.int64(last))


@kernel()
def _all_lose(train: Kept, box: Box, k: int, rank: int, slack: float, spare: Array) -> bool:
    """A quick proof, where there is one, that the positive of a rank loses all over a box."""
    points, spans, boxes, kept, before = train
    need, node = k - rank, 0
    p, q, r = (box[0] + box[3]) / 2, (box[1] + box[4]) / 2, (box[2] + box[5]) / 2
    centre = (p, q, r, p, q, r)
    while 2 * node + 1 < len(spans):
        child = 2 * node + 1
        child += _nearest(_box(boxes, child), centre) > _nearest(_box(boxes, child + 1), centre)
        first, last = _places(spans, before, child, 0)
        if last - first < 2 * need:
            break
        node = child
    first, last = _places(spans, before, node, 0)
    for j in range(need):
        spare[j] = np.inf
    for place in range(first, min(last, first + 8 * need)):
        new = _farthest(_point(points, kept[0, u(place)]), box)
        for j in range(need):
            held = spare[j]
            spare[j], new = (held if held < new else new), _larger(new, held)
    reach, inside, node = spare[need - 1] * slack, 0, 0
    while True:  # Depth first, without a stack.
        first, last = _places(spans, before, node, 1)
        if last > first and _nearest(_box(boxes, node), box) <= reach:
            if last - first > 8 and 2 * node + 1 < len(spans):
                node = 2 * node + 1
                continue
            for place in range(first, last):
                inside += _nearest(_point(points, kept[1, u(place)]), box) <= reach
            if inside > rank:
                return False
        node = _skip(node)
        if node == 0:
            return True


@kernel()
def _skip(node: int) -> int:
    """The node that follows this one's subtree, depth first, or 0 at the end."""
    while node > 0 and node & 1 == 0:
        node = (node - 1) >> 1
    return node + (node > 0)


@kernel()
def _insert(best: Array, at: int, depth: int, here: Array, point: Box) -> None:
    """Sort a point's distance from each row of the cell into that row's list."""
    for lane in range(0, CELL, LANES):
        new = splat(0.0, PARTS)
        for axis in range(3):
            gap = load(here, axis * CELL + lane, PARTS) - point[axis]
            new += gap * gap
        for place in range(at + lane, at + depth * CELL, CELL):
            held = load(best, place, PARTS)
            store(best, place, minimum(held, new))
            new = maximum(held, new)


@kernel()
def _search(
    train: Kept, box: Box, here: Array, slack: float, best: Array, nodes: Array, gaps: Array
) -> None:
    """Fill `best`, [class, rank, row of the cell], as far as it can change a vote."""
    points, spans, boxes, kept, before = train
    depth = best.shape[1]
    for place in range(0, best.size, LANES):
        store(best, place, splat(np.inf, PARTS))
    reach, top = np.inf, 1
    nodes[0], gaps[0] = 0, 0.0
    while top > 0:
        top -= 1
        node = nodes[u(top)]
        if gaps[u(top)] > reach:
            continue
        negatives, positives = _places(spans, before, node, 0), _places(spans, before, node, 1)
        count = negatives[1] - negatives[0] + positives[1] - positives[0]
        if count > 8 and 2 * node + 1 < len(spans):
            left = 2 * node + 1
            left_gap = _nearest(_box(boxes, left), box)
            right_gap = _nearest(_box(boxes, left + 1), box)
            later = left_gap > right_gap
            one, other = u(top + 1 - later), u(top + later)  # The nearer goes on top.
            nodes[one], gaps[one] = left, left_gap
            nodes[other], gaps[other] = left + 1, right_gap
            top += 2
            continue
        for label in range(2):
            first, last = positives if label else negatives
            for place in range(first, last):
                point = _point(points, kept[label, u(place)])
                if _nearest(point, box) <= reach:
                    _insert(best, label * depth * CELL, depth, here, point)
        widest = splat(0.0, PARTS)
        for lane in range(0, CELL, LANES):
            a = load(best, (depth - 1) * CELL + lane, PARTS)
            b = load(best, (2 * depth - 1) * CELL + lane, PARTS)
            widest = maximum(minimum(a, b), widest)
        reach = largest(widest) * slack


@kernel()
def vote_by_cell(
    keep: Array, y: Array, tree: Tree, queries: Tree, k: int, low: int, high: int, tie: float
) -> Array:
    """The share of the ranks from `low` up to `high` that win, or -1 where a tie decides.

    `y` is in the training tree's order. A cell's rows advance together, as the lanes of vectors.
    """
    points, order, spans, boxes = tree
    query_points, query_order, query_spans, query_boxes = queries
    n = len(keep)
    kept, before = np.empty((2, n), np.uint32), np.empty((2, n + 1), np.uint32)
    negatives = positives = u(0)
    for i in range(n):
        kept[0, negatives] = kept[1, positives] = i
        before[0, i], before[1, i] = negatives, positives
        negatives += u(keep[order[i]] & (y[i] == 0))
        positives += u(keep[order[i]] & (y[i] == 1))
    before[0, n], before[1, n] = negatives, positives
    train = (points, spans, boxes, kept, before)

    depth, first_cell = max(high, k - low), len(query_spans) // 2
    scores, votes = np.zeros(len(query_order)), np.empty(CELL)
    best, here = np.empty((2, depth, CELL)), np.empty((3, CELL))
    nodes, spare = np.empty(64, np.int64), np.empty(max(64, k))
    zero, slack = splat(0.0, PARTS), 1 + tie
    node = 0
    while True:
        box = _box(query_boxes, node)
        if not _all_lose(train, box, k, low, 1 + 2 * tie, spare):
            if node < first_cell:
                node = 2 * node + 1
                continue
            start, end = np.int64(query_spans[node, 0]), np.int64(query_spans[node, 1])
            for axis in range(3):
                for lane in range(CELL):
                    here[axis, lane] = query_points[axis, u(min(start + lane, end - 1))]
            _search(train, box, here, 1 + 2 * tie, best, nodes, spare)
            for lane in range(0, CELL, LANES):
                total = zero
                for rank in range(low, high):
                    positive = load(best, (depth + rank) * CELL + lane, PARTS)
                    negative = load(best, (k - 1 - rank) * CELL + lane, PARTS)
                    lost = if_less(negative * slack, positive, 0.0, -np.inf)
                    total += if_less(positive * slack, negative, 1.0, lost)
                store(votes, lane, total)
            for lane in range(end - start):
                scores[query_order[u(start + lane)]] = _larger(votes[lane] / (high - low), -1.0)
        node = _skip(node)
        if node == 0:
            return scores
