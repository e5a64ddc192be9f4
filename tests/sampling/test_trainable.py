from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, f1_score, matthews_corrcoef
from sklearn.model_selection import KFold
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from skewbench import TrainableBaggingClassifier, TrainableUnderSampler
from skewbench.data.load import load_dataset
from skewbench.errors import SkewbenchError
from skewbench.metrics import get_metric
from skewbench.sampling.policies.independent import RowPolicy, rank_hardness
from skewbench.sampling.policies.published import PublishedPolicy, policy_features
from skewbench.sampling.problem import Problem
from skewbench.sampling.search.ledger import Search
from skewbench.sampling.search.loop import Restarting, reinforce, standardise
from skewbench.sampling.search.objectives import EnsembleReward, OutOfFoldReward, ProbeReward
from skewbench.sampling.search.probes import Probes, make_probes

X, y = make_classification(300, 6, weights=[0.85], class_sep=0.6, random_state=0)
variants = pytest.mark.parametrize("variant", ["published", "plus"])


@pytest.mark.parametrize(("form", "gain"), [("text", 0.1), ("mixed", 0.02)])
def test_the_published_policy_raises_test_f1_on_two_gaussians(form, gain):
    data = load_dataset("two_gaussians")
    train, test = (
        (data.X[side].to_numpy(), data.y[side]) for side in (~data.is_test, data.is_test)
    )
    model = LogisticRegression(C=10, tol=1e-6)
    assert f1_score(test[1], model.fit(*train).predict(test[0])) == pytest.approx(0.29, abs=0.001)
    sampler = TrainableUnderSampler(
        model, scoring="f1", variant="published", form=form, max_fits=400, random_state=0
    )
    model.fit(*sampler.fit_resample(*train))
    assert f1_score(test[1], model.predict(test[0])) >= 0.39
    assert sampler.history_["reward"][-5:-1].mean() > sampler.history_["reward"][0] + gain


def test_the_form_of_the_text_keeps_the_rows_of_earlier_releases():
    rows, labels = make_classification(600, weights=[0.96], random_state=0)
    sampler = TrainableUnderSampler(
        DecisionTreeClassifier(max_depth=3), variant="published", form="text", curriculum=True
    )
    kept = sampler.set_params(max_fits=60, random_state=0).fit(rows, labels).sample_indices_
    assert (len(kept), kept.sum()) == (102, 30690)


class HalfPlane:
    """Rewards keeping the majority rows on the right, and dropping those on the left."""

    def __init__(self, rows, labels):
        self.gain = np.sign(rows[:, 0]) * (labels == 0)

    def __call__(self, keep):
        return float(self.gain @ keep)

    def can_fit(self, keep):
        return True


@variants
def test_the_policy_learns_more_than_a_class_rate(variant):
    rng = np.random.default_rng(0)
    rows, labels = rng.normal(size=(300, 2)).astype(np.float32), (np.arange(300) < 60).astype(int)
    if variant == "published":
        policy = PublishedPolicy(rows, labels, rng, hidden=25, learning_rate=1e-3, curriculum=False)
    else:
        policy = RowPolicy(labels, rows[:, 1], rng, contested=300, learning_rate=0.3, max_fits=4000)
    reward = HalfPlane(rows, labels)
    reinforce(policy, Search(reward, 4000), 10)
    kept = policy.sample(20, 1).mean(axis=0)
    assert kept[reward.gain > 0].mean() > 0.85
    assert kept[reward.gain < 0].mean() < 0.15


