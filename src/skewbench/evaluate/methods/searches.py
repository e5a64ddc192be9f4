"""The subset searches. Each has one budget, in which every fit is counted."""

from copy import copy
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from skewbench.classifiers.trainable_bagging import TrainableBaggingClassifier
from skewbench.errors import NotApplicable, SkewbenchError
from skewbench.evaluate.methods.resampling import oversampled
from skewbench.evaluate.methods.task import Fitted, Task, of_ensemble, on_rows
from skewbench.metrics import score_model
from skewbench.sampling.evolutionary import EvolutionaryUnderSampler
from skewbench.sampling.random_search import RandomSearchUnderSampler
from skewbench.sampling.trainable import TrainableUnderSampler


def arguments(task: Task, models: int = 1, *, eq9: bool = False) -> dict[str, Any]:
    """A search's arguments, leaving room to fit the final `models` and to tune their threshold.

    With `eq9`, under the paper's protocol, one more fit is left for Eq. 9's subset.
    """
    reserved = models * task.refits + int(eq9 and task.protocol == "paper")
    if task.budget.max_fits < reserved + 5:
        raise SkewbenchError(f"This method needs max_fits of at least {reserved + 5}.")
    return {
        "estimator": task.classifier,
        "scoring": task.metric,
        "max_fits": task.budget.max_fits - reserved,
        "max_seconds": task.budget.max_seconds,
        "pos_label": 1,
        "random_state": task.seed,
    }


def record(task: Task, search: Any) -> dict[str, Any]:
    """The fields of `Fitted` that describe a finished search."""
    if search.stop_reason_ == "interrupted":
        raise KeyboardInterrupt
    shortened = search.stop_reason_ == "max_seconds"
    message = f"Shortened: time ran out after {search.n_fits_} of {task.budget.max_fits} fits."
    return {
        "history": search.history_,
        "columns": {"shortened": shortened},
        "message": message if shortened else "",
    }


def with_eq9(result: Fitted, task: Task, sampler: Any, X: np.ndarray, y: np.ndarray) -> Fitted:
    """Under the paper's protocol, add the real classifier of Eq. 9's subset of `X` and `y`."""
    if task.protocol != "paper":
        return result
    rows = sampler.likeliest_indices_
    if not sampler.likeliest_usable_:
        return replace(result, columns=result.columns | {"eq9_score": task.metric.worst(task.y)})
    return replace(result, eq9_model=task.train(X[rows], y[rows]), fits=result.fits + 1)


def fitted(task: Task, sampler: Any) -> Fitted:
    kept = sampler.sample_indices_

    def replay(rows: np.ndarray) -> Any:
        return on_rows(task, within(kept, rows, task.y)).model

    return on_rows(task, kept, sampler.n_fits_, replay=replay, **record(task, sampler))


def within(kept: np.ndarray, rows: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The kept rows among `rows`. A class of which none is kept there comes in whole."""
    both = np.intersect1d(kept, rows)
    return np.union1d(both, rows[~np.isin(y[rows], y[both])])


def tu(task: Task) -> Fitted:
    sampler = TrainableUnderSampler(variant="published", **arguments(task, eq9=True))
    return with_eq9(fitted(task, sampler.fit(task.X, task.y)), task, sampler, task.X, task.y)


def reward_of(task: Task) -> Literal["auto", "training"]:
    """The paper's protocol asks for the training score, so there every search is rewarded by it."""
    return "training" if task.protocol == "paper" else "auto"


def tu_plus(task: Task) -> Fitted:
    """Its reward blends rows, so it searches on the one-hot encoding."""
    sampler = TrainableUnderSampler(reward=reward_of(task), **arguments(task.numeric, eq9=True))
    sampler.fit(task.numeric.X, task.y)
    return with_eq9(fitted(task, sampler), task, sampler, task.X, task.y)


def tu_bagging(task: Task) -> Fitted:
    budget = arguments(task, task.budget.members)
    budget["max_fits"] += task.budget.members  # the classifier counts its own members
    model = TrainableBaggingClassifier(
        n_estimators=task.budget.members, reward=reward_of(task), **budget
    )
    model.fit(task.X, task.y)

    def replay(rows: np.ndarray) -> Any:
        again = copy(model)
        subsets = (within(kept, rows, task.y) for kept in model.estimators_samples_)
        again.estimators_ = [on_rows(task, subset).model for subset in subsets]
        return again

    return of_ensemble(model, replay=replay, replay_fits=task.budget.members, **record(task, model))


def random_search(task: Task) -> Fitted:
    sampler = RandomSearchUnderSampler(**arguments(task))
    return fitted(task, sampler.fit(task.X, task.y))


def evolutionary(task: Task) -> Fitted:
    """EUS, with the task's classifier and metric.

    Both of the article's pulls towards a small subset are off, as the metric is the only goal. That
    is also what gives the scores of Peng et al.
    """
    sampler = EvolutionaryUnderSampler(drop_bias=False, **arguments(task))
    return fitted(task, sampler.fit(task.X, task.y))


# Multiples of the minority, up to balance; 1 adds no row. A small budget tries only the first few.
GROWTHS = (3, 1, 1.2, 2, 1.5, 5, 9)
SWEEP_SHARE = 0.1
FEWEST_FITS = 8


def oversampled_tu(task: Task, kind: str) -> Fitted:
    """TU on oversampled rows, rewarded on the original ones.

    New rows derive from all the old ones, so tuning a threshold takes a search for each fold.
    """
    searches = task.refits if task.metric.ranks else 1  # else it keeps its own threshold
    if task.budget.max_fits < (least := searches * FEWEST_FITS):
        raise SkewbenchError(f"This method needs max_fits of at least {least}.")
    share = replace(
        task, budget=task.budget.but(max_fits=task.budget.max_fits // searches), protocol="paper"
    )
    X, y, swept = best_oversampled(share, kind)
    share = replace(share, budget=share.budget.but(max_fits=share.budget.max_fits - swept))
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
    growths = GROWTHS[: max(1, int(SWEEP_SHARE * task.budget.max_fits))]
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
