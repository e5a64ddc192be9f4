"""A threshold that reaches a wanted recall on new rows, with 95% confidence.

It is an order statistic of the stored model's own scores of positives. Their rows are held back
from all else, so neither a refit nor the choice among pairs can bend it. That is exact for
independent rows that are drawn as new ones will be (Wilks, 1941).
"""

import math

import numpy as np
from pydantic import BaseModel

from skewbench.advice.clusters import sampling_units
from skewbench.advice.counts import Counts
from skewbench.advice.ranges import effective_count
from skewbench.data.dataset import Dataset
from skewbench.errors import SkewbenchError
from skewbench.metrics import RECALL_RISK, Curve, allowed_misses
from skewbench.seeds import derive_seed
from skewbench.splits import make_folds


class Guarantee(BaseModel):
    """`counts` are the stored rule's on the held-back rows.

    Their positives say at least as much as so many `independent` ones.
    """

    recall: float
    counts: Counts
    independent: int


def hold_back(table: Dataset, recall: float, seed: int) -> tuple[Dataset, Dataset]:
    """The rows to learn from, and those that set the threshold.

    These have a third of the positives or, if that is too few, half. With a time they are the last.
    """
    needed = math.ceil(math.log(RECALL_RISK) / math.log(recall))
    units = sampling_units(table) if table.time is None else table.groups
    seed = derive_seed(seed, "held back")
    for parts in (3, 2):
        folds = parts if table.time is None else parts - 1  # the first period is no fold
        rest, held = make_folds(table.y, folds, seed, units, table.time, table.label_delay)[-1]
        held_back = table.take(held)
        if independent_positives(held_back) >= needed:
            return table.take(rest), held_back
    raise _too_few(table, held_back, recall, needed)


def independent_positives(rows: Dataset) -> int:
    """As if related positives were always caught or missed together."""
    units = sampling_units(rows)
    sizes = rows.y if units is None else np.bincount(units, rows.y)
    return math.floor(effective_count(sizes.astype(float)) + 1e-9)


def guaranteed_threshold(
    recall: float, held_back: Dataset, scores: np.ndarray
) -> tuple[float, Guarantee]:
    """The highest threshold that misses no more of the held-back positives than is safe."""
    positives = int(held_back.y.sum())
    independent = independent_positives(held_back)
    misses = allowed_misses(independent, recall) * positives // independent
    curve = Curve.of(held_back.y, scores)
    threshold = float(curve.cuts[np.searchsorted(curve.tp, positives - misses) + 1])
    counts = Counts.of(held_back.y, scores > threshold)
    return threshold, Guarantee(recall=recall, counts=counts, independent=independent)


def _too_few(table: Dataset, half: Dataset, recall: float, needed: int) -> SkewbenchError:
    positives = int(table.y.sum())
    independent = independent_positives(half)
    wanted = math.ceil(2 * needed * half.y.sum() / independent)
    more = f"{max(wanted - positives, 1):,} more"
    related = ""
    if independent < half.y.sum():
        more = f"about {more}"
        related = f" Related ones count for less: {half.y.sum():,} of these as {independent:,}."
    possible = math.floor(1000 * RECALL_RISK ** (1 / independent)) / 10
    return SkewbenchError(
        f"A recall of {100 * recall:g}% with 95% confidence needs {more} than the table's "
        f"{positives:,} positives: {needed:,} to set the threshold on, and as many to learn from."
        f"{related} Collect them, or ask for at most {possible:g}%."
    )