@variants
def test_both_subsets_have_the_scores_that_are_recorded(variant):
    tree = DecisionTreeClassifier(max_depth=3, random_state=0)
    for subset, recorded in (("best", "best_score_"), ("likeliest", "likeliest_score_")):
        sampler = TrainableUnderSampler(
            tree, variant=variant, reward="training", subset=subset, max_fits=95, random_state=0
        )
        rows, labels = sampler.fit_resample(X[:60], (X[:60, 0] * X[:60, 1] > 0).astype(int))
        score = matthews_corrcoef(X[:60, 0] * X[:60, 1] > 0, tree.fit(rows, labels).predict(X[:60]))
        assert getattr(sampler, recorded) == pytest.approx(score)
        assert sampler.n_fits_ == sampler.history_["fits"][-1] == 95
        assert sampler.best_score_ == sampler.history_["best"].max() >= sampler.likeliest_score_


def test_eq9_may_lose_a_class_which_is_the_worst_reward_and_never_returned():
    sampler = TrainableUnderSampler(variant="published", max_fits=20, random_state=0).fit(X, y)
    assert sampler.likeliest_score_ == -1
    assert set(y[sampler.sample_indices_]) == {0, 1}
    with pytest.raises(SkewbenchError, match="drops a whole class"):
        sampler.set_params(subset="likeliest").fit(X, y)


def test_advantages_are_finite():
    assert standardise(np.array([-np.inf, 1, 2])) == pytest.approx([-(1.5**0.5), 0, 1.5**0.5])
    assert not standardise(np.full(3, 0.1)).any()
    assert not standardise(np.full(3, -np.inf)).any()


@pytest.mark.parametrize(
    ("variant", "model"),
    [("published", LogisticRegression()), ("plus", LogisticRegression()), ("plus", GaussianNB())],
    ids=["published in threads", "plus in threads", "plus in processes"],
)
def test_two_workers_give_the_same_search(variant, model):
    one, two = (
        TrainableUnderSampler(model, variant=variant, max_fits=50, n_jobs=n, random_state=0).fit(
            X, y
        )
        for n in (1, 2)
    )
    assert np.array_equal(one.sample_indices_, two.sample_indices_)
    assert np.array_equal(one.history_["reward"], two.history_["reward"])


@pytest.mark.parametrize("limit", [{"max_seconds": 1e-6}, {"patience": 30}])
def test_a_limit_ends_the_search_early(limit):
    sampler = TrainableUnderSampler(max_fits=10**6, random_state=0, **limit).fit(X, y)
    assert [sampler.stop_reason_] == list(limit)
    assert sampler.n_fits_ < 2000


@variants
def test_ctrl_c_keeps_the_best_subset_so_far(variant):
    seen = []

    def scorer(model, rows, labels):
        if len(seen) == 35:
            raise KeyboardInterrupt
        seen.append(f1_score(labels, model.predict(rows)))
        return seen[-1]

    sampler = TrainableUnderSampler(scoring=scorer, variant=variant, random_state=0)
    with pytest.warns(UserWarning, match="Interrupted"):
        model = LogisticRegression(tol=1e-6).fit(*sampler.fit_resample(X, y))
    assert sampler.stop_reason_ == "interrupted"
    assert f1_score(y, model.predict(X)) == pytest.approx(sampler.best_score_)
    assert sampler.best_score_ >= max(seen[:30])


def test_reward_rows_are_the_only_rows_scored():
    sampler = TrainableUnderSampler(max_fits=40, random_state=0)
    kept = sampler.fit_resample(X, y, reward_rows=np.arange(150))
    predicted = LogisticRegression(tol=1e-6).fit(*kept).predict(X[:150])
    assert sampler.best_score_ == pytest.approx(matthews_corrcoef(y[:150], predicted))


def test_the_policy_reads_principal_components_of_wide_rows():
    features = policy_features(np.random.default_rng(0).normal(size=(150, 400)), 100, 0)
    assert np.allclose(np.corrcoef(features.T), np.eye(100), atol=1e-4)


