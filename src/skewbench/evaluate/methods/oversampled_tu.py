"""TU on oversampled rows, rewarded on the original ones."""

from dataclasses import replace

import numpy as np

from skewbench.errors import NotApplicable, SkewbenchError
from skewbench.evaluate.methods.oversample import oversampled
from skewbench.evaluate.methods.searches import arguments, record, with_eq9
from skewbench.evaluate.methods.task import Fitted, Task
from skewbench.metrics import score_model
from skewbench.sampling.trainable import TrainableUnderSampler

# Multiples of the minority, up to balance; 1 adds no row. A small budget tries only the first few.
GROWTHS = (3, 1, 1.2, 2, 1.5, 5, 9)
SWEEP_SHARE = 0.1
FEWEST_FITS = 8


def fit(task: Task, kind: str) -> Fitted:
    """New rows derive from all the old ones, so tuning a threshold takes a search for each fold."""
    searches = task.refits if task.metric.ranks else 1  # else it keeps its own threshold
    if task.max_fits < (least := searches * FEWEST_FITS):
        raise SkewbenchError(f"This method needs max_fits of at least {least}.")
    share = replace(task, max_fits=task.max_fits // searches, protocol="paper")
    X, y, swept = best_oversampled(share, kind)
    share = replace(share, max_fits=share.max_fits - swept)
    sampler = TrainableUnderSampler(variant="published", **arguments(share, eq9=True))
    kept = sampler.fit(X, y, reward_rows=np.arange(len(task.y))).sample_indices_
    model = task.train(X[kept], y[kept])
    result = Fitted(model, swept + sampler.n_fits_ + 1, len(kept), **record(task, sampler))
    if len(y) == len(task.y):
        result = replace(result, message=f"No oversampling scored best. {result.message}".strip())
    return with_eq9(result, task, sampler, X, y)


def best_oversampled(task: Task, kind: str) -> tuple[np.ndarray, np.ndarray, int]:
    """The rows whose classifier scores best on the original ones, and the fits that this took.

    The authors' code, too, gives TU the amount that suits the oversampler alone, which may be none.
    A short search cannot undo too many made-up rows.
    """
    small, large = task.counts
    growths = GROWTHS[: max(1, int(SWEEP_SHARE * task.max_fits))]
    scores: dict[float, float] = {}
    refusals = []

    def rows(ratio: float) -> tuple[np.ndarray, np.ndarray]:
        return (task.X, task.y) if ratio == large / small else oversampled(task, kind, ratio)

    for ratio in dict.fromkeys(max(1, large / small / growth) for growth in growths):
        try:
            model = task.train(*rows(ratio))
        except NotApplicable as refusal:
            refusals.append(refusal)
        else:
            scores[ratio] = score_model(task.metric, model, task.X, task.y)
    if refusals and scores.keys() <= {large / small}:
        raise refusals[0]
    return *rows(max(scores, key=scores.__getitem__)), len(scores)
