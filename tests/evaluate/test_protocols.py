from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import matthews_corrcoef

from skewbench.config.entries import ClassifierEntry, MethodEntry
from skewbench.data.dataset import Dataset
from skewbench.evaluate.methods.registry import METHODS
from skewbench.evaluate.methods.task import Task
from skewbench.metrics import get_metric

LIGHT = [name for name in METHODS if name not in ("autogluon", "ebm", "chimeraboost")]


def briefly(method):
    return {"max_seconds": 0.5} if method == "flaml" else {}


@pytest.mark.parametrize("method", LIGHT)
def test_every_method_learns_under_the_papers_protocol(method, run, splits_of, clouds):
    rows = run(method, splits_of(clouds, "paper")[0], **briefly(method))
    assert set(rows.status) == {"ok"}
    # FLAML seeks a good ranking, and what it reaches at a threshold of 0.5 depends on the clock.
    assert rows.roc_auc.max() > 0.85 if method == "flaml" else rows.score.max() > 0.4
    assert METHODS[method].own_model or rows.fits.max() <= 60


def test_flaml_says_when_its_time_ends_before_a_fit(run, splits_of, clouds):
    rows = run("flaml", splits_of(clouds)[0], max_seconds=1e-9)
    assert rows.status[0] == "failed"
    assert "Raise max_seconds" in rows.message[0]


@pytest.mark.parametrize("method", LIGHT)
def test_other_test_rows_change_no_choice(method, run, splits_of, clouds):
    split = splits_of(clouds)[0]
    swapped = replace(split, X_test=-split.X_test, y_test=1 - split.y_test)
    first, second = (run(method, rows, **briefly(method)) for rows in (split, swapped))
    choices = ["status", "setting", "threshold", "n_kept", "fits", "train_score"]
    assert method == "flaml" or first[choices].equals(second[choices])  # it runs by the clock
    assert first.status[0] == "ok"
    assert first.roc_auc[0] > 0.75
    assert not METHODS[method].search or 50 <= first.fits[0] <= 60


@pytest.mark.parametrize("method", ["smote", "random_search", "tu_plus", "tu_bagging"])
def test_noise_scores_high_in_training_and_at_chance_held_out(method, run, splits_of):
    rng = np.random.default_rng(0)
    # One table's mean ROC AUC has a standard deviation near 0.045, so several are drawn.
    tables = [(rng.normal(size=(1000, 5)), rng.random(1000) < 0.1) for _ in range(4)]
    folds = [
        run(method, split, "tree", i, metrics=["roc_auc"])
        for noise in tables
        for i, split in enumerate(splits_of(noise))
    ]
    assert np.mean([fold.score for fold in folds]) == pytest.approx(0.5, abs=0.06)
    assert np.mean([fold.train_score for fold in folds]) > 0.6


def test_a_score_is_the_real_classifiers_on_the_test_fold(run, splits_of, clouds):
    split = splits_of(clouds)[2]
    model = LogisticRegression(tol=1e-6).fit(split.X, split.y)
    row = run("org", split).iloc[0]
    assert row.score == pytest.approx(matthews_corrcoef(split.y_test, model.predict(split.X_test)))
    moved = model.decision_function(split.X_test) > row.threshold
    assert row.score_tuned == pytest.approx(matthews_corrcoef(split.y_test, moved))


def test_eq9_is_scored_by_the_real_classifier_within_the_budget(run, splits_of, clouds):
    row = run("tu_plus", splits_of(clouds, "paper")[0]).iloc[0]
    assert 0.4 < row.eq9_score <= row.score
    assert row.fits == 60


class Counting(LogisticRegression):
    calls = 0

    def fit(self, X, y, sample_weight=None):
        Counting.calls += 1
        return super().fit(X, y, sample_weight)


