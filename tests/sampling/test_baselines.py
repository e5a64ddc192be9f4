"""The defining properties of the estimators that imbalanced-learn lacks."""

import numpy as np
import pytest
import torch
from imblearn.ensemble import EasyEnsembleClassifier
from scipy.special import expit
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, fbeta_score, matthews_corrcoef, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import skewbench as sb
from skewbench.classifiers.cost_sensitive import class_weights
from skewbench.classifiers.differentiable import STEP, soft_auc
from skewbench.classifiers.reinforced import policy_loss
from skewbench.classifiers.self_paced import draw_chances
from skewbench.errors import NotApplicable
from skewbench.metrics import Metric, confusion

X, y = make_classification(500, 6, weights=[0.9], class_sep=0.7, flip_y=0, random_state=1)
POSITIVES = set(np.flatnonzero(y))


@pytest.mark.parametrize("max_fits", [7, 50, 333])
def test_eus_spends_its_budget_exactly_and_never_loses_its_best(max_fits):
    eus = sb.EvolutionaryUnderSampler(max_fits=max_fits, population=10, random_state=0).fit(X, y)
    assert eus.n_fits_ == max_fits
    assert (np.diff(eus.history_["best"]) >= 0).all()
    assert set(eus.sample_indices_) >= POSITIVES


def test_eus_ends_on_tiny_data_and_its_penalty_balances():
    tiny = sb.EvolutionaryUnderSampler(max_fits=200, random_state=0).fit(X[:4], [0, 0, 0, 1])
    assert tiny.n_fits_ == 200
    eus = sb.EvolutionaryUnderSampler(max_fits=1500, balance_penalty=0.2, random_state=0).fit(X, y)
    assert len(eus.sample_indices_) == pytest.approx(2 * y.sum(), abs=15)


def test_a_search_with_childless_generations_keeps_the_rows_of_release_0_2():
    eus = sb.EvolutionaryUnderSampler(max_fits=400, population=6, drop_bias=False, random_state=0)
    kept = eus.fit(X, y).sample_indices_
    assert (len(kept), kept.sum()) == (265, 65301)


def first_family(drop_bias):
    """The two subsets that a population of two starts from, and their two children."""
    places = np.arange(4000)
    subsets = []

    class Recorder(DummyClassifier):
        def fit(self, X, y):
            subsets.append(np.isin(places, X))
            return super().fit(X, y)

    eus = sb.EvolutionaryUnderSampler(Recorder(), max_fits=5, population=2, random_state=0)
    eus.set_params(drop_bias=drop_bias).fit(places[:, None], places < 10)
    return np.array(subsets[:2]), np.array(subsets[2:4])


def test_biased_crossover_adds_a_quarter_of_the_rows_that_it_would_trade():
    parents, children = first_family(drop_bias=True)
    differ = parents[0] != parents[1]
    assert (children[:, ~differ] == parents[:, ~differ]).all()
    assert children[:, differ].mean() == pytest.approx((0.5 + 0.5 * 0.25) / 2, abs=0.02)


def test_plain_crossover_only_trades_rows_between_the_two_children():
    parents, children = first_family(drop_bias=False)
    assert not any(np.array_equal(children[0], parent) for parent in parents)
    assert (children.sum(axis=0) == parents.sum(axis=0)).all()


def test_each_bagged_subset_has_all_positives_and_the_asked_negatives():
    model = sb.UnderBaggingClassifier(ratio=2.5, voting="hard", random_state=0).fit(X, y)
    for rows in model.estimators_samples_:
        assert set(rows) >= POSITIVES
        assert len(set(rows) - POSITIVES) == int(2.5 * y.sum())
    votes = sum(member.predict(X) for member in model.estimators_)
    assert (votes == 5).any()
    assert np.array_equal(model.predict(X), votes >= 5)


def test_one_member_is_plain_undersampling():
    model = sb.UnderBaggingClassifier(LogisticRegression(), n_estimators=1).fit(X, y)
    (rows,) = model.estimators_samples_
    plain = LogisticRegression().fit(X[rows], y[rows])
    assert np.allclose(model.predict_proba(X), plain.predict_proba(X))


def test_boosted_members_agree_with_imbalanced_learn():
    stump = DecisionTreeClassifier(max_depth=1)
    ours = sb.UnderBaggingClassifier(stump, boost_rounds=50, random_state=0).fit(X, y)
    theirs = EasyEnsembleClassifier(random_state=0).fit(X, y)
    assert np.corrcoef(ours.predict_proba(X)[:, 1], theirs.predict_proba(X)[:, 1])[0, 1] > 0.95


def test_the_cascade_removes_the_negatives_that_it_finds_easiest():
    model = sb.BalanceCascadeClassifier(n_estimators=4, random_state=0).fit(X, y)
    for stage, pool in enumerate(model.pools_[:-1]):
        scores = model.estimators_[stage].predict_proba(X[pool])[:, 1]
        stays = np.isin(pool, model.pools_[stage + 1])
        assert scores[~stays].max() <= scores[stays].min()
        assert (scores > model.thresholds_[stage]).sum() == pytest.approx(stays.sum(), abs=1)


