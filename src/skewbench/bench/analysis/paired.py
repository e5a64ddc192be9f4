"""One method against others: over families, or over the folds of one task."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skewbench.bench.analysis.significance import ALPHA, holm, wilcoxon
from skewbench.evaluate.intervals import corrected_interval

_COLUMNS = ("units", "difference", "ci_low", "ci_high", "wins", "ties", "losses", "p", "side")


class Difference(NamedTuple):
    mean: float
    low: float
    high: float

    @property
    def side(self) -> int:
        """1 or -1 if the interval excludes zero, else 0."""
        return int(self.low > 0) - int(self.high < 0)


def mean_interval(values: np.ndarray, test_over_train: float = 0) -> Difference:
    """Student's 95% interval; for folds, give their test rows over their training rows."""
    if len(values) < 2:
        return Difference(float(values[0]), np.nan, np.nan)
    return Difference(float(np.mean(values)), *corrected_interval(values, test_over_train))


def over_folds(ours: pd.DataFrame, theirs: pd.DataFrame, column: str) -> Difference:
    """The paired difference between two cells' rows of results.csv."""
    differences = ours.set_index("run")[column] - theirs.set_index("run")[column]
    return mean_interval(differences.dropna().to_numpy(), ours.n_scored.sum() / ours.n_train.sum())


def compare(differences: Mapping[Any, pd.Series]) -> pd.DataFrame:
    """A row for each comparison that has any units, with Holm's correction over just these.

    `verdict` is 1 or -1 where `p_holm` is significant, and 0 elsewhere.
    """
    rows = {key: _one(values.to_numpy()) for key, values in differences.items() if len(values)}
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows)), list(_COLUMNS))
    table["p_holm"] = holm(table.p.to_numpy(float))
    table["verdict"] = table.pop("side").where(table.p_holm < ALPHA, 0)
    return table


def _one(values: np.ndarray) -> tuple[float, ...]:
    record = (int(np.sum(np.sign(values) == sign)) for sign in (1, 0, -1))
    return len(values), *mean_interval(values), *record, *wilcoxon(values)
