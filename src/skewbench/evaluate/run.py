"""`evaluate`: run one method on one split."""

from functools import partial
from typing import Any

from skewbench.errors import SkewbenchError
from skewbench.evaluate.build import build
from skewbench.evaluate.heldout import run_heldout
from skewbench.evaluate.methods.method import load_method
from skewbench.evaluate.methods.task import Task
from skewbench.evaluate.paper import run_paper
from skewbench.evaluate.records import Outcome, failure
from skewbench.evaluate.spec import RunSpec
from skewbench.evaluate.split import Split
from skewbench.evaluate.store import FitStore
from skewbench.metrics import get_metric
from skewbench.sampling.arguments import seeded
from skewbench.seeds import derive_seed


def make_classifier(spec: RunSpec, split: Split, chosen: dict[str, Any] | None = None) -> Any:
    """The unfitted classifier. `chosen` is the best row of its selection, if it has one, or holds
    a user's estimator as `given`.

    Its seed is the same for every method and run, so a subset has one score.
    """
    entry = spec.classifier_entry
    if chosen is None:
        if entry is None:
            return None
        chosen = entry.model_dump()
    if "error" in chosen:
        raise SkewbenchError(chosen["error"])
    seed = derive_seed(spec.seed, spec.dataset, "classifier")
    if "given" in chosen:
        return seeded(chosen["given"], seed)
    offered = {"random_state": seed, "categorical": split.seen_by(spec.encoding).coded}
    classifier = build(chosen["estimator"], chosen["params"], **offered)
    if entry is not None and entry.warm and spec.protocol == "paper":
        return classifier.warmed(split.X, split.y)
    return classifier


def make_task(spec: RunSpec, run: int, split: Split, classifier: Any) -> Task:
    seen = split.seen_by(spec.encoding)
    return Task(
        seen.X,
        split.y,
        classifier,
        get_metric(spec.metrics[0]),
        seed=derive_seed(spec.seed, spec.dataset, spec.classifier, spec.method, run),
        budget=spec.budget,
        protocol=spec.protocol,
        inner_folds=spec.inner_folds,
        inner_seed=derive_seed(spec.seed, spec.dataset, "inner", run),
        groups=split.groups,
        time=split.time,
        blocks=tuple((start, stop) for start, stop in split.blocks.tolist()),
        categorical=seen.coded,
        X_numeric=split.X if spec.encoding == "native" else None,
    )


def evaluate(
    spec: RunSpec,
    run: int,
    split: Split,
    chosen: dict[str, Any] | None = None,
    store: FitStore | None = None,
) -> Outcome:
    """Run one fold, or one run of the paper's protocol. An error becomes the rows' status."""
    protocol = run_paper if spec.protocol == "paper" else partial(run_heldout, store=store)
    try:
        task = make_task(spec, run, split, make_classifier(spec, split, chosen))
        method = load_method(spec.method, spec.method_entry)
        if spec.ratios is not None:
            method = method.at_ratios(spec.ratios)
        metrics = [get_metric(name) for name in spec.metrics]
        outcome = protocol(method, task, metrics, split.seen_by(spec.encoding))
    except Exception as error:
        return Outcome(spec.blank_rows(run, **failure(error)))
    seconds = max((row.get("seconds", 0) for row in outcome.rows), default=0)
    for row in outcome.rows:  # a classifier that is always tuned pays for that in every result
        for name in row.keys() & {"seconds", "fit_seconds"}:
            row[name] += (chosen or {}).get("search_seconds", 0)
    shared = spec.names() | {"run": run}
    return Outcome(
        [shared | {"n_train": len(split.y)} | row for row in outcome.rows],
        [{"run": run} | table for table in outcome.predictions],
        [shared | trace for trace in outcome.traces],
        seconds,
    )
