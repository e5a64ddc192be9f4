"""Cross-validate classifiers inside each split's training rows."""

from pathlib import Path
from typing import Any

from skewbench.experiment.failures import failure
from skewbench.experiment.isolation import Lost, isolated
from skewbench.experiment.split import Split
from skewbench.files import read_json, write_json
from skewbench.metrics import get_metric
from skewbench.models.search import random_search
from skewbench.models.selection import cross_validate
from skewbench.pipeline.settings import Limits, Selection
from skewbench.seeds import derive_seed
from skewbench.splits import make_folds

FOLDS = 5


def select(selection: Selection, limits: Limits, splits: Path, table: Path) -> None:
    """Write a table for each split, best first. A failure costs only the cells that it feeds."""
    count, metric = read_json(splits / "about.json").get("n_splits", 0), selection.metric
    first = next(iter(selection.candidates.values()))

    def work(index: int) -> list[dict[str, Any]]:
        seed = derive_seed(selection.seed, selection.dataset, "select", index)
        try:
            split = Split.load(splits / f"{index}.npz").seen_by(first.encoding)
            if first.trials:
                related: dict[str, Any] = {
                    "categorical": split.coded,
                    "groups": split.groups,
                    "order": split.time,
                }
                return random_search(first, split.X, split.y, get_metric(metric), seed, **related)
            folds = make_folds(split.y, FOLDS, seed, split.groups, split.time)
            how = get_metric(metric), selection.rows, seed, split.coded
            return cross_validate(selection.candidates, split.X, split.y, folds, *how)
        except Exception as error:
            return [{"error": f"Classifier selection failed. {failure(error)['message']}"}]

    tables = []
    try:
        for found in isolated(work, range(count), limits.seconds, limits.memory_gb):
            tables.append(found)
    except Lost as lost:
        tables += [[{"error": f"Classifier selection failed. {lost}"}]] * (count - len(tables))
    failed = any("error" in rows[0] for rows in tables)
    write_json(table, {"metric": metric, "splits": tables, "retry": failed})
