import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from skewbench.evaluate.classifiers import CANDIDATES
from skewbench.metrics import get_metric
from skewbench.models.selection import cross_validate, subsample
from skewbench.splits import make_folds

X, y = make_classification(300, 6, weights=[0.8], random_state=0)
FOLDS, MCC = make_folds(y, 5, 0), get_metric("mcc")


def test_scores_agree_with_grid_search():
    entry = CANDIDATES["svm_rbf"]
    table = cross_validate({"svm_rbf": entry}, X, y, FOLDS, MCC, {}, 0)
    search = GridSearchCV(SVC(), entry.grid, scoring="matthews_corrcoef", cv=FOLDS).fit(X, y)
    expected = sorted(search.cv_results_["mean_test_score"], reverse=True)
    assert [row["score"] for row in table] == pytest.approx(expected)
    assert table[0]["setting"] == search.best_params_


def test_a_subsample_is_stated_and_a_setting_that_cannot_fit_has_no_score():
    table = cross_validate({"knn": CANDIDATES["knn"]}, X, y, FOLDS, MCC, {"knn": 10}, 0)
    assert {(row["rows"], row["subsampled"]) for row in table} == {(10, True)}
    assert table[-1]["score"] is None
    assert "n_neighbors" in table[-1]["message"]


def test_only_a_ranking_metric_may_shift_the_prior():
    labels, rng = (np.arange(10_000) < 100).astype(int), np.random.default_rng(0)
    rows = np.arange(10_000)
    assert labels[subsample(rows, labels, 1000, MCC, rng)].sum() == 10
    assert labels[subsample(rows, labels, 1000, get_metric("roc_auc"), rng)].sum() == 100
