"""The paper's scores, each paired with the cell of ours that answers to it."""

from pathlib import Path

import pandas as pd

CELL = ["dataset", "classifier", "metric", "scored_on", "method"]


def published_scores() -> pd.DataFrame:
    """One row for each cell of each `source` table, under our name for its classifier."""
    table = pd.read_csv(Path(__file__).with_name("published.csv"))
    by_gradient = (table.dataset == "page_blocks") & table.method.isin(["rl", "cost_sensitive"])
    table.loc[by_gradient | (table.classifier == "cnn"), "classifier"] = "mlp"
    with_tu = table.method.isin(["tu", "smote_tu", "adasyn_tu"])
    table.loc[(table.dataset == "sms_spam") & with_tu, "classifier"] = "logistic_c100"
    return table.rename(columns={"score": "published"})
