"""`skewbench report --metric`, against scikit-learn's metrics of the same predictions."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from skewbench.bench.analysis.rescoring import rescored
from skewbench.data.dataset import Dataset
from skewbench.errors import SkewbenchError
from skewbench.evaluate.classifiers import CLASSIFIERS
from skewbench.evaluate.predictions import predictions_table
from skewbench.evaluate.run import evaluate
from skewbench.evaluate.spec import Budget, RunSpec
from skewbench.evaluate.split import make_splits
from tests.report.test_commands import skewbench, store

pytestmark = pytest.mark.usefixtures("undrawn")
EXPECTED = {
    "roc_auc": lambda fold: metrics.roc_auc_score(fold.y, fold.score),
    "brier": lambda fold: -metrics.brier_score_loss(fold.y, fold.probability),
    "log_loss_calibrated": lambda fold: -metrics.log_loss(fold.y, fold.calibrated),
    "f2": lambda fold: metrics.fbeta_score(fold.y, fold.flagged_tuned, beta=2),
    "recall_at_top:0.1": lambda fold: fold.nlargest(10, "score").y.sum() / fold.y.sum(),
}


@pytest.fixture(scope="module")
def fits():
    """For each method: its rows of results.csv and its predictions, over three folds."""
    rng = np.random.default_rng(0)
    y = rng.random(300) < 0.2
    data = Dataset.from_frame(pd.DataFrame({"x": rng.normal(y), "y": y}), "y")
    rows = np.arange(300)
    folds = [(rows[rows % 3 != k], rows[rows % 3 == k]) for k in range(3)]
    splits = list(make_splits(data, rows, folds, 0))
    found = {}
    for method in ("org", "rus"):
        spec = RunSpec(
            **{"protocol": "heldout", "dataset": "mine", "classifier": "logistic"},
            **{"method": method, "metrics": ["mcc"], "seed": 0, "inner_folds": 2},
            budget=Budget(grid_size=1),
            classifier_entry=CLASSIFIERS["logistic"],
        )
        outcomes = [evaluate(spec, run, split) for run, split in enumerate(splits)]
        found[method] = [outcome.rows[0] for outcome in outcomes], predictions_table(spec, outcomes)
    return found


@pytest.fixture
def results(fits, make_results):
    cells = {("mine", "logistic", method, "mcc"): rows for method, (rows, _) in fits.items()}
    return make_results("heldout", cells)


@pytest.fixture
def predictions(fits, tmp_path):
    for method, (_, table) in fits.items():
        (tmp_path / f"run/predictions/mine/logistic/{method}").mkdir(parents=True)
        table.to_parquet(tmp_path / f"run/predictions/mine/logistic/{method}/0.parquet")
    return tmp_path / "run/predictions"


def expected(fits, score):
    return [score(fold) for _, table in fits.values() for _, fold in table.groupby("run")]


@pytest.mark.parametrize("name", EXPECTED)
def test_a_built_in_metric_needs_only_results_csv(name, results, fits, tmp_path):
    found = rescored(results, name, tmp_path).rows.score_tuned
    assert found.tolist() == pytest.approx(expected(fits, EXPECTED[name]), abs=1e-5)


@pytest.mark.parametrize("name", EXPECTED)
def test_without_its_column_it_comes_from_the_predictions(name, results, fits, predictions):
    results.rows[["roc_auc", "brier", "log_loss_calibrated", "tp", "recall_at_top:0.1"]] = np.nan
    with pytest.raises(SkewbenchError, match="These results hold no"):
        rescored(results, name, predictions / "absent")
    found = rescored(results, name, predictions).rows.score_tuned
    assert found.tolist() == pytest.approx(expected(fits, EXPECTED[name]), abs=1e-5)


def test_predictions_of_another_fit_are_not_used(results, predictions):
    results.rows.loc[results.rows.method == "rus", "average_precision"] += 0.01
    cells = rescored(results, "recall_at_top:0.3", predictions).summary()
    assert cells.status.tolist() == ["ok", "not_recorded"]


def test_a_users_own_metric_gets_a_report(results, fits, predictions, tmp_path):
    store(results, tmp_path / "run")
    code = "def caught(fold):\n    return (fold.y * fold.flagged_tuned).sum()\n"
    (tmp_path / "mine.py").write_text(code + "def broken(fold):\n    return fold.nothing\n")
    command = ("report", tmp_path / "run", "--out", tmp_path / "out", "--metric")
    skewbench(*command, f"{tmp_path}/mine.py:caught")
    caught = expected(fits, lambda fold: fold.y[fold.flagged_tuned].sum())
    summary = pd.read_csv(tmp_path / "out/summary.csv")
    assert summary.score.tolist() == pytest.approx(np.reshape(caught, (2, 3)).mean(axis=1))
    page = (tmp_path / "out/report.md").read_text("utf-8")
    assert "ranked anew by caught. They were tuned for MCC." in page
    with pytest.raises(SkewbenchError, match=r"broken failed \(AttributeError"):
        skewbench(*command, f"{tmp_path}/mine.py:broken")
