"""Tests and intervals over independent units: families of data sets, or one task's folds."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from skewbench.evaluate.intervals import corrected_interval

ALPHA = 0.05
# The smallest two-sided p of Wilcoxon's test on n units is 2^(1-n).
FEWEST_UNITS = 6
DIGITS = 9  # scores that agree to this many decimals are tied
_COLUMNS = ("units", "wins", "ties", "losses", "p", "side")


def friedman(scores: np.ndarray) -> float:
    """Friedman's p in Iman and Davenport's form, for units × at least three methods."""
    units, methods = scores.shape
    if (scores == scores[:, :1]).all():
        return 1.0
    chi2 = stats.friedmanchisquare(*scores.T).statistic
    rest = units * (methods - 1) - chi2
    if rest < 1e-9:  # every unit ranks the methods alike
        return 0.0
    return float(stats.f.sf((units - 1) * chi2 / rest, methods - 1, (methods - 1) * (units - 1)))


def wilcoxon(differences: np.ndarray) -> tuple[float, int]:
    """The signed-rank test's two-sided p, and the side that it leans to: 1, -1 or 0.

    Zeros are dropped first, which lets SciPy use the exact distribution.
    """
    rounded = np.round(differences, DIGITS)
    nonzero = rounded[rounded != 0]
    if len(nonzero) == 0:
        return 1.0, 0
    side = np.sign(np.sign(nonzero) @ stats.rankdata(np.abs(nonzero)))
    return float(stats.wilcoxon(nonzero).pvalue), int(side)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down adjustment. The tests hold it to statsmodels' `multipletests`.

    >>> holm(np.array([0.04, 0.01, 0.03]))
    array([0.06, 0.03, 0.06])
    """
    order = np.argsort(p_values)
    steps = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(steps, 1)[np.argsort(order)]


class Difference(NamedTuple):
    mean: float
    low: float
    high: float

    @property
    def side(self) -> int:
        """1 or -1 if the interval excludes zero, else 0."""
        return int(self.low > 0) - int(self.high < 0)


def over_families(values: pd.DataFrame, typical: str = "mean") -> pd.DataFrame:
    """The `mean` of each column of families × entrants, and its 95% interval, `low` to `high`.

    The interval is Student's, but no entrant's variance counts as less than the `typical` one.
    Scores are skewed: a few data sets often miss an entrant's rare bad case, and its own spread is
    then far too small. benchmarks/coverage.py measures both. Too few families give no interval.
    """
    families = values.count()
    variances = values.var().where(families >= FEWEST_UNITS)
    variances = variances.clip(lower=variances.dropna().agg(typical))
    half = stats.t.ppf(1 - ALPHA / 2, families - 1) * np.sqrt(variances / families)
    means = values.mean()
    return pd.DataFrame({"mean": means, "low": means - half, "high": means + half})


def over_folds(ours: pd.DataFrame, theirs: pd.DataFrame, column: str) -> Difference:
    """The paired difference between two cells' rows of results.csv."""
    paired = ours.set_index("run")[column] - theirs.set_index("run")[column]
    differences = paired.dropna().to_numpy()
    ends = corrected_interval(differences, ours.n_scored.sum() / ours.n_train.sum())
    return Difference(float(differences.mean()), *ends)


def compare(differences: Mapping[Any, pd.Series]) -> pd.DataFrame:
    """A row for each comparison that has any units, with Holm's correction over just these.

    `verdict` is 1 or -1 where `p_holm` is significant, and 0 elsewhere.
    """
    met = {key: values for key, values in differences.items() if len(values)}
    tests = [_test(values.to_numpy()) for values in met.values()]
    table = pd.DataFrame(tests, pd.Index(list(met)), list(_COLUMNS))
    # The mean variance would let one ruinous remedy blur the intervals of all.
    gains = over_families(pd.DataFrame(dict(enumerate(met.values()))), "median")
    table[["difference", "ci_low", "ci_high"]] = gains.to_numpy()
    table["p_holm"] = holm(table.p.to_numpy(float))
    table["verdict"] = table.pop("side").where(table.p_holm < ALPHA, 0)
    return table


def _test(values: np.ndarray) -> tuple[float, ...]:
    record = (int(np.sum(np.sign(values) == sign)) for sign in (1, 0, -1))
    return len(values), *record, *wilcoxon(values)
