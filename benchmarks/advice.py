"""How well `skewbench compare` chooses, and what it costs.

python -m benchmarks.advice quality [DATA SET ...]   by default field_development; or a group
python -m benchmarks.advice speed
python -m benchmarks.advice large

`quality` scores a held-back third of each set; the rule was designed on other splits of the same
sets. The call takes 3.5 CPU seconds on `lending_club` (6,570 rows), 53 on `flight_cancelled`
(224,522) and 107 on `polish_bankruptcy` (4,684 rows of 64 columns), mostly by whether LightGBM is
tuned. `speed` runs from starting Python to the written report, in 0.4 GiB.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat
from typing import Any

import joblib
import numpy as np
import pandas as pd

import skewbench
from benchmarks import generated
from skewbench.bench.config import load_config
from skewbench.data.load import load_dataset
from skewbench.evaluate.split import related_rows
from skewbench.files import digest
from skewbench.splits import make_folds

SOURCE = Path(skewbench.__file__).parents[1]
TRIAL = Path(__file__).with_name("advice_trial.py")


def quality(options: argparse.Namespace) -> Iterator[Any]:
    """The recommendation against always taking RareEventClassifier, on rows that neither saw."""
    wanted = options.datasets or "field_development"
    names = load_config({"preset": "field", "datasets": wanted}, Path.cwd()).datasets
    trial = joblib.Memory(options.cache, verbose=0).cache(_trial)
    for source in [*options.beside, SOURCE]:
        code = digest([path.read_bytes() for path in sorted(source.rglob("*.py"))])
        rows = {}
        for name in names:
            rows[name] = trial(name, options.rows, options.seed, source, code)
            yield name, rows[name]
        table = pd.DataFrame(rows).T.infer_objects()
        yield f"{source}, {table.seconds.sum():.0f} CPU seconds\n{table.round(3).to_string()}"
        for metric in ("AP", "MCC"):
            gains = table[metric] / table[f"rare_event {metric}"] - 1
            summary = gains.agg(["mean", "median", "min"]).map("{:+.1%}".format).to_dict()
            yield f"{metric} against RareEventClassifier: {summary}"


def _trial(name: str, most_rows: int | None, seed: int, source: Path, code: str) -> dict[str, Any]:
    """`code` only tells the cache that the source has changed."""
    data = load_dataset(name, allow_large=True)
    groups = related_rows(data)[0] if data.groups is None else data.groups
    train, test = make_folds(data.y, 3, seed, groups)[0]
    if most_rows:  # whole groups stay or go
        units = train if groups is None else groups[train]
        draws = np.random.default_rng(seed).random(units.max() + 1)[units]
        train = train[draws < most_rows / len(train)]
    roles = {} if data.groups is None else {"group": "related"}
    frame = data.X.copy().assign(label=data.y, **dict.fromkeys(roles.values(), data.groups))
    with TemporaryDirectory() as folder:
        file = Path(folder, "trial.pickle")
        pd.to_pickle((frame.iloc[train], frame.iloc[test], {"kinds": data.kinds, **roles}), file)
        command = [sys.executable, "-P", TRIAL, file]
        found = json.loads(subprocess.check_output(command, env=_importing(source)))
    return {"rows": len(train), "positives": int(data.y[train].sum())} | found


def speed(options: argparse.Namespace) -> Iterator[str]:
    with TemporaryDirectory() as folder:
        file = Path(folder, "rows.csv")
        generated.mixed(10_000, 0).to_csv(file, index=False)
        for place, source in enumerate([SOURCE, *options.beside]):
            command = ["compare", file, "--target", "label", "--out", Path(folder, str(place))]
            command += ["--minutes", "30"]  # the same plan, but no release can stop by the clock
            yield f"compare, 10,000 × 30, {source}: {_measured(command, source)}"
        code = "import sys, skewbench; skewbench.load(sys.argv[1])"
        command = [sys.executable, "-c", code, Path(folder, "0")]
        loads = repeat(lambda: subprocess.run(command, check=True), number=1, repeat=5)
        yield f"Starting Python and loading the model: {np.median(loads):.2f} s"
        model = skewbench.load(Path(folder, "0"))
        row = pd.read_csv(file).iloc[7].to_dict()
        calls = repeat(lambda: model.predict_proba(row), number=1, repeat=300)
        yield f"One row, {model}: {1000 * np.median(calls):.1f} ms"


def large(options: argparse.Namespace) -> Iterator[str]:
    rows = options.rows or 10**6
    with TemporaryDirectory() as folder:
        file = Path(folder, "rows.csv")
        generated.mixed(rows, 0).to_csv(file, index=False)
        out = Path(folder, "out")
        for command in (
            ["compare", file, "--target", "label", "--out", out],
            ["predict", out, file, "--out", Path(folder, "scored.csv")],
        ):
            yield f"{command[0]}, {rows:,} × 30: {_measured(command, SOURCE)}"


def _importing(source: Path) -> dict[str, str]:
    return os.environ | {"PYTHONPATH": str(source)}


def _measured(arguments: list[Any], source: Path) -> str:
    started = time.monotonic()
    command = [sys.executable, "-m", "skewbench", *arguments]
    process = subprocess.Popen(command, env=_importing(source))
    _, status, used = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, process.args)
    return (
        f"{used.ru_utime + used.ru_stime:.1f} CPU seconds, {time.monotonic() - started:.0f} s, "
        f"at most {used.ru_maxrss / 2**20:.1f} GiB"
    )


if __name__ == "__main__":
    parts = {"quality": quality, "speed": speed, "large": large}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("datasets", nargs="*")
    parser.add_argument(
        "--beside", type=Path, action="append", default=[], help="the src/ of a release to run too"
    )
    parser.add_argument("--seed", type=int, default=3, help="for the rows that are held back")
    parser.add_argument("--rows", type=int, help="about the most rows that `compare` gets")
    parser.add_argument(
        "--cache", type=Path, help="keeps finished data sets, so that a run resumes"
    )
    chosen = parser.parse_args()
    for block in parts[chosen.part](chosen):
        print(block, flush=True)
