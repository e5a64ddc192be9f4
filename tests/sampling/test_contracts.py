"""What every public estimator promises, whatever its algorithm."""

import pickle
import random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
from imblearn.pipeline import make_pipeline
from imblearn.utils import estimator_checks as imblearn_checks
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, f1_score, make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_validate
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import skewbench as sb
from skewbench.errors import SkewbenchError
from skewbench.sampling.arguments import seeded

SAMPLERS = {
    "plus": sb.TrainableUnderSampler(max_fits=30, random_state=0),
    "published": sb.TrainableUnderSampler(variant="published", max_fits=30, random_state=0),
    "eus": sb.EvolutionaryUnderSampler(max_fits=30, population=10, random_state=0),
    "random": sb.RandomSearchUnderSampler(max_fits=30, random_state=0),
    "mining": sb.HardMiningUnderSampler(random_state=0),
}
ENSEMBLES = {
    "trained": sb.TrainableBaggingClassifier(n_estimators=5, max_fits=35, random_state=0),
    "bagging": sb.UnderBaggingClassifier(n_estimators=5, random_state=0),
    "cascade": sb.BalanceCascadeClassifier(n_estimators=5, random_state=0),
    "paced": sb.SelfPacedEnsembleClassifier(n_estimators=5, random_state=0),
}
CLASSIFIERS = ENSEMBLES | {
    "cost": sb.CostSensitiveClassifier(n_weights=3, cv=None, random_state=0),
    "rl": sb.ReinforcedClassifier(steps=3, random_state=0),
}
X, y = make_classification(120, 5, weights=[0.8], flip_y=0, random_state=0)


def each(estimators):
    return pytest.fixture(params=estimators)(lambda request: clone(estimators[request.param]))


sampler, classifier, ensemble = each(SAMPLERS), each(CLASSIFIERS), each(ENSEMBLES)
estimator = each(SAMPLERS | CLASSIFIERS)


def result(fitted, rows=X):
    return fitted.sample_indices_ if hasattr(fitted, "fit_resample") else fitted.predict(rows)


@pytest.mark.parametrize("labels", [(-1, 1), (3, 0), (False, True), ("ok", "fraud")])
def test_labels_do_not_change_the_rows(sampler, labels):
    expected, named = clone(sampler).fit(X, y).sample_indices_, np.array(labels)[y]
    _, kept = sampler.fit_resample(X, named)
    assert np.array_equal(sampler.sample_indices_, expected)
    assert np.array_equal(kept, named[expected])
    assert kept.dtype == named.dtype


@pytest.mark.parametrize("share", [0.2, 0.8])
def test_a_positive_label_that_sorts_first_is_ranked_first(estimator, share):
    positive = np.arange(100) < 100 * share
    rows, labels = X[:100] * 0.1 + 3 * positive[:, None], np.where(positive, "fraud", "ok")
    estimator.set_params(pos_label="fraud")
    if hasattr(estimator, "fit_resample"):
        estimator.set_params(scoring="average_precision")
        estimator = make_pipeline(estimator, LogisticRegression())
    model = estimator.fit(rows, labels)
    by_margin = hasattr(model, "decision_function")
    scores = -model.decision_function(rows) if by_margin else model.predict_proba(rows)[:, 0]
    assert model.classes_[0] == "fraud"
    assert average_precision_score(positive, scores) == pytest.approx(1)


def test_a_data_frame_keeps_its_index_types_and_order(sampler):
    index = pd.Index(["twice", "twice", *map(str, range(118))], name="case")
    frame = pd.DataFrame(
        {"flag": X[:, 0] > 0, "kind": pd.Categorical(["a", "b", "c"] * 40), "size": X[:, 1]}, index
    )
    labels = pd.Series(np.array(["ok", "fraud"])[y], index, dtype="category", name="label")
    encode = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    sampler.set_params(estimator=make_pipeline(encode, LogisticRegression()))
    rows, kept = sampler.fit_resample(frame, labels)
    assert (np.diff(sampler.sample_indices_) > 0).all()
    pd.testing.assert_frame_equal(rows, frame.iloc[sampler.sample_indices_])
    pd.testing.assert_series_equal(kept, labels.iloc[sampler.sample_indices_])


class RefusesDense(LogisticRegression):
    def fit(self, X, y):
        assert sparse.issparse(X)
        return super().fit(X, y)


