import numpy as np
import pandas as pd
import pytest

from skewbench.data.dataset import Dataset
from skewbench.evaluate.classifiers import CLASSIFIERS
from skewbench.evaluate.run import evaluate
from skewbench.evaluate.spec import Budget, RunSpec
from skewbench.evaluate.split import make_splits, outer_folds, related_rows


@pytest.fixture(scope="session")
def splits_of():
    def make(data, protocol="heldout", scaling="standard", **encoding):
        data = data if isinstance(data, Dataset) else Dataset.from_arrays(*data)
        groups, _ = related_rows(data)
        folds = outer_folds(data, groups, protocol, 5, 1, 0)
        return list(make_splits(data, groups, folds, scaling=scaling, **encoding))

    return make


@pytest.fixture(scope="session")
def run():
    def run_cell(method, split, classifier="logistic", index=0, **changes):
        budget = {key: changes.pop(key) for key in Budget.model_fields if key in changes}
        fields = {
            "protocol": "heldout" if len(split.y_test) else "paper",
            "metrics": ["mcc"],
            "budget": Budget(max_fits=60, grid_size=2, members=3).but(**budget),
            "inner_folds": 3,
            "classifier_entry": CLASSIFIERS[classifier],
        }
        cell = RunSpec(
            dataset="d", classifier=classifier, method=method, seed=0, **fields | changes
        )
        return pd.DataFrame(evaluate(cell, index, split).rows)

    return run_cell


@pytest.fixture(scope="session")
def clouds():
    y = (np.random.default_rng(1).random(300) < 0.15).astype(int)
    return np.random.default_rng(0).normal(size=(300, 3)) + 1.2 * y[:, None], y
