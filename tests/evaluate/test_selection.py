import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from skewbench.config.entries import ClassifierEntry
from skewbench.evaluate.classifiers import CANDIDATES, CLASSIFIERS, completed
from skewbench.evaluate.selection import select, subsample
from skewbench.evaluate.split import Split
from skewbench.splits import make_folds

X, y = make_classification(300, 6, weights=[0.8], random_state=0)
FOLDS = make_folds(y, 5, 0)
SPLIT = Split(X, y, X[:0], y[:0], y[:0], np.empty((0, 2)), native=X, native_test=X[:0])


def test_scores_agree_with_grid_search():
    entry = CANDIDATES["svm_rbf"]
    table = select({"svm_rbf": entry}, SPLIT, "mcc", 0, {})
    search = GridSearchCV(SVC(), entry.grid, scoring="matthews_corrcoef", cv=FOLDS).fit(X, y)
    expected = sorted(search.cv_results_["mean_test_score"], reverse=True)
    assert [row["score"] for row in table] == pytest.approx(expected)
    assert table[0]["setting"] == search.best_params_


def test_a_subsample_is_stated_and_a_setting_that_cannot_fit_has_no_score():
    table = select({"knn": CANDIDATES["knn"]}, SPLIT, "mcc", 0, {"knn": 10})
    assert {(row["rows"], row["subsampled"]) for row in table} == {(10, True)}
    assert table[-1]["score"] is None
    assert "n_neighbors" in table[-1]["message"]


def test_only_a_ranking_metric_may_shift_the_prior():
    labels, rng = (np.arange(10_000) < 100).astype(int), np.random.default_rng(0)
    rows = np.arange(10_000)
    assert labels[subsample(rows, labels, 1000, rng)].sum() == 10
    assert labels[subsample(rows, labels, 1000, rng, ranks=True)].sum() == 100


def test_the_search_gives_its_best_setting_with_its_rounds():
    entry = CLASSIFIERS["lightgbm"].model_copy(update={"trials": 3})
    table = select({"lightgbm": entry}, SPLIT, "mcc", 0, {})
    assert len({str(row["setting"]) for row in table}) == 3
    assert [row["score"] for row in table] == sorted((row["score"] for row in table), reverse=True)
    assert all(row["params"]["n_estimators"] < 1000 for row in table if row["setting"])


@pytest.mark.parametrize("name", ["lightgbm", "xgboost"])
def test_a_tuned_booster_tries_its_librarys_defaults(name):
    pytest.importorskip(name)
    tuned = CLASSIFIERS[name].model_copy(update={"trials": 2})
    [tried] = [row for row in select({name: tuned}, SPLIT, "mcc", 0, {}) if not row["params"]]
    untuned = CLASSIFIERS[f"{name}_default"].model_copy(update={"trials": 1})
    assert tried["score"] == select({name: untuned}, SPLIT, "mcc", 0, {})[0]["score"]


def test_a_parameter_that_clashes_with_the_space_does_not_leave_the_defaults_to_win():
    entry = completed("lightgbm", ClassifierEntry(params={"eta": 0.3}))
    [row] = select({"lightgbm": entry}, SPLIT, "mcc", 0, {})
    assert "Give it as `learning_rate` only" in row["error"]
