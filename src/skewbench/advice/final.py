"""The recommended pair, tuned on all rows just as it was in each training fold."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from skewbench.advice.counts import Counts
from skewbench.advice.fitted import FittedModel, UnexportedModel
from skewbench.data.dataset import Dataset
from skewbench.errors import NotApplicable
from skewbench.evaluate.cell import RunSpec
from skewbench.evaluate.methods.export import export
from skewbench.evaluate.methods.method import load_method
from skewbench.evaluate.methods.task import Setting, Task
from skewbench.evaluate.predictions import values_of
from skewbench.evaluate.run import make_classifier, make_task
from skewbench.evaluate.split import make_splits
from skewbench.evaluate.tuning import Tuned, Tuner
from skewbench.metrics import Curve, roc_auc
from skewbench.models.calibration import Calibration, Softmax
from skewbench.models.offsets import Rule
from skewbench.models.preprocess import Preprocessor
from skewbench.seeds import derive_seed

_LEEWAY, _SCORED_ROWS = 1.1, 100_000
_OVERFIT, _MEMORISED = 0.03, 0.98  # in ROC AUC


@dataclass(frozen=True)
class Cut:
    """The rule for two classes.

    `curve` has the model's scores of its rows or, if it overfits those, out-of-fold scores.
    """

    calibration: Calibration
    score_threshold: float
    curve: Curve

    def held_to(self, promised: Counts) -> "Cut":
        """Move the threshold, if need be, until it flags about the share that the folds did.

        Where a metric is flat, two tunings can end far apart, and the folds' counts would then
        describe another rule than the stored one. No label is looked at here.
        """
        shares = (self.curve.tp + self.curve.fp) / (self.curve.tp[-1] + self.curve.fp[-1])
        now = np.r_[0, shares][np.count_nonzero(self.curve.thresholds > self.score_threshold)]
        wanted = promised.flagged / promised.rows
        if not wanted or wanted / _LEEWAY <= now <= wanted * _LEEWAY:
            return self
        last = int(np.abs(shares - wanted).argmin())
        below = np.r_[self.curve.thresholds, self.curve.thresholds[-1] - 1][last : last + 2]
        return replace(self, score_threshold=float(below.mean()))


@dataclass(frozen=True)
class Final:
    model: FittedModel
    margin: bool
    rule: Cut | Rule
    setting: Setting
    kept: int | None
    shortened: bool


def fit_final(
    cell: RunSpec,
    rows: Dataset,
    config: dict[str, Any],
    tested: pd.DataFrame,
    *,
    tuned: bool,
    chosen: dict[str, Any] | None = None,
) -> Final:
    """Unless `tuned`, the model keeps its default threshold.

    A method that has no out-of-fold scores of its own is calibrated on the `tested` rows' scores.
    `config` has the data set's scaling, and `chosen` the classifier if a search or a user gave it.
    """
    seed = derive_seed(cell.seed, cell.dataset, "final")
    how = config["scaling"], tuple(config["limits"]), seed, config["standardise"]
    preprocessor, everything = Preprocessor(rows.kinds, *how), np.arange(len(rows.y))
    folds = [(everything, everything[:0])]
    (split,) = make_splits(rows, rows.groups, folds, preprocessor, numeric=cell.needs_numeric)
    task = make_task(cell, -1, split, make_classifier(cell, split, chosen))
    method = load_method(cell.method, cell.method_entry)
    result = Tuner(method, task, lambda fitted: fitted).tuned(task.metric)
    fitted, margin = result.final.product, result.final.margin
    try:
        scorer = export(fitted.model, task.X)
    except NotApplicable:
        scorer = UnexportedModel(fitted.model)
    view = preprocessor.view_.native if cell.encoding == "native" else preprocessor.view_
    some = slice(None, None, 1 + len(task.y) // _SCORED_ROWS)
    own = scorer.scores(task.X[some])
    held_out = tested.y.to_numpy(), values_of(tested, "score")
    settle = _cut if own.ndim == 1 else _rule
    return Final(
        FittedModel(view, scorer),
        margin,
        settle(
            result, task.on(np.arange(len(task.y))[some]), own, held_out, tuned, method.info.search
        ),
        result.setting,
        fitted.n_kept if fitted.n_kept < len(rows.y) else None,
        bool(fitted.columns.get("shortened")),
    )


def _cut(
    result: Tuned, task: Task, own: np.ndarray, held_out: Any, tuned: bool, search: bool
) -> Cut:
    """`own` are the model's scores of the task's rows."""
    calibration = result.calibration or Calibration.fit(*held_out, margin=result.final.margin)
    assert isinstance(calibration, Calibration) and not isinstance(result.threshold, Rule)
    if search:  # each search ends with its own balance of the classes
        calibration = calibration.averaging(task.y.mean(), own)
    curve, seen = result.curve or Curve.of(*held_out), Curve.of(task.y, own)
    # Forward folds learn from other periods, so their scores have another level and quality.
    overfits = roc_auc(seen) > (roc_auc(curve) + _OVERFIT if task.time is None else _MEMORISED)
    threshold = result.threshold if tuned else None
    threshold = own_threshold(result.final.product.model) if threshold is None else threshold
    return Cut(calibration, threshold, curve if overfits else seen)


def _rule(
    result: Tuned, task: Task, own: np.ndarray, held_out: Any, tuned: bool, search: bool
) -> Rule:
    rule = result.threshold or getattr(result.final.product.model, "rule", None)
    if not (isinstance(rule, Rule) and tuned):
        rule = Rule.plain(rule.calibration if isinstance(rule, Rule) else Softmax.fit(*held_out))
    return (
        rule.averaging(np.divide(task.sizes, len(task.y)), own)
        if search and not rule.costs
        else rule
    )


def own_threshold(model: Any) -> float:
    """The t for which `ranking_scores(model, X) > t` is the model's own prediction."""
    has_margin = hasattr(model, "decision_function")
    if not hasattr(model, "best_threshold_"):
        return 0.0 if has_margin else 0.5
    # scikit-learn's tuner flags at or above its threshold, and prefers probabilities.
    below = np.nextafter(model.best_threshold_, -np.inf)
    if has_margin and hasattr(model, "predict_proba"):
        return float(logit(max(below, np.finfo(float).tiny)))
    return float(below)