def test_wide_sparse_rows_stay_sparse(sampler):
    wide = sparse.random_array((60, 50_000), density=0.001, format="csc", rng=0)
    sampler.set_params(estimator=RefusesDense(solver="liblinear"))
    rows, _ = sampler.fit_resample(wide, y[:60])
    assert rows.format == "csc"
    assert (rows != wide[sampler.sample_indices_]).nnz == 0


def test_nan_works_if_the_classifier_takes_it_and_is_named_if_not(sampler):
    frame = pd.DataFrame(X, columns=list("abcde"))
    frame.loc[3, "c"] = np.nan
    with pytest.raises(SkewbenchError, match="Column 'c' contains NaN"):
        sampler.fit(frame, y)
    sampler.set_params(estimator=DecisionTreeClassifier(max_depth=3))
    assert sampler.fit(frame, y).best_score_ > 0.5


class ChecksWeights(LogisticRegression):
    calls = 0

    def fit(self, X, y, sample_weight):
        assert np.array_equal(X[:, 0] * 128, sample_weight)
        ChecksWeights.calls += 1
        return super().fit(X, y, sample_weight)


@pytest.mark.parametrize("name", SAMPLERS | ENSEMBLES)
def test_weights_follow_their_rows_and_every_fit_is_counted(name):
    weights, ChecksWeights.calls = np.arange(1.0, 121), 0
    model = clone((SAMPLERS | ENSEMBLES)[name]).set_params(estimator=ChecksWeights(max_iter=999))
    model.set_params(**{"reward": "training"} if hasattr(model, "reward") else {})
    model.fit(np.column_stack([weights / 128, X]), y, sample_weight=weights)
    assert 0.9 * model.n_fits_ <= ChecksWeights.calls <= model.n_fits_


def test_members_differ_and_a_rerun_is_identical(ensemble):
    first, second = (clone(ensemble).fit(X, y).estimators_samples_ for _ in range(2))
    assert len({tuple(rows) for rows in first}) == 5
    assert all(map(np.array_equal, first, second))


def global_states():
    return random.getstate(), pickle.dumps(np.random.get_state()), torch.get_rng_state().tolist()  # noqa: NPY002


def test_global_generators_neither_matter_nor_move(estimator):
    expected = result(clone(estimator).fit(X, y))
    random.seed(5), np.random.seed(5), torch.manual_seed(5)  # noqa: NPY002
    before = global_states()
    assert np.array_equal(result(estimator.fit(X, y)), expected)
    estimator.set_params(random_state=None).fit(X, y)
    assert global_states() == before


def test_pipeline_grid_search_and_pickle(sampler):
    pipeline = make_pipeline(sampler, LogisticRegression())
    grid = {f"{pipeline.steps[0][0]}__scoring": ["f1", "accuracy"]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X, y)
    restored = pickle.loads(pickle.dumps(search.best_estimator_))
    assert np.array_equal(restored.predict(X), search.predict(X))
    assert search.best_score_ > 0.8


def test_a_scorer_and_class_weights_may_name_the_users_labels(sampler):
    labels = np.array(["ok", "fraud"])[y]
    model = LogisticRegression(class_weight={"fraud": 2, "ok": 1})
    sampler.set_params(**{"reward": "training"} if hasattr(sampler, "reward") else {})
    for scoring in (make_scorer(f1_score, pos_label="fraud"), "f1"):
        sampler.set_params(estimator=model, scoring=scoring)
        predicted = clone(model).fit(*sampler.fit_resample(X, labels)).predict(X)
        assert sampler.best_score_ == pytest.approx(f1_score(labels, predicted, pos_label="fraud"))


@pytest.mark.parametrize(
    ("labels", "message"),
    [(y * 0, "only one class"), (y / y.max() * np.nan, "NaN")],
)
def test_bad_labels_are_explained(estimator, labels, message):
    with pytest.raises(SkewbenchError, match=message):
        estimator.fit(X, labels)


def not_for_us(estimator):
    if isinstance(estimator, sb.ReinforcedClassifier):
        names = [f"sample_weights_{kind}" for kind in ("pandas_series", "not_an_array", "list")]
        names += ["sample_weights_shape", "sample_weights_not_overwritten"]
        names += [f"sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
        names += ["all_zero_sample_weights_error", "classifiers_one_label_sample_weights"]
        return {f"check_{name}": "it trains on a metric, and refuses weights" for name in names}
    if not hasattr(estimator, "n_estimators"):
        return {}
    resampled = "rows are drawn at random, so a weight of 2 is not a repeated row"
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": resampled for kind in ("dense", "sparse")
    }


