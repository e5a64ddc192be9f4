"""Choose a method's setting and threshold inside the training rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from skewbench.clock import cpu_seconds
from skewbench.errors import NotApplicable
from skewbench.evaluate.memo import Memo
from skewbench.evaluate.methods.method import Method
from skewbench.evaluate.methods.task import Fitted, Setting, Task
from skewbench.evaluate.records import Output, label
from skewbench.metrics import Curve, Metric, threshold_on
from skewbench.models.calibration import Calibration, Softmax
from skewbench.models.offsets import OutOfFoldProbabilities, Rule


@dataclass(frozen=True)
class Inner:
    """One setting's outputs on the inner folds, and what they cost."""

    outputs: list[Output]
    fits: int
    seconds: float


@dataclass(frozen=True)
class Final:
    """One setting on all training rows. `product` is what the tuner's `examine` made of it."""

    product: Any
    margin: bool
    facts: dict[str, Any]
    fits: int
    seconds: float
    out_of_fold: Curve | OutOfFoldProbabilities | None
    replayed: Inner | None


@dataclass(frozen=True)
class Tuned:
    """The chosen setting, with all that tuning cost. `threshold` is None if it tunes its own.

    `curve` and `calibration` come from scores of rows that had no part in the model, if it has any.
    With many classes the threshold is a rule, and there is no curve.
    """

    final: Final
    setting: Setting
    threshold: float | Rule | None
    curve: Curve | None
    calibration: Calibration | Softmax | None
    fits: int
    seconds: float


class Tuner:
    """Tunes one method on one training set. If the method is metric-free, metrics share its fits.

    The setting is the one with the best mean score over the inner folds, at the default
    threshold. The tuned threshold is then the best on that setting's pooled inner predictions.
    """

    def __init__(
        self, method: Method, task: Task, examine: Callable[[Fitted], Any], memo: Memo | None = None
    ) -> None:
        self._method, self._task, self._examine = method, task, examine
        self._folds, self._memo = task.folds(), memo or Memo()
        self._truth = np.concatenate([task.y[test] for _, test in self._folds])

    def tuned(self, metric: Metric) -> Tuned:
        info, task = self._method.info, replace(self._task, metric=metric)
        metric.require(len(task.sizes))
        grid = self._method.grid(task)
        tried = self._tried(task, grid) if len(grid) > 1 else {}
        setting = grid[max(tried, key=lambda index: self._score(metric, tried[index]), default=0)]
        # A search for a metric of labels has chosen its rows to suit the default threshold.
        own = (info.tunes_threshold and metric.cut is None) or (info.search and not metric.ranks)
        final = self._recalled("final", task, setting, lambda: self._final(task, setting, own))
        spent: list[Inner | Final] = [*tried.values(), final]
        if len(task.sizes) > 2:
            return self._of_many(task, setting, final, spent, own)
        curve = final.out_of_fold
        assert not isinstance(curve, OutOfFoldProbabilities)
        calibration = curve and Calibration(slope=1, intercept=0)
        if curve is None and not own:
            inner = final.replayed or self._inner(task, setting)
            spent += [] if tried else [inner]
            scores = np.concatenate([output.scores for output in inner.outputs])
            curve = Curve.of(self._truth, scores)
            if not (info.search and final.replayed):  # its subset was chosen with these rows
                calibration = Calibration.fit(self._truth, scores, margin=final.margin)
        costs = sum(part.fits for part in spent), sum(part.seconds for part in spent)
        threshold = curve and threshold_on(metric, curve)
        return Tuned(final, setting, threshold, curve if calibration else None, calibration, *costs)

    def _of_many(
        self, task: Task, setting: Setting, final: Final, spent: list[Inner | Final], own: bool
    ) -> Tuned:
        rule = None
        if isinstance(final.out_of_fold, OutOfFoldProbabilities):
            rule = Rule.on(task.metric, final.out_of_fold)
        elif not own:
            inner = final.replayed or self._inner(task, setting)
            spent = spent if len(spent) > 1 else [*spent, inner]
            rule = Rule.fit(task.metric, self._truth, np.vstack([o.scores for o in inner.outputs]))
        costs = sum(part.fits for part in spent), sum(part.seconds for part in spent)
        return Tuned(final, setting, rule, None, rule.calibration if rule else None, *costs)

    def _tried(self, task: Task, grid: list[Setting]) -> dict[int, Inner]:
        """Settings that do not apply to some inner fold drop out, unless all do."""
        tried, refusals = {}, []
        for index, setting in enumerate(grid):
            try:
                tried[index] = self._inner(task, setting)
            except NotApplicable as refusal:
                refusals.append(refusal)
        if not tried:
            raise NotApplicable(f"In an inner fold: {refusals[0]}")
        return tried

    def _score(self, metric: Metric, inner: Inner) -> float:
        pairs = zip(inner.outputs, self._folds, strict=True)
        return float(np.mean([out.score(metric, self._task.y[fold[1]]) for out, fold in pairs]))

    def _final(self, task: Task, setting: Setting, own_threshold: bool) -> Final:
        started = cpu_seconds()
        fitted = self._method.fit(task, **setting)
        seconds, replayed = cpu_seconds() - started - fitted.others_seconds, None
        if (replay := fitted.replay) and not own_threshold:
            replayed = self._on_folds(lambda rows: Fitted(replay(rows), fitted.replay_fits, 0))
        facts = {"message": fitted.message, "n_kept": fitted.n_kept} | fitted.columns
        product, margin = self._examine(fitted), hasattr(fitted.model, "decision_function")
        return Final(product, margin, facts, fitted.fits, seconds, fitted.out_of_fold, replayed)

    def _inner(self, task: Task, setting: Setting) -> Inner:
        def fit(rows: np.ndarray) -> Fitted:
            return self._method.fit(task.on(rows), **setting)

        return self._recalled("inner", task, setting, lambda: self._on_folds(fit))

    def _on_folds(self, fit: Callable[[np.ndarray], Fitted]) -> Inner:
        started, outputs, fits = cpu_seconds(), [], 0
        for train, test in self._folds:
            self._memo.go_on()
            fitted = fit(train)
            outputs.append(Output.of(fitted.model, self._task.X[test]))
            fits += fitted.fits
        return Inner(outputs, fits, cpu_seconds() - started)

    def _recalled(self, part: str, task: Task, setting: Setting, work: Callable[[], Any]) -> Any:
        goal = "" if self._method.info.metric_free else task.metric.name
        return self._memo.recall((part, goal, label(setting)), work)