@pytest.mark.parametrize(
    "method", ["org", "threshold", "rus", "hard_mining", "cost_sensitive", "spe", "eus"]
)
def test_every_inner_fit_is_counted(method, run, splits_of, clouds, monkeypatch):
    monkeypatch.setattr("sklearn.linear_model.Counting", Counting, raising=False)
    entry, Counting.calls = ClassifierEntry(estimator="sklearn.linear_model.Counting"), 0
    assert run(method, splits_of(clouds)[0], classifier_entry=entry).fits[0] == Counting.calls


def inner_folds(split):
    task = Task(split.X, split.y, None, get_metric("mcc"), protocol="heldout")
    return replace(task, groups=split.groups, time=split.time).folds()


def test_no_subject_crosses_an_outer_or_an_inner_split(splits_of, clouds):
    subjects = np.arange(120) // 10
    data = Dataset.from_arrays(clouds[0][:120], np.arange(120) % 5 == 0, groups=subjects)
    for split in splits_of(data):
        assert not set(split.groups) & set(subjects[split.test_rows])
        for train, test in inner_folds(split):
            assert not set(split.groups[train]) & set(split.groups[test])


def test_no_outer_or_inner_split_trains_on_later_rows(splits_of, clouds):
    for split in splits_of(Dataset.from_arrays(*clouds, time=np.arange(300))):
        assert split.time.max() < split.test_rows.min()
        for train, test in inner_folds(split):
            assert split.time[train].max() < split.time[test].min()


def test_identical_rows_share_a_fold_and_scaling_sees_only_training_rows(splits_of, clouds):
    X, y = clouds
    for split in splits_of((np.vstack([X, X]), np.r_[y, y])):
        assert set(np.bincount(split.test_rows % 300)) == {0, 2}
        assert split.X.mean(axis=0) == pytest.approx(0, abs=1e-12)


def test_smote_with_three_positives_gives_the_counts_and_no_score(run, splits_of, clouds):
    rows = run("smote", splits_of((clouds[0][:43], np.arange(43) < 3), "paper")[0])
    assert set(rows.status) == {"not_applicable"}
    assert "3 against 40" in rows.message[0]
    assert "score" not in rows


@pytest.mark.parametrize(("method", "classifier"), [("rl", "tree"), ("class_weight", "knn")])
def test_a_method_that_cannot_apply_says_why(method, classifier, run, splits_of, clouds):
    for protocol in ("paper", "heldout"):
        row = run(method, splits_of(clouds, protocol)[0], classifier).iloc[0]
        assert row.status == "not_applicable"
        assert "Classifier" in row.message


def test_the_real_count_of_rows_is_recorded(run, splits_of, clouds):
    from imblearn.over_sampling import ADASYN

    split = splits_of(clouds, "paper")[0]
    entry = MethodEntry(estimator="imblearn.over_sampling.ADASYN", params={"random_state": 0})
    delivered = len(ADASYN(random_state=0).fit_resample(split.X, split.y)[1])
    assert delivered != 2 * (split.y == 0).sum()
    assert run("mine", split, method_entry=entry).n_kept[0] == delivered


def test_a_users_ensemble_wraps_the_tasks_classifier(run, splits_of, clouds):
    entry = MethodEntry(
        estimator="imblearn.ensemble.BalancedBaggingClassifier", grid={"n_estimators": [2, 3]}
    )
    rows = run("mine", splits_of(clouds, "paper")[0], method_entry=entry)
    assert rows.fits.tolist() == [2, 3]
    assert rows.setting.tolist() == ["n_estimators=2", "n_estimators=3"]


def test_named_ratios_replace_the_grids_and_keep_its_other_settings(run, splits_of, clouds):
    split = splits_of(clouds, "paper")[0]
    whole = run("smote", split, grid_size=4).set_index("setting").score
    upper = [float(setting.removeprefix("ratio=")) for setting in whole.index[2:]]
    assert run("smote", split, ratios=upper).set_index("setting").score.equals(whole.iloc[2:])
    cascade = run("balance_cascade", split, ratios=[2.5], members=2).setting
    assert len(set(cascade)) == len(cascade) == 2
    assert cascade.str.contains("ratio=2.5").all()
