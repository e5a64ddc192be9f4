import numpy as np
import pytest
from imblearn.under_sampling import AllKNN, EditedNearestNeighbours, TomekLinks
from sklearn.linear_model import LogisticRegression

from skewbench.evaluate.methods import all_rows, clean, resampling
from skewbench.evaluate.methods.resampling import oversampled
from skewbench.evaluate.methods.task import Task, ratio_grid
from skewbench.evaluate.spec import Budget
from skewbench.metrics import get_metric


def task_of(positives, negatives, **others):
    y = (np.arange(positives + negatives) < positives).astype(np.int8)
    X = np.random.default_rng(positives).normal(size=(len(y), 4)) + y[:, None]
    return Task(X, y, LogisticRegression(), get_metric("mcc"), **others)


@pytest.mark.parametrize(
    ("kind", "sampler"),
    [("tomek", TomekLinks), ("enn", EditedNearestNeighbours), ("allknn", AllKNN)],
)
@pytest.mark.parametrize(("positives", "negatives"), [(100, 4000), (300, 340)])
def test_cleaning_of_large_data_is_imbalanced_learns(kind, sampler, positives, negatives):
    task, reference = task_of(positives, negatives), sampler()
    reference.fit_resample(task.X, task.y)
    assert len(reference.sample_indices_) < len(task.y)
    assert clean.clean_large(task.X, task.y == 1, kind).tolist() == sorted(
        reference.sample_indices_
    )


def test_ratios_are_log_spaced_from_balance_to_short_of_the_data():
    assert [s["ratio"] for s in ratio_grid(task_of(10, 160, budget=Budget(grid_size=4)))] == [
        1,
        2,
        4,
        8,
    ]
    assert ratio_grid(task_of(10, 10)) == [{"ratio": 1}]


@pytest.mark.parametrize("kind", ["rus", "nearmiss"])
@pytest.mark.parametrize("counts", [(20, 200), (200, 20)])
def test_undersampling_shrinks_the_larger_class(kind, counts):
    task = task_of(*counts)
    assert sorted(np.bincount(task.y[resampling.undersample(task, kind, 2.5).kept])) == [20, 50]


def test_weights_at_ratio_one_are_scikit_learns_balanced_ones():
    task = task_of(20, 200)
    balanced = LogisticRegression(class_weight="balanced").fit(task.X, task.y)
    assert all_rows.class_weight(task, 1).model.coef_ == pytest.approx(balanced.coef_)


@pytest.mark.parametrize("kind", ["smote", "adasyn", "ros"])
def test_oversampling_invents_no_fractional_category(kind):
    plain, rng = task_of(30, 300), np.random.default_rng(0)
    X = np.column_stack([plain.X, np.eye(3)[rng.integers(0, 3, 330)], rng.choice([-2, 0.5], 330)])
    rows, labels = oversampled(Task(X, plain.y, None, plain.metric, blocks=((4, 7),)), kind, 1)
    assert labels.sum() > 280
    assert np.array_equal(rows[:330], X)
    assert {tuple(row) for row in rows[:, 4:7]} == {(1, 0, 0), (0, 1, 0), (0, 0, 1)}
    assert set(rows[:, 7]) == {-2, 0.5}
