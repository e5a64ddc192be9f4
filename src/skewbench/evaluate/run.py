"""Run one run or fold of a cell."""

from dataclasses import replace
from functools import partial
from typing import Any

from skewbench.errors import SkewbenchError
from skewbench.evaluate.cell import RunSpec
from skewbench.evaluate.failures import failure
from skewbench.evaluate.heldout import run_heldout
from skewbench.evaluate.memo import Memo
from skewbench.evaluate.methods.method import load_method
from skewbench.evaluate.methods.task import Task
from skewbench.evaluate.paper import run_paper
from skewbench.evaluate.records import Outcome
from skewbench.evaluate.split import Split
from skewbench.metrics import get_metric
from skewbench.models.build import build
from skewbench.sampling.arguments import seeded
from skewbench.seeds import derive_seed


def make_classifier(cell: RunSpec, split: Split, chosen: dict[str, Any] | None = None) -> Any:
    """The cell's unfitted classifier; `chosen` is selection's best row, if selection feeds it,
    or holds a user's estimator as `given`.

    Its seed is the same for every method and run, so a subset has one score.
    """
    entry = cell.classifier_entry
    if chosen is None:
        if entry is None:
            return None
        chosen = entry.model_dump()
    if "error" in chosen:
        raise SkewbenchError(chosen["error"])
    seed = derive_seed(cell.seed, cell.dataset, "classifier")
    if "given" in chosen:
        return seeded(chosen["given"], seed)
    offered = {"random_state": seed, "categorical": split.seen_by(cell.encoding).coded}
    classifier = build(chosen["estimator"], chosen["params"], **offered)
    if entry is not None and entry.warm and cell.protocol == "paper":
        return classifier.warmed(split.X, split.y)
    return classifier


def make_task(cell: RunSpec, run: int, split: Split, classifier: Any) -> Task:
    seen = split.seen_by(cell.encoding)
    return Task(
        seen.X,
        split.y,
        classifier,
        get_metric(cell.metrics[0]),
        seed=derive_seed(cell.seed, cell.dataset, cell.classifier, cell.method, run),
        max_fits=cell.max_fits,
        max_seconds=cell.max_seconds,
        grid_size=cell.grid_size,
        members=cell.members,
        protocol=cell.protocol,
        inner_folds=cell.inner_folds,
        inner_seed=derive_seed(cell.seed, cell.dataset, "inner", run),
        groups=split.groups,
        time=split.time,
        blocks=tuple((start, stop) for start, stop in split.blocks.tolist()),
        categorical=seen.coded,
        X_numeric=split.X if cell.encoding == "native" else None,
    )


def run_once(
    cell: RunSpec,
    run: int,
    split: Split,
    chosen: dict[str, Any] | None = None,
    memo: Memo | None = None,
    **shared_parts: Any,
) -> Outcome:
    """`shared_parts` replace fields of the task."""
    protocol = run_paper if cell.protocol == "paper" else partial(run_heldout, memo=memo)
    try:
        task = make_task(cell, run, split, make_classifier(cell, split, chosen))
        method = load_method(cell.method, cell.method_entry)
        if cell.ratios is not None:
            method = method.at_ratios(cell.ratios)
        metrics = [get_metric(name) for name in cell.metrics]
        seen = split.seen_by(cell.encoding)
        outcome = protocol(method, replace(task, **shared_parts), metrics, seen)
    except Exception as error:
        return Outcome(cell.blank_rows(run, **failure(error)))
    seconds = max((row.get("seconds", 0) for row in outcome.rows), default=0)
    for row in outcome.rows:  # a classifier that is always tuned pays for that in every cell
        for name in row.keys() & {"seconds", "fit_seconds"}:
            row[name] += (chosen or {}).get("search_seconds", 0)
    shared = cell.names() | {"run": run}
    return Outcome(
        [shared | {"n_train": len(split.y)} | row for row in outcome.rows],
        [{"run": run} | table for table in outcome.predictions],
        [shared | trace for trace in outcome.traces],
        seconds,
    )
