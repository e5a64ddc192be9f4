import numpy as np
import pytest

from skewbench.api.plan import Request, make_plan
from skewbench.data.dataset import Dataset
from skewbench.errors import SkewbenchError


def plan(minutes, rows, columns, every=10, methods=(), cores=1, **others):
    X = np.random.default_rng(0).normal(size=(rows, columns))
    table = Dataset.from_arrays(X, np.arange(rows) % every == 0, **others)
    return make_plan(table, Request([], {}, list(methods), None, minutes, cores, 0))


def test_the_experiment_shrinks_with_the_table_and_says_so():
    usual = plan(3, 1000, 40)
    assert (len(usual.folds), usual.inner_folds, usual.notes) == (5, 3, [])
    assert [len(specs) for specs in usual.specs("mcc")] == [7, 0]
    large = plan(3, 100_000, 27)
    assert "60,000 of its 100,000 rows" in large.notes[0]
    assert large.rows.y.mean() == 0.1
    too_slow = [spec.pair for spec, _ in large.specs("mcc")[1]]
    assert too_slow == [("lightgbm", "class_weight"), ("lightgbm", "rus")]


def test_few_groups_get_few_folds_or_a_message():
    few = plan(3, 100, 2, groups=np.arange(100) // 25)
    assert (len(few.folds), few.inner_folds) == (3, 2)
    assert "3 folds" in few.notes[0]
    with pytest.raises(SkewbenchError, match="10 positive and 90 negative"):
        plan(3, 100, 2, groups=np.arange(100) // 50)


def test_a_sample_keeps_enough_positives_to_choose_by():
    assert plan(1.5, 4000, 600, every=40).rows.y.sum() == 75


def test_the_cores_do_not_size_the_plan():
    one, many = (plan(0.1, 20_000, 7, cores=cores) for cores in (1, 64))
    assert len(one.rows.y) == 6000
    assert one.rows.X.equals(many.rows.X)


def test_minutes_size_a_search_beforehand():
    assert plan(10, 1000, 7, methods=["tu"]).max_fits == 640
    short = plan(0.5, 1000, 7, methods=["tu"])
    assert 40 < short.max_fits < 640
    assert f"each search gets {short.max_fits} fits" in short.notes[0]
