import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skewbench.errors import SkewbenchError
from skewbench.splits import linked, make_folds


@given(seed=st.integers(0, 999), positives=st.integers(5, 60))
def test_folds_partition_the_rows_and_share_out_each_class(seed, positives):
    y = np.random.default_rng(seed).permutation(np.arange(200) < positives).astype(int)
    folds = make_folds(y, 5, seed)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(200))
    assert all(sorted(np.r_[train, test]) == list(range(200)) for train, test in folds)
    assert np.ptp([y[test].sum() for _, test in folds]) <= 1
    assert np.ptp([len(test) for _, test in folds]) <= 2


@given(seed=st.integers(0, 999), count=st.sampled_from([20, 100, 500]))
def test_no_training_row_is_as_late_as_a_test_row_or_in_its_group(seed, count):
    rng = np.random.default_rng(seed)
    y, time = (rng.random(600) < 0.2).astype(int), rng.integers(0, 90, 600)
    groups = rng.integers(0, count, 600)
    for train, test in make_folds(y, 4, seed, groups, time):
        assert time[train].max() < time[test].min()
        assert not set(groups[train]) & set(groups[test])


def test_links_pass_through_other_rows():
    groups = linked(np.array([0, 0, 1, 1, 2]), np.array([5, 6, 6, 7, 8]))
    assert len(set(groups[:4])) == 1
    assert groups[4] != groups[0]


def test_too_few_positives_are_counted_in_the_error():
    with pytest.raises(SkewbenchError, match=r"5 folds .* 3 positives .* 40 negatives"):
        make_folds((np.arange(43) < 3).astype(int), 5, 0)
