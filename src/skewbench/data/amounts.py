"""What each row has at stake. A gap counts as the usual amount, and a negative one as nothing."""

import numpy as np

from skewbench.data.words import counting
from skewbench.errors import SkewbenchError


def usual_amount(values: np.ndarray, name: object) -> float:
    """The median of those above 0, to two digits, so that it is nobody's own."""
    is_positive = np.isfinite(values) & (values > 0)
    if is_positive.sum() <= (values < 0).sum():
        raise SkewbenchError(
            f"The amounts in column {name!r} are mostly negative, or none is above 0. Give what a "
            "missed positive costs as a number above 0."
        )
    return float(f"{np.median(values[is_positive]):.2g}")


def amounts_at_stake(values: np.ndarray, usual: float) -> np.ndarray:
    """
    >>> amounts_at_stake(np.array([12.5, np.nan, 0, -3]), 40).tolist()
    [12.5, 40.0, 0.0, 0.0]
    """
    return np.where(np.isfinite(values), np.maximum(values, 0), usual)


def amount_notes(values: np.ndarray, usual: float, name: object) -> list[str]:
    notes = []
    if gaps := int((~np.isfinite(values)).sum()):
        effect = f", where the usual amount of {usual:,.12g} counts as at stake."
        notes.append(counting(f"{name!r} is missing in ", gaps, "row", effect))
    if empty := int((np.isfinite(values) & (values <= 0)).sum()):
        effect = ", where a review can save nothing."
        notes.append(counting(f"{name!r} is 0 or less in ", empty, "row", effect))
    return notes


def require_known_beforehand(values: np.ndarray, y: np.ndarray, name: object) -> None:
    """Ranking by an amount that only positives have, such as a claim's cost, would be a leak."""
    has_amount = values > 0
    if y.max() == 1 and has_amount[y == 0].mean() < has_amount[y == 1].mean() / 20:
        raise SkewbenchError(
            f"Hardly any negative row has an amount in column {name!r}, so it gives the target "
            "away. Name a column that is known for every row before its outcome."
        )
