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


def test_blockscover_the_categories_however_many_and_new_ones_pass():
    table = pd.DataFrame({"few": ["a", "b", None] * 40, "many": [f"v{i}" for i in range(120)]})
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
    X = one_hot(table, {"day": "date", "note": "text", "empty": "text"}, "none")(table)
    assert np.isfinite(X).all()
    assert X[2, :3].tolist() == [19787, 3, 1]
    assert X.shape == (3, 4 + 3 + 4)
