"""ONNX Runtime beside Python: `python -m benchmarks.exported [DATA_SET ...]`.

On each field data set of the design half, `RareEventClassifier` is fitted on about 4,000 rows at
most, and `compare`'s LightGBM and logistic regression on up to 600 of those. Their graphs score up
to 4,000 other rows, as they are and with gaps, unseen levels and other spellings strewn in.

One row's time is set against `Booster.predict` of a LightGBM of 150 trees on an array, which is
faster than LightGBM's scikit-learn classes. Set OMP_NUM_THREADS=1, so that both have one thread.

With ONNX Runtime 1.32 on a busy virtual core of an AMD EPYC, that LightGBM took about 38
microseconds. These are medians of the graphs' time over it, and the data sets within 3 times:

    Model                Two classes  Within 3  Many classes  Within 3
    RareEventClassifier  1.8          18 of 20  5.4           1 of 5
    LightGBM             1.5          19 of 20  2.4           3 of 5
    Logistic regression  1.3          19 of 20  1.2           5 of 5

Each input costs about a microsecond, and more in a very wide table. With many classes, each has its
own trees. A category with stray spaces adds about 0.5 ms to a call.
"""

import sys
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import lightgbm
import numpy as np
import onnxruntime
import pandas as pd

import skewbench
from benchmarks.timing import compare
from skewbench.config.catalogue import catalogue, field_names, read_workflow_file
from skewbench.data.load import load_dataset
from skewbench.models.encoding import OrdinalEncoding

ROWS = 4000
COMPARED_ROWS = 600
FEWEST_ROWS = 40
TIMED_ROWS = 100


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


def plain_lightgbm(X: pd.DataFrame, y: np.ndarray, kinds: Any) -> Callable[[], object]:
    """A function that scores the first TIMED_ROWS rows, one at a time."""
    encoding = OrdinalEncoding.fit(X, kinds)
    matrix = encoding(X).astype(float)
    flags = y != np.bincount(y).argmax()
    known = lightgbm.Dataset(matrix, flags, categorical_feature=list(encoding.categorical))
    booster = lightgbm.train({"objective": "binary", "verbose": -1, "num_threads": 1}, known, 150)
    rows = np.split(matrix[:TIMED_ROWS], TIMED_ROWS)
    return lambda: [booster.predict(row) for row in rows]


def graph(path: Path, X: pd.DataFrame) -> Callable[[], object]:
    """The same for an exported model."""
    runtime = session(path)
    columns = feed(runtime, X[:TIMED_ROWS])
    rows = [{name: own[[row]] for name, own in columns.items()} for row in range(TIMED_ROWS)]
    return lambda: [runtime.run(None, row) for row in rows]


def models(X: pd.DataFrame, y: np.ndarray, kinds: Any) -> Iterator[tuple[str, Any]]:
    options = {"reading": {"kinds": kinds}, "random_folds": True, "verbose": False}
    yield "rare_event", skewbench.RareEventClassifier(random_state=0, **options).fit(X, y)
    options = {"kinds": kinds, "keep": list(kinds), "random_folds": True, "progress": False}
    some = X.copy().assign(benchmark_target=y).groupby(y).head(COMPARED_ROWS // len(np.unique(y)))
    for name in ("lightgbm_default", "logistic"):
        pair = {"classifier": name, "methods": "org", "cores": 1}
        yield name, skewbench.compare(some, "benchmark_target", **pair, **options).model


def measurements(name: str, path: Path) -> Iterator[dict[str, Any]]:
    data = load_dataset(name, allow_large=True)
    kinds = {column: kind for column, kind in data.kinds.items() if kind != "text"}
    if len(kinds) < len(data.kinds):
        print(f"{name}: its columns of free text are left out", file=sys.stderr)
    if not kinds:
        return
    order = np.random.default_rng(0).permutation(len(data.y))
    X, y = data.X[list(kinds)].iloc[order], data.y[order]
    # Each class has its share of the training rows, but a rare one gets a few more.
    sizes = np.bincount(y)
    wanted = np.maximum(sizes * min(0.5, ROWS / len(y)), np.minimum(sizes, FEWEST_ROWS))
    train = pd.Series(y).groupby(y).cumcount().to_numpy() < wanted[y]
    new = X[~train][:ROWS]
    plain = plain_lightgbm(X[train], y[train], kinds)
    for title, model in models(X[train], y[train], kinds):
        model.to_onnx(path)
        difference, labels = disagreement(model, path, pd.concat([new, roughened(new)]))
        theirs, ours = compare(plain, graph(path, X[train]), seconds=0.02)
        yield {
            "data": name,
            "model": title,
            "classes": len(sizes),
            "columns": len(kinds),
            "difference": difference,
            "other labels": labels,
            "LightGBM µs": 1e6 * theirs / TIMED_ROWS,
            "ONNX µs": 1e6 * ours / TIMED_ROWS,
            "ratio": ours / theirs,
        }


def main(names: list[str]) -> None:
    design = read_workflow_file("halves.yaml")["development"]
    entries = catalogue()
    field = [name for name in ["credit_fraud", *field_names()] if entries[name]["family"] in design]
    rows = []
    with TemporaryDirectory() as folder:
        for name in names or field:
            for row in measurements(name, Path(folder, "model.onnx")):
                print(
                    *(f"{v:.3g}" if isinstance(v, float) else v for v in row.values()), flush=True
                )
                rows.append(row)
    table = pd.DataFrame(rows)
    table = table.groupby([table.classes.gt(2).rename("many classes"), "model"])
    print(table[["difference", "other labels"]].max())
    print(table[["LightGBM µs", "ONNX µs", "ratio"]].median().round(1))
    print(table.ratio.agg(sets="size", within_3=lambda ratios: ratios.le(3).sum(), worst="max"))


if __name__ == "__main__":
    main(sys.argv[1:])
