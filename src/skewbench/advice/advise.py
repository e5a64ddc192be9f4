"""From a finished comparison to a decision and its model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from skewbench.advice import thresholds
from skewbench.advice.choice import choose
from skewbench.advice.counts import levels
from skewbench.advice.decision import Decision
from skewbench.advice.final import Cut, Final, fit_final
from skewbench.advice.model import Model
from skewbench.advice.pairs import CandidateScore, baselines, judge
from skewbench.advice.reasons import drivers_of
from skewbench.advice.recipe import Recipe
from skewbench.advice.shift import ColumnHistogram
from skewbench.data.dataset import Dataset
from skewbench.errors import SkewbenchError
from skewbench.evaluate.cell import RunSpec
from skewbench.evaluate.results import Results
from skewbench.evaluate.split import related_rows
from skewbench.metrics import Metric, get_metric
from skewbench.models.offsets import Rule

Key = tuple[str, str]
_EXPLAINED_ROWS = 400


@dataclass(frozen=True)
class Comparison:
    """One data set's held-out results. Cells and predictions go by (classifier, method).

    `given` holds a user's estimators by name. `final_rows` gives the rows on which a pair is
    fitted in the end, if they are not those of `dataset`.
    """

    results: Results
    dataset: Dataset
    cells: dict[Key, RunSpec]
    predictions: Callable[[Key], pd.DataFrame]
    given: Mapping[str, Any] = field(default_factory=dict)
    final_rows: Callable[[Key], Dataset] | None = None

    def rows(self, key: Key) -> pd.DataFrame:
        rows = self.results.rows
        return rows[(rows.classifier == key[0]) & (rows.method == key[1])]


def advise(
    comparison: Comparison, pick: Key | None = None, *, to_store: bool = True
) -> tuple[Decision, Final, Dataset]:
    """Choose a pair and fit it. If it is `to_store` and cannot be, the next one is chosen."""
    groups = related_rows(comparison.dataset)[0]
    metric = get_metric(comparison.results.rows.metric.iloc[0])
    pairs = _judged(comparison, groups, metric, pick)
    no_skill = float(baselines(comparison.predictions(pairs[0].key), metric).mean())
    while True:
        chosen, best = choose(pairs, metric, no_skill)
        chosen = next((pair for pair in pairs if pair.key == pick), chosen)
        final, rows = _fitted(comparison, chosen)
        if final.model.storable or pick or not to_store:
            break
        chosen.storable = False
    # Without skill, probabilities hardly differ.
    if isinstance(final.rule, Cut) and chosen.tuned and chosen.beats_no_skill:
        final = replace(final, rule=final.rule.held_to(chosen.counts))
    tested, wanted = comparison.predictions(chosen.key), levels(metric, "recall_at_precision")
    held_out = tested.y.to_numpy(), thresholds.held_out_probabilities(tested, final.margin)
    capacity = levels(metric, "recall_at_top") + levels(metric, "savings")[2:]
    cuts: dict[str, Any] = (
        {"threshold": final.rule.offsets}
        if isinstance(final.rule, Rule)
        else {
            "threshold": final.rule.calibration(final.rule.score_threshold),
            "thresholds": thresholds.by_threshold(*held_out),
            "gains": thresholds.by_share(tested, capacity),
            "curve": thresholds.precision_recall(*held_out),
        }
    )
    explained = rows.X.sample(min(_EXPLAINED_ROWS, len(rows.y)), random_state=0)
    decision = Decision(
        metric=metric.name,
        no_skill=no_skill,
        pairs=pairs,
        chosen=chosen,
        best=best,
        reach=chosen.counts.reach(wanted[0]) if wanted else None,
        setting={name: v if isinstance(v, float) else str(v) for name, v in final.setting.items()},
        kept=final.kept,
        shortened=final.shortened,
        **cuts,
        reliability=thresholds.reliability(*held_out),
        stored="schema" in rows.details and final.model.storable,
        drivers=drivers_of(final.model, explained, rows.kinds),
        picked=pick is not None,
        fitted_rows=len(rows.y),
        holds_rows=final.model.scorer.holds_rows,
        groups=None if groups is None else len(np.unique(groups)),
    )
    return decision, final, rows


def model_of(
    decision: Decision,
    final: Final,
    rows: Dataset,
    results: Results,
    title: str,
    warnings: list[str],
) -> Model:
    provenance = results.provenance
    (about,) = provenance["datasets"].values()
    chosen = decision.chosen
    rule: dict[str, Any] = (
        {"rule": final.rule, "confusion": chosen.confusion}
        if isinstance(final.rule, Rule)
        else {
            "calibration": final.rule.calibration,
            "score_threshold": final.rule.score_threshold,
            "promised": chosen.counts,
        }
    )
    recipe = Recipe(
        versions={"skewbench": provenance["skewbench"], **provenance["packages"]},
        warnings=warnings,
        **rule,
        table=rows.details["schema"],
        source_sha256=list(about["checksums"].values()),
        title=title,
        spreads={name: ColumnHistogram.of(kind, rows.X[name]) for name, kind in rows.kinds.items()},
    )
    return Model(recipe, final.model)


def _fitted(comparison: Comparison, pair: CandidateScore) -> tuple[Final, Dataset]:
    cell, provenance = comparison.cells[pair.key], comparison.results.provenance
    rows = comparison.final_rows(pair.key) if comparison.final_rows else comparison.dataset
    rows = replace(rows, groups=related_rows(rows)[0])
    searches = comparison.results.details["selection"].get(f"{cell.dataset}/{cell.classifier}", {})
    winners = [table[0] for table in searches.get("splits", [])]
    chosen = max(winners, key=lambda row: row["score"], default=None)  # of the folds' searches
    if pair.classifier in comparison.given:
        chosen = {"given": comparison.given[pair.classifier]}
    config, tested = provenance["datasets"][cell.dataset], comparison.predictions(pair.key)
    return fit_final(cell, rows, config, tested, tuned=pair.tuned, chosen=chosen), rows


def _judged(
    comparison: Comparison, groups: np.ndarray | None, metric: Metric, pick: Key | None
) -> list[CandidateScore]:
    results = comparison.results.rows
    scored = [key for key in comparison.cells if set(comparison.rows(key).status) == {"ok"}]
    if not scored or (pick and pick not in scored):
        lost = comparison.rows(pick) if pick else results
        subject = f"{':'.join(pick)} gave no" if pick else "No method gave a"
        raise SkewbenchError(f"{subject} score. {lost.message[lost.status != 'ok'].iloc[0]}")
    units = np.arange(len(comparison.dataset.y)) if groups is None else groups
    pairs = []
    for key in scored:
        classifier, method = key
        # Beside `threshold`, `org` stands for doing nothing at all.
        plain = method == "org" and (classifier, "threshold") in scored and not metric.ranks
        predictions = comparison.predictions(key)
        predictions = predictions.assign(unit=units[predictions.row])
        traits = {"tuned": not plain, "storable": method != "flaml"}
        pairs.append(judge(comparison.rows(key), predictions, metric, tried=len(scored), **traits))
    return sorted(pairs, key=lambda pair: -pair.score)
