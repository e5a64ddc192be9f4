"""Recommend a pair, fit it on all rows and store it."""

from pathlib import Path
from typing import Any

import pandas as pd

from skewbench.advice.advise import Comparison, Key, advise
from skewbench.data.dataset import Dataset
from skewbench.errors import SkewbenchError
from skewbench.experiment.cell import Cell
from skewbench.experiment.split import Split
from skewbench.pipeline.paths import output, predictions, split_file
from skewbench.pipeline.step import planned
from skewbench.pipeline.steps.gate import why_unavailable
from skewbench.results.stored import Results

_COLUMNS = ["run", "row", "y", "score", "flagged", "flagged_tuned"]


def main(key: str, job: dict[str, Any]) -> None:
    name = job["spec"]["dataset"]
    if reason := why_unavailable(name):
        raise SkewbenchError(reason)
    cells: dict[Key, Cell] = {}
    files: dict[Key, list[Path]] = {}
    for batch in job["spec"]["run"]:
        cell = Cell(**planned("run", batch)["spec"]["cell"])
        cells[cell.classifier, cell.method] = cell
        files.setdefault((cell.classifier, cell.method), []).append(predictions(batch))

    def tested(pair: Key) -> pd.DataFrame:
        tables = (pd.read_parquet(path, columns=_COLUMNS) for path in files[pair])
        return pd.concat(tables, ignore_index=True)

    def split(index: int) -> Split:
        return Split.load(split_file(name, index))

    dataset = Dataset.load(Path(output("prepare", name)))
    comparison = Comparison(Results.load(Path()), dataset, cells, tested, split)
    advise(comparison, Path(output("advise", key)))
