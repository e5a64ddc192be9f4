"""TU on oversampled rows, rewarded on the original ones."""

from dataclasses import replace

import numpy as np

from skewbench.methods.oversample import oversampled
from skewbench.methods.searches import arguments, record, with_eq9
from skewbench.methods.task import Fitted, Setting, Task
from skewbench.sampling.trainable import TrainableUnderSampler

GROWTH = 3


def grid(task: Task) -> list[Setting]:
    """One setting, since each would cost a whole search: triple the minority, up to balance."""
    small, large = task.counts
    return [{"ratio": float(f"{max(1, large / small / GROWTH):.3g}")}]


def fit(task: Task, kind: str, ratio: float) -> Fitted:
    """New rows derive from all the old ones, so tuning a threshold takes a search for each fold."""
    X, y = oversampled(task, kind, ratio)
    share = replace(task, max_fits=task.max_fits // (1 + (task.inner_folds or 0)), inner_folds=None)
    sampler = TrainableUnderSampler(variant="published", **arguments(share, eq9=True))
    kept = sampler.fit(X, y, reward_rows=np.arange(len(task.y))).sample_indices_
    model = task.train(X[kept], y[kept])
    result = Fitted(model, sampler.n_fits_ + 1, len(kept), **record(task, sampler))
    return with_eq9(result, task, sampler, X, y)
