"""From a finished comparison to a decision and its recipe."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from skewbench.advice.choice import choose
from skewbench.advice.counts import levels
from skewbench.advice.decision import Decision
from skewbench.advice.final import Final, fit_final
from skewbench.advice.pairs import Pair, baselines, judge
from skewbench.advice.recipe import UNSTORABLE, Recipe, save_rows
from skewbench.advice.thresholds import (
    by_threshold,
    held_out_probabilities,
    held_to_promise,
    reliability,
)
from skewbench.config.classifiers import CLASSIFIERS
from skewbench.config.entries import SCALING_KEYS
from skewbench.data.dataset import Dataset
from skewbench.errors import SkewbenchError
from skewbench.experiment.cell import Cell
from skewbench.experiment.split import Split, related_rows
from skewbench.metrics import Metric, get_metric
from skewbench.results.stored import Results

Key = tuple[str, str]


@dataclass(frozen=True)
class Comparison:
    """One data set's held-out results. Cells and predictions go by (classifier, method)."""

    results: Results
    dataset: Dataset
    cells: dict[Key, Cell]
    predictions: Callable[[Key], pd.DataFrame]
    split: Callable[[int], Split]

    def rows(self, key: Key) -> pd.DataFrame:
        rows = self.results.rows
        return rows[(rows.classifier == key[0]) & (rows.method == key[1])]


def advise(comparison: Comparison, folder: Path) -> Decision:
    """Choose a pair, fit it on all rows, and write the decision and the recipe to `folder`."""
    dataset = replace(comparison.dataset, groups=related_rows(comparison.dataset)[0])
    metric = get_metric(comparison.results.rows.metric.iloc[0])
    pairs = _judged(comparison, dataset, metric)
    chosen, best = choose(pairs, metric)
    cell, rows = comparison.cells[chosen.key], comparison.rows(chosen.key)

    print("counting thresholds", flush=True)
    predictions = comparison.predictions(chosen.key)
    held_out = (
        predictions.y.to_numpy(),
        held_out_probabilities(cell, rows, predictions, comparison.split),
    )
    print("fitting on all rows", flush=True)
    about = comparison.results.provenance["datasets"][cell.dataset]
    final = fit_final(cell, dataset, {k: about[k] for k in SCALING_KEYS}, chosen.tuned)
    if chosen.tuned and chosen.beats_no_skill:  # without skill, probabilities hardly differ
        final = held_to_promise(final, held_out[1], chosen.counts)
    wanted = levels(metric, "recall_at_precision")
    decision = Decision(
        metric=metric.name,
        no_skill=baselines(rows, metric).mean(),
        pairs=pairs,
        chosen=chosen,
        best=best,
        reach=chosen.counts.reach(wanted[0]) if wanted else None,
        setting={str(name): value for name, value in final.steps.setting.items()},
        kept=None if final.steps.kept is None else len(final.steps.kept),
        shortened=final.shortened,
        threshold=final.calibration(final.score_threshold),
        thresholds=by_threshold(*held_out),
        reliability=reliability(*held_out),
        stored="schema" in dataset.details,
    )
    if decision.stored:
        _store(final, decision, dataset, comparison.results, folder)
    decision.save(folder)
    return decision


def _judged(comparison: Comparison, dataset: Dataset, metric: Metric) -> list[Pair]:
    scored = [key for key in comparison.cells if (comparison.rows(key).status == "ok").all()]
    if not scored:
        rows = comparison.results.rows
        raise SkewbenchError(f"No method gave a score. {rows.message[rows.status != 'ok'].iloc[0]}")
    units = np.arange(len(dataset.y)) if dataset.groups is None else dataset.groups
    pairs = []
    for key in scored:
        (classifier, method), cell = key, comparison.cells[key]
        # Beside `threshold`, `org` stands for doing nothing at all.
        plain = method == "org" and (classifier, "threshold") in scored and not metric.ranks
        predictions = comparison.predictions(key)
        predictions = predictions.assign(unit=units[predictions.row])
        traits = {"tuned": not plain, "storable": _can_store(cell)}
        pairs.append(judge(comparison.rows(key), predictions, metric, tried=len(scored), **traits))
    return sorted(pairs, key=lambda pair: -pair.score)


def _can_store(cell: Cell) -> bool:
    """A recipe can name only what is built in."""
    entries = cell.classifier_entry, CLASSIFIERS.get(cell.classifier)
    used, built_in = (entry and entry.model_dump(exclude={"title"}) for entry in entries)
    return bool(used) and used == built_in and not (cell.method_entry or cell.method in UNSTORABLE)


def _store(
    final: Final, decision: Decision, dataset: Dataset, results: Results, folder: Path
) -> None:
    provenance, warnings = results.provenance, list(dataset.details["warnings"])
    (about,) = provenance["datasets"].values()
    if decision.reach == "out":
        warnings.insert(0, "On held-out rows the precision that was asked for was out of reach.")
    if not decision.chosen.beats_no_skill:
        warnings.insert(0, "On held-out rows this model did not clearly beat no skill.")
    Recipe(
        versions={"skewbench": provenance["skewbench"], **provenance["packages"]},
        warnings=warnings,
        calibration=final.calibration,
        score_threshold=final.score_threshold,
        table=dataset.details["schema"],
        source_sha256=list(about["checksums"].values()),
        rows_sha256=save_rows(dataset, folder),
        steps=final.steps,
        check_rows=final.check_rows,
        check_scores=final.check_scores,
    ).save(folder)
