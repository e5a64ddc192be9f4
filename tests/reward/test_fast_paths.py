"""Every fast path against the classifier that it stands in for."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, f1_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from skewbench.metrics import get_metric, ranking_scores
from skewbench.models.head import TwoLayerHead
from skewbench.reward.fast import knn, linear, svm, tree
from skewbench.reward.subset import SubsetReward

F1, PRECISION = get_metric("f1"), get_metric("average_precision")
CLASS_WEIGHTS = st.sampled_from([None, {1: 4.0}, {0: 0.5, 1: 2}])


@dataclass(repr=False)
class Case:
    X: np.ndarray
    y: np.ndarray
    keep: np.ndarray
    weight: np.ndarray | None
    X_eval: np.ndarray
    y_eval: np.ndarray

    def reward(self, estimator, metric=F1):
        others = {"X_eval": self.X_eval, "y_eval": self.y_eval, "sample_weight": self.weight}
        return SubsetReward(estimator, self.X, self.y, metric, **others)

    def fit(self, estimator):
        extra = {} if self.weight is None else {"sample_weight": self.weight[self.keep]}
        return clone(estimator).fit(self.X[self.keep], self.y[self.keep], **extra)


@st.composite
def cases(draw, widths=(1, 2, 5, 14, 40), weights=True, forms=(np.asarray, sparse.csr_array)):
    """Data with ties, duplicate rows and columns, constant columns and tiny classes."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, width = random.choice([12, 60, 300]), random.choice(widths)
    y = (random.random(2 * n) < random.choice([0.0, 0.1, 0.3, 0.8])).astype(int)
    y[[0, 1, n, n + 1]] = 0, 1, 0, 1
    X = random.normal(size=(2 * n, width)) + y[:, None] * random.normal(size=width)
    if random.random() < 0.5:
        X = np.round(X * random.choice([1, 4])) / 2
    if random.random() < 0.5:
        X[random.integers(2 * n, size=n)] = X[random.integers(2 * n, size=n)]
    if width > 2 and random.random() < 0.5:
        X[:, 1], X[:, -1] = 3.0, X[:, 0]
    keep = random.random(n) < random.choice([0.1, 0.6, 1.0])
    keep[:9] = True
    weight = random.integers(1, 9, n) / 4 if weights and random.random() < 0.4 else None
    X = forms[random.integers(len(forms))](X)
    train = X[:n], y[:n]
    return Case(*train, keep, weight, *((X[n:], y[n:]) if random.random() < 0.4 else train))


def blobs(n=200, width=4):
    random = np.random.default_rng(0)
    y = (random.random(n) < 0.25).astype(int)
    return random.normal(size=(n, width)) + y[:, None], y, random.random((6, n)) < 0.6


def assert_exact(case, estimator, path):
    model, reward = case.fit(estimator), case.reward(estimator)
    scores = ranking_scores(model, case.X_eval)
    assert reward.path == path
    np.testing.assert_allclose(reward.scores(case.keep), scores, atol=1e-12)
    assert reward(case.keep) == pytest.approx(f1_score(case.y_eval, model.predict(case.X_eval)))
    ranked = case.reward(estimator, PRECISION)(case.keep)
    assert ranked == pytest.approx(average_precision_score(case.y_eval, scores))


def assert_close(case, estimator, exact, path, tolerance):
    scores, reward = ranking_scores(case.fit(exact), case.X_eval), case.reward(estimator)
    assert (reward.path, reward.cut) == (path, 0)
    ours = reward.scores(case.keep)
    np.testing.assert_allclose(ours, scores, atol=tolerance * max(1, np.abs(scores).max()))
    assert reward(case.keep) == F1(case.y_eval, ours > 0)


@settings(max_examples=150)
@given(
    cases(), st.sampled_from([1, 3, 4, None]), st.sampled_from([2, 10]), CLASS_WEIGHTS, st.data()
)
def test_tree_is_the_same_tree_ties_included(case, depth, split, class_weight, data):
    estimator = DecisionTreeClassifier(
        max_depth=depth,
        min_samples_split=split,
        class_weight=class_weight,
        random_state=data.draw(st.integers(0, 2**32 - 1)),
    )
    assert_exact(case, estimator, "tree")


