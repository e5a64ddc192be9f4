"""One definition of each metric. Labels are 0, 1 and so on, and higher is always better.

With two classes a row has one score, for class 1. With more it has a probability for each.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from skewbench import classwise
from skewbench.classwise import one_hot, ratio
from skewbench.errors import NotApplicable, SkewbenchError, unknown
from skewbench.review import Quota, Review

RECALL_RISK = 0.05  # that a threshold which is set for a recall falls short of it


@dataclass(frozen=True)
class Curve:
    """True and false positives when flagging scores at or above each threshold, highest first."""

    thresholds: np.ndarray
    tp: np.ndarray
    fp: np.ndarray

    @classmethod
    def of(cls, y: np.ndarray, scores: np.ndarray) -> "Curve":
        ordered = np.sort(scores)
        if np.isnan(ordered[-1]):
            raise ValueError("The classifier's scores contain NaN.")
        first = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]])[::-1]
        thresholds = ordered[first]
        place = np.searchsorted(thresholds[::-1], scores[y == 1])
        tp = np.bincount(place, minlength=len(first))[::-1].cumsum()
        return cls(thresholds, tp, len(scores) - first - tp)

    @classmethod
    def of_groups(cls, scores: np.ndarray, positives: np.ndarray, negatives: np.ndarray) -> "Curve":
        """Build the curve from groups of rows that share a score, such as a tree's leaves."""
        used = positives + negatives > 0
        values, group = np.unique(-scores[used], return_inverse=True)
        tp, fp = (np.bincount(group, count[used]).cumsum() for count in (positives, negatives))
        return cls(-values, tp, fp)

    @property
    def cuts(self) -> np.ndarray:
        """Numbers above, between and below the scores, which a rounding error will not cross."""
        scores = self.thresholds.astype(float)
        room = 1e-9 * (1 + np.abs(scores).max())
        return np.r_[scores[0] + room, (scores[:-1] + scores[1:]) / 2, scores[-1] - room]

    @property
    def precision(self) -> np.ndarray:
        return self.tp / (self.tp + self.fp)

    @property
    def recall(self) -> np.ndarray:
        return self.tp / self.tp[-1]


