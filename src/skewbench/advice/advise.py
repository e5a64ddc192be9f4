"""From finished candidates to a decision and its model."""

from dataclasses import replace
from typing import Any

import numpy as np

from skewbench import __version__
from skewbench.advice.candidates import Candidate, CandidateScore, Pair, choose, judge
from skewbench.advice.capacity import draw_lots, top_share, whole_period_rows
from skewbench.advice.clusters import sampling_units
from skewbench.advice.counts import AmountCaught, Counts
from skewbench.advice.decision import (
    Decision,
    by_share,
    by_threshold,
    held_out_probabilities,
    precision_recall,
    reliability,
)
from skewbench.advice.drivers import with_typical_row
from skewbench.advice.final import FinalModel, fit_final
from skewbench.advice.model import Model
from skewbench.advice.promises import (
    interval_after_choice,
    promised_shares,
    winners_without_each_fold,
)
from skewbench.advice.ranges import Share
from skewbench.advice.recipe import Recipe
from skewbench.advice.shift import ColumnHistogram
from skewbench.data.dataset import Dataset
from skewbench.data.files.load import GROUP_COLUMN
from skewbench.errors import SkewbenchError
from skewbench.evaluate.provenance import package_versions
from skewbench.evaluate.split import with_history
from skewbench.metrics import Metric, get_metric
from skewbench.models.portable import UnexportedModel
from skewbench.review import Stakes


def advise(
    candidates: dict[Pair, Candidate],
    compared: Dataset,
    units: np.ndarray,
    rows: Dataset,
    pick: Pair | None = None,
    *,
    to_store: bool = True,
) -> tuple[Decision, Model]:
    """Choose a pair and fit it. The model still lacks its title, warnings and source.

    Parameters
    ----------
    compared : Dataset
        The rows that the folds were drawn from.
    units : ndarray
        For each of those, a code that related rows share.
    rows : Dataset
        The rows on which the chosen pair is fitted in the end.
    to_store : bool
        Pass over a pair whose model turns out not to be storable.
    """
    scored = _with_scores(candidates, pick)
    metric = get_metric(candidates[scored[0]].spec.metrics[0])
    stakes = Stakes(compared.amounts, compared.dates, rows.dates)
    no_skill = candidates[scored[0]].no_skill(metric, stakes)
    scores = [judge(candidates[pair], units, stakes.amounts, scored, no_skill) for pair in scored]
    if capacity := metric.parameters("recall_at_top"):
        lots = draw_lots(compared.X)
        for score in scores:
            score.counts = _counts_at_capacity(candidates[score.key], lots, capacity[0])
    scores.sort(key=lambda score: -score.score)
    rows, history = with_history(rows, np.arange(len(rows.y)))
    if history and history.features:
        schema = rows.details["schema"] | {"history": history.model_dump(mode="json")}
        rows = replace(rows, details=rows.details | {"schema": schema})
    while True:
        chosen, best = choose(scores, metric, no_skill)
        chosen = next((score for score in scores if score.key == pick), chosen)
        candidate = candidates[chosen.key]
        held_out_stakes = stakes.at(candidate.predictions.row.to_numpy())
        final = fit_final(candidate, chosen, rows, held_out_stakes)
        if pick or not to_store or not isinstance(final.scorer, UnexportedModel):
            break
        chosen.storable = False
    winners = winners_without_each_fold(chosen, scores)
    chosen.interval = interval_after_choice(chosen, winners)
    shares = promised_shares(candidates, chosen, winners, final, compared, len(rows.y))
    model, drivers = with_typical_row(_model(final, chosen, shares, rows), rows)
    tie_break = model.recipe.tie_break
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
        tied_at=final.rule.shown(tie_break.score) if tie_break else None,
        shares=shares,
        amount=_amount_caught(candidate, metric, held_out_stakes),
        **_held_out_tables(
            candidate, metric, held_out_stakes, final.margin, forward=rows.time is not None
        ),
        drivers=drivers,
        history=history,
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


def _counts_at_capacity(candidate: Candidate, lots: np.ndarray, capacity: float) -> Counts:
    """Each fold fills the capacity from its highest scores, as the stored model will."""
    tested = candidate.predictions
    flagged = np.empty(len(tested), dtype=bool)
    for rows in tested.groupby("run").indices.values():
        fold = tested.iloc[rows]
        flagged[rows] = top_share(fold.score.to_numpy(), lots[fold.row], capacity)
    return Counts.of(tested.y.to_numpy(), flagged)


def _amount_caught(candidate: Candidate, metric: Metric, stakes: Stakes) -> AmountCaught | None:
    if metric.review is None or stakes.amounts is None:
        return None
    tested = candidate.predictions
    periods = tested.run.to_numpy()
    if metric.review.quota and stakes.dates is not None:
        periods = metric.review.quota.periods(stakes.dates)
    flagged = tested.flagged_tuned.to_numpy()
    y = tested.y.to_numpy()
    return AmountCaught.tally(y, flagged, stakes.amounts, periods, metric.review.cost)


def _model(
    final: FinalModel, chosen: CandidateScore, shares: dict[str, Share], rows: Dataset
) -> Model:
    units = sampling_units(rows)
    roles = {reason: name for name, reason in rows.details["ignored"].items()}
    quota = final.rule.review.quota if final.rule.review else None
    recipe = Recipe.deciding_by(
        final.rule,
        whole_period=whole_period_rows(quota, np.asarray(rows.dates)) if quota else 0,
        versions={"skewbench": __version__} | package_versions(),
        warnings=[],
        table=rows.details["schema"],
        source_sha256=[],
        promised=None if chosen.confusion else chosen.counts,
        confusion=chosen.confusion,
        shares=shares,
        tie_break=final.flagging.tie_break if final.flagging else None,
        spreads={
            name: ColumnHistogram.fit(kind, rows.X[name], units)
            for name, kind in rows.kinds.items()
            if name in rows.details["schema"]["columns"]  # a batch may be of one hour or weekday
        },
        group=roles.get(GROUP_COLUMN),
    )
    return Model(recipe, final.encoding, final.scorer)


def _held_out_tables(
    candidate: Candidate, metric: Metric, stakes: Stakes, margin: bool, *, forward: bool
) -> dict[str, Any]:
    tested = candidate.predictions
    probabilities = held_out_probabilities(tested, margin, forward=forward)
    is_known = ~np.isnan(probabilities).reshape(len(tested), -1)[:, 0]
    y = tested.y.to_numpy()[is_known]
    probabilities = probabilities[is_known]
    tables: dict[str, Any] = {"reliability": reliability(y, probabilities)}
    if probabilities.ndim == 2:
        return tables
    tables["thresholds"] = by_threshold(y, probabilities)
    tables["curve"] = precision_recall(y, probabilities)
    folds = tested.run.to_numpy()
    if metric.review and stakes.amounts is not None:
        amounts = stakes.amounts[is_known]
        folds = folds[is_known]
        capacity = metric.parameters("amount_saved")[1:]
        reviewed = by_share(y, probabilities * amounts, folds, capacity)
        tables["amount_gains"] = [
            AmountCaught.tally(y, flagged, amounts, folds, metric.review.cost)
            for flagged in reviewed.values()
        ]
    else:
        y = tested.y.to_numpy()
        capacity = metric.parameters("recall_at_top") + metric.parameters("savings")[2:]
        reviewed = by_share(y, tested.score.to_numpy(), folds, capacity)
    tables["gains"] = [(share, Counts.of(y, flagged)) for share, flagged in reviewed.items()]
    return tables