@given(cases(forms=[lambda X: X * 3e-7, lambda X: 1 + X * 1e-6, lambda X: X * 1e-9]))
def test_tree_does_not_split_between_values_that_are_too_close(case):
    assert_exact(case, DecisionTreeClassifier(max_depth=5, random_state=0), "tree")


@given(cases(), st.sampled_from([1, 3, 5]), CLASS_WEIGHTS)
def test_tree_counts_its_leaves_alike_by_sets_of_bits(case, depth, class_weight):
    estimator = DecisionTreeClassifier(max_depth=depth, class_weight=class_weight, random_state=0)
    with mock.patch("skewbench.reward.fast.tree.BITS_ROWS", 0):
        assert_exact(case, estimator, "tree")


def test_tree_with_weights_that_round():
    X, y, keeps = blobs(2000)
    case = Case(X, y, keeps[0], np.random.default_rng(1).uniform(0.1, 3, len(y)), X, y)
    estimator = DecisionTreeClassifier(max_depth=3, random_state=0)
    expected = ranking_scores(case.fit(estimator), X)
    np.testing.assert_allclose(case.reward(estimator).scores(case.keep), expected, atol=1e-9)


@settings(max_examples=60)
@given(cases(), st.sampled_from([0.01, 1, 100]), st.booleans(), CLASS_WEIGHTS)
def test_logistic_finds_the_optimum(case, C, intercept, class_weight):
    estimator = LogisticRegression(
        C=C, fit_intercept=intercept, class_weight=class_weight, max_iter=5000
    )
    exact = clone(estimator).set_params(solver="newton-cholesky", tol=1e-11)
    assert_close(case, estimator, exact, "logistic", 1e-3)


@settings(max_examples=60)
@given(cases(), st.sampled_from([0.01, 1, 30]), st.sampled_from([0, 1, 5]), CLASS_WEIGHTS)
def test_linear_svm_finds_the_optimum(case, C, scaling, class_weight):
    estimator = LinearSVC(C=C, dual=False, class_weight=class_weight, max_iter=10**5)
    estimator.set_params(fit_intercept=scaling > 0, intercept_scaling=scaling or 1)
    assert_close(case, estimator, clone(estimator).set_params(tol=1e-10), "linear_svm", 2e-3)


@settings(max_examples=60)
@given(cases(), st.sampled_from([0.1, 10, 300]), st.sampled_from(["auto", 0.03, 1]), CLASS_WEIGHTS)
def test_rbf_svm_finds_the_optimum(case, C, gamma, class_weight):
    estimator = SVC(C=C, gamma=gamma, class_weight=class_weight, tol=1e-4)
    assert_close(case, estimator, estimator, "svm", 1e-2)


@settings(max_examples=100)
@given(
    cases(widths=(1, 2, 3, 6), weights=False, forms=[np.asarray]),
    st.sampled_from([1, 4, 7]),
    st.sampled_from([1, 2]),
)
def test_knn_gives_the_same_votes_ties_included(case, k, p):
    assert_exact(case, KNeighborsClassifier(k, p=p, algorithm="kd_tree"), "knn")


@pytest.mark.parametrize("width", [2, 20])
@pytest.mark.parametrize("share", [0.01, 0.2, 1.0])
def test_knn_on_more_rows_than_a_list_or_a_cell_holds(width, share):
    X, y, _ = blobs(1500, width)
    keep = np.random.default_rng(1).random(len(y)) < np.where(y, share**0.5, share)
    X = sparse.csr_array(X) if share == 0.2 else X
    assert_exact(Case(X, y, keep, None, X, y), KNeighborsClassifier(5), "knn")


@given(cases(forms=[np.asarray]), st.sampled_from([3, 32, 40]), st.booleans())
def test_head_takes_the_same_steps(case, hidden, warm):
    estimator = TwoLayerHead(hidden, alpha=1.0, steps=10, warm_steps=5)
    estimator = estimator.warmed(case.X, case.y) if warm else estimator
    assert_close(case, estimator, estimator, "head", 2e-3)


FAST = [
    DecisionTreeClassifier(max_depth=4, random_state=0),
    LogisticRegression(),
    LinearSVC(),
    KNeighborsClassifier(),
    SVC(gamma=0.2),
    TwoLayerHead(steps=10),
]


