"""Fit the members on the folds and weigh them, with derived columns if those help."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed

from skewbench.classifiers.rare.blend import blend, chances_of, summed_loss
from skewbench.classifiers.rare.derive import least_gain, with_promising_columns
from skewbench.classifiers.rare.folds import Folds
from skewbench.classifiers.rare.linear import LinearMember
from skewbench.classifiers.rare.trees import BinnedFolds, TreesMember
from skewbench.models.portable import Sum, WithRates


class Members:
    """Making them fits them on the folds. `advance` is called after each member's work.

    Attributes
    ----------
    odds : ndarray
        The blend's out-of-fold log-odds, for `folds.tested`.
    loss : float
        Their summed log loss.
    weights : dict
        Of the members that add something.
    fits : int
        So far, with those of a trial that was discarded.
    """

    def __init__(
        self, names: Sequence[str], folds: Folds, params: dict[str, Any], advance: Callable[[], Any]
    ) -> None:
        self.folds = folds
        self._params = params
        self._threads = params["num_threads"]
        boosters = [name for name in names if name != "linear"]
        self._members: dict[str, LinearMember | TreesMember] = {}
        if boosters:
            # Members work side by side, so the boosters share the threads.
            own = {"num_threads": max(1, self._threads // len(boosters))}
            binned = BinnedFolds(folds, params | own)
        for name in names:
            self._members[name] = (
                TreesMember(name, binned) if name in boosters else LinearMember(folds)
            )
        jobs = [member.out_of_fold for member in self._members.values()]
        columns = self._side_by_side(jobs, advance)
        scores = np.stack(columns, axis=-1)
        y = folds.y[folds.tested]
        weight = folds.weight[folds.tested]
        weights, self._intercept = blend(scores, y, weight)
        named = zip(self._members, weights.tolist(), strict=True)
        self.weights = {name: share for name, share in named if share}
        self.odds = scores @ weights + self._intercept
        self.loss = summed_loss(chances_of(self.odds), y, weight)
        self.fits = len(columns) * len(folds.sides)

    def with_derived_columns(self, *, rates: bool) -> Self:
        """New members on more columns, if that lowers the out-of-fold loss; or else these."""
        boosters = [member for member in self._members.values() if isinstance(member, TreesMember)]
        if not boosters:
            return self
        importance = np.sum([member.importance for member in boosters], axis=0)
        wider = with_promising_columns(self.folds, self.odds, importance, rates=rates)
        if wider is None:
            return self
        trial = type(self)(list(self._members), wider, self._params, lambda: None)
        best = trial if self.loss - trial.loss > least_gain(self.loss) else self
        best.fits = self.fits + trial.fits
        return best

    def final(self, advance: Callable[[], Any]) -> WithRates:
        """The blend of the members, fitted on all kept rows."""
        models = self._side_by_side([self._members[name].final for name in self.weights], advance)
        self.fits += len(models)
        return self.folds.for_native_rows(Sum(models, list(self.weights.values()), self._intercept))

    def _side_by_side(self, jobs: list[Callable[[], Any]], advance: Callable[[], Any]) -> list[Any]:
        """LightGBM and NumPy let other threads run while they work."""
        pool = Parallel(self._threads, require="sharedmem", return_as="generator")
        results = []
        for result in pool(delayed(job)() for job in jobs):
            results.append(result)
            advance()
        return results
