"""The recommended pair, tuned on all rows just as it was in each training fold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit

from skewbench.advice.candidates import Candidate, CandidateScore
from skewbench.data.dataset import Dataset
from skewbench.errors import NotApplicable
from skewbench.evaluate.export import export
from skewbench.evaluate.methods.all_rows import WithOffsets
from skewbench.evaluate.methods.method import load_method
from skewbench.evaluate.methods.task import Setting
from skewbench.evaluate.predictions import columns_named
from skewbench.evaluate.run import make_classifier, make_task
from skewbench.evaluate.split import make_split, related_rows
from skewbench.evaluate.tuning import Tuner
from skewbench.metrics import Curve, roc_auc
from skewbench.models.calibration import calibrate
from skewbench.models.decision import DecisionRule
from skewbench.models.encoding import Encoding, OneHotEncoding, OrdinalEncoding
from skewbench.models.portable import PortableModel, UnexportedModel
from skewbench.seeds import derive_seed

_LEEWAY = 1.1  # the factor by which the share flagged may differ from that of the folds
_SCORED_ROWS = 100_000
_OVERFIT = 0.03  # in ROC AUC, on the training rows over that out of fold
_MEMORISED = 0.98  # in ROC AUC, on the training rows


@dataclass(frozen=True)
class FinalModel:
    """`margin` says whether the scorer gives margins, and `kept` counts the rows if some went."""

    encoding: Encoding
    scorer: PortableModel
    rule: DecisionRule
    margin: bool
    setting: Setting
    kept: int | None
    shortened: bool


def fit_final(candidate: Candidate, score: CandidateScore, rows: Dataset) -> FinalModel:
    """A method that has no out-of-fold scores of its own is calibrated on the held-out ones."""
    spec = candidate.spec
    ordinal = OrdinalEncoding.fit(rows.X, rows.kinds, derive_seed(spec.seed, spec.dataset, "final"))
    one_hot = OneHotEncoding.fit(ordinal, rows.X) if spec.needs_one_hot else None
    everything = np.arange(len(rows.y))
    split = make_split(rows, related_rows(rows)[0], (everything, everything[:0]), ordinal, one_hot)
    task = make_task(spec, -1, split, make_classifier(spec, split, candidate.chosen))
    tuned = Tuner(load_method(spec.method), task, lambda fitted: fitted).tuned(task.metric)
    fitted = tuned.final.product
    try:
        scorer = export(fitted.model, task.X)
    except NotApplicable:
        scorer = UnexportedModel(fitted.model)

    tested = candidate.predictions
    held_out = tested.y.to_numpy(), columns_named(tested, "score")
    calibration = tuned.calibration or calibrate(*held_out, margin=tuned.final.margin)
    if tuned.rule and score.tuned:
        rule = tuned.rule.model_copy(update={"calibration": calibration})
    elif isinstance(fitted.model, WithOffsets):
        rule = fitted.model.rule
    else:
        rule = DecisionRule.untuned(calibration, _own_threshold(fitted.model))

    some = slice(None, None, 1 + len(task.y) // _SCORED_ROWS)
    y, scores = task.y[some], scorer.scores(task.X[some])
    if spec.info.search:  # each search ends with its own balance of the classes
        rule = rule.with_means(np.bincount(y) / len(y), scores)
    # Without skill the scores hardly differ, and a share of them means nothing.
    if rule.threshold is not None and score.tuned and score.beats_no_skill:
        unseen = tuned.curve or Curve.of(*held_out)
        curve = _curve_of_new_rows(Curve.of(y, scores), unseen, forward=task.time is not None)
        share = score.counts.flagged / score.counts.rows
        rule = rule.model_copy(update={"threshold": _flagging(share, curve, rule.threshold)})
    return FinalModel(
        one_hot if one_hot and spec.encoding == "numeric" else ordinal,
        scorer,
        rule,
        tuned.final.margin,
        tuned.setting,
        kept=fitted.n_kept if fitted.n_kept < len(rows.y) else None,
        shortened=bool(fitted.columns.get("shortened")),
    )


def _curve_of_new_rows(seen: Curve, unseen: Curve, *, forward: bool) -> Curve:
    """The model's scores of its own rows, unless it overfits them; then the out-of-fold ones.

    Forward folds learn from other periods, so their scores have another level and quality, and
    are taken only if the model has all but memorised its rows.
    """
    limit = _MEMORISED if forward else roc_auc(unseen) + _OVERFIT
    return unseen if roc_auc(seen) > limit else seen


def _flagging(wanted: float, curve: Curve, threshold: float) -> float:
    """The threshold, moved if need be until it flags about the `wanted` share of the curve's rows.

    Where a metric is flat, two tunings can end far apart, and the folds' counts would then
    describe another rule than the stored one. No label is looked at here.
    """
    shares = (curve.tp + curve.fp) / (curve.tp[-1] + curve.fp[-1])
    now = np.r_[0, shares][np.count_nonzero(curve.thresholds > threshold)]
    if not wanted or wanted / _LEEWAY <= now <= wanted * _LEEWAY:
        return threshold
    last = int(np.abs(shares - wanted).argmin())
    return float(np.r_[curve.thresholds, curve.thresholds[-1] - 1][last : last + 2].mean())


def _own_threshold(model: Any) -> float:
    """The t for which `ranking_scores(model, X) > t` is the model's own prediction."""
    has_margin = hasattr(model, "decision_function")
    if not hasattr(model, "best_threshold_"):
        return 0.0 if has_margin else 0.5
    # scikit-learn's tuner flags at or above its threshold, and prefers probabilities.
    below = np.nextafter(model.best_threshold_, -np.inf)
    if has_margin and hasattr(model, "predict_proba"):
        return float(logit(max(below, np.finfo(float).tiny)))
    return float(below)
