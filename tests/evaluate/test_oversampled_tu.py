import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, fbeta_score

from skewbench.errors import NotApplicable, SkewbenchError
from skewbench.evaluate.methods.searches import GROWTHS, best_oversampled, oversampled_tu
from skewbench.evaluate.methods.task import Task
from skewbench.evaluate.spec import Budget
from skewbench.metrics import get_metric

X, y = make_classification(600, weights=[0.93], class_sep=0.8, flip_y=0, random_state=0)


def task(metric="mcc", y=y, max_fits=2000, **others):
    return Task(
        X,
        y,
        LogisticRegression(),
        get_metric(metric),
        budget=Budget().but(max_fits=max_fits),
        **others,
    )


def test_the_minority_grows_by_what_suits_the_metric():
    grown = [
        SMOTE(sampling_strategy={1: round(growth * y.sum())}, random_state=0).fit_resample(X, y)
        for growth in GROWTHS
    ]
    flags = [LogisticRegression().fit(*rows).predict(X) for rows in grown]
    sizes = []
    for metric, scores in {
        "f0.5": [fbeta_score(y, flagged, beta=0.5) for flagged in flags],
        "balanced_accuracy": [balanced_accuracy_score(y, flagged) for flagged in flags],
    }.items():
        rows, _, fits = best_oversampled(task(metric), "smote")
        assert rows == pytest.approx(grown[np.argmax(scores)][0])
        assert fits == len(GROWTHS)
        sizes.append(len(rows))
    assert sizes[0] < sizes[1]


def test_no_oversampling_is_a_choice_and_is_reported():
    fitted = oversampled_tu(task("f0.1", max_fits=70), "smote")
    assert fitted.message == "No oversampling scored best."
    assert fitted.n_kept <= len(y)


def test_the_sweep_counts_against_the_budget():
    assert 59 <= oversampled_tu(task(max_fits=60), "smote").fits <= 60


@pytest.mark.parametrize(("metric", "least"), [("mcc", 8), ("average_precision", 32)])
def test_the_least_budget_that_the_error_names_is_enough(metric, least):
    with pytest.raises(SkewbenchError, match=f"at least {least}"):
        oversampled_tu(task(metric, max_fits=least - 1, protocol="heldout"), "smote")
    assert oversampled_tu(task(metric, max_fits=least, protocol="heldout"), "smote").fits <= 8


def test_too_few_positives_do_not_apply():
    with pytest.raises(NotApplicable, match="more than 5 minority rows"):
        oversampled_tu(task(y=(np.arange(len(y)) < 4).astype(int)), "smote")