@pytest.mark.parametrize("estimator", FAST, ids=lambda estimator: type(estimator).__name__)
@pytest.mark.parametrize("width", [2, 5])
def test_scores_depend_on_the_subset_alone(estimator, width):
    X, y, keeps = blobs(width=width)
    reward = SubsetReward(estimator, X, y, PRECISION)
    assert reward.path != "general" and reward.releases_gil
    alone = [SubsetReward(estimator, X, y, PRECISION).scores(keep) for keep in keeps]
    assert np.array_equal([reward.scores(keep) for keep in keeps[::-1]], alone[::-1])
    assert np.array_equal(list(map(pickle.loads(pickle.dumps(reward)).scores, keeps)), alone)
    with ThreadPoolExecutor(3) as threads:
        assert np.array_equal(list(threads.map(reward.scores, keeps)), alone)
    for form in (pd.DataFrame, np.asfortranarray):
        assert np.array_equal(SubsetReward(estimator, form(X), y, F1).scores(keeps[0]), alone[0])


@pytest.mark.parametrize(
    "estimator", [FAST[1], FAST[2], FAST[4]], ids=lambda estimator: type(estimator).__name__
)
def test_solvers_converge_without_the_real_classifier(estimator, monkeypatch):
    X, y, keeps = blobs()
    reward = SubsetReward(estimator, X, y, F1)
    monkeypatch.setattr(type(estimator), "fit", None)
    assert min(map(reward, keeps)) > 0.5


def test_a_solver_that_gives_up_hands_over_to_the_real_classifier(monkeypatch):
    X, y, keeps = blobs()
    solve = linear.solve
    give_up = lambda *arguments: (solve(*arguments)[0] * 0, False)  # noqa: E731
    monkeypatch.setattr("skewbench.reward.fast.linear.solve", give_up)
    assert_exact(Case(X, y, keeps[0], None, X, y), LogisticRegression(), "logistic")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        DecisionTreeClassifier(criterion="entropy", random_state=0),
        DecisionTreeClassifier(min_samples_leaf=5, random_state=0),
        DecisionTreeClassifier(max_features=1, random_state=0),
        DecisionTreeClassifier(class_weight="balanced", random_state=0),
        DecisionTreeClassifier(ccp_alpha=0.01, random_state=0),
        DecisionTreeClassifier(monotonic_cst=np.ones(4, int), random_state=0),
        DecisionTreeClassifier(random_state=np.random.RandomState(0)),
        ExtraTreeClassifier(random_state=0),
        LogisticRegression(l1_ratio=1, solver="liblinear", random_state=0),
        LogisticRegression(C=np.inf),
        LogisticRegression(max_iter=2),
        LogisticRegression(tol=0.1),
        LinearSVC(loss="hinge", random_state=0),
        KNeighborsClassifier(weights="distance"),
        KNeighborsClassifier(metric="cosine"),
        SVC(),
        SVC(kernel="poly", gamma=1),
        SVC(gamma=1, max_iter=5),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_other_settings_take_the_general_path(estimator):
    X, y, keeps = blobs()
    assert_exact(Case(X, y, keeps[0], None, X, y), estimator, "general")


def test_other_data_takes_the_general_path():
    X, y, keeps = blobs()
    holes = np.where(X > 2, np.nan, X)
    assert_exact(Case(holes, y, keeps[0], None, holes, y), FAST[0], "general")
    assert_exact(Case(X, y, keeps[0], 1.0 * keeps[1], X, y), FAST[0], "general")
    wide = sparse.random_array((len(y), 6000), density=0.01, format="csr", rng=0)
    assert SubsetReward(FAST[0], wide, y, F1).path == "general"


@pytest.mark.parametrize(
    ("module", "limit", "estimator"),
    [
        (svm, "KERNEL_BYTES", FAST[4]),
        (knn, "LIST_BYTES", FAST[3]),
        (tree, "HISTOGRAM_BYTES", FAST[0]),
    ],
)
def test_nothing_is_cached_beyond_its_limit(module, limit, estimator, monkeypatch):
    X, y, _ = blobs()
    monkeypatch.setattr(module, limit, 10_000)
    assert SubsetReward(estimator, X, y, F1).path == "general"
