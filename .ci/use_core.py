"""Use skewbench-core as its user would. check-core runs this in an empty folder."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
from sklearn.datasets import make_classification
from sklearn.metrics import roc_auc_score

import skewbench
from skewbench.data.load import load_dataset

MOST_MEGABYTES = 650
REMEDY = "pip uninstall -y skewbench-core && pip install "
REPORT = Path(__file__).parents[1] / "reports/field"
X, y = make_classification(400, 5, weights=[0.85], class_sep=2, random_state=0)


def command(*words: str | Path) -> subprocess.CompletedProcess[str]:
    script = Path(sys.executable).with_name("skewbench")
    return subprocess.run([script, *words], capture_output=True, text=True)


def output(*words: str) -> str:
    done = command(*words)
    assert done.returncode == 0, done.stderr
    return done.stdout


def check_what_it_has() -> None:
    table = pd.DataFrame(X, columns=list("abcde")).assign(label=y)
    table.to_csv("rows.csv.gz", index=False)
    table.to_excel("rows.xlsx", index=False)
    table.to_parquet("rows.parquet")
    assert "400 rows" in output("inspect", "rows.xlsx", "--target", "label")
    output("compare", "rows.csv.gz", "--target", "label", "--out", "advice")
    assert set(pd.read_csv("advice/results.csv").status) == {"ok"}
    assert Path("advice/report.html").stat().st_size > 0
    output("predict", "advice", "rows.parquet", "--reasons", "1", "--out", "scored.csv")
    assert roc_auc_score(y, pd.read_csv("scored.csv").probability) > 0.9
    assert json.loads(output("check", "advice", "rows.xlsx", "--json"))["ok"]
    model = skewbench.RareEventClassifier(random_state=0).fit(X, y)
    assert roc_auc_score(y, model.predict_proba(X)[:, 1]) > 0.9


def check_what_it_lacks() -> None:
    assert not any(map(find_spec, ["torch", "numba", "snakemake", "kaggle"]))
    compare = ["compare", "rows.parquet", "--target", "label", "--out", "refused"]
    commands: list[list[str | Path]] = [
        ["run"],
        ["report", REPORT, "--out", "rebuilt"],
        ["merge", REPORT, REPORT, "--out", "merged"],
        [*compare, "--classifier", "logistic", "--methods", "tu"],
        [*compare, "--classifier", "xgboost"],
    ]
    wrong = []
    for words in commands:
        done = command(*words)
        last_line = done.stderr.strip().rpartition("\n")[2]
        if done.returncode != 1 or REMEDY not in last_line or "Traceback" in done.stderr:
            wrong.append(f"skewbench {words}: {done.stderr}")
    calls = {
        "TrainableUnderSampler": lambda: skewbench.TrainableUnderSampler().fit(X, y),
        "load_dataset": lambda: load_dataset("vehicle"),
    }
    for name, call in calls.items():
        try:
            call()
            wrong.append(f"{name} raised nothing")
        except (ValueError, ImportError) as error:
            if "pip install " not in str(error):
                wrong.append(f"{name}: {error!r}")
    assert not wrong, "\n".join(["These do not say what to install:", *wrong])


def check_size() -> None:
    """All files of the environment count, with their bytecode and pip itself."""
    files = (path for path in Path(sys.prefix, "lib").rglob("*") if path.is_file())
    megabytes = sum(path.stat().st_size for path in files) / 1e6
    print(f"skewbench-core takes {megabytes:.0f} MB.")
    assert megabytes < MOST_MEGABYTES


if __name__ == "__main__":
    check_what_it_has()
    check_what_it_lacks()
    check_size()
