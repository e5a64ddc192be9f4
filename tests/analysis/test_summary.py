import numpy as np
import pytest
from scipy import stats

from skewbench.evaluate.results import as_table
from skewbench.evaluate.summary import summarise

CELL = {"dataset": "vehicle", "classifier": "svm_rbf", "method": "rus", "metric": "gmean"}


def summary(rows, protocol="paper"):
    shared = CELL | {"protocol": protocol, "status": "ok", "scored_on": "train"}
    table = as_table([shared | row for row in rows])
    return summarise(table, {"cells": {"vehicle/svm_rbf/rus": {"top": 5}}})


def test_the_setting_is_that_of_the_best_run_and_the_score_its_top_five():
    steady = [{"setting": "steady", "run": run, "score": 0.9} for run in range(20)]
    lucky = [{"setting": "lucky", "run": run, "score": run / 20} for run in range(20)]
    cell = summary(steady + lucky).iloc[0]
    assert (cell.setting, cell.n, cell.runs, cell.published) == ("lucky", 5, 20, 0.949)
    assert cell.score == pytest.approx(0.85)


def test_test_scores_come_from_the_runs_that_trained_best():
    train = [{"run": run, "score": run} for run in range(20)]
    test = [{"run": run, "score": -run, "scored_on": "test"} for run in range(20)]
    assert summary(train + test).set_index("scored_on").score.to_dict() == {
        "train": 17,
        "test": -17,
    }


@pytest.mark.parametrize("protocol", ["paper", "heldout"])
def test_one_lost_run_leaves_the_cell_without_a_score(protocol):
    rows = [{"run": 0, "score": 0.9}, {"run": 1, "status": "timeout", "message": "too slow"}]
    cell = summary(rows, protocol).iloc[0]
    assert (cell.status, cell.message) == ("timeout", "too slow")
    assert np.isnan(cell.score)


def test_a_cell_keeps_each_remark_of_its_runs_once():
    remarks = ["After 494 fits.", "", "After 74 fits.", "After 494 fits."]
    rows = [{"run": run, "score": 0.9, "message": text} for run, text in enumerate(remarks)]
    assert summary(rows).message[0] == "After 494 fits. After 74 fits."


def test_the_interval_over_folds_is_wider_than_the_ordinary_one():
    scores = [0.5, 0.6, 0.7, 0.4, 0.55]
    sizes = {"n_train": 80, "n_scored": 20, "scored_on": "test"}
    rows = [{"run": i, "score": s, "score_tuned": s, **sizes} for i, s in enumerate(scores)]
    cell = summary(rows, "heldout").iloc[0]
    ordinary = stats.ttest_1samp(scores, 0).confidence_interval()
    assert cell.score == pytest.approx(0.55)
    assert cell.ci_high - cell.ci_low == pytest.approx(1.5 * (ordinary.high - ordinary.low))
    assert np.isnan(cell.published)
