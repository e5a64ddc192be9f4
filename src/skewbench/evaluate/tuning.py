"""Choose a method's setting and threshold inside the training rows.

A search has seen its training rows, so under a metric of labels it keeps the default threshold, for
which it chose its subset. Under a ranking metric its kept rows are refitted within each inner fold,
which can bias the threshold but never the test score.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from skewbench.errors import NotApplicable
from skewbench.evaluate.methods.method import Method
from skewbench.evaluate.methods.task import Fitted, Setting, Task
from skewbench.evaluate.records import Output, cpu_seconds, label
from skewbench.evaluate.store import FitStore
from skewbench.metrics import Curve, Metric
from skewbench.models.calibration import Calibration
from skewbench.models.decision import DecisionRule, OutOfFold


@dataclass(frozen=True)
class InnerFits:
    """One setting's outputs on the inner folds, and what they cost."""

    outputs: list[Output]
    fits: int
    seconds: float


@dataclass(frozen=True)
class FinalFit:
    """One setting, fitted on all training rows.

    `product` is what the tuner's `examine` returned for the model, which itself is not kept.
    `margin` says whether its scores are margins and not probabilities, and `facts` are columns for
    its result row. `replayed` has a search's kept rows, fitted again within each inner fold.
    """

    product: Any
    margin: bool
    facts: dict[str, Any]
    fits: int
    seconds: float
    out_of_fold: OutOfFold | None
    replayed: InnerFits | None


@dataclass(frozen=True)
class Tuned:
    """The chosen setting, with all that tuning cost.

    `rule` is None if the method decides by its own. `calibration`, and for two classes `curve`,
    come from scores of rows that had no part in the model, and are None if there are no such rows.
    """

    final: FinalFit
    setting: Setting
    rule: DecisionRule | None
    calibration: Calibration | None
    curve: Curve | None
    fits: int
    seconds: float


class Tuner:
    """Tunes one method on one training set. If the method is metric-free, metrics share its fits.

    The setting is the one with the best mean score over the inner folds, at the default
    threshold. The tuned threshold is then the best on that setting's pooled inner predictions.
    """

    def __init__(
        self,
        method: Method,
        task: Task,
        examine: Callable[[Fitted], Any],
        store: FitStore | None = None,
    ) -> None:
        self._method = method
        self._task = task
        self._examine = examine
        self._folds = task.folds()
        self._store = store or FitStore()
        self._truth = np.concatenate([task.y[test] for _, test in self._folds])

    def tuned(self, metric: Metric) -> Tuned:
        info = self._method.info
        task = replace(self._task, metric=metric.for_fitting)
        metric.require(len(task.sizes))
        grid = self._method.grid(task)
        tried = self._tried(task, grid) if len(grid) > 1 else {}
        best = max(tried, key=lambda index: self._score(task.metric, tried[index]), default=0)
        setting = grid[best]
        # A search for a metric of labels has chosen its rows to suit the default threshold.
        own_rule = (info.tunes_threshold and not (metric.cut or metric.review)) or (
            info.search and not metric.ranks
        )
        part = "final, by its own rule" if own_rule else "final"
        final = self._recalled(part, task, setting, lambda: self._final(task, setting, own_rule))
        spent: list[InnerFits | FinalFit] = [*tried.values(), final]
        rule = curve = None
        calibrated = True
        if final.out_of_fold is not None:
            rule = DecisionRule.tuned(metric, final.out_of_fold)
            curve = final.out_of_fold if isinstance(final.out_of_fold, Curve) else None
        elif not own_rule:
            inner = final.replayed or self._inner(task, setting)
            if not tried:
                spent.append(inner)
            scores = np.concatenate([output.scores for output in inner.outputs])
            rule = DecisionRule.fit(metric, self._truth, scores, margin=final.margin)
            if scores.ndim == 1:
                # A search chose its subset with these rows, so their scores are too good.
                calibrated = not (info.search and final.replayed)
                curve = Curve.of(self._truth, scores) if calibrated else None
        return Tuned(
            final,
            setting,
            rule,
            rule.calibration if rule and calibrated else None,
            curve,
            fits=sum(part.fits for part in spent),
            seconds=sum(part.seconds for part in spent),
        )

    def _tried(self, task: Task, grid: list[Setting]) -> dict[int, InnerFits]:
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

    def _score(self, metric: Metric, inner: InnerFits) -> float:
        pairs = zip(inner.outputs, self._folds, strict=True)
        return float(np.mean([out.score(metric, self._task.y[fold[1]]) for out, fold in pairs]))

    def _final(self, task: Task, setting: Setting, own_threshold: bool) -> FinalFit:
        started = cpu_seconds()
        fitted = self._method.fit(task, **setting)
        seconds = cpu_seconds() - started
        replayed = None
        if (replay := fitted.replay) and not own_threshold:
            replayed = self._on_folds(lambda rows: Fitted(replay(rows), fitted.replay_fits, 0))
        facts = {"message": fitted.message, "n_kept": fitted.n_kept} | fitted.columns
        product, margin = self._examine(fitted), hasattr(fitted.model, "decision_function")
        return FinalFit(product, margin, facts, fitted.fits, seconds, fitted.out_of_fold, replayed)

    def _inner(self, task: Task, setting: Setting) -> InnerFits:
        def fit(rows: np.ndarray) -> Fitted:
            return self._method.fit(task.on(rows), **setting)

        return self._recalled("inner", task, setting, lambda: self._on_folds(fit))

    def _on_folds(self, fit: Callable[[np.ndarray], Fitted]) -> InnerFits:
        started, outputs, fits = cpu_seconds(), [], 0
        for train, test in self._folds:
            self._store.checkpoint()
            fitted = fit(train)
            outputs.append(Output.of(fitted.model, self._task.X[test]))
            fits += fitted.fits
        return InnerFits(outputs, fits, cpu_seconds() - started)

    def _recalled(self, part: str, task: Task, setting: Setting, work: Callable[[], Any]) -> Any:
        goal = "" if self._method.info.metric_free else task.metric.name
        return self._store.recall((part, goal, label(setting)), work)
