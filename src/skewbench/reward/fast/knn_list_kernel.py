"""Count the positives among each row's k nearest kept rows, from lists of all its neighbours."""

import numpy as np
from numpy import ndarray as Array
from numpy import uint64 as u

from skewbench.reward.fast.jit import kernel


@kernel()
def vote_by_list(keep: Array, y: Array, lists: Array, tied: Array, k: int) -> Array:
    """The share of positives, or -1 where a tie or the end of a list leaves it in doubt."""
    n, depth = lists.shape
    # One addition counts both the kept rows, in the high half, and the positives among them.
    worth = np.empty(len(keep), np.int64)
    for row in range(len(keep)):
        worth[row] = keep[row] * ((1 << 32) + y[row])
    scores = np.empty(n)
    for row in range(n):
        near, same = lists[row], tied[row]
        total = end = 0
        while total < k << 32 and end < depth:
            total += worth[near[u(end)]]
            end += 1
        scores[row] = (total & 0xFFFFFFFF) / k
        if total < k << 32:
            scores[row] = -1
        elif same[end - 1]:
            first, last = end - 1, end - 1
            while first > 0 and same[first - 1]:
                first -= 1
            while last < depth and same[last]:
                last += 1
            group = beyond = 0
            for place in range(first, min(last + 1, depth)):
                group += worth[near[place]]
                beyond += keep[near[place]] and place >= end
            if last == depth or (beyond > 0 and 0 < group & 0xFFFFFFFF < group >> 32):
                scores[row] = -1
    return scores
