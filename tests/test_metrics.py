import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imblearn.metrics import geometric_mean_score
from sklearn import metrics as sk

from skewbench.errors import SkewbenchError
from skewbench.metrics import Curve, best_threshold, get_metric


def trapezoid(y, scores):
    precision, recall, _ = sk.precision_recall_curve(y, scores)
    return sk.auc(recall, precision)


def recall_at_precision(y, scores):
    precision, recall, _ = sk.precision_recall_curve(y, scores)
    return recall[precision >= 0.6].max()


REFERENCES = {
    "gmean": geometric_mean_score,
    "mcc": sk.matthews_corrcoef,
    "f1": sk.f1_score,
    "f0.5": lambda y, p: sk.fbeta_score(y, p, beta=0.5),
    "f2": lambda y, p: sk.fbeta_score(y, p, beta=2),
    "f1_macro": lambda y, p: sk.f1_score(y, p, average="macro"),
    "balanced_accuracy": sk.balanced_accuracy_score,
    "roc_auc": sk.roc_auc_score,
    "average_precision": sk.average_precision_score,
    "auprc_trapezoid": trapezoid,
    "recall_at_precision:0.6": recall_at_precision,
}


def draw(seed, levels):
    rng = np.random.default_rng(seed)
    y = np.r_[0, 1, rng.random(40) < 0.3].astype(int)
    return y, np.floor((rng.random(42) + 0.3 * y) / 1.3 * levels) / levels


@pytest.mark.parametrize("name", REFERENCES)
@given(seed=st.integers(0, 10**6), levels=st.sampled_from([1, 2, 5, 1000]))
def test_agrees_with_scikit_learn(name, seed, levels):
    y, scores = draw(seed, levels)
    metric = get_metric(name)
    output = scores if metric.ranks else (scores >= 0.5).astype(int)
    assert metric(y, output) == pytest.approx(REFERENCES[name](y, output))
    assert metric.worst(y) <= metric(y, output)


@given(seed=st.integers(0, 10**6), name=st.sampled_from(["mcc", "f0.5", "savings:1:7"]))
def test_no_threshold_beats_the_best(seed, name):
    (y, scores), metric = draw(seed, 8), get_metric(name)
    best = max(metric(y, scores > cut) for cut in [-1, *scores])
    assert metric(y, scores > best_threshold(metric, y, scores)) == pytest.approx(best)


def test_a_curve_of_groups_is_the_curve_of_their_rows():
    y, scores = draw(0, 5)
    values, group = np.unique(scores, return_inverse=True)
    grouped = Curve.of_groups(values, np.bincount(group, y), np.bincount(group, 1 - y))
    assert np.array_equal(grouped.fp, Curve.of(y, scores).fp)
    assert np.array_equal(grouped.tp, Curve.of(y, scores).tp)


def test_the_trapezoid_flatters_a_constant_predictor():
    y = np.arange(1000) < 2
    assert get_metric("auprc_trapezoid")(y, np.zeros(1000)) == pytest.approx(0.501)
    assert get_metric("average_precision")(y, np.zeros(1000)) == pytest.approx(0.002)


def test_costs_and_capacity():
    y, scores = np.array([1, 0, 1, 0, 0, 0, 0, 0, 0, 0]), -np.arange(10.0)
    assert get_metric("savings:1:3")(y, scores > -2.5) == pytest.approx(1 - 1 / 6)
    assert get_metric("recall_at_top:0.2")(y, scores) == 0.5
    assert get_metric("recall_at_top:0.2")(y, np.zeros(10)) == pytest.approx(0.2)
    assert (scores > best_threshold(get_metric("recall_at_top:0.2"), y, scores)).sum() == 2


@pytest.mark.parametrize(
    ("name", "hint"), [("gmaen", "gmean"), ("savings:0:1", "above 0"), ("recall_at_top:10", "0.1")]
)
def test_a_bad_name_gets_a_hint(name, hint):
    with pytest.raises(SkewbenchError, match=hint):
        get_metric(name)
