"""`evaluate`: run one method on one split.

Under the held-out protocol it is tuned inside the training fold, and scored once on the test fold.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from skewbench.errors import SkewbenchError
from skewbench.evaluate.build import build
from skewbench.evaluate.methods.method import Method, load_method
from skewbench.evaluate.methods.task import Fitted, Task
from skewbench.evaluate.paper import run_paper
from skewbench.evaluate.predictions import predicted, probabilities
from skewbench.evaluate.records import (
    Outcome,
    Output,
    Row,
    cpu_seconds,
    curve_points,
    failure,
    label,
    losses,
)
from skewbench.evaluate.spec import NO_HISTORY, RunSpec
from skewbench.evaluate.split import Split
from skewbench.evaluate.store import FitStore
from skewbench.evaluate.tuning import FinalFit, InnerFits, Tuned, Tuner
from skewbench.metrics import Curve, Metric, get_metric, ranking_scores
from skewbench.models.decision import DecisionRule, OutOfFoldProbabilities
from skewbench.models.monotone import constrained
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
    name = spec.classifier.removesuffix(NO_HISTORY)  # so that only the features differ
    return Task(
        seen.X,
        split.y,
        None if classifier is None else constrained(classifier, split.signs, seen.X.shape[1]),
        get_metric(spec.metrics[0]),
        seed=derive_seed(spec.seed, spec.dataset, name, spec.method, run),
        budget=spec.budget,
        by_clock=spec.by_clock,
        protocol=spec.protocol,
        inner_folds=spec.inner_folds,
        inner_seed=derive_seed(spec.seed, spec.dataset, "inner", run),
        groups=split.groups,
        time=split.time,
        blocks=tuple((start, stop) for start, stop in split.blocks.tolist()),
        categorical=seen.coded,
        directions=split.signs,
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
    for row in outcome.rows:  # a classifier that is always tuned pays for that in every result
        for name in row.keys() & {"seconds", "fit_seconds"}:
            row[name] += (chosen or {}).get("search_seconds", 0)
    shared = spec.names() | {"run": run}
    return Outcome(
        [shared | {"n_train": len(split.y)} | row for row in outcome.rows],
        [{"run": run} | table for table in outcome.predictions],
        [shared | trace for trace in outcome.traces],
    )


@dataclass(frozen=True)
class Outputs:
    """A model's outputs for a split. `probability` and `seconds` are those of the test rows."""

    train: Output
    test: Output
    probability: np.ndarray
    seconds: float

    @classmethod
    def of(cls, split: Split, fitted: Fitted) -> "Outputs":
        model = fitted.model
        train, started = Output.of(model, split.X), cpu_seconds()
        scores = ranking_scores(model, split.X_test)
        seconds, test = cpu_seconds() - started, Output.of(model, split.X_test, scores)
        return cls(train, test, probabilities(model, split.X_test, scores), seconds)


# What a fold leaves in a `FitStore`.
STORED_FITS: dict[str, type] = {
    kind.__name__: kind
    for kind in (InnerFits, FinalFit, Outputs, Output, Curve, OutOfFoldProbabilities)
}


def run_heldout(
    method: Method, task: Task, metrics: list[Metric], split: Split, store: FitStore | None = None
) -> Outcome:
    outcome, tuner = Outcome(), Tuner(method, task, partial(Outputs.of, split), store)
    for metric in metrics:
        try:
            if metric.review:
                metric.review.require(split.test_stakes)
            row, predictions = _scored(tuner.tuned(metric), metric, split)
            outcome.predictions.append(predictions)
        except Exception as error:
            row = failure(error)
        outcome.rows.append({"metric": metric.name, "scored_on": "test"} | row)
    return outcome


def _scored(tuned: Tuned, metric: Metric, split: Split) -> tuple[Row, Row]:
    final, y = tuned.final, split.y_test
    train, output, probability = final.product.train, final.product.test, final.product.probability
    if review := metric.review:  # no threshold on the scores could serve, so there is no default
        assert tuned.rule is not None
        flagged = review.flags(tuned.rule.calibration(output.scores), y, split.test_stakes)
        output = moved = Output(output.scores, flagged)
    else:
        moved = output.under(tuned.rule) if tuned.rule else output
        if tuned.rule and final.out_of_fold:  # setting the threshold is part of the model
            train, output = train.under(tuned.rule), moved
    calibrated = tuned.calibration(output.scores) if tuned.calibration else output.scores * np.nan
    rule = tuned.rule
    row = {
        "status": "ok",
        "setting": label(tuned.setting),
        "train_score": None if review else train.score(metric, split.y),
        "score_tuned": moved.score(metric, y, split.amounts_test),
        "threshold": None,
        **_rule_columns(tuned.rule),
        "fits": tuned.fits,
        "seconds": tuned.seconds,
        "fit_seconds": final.seconds,
        "predict_seconds": final.product.seconds,
        **losses(y, probability),
        # A search has no calibration to promise anything by, but its rule's corrects the prior.
        **losses(y, rule.calibration(output.scores) if rule else calibrated, "_calibrated"),
        **curve_points(y, output.scores),
        "mean_probability": float(probability.mean()) if probability.ndim == 1 else None,
        **final.facts,
        **output.columns(metric, y, split.amounts_test),
        **moved.counts(y, "_tuned"),
    }
    names = {"metric": metric.name, "setting": row["setting"], "scored_on": "test"}
    columns = predicted(probability, output, moved) | {"calibrated": calibrated}
    return row, names | {"row": split.test_rows, "y": y} | columns


def _rule_columns(rule: DecisionRule | None) -> Row:
    if rule is None or rule.costs or rule.review:
        return {}
    if rule.offsets:
        return {"offsets": str(np.round(rule.offsets, 2).tolist())}
    return {"threshold": rule.threshold}
