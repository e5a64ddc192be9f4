"""Choose a method's setting and threshold inside the training rows."""

import time
from dataclasses import dataclass, replace

import numpy as np

from skewbench.errors import NotApplicable
from skewbench.experiment.records import Output
from skewbench.methods.method import Method
from skewbench.methods.task import Fitted, Setting, Task
from skewbench.metrics import Metric, best_threshold


@dataclass(frozen=True)
class Tuned:
    """The final model, with all that tuning cost. `threshold` is None if it tunes its own.

    `fit_seconds` is the part of `seconds` that the final model took.
    """

    fitted: Fitted
    setting: Setting
    threshold: float | None
    fits: int
    seconds: float
    fit_seconds: float


class Tuner:
    """Tunes one method on one training set. If the method is metric-free, metrics share its fits.

    The setting is the one with the best mean score over the inner folds, at the default
    threshold. The tuned threshold is then the best on that setting's pooled inner predictions.
    """

    def __init__(self, method: Method, task: Task) -> None:
        self._method, self._task = method, task
        self._folds = task.folds()
        self._forget()

    def tuned(self, metric: Metric) -> Tuned:
        method, task = self._method, replace(self._task, metric=metric)
        if not (method.info.metric_free or any(f.retuned for f, _ in self._final.values())):
            self._forget()
        grid = method.grid(task)
        best = self._best(task, grid) if len(grid) > 1 else 0
        if best not in self._final:
            started = time.process_time()
            fitted = method.fit(task, **grid[best])
            self._final[best] = fitted, time.process_time() - started - fitted.others_seconds
        fitted, seconds = self._final[best]
        threshold = None
        if fitted.retuned:
            fitted = replace(fitted, model=fitted.retuned(metric))
        elif not method.info.tunes_threshold or metric.cut is not None:
            outputs = self._inner(task, grid, best, fitted)
            truth = np.concatenate([task.y[test] for _, test in self._folds])
            threshold = best_threshold(metric, truth, np.concatenate([o.scores for o in outputs]))
        return Tuned(
            fitted,
            grid[best],
            threshold,
            self._fits + fitted.fits,
            self._seconds + seconds,
            seconds,
        )

    def _forget(self) -> None:
        self._outputs: dict[int, list[Output]] = {}
        self._final: dict[int, tuple[Fitted, float]] = {}
        self._fits, self._seconds = 0, 0.0

    def _best(self, task: Task, grid: list[Setting]) -> int:
        """Settings that do not apply to some inner fold drop out, unless all do."""
        scores, refusals = {}, []
        for index in range(len(grid)):
            try:
                pairs = zip(self._inner(task, grid, index), self._folds, strict=True)
                scores[index] = np.mean([o.score(task.metric, task.y[f[1]]) for o, f in pairs])
            except NotApplicable as refusal:
                refusals.append(refusal)
        if not scores:
            raise NotApplicable(f"In an inner fold: {refusals[0]}")
        return max(scores, key=scores.__getitem__)

    def _inner(
        self, task: Task, grid: list[Setting], index: int, final: Fitted | None = None
    ) -> list[Output]:
        if index not in self._outputs:
            started, outputs = time.process_time(), []
            for train, test in self._folds:
                if final is not None and final.replay is not None:
                    model, fits = final.replay(train), final.replay_fits
                else:
                    fitted = self._method.fit(task.on(train), **grid[index])
                    model, fits = fitted.model, fitted.fits
                outputs.append(Output.of(model, task.X[test]))
                self._fits += fits
            self._outputs[index] = outputs
            self._seconds += time.process_time() - started
        return self._outputs[index]
