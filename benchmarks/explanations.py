"""What directions cost, and how contributions add up: `python -m benchmarks.explanations`.

On two design sets, `RareEventClassifier` is fitted on three folds, free and with directions. For
100 held-out rows of each, each such column is swept over its quantiles and out to 1e14 both ways.

Average precision goes from 0.145 to 0.144 on Lending Club (four columns), and stays at 0.752 on the
Polish bankruptcies (three). Rows that move the wrong way somewhere go from 100% to 0%. The first
explanation takes 0.2 to 0.5 CPU seconds.
"""

import time
import warnings

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.metrics import average_precision_score, log_loss
from sklearn.model_selection import StratifiedKFold

from skewbench import RareEventClassifier
from skewbench.data.load import load_dataset

DIRECTIONS = {
    "lending_club": {"int_rate": 1, "revol_util": 1, "inq_last_6mths": 1, "annual_inc": -1},
    # Profit and liabilities over assets, and the current ratio.
    "polish_bankruptcy": {"Attr1": -1, "Attr2": 1, "Attr4": -1},
}
SWEPT_ROWS = 100
FAR = np.array([0, 1e-9, 1e6, 1e14])
ROUNDING = 1e-12


def moves_the_wrong_way(model: RareEventClassifier, rows: pd.DataFrame, name: str) -> np.ndarray:
    is_wrong = np.zeros(SWEPT_ROWS, dtype=bool)
    for column, sign in DIRECTIONS[name].items():
        grid = np.unique(np.r_[rows[column].quantile(np.linspace(0, 1, 40)), FAR, -FAR])
        swept = rows.iloc[np.arange(SWEPT_ROWS).repeat(len(grid))]
        chances = model.predict_proba(swept.assign(**{column: np.tile(grid, SWEPT_ROWS)}))[:, 1]
        is_wrong |= (sign * np.diff(chances.reshape(SWEPT_ROWS, -1)) < -ROUNDING).any(axis=1)
    return is_wrong


def measure(name: str, *, constrained: bool) -> dict[str, float]:
    data = load_dataset(name)
    found = []
    for train, test in StratifiedKFold(3, shuffle=True, random_state=0).split(data.X, data.y):
        model = RareEventClassifier(
            monotonic_cst=DIRECTIONS[name] if constrained else None,
            random_folds=True,
            verbose=False,
            random_state=0,
        ).fit(data.X.iloc[train], data.y[train])
        rows = data.X.iloc[test]
        chances = model.predict_proba(rows)[:, 1]
        started = time.process_time()
        model.feature_importances_  # noqa: B018
        seconds = time.process_time() - started
        sums = model.contributions(rows[:SWEPT_ROWS]).sum(axis=1)
        found.append(
            {
                "average precision": average_precision_score(data.y[test], chances),
                "log loss": log_loss(data.y[test], chances),
                "rows that move the wrong way": moves_the_wrong_way(model, rows, name).mean(),
                "worst sum's error": np.abs(sums - logit(chances[:SWEPT_ROWS])).max(),
                "seconds for 1,000 rows": seconds,
            }
        )
    return pd.DataFrame(found).mean().to_dict()


if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*far outside")
    table = {
        (name, kind): measure(name, constrained=kind == "directions")
        for name in DIRECTIONS
        for kind in ("free", "directions")
    }
    print(pd.DataFrame(table).to_string(float_format="{:.3g}".format))
