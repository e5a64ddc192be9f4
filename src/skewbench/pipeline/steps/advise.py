"""Recommend a pair, fit it on all rows and store it."""

from pathlib import Path

import pandas as pd

from skewbench.advice import advise as advising
from skewbench.data.dataset import Dataset
from skewbench.errors import SkewbenchError
from skewbench.experiment.cell import Cell
from skewbench.files import read_json
from skewbench.report.decision.classes import wording_of
from skewbench.results.stored import Results, read_predictions

_COLUMNS = [
    "run",
    "row",
    "y",
    "score",
    "calibrated",
    "flagged",
    "flagged_tuned",
    "label",
    "label_tuned",
]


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
    tried, stored = [Cell(**read_json(path)["cell"]) for path in cells], Results.read(*results)

    def tested(pair: advising.Key) -> pd.DataFrame:
        return read_predictions((p for p in predictions if p.parts[-3:-1] == pair), _COLUMNS)

    by_pair = {(cell.classifier, cell.method): cell for cell in tried}
    comparison = advising.Comparison(stored, Dataset.load(dataset), by_pair, tested)
    decision, final, rows = advising.advise(comparison)
    if decision.stored:
        words = wording_of(decision, stored)
        title = words.name(decision.chosen)
        advising.model_of(decision, final, rows, stored, title, words.warnings()).save(advice)
    decision.save(advice)
