"""Cross-validate classifiers inside each split's training rows."""

from pathlib import Path
from typing import Any

from skewbench.config.entries import ClassifierEntry
from skewbench.experiment.failures import failure
from skewbench.experiment.isolation import Lost, isolated
from skewbench.experiment.split import Split
from skewbench.files import read_json, write_json
from skewbench.metrics import get_metric
from skewbench.models.selection import cross_validate
from skewbench.pipeline.paths import note_failure, output, split_facts, split_file
from skewbench.pipeline.steps.gate import why_unavailable
from skewbench.seeds import derive_seed
from skewbench.splits import make_folds

FOLDS = 5


def main(key: str, job: dict[str, Any]) -> None:
    """Write a table for each split, best first. A failure costs only the cells that it feeds."""
    dataset, spec, limits = key.partition("/")[0], job["spec"], job["context"]
    candidates = {name: ClassifierEntry(**entry) for name, entry in spec["candidates"].items()}
    count = 0 if why_unavailable(key) else read_json(split_facts(dataset))["n_splits"]

    def select(index: int) -> list[dict[str, Any]]:
        split = Split.load(split_file(dataset, index))
        seed = derive_seed(spec["seed"], dataset, "select", index)
        try:
            folds = make_folds(split.y, FOLDS, seed, split.groups, split.time)
            metric = get_metric(spec["metric"])
            return cross_validate(candidates, split.X, split.y, folds, metric, spec["limits"], seed)
        except Exception as error:
            return [{"error": f"Classifier selection failed. {failure(error)['message']}"}]

    tables = []
    try:
        for table in isolated(select, range(count), limits["seconds"], limits["memory_gb"]):
            tables.append(table)
    except Lost as lost:
        tables += [[{"error": f"Classifier selection failed. {lost}"}]] * (count - len(tables))
    if any("error" in table[0] for table in tables):
        note_failure("select", key)
    write_json(Path(output("select", key)), {"metric": spec["metric"], "splits": tables})
