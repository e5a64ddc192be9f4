import numpy as np
import pytest

from skewbench.advice.design import design, search_seconds
from skewbench.data.dataset import Dataset
from skewbench.errors import SkewbenchError


def table(rows, columns, every=10, **others):
    X = np.random.default_rng(0).normal(size=(rows, columns))
    return Dataset.from_arrays(X, np.arange(rows) % every == 0, **others)


def test_the_experiment_shrinks_with_the_table_and_says_so():
    usual, wide = design(table(10_000, 40), "t", 0, 3), design(table(2000, 400), "t", 0, 3)
    assert (usual.settings, usual.notes) == ({"folds": 5, "inner_folds": 3}, [])
    assert wide.settings == {"folds": 3, "inner_folds": 3, "grid_size": 1}
    assert "smaller than usual" in wide.notes[0]
    assert design(table(2000, 400), "t", 0, 30) == usual


def test_few_groups_get_few_folds_or_a_message():
    plan = design(table(100, 2, groups=np.arange(100) // 25), "t", 0, 3)
    assert plan.settings == {"folds": 3, "inner_folds": 2}
    assert "3 folds" in plan.notes[0]
    with pytest.raises(SkewbenchError, match="10 positive and 90 negative"):
        design(table(100, 2, groups=np.arange(100) // 50), "t", 0, 3)


def test_searches_fit_the_time_that_is_left():
    costs = {"logistic": 0.01, "boosting": 0.5}
    short, long = (search_seconds(costs, 1, 5, left, 2, 100) for left in (120, 1200))
    assert list(short) == ["logistic"]
    assert 6 * short["logistic"] < 120
    assert 100 * 0.5 < long["boosting"] < 1200 / 6
    assert search_seconds(costs, 1, 5, 1200, 1, 100)["boosting"] < 1200 / 11
    assert search_seconds(costs, 1, 5, -10, 2, 100) == {}
