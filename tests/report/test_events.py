"""The report of a run with and without history, on made-up results."""

import io

import pandas as pd
import pytest

from skewbench.bench.report.build import report_files

AP = "average_precision"
SAVED = "amount_saved:0:0.02"
DATASETS = {
    "made_up": {"half": "development", "generator": "card_payments"},
    "seen": {"half": "development"},
    "up": {"half": "evaluation"},
    "down": {"half": "evaluation"},
}
RATIOS = {"made_up": 9, "seen": 1, "up": 2.5, "down": 0.9}


def folds(mean):
    return [{"score": mean * factor, AP: mean * factor} for factor in (0.99, 1, 1.01)]


@pytest.fixture
def cells():
    cells = {}
    for name, ratio in RATIOS.items():
        cells[name, "own", "rare_event", AP] = folds(0.1 * ratio)
        cells[name, "own.no_history", "rare_event", AP] = folds(0.1)
        cells[name, "tree", "org", AP] = folds(0.04)
        cells[name, "tree.no_history", "org", AP] = folds(0.05)
    cells["up", "own", "rare_event", SAVED] = [{"score": 0.6, AP: 0.25}] * 3
    cells["up", "own.no_history", "rare_event", SAVED] = [{"score": 0.3, AP: 0.1}] * 3
    return cells


def test_the_finding_has_the_gain_on_real_sets_the_losses_and_the_money(cells, make_results):
    page = report_files(make_results("heldout", cells, datasets=DATASETS))["report.md"].decode()
    assert "History changes the average precision of RareEventClassifier" in page
    # The square root of 2.5 × 0.9, and its cube root
    assert "+50% on 2 evaluation data sets, +0% on 1 design data set and +31% on 3 real" in page
    assert "over 5% on down (−10%)" in page
    assert "gains in 2 of 8 comparisons, and loses that much in 5" in page
    assert "Of the 6 differences on real data, the folds show 5 beyond chance." in page
    assert "60.0% instead of 30.0% on up" in page
    assert "| RareEventClassifier, without history |" in page


def test_a_pair_that_lacks_a_score_is_shown_and_counts_in_no_mean(cells, make_results):
    cells["up", "tree.no_history", "org", AP] = ("failed", "It broke.")
    files = report_files(make_results("heldout", cells, datasets=DATASETS))
    tree = pd.read_csv(io.BytesIO(files["tables/history.csv"])).query("classifier == 'tree'")
    assert tree.set_index("dataset").ratio.dropna().to_dict() == pytest.approx(
        {"made_up": 0.8, "seen": 0.8, "down": 0.8}
    )
    table = files["tables/history.md"].decode()
    assert "| failed |" in table
    assert "on 2 only" in table
    assert "It broke." in files["report.md"].decode()


def test_a_run_without_any_score_says_so(cells, make_results):
    failed = dict.fromkeys(cells, ("failed", "It broke."))
    page = report_files(make_results("heldout", failed, datasets=DATASETS))["report.md"].decode()
    assert "No model has a score both with and without history." in page
