import numpy as np
import pytest

from skewbench.advice.design import design
from skewbench.data.dataset import Dataset
from skewbench.errors import SkewbenchError


def table(rows, columns, every=10, **others):
    X = np.random.default_rng(0).normal(size=(rows, columns))
    return Dataset.from_arrays(X, np.arange(rows) % every == 0, **others)


def test_the_experiment_shrinks_with_the_table_and_says_so():
    usual, large = design(table(1000, 40), "t", 0, 6), design(table(100_000, 27), "t", 0, 6)
    assert (usual.settings, usual.notes, usual.reduced) == (
        {"folds": 5, "inner_folds": 3},
        [],
        False,
    )
    assert large.reduced and "60,000 of its 100,000 rows" in large.notes[0]
    assert large.rows.y.mean() == 0.1


def test_few_groups_get_few_folds_or_a_message():
    plan = design(table(100, 2, groups=np.arange(100) // 25), "t", 0, 3)
    assert plan.settings == {"folds": 3, "inner_folds": 2}
    assert "3 folds" in plan.notes[0]
    with pytest.raises(SkewbenchError, match="10 positive and 90 negative"):
        design(table(100, 2, groups=np.arange(100) // 50), "t", 0, 3)


def test_a_sample_keeps_enough_positives_to_choose_by():
    assert design(table(4000, 600, every=40), "t", 0, 3).rows.y.sum() == 75
