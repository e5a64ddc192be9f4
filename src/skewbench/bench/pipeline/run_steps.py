"""The steps that make scores: draw the folds, select classifiers, and run the cells."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from skewbench.bench.pipeline.settings import Limits, Selection, Splitting
from skewbench.bench.pipeline.worker import ChildLost, isolated
from skewbench.config.entries import ENCODING_KEYS
from skewbench.data.dataset import Dataset
from skewbench.errors import SkewbenchError
from skewbench.evaluate.predictions import predictions_table
from skewbench.evaluate.provenance import package_versions
from skewbench.evaluate.records import Outcome, failure
from skewbench.evaluate.run import evaluate
from skewbench.evaluate.selection import failed, subsample
from skewbench.evaluate.selection import select as select_settings
from skewbench.evaluate.spec import NO_HISTORY, RunSpec
from skewbench.evaluate.split import Split, describe_dataset, make_splits, outer_folds, related_rows
from skewbench.files import atomic, read_json, write_json
from skewbench.seeds import derive_seed


def split(splitting: Splitting, dataset: Path, manifest: Path, splits: Path) -> None:
    """Write 0.npz and so on, and the facts about the data set as about.json.

    With an entity, each split is also written without the history features.
    """
    found = read_json(manifest)
    if "unavailable" in found:
        write_json(splits / "about.json", {"unavailable": found["unavailable"]})
        return
    data = Dataset.load(dataset)
    seed = derive_seed(splitting.seed, splitting.dataset, "split")
    groups, notes = related_rows(data)
    folds = outer_folds(data, groups, splitting.protocol, splitting.folds, splitting.repeats, seed)
    if (most := splitting.train_rows) and any(len(train) > most for train, _ in folds):
        rng = np.random.default_rng(derive_seed(seed, "train_rows"))
        folds = [(subsample(train, data.y, most, rng), test) for train, test in folds]
        notes.append(f"Training folds are sampled down to {most:,} rows, at their true rate.")
    encoding = splitting.model_dump(include=set(ENCODING_KEYS))
    versions = {True: data}
    if data.log is not None and data.log.roles.entities:
        versions[False] = replace(data, log=None)
    for history, version in versions.items():
        for index, made in enumerate(make_splits(version, groups, folds, seed, **encoding)):
            made.save(_split_file(splits, index, history))
            print(f"split {index + 1} of {len(folds)}", flush=True)
    facts = describe_dataset(data, folds, notes if splitting.protocol == "heldout" else [])
    write_json(splits / "about.json", facts | {"checksums": found["checksums"]})


def _split_file(splits: Path, index: int, history: bool) -> Path:
    return splits / f"{index}{'' if history else NO_HISTORY}.npz"


def select(selection: Selection, limits: Limits, splits: Path, table: Path) -> None:
    """Write a table for each split, best first. A failure costs only the cells that it feeds."""
    count = read_json(splits / "about.json").get("n_splits", 0)
    metric = selection.metric

    def work(index: int) -> list[dict[str, Any]]:
        seed = derive_seed(selection.seed, selection.dataset, "select", index)
        try:
            split = Split.load(_split_file(splits, index, selection.history))
        except SkewbenchError as error:
            return failed(str(error))
        return select_settings(selection.candidates, split, metric, seed, selection.rows)

    tables = []
    try:
        for found in isolated(work, range(count), limits.seconds, limits.memory_gb):
            tables.append(found)
    except ChildLost as lost:
        tables += [failed(str(lost))] * (count - len(tables))
    retry = any("error" in rows[0] for rows in tables)
    write_json(table, {"metric": metric, "splits": tables, "retry": retry})


def run(
    cell: RunSpec,
    runs: list[int],
    limits: Limits,
    splits: Path,
    selection: Path | None,
    scores: Path,
    predictions: Path,
) -> None:
    if reason := read_json(splits / "about.json").get("unavailable"):
        outcomes = [Outcome(cell.blank_rows(run, "unavailable", reason)) for run in runs]
    else:
        outcomes = _outcomes(cell, runs, limits, splits, selection)
    with atomic(predictions) as temporary:
        predictions_table(cell, outcomes).to_parquet(temporary, index=False)
    rows = [row for outcome in outcomes for row in outcome.rows]
    content = {
        "retry": any(row["status"] in ("failed", "timeout") for row in rows),
        "packages": package_versions(),  # a job may have an environment of its own
        "rows": rows,
        "traces": [trace for outcome in outcomes for trace in outcome.traces],
    }
    write_json(scores, content, compact=True)


def _outcomes(
    cell: RunSpec, runs: list[int], limits: Limits, splits: Path, selection: Path | None
) -> list[Outcome]:
    tables = selection and read_json(selection)["splits"]

    def work(run: int) -> Outcome:
        print(f"run {runs.index(run) + 1} of {len(runs)}", flush=True)
        index = 0 if cell.protocol == "paper" else run
        try:
            split = Split.load(_split_file(splits, index, cell.history))
        except SkewbenchError as error:
            return Outcome(cell.blank_rows(run, **failure(error)))
        return evaluate(cell, run, split, tables[index][0] if tables else None)

    outcomes: list[Outcome] = []
    try:
        for outcome in isolated(work, runs, limits.seconds, limits.memory_gb):
            outcomes.append(outcome)
    except ChildLost as lost:
        print(lost)
        first, *rest = runs[len(outcomes) :]
        outcomes.append(Outcome(cell.blank_rows(first, lost.status, str(lost))))
        untried = f"Not tried after run {first}: {lost}"
        outcomes += [Outcome(cell.blank_rows(run, lost.status, untried)) for run in rest]
    return outcomes
