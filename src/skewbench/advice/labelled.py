"""Which labels of new rows can be believed to stand for all of them.

Labels are often given only to the rows that were reviewed, and a positive one often comes late.
With many classes, every class but the commonest counts as positive here.

Labels that do not depend on the score are a random sample, on which everything is judged. Labels of
reviewed rows allow only precision, and labels of positives alone allow nothing. Late labels allow
everything on the rows from before they thin out. A delay that hides few positives goes unnoticed.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from skewbench.data.words import counted

_CHANCE = 0.01
_CHANCE_OF_MORE_DELAY = 0.5  # once labels are known to be late; corrected for the cuts tried
_CUTS = np.arange(1, 20) / 20
_LATE = 0.75  # recent rows hold at most this share of the positives that their scores foretell
_BARE = 0.2  # and the very latest at most this
_NEGLIGIBLE = 0.05  # rows without a label, for each positive one


@dataclass(frozen=True)
class UsableLabels:
    """The rows on which recall may be judged, those on which precision may, and why."""

    for_recall: np.ndarray
    for_precision: np.ndarray
    notes: list[str]


def usable_labels(
    labelled: np.ndarray,
    positive: np.ndarray,
    flagged: np.ndarray,
    risk: np.ndarray,
    times: Mapping[str, np.ndarray],
    design_effect: float,
    too_recent: np.ndarray,
) -> UsableLabels:
    """`risk` is the model's probability of a positive, and `times` has columns that order rows.

    Rows that are `too_recent` to have a final label are not `labelled`, and lack nothing.
    """
    nothing = np.zeros(len(labelled), dtype=bool)
    if not labelled.any():
        which = (
            "No row that is old enough has a label"
            if too_recent.any()
            else "These rows have no labels"
        )
        note = f"{which}, so recall and precision are not judged."
        return UsableLabels(nothing, nothing, [note])
    settled, notes = _settled(labelled, positive, risk, times, design_effect, too_recent)
    settled &= ~too_recent
    rows = labelled & settled
    blanks = np.count_nonzero(settled & ~labelled)
    if not blanks:
        return UsableLabels(rows, rows, notes)

    lacking = f"The label is missing in {counted(int((~labelled & ~too_recent).sum()), 'row')}"
    if blanks <= _NEGLIGIBLE * positive[rows].sum():
        return UsableLabels(rows, rows, [*notes, f"{lacking}, too few to matter."])
    if positive[rows].all():
        note = (
            f"{lacking}, and only positive rows have one, so recall and precision are not judged. "
            "If the others are negative, label them so."
        )
        return UsableLabels(nothing, nothing, [*notes, note])
    if all(_is_random_sample(labelled[settled], own[settled]) for own in (risk, flagged)):
        note = (
            f"{lacking}. The others are scored like a random sample, so they are judged; that "
            "holds only if the outcome did not decide which rows got a label."
        )
        return UsableLabels(rows, rows, [*notes, note])
    among_flagged = settled & flagged
    is_fair = _is_random_sample(labelled[among_flagged], risk[among_flagged])
    unjudged = "recall is" if is_fair else "recall and precision are"
    note = (
        f"{lacking}, and which rows have one depends on their score, as when only reviewed rows "
        f"get one. So {unjudged} not judged. Label a random sample of all rows for that."
    )
    return UsableLabels(nothing, rows & flagged if is_fair else nothing, [*notes, note])


def _is_random_sample(chosen: np.ndarray, values: np.ndarray) -> bool:
    from scipy.stats import mannwhitneyu

    if chosen.all() or not chosen.any() or values.min() == values.max():
        return bool(chosen.any())
    values = values.astype(float)
    return bool(mannwhitneyu(values[chosen], values[~chosen]).pvalue >= _CHANCE)


def _settled(
    labelled: np.ndarray,
    positive: np.ndarray,
    risk: np.ndarray,
    times: Mapping[str, np.ndarray],
    design_effect: float,
    too_recent: np.ndarray,
) -> tuple[np.ndarray, list[str]]:
    """The rows from before the time at which positive labels thin out, if there is one."""
    for name, time in times.items():
        rows = labelled & ~np.isnan(time)
        if not rows.any() or not _ends_bare(time[rows], positive[rows], risk[rows]):
            continue
        end = np.inf
        chance = _CHANCE
        # Delays differ, so labels thin out by degrees, and one cut may not be enough.
        while cut := _thinning(time[rows], positive[rows], risk[rows], design_effect, chance):
            (end,) = cut
            rows &= time <= end
            chance = _CHANCE_OF_MORE_DELAY
        if (recent := (time > end) & ~too_recent).any():
            found = positive[recent & labelled].sum()
            note = (
                f"The latest {counted(int(recent.sum()), 'row')} by {name!r} hold {found:,} "
                f"positive labels, where their scores foretell {risk[recent & labelled].sum():,.0f}"
                ". Labels seem to arrive late, so only the earlier rows' are judged. If these are "
                "final, positives have become much rarer."
            )
            return ~recent, [note]
    return np.ones(len(labelled), dtype=bool), []


def _ends_bare(time: np.ndarray, positive: np.ndarray, risk: np.ndarray) -> bool:
    """Whether the very latest rows have hardly any positives. A mere fall is no sign of delay."""
    latest = time >= np.quantile(time, _CUTS[-1], method="higher")
    return bool(positive[latest].sum() <= _BARE * risk[latest].sum())


def _thinning(
    time: np.ndarray, positive: np.ndarray, risk: np.ndarray, design_effect: float, chance: float
) -> tuple[float] | None:
    """The time after which positives fall most clearly short of their share of the risk."""
    from scipy.stats import binom

    if not positive.any():
        return None
    cuts = np.unique(np.quantile(time, _CUTS, method="lower"))
    found = np.array([positive[time > cut].sum() for cut in cuts])
    foretold = np.array([risk[time > cut].sum() for cut in cuts])
    logs = binom.logcdf(
        np.ceil(found / design_effect),
        np.ceil(positive.sum() / design_effect),
        (foretold / risk.sum()).clip(0, 1),
    )
    logs[found >= _LATE * foretold] = 0
    return (float(cuts[logs.argmin()]),) if logs.min() < np.log(chance / len(cuts)) else None