@dataclass(frozen=True)
class Metric:
    """A metric of predicted labels (`of_counts`) or of a ranking (`of_curve`).

    `of_counts(tp, fp, fn, tn)` takes numbers or arrays. `cut`, for a ranking metric that
    implies an operating point, gives that point's index on a curve, or -1 to flag nothing.
    With many classes, labels are judged by `of_matrix`, and probabilities by `of_chances` or
    else by the mean of `of_curve` over each class against the rest.

    A metric with a `review` needs the rows' amounts or dates as well, and scores through that.
    """

    name: str
    title: str
    of_counts: Callable[..., Any] | None = None
    of_curve: Callable[[Curve], float] | None = None
    cut: Callable[[Curve], int] | None = None
    beta: float | None = None
    of_matrix: Callable[[np.ndarray], Any] | None = None
    of_chances: Callable[[np.ndarray, np.ndarray], float] | None = None
    costs: tuple[tuple[float, ...], ...] = ()
    review: Review | None = None

    @property
    def ranks(self) -> bool:
        """Whether the metric judges continuous scores and so ignores any threshold."""
        return any(part is not None for part in (self.of_curve, self.of_chances, self.review))

    @property
    def needs_amount(self) -> bool:
        return self.review is not None and self.review.by_amount

    @property
    def for_fitting(self) -> "Metric":
        """What a method seeks. Stakes are applied afterwards, to calibrated probabilities."""
        return _FIXED["average_precision"] if self.review else self

    def parameters(self, kind: str) -> list[float]:
        """The numbers in the metric's name if it is of this kind, and otherwise none.

        >>> get_metric("savings:1:20").parameters("savings"), get_metric("f1").parameters("savings")
        ([1.0, 20.0], [])
        """
        name, *numbers = self.name.split(":")
        return [float(number) for number in numbers if "/" not in number] if name == kind else []

    def require(self, classes: int) -> None:
        """Refuse a number of classes for which the metric has no meaning."""
        if self.costs and len(self.costs) != classes:
            raise NotApplicable(f"The costs are for {len(self.costs)} classes, not for {classes}.")
        if classes == 2 and self.of_chances:
            raise NotApplicable(
                "With two classes, log loss is recorded but cannot be the goal. For probabilities, "
                "seek average_precision."
            )
        if classes > 2 and (self.cut or self.review or not (self.of_matrix or self.ranks)):
            raise NotApplicable(
                f"The metric {self.name} needs two classes, and there are {classes}. Use one of "
                f"{', '.join(MANY_CLASS_NAMES)} or a matrix of costs, or set one class against "
                "the rest."
            )

    def __call__(self, y: np.ndarray, output: np.ndarray) -> float:
        """Score `output`: continuous scores if the metric `ranks`, else predicted labels."""
        if self.review:
            raise NotApplicable(
                f"The metric {self.name} needs each row's amount or date, which only `compare` and "
                "the held-out protocol have. Here, seek average_precision."
            )
        y, output = np.asarray(y), np.asarray(output)
        if self.ranks:
            return self._of_scores(y, output)
        if self.of_counts is not None and (classes := max(y.max(), output.max()) + 1) <= 2:
            return float(self.of_counts(*confusion(y, output)))
        if self.of_matrix is None:
            self.require(int(classes))
        assert self.of_matrix is not None
        return float(self.of_matrix(classwise.matrix_of(y, output, len(self.costs))))

    def _of_scores(self, y: np.ndarray, scores: np.ndarray) -> float:
        if scores.ndim == 2 and self.of_chances is not None:
            return self.of_chances(one_hot(y, scores.shape[1]), scores)
        self.require(scores.shape[1] if scores.ndim == 2 else 2)
        if scores.ndim == 2:
            return float(np.mean([self(y == k, own) for k, own in enumerate(scores.T)]))
        assert self.of_curve is not None
        curve = Curve.of(y, scores)
        if curve.tp[-1] == 0 or curve.fp[-1] == 0:
            raise SkewbenchError(f"{self.title} needs rows of both classes; use fewer folds.")
        return float(self.of_curve(curve))

    def of_shares(self, weights: np.ndarray, chances: np.ndarray) -> float:
        """Score many classes' probabilities, where a row counts as each class by `weights`."""
        if self.of_matrix is not None:
            return float(self.of_matrix(weights.T @ one_hot(chances.argmax(1), chances.shape[1])))
        if self.of_chances is not None:
            return self.of_chances(weights, chances)
        assert self.of_curve is not None
        curves = map(Curve.of_groups, chances.T, weights.T, weights.sum(axis=1) - weights.T)
        return float(np.mean([self.of_curve(curve) for curve in curves]))

    def worst(self, y: np.ndarray) -> float:
        """The score of getting every row wrong."""
        if self.ranks:
            return float(np.log(classwise.PROBABILITY_EPSILON)) if self.of_chances else 0.0
        wrong = np.argmax(self.costs, axis=1)[y] if self.costs else (y + 1) % max(2, y.max() + 1)
        return self(y, wrong)


def confusion(y: np.ndarray, predicted: np.ndarray) -> tuple[int, int, int, int]:
    """Count true positives, false positives, false negatives and true negatives."""
    tp = int(np.count_nonzero(np.logical_and(y, predicted)))
    fp, fn = int(np.count_nonzero(predicted)) - tp, int(np.count_nonzero(y)) - tp
    return tp, fp, fn, len(y) - tp - fp - fn


def ranking_scores(model: Any, X: Any) -> np.ndarray:
    """A fitted classifier's scores for class 1: its decision function, else its probability.

    For many classes: its probabilities, else the softmax of its decision function.
    """
    if len(getattr(model, "classes_", ())) > 2:
        if hasattr(model, "predict_proba"):
            return np.asarray(model.predict_proba(X), dtype=float)
        from scipy.special import softmax

        return softmax(model.decision_function(X), axis=1)
    if hasattr(model, "decision_function"):
        return np.asarray(model.decision_function(X), dtype=float)
    return np.asarray(model.predict_proba(X)[:, 1], dtype=float)


