"""The preset `events`, on a small log of the user's."""

import numpy as np
import pandas as pd

from skewbench.bench.config import load_config
from skewbench.bench.layout import lay_out


def test_only_a_set_with_an_entity_runs_twice_and_only_one_with_an_amount_saves(tmp_path):
    raw = {"preset": "events", "datasets": "retail_return,bank_failure,email_spam"}
    layout = lay_out(load_config(raw, tmp_path))
    cells = layout.cells
    twins = {key.replace(".no_history", "") for key in cells if ".no_history" in key}
    assert twins == {k for k in cells if ".no_history" not in k and "email_spam" not in k}
    assert {cell.dataset for cell in cells.values() if len(cell.metrics) == 2} == {"retail_return"}
    assert not layout.left_out


def test_without_history_is_the_table_without_its_entity_on_the_same_folds(project):
    """Only a customer's past labels tell who is risky, and only the amount differs by row."""
    rng = np.random.default_rng(0)
    customer = rng.integers(100, size=1500)
    log = {
        "customer": [f"c{number}" for number in customer],
        "day": np.arange(1500) // 10,
        "amount": rng.lognormal(3, 1, 1500).round(2),
        "fraud": rng.random(1500) < np.where(customer < 10, 0.7, 0.02),
    }
    pd.DataFrame(log).to_csv(project.folder / "log.csv", index=False)
    entry = {"file": "log.csv", "target": "fraud", "time": "day", "amount": "amount"}
    entry["label_delay"] = 5
    define = {
        "datasets": {"log": entry | {"entity": "customer"}, "bare": entry | {"drop": ["customer"]}},
        "classifiers": {"tuned": {"estimator": "logistic", "grid": {"C": [0.001, 1]}}},
    }
    config = {"datasets": "log,bare", "classifiers": "tuned", "methods": "org", "folds": 2}
    project.run(preset="events", define=define, **config)

    rows = project.table().set_index(["dataset", "classifier"]).sort_index()
    history, twin, bare = (
        rows.loc[key, ["metric", "n_train", "score"]].reset_index(drop=True)
        for key in [("log", "tuned"), ("log", "tuned.no_history"), ("bare", "tuned")]
    )
    is_ranking = twin.metric == "average_precision"
    pd.testing.assert_frame_equal(twin[is_ranking], bare[is_ranking])
    assert history.n_train.equals(twin.n_train)
    assert (history.score[is_ranking] > 3 * twin.score[is_ranking]).all()
    assert "Of the money at stake" in (project.out / "report.md").read_text()