def smallest(estimators):
    """The libraries' checks are of the interface, so two members and a few fits will do."""
    for estimator in estimators.values():
        params = estimator.get_params()
        sizes = {"n_estimators": 2, "max_fits": 20 if "n_estimators" in params else 8, "rounds": 1}
        yield clone(estimator).set_params(**{name: sizes[name] for name in sizes.keys() & params})


@parametrize_with_checks([*smallest(CLASSIFIERS)], expected_failed_checks=not_for_us)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@imblearn_checks.parametrize_with_checks([*smallest(SAMPLERS)])
def test_imbalanced_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("make", [pa.table, pl.DataFrame])
def test_other_frames_come_back_as_they_came(sampler, make):
    columns = dict(zip("abcde", X.T, strict=True))
    expected = clone(sampler).fit(pd.DataFrame(columns), y).sample_indices_
    rows, labels = sampler.fit_resample(table := make(columns), pl.Series(y))
    assert type(rows) is type(table) and isinstance(labels, pl.Series)
    assert np.array_equal(rows["c"], X[expected, 2])


@pytest.mark.filterwarnings("ignore:The smoothed reward")
@pytest.mark.parametrize("make", [list, pd.Series])
def test_texts_go_to_a_pipeline_that_reads_them(sampler, make):
    texts = [f"{'prize' if spam else 'lunch'} w{i % 11}" for i, spam in enumerate(y)]
    sampler.set_params(estimator=make_pipeline(TfidfVectorizer(), LogisticRegression(C=100)))
    rows, _ = sampler.fit_resample(make(texts), y)
    assert type(rows) is make and list(rows) == [texts[i] for i in sampler.sample_indices_]
    assert sampler.best_score_ > 0.9


def test_a_pipeline_gets_weights_as_its_last_step_would():
    bare, piped = (
        sb.CostSensitiveClassifier(model, n_weights=5, random_state=0).fit(X, y, 1.0 + y)
        for model in (LogisticRegression(), make_pipeline("passthrough", LogisticRegression()))
    )
    assert (piped.route_, piped.n_fits_) == ("weight_search", bare.n_fits_)
    assert np.array_equal(piped.decision_function(X), bare.decision_function(X))


@pytest.mark.parametrize(
    ("cv", "message"), [(3, "from 1 positives"), (KFold(3), "1 rows of the rarer class")]
)
def test_one_positive_cannot_be_split(cv, message):
    with pytest.raises(SkewbenchError, match=message):
        sb.CostSensitiveClassifier(DecisionTreeClassifier(), cv=cv).fit(X, np.arange(120) == 3)


def test_a_number_of_folds_keeps_groups_whole():
    groups = np.arange(120) % 12

    class RefusesKnownGroups(DecisionTreeClassifier):
        def fit(self, X, y, sample_weight=None):
            self.seen_ = X[:, 0]
            return super().fit(X, y, sample_weight)

        def predict_proba(self, X):
            assert not np.isin(X[:, 0], self.seen_).any()
            return super().predict_proba(X)

    model = sb.CostSensitiveClassifier(RefusesKnownGroups(), n_weights=3, random_state=0)
    model.fit(np.column_stack([groups, X]), y, groups=pd.Series(groups).astype(str))
    assert model.n_fits_ == 3 * 3 + 1


def test_a_numpy_seed_or_generator_is_not_replaced():
    assert seeded(DecisionTreeClassifier(random_state=np.int64(3)), 9).random_state == 3
    trees = [DecisionTreeClassifier(random_state=np.random.RandomState(n)) for n in (1, 1, 2)]
    one, same, other = (seeded(tree, 9).random_state for tree in trees)
    assert one == same != other


def test_losing_the_smoothed_reward_is_said():
    gappy = np.where(np.eye(120, 5), np.nan, X)
    with pytest.warns(UserWarning, match="scored on the training rows"):
        sb.TrainableUnderSampler(DecisionTreeClassifier(), max_fits=10).fit(gappy, y)


def test_groups_are_routed_without_being_asked_for(estimator):
    if hasattr(estimator, "fit_resample"):
        estimator = make_pipeline(estimator, LogisticRegression())
    with config_context(enable_metadata_routing=True):
        params = {"groups": np.arange(120) % 10}
        scores = cross_validate(estimator, X, y, cv=GroupKFold(2), params=params)["test_score"]
    assert scores.min() > 0.6
