"""From the chosen pair's held-out rows to what is promised of its final model."""

import numpy as np
import pandas as pd

from skewbench.advice.candidates import Candidate, CandidateScore, Pair
from skewbench.advice.clusters import sampling_units
from skewbench.advice.final import FinalModel
from skewbench.advice.ranges import HeldOut, Share
from skewbench.data.dataset import Dataset

# Of the recall that the final model has on its own rows over that on held-out ones, as a spread in
# log-odds. It was set on the design seeds of benchmarks/ranges.py.
_OVERFIT_SPREAD = 0.6


def winners_without_each_fold(
    chosen: CandidateScore, scores: list[CandidateScore]
) -> list[CandidateScore]:
    """For each fold, the best by the other folds among the chosen pair and those that it beat.

    Their scores on the folds that had no say are free of the luck that a winner has had.
    """
    beaten = [chosen, *(other for other in scores if other.score < chosen.score)]
    return [
        max(beaten, key=lambda pair: np.delete(pair.scores, fold).mean())
        for fold in range(len(chosen.scores))
    ]


def interval_after_choice(
    chosen: CandidateScore, winners: list[CandidateScore]
) -> tuple[float, float]:
    unbiased = np.mean([pair.scores[fold] for fold, pair in enumerate(winners)])
    low, high = chosen.interval
    return low - max(chosen.score - float(unbiased), 0), high


def promised_shares(
    candidates: dict[Pair, Candidate],
    chosen: CandidateScore,
    winners: list[CandidateScore],
    final: FinalModel,
    compared: Dataset,
    fitted_rows: int,
) -> dict[str, Share]:
    """`flagged`, `positives`, `recall`, `precision` and, by amounts, the `amount` caught.

    With many classes there are the first four for each, as in `recall:<class>`.
    """
    tested = candidates[chosen.key].predictions
    y = tested.y.to_numpy()
    runs = tested.run.to_numpy()
    units = sampling_units(compared)
    units = None if units is None else units[tested.row]
    periods = None if compared.time is None else runs
    if final.flagging is None:
        given = candidates[chosen.key].labels(tuned=chosen.tuned)
        shares: dict[str, Share] = {}
        for place, label in enumerate(compared.labels):
            # The final offsets are tuned anew, and may give a label more or less often.
            ratio = (final.label_shares[place] * len(y) + 1) / (np.sum(given == place) + 1)
            rows = HeldOut(y == place, given == place, units, periods, 0, abs(np.log(ratio)))
            shares |= {f"{name}:{label}": share for name, share in rows.shares().items()}
        return shares

    review = final.rule.review
    by_winners = pd.concat(
        candidates[pair.key].predictions.query(f"run == {fold}")
        for fold, pair in enumerate(winners)
    ).reset_index(drop=True)
    # Under a review the folds had the stored rule. Otherwise each had a threshold of its own.
    flagged, flagged_by_winners = (
        own.flagged_tuned.to_numpy(float)
        if review
        else _top_of_each_fold(own, final.flagging.share)
        for own in (tested, by_winners)
    )
    lucky = (flagged - flagged_by_winners) * y
    amounts = None if compared.amounts is None else compared.amounts[tested.row]
    overfit = max(final.flagging.recall_of_own_rows - flagged @ y / y.sum(), 0)
    # Folds of a sample had fewer rows still, and overfit more: by about the root of the ratio.
    overfit *= np.sqrt(fitted_rows / len(compared.y))
    has_quota = review is not None and review.quota is not None
    disagreement = 0 if has_quota else final.flagging.disagreement  # on the share flagged
    shares = HeldOut(
        y == 1,
        flagged,
        units,
        periods,
        lucky_catches=max(lucky.sum(), 0),
        refit_spread=float(np.hypot(_OVERFIT_SPREAD * overfit, disagreement)),
        amounts=amounts,
        lucky_amount=0 if amounts is None else max(lucky @ amounts, 0),
    ).shares()
    if has_quota:  # the share flagged then says only how many rows a period has
        del shares["flagged"]
    return shares


def _top_of_each_fold(tested: pd.DataFrame, share: float) -> np.ndarray:
    """How far each row is within that share of the highest scores. A tie is shared out."""
    scores = tested.groupby("run").score
    ahead = scores.rank(method="min", ascending=False) - 1
    tied = scores.rank(method="max", ascending=False) - ahead
    return ((share * scores.transform("size") - ahead) / tied).clip(0, 1).to_numpy()
