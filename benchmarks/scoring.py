"""The recommended model's speed and memory, beside a plain LightGBM of 150 trees.

    python -m benchmarks.scoring [ROWS]

The table has an identifier, 14 numbers and 6 categories. Both models learn from 20,000 rows, ours
by `compare` with its defaults. Times are CPU seconds on one thread, taken in turns. A file is
scored by a process of its own, whose start counts too.

On a busy AMD EPYC our model has about 200 small trees, and LightGBM takes 40 microseconds a row.
The manual's larger model has twice as many, and derived columns. With labels, `check` peaks at 455
MB on 2,000,000 rows and 440 MB on 200,000.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import lightgbm
import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv
from scipy.special import expit

import skewbench
from benchmarks.timing import compare
from skewbench.advice.model import Model

LEVELS = (2, 4, 8, 16, 50, 200)
CATEGORIES = [f"c{place}" for place in range(len(LEVELS))]
_PANDAS = f"""
import sys, lightgbm, pandas as pd

booster = lightgbm.Booster(model_file=sys.argv[1])
rows = pd.read_csv(sys.argv[2], dtype=dict.fromkeys({CATEGORIES}, "category"))
chances = booster.predict(rows[booster.feature_name()], num_threads=1)
scored = rows[["claim_id"]].assign(probability=chances, label=(chances > 0.1).astype(int))
scored.to_csv(sys.argv[3], index=False)
"""
# A child's peak memory starts from its parent's, so the parent must be a small one.
_MEASURED = """
import resource, subprocess, sys

status = subprocess.run(sys.argv[1:], capture_output=True, text=True)
if status.returncode not in (0, 3):
    sys.exit(status.stderr)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))
"""


def table(rows: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    columns = {"claim_id": np.char.add(f"C{seed}-", rng.permutation(rows).astype(str))}
    columns |= {f"x{n}": rng.normal(100, 20, rows).round(2 + n % 3) for n in range(10)}
    columns |= {f"n{n}": rng.poisson(3 * 4**n, rows) for n in range(4)}
    risk = (columns["x0"] - 100 + np.abs(columns["x1"] - 100)) / 20
    risk += 1.5 * (columns["x2"] > 110) * (columns["n0"] > 3)
    for place, (name, count) in enumerate(zip(CATEGORIES, LEVELS, strict=True)):
        codes = rng.integers(count, size=rows)
        columns[name] = np.array([f"level-{code}" for code in range(count)])[codes]
        risk += 0.5 * np.sin(codes * (place + 1))
    columns["x9"][rng.random(rows) < 0.1] = np.nan
    return pd.DataFrame(columns | {"fraud": (rng.random(rows) < expit(risk - 5.5)).astype(int)})


def write(path: Path, rows: int, copies: int = 1) -> Path:
    new = pa.Table.from_pandas(table(rows, 1))
    style = csv.WriteOptions(quoting_style="none")
    with csv.CSVWriter(path, new.schema, write_options=style) as writer:
        for _ in range(copies):
            writer.write(new)
    return path


def measure(*arguments: object) -> tuple[float, float]:
    """CPU seconds and peak MB of a Python process."""
    command = [sys.executable, "-c", _MEASURED, sys.executable, *map(str, arguments)]
    output = subprocess.check_output(command, env=os.environ | {"OMP_NUM_THREADS": "1"})
    seconds, megabytes = map(float, output.split())
    return seconds, megabytes


def show(work: str, ours: float, other: float, unit: str) -> None:
    print(f"| {work} | {ours:,.1f} {unit} | {other:,.1f} {unit} | {ours / other:.2f} |", flush=True)


def one_row(model: Model, booster: lightgbm.Booster, X: pd.DataFrame) -> None:
    """Each call gets another of 1,000 rows."""
    dicts = X[:1000].to_dict("records")
    arrays = X.assign(**{name: X[name].cat.codes for name in CATEGORIES}).to_numpy(float)[:1000]
    model.predict_proba(dicts[0])
    theirs, ours = compare(
        lambda: [booster.predict(row, num_threads=1) for row in arrays[:, None]],
        lambda: [model.predict_proba(row) for row in dicts],
        rounds=7,
    )
    show("One row as a dict, against LightGBM on an array", 1000 * ours, 1000 * theirs, "µs")


def main(rows: str = "1000000") -> None:
    training = table(20_000, 0)
    model = skewbench.compare(training, "fraud", progress=False).model
    X = training.drop(columns=["claim_id", "fraud"]).astype(dict.fromkeys(CATEGORIES, "category"))
    settings = {"objective": "binary", "verbose": -1, "num_threads": 1}
    booster = lightgbm.train(settings, lightgbm.Dataset(X, training.fraud), 150)
    print(f"{model}\n\n| Work | Ours | Against | Ratio |\n|---|--:|--:|--:|")
    one_row(model, booster, X)

    count = int(rows)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model.save(folder / "model")
        booster.save_model(folder / "plain.txt")
        file = write(folder / "new.csv", count)
        out = folder / "scored.csv"

        def run(command: str, file: Path) -> tuple[float, float]:
            flags = ["--out", out] if command == "predict" else []
            return measure("-m", "skewbench", command, folder / "model", file, *flags)

        plain = ["-c", _PANDAS, folder / "plain.txt", file, out]
        turns = [(run("predict", file)[0], measure(*plain)[0]) for _ in range(3)]
        work = f"{count:,} rows from CSV to CSV, against pandas with LightGBM"
        show(work, *map(median, zip(*turns, strict=True)), "s")
        larger = write(folder / "larger.csv", count, copies=10)
        for command in ("predict", "check"):
            work = f"Peak memory of `{command}` on {10 * count:,} rows, against {count:,}"
            show(work, run(command, larger)[1], run(command, file)[1], "MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
