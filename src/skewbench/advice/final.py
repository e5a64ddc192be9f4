"""The recommended pair, tuned on all rows just as it was in each training fold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from skewbench.advice.candidates import Candidate, CandidateScore
from skewbench.advice.capacity import TieBreak, capacity_rule, draw_lots, edge_score
from skewbench.data.dataset import Dataset
from skewbench.errors import NotApplicable
from skewbench.evaluate.export import export
from skewbench.evaluate.methods.all_rows import WithOffsets
from skewbench.evaluate.methods.method import load_method
from skewbench.evaluate.methods.task import Setting, Task
from skewbench.evaluate.predictions import columns_named
from skewbench.evaluate.run import make_classifier, make_task
from skewbench.evaluate.split import make_split, related_rows
from skewbench.evaluate.tuning import Tuner
from skewbench.metrics import Curve, Metric, roc_auc
from skewbench.models.calibration import calibrate
from skewbench.models.decision import DecisionRule
from skewbench.models.encoding import Encoding, OneHotEncoding, OrdinalEncoding
from skewbench.models.portable import PortableModel, UnexportedModel
from skewbench.review import Stakes
from skewbench.seeds import derive_seed

_LEEWAY = 1.1  # the factor by which the share flagged may differ from that of the folds
_SCORED_ROWS = 100_000
_OVERFIT = 0.03  # in ROC AUC, on the training rows over that out of fold
_MEMORISED = 0.98  # in ROC AUC, on the training rows


@dataclass(frozen=True)
class Flagging:
    """The rule for two classes, and the `share` of new rows that it is expected to flag.

    That share can be read off the model's own rows or off out-of-fold scores. `disagreement` is
    the log of the ratio of the two.
    """

    threshold: float
    tie_break: TieBreak | None
    share: float
    disagreement: float
    recall_of_own_rows: float


@dataclass(frozen=True)
class _OwnRows:
    """Training rows, with the priorities that the final model gives them."""

    scores: np.ndarray
    curve: Curve
    X: pd.DataFrame


@dataclass(frozen=True)
class FinalModel:
    """`margin` says whether the scorer gives margins, and `kept` counts the rows if some went.

    `label_shares` says how much of its own rows the rule gives each label.
    """

    encoding: Encoding
    scorer: PortableModel
    rule: DecisionRule
    flagging: Flagging | None
    label_shares: np.ndarray
    margin: bool
    setting: Setting
    kept: int | None
    shortened: bool


def fit_final(
    candidate: Candidate, score: CandidateScore, rows: Dataset, held_out_stakes: Stakes
) -> FinalModel:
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
    amounts = None if rows.amounts is None else rows.amounts[some]
    flagging = None
    if rule.threshold is not None:
        priorities = rule.priorities(scores, amounts)
        own = _OwnRows(priorities, Curve.of(y, priorities), rows.X.iloc[some])
        unseen = tuned.curve
        if unseen is None or rule.review:
            unseen = Curve.of(held_out[0], rule.priorities(held_out[1], held_out_stakes.amounts))
        flagging = _settled(rule.threshold, score, task, own, unseen)
        rule = rule.model_copy(update={"threshold": flagging.threshold})
    return FinalModel(
        one_hot if one_hot and spec.encoding == "numeric" else ordinal,
        scorer,
        rule,
        flagging,
        np.bincount(rule.labels(scores, amounts), minlength=len(rows.labels)) / len(y),
        tuned.final.margin,
        tuned.setting,
        kept=fitted.n_kept if fitted.n_kept < len(rows.y) else None,
        shortened=bool(fitted.columns.get("shortened")),
    )


def _settled(
    threshold: float, score: CandidateScore, task: Task, own: _OwnRows, unseen: Curve
) -> Flagging:
    """Move the threshold until it fills the capacity, or flags as many rows as were counted."""
    capacity = task.metric.parameters("recall_at_top")
    wanted = capacity[0] if capacity else score.counts.flagged / score.counts.rows
    curve = _curve_of_new_rows(own.curve, unseen, forward=task.time is not None)
    if _ties_are_its_own(wanted, own, unseen):
        curve = own.curve
    tie_break = None
    admitted = 0.0
    review = task.metric.review
    is_by_cost_alone = review and review.cost and not (review.share or review.quota)
    if capacity or (review and wanted and not is_by_cost_alone):
        lots = draw_lots(own.X)
        threshold, tie_break = capacity_rule(wanted, curve, own.scores, lots)
        if review and threshold <= review.cost:  # the capacity holds all rows worth a review
            threshold = review.cost
            tie_break = None
        if tie_break:
            is_tied = (tie_break.floor < own.scores) & (own.scores <= threshold)
            admitted = tie_break.admits(own.scores, lots)[is_tied].mean()
    elif score.tuned and score.beats_no_skill and not review:
        # Without skill, a share of the scores means nothing.
        now = _share_above(curve, threshold)
        if _is_flat(task.metric, unseen, now, wanted):
            threshold = _flagging(wanted, curve, threshold)

    def share_on(curve: Curve) -> float:
        above = _share_above(curve, threshold)
        tied = _share_above(curve, tie_break.floor) - above if tie_break else 0
        return above + admitted * tied

    share = share_on(curve)
    seen_rows, unseen_rows = (len(own.scores) * share_on(each) for each in (own.curve, unseen))
    return Flagging(
        threshold,
        tie_break,
        share,
        disagreement=abs(np.log((seen_rows + 1) / (unseen_rows + 1))),
        recall_of_own_rows=float(np.interp(share, _shares(own.curve), np.r_[0, own.curve.recall])),
    )


def _shares(curve: Curve) -> np.ndarray:
    """Of the rows that are flagged: none, and then at each threshold."""
    flagged = np.r_[0, curve.tp + curve.fp]
    return np.asarray(flagged / flagged[-1])


def _share_above(curve: Curve, threshold: float) -> float:
    return float(_shares(curve)[np.count_nonzero(curve.thresholds > threshold)])


def _curve_of_new_rows(seen: Curve, unseen: Curve, *, forward: bool) -> Curve:
    """The model's scores of its own rows, unless it overfits them; then the out-of-fold ones.

    Forward folds learn from other periods, so their scores have another level and quality, and
    are taken only if the model has all but memorised its rows.
    """
    limit = _MEMORISED if forward else roc_auc(unseen) + _OVERFIT
    return unseen if roc_auc(seen) > limit else seen


def _ties_are_its_own(share: float, own: _OwnRows, unseen: Curve) -> bool:
    """Whether the share ends in a tie, such as a tree's leaf, that the folds' models lack."""
    edge = edge_score(share, own.curve)
    return np.mean(own.scores == edge) > (_LEEWAY - 1) * share and edge not in unseen.thresholds


def _is_flat(metric: Metric, unseen: Curve, now: float, wanted: float) -> bool:
    """Whether flagging the `wanted` share of the rows scores within a standard error, out of fold.

    It does not where the final model is far better than those of the folds, which had fewer rows.
    """
    if metric.of_counts is None:
        return True
    tp, fp = np.r_[0, unseen.tp], np.r_[0, unseen.fp]
    values = metric.of_counts(tp, fp, tp[-1] - tp, fp[-1] - fp)
    before, after = np.interp([now, wanted], _shares(unseen), values)
    variance = max(before * (1 - before), 0) / tp[-1]  # as of a share of the positives
    return bool(before - after <= np.sqrt(variance))


def _flagging(wanted: float, curve: Curve, threshold: float) -> float:
    """The threshold, moved if need be until it flags about the `wanted` share of the curve's rows.

    Where a metric is flat, two tunings can end far apart, and the folds' counts would then
    describe another rule than the stored one. No label is looked at here.
    """
    now = _share_above(curve, threshold)
    if not wanted or wanted / _LEEWAY <= now <= wanted * _LEEWAY:
        return threshold
    last = int(np.abs(_shares(curve)[1:] - wanted).argmin())
    return float(curve.cuts[last + 1])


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
