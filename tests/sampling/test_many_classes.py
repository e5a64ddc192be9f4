"""The library's estimators on more than two classes."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, f1_score, log_loss, make_scorer
from sklearn.tree import DecisionTreeClassifier

import skewbench as sb
from skewbench.errors import NotApplicable, SkewbenchError

NAMES = np.array(["well", "ill", "critical", "dead"])
ALL, CODES = make_classification(
    9000, 8, n_informative=5, n_classes=4, n_clusters_per_class=1, weights=[0.8, 0.13, 0.05],
    class_sep=0.8, flip_y=0, random_state=1,
)  # fmt: skip
X, y, X_new, y_new = ALL[:1200], NAMES[CODES[:1200]], ALL[1200:], NAMES[CODES[1200:]]
TREE = DecisionTreeClassifier(max_depth=4, random_state=0)
SEARCH = {"scoring": "balanced_accuracy", "max_fits": 100}


@pytest.mark.parametrize(
    "estimator",
    [
        sb.TrainableUnderSampler(TREE, **SEARCH),
        sb.TrainableUnderSampler(TREE, variant="published", **SEARCH),
        sb.TrainableUnderSampler(TREE, variant="published", form="text", **SEARCH),
        sb.RandomSearchUnderSampler(TREE, **SEARCH),
        sb.HardMiningUnderSampler(TREE, ratio=2),
        sb.TrainableBaggingClassifier(TREE, n_estimators=5, **SEARCH),
        sb.UnderBaggingClassifier(TREE),
        sb.UnderBaggingClassifier(TREE, voting="hard"),
        sb.SelfPacedEnsembleClassifier(TREE),
        sb.BalanceCascadeClassifier(TREE),
        sb.RareEventClassifier(scoring="balanced_accuracy"),
    ],
)
def test_each_finds_the_small_classes_better_than_the_plain_tree(estimator):
    model = clone(estimator).set_params(random_state=0)
    if hasattr(model, "fit_resample"):
        model = clone(TREE).fit(*model.fit_resample(X, y))
    else:
        assert model.fit(X, y).pos_label_ is None
    assert model.classes_.tolist() == sorted(NAMES)
    plain = balanced_accuracy_score(y_new, clone(TREE).fit(X, y).predict(X_new))
    assert balanced_accuracy_score(y_new, model.predict(X_new)) > plain + 0.03


@pytest.mark.parametrize("scoring", ["f1_macro", make_scorer(f1_score, average="macro")])
@pytest.mark.parametrize(
    "sampler", [sb.TrainableUnderSampler(reward="training"), sb.EvolutionaryUnderSampler()]
)
def test_the_recorded_score_is_that_of_the_kept_rows(sampler, scoring):
    sampler = clone(sampler).set_params(estimator=TREE, scoring=scoring, max_fits=30)
    model = clone(TREE).fit(*sampler.set_params(random_state=0).fit_resample(X, y))
    assert sampler.best_score_ == pytest.approx(f1_score(y, model.predict(X), average="macro"))


@pytest.mark.parametrize("model", [sb.CostSensitiveClassifier(), sb.ReinforcedClassifier()])
def test_a_method_for_two_classes_says_so(model):
    with pytest.raises(NotApplicable, match="needs two classes, and there are 4"):
        model.fit(X, y)


def test_rare_event_probabilities_offsets_and_costs():
    costs = pd.DataFrame(1 - np.eye(4), NAMES, NAMES).mul([1, 3, 10, 50], axis=0)
    model = sb.RareEventClassifier(costs=costs, random_state=0).fit(X, y)
    chances, costs = model.predict_proba(X_new), costs.loc[model.classes_, model.classes_]
    assert chances.sum(axis=1) == pytest.approx(1)
    assert chances.mean(axis=0) == pytest.approx([np.mean(y == k) for k in model.classes_], rel=0.2)
    linear = LogisticRegression().fit(X, y).predict_proba(X_new)
    assert log_loss(y_new, chances) < log_loss(y_new, linear)
    assert np.array_equal(model.predict(X_new), (chances @ costs).idxmin(axis=1))
    other = model.with_scoring("f1_macro")
    places = (np.log(chances) + other.threshold_).argmax(axis=1)
    assert np.array_equal(other.predict(X_new), other.classes_[places])


def test_rare_event_thins_a_large_class_and_reads_codes():
    rng = np.random.default_rng(0)
    shop = rng.integers(300, size=30_000)
    labels = np.where(rng.random(30_000) < 0.3, np.where(shop < 8, 1 + shop % 2, 0), 0)
    table = pd.DataFrame({"shop": shop.astype(str), "noise": rng.random(30_000)})
    model = sb.RareEventClassifier(random_state=0).fit(table, labels)
    assert np.isin(np.flatnonzero(labels), model.sample_indices_).all()
    assert len(model.sample_indices_) < 15_000
    kinds = np.where(shop < 8, shop % 2, 2)
    means = pd.DataFrame(model.predict_proba(table)).groupby(kinds).mean()
    shares = pd.crosstab(kinds, labels, normalize="index")
    assert means.to_numpy() == pytest.approx(shares.to_numpy(), abs=0.08)


def test_a_class_of_one_row_is_named():
    with pytest.raises(SkewbenchError, match="class 'odd' number 1"):
        sb.RareEventClassifier().fit(X, ["odd", *y[1:]])
