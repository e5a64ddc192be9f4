"""Set our BalanceCascade and EasyEnsemble beside those of imbalanced-ensemble.

That package pins an old scikit-learn, so it runs in an environment of its own:

    python -m venv other && other/bin/pip install imbalanced-ensemble
    python -m benchmarks.cross_check other/bin/python
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

from skewbench import BalanceCascadeClassifier, UnderBaggingClassifier
from skewbench.data.load import load_dataset
from skewbench.metrics import ranking_scores

SEEDS = 5
THEIRS = f"""
import sys
import numpy as np
from imbens.ensemble import BalanceCascadeClassifier, EasyEnsembleClassifier
from sklearn.tree import DecisionTreeClassifier

data, tree = np.load(sys.argv[1]), DecisionTreeClassifier(max_depth=4)
np.save(sys.argv[2], [
    [
        kind(estimator=tree, n_estimators=10, random_state=seed)
        .fit(data["X"], data["y"]).predict_proba(data["X_test"])[:, 1]
        for seed in range({SEEDS})
    ]
    for kind in (BalanceCascadeClassifier, EasyEnsembleClassifier)
])
"""


def main(python: str) -> None:
    print("| Data | Method | Our ROC AUC | Theirs | Correlation of scores |\n|---|---|--:|--:|--:|")
    tree = DecisionTreeClassifier(max_depth=4)
    for name in ("vehicle", "page_blocks", "yeast3"):
        data = load_dataset(name)
        X, X_test, y, y_test = train_test_split(
            data.X.to_numpy(), data.y.astype(int), stratify=data.y, random_state=0
        )
        with tempfile.TemporaryDirectory() as folder:
            rows, scores = Path(folder, "rows.npz"), Path(folder, "scores.npy")
            np.savez(rows, X=X, y=y, X_test=X_test)
            subprocess.run([python, "-c", THEIRS, rows, scores], check=True)
            others = np.load(scores)
        kinds = {"BalanceCascade": BalanceCascadeClassifier, "EasyEnsemble": UnderBaggingClassifier}
        for (title, kind), theirs in zip(kinds.items(), others, strict=True):
            models = (kind(tree, random_state=seed).fit(X, y) for seed in range(SEEDS))
            ours = np.array([ranking_scores(model, X_test) for model in models])
            aucs = [np.mean([roc_auc_score(y_test, s) for s in side]) for side in (ours, theirs)]
            alike = np.corrcoef(ours.mean(axis=0), theirs.mean(axis=0))[0, 1]
            print(f"| {name} | {title} | {aucs[0]:.3f} | {aucs[1]:.3f} | {alike:.3f} |")


if __name__ == "__main__":
    main(sys.argv[1])
