"""Draw a data set's folds and preprocess each."""

from pathlib import Path
from typing import Any

from skewbench.data.dataset import Dataset
from skewbench.experiment.split import fingerprint, make_splits, outer_folds, related_rows
from skewbench.files import write_json
from skewbench.models.preprocess import Preprocessor
from skewbench.pipeline.paths import output, split_facts, split_file
from skewbench.pipeline.steps.gate import why_unavailable
from skewbench.seeds import derive_seed


def main(key: str, job: dict[str, Any]) -> None:
    if why_unavailable(key):
        write_json(split_facts(key), {})
        return
    spec, dataset = job["spec"], Dataset.load(Path(output("prepare", key)))
    seed = derive_seed(spec["seed"], key, "split")
    groups, notes = related_rows(dataset)
    folds = outer_folds(
        dataset, groups, spec["protocol"], spec.get("folds", 1), spec.get("repeats", 1), seed
    )
    preprocessor = Preprocessor(
        dataset.kinds, spec["scaling"], tuple(spec["limits"]), seed, spec["standardise"]
    )
    for index, split in enumerate(make_splits(dataset, groups, folds, preprocessor)):
        split.save(split_file(key, index))
        print(f"split {index + 1} of {len(folds)}", flush=True)
    y = dataset.y if dataset.is_test is None else dataset.y[~dataset.is_test]
    facts = {
        "rows": len(y),
        "positives": int(y.sum()),
        "features": len(dataset.kinds),
        "labels": dataset.labels,
        "n_splits": len(folds),
        "splits": fingerprint(dataset, folds),
        "split_by": "time"
        if dataset.time is not None
        else "group"
        if dataset.groups is not None
        else "class",
        "notes": dataset.notes + (notes if spec["protocol"] == "heldout" else []),
        "details": {name: value for name, value in dataset.details.items() if name != "schema"},
    }
    write_json(split_facts(key), facts)