def hardness(y: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Within a class, higher for a row that the scores get more wrong."""
    return scores * (1 - 2 * y) if scores.ndim == 1 else 1 - scores[np.arange(len(y)), y]


def score_model(metric: Metric, model: Any, X: Any, y: np.ndarray) -> float:
    return metric(y, ranking_scores(model, X) if metric.ranks else model.predict(X))


def best_threshold(metric: Metric, y: np.ndarray, scores: np.ndarray) -> float:
    """The threshold t at which `scores > t` serves the metric best, midway between two scores.

    A ranking metric with no operating point of its own takes MCC's.
    """
    return threshold_on(metric, Curve.of(y, scores))


def threshold_on(metric: Metric, curve: Curve) -> float:
    if metric.cut is not None:
        flagged = metric.cut(curve) + 1
    else:
        tp, fp = np.r_[0.0, curve.tp], np.r_[0.0, curve.fp]
        flagged = int(np.argmax((metric.of_counts or _mcc)(tp, fp, tp[-1] - tp, fp[-1] - fp)))
    if flagged == 0:
        return float(curve.thresholds[0])
    lowest = curve.thresholds[flagged - 1]
    just_below = np.nextafter(lowest, -np.inf)
    if flagged == len(curve.thresholds):
        return float(just_below)
    return float(min((lowest + curve.thresholds[flagged]) / 2, just_below))


def _gmean(tp: Any, fp: Any, fn: Any, tn: Any) -> Any:
    return (ratio(tp, tp + fn) * ratio(tn, tn + fp)) ** 0.5


def _mcc(tp: Any, fp: Any, fn: Any, tn: Any) -> Any:
    spread = (1.0 * (tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)) ** 0.5
    return ratio(1.0 * tp * tn - 1.0 * fp * fn, spread)


def _fbeta(beta: float, tp: Any, fp: Any, fn: Any, tn: Any) -> Any:
    return ratio((1 + beta**2) * tp, (1 + beta**2) * tp + beta**2 * fn + fp)


def _f1_macro(tp: Any, fp: Any, fn: Any, tn: Any) -> Any:
    return (_fbeta(1, tp, fp, fn, tn) + _fbeta(1, tn, fn, fp, tp)) / 2


def _balanced_accuracy(tp: Any, fp: Any, fn: Any, tn: Any) -> Any:
    return (ratio(tp, tp + fn) + ratio(tn, tn + fp)) / 2


def _savings(alarm: float, miss: float, capacity: float, tp: Any, fp: Any, fn: Any, tn: Any) -> Any:
    """The share of cost saved against the cheaper of flagging every row and flagging none.

    If more rows are flagged than the share `capacity`, so many of them are reviewed at random.
    """
    reviewed = np.minimum(1, ratio(capacity * (tp + fp + fn + tn), tp + fp)) if capacity < 1 else 1
    cost = alarm * fp * reviewed + miss * (fn + tp * (1 - reviewed))
    none = miss * (tp + fn)
    return 1 - ratio(cost, np.minimum(capacity * alarm * (fp + tn) + (1 - capacity) * none, none))


def roc_auc(curve: Curve) -> float:
    return float(np.trapezoid(np.r_[0, curve.recall], np.r_[0, curve.fp / curve.fp[-1]]))


def _average_precision(curve: Curve) -> float:
    return float((np.diff(curve.tp, prepend=0) * curve.precision).sum() / curve.tp[-1])


def _auprc_trapezoid(curve: Curve) -> float:
    return float(np.trapezoid(np.r_[1, curve.precision], np.r_[0, curve.recall]))


def _cut_at_precision(precision: float, curve: Curve) -> int:
    """The most recall at which the precision holds with a standard error to spare.

    The last point that merely reaches it owes that to luck, and fails on new rows more often than
    not. If no point has so much to spare, the one with the most is taken.
    """
    reaches = curve.precision >= precision
    if not reaches.any():
        return -1
    flagged = curve.tp + curve.fp
    spare = (curve.tp - precision * flagged) / np.sqrt(flagged)
    is_safe = spare >= np.sqrt(precision * (1 - precision))
    if is_safe.any():
        return int(np.argmax(np.where(is_safe, curve.tp, 0)))
    return int(np.argmax(spare))


def _recall_at_precision(precision: float, curve: Curve) -> float:
    return float(curve.recall[curve.precision >= precision].max(initial=0))


def allowed_misses(positives: int, recall: float) -> int:
    """How many of so many positives a threshold may miss, and still promise `recall` on new ones.

    One that falls short of it misses so few with a chance of at most `RECALL_RISK`. Where the
    positives are too few for any promise, it is 0 as well.

    >>> [allowed_misses(positives, 0.9) for positives in (29, 45, 46, 100, 1000)]
    [0, 0, 1, 4, 84]
    """
    from scipy.stats import binom

    return max(int(binom.ppf(RECALL_RISK, positives, 1 - recall)) - 1, 0)


def _cut_at_recall(recall: float, curve: Curve) -> int:
    positives = curve.tp[-1]
    return int(np.searchsorted(curve.tp, positives - allowed_misses(round(positives), recall)))


def _precision_at_recall(recall: float, curve: Curve) -> float:
    return float(curve.precision[curve.recall >= recall].max())


def nearest_count(counts: np.ndarray, wanted: float) -> int:
    """The place of the count that is off by the smallest factor. No count is further off than 0.

    >>> nearest_count(np.array([0, 300, 900]), 100), nearest_count(np.array([0, 40, 900]), 100)
    (1, 1)
    """
    with np.errstate(divide="ignore"):
        return int(np.abs(np.log(counts / wanted)).argmin())


def _cut_at_top(share: float, curve: Curve) -> int:
    """A threshold cannot part tied rows, so they go to the side that is nearer the capacity."""
    flagged = curve.tp + curve.fp
    return nearest_count(flagged, share * flagged[-1])


def _recall_at_top(share: float, curve: Curve) -> float:
    """Rows tied at the edge of the capacity count as if drawn at random."""
    flagged = np.r_[0, curve.tp + curve.fp]
    return float(np.interp(share * flagged[-1], flagged, np.r_[0, curve.recall]))


_FIXED = {
    metric.name: metric
    for metric in (
        Metric("gmean", "G-mean", _gmean, of_matrix=classwise.gmean),
        Metric("mcc", "MCC", _mcc, of_matrix=classwise.mcc),
        Metric("f1_macro", "macro-F1", _f1_macro, of_matrix=classwise.f1_macro),
        Metric(
            "balanced_accuracy",
            "balanced accuracy",
            _balanced_accuracy,
            of_matrix=classwise.balanced_accuracy,
        ),
        Metric("roc_auc", "ROC AUC", of_curve=roc_auc),
        Metric("average_precision", "average precision", of_curve=_average_precision),
        Metric("auprc_trapezoid", "trapezoid PR area", of_curve=_auprc_trapezoid),
    )
}
_AT_A_LEVEL = {
    "recall_at_precision": ("recall at {:g}% precision", _recall_at_precision, _cut_at_precision),
    "precision_at_recall": ("precision at {:g}% recall", _precision_at_recall, _cut_at_recall),
    "recall_at_top": ("recall in the top {:g}%", _recall_at_top, _cut_at_top),
}
METRIC_NAMES = (*_FIXED, "f1", "f0.5")
MANY_CLASS_NAMES = (*(name for name in _FIXED if name != "auprc_trapezoid"), "neg_log_loss")
_NUMBER = r"(\d+(?:\.\d*)?(?:e[-+]?\d+)?|\.\d+)"


def get_metric(name: str) -> Metric:
    """Look a metric up.

    Besides `METRIC_NAMES` there are `f<beta>`, `savings:<cost of a false alarm>:<cost of a
    miss>` with an optional `:<share of rows>`, `recall_at_precision:<precision>`,
    `precision_at_recall:<recall>` and `recall_at_top:<share of rows>`. `amount_saved` has an
    optional `:<cost of a review>`, and after that `:<share of rows>`. Any share may be a capacity
    per period, such as `10/day`. For many classes there are `neg_log_loss`, and
    `costs:<cost>:...` with a matrix, row by row, as `cost_metric` takes it.

    >>> round(get_metric("gmean")(np.array([1, 1, 1, 0]), np.array([1, 0, 0, 0])), 3)
    0.577
    """
    if name in _FIXED:
        return _FIXED[name]
    if name in ("neg_log_loss", "log_loss"):
        return Metric("neg_log_loss", "minus the log loss", of_chances=classwise.neg_log_loss)
    if re.fullmatch(f"costs(?::{_NUMBER})+", name):
        costs = np.array(name.split(":")[1:], dtype=float)
        side = math.isqrt(len(costs))
        return cost_metric(costs.reshape(side, -1) if side**2 == len(costs) else costs)
    if (match := re.fullmatch(f"f{_NUMBER}", name)) and (beta := float(match[1])) > 0:
        return Metric(name, f"F{beta:g}", partial(_fbeta, beta), beta=beta)
    if metric := _review_metric(name):
        return metric
    if match := re.fullmatch(f"savings:{_NUMBER}:{_NUMBER}(?::{_NUMBER})?", name):
        alarm, miss = float(match[1]), float(match[2])
        if min(alarm, miss) == 0:
            raise SkewbenchError(f"Both costs in {name!r} must be above 0.")
        title = f"share of cost saved ({alarm:g} a false alarm, {miss:g} a miss)"
        if match[3] is None:
            return Metric(name, title, partial(_savings, alarm, miss, 1))
        title = f"{title[:-1]}, reviewing at most {100 * float(match[3]):.3g}%)"
        return Metric(name, title, partial(_savings, alarm, miss, float(match[3])))
    if match := re.fullmatch(f"({'|'.join(_AT_A_LEVEL)}):{_NUMBER}", name):
        level = float(match[2])
        if not 0 < level <= 1:
            raise SkewbenchError(f"The level in {name!r} must be above 0 and at most 1, like 0.1.")
        title, score, cut = _AT_A_LEVEL[match[1]]
        title = title.format(float(f"{100 * level:.3g}"))
        return Metric(name, title, of_curve=partial(score, level), cut=partial(cut, level))
    examples = ("savings:1:10", "recall_at_precision:0.9", "recall_at_top:0.1")
    raise unknown("metric", name, (*METRIC_NAMES, *examples, "amount_saved:0:10/day"))


def _review_metric(name: str) -> Metric | None:
    """The metric of this name, if it is one by amounts or with a capacity per period."""
    start, _, last = name.rpartition(":")
    if quota := Quota.parse(last):
        name = f"{start}:{quota}"
    limit = []
    if quota:
        reviews = "1 review" if quota.count == 1 else f"{quota.count:,} reviews"
        limit = [f"{reviews} each {quota.period}"]
    if quota and start == "recall_at_top":
        return Metric(name, f"recall in {limit[0]}", review=Review(by_amount=False, quota=quota))
    if quota and re.fullmatch(f"savings:{_NUMBER}:{_NUMBER}", start):
        plain = get_metric(start)
        alarm, miss = plain.parameters("savings")
        review = Review(by_amount=False, cost=alarm / (alarm + miss), quota=quota)
        return Metric(name, f"{plain.title[:-1]}, at most {limit[0]})", review=review)
    pattern = f"amount_saved(?::{_NUMBER}(?::(?:{_NUMBER}|{quota or '(?!)'}))?)?"
    if not (match := re.fullmatch(pattern, name)):
        return None
    cost = float(match[1] or 0)
    share = float(match[2]) if match[2] else None
    if math.isinf(cost) or (share is not None and not 0 < share < 1):
        raise SkewbenchError(f"In {name!r}, give a finite cost, and a share between 0 and 1.")
    if share:
        limit = [f"reviewing {100 * share:.3g}%"]
    terms = [f"{cost:g} a review", *limit] if cost else limit or ["a review for each positive"]
    review = Review(by_amount=True, cost=cost, share=share, quota=quota)
    return Metric(name, f"share of the amount saved ({', '.join(terms)})", review=review)


def cost_metric(costs: Any) -> Metric:
    """The share of cost saved. `costs[i][j]` is that of giving class j to a row of class i.

    >>> cost_metric([[0, 1], [20, 0]]).name
    'savings:1:20'
    """
    costs = np.asarray(costs, dtype=float)
    if costs.shape != (len(costs), len(costs)) or not (np.isfinite(costs) & (costs >= 0)).all():
        raise SkewbenchError("The costs must be a square matrix of numbers, each 0 or more.")
    extra = costs - costs.diagonal()[:, None]
    if (extra < 0).any() or not extra.any(axis=0).all():
        raise SkewbenchError(
            "No wrong label may cost less than the right one, and each label must cost more for "
            "some other class. Give a row for each true class and a column for each label."
        )
    if len(costs) == 2:
        return get_metric(f"savings:{extra[0, 1]:.12g}:{extra[1, 0]:.12g}")
    name = ":".join(["costs", *(f"{abs(cost):.12g}" for cost in costs.flat)])
    rows = tuple(map(tuple, costs.tolist()))
    return Metric(
        name, "share of cost saved", of_matrix=partial(classwise.savings, rows), costs=rows
    )