@pytest.mark.parametrize("cut", ["thresholds", "half"])
def test_the_cascade_flags_by_its_members_sum(cut):
    model = sb.BalanceCascadeClassifier(n_estimators=4, cut=cut, random_state=0).fit(X, y)
    summed = sum(member.predict_proba(X)[:, 1] for member in model.estimators_)
    assert np.array_equal(
        model.predict(X), summed > (2 if cut == "half" else sum(model.thresholds_))
    )


def test_self_paced_bins_start_by_ease_and_end_equal():
    hardness = np.r_[np.full(90, 0.1), np.full(10, 0.9)]
    assert draw_chances(hardness, 0, 5)[:90].sum() == pytest.approx(0.9)
    assert draw_chances(hardness, np.tan(np.pi / 2), 5)[:90].sum() == pytest.approx(0.5)
    assert draw_chances(np.full(4, 0.3), 1, 5) == pytest.approx([0.25] * 4)


def test_hard_mining_adds_only_the_worst_mistakes():
    svm = SVC(kernel="linear")
    sampler = sb.HardMiningUnderSampler(svm, random_state=0).fit(X, y)
    assert 2 < len(sampler.rounds_) <= 6
    for before, after in zip(sampler.rounds_, sampler.rounds_[1:], strict=False):
        scores = svm.fit(X[before], y[before]).decision_function(X)
        added, unused = np.setdiff1d(after, before), np.setdiff1d(np.arange(500), after)
        assert 0 < len(added) <= np.ceil(y.sum() / 4)
        assert scores[added].min() >= max(0, scores[unused].max())
    none = sb.HardMiningUnderSampler(svm, rounds=0, random_state=0).fit(X, y)
    assert np.array_equal(none.sample_indices_, sampler.rounds_[0])
    assert len(none.sample_indices_) == 2 * y.sum()


def test_parambath_costs_are_the_level_set_of_the_f_measure():
    predicted = LogisticRegression(class_weight="balanced").fit(X, y).predict(X)
    t, (_, fp, fn, _) = fbeta_score(y, predicted, beta=0.5), confusion(y, predicted)
    assert (1.25 - t) * fn + t * fp == pytest.approx(1.25 * (1 - t) * y.sum())
    weights = class_weights(y, (1.25 - t) / t)
    assert weights.mean() == pytest.approx(1)
    assert weights[y == 1][0] / weights[y == 0][0] == pytest.approx((1.25 - t) / t)


@pytest.mark.parametrize(
    ("estimator", "scoring", "route", "reference", "fits"),
    [
        (LogisticRegression(), "f1", "parambath", f1_score, 19),
        (SVC(), "mcc", "weight_search", matthews_corrcoef, 17),
        (KNeighborsClassifier(), "mcc", "threshold_only", matthews_corrcoef, 1),
    ],
)
def test_cost_search_is_no_worse_than_the_plain_model(estimator, scoring, route, reference, fits):
    model = sb.CostSensitiveClassifier(estimator, scoring=scoring, cv=None).fit(X, y)
    assert (model.route_, model.n_fits_) == (route, fits)
    assert reference(y, model.predict(X)) >= reference(y, estimator.fit(X, y).predict(X))


def test_the_differentiable_is_the_polynomial_over_all_pairs():
    logits = 3 * X[:, 0]
    scores = expit(logits) - 0.5
    expected = STEP(scores[y == 1][:, None] - scores[y == 0]).mean()
    assert float(soft_auc(torch.tensor(logits), y)) == pytest.approx(expected, abs=1e-9)


def test_ascending_the_surrogate_raises_auc():
    model = sb.CostSensitiveClassifier(scoring="roc_auc").fit(X, y)
    plain = LogisticRegression().fit(X, y)
    assert model.route_ == "calders"
    assert roc_auc_score(y, model.decision_function(X)) > roc_auc_score(
        y, plain.decision_function(X)
    )


def test_constant_rewards_give_no_policy_gradient():
    logits = torch.tensor(X[:, 0], requires_grad=True)
    constant = Metric("constant", "constant", lambda *counts: 0.5)
    policy_loss(logits, y, constant, 15, np.random.default_rng(0)).backward()
    assert not logits.grad.any()


def test_rl_raises_f1_on_two_gaussians():
    labels = (np.arange(2600) < 100).astype(int)
    rows = np.random.default_rng(0).normal(size=(2600, 2)) + np.outer(labels, [2, 0])
    plain = f1_score(labels, LogisticRegression().fit(rows, labels).predict(rows))
    model = sb.ReinforcedClassifier(scoring="f1", random_state=0).fit(rows, labels)
    assert f1_score(labels, model.predict(rows)) > plain + 0.03


def test_rl_starts_from_the_fitted_network_and_refuses_a_tree():
    network = MLPClassifier((4, 3), solver="lbfgs", tol=0.1, random_state=0)
    model = sb.ReinforcedClassifier(network, steps=0).fit(X, y)
    assert np.allclose(expit(model.decision_function(X)), network.fit(X, y).predict_proba(X)[:, 1])
    with pytest.raises(NotApplicable, match="gradient"):
        sb.ReinforcedClassifier(DecisionTreeClassifier()).fit(X, y)
