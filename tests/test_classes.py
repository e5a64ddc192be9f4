"""Metrics, folds and decisions for many classes, against other implementations."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imblearn.metrics import geometric_mean_score
from scipy.special import softmax
from sklearn import metrics

from skewbench.advice.skill import no_skill
from skewbench.classwise import matrix_of, one_hot
from skewbench.costs import in_order
from skewbench.errors import NotApplicable, SkewbenchError
from skewbench.metrics import cost_metric, get_metric
from skewbench.models.calibration import Softmax
from skewbench.models.decision import MOVES, DecisionRule, _moved
from skewbench.splits import make_folds, with_class_names

OF_LABELS = {
    "f1_macro": lambda y, given: metrics.f1_score(y, given, average="macro", zero_division=0),
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "mcc": metrics.matthews_corrcoef,
    "gmean": geometric_mean_score,
}
OF_CHANCES = {
    "average_precision": metrics.average_precision_score,
    "roc_auc": lambda y, chances: metrics.roc_auc_score(y, chances, multi_class="ovr"),
    "neg_log_loss": lambda y, chances: -metrics.log_loss(y, chances),
}
COSTS = np.array([[0, 1, 2], [10, 0, 3], [80, 20, 0]])


def drawn(rows, seed, shifts=(3, 1, 0)):
    """Labels, and the true probabilities from which they were drawn."""
    rng = np.random.default_rng(seed)
    chances = softmax(rng.normal(size=(rows, len(shifts))) + shifts, axis=1)
    y = (chances.cumsum(axis=1) < rng.random((rows, 1))).sum(axis=1)
    y[: len(shifts)] = range(len(shifts))
    return y, chances


@given(seed=st.integers(0, 999), classes=st.integers(3, 6), rows=st.sampled_from([8, 200]))
def test_every_metric_has_the_value_of_the_libraries(seed, classes, rows):
    y, chances = drawn(rows, seed, np.linspace(2, 0, classes))
    chances = chances.round(1) + 0.01  # for ties
    chances /= chances.sum(axis=1, keepdims=True)
    for name, theirs in (OF_LABELS | OF_CHANCES).items():
        metric = get_metric(name)
        output = chances if metric.ranks else chances.argmax(axis=1)
        assert metric(y, output) == pytest.approx(theirs(y, output)), name
        assert metric.of_shares(one_hot(y, classes), chances) == pytest.approx(metric(y, output))


def test_costs_are_the_share_saved_against_the_best_single_label():
    y, chances = drawn(500, 0)
    given, metric = chances.argmax(axis=1), get_metric(cost_metric(COSTS).name)
    cost = (metrics.confusion_matrix(y, given) * COSTS).sum()
    assert metric(y, given) == pytest.approx(1 - cost / COSTS[y].sum(axis=0).min())
    assert metric.worst(y) < metric(y, given) < metric(y, y) == 1


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        ({"a": {"b": 1}, "b": {"a": 1}}, "one row for the class 'c'"),
        ({"a": {"b": 1, "c": 1}, "b": {"a": 1}, "c": {"a": 1, "b": 1}}, "calling 'b' 'c'"),
        ({"a": {"b": 1}, "d": {"a": 1}}, "name 'd'"),
        (np.eye(3), "less than the right one"),
        (-1 + np.eye(3), "0 or more"),
        (np.ones((2, 2)), "a row and a column for each"),
    ],
)
def test_bad_costs_are_explained(costs, message):
    with pytest.raises(SkewbenchError, match=message):
        cost_metric(in_order(costs, ["a", "b", "c"]))


@pytest.mark.parametrize("name", ["f1", "f2", "savings:1:5", "recall_at_top:0.1"])
def test_a_metric_of_two_classes_says_so(name):
    y, chances = drawn(50, 0)
    with pytest.raises(NotApplicable, match="needs two classes, and there are 3"):
        get_metric(name)(y, chances if get_metric(name).ranks else y)


def test_no_skill():
    names = ("f1_macro", "balanced_accuracy", "gmean", "average_precision", "roc_auc", "mcc")
    found = [no_skill(get_metric(name), np.array([900, 90, 10])) for name in names]
    assert found == pytest.approx([1 / 3, 1 / 3, 1 / 3, 1 / 3, 0.5, 0], abs=1e-9)


def test_folds_share_out_every_class_and_name_one_that_is_too_small():
    y = np.repeat([0, 1, 2, 3], [100, 5, 52, 11])
    sizes = np.array([np.bincount(y[test]) for _, test in make_folds(y, 5, 0)])
    assert np.ptp(sizes, axis=0).max() == 1
    with pytest.raises(SkewbenchError, match="class 'b' number 5"), with_class_names([*"abcd"]):
        make_folds(y, 6, 0)


def test_calibration_undoes_a_wrong_prior_and_overconfidence():
    y, chances = drawn(20_000, 0)
    scores = softmax(2 * np.log(chances) + [0, 2, 3], axis=1)
    calibration = Softmax.fit(y, scores)
    assert np.abs(calibration(scores) - chances).mean() < 0.015
    shifted = calibration.with_means(np.array([0.2, 0.3, 0.5]), scores)
    assert shifted(scores).mean(axis=0) == pytest.approx([0.2, 0.3, 0.5], abs=1e-5)
    assert np.array_equal(DecisionRule.untuned(shifted, 0).labels(scores), scores.argmax(axis=1))


def test_each_move_of_an_offset_has_its_confusion_matrix():
    y, chances = drawn(300, 1)
    moves = MOVES[:, None] * [0, 1, 0]
    expected = [matrix_of(y, (np.log(chances) + move).argmax(axis=1)) for move in moves]
    assert np.array_equal(_moved(np.log(chances), one_hot(y, 3), 1), expected)


def test_tuned_rules_come_close_to_the_bayes_rules_on_new_rows():
    (y, chances), (later, new) = drawn(5000, 0), drawn(50_000, 1)
    best = {
        get_metric("balanced_accuracy"): (new / new.mean(axis=0)).argmax(axis=1),
        cost_metric(COSTS): (new @ COSTS).argmin(axis=1),
    }
    for metric, bayes in best.items():
        assert (
            metric(later, DecisionRule.fit(metric, y, chances).labels(new))
            > metric(later, bayes) - 0.01
        )
    f1 = get_metric("f1_macro")
    assert (
        f1(later, DecisionRule.fit(f1, y, chances).labels(new))
        > f1(later, new.argmax(axis=1)) + 0.03
    )
