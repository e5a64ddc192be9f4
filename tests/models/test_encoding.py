import numpy as np
import pandas as pd
import pytest

from skewbench.errors import SkewbenchError
from skewbench.models.encoding import MAX_CATEGORIES, OneHotEncoding, OrdinalEncoding

TRAIN, TEST = pd.DataFrame({"x": [0.0, 1, 2, 3, 4]}), pd.DataFrame({"x": [2.0, 8]})


def one_hot(table, kinds, *scaling, **others):
    return OneHotEncoding.fit(OrdinalEncoding.fit(table, kinds), table, *scaling, **others)


@pytest.mark.parametrize(
    ("scaling", "expected"),
    [("standard", [0, 6 / 2**0.5]), ("range", [1, 7]), ("robust", [0, 3]), ("none", [2, 8])],
)
def test_test_rows_are_scaled_as_the_training_rows_were(scaling, expected):
    fitted = one_hot(TRAIN, {"x": "numeric"}, scaling, limits=(-1, 3))
    assert fitted(TEST)[:, 0] == pytest.approx(expected)


@pytest.mark.parametrize("scaling", ["none", "standard", "robust", "range"])
def test_standardise_changes_only_its_columns_and_only_without_scaling(scaling):
    train, test = (rows.assign(a=rows.x * 3, b=-rows.x) for rows in (TRAIN, TEST))
    kinds = dict.fromkeys(train, "numeric")
    expected = one_hot(train, kinds, scaling)(test)
    if scaling == "none":
        expected[:, 1] = [0, 6 / 2**0.5]
    fitted = one_hot(train, kinds, scaling, standardise=["a"])
    assert fitted(test) == pytest.approx(expected)


def test_standardise_refuses_a_column_that_is_not_numeric():
    with pytest.raises(SkewbenchError, match="Did you mean 'x'"):
        one_hot(TRAIN, {"x": "numeric"}, standardise=["X"])


def test_gaps_get_the_training_median_and_an_indicator():
    fitted = one_hot(pd.DataFrame({"x": [1, np.nan, 3, 11]}), {"x": "numeric"}, "none")
    assert fitted(pd.DataFrame({"x": [np.nan, 99]})).tolist() == [[3, 1], [99, 0]]


def test_blocks_cover_the_categories_however_many_and_new_ones_pass():
    table = pd.DataFrame({"few": ["a", "b", None] * 200, "many": [f"v{i}" for i in range(120)] * 5})
    fitted = one_hot(table, dict.fromkeys(table, "categorical"))
    assert fitted.blocks == [(0, 3), (3, 3 + MAX_CATEGORIES)]
    new = fitted(pd.DataFrame({"few": ["z"], "many": ["new"]}))
    assert (new[0, :3].sum(), new[0, 3:].sum()) == (0, 1)


def test_dates_and_text_become_finite_numbers():
    table = pd.DataFrame(
        {
            "day": pd.to_datetime(["2024-01-01", None, "2024-03-05"]),
            "note": ["red apple", None, "green apple"],
            "empty": ["!", "?", None],
        }
    )
    ordinal = OrdinalEncoding.fit(
        table, {"day": "date", "note": "text", "empty": "text"}, 0, "words"
    )
    X = OneHotEncoding.fit(ordinal, table, "none")(table)
    assert np.isfinite(X).all()
    assert X[2, :3].tolist() == [19787, 3, 1]
    assert X.shape == (3, 4 + 3 + 4)


def test_rare_levels_share_a_code_with_unseen_ones_and_not_with_gaps():
    shops = ["a"] * 9 + ["b"] * 5 + ["c"] * 4 + ["d"] * 3 + [None]
    fitted = OrdinalEncoding.fit(pd.DataFrame({"shop": shops}), {"shop": "categorical"})
    assert fitted.levels == [["a", None, "b"]]
    codes = fitted(pd.DataFrame({"shop": ["a", "b", "c", "d", "new", None]}))[:, 0]
    np.testing.assert_array_equal(codes, [0, 2, 1, 1, 1, np.nan])


@pytest.mark.parametrize("seed", range(8))
def test_encoding_the_matrix_again_changes_nothing(seed):
    """A stored `rare_event` model relies on this: it skips the estimator's own encoder."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            0: 2024010000 + rng.integers(60, size=200),
            1: rng.choice([0, 10**12], 200) + rng.integers(9, size=200) * (seed % 2),
            2: rng.geometric(0.1 * (1 + seed), 200),
        }
    )
    kinds = {0: "numeric", 1: "numeric", 2: "categorical"}
    once = pd.DataFrame(OrdinalEncoding.fit(table, kinds)(table))
    np.testing.assert_array_equal(OrdinalEncoding.fit(once, kinds)(once), once)


STEPS = np.arange(60)


@pytest.mark.parametrize(
    ("values", "precision"),
    [
        (2024010000 + STEPS, "float32"),
        (np.r_[0, 2024010000.0 + STEPS], "float32"),
        (2**62 + STEPS, "float32"),
        (np.uint64(2**63) + STEPS.astype(np.uint64), "float32"),
        (pd.array([*(2**62 + STEPS).tolist(), None], "Int64"), "float32"),
        (pd.array([*(2**62 + STEPS).tolist(), None], "int64[pyarrow]"), "float32"),
        (1.7e9 + STEPS / 1000, "float32"),
        (pd.date_range("2024-01-01", periods=60, freq="s"), "float32"),
        (np.r_[STEPS, 10**12 + STEPS], "float64"),
    ],
)
def test_numbers_keep_their_order_and_stay_apart(values, precision):
    table = pd.DataFrame({"x": values})
    kinds = {"x": "date" if table.x.dtype.kind == "M" else "numeric"}
    X = OrdinalEncoding.fit(table, kinds)(table)
    known = table.x.notna().to_numpy()
    assert (np.diff(X[known, 0]) > 0).all() and np.isnan(X[~known, 0]).all()
    assert X.dtype == precision


def test_ordinary_numbers_are_only_rounded():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "normal": rng.normal(size=30_000),
            "sums": rng.integers(9, size=30_000) * 0.1 + rng.integers(9, size=30_000) * 0.1,
            "single": rng.normal(1e9, 1e3, 30_000).astype(np.float32),
            "constant": 1e12,
            "empty": np.nan,
        }
    )
    X = OrdinalEncoding.fit(table, dict.fromkeys(table, "numeric"))(table)
    np.testing.assert_array_equal(X, table.to_numpy(np.float32), strict=True)


def test_long_codes_stay_exact_beside_a_gap():
    table = pd.DataFrame({"code": pd.array([2**62, 2**62 + 1] * 5 + [None], "Int64")})
    X = OrdinalEncoding.fit(table, {"code": "categorical"})(table)
    np.testing.assert_array_equal(X[:, 0], [0, 1] * 5 + [np.nan])
