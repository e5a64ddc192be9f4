import numpy as np
import pytest

from skewbench.api.plan import Request, make_plan
from skewbench.data.dataset import Dataset
from skewbench.errors import SkewbenchError


def plan(core_minutes, rows, columns, every=10, **others):
    X = np.random.default_rng(0).normal(size=(rows, columns))
    table = Dataset.from_arrays(X, np.arange(rows) % every == 0, **others)
    return make_plan(table, Request([], {}, [], None, 3, 1, 0), core_minutes)


def test_the_experiment_shrinks_with_the_table_and_says_so():
    usual = plan(6, 1000, 40)
    assert (len(usual.folds), usual.inner_folds, usual.notes) == (5, 3, [])
    assert [len(specs) for specs in usual.specs("mcc")] == [7, 0]
    large = plan(6, 100_000, 27)
    assert "60,000 of its 100,000 rows" in large.notes[0]
    assert large.rows.y.mean() == 0.1
    too_slow = [spec.pair for spec in large.specs("mcc")[1]]
    assert too_slow == [("lightgbm", "class_weight"), ("lightgbm", "rus")]


def test_few_groups_get_few_folds_or_a_message():
    few = plan(3, 100, 2, groups=np.arange(100) // 25)
    assert (len(few.folds), few.inner_folds) == (3, 2)
    assert "3 folds" in few.notes[0]
    with pytest.raises(SkewbenchError, match="10 positive and 90 negative"):
        plan(3, 100, 2, groups=np.arange(100) // 50)


def test_a_sample_keeps_enough_positives_to_choose_by():
    assert plan(3, 4000, 600, every=40).rows.y.sum() == 75
