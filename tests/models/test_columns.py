import lightgbm
import numpy as np
import pytest

from skewbench.models import trees as columns
from skewbench.models.trees import MANY_ROWS, LightGBMTrees


def table(rows, dtype, gappy):
    rng = np.random.default_rng(rows)
    X = np.column_stack([rng.normal(size=(rows, 3)).round(1), rng.integers(12, size=(rows, 2))])
    X[rng.random(X.shape) < 0.1 * np.array(gappy)] = np.nan
    signal = np.nan_to_num(X[:, :3], nan=2).sum(axis=1) + (X[:, 3:] % 3 == 0).sum(axis=1)
    return X.astype(dtype), signal + rng.normal(size=rows) > 2


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("params", "plain"),
    [
        ({}, True),
        ({"max_cat_to_onehot": 100, "num_leaves": 64}, True),
        ({"min_data_in_leaf": 5000}, True),
        ({"num_leaves": 200, "min_data_in_leaf": 1}, False),
        ({"zero_as_missing": True}, False),
        ({"linear_tree": True}, False),
        ({"boosting": "rf", "feature_fraction": 0.5}, False),
    ],
)
def test_many_rows_get_lightgbms_own_scores(dtype, params, plain):
    rows = lightgbm.Dataset(*table(3000, dtype, [1, 0, 0, 1, 0]), categorical_feature=[3, 4])
    booster = lightgbm.train({"objective": "binary", "verbose": -1, "n_jobs": 1} | params, rows, 15)
    X, _ = table(columns.BLOCK + MANY_ROWS, dtype, [1, 1, 1, 1, 1])
    X[:2, :3], X[2, 3:] = [[np.inf], [-np.inf]], 99
    scorer = LightGBMTrees.of(booster)
    assert (columns.plain_trees(scorer.booster) is not None) == plain
    np.testing.assert_array_equal(
        scorer.scores(X), booster.predict(X, raw_score=True, num_threads=1)
    )
