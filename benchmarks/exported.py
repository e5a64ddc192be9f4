"""ONNX Runtime beside Python: `python -m benchmarks.exported [DATA_SET ...]`.

On each design set of the field preset, three models are fitted on up to 4,000 rows and exported.
The graph then scores up to 4,000 other rows, as they are and with gaps, unseen levels and other
spellings strewn in. One row's time is set against `Booster.predict` of a LightGBM of 150 trees on
an array, which is LightGBM's fastest way from Python. Both run on one thread.
"""

import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import lightgbm
import numpy as np
import onnxruntime
import pandas as pd

import skewbench
from benchmarks.timing import compare
from skewbench.bench.config import load_config
from skewbench.data.dataset import Dataset
from skewbench.data.load import load_dataset
from skewbench.models.encoding import OrdinalEncoding

ROWS = 4000
PAIRS = {"rare_event": (None, "rare_event"), "lightgbm": ("lightgbm", "org")}
PAIRS["logistic"] = ("logistic", "org")


def session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options)


def feed(runtime: onnxruntime.InferenceSession, rows: pd.DataFrame) -> dict[str, np.ndarray]:
    """The graph's inputs, as docs/deployment.md describes them."""
    rows = rows.rename(columns=str)
    inputs = {}
    for wanted in runtime.get_inputs():
        column = rows[wanted.name.removesuffix(" (input)")]
        if wanted.type == "tensor(string)":
            values = column.astype("str").fillna("").to_numpy(object)
        elif column.dtype.kind == "M":
            values = (column - pd.Timestamp(0, tz=column.dt.tz)).dt.total_seconds().to_numpy()
        else:
            values = column.to_numpy(float, na_value=np.nan)
        inputs[wanted.name] = values.reshape(-1, 1)
    return inputs


def disagreement(model: Any, path: Path, rows: pd.DataFrame) -> tuple[float, int]:
    """The largest difference between probabilities, and the number of labels that differ."""
    runtime = session(path)
    chances, labels = runtime.run(None, feed(runtime, rows))
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return abs(chances - model.predict_proba(rows)).max(), (labels != model.predict(rows)).sum()


def roughened(rows: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """With gaps in every column, and unseen levels and other spellings among the words."""
    rng = np.random.default_rng(seed)
    rough = rows.copy()
    for name in rows:
        column = rows[name]
        draw = rng.integers(20, size=len(rows))
        if column.dtype == "str":
            others = ["never seen", "N/A", column.str.upper(), " " + column + "\t", "0" + column]
            for place, other in enumerate(others, 1):
                column = column.mask(draw == place, other)
        rough[name] = column.mask(draw == 0)
    return rough


def one_row_seconds(path: Path, data: Dataset, train: np.ndarray) -> tuple[float, float]:
    """Of LightGBM, and of ONNX Runtime. Both go round the same 100 rows."""
    encoding = OrdinalEncoding.fit(data.X.iloc[train], data.kinds)
    X = encoding(data.X.iloc[train]).astype(float)
    flags = data.y[train] != np.bincount(data.y).argmax()
    known = lightgbm.Dataset(X, flags, categorical_feature=list(encoding.categorical))
    plain = lightgbm.train({"objective": "binary", "verbose": -1, "num_threads": 1}, known, 150)
    runtime = session(path)
    columns = feed(runtime, data.X.iloc[train[:100]])
    arrays = [X[row : row + 1] for row in range(100)]
    feeds = [{name: own[row : row + 1] for name, own in columns.items()} for row in range(100)]
    seconds = compare(
        lambda: [plain.predict(row, num_threads=1) for row in arrays],
        lambda: [runtime.run(None, row) for row in feeds],
        seconds=0.05,
    )
    return seconds[0] / 100, seconds[1] / 100


def measurements(name: str, path: Path) -> Iterator[dict[str, Any]]:
    data = load_dataset(name, allow_large=True)
    rng = np.random.default_rng(0)
    # Each class gives half of its rows or an equal share of ROWS, whichever is less.
    each = [rng.permutation(np.flatnonzero(data.y == label)) for label in np.unique(data.y)]
    train = np.concatenate([own[: min(len(own) // 2 + 3, ROWS // len(each))] for own in each])
    train = rng.permutation(train)
    new = data.X.iloc[rng.permutation(np.setdiff1d(np.arange(len(data.y)), train))[:ROWS]]
    kinds = {column: kind for column, kind in data.kinds.items() if kind != "text"}
    if len(kinds) < len(data.kinds):
        print(f"{name}: its columns of free text are left out", file=sys.stderr)
    if not kinds:
        return
    table = data.X.iloc[train][list(kinds)].assign(benchmark_target=data.y[train])
    for title, (classifier, method) in PAIRS.items():
        model = skewbench.compare(
            table,
            "benchmark_target",
            classifier=classifier,
            methods=method,
            kinds=kinds,
            keep=list(kinds),
            random_folds=True,
            cores=1,
            progress=False,
        ).model
        model.to_onnx(path)
        gap, labels = disagreement(model, path, pd.concat([new, roughened(new)]))
        plain, ours = one_row_seconds(path, data, train)
        yield {
            "data": name,
            "model": title,
            "classes": len(each),
            "columns": len(kinds),
            "difference": gap,
            "other labels": labels,
            "LightGBM µs": 1e6 * plain,
            "ONNX µs": 1e6 * ours,
            "ratio": ours / plain,
        }


def main(names: list[str]) -> None:
    config = load_config({"preset": "field", "datasets": names or "field_development"}, Path.cwd())
    rows = []
    with TemporaryDirectory() as folder:
        for name in config.datasets:
            for row in measurements(name, Path(folder, "model.onnx")):
                print(
                    *(f"{v:.3g}" if isinstance(v, float) else v for v in row.values()), flush=True
                )
                rows.append(row)
    table = pd.DataFrame(rows).groupby("model")
    print(table[["difference", "other labels"]].max())
    print(table[["LightGBM µs", "ONNX µs", "ratio"]].agg(["median", "max"]).round(2))


if __name__ == "__main__":
    main(sys.argv[1:])
