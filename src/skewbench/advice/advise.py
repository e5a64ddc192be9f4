"""From finished candidates to a decision and its model."""

from collections.abc import Callable
from typing import Any

import numpy as np

from skewbench import __version__
from skewbench.advice.candidates import Candidate, CandidateScore, Pair, choose, judge
from skewbench.advice.decision import (
    Decision,
    by_share,
    by_threshold,
    held_out_probabilities,
    precision_recall,
    reliability,
)
from skewbench.advice.final import FinalModel, fit_final
from skewbench.advice.model import Model
from skewbench.advice.reasons import Driver, main_drivers
from skewbench.advice.recipe import Recipe
from skewbench.advice.shift import ColumnHistogram
from skewbench.data.dataset import Dataset
from skewbench.errors import SkewbenchError
from skewbench.evaluate.provenance import package_versions
from skewbench.metrics import Metric, get_metric
from skewbench.models.portable import UnexportedModel

_EXPLAINED_ROWS = 400


def advise(
    candidates: dict[Pair, Candidate],
    units: np.ndarray,
    final_rows: Callable[[Candidate], Dataset],
    pick: Pair | None = None,
    *,
    to_store: bool = True,
) -> tuple[Decision, Model]:
    """Choose a pair and fit it. The model still lacks its title, warnings and source.

    Parameters
    ----------
    units : ndarray
        For each row that was compared on, a code that related rows share.
    final_rows : callable
        Gives the rows on which a candidate is fitted in the end.
    to_store : bool
        Pass over a pair whose model turns out not to be storable.
    """
    scored = _with_scores(candidates, pick)
    metric = get_metric(candidates[scored[0]].spec.metrics[0])
    scores = [judge(candidates[pair], metric, units, scored) for pair in scored]
    scores.sort(key=lambda score: -score.score)
    no_skill = candidates[scores[0].key].no_skill(metric)
    while True:
        chosen, best = choose(scores, metric, no_skill)
        chosen = next((score for score in scores if score.key == pick), chosen)
        candidate = candidates[chosen.key]
        rows = final_rows(candidate)
        final = fit_final(candidate, chosen, rows)
        if pick or not to_store or not isinstance(final.scorer, UnexportedModel):
            break
        chosen.storable = False
    model = _model(final, chosen, rows)
    wanted = metric.parameters("recall_at_precision")
    groups = len(np.unique(units))
    decision = Decision(
        metric=metric.name,
        no_skill=no_skill,
        pairs=scores,
        chosen=chosen,
        best=best,
        reach=chosen.counts.reach(wanted[0]) if wanted else None,
        setting={name: v if isinstance(v, float) else str(v) for name, v in final.setting.items()},
        kept=final.kept,
        shortened=final.shortened,
        threshold=final.rule.cutoff,
        **_held_out_tables(candidate, metric, final.margin),
        drivers=_drivers(model, rows),
        picked=pick is not None,
        fitted_rows=len(rows.y),
        holds_rows=final.scorer.holds_rows,
        groups=groups if groups < len(units) else None,
    )
    return decision, model


def _with_scores(candidates: dict[Pair, Candidate], pick: Pair | None) -> list[Pair]:
    scored = [pair for pair, candidate in candidates.items() if candidate.failure is None]
    if pick and pick not in scored:
        raise SkewbenchError(f"{':'.join(pick)} gave no score. {candidates[pick].failure}")
    if not scored:
        raise SkewbenchError(f"No method gave a score. {candidates[min(candidates)].failure}")
    return scored


def _model(final: FinalModel, chosen: CandidateScore, rows: Dataset) -> Model:
    recipe = Recipe.deciding_by(
        final.rule,
        versions={"skewbench": __version__} | package_versions(),
        warnings=[],
        table=rows.details["schema"],
        source_sha256=[],
        promised=None if chosen.confusion else chosen.counts,
        confusion=chosen.confusion,
        spreads={name: ColumnHistogram.of(kind, rows.X[name]) for name, kind in rows.kinds.items()},
    )
    return Model(recipe, final.encoding, final.scorer)


def _held_out_tables(candidate: Candidate, metric: Metric, margin: bool) -> dict[str, Any]:
    tested = candidate.predictions
    y = tested.y.to_numpy()
    probabilities = held_out_probabilities(tested, margin)
    tables: dict[str, Any] = {"reliability": reliability(y, probabilities)}
    if probabilities.ndim == 1:
        capacity = metric.parameters("recall_at_top") + metric.parameters("savings")[2:]
        tables["thresholds"] = by_threshold(y, probabilities)
        tables["gains"] = by_share(tested, capacity)
        tables["curve"] = precision_recall(y, probabilities)
    return tables


def _drivers(model: Model, rows: Dataset) -> list[Driver] | None:
    sample = rows.X.sample(min(_EXPLAINED_ROWS, len(rows.y)), random_state=0)
    effects = model.column_effects(sample)
    return None if effects is None else main_drivers(effects, sample, rows.kinds)
