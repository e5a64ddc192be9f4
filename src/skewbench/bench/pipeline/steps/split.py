"""Draw a data set's folds and preprocess each."""

from pathlib import Path

from skewbench.bench.pipeline.settings import Splitting
from skewbench.config.entries import SCALING_KEYS
from skewbench.data.dataset import Dataset
from skewbench.evaluate.split import describe_dataset, make_splits, outer_folds, related_rows
from skewbench.files import read_json, write_json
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
    scaling = how.model_dump(include=set(SCALING_KEYS))
    for index, made in enumerate(make_splits(data, groups, folds, seed, **scaling)):
        made.save(splits / f"{index}.npz")
        print(f"split {index + 1} of {len(folds)}", flush=True)
    facts = describe_dataset(data, folds, notes if how.protocol == "heldout" else [])
    write_json(splits / "about.json", facts | {"checksums": found["checksums"]})