def test_the_policy_reads_categories_dates_and_gaps():
    frame = pd.DataFrame(
        {
            "size": [1.0, np.nan, 3.0, np.inf] * 10,
            "day": pd.date_range("2024-01-01", periods=40),
            "kind": ["a", "b", "a", None] * 10,
        }
    )
    features = policy_features(frame, 100, 0, scaled=False)
    columns = features.T.tolist()
    assert [1, 2, 3, 2] * 10 in columns
    assert [1, 0, 1, 0] * 10 in columns
    assert list(range(19723, 19763)) in columns  # days since 1970


def test_the_out_of_fold_reward_never_fits_on_the_rows_that_it_scores():
    folds, keep = list(KFold(3).split(X)), np.arange(300) % 4 > 0
    reward = OutOfFoldReward(Problem.from_fit(TrainableUnderSampler(), X, y), folds)
    expected = [
        matthews_corrcoef(
            y[b], LogisticRegression().fit(X[a][keep[a]], y[a][keep[a]]).predict(X[b])
        )
        for a, b in folds
    ]
    assert reward(keep) == pytest.approx(np.mean(expected))
    assert TrainableUnderSampler(reward="out_of_fold", max_fits=100).fit(X, y).n_fits_ in (
        98,
        99,
        100,
    )


@pytest.mark.parametrize("name", ["mcc", "average_precision"])
def test_a_probe_counts_as_its_weights_in_rows(name):
    rng, metric = np.random.default_rng(0), get_metric(name)
    positives, negatives = rng.integers(0, 3, 300), rng.integers(1, 4, 300)
    tree = DecisionTreeClassifier(max_depth=3, random_state=0)
    problem = Problem.from_fit(TrainableUnderSampler(tree), X, y)
    reward = ProbeReward(problem, metric, Probes(X, 1.0 * np.c_[negatives, positives]))
    scores = tree.fit(X, y).predict_proba(X)[:, 1]
    repeated = np.r_[scores.repeat(positives), scores.repeat(negatives)]
    truth = np.repeat([1, 0], [positives.sum(), negatives.sum()])
    expected = metric(truth, repeated if metric.ranks else repeated > 0.5)
    assert reward(np.ones(300, dtype=bool)) == pytest.approx(expected)


def test_probes_of_large_data_are_few_but_weigh_as_the_data_does():
    rng, labels = np.random.default_rng(0), (np.arange(40_000) < 400).astype(int)
    rows = rng.normal(size=(40_000, 2)) + 4 * labels[:, None]
    probes = make_probes(rows, labels, rows.sum(axis=1), 5, rng)
    assert len(probes.X) < 15_000
    assert probes.weights[:, 0].sum() == pytest.approx(39_600, rel=0.01)
    assert probes.weights[:, 1].sum() == pytest.approx(400)


def test_probes_do_not_multiply_rare_positives():
    rows, labels = make_classification(8000, 12, weights=[0.995], flip_y=0, random_state=0)
    probes = make_probes(rows, labels, np.zeros(8000), 5, np.random.default_rng(0))
    assert probes.weights[:, 1].sum() == pytest.approx(labels.sum())


@pytest.mark.parametrize(
    "model", [make_pipeline(OneHotEncoder(), LogisticRegression()), CategoricalNB()]
)
def test_probes_suit_a_model_that_reads_numbers_as_categories(model):
    codes = np.digitize(X, [-0.5, 0.5])
    sampler = TrainableUnderSampler(model, max_fits=30, random_state=0).fit(codes, y)
    assert sampler.reward_ == "smoothed"
    assert sampler.best_score_ > 0


def test_the_ensemble_stays_in_budget_and_beats_its_tree_on_new_rows():
    rows, labels = make_classification(3000, 8, n_informative=5, weights=[0.9], random_state=0)
    tree, metric = DecisionTreeClassifier(max_depth=3), get_metric("average_precision")
    model = TrainableBaggingClassifier(tree, scoring=metric.name, max_fits=300, random_state=0)
    ours, plain = (
        metric(labels[800:], m.fit(rows[:800], labels[:800]).predict_proba(rows[800:])[:, 1])
        for m in (model, tree)
    )
    assert ours > plain + 0.05
    assert 298 <= model.n_fits_ <= 300
    assert np.all(np.diff(model.history_["fits"]) > 0)


