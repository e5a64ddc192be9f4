"""Draw a data set's folds and preprocess each."""

from pathlib import Path

from skewbench.data.dataset import Dataset
from skewbench.experiment.split import fingerprint, make_splits, outer_folds, related_rows
from skewbench.files import read_json, write_json
from skewbench.models.preprocess import Preprocessor
from skewbench.pipeline.settings import Splitting
from skewbench.seeds import derive_seed


def split(splitting: Splitting, dataset: Path, manifest: Path, splits: Path) -> None:
    """Write 0.npz and so on, and the facts about the data set as about.json."""
    found, how = read_json(manifest), splitting
    if "unavailable" in found:
        write_json(splits / "about.json", {"unavailable": found["unavailable"]})
        return
    data, seed = Dataset.load(dataset), derive_seed(how.seed, how.dataset, "split")
    groups, notes = related_rows(data)
    folds = outer_folds(data, groups, how.protocol, how.folds, how.repeats, seed)
    preprocessor = Preprocessor(data.kinds, how.scaling, how.limits, seed, how.standardise)
    for index, made in enumerate(make_splits(data, groups, folds, preprocessor)):
        made.save(splits / f"{index}.npz")
        print(f"split {index + 1} of {len(folds)}", flush=True)
    y = data.y if data.is_test is None else data.y[~data.is_test]
    by = {"time": data.time, "group": data.groups, "class": data.y}
    facts = {
        "rows": len(y),
        "positives": int(y.sum()),
        "features": len(data.kinds),
        "labels": data.labels,
        "n_splits": len(folds),
        "splits": fingerprint(data, folds),
        "split_by": next(name for name, values in by.items() if values is not None),
        "notes": data.notes + (notes if how.protocol == "heldout" else []),
        "details": {name: value for name, value in data.details.items() if name != "schema"},
        "checksums": found["checksums"],
    }
    write_json(splits / "about.json", facts)
