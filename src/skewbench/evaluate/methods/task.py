"""What a method gets and what it returns. It never sees test rows, and never scores itself."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from skewbench.errors import NotApplicable
from skewbench.evaluate.spec import Budget, Protocol
from skewbench.metrics import Metric
from skewbench.models.decision import OutOfFold
from skewbench.models.monotone import constrained
from skewbench.reward.rows import fit_weighted
from skewbench.splits import Fold, tuning_folds

Setting = dict[str, Any]


@dataclass(frozen=True)
class Task:
    """Training rows and the means to learn from them.

    The paper's protocol judges every choice on the training rows, and the held-out one on
    `inner_folds` folds of them. `X` is in the classifier's encoding. If that is the ordinal one,
    `categorical` lists its columns of codes and `X_numeric` holds the one-hot encoding, whose
    categories span the column ranges in `blocks`. `by_clock` is as in `RunSpec`, and `directions`
    as in `Split`; the classifier has them already.
    """

    X: np.ndarray
    y: np.ndarray
    classifier: Any
    metric: Metric
    seed: int = 0
    budget: Budget = field(default_factory=Budget)
    protocol: Protocol = "paper"
    inner_folds: int = 3
    inner_seed: int = 0
    groups: np.ndarray | None = None
    time: np.ndarray | None = None
    blocks: tuple[tuple[int, int], ...] = ()
    categorical: tuple[int, ...] = ()
    X_numeric: np.ndarray | None = None
    by_clock: bool = True
    directions: tuple[int, ...] = ()

    @property
    def numeric(self) -> "Task":
        """The task in the one-hot encoding, where distances and blends of rows make sense."""
        if self.X_numeric is None:
            return self
        classifier = constrained(clone(self.classifier), self.directions, self.X_numeric.shape[1])
        if "categorical" in classifier.get_params():
            classifier.set_params(categorical=())
        return replace(
            self, X=self.X_numeric, X_numeric=None, categorical=(), classifier=classifier
        )

    @property
    def counts(self) -> tuple[int, int]:
        """The sizes of the smallest and of the largest class."""
        return min(self.sizes), max(self.sizes)

    @property
    def sizes(self) -> list[int]:
        return list(np.bincount(self.y, minlength=2).tolist())

    @property
    def smallest(self) -> int:
        """Of equal classes, the last."""
        return min(reversed(range(len(self.sizes))), key=self.sizes.__getitem__)

    @property
    def refits(self) -> int:
        """How often the final model is fitted: once, and once more for each inner fold."""
        return 1 if self.protocol == "paper" else 1 + self.inner_folds

    def folds(self) -> list[Fold]:
        """Inner folds that honour groups and time, the same for every method."""
        if self.protocol == "paper":
            return [(np.arange(len(self.y)),) * 2]
        return tuning_folds(self.y, self.inner_folds, self.inner_seed, self.groups, self.time)

    def on(self, rows: np.ndarray) -> "Task":
        arrays = {name: getattr(self, name) for name in ("X", "y", "groups", "time", "X_numeric")}
        return replace(self, **{name: a[rows] for name, a in arrays.items() if a is not None})

    def train(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None) -> Any:
        if len(np.unique(y)) < len(self.sizes):
            raise NotApplicable("The sampled rows lack a class.")
        return fit_weighted(clone(self.classifier), X, y, weights)


@dataclass(frozen=True)
class Fitted:
    """A predictor, and the count of classifier fits that made it.

    `n_kept` is the number of rows that it was really fitted on (for an ensemble, its members'
    mean). `replay(rows)` fits it again with its choices as they are but only on those rows,
    at a cost of `replay_fits`; a search offers this so that its threshold can be tuned.
    A model that gives log-odds may bring its own `out_of_fold` scores, from which its threshold is
    set. `eq9_model` is the classifier of the subset that a policy
    finds likeliest.
    """

    model: Any
    fits: int
    n_kept: int
    kept: np.ndarray | None = None
    history: dict[str, np.ndarray] | None = None
    replay: Callable[[np.ndarray], Any] | None = None
    replay_fits: int = 1
    out_of_fold: OutOfFold | None = None
    eq9_model: Any = None
    columns: dict[str, Any] = field(default_factory=dict)
    message: str = ""


def on_rows(task: Task, kept: np.ndarray, fits: int = 0, **others: Any) -> Fitted:
    """Fit the real classifier on the kept rows, which cost `fits` to find."""
    return Fitted(task.train(task.X[kept], task.y[kept]), fits + 1, len(kept), kept, **others)


def of_ensemble(model: Any, **others: Any) -> Fitted:
    sizes = [len(rows) for rows in model.estimators_samples_]
    return Fitted(model, model.n_fits_, round(float(np.mean(sizes))), **others)


def no_grid(task: Task) -> list[Setting]:
    return [{}]


def ratio_grid(task: Task) -> list[Setting]:
    """The largest class over the smallest: log-spaced, from 1 to just short of the data's."""
    small, large = task.counts
    ratios = np.geomspace(1, large / small, task.budget.grid_size, endpoint=False)
    return [{"ratio": ratio} for ratio in dict.fromkeys(float(f"{r:.3g}") for r in ratios)]