def test_the_ensembles_reward_is_the_score_of_its_mean_probability():
    tree = DecisionTreeClassifier(max_depth=3, random_state=0)
    model = TrainableBaggingClassifier(
        tree, scoring="average_precision", reward="training", max_fits=100, random_state=0
    ).fit(X, y)
    expected = average_precision_score(y, model.predict_proba(X)[:, 1])
    assert model.best_score_ == pytest.approx(expected)


def test_a_label_metric_of_sure_members_is_rewarded_with_half_the_average_precision():
    tree = DecisionTreeClassifier(random_state=0)  # its probabilities are 0 and 1
    problem = Problem.from_fit(TrainableUnderSampler(tree), X, y)
    reward = EnsembleReward(problem, get_metric("mcc"), Probes(X, np.eye(2)[y]))
    reward.add(tree.fit(X[:150], y[:150]))
    flagged = tree.predict(X)
    expected = matthews_corrcoef(y, flagged) + average_precision_score(y, flagged) / 2
    assert reward(np.arange(300) < 150) == pytest.approx(expected)


def test_hardness_follows_the_errors_within_each_class():
    hard = rank_hardness(np.array([0, 0, 0, 1, 1]), np.array([0.1, 0.9, 0.5, 0.2, 0.8]))
    assert hard == pytest.approx(-np.log([5 / 6, 1 / 6, 3 / 6, 1 / 4, 3 / 4]) - 1, abs=1e-6)


def test_the_ensemble_takes_a_scorer_and_a_classifier_that_needs_every_row():
    model = TrainableBaggingClassifier(
        KNeighborsClassifier(300), scoring="accuracy", n_estimators=2, max_fits=20, random_state=0
    ).fit(X, y)
    assert [len(rows) for rows in model.estimators_samples_] == [300, 300]
    assert model.n_fits_ <= 20


def test_probes_keep_to_the_plane_of_the_rows_and_to_a_flags_values():
    rows = np.column_stack([X[:, :2], X[:, 0] - 2 * X[:, 1], X[:, 2] > 0])
    made = make_probes(rows, y, np.zeros(300), 5, np.random.default_rng(0)).X
    assert made[:, 2] == pytest.approx(made[:, 0] - 2 * made[:, 1])
    assert set(made[:, 3]) == {0, 1}
    assert len(np.unique(made[:, 0])) > 1500


@pytest.mark.parametrize(
    "wrong", [{"variant": "publshed"}, {"reward": "trainng"}, {"subset": "bset"}, {"scoring": "mc"}]
)
def test_a_misspelt_option_gets_the_nearest_match(wrong):
    with pytest.raises(SkewbenchError, match="Did you mean"):
        TrainableUnderSampler(**wrong).fit(X, y)


class TwoHills:
    """Flat but for a higher plateau that only a later attempt can reach."""

    def __init__(self):
        self.attempts = []

    def make(self, attempt, fits):
        self.attempts.append(fits)
        keep = np.arange(5) == attempt
        return SimpleNamespace(
            sample=lambda count, _: np.tile(keep, (count, 1)),
            update=lambda _: None,
            likeliest=lambda: keep,
        )

    def __call__(self, keep):
        return float(keep[1])

    def can_fit(self, keep):
        return True


@pytest.mark.parametrize(("fits", "attempts", "best"), [(2000, 1, 0), (3000, 4, 1)])
def test_only_a_long_search_starts_afresh_and_the_best_attempt_counts(fits, attempts, best):
    hills = TwoHills()
    search = Search(hills, fits)
    likeliest, score = reinforce(Restarting(hills.make, search), search, 10)
    assert (len(hills.attempts), likeliest.argmax(), score) == (attempts, best, best)
