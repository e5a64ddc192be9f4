"""From finished candidates to a decision and its model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from skewbench import __version__
from skewbench.advice.by_group import GroupFigures, break_down, each_class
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
from skewbench.advice.guarantee import Guarantee, guaranteed_threshold
from skewbench.advice.model import Model
from skewbench.advice.promises import (
    interval_after_choice,
    promised_shares,
    winners_without_each_fold,
)
from skewbench.advice.ranges import HeldOut, Share
from skewbench.advice.recipe import Recipe
from skewbench.advice.shift import ColumnHistogram
from skewbench.data.dataset import Dataset
from skewbench.data.files.grouping import Grouping
from skewbench.data.files.load import GROUP_COLUMN
from skewbench.data.history.describe import describe
from skewbench.data.history.features import History
from skewbench.errors import SkewbenchError
from skewbench.evaluate.provenance import package_versions
from skewbench.evaluate.split import with_history
from skewbench.metrics import Metric, get_metric
from skewbench.models.portable import UnexportedModel
from skewbench.review import Stakes


@dataclass(frozen=True)
class _Judged:
    """The labels and probabilities that some `rows` of a `table` got, unseen."""

    table: Dataset
    rows: np.ndarray
    labels: np.ndarray
    probabilities: np.ndarray

    @cached_property
    def units(self) -> np.ndarray | None:
        units = sampling_units(self.table)
        return None if units is None else units[self.rows]

    def by_group(self, grouping: Grouping) -> list[GroupFigures]:
        assert self.table.places is not None
        y = self.table.y[self.rows]
        classes = each_class(self.table.labels, y, self.labels, self.probabilities)
        return break_down(grouping.at(self.table.places[self.rows]), classes, self.units)


def advise(
    candidates: dict[Pair, Candidate],
    compared: Dataset,
    units: np.ndarray,
    rows: Dataset,
    pick: Pair | None = None,
    *,
    held_back: Dataset | None,
    by: Mapping[str, Grouping],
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
    held_back : Dataset or None
        For a wanted recall, the rows that set the threshold. They are among none of the others.
    by : dict
        The groups to report on, at the rows' `places`.
    to_store : bool
        Pass over a pair whose model turns out not to be storable.
    """
    scored = _with_scores(candidates, pick)
    metric = get_metric(candidates[scored[0]].spec.metrics[0])
    stakes = Stakes(compared.amounts, compared.dates, rows.dates)
    no_skill = candidates[scored[0]].no_skill(metric, stakes)
    scores = [judge(candidates[pair], units, stakes.amounts, scored, no_skill) for pair in scored]
    if metric.parameters("recall_at_top"):
        for score in scores:
            own = candidates[score.key]
            score.counts = Counts.of(own.predictions.y.to_numpy(), _labels(own, score, compared))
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
    tested = candidate.predictions
    probabilities = held_out_probabilities(tested, final.margin, forward=rows.time is not None)
    guarantee = None
    if held_back is None:
        shares = promised_shares(candidates, chosen, winners, final, compared, len(rows.y))
        judged = _Judged(
            compared, tested.row.to_numpy(), _labels(candidate, chosen, compared), probabilities
        )
    else:
        (recall,) = metric.parameters("precision_at_recall")
        final, guarantee, judged = _with_recall(final, recall, held_back, history)
        # The threshold was put just below a positive, which is therefore caught by luck.
        shares = HeldOut(held_back.y == 1, judged.labels, judged.units, lucky_catches=1).shares()
    model, drivers = with_typical_row(_model(final, chosen, shares, rows, guarantee), rows)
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
        **_held_out_tables(candidate, metric, held_out_stakes, probabilities),
        guarantee=guarantee,
        by={column: judged.by_group(grouping) for column, grouping in by.items()},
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


def _labels(candidate: Candidate, score: CandidateScore, compared: Dataset) -> np.ndarray:
    """Of held-out rows. Each fold fills a capacity from its highest scores, as the model will."""
    tested = candidate.predictions
    capacity = get_metric(candidate.spec.metrics[0]).parameters("recall_at_top")
    if not capacity:
        return candidate.labels(tuned=score.tuned)
    lots = draw_lots(compared.X)
    flagged = np.empty(len(tested), dtype=bool)
    for rows in tested.groupby("run").indices.values():
        fold = tested.iloc[rows]
        flagged[rows] = top_share(fold.score.to_numpy(), lots[fold.row], capacity[0])
    return flagged


def _with_recall(
    final: FinalModel, recall: float, held_back: Dataset, history: History | None
) -> tuple[FinalModel, Guarantee, _Judged]:
    X = held_back.X
    if history and held_back.log:
        X = X.join(describe(history, held_back.log, len(X)).astype(float))
    scores = final.scorer.scores(final.encoding(X))
    threshold, guarantee = guaranteed_threshold(recall, held_back, scores)
    rule = final.rule.model_copy(update={"threshold": threshold})
    judged = _Judged(held_back, np.arange(len(X)), rule.labels(scores), rule.calibration(scores))
    return replace(final, rule=rule), guarantee, judged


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
    final: FinalModel,
    chosen: CandidateScore,
    shares: dict[str, Share],
    rows: Dataset,
    guarantee: Guarantee | None,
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
        promised=None if chosen.confusion else (guarantee or chosen).counts,
        least_recall=guarantee.recall if guarantee else None,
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
    candidate: Candidate, metric: Metric, stakes: Stakes, probabilities: np.ndarray
) -> dict[str, Any]:
    tested = candidate.predictions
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
