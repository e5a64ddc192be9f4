"""How good, fast and truthful `skewbench compare` is.

python -m benchmarks.advice quality [DATA SET ...]   by default field_development; or a group
python -m benchmarks.advice speed [SRC]              SRC is the src/ of a release to time too
python -m benchmarks.advice large
"""

import os
import subprocess
import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

import skewbench
from benchmarks import generated
from skewbench.advice.counts import Counts
from skewbench.advice.model import RangeWarning
from skewbench.bench.config import load_config
from skewbench.data.load import load_dataset
from skewbench.evaluate.split import related_rows
from skewbench.splits import make_folds

PLAIN = {"n_estimators": 200, "learning_rate": 0.03, "num_leaves": 12}
PLAIN |= {"colsample_bytree": 0.6, "min_child_samples": 30, "verbose": -1, "random_state": 0}


def quality(names: list[str]) -> Iterator[Any]:
    """Average precision on a third of the rows that `compare` never saw."""
    config = load_config({"preset": "field", "datasets": names or "field_development"}, Path.cwd())
    rows = {}
    for name in config.datasets:
        rows[name] = _held_back(name)
        yield name, rows[name]
    table = pd.DataFrame(rows).T.infer_objects()
    yield table.round(3).to_string()
    for other in ("best pair", "LightGBM"):
        gains = (table.recommended / table[other] - 1).agg(["mean", "median", "min"])
        yield f"Recommended against {other}: {gains.map('{:+.1%}'.format).to_dict()}"
    below, above = table.below.sum(), table.above.sum()
    yield f"Of {2 * len(table)} recalls and precisions, {below} below their range and {above} above"


def _held_back(name: str) -> dict[str, Any]:
    data = load_dataset(name, allow_large=True)
    train, test = make_folds(data.y, 3, 2, related_rows(data)[0])[0]
    roles = {} if data.groups is None else {"group": "related"}
    frame = data.X.copy().assign(label=data.y, **dict.fromkeys(roles.values(), data.groups))
    started, new, y = time.monotonic(), frame.iloc[test], data.y[test]
    result = skewbench.compare(
        frame.iloc[train], "label", positive="1", kinds=data.kinds, progress=False, **roles
    )
    seconds, chosen, scores = time.monotonic() - started, result.decision.chosen, {}
    for pair in result.decision.pairs:
        model = (result if pair == chosen else result.decide(pick=":".join(pair.key))).model
        scores[pair.key] = average_precision_score(y, model.predict_proba(new)[:, 1])
    found, ranges = Counts.of(y, result.model.predict(new)), chosen.counts.expected(len(y))
    achieved = {"recall": found.recall, "precision": found.precision or 0}
    X = data.X.astype({n: "category" for n, kind in data.kinds.items() if kind == "categorical"})
    X = X.set_axis(range(X.shape[1]), axis=1)
    plain = lightgbm.LGBMClassifier(**PLAIN).fit(X.iloc[train], data.y[train])
    return {
        "pair": ":".join(chosen.key),
        "recommended": scores[chosen.key],
        "best pair": max(scores.values()),
        "rare_event": scores.get(("own", "rare_event")),
        "LightGBM": average_precision_score(y, plain.predict_proba(X.iloc[test])[:, 1]),
        "below": sum(value < ranges[name][0] for name, value in achieved.items()),
        "above": sum(value > ranges[name][1] for name, value in achieved.items()),
        "seconds": seconds,
    }


def speed(releases: list[str]) -> Iterator[str]:
    with TemporaryDirectory() as folder:
        generated.mixed(10_000, 0).to_csv(file := Path(folder, "rows.csv"), index=False)
        for place, source in enumerate([None, *releases]):
            command = ["compare", file, "--target", "label", "--out", Path(folder, str(place))]
            yield f"compare, 10,000 × 30, {source or 'now'}: {_measured(command, source)}"
        code = "import sys, skewbench; skewbench.load(sys.argv[1])"
        command = [sys.executable, "-c", code, Path(folder, "0")]
        loads = repeat(lambda: subprocess.run(command, check=True), number=1, repeat=5)
        yield f"Starting Python and loading the model: {np.median(loads):.2f} s"
        model, row = skewbench.load(Path(folder, "0")), pd.read_csv(file).iloc[7].to_dict()
        calls = repeat(lambda: model.predict_proba(row), number=1, repeat=300)
        yield f"One row, {model}: {1000 * np.median(calls):.1f} ms"


def large(_: list[str]) -> Iterator[str]:
    with TemporaryDirectory() as folder:
        generated.mixed(10**6, 0).to_csv(file := Path(folder, "rows.csv"), index=False)
        out = Path(folder, "out")
        for command in (
            ["compare", file, "--target", "label", "--out", out],
            ["predict", out, file, "--out", Path(folder, "scored.csv")],
        ):
            yield f"{command[0]}, a million × 30: {_measured(command)}"


def _measured(arguments: list[Any], source: str | None = None) -> str:
    started, env = time.monotonic(), os.environ | ({"PYTHONPATH": source} if source else {})
    process = subprocess.Popen([sys.executable, "-m", "skewbench", *arguments], env=env)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, process.args)
    return f"{time.monotonic() - started:.0f} s, at most {used.ru_maxrss / 2**20:.1f} GiB"


if __name__ == "__main__":
    part = {"quality": quality, "speed": speed, "large": large}.get("".join(sys.argv[1:2]))
    if part is None:
        sys.exit(__doc__)
    warnings.simplefilter("ignore", RangeWarning)
    for block in part(sys.argv[2:]):
        print(block, flush=True)
