"""Recommend a pair, fit it on all rows and store it."""

from pathlib import Path

import pandas as pd

from skewbench.advice import advise as advising
from skewbench.data.dataset import Dataset
from skewbench.errors import SkewbenchError
from skewbench.experiment.cell import Cell
from skewbench.experiment.split import Split
from skewbench.files import read_json
from skewbench.results.stored import Results, read_predictions

_COLUMNS = ["run", "row", "y", "score", "flagged", "flagged_tuned"]


def advise(
    dataset: Path,
    splits: Path,
    cells: list[Path],
    predictions: list[Path],
    results: list[Path],
    advice: Path,
) -> None:
    if reason := read_json(splits / "about.json").get("unavailable"):
        raise SkewbenchError(reason)
    tried = [Cell(**read_json(path)["cell"]) for path in cells]

    def tested(pair: advising.Key) -> pd.DataFrame:
        return read_predictions((p for p in predictions if p.parts[-3:-1] == pair), _COLUMNS)

    comparison = advising.Comparison(
        Results.read(*results),
        Dataset.load(dataset),
        {(cell.classifier, cell.method): cell for cell in tried},
        tested,
        lambda index: Split.load(splits / f"{index}.npz"),
    )
    advising.advise(comparison, advice)
