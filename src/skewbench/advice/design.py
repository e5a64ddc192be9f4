"""How large an experiment a table gets, and how long its searches may take."""

import math
from dataclasses import dataclass
from typing import Any

import pandas as pd

from skewbench.data.dataset import Dataset
from skewbench.errors import SkewbenchError
from skewbench.experiment.split import outer_folds, related_rows
from skewbench.models.native import TEXT_COMPONENTS
from skewbench.models.preprocess import MAX_CATEGORIES
from skewbench.seeds import derive_seed
from skewbench.splits import make_folds

# The size of the experiment follows from the table and not from a clock, so that it is the same
# on every machine. A boosting fit costs about (rows + _OVERHEAD_ROWS) × encoded columns.
_OVERHEAD_ROWS = 20_000
_FULL_PER_MINUTE, _REDUCED_PER_MINUTE = 900_000, 1_400_000
_BINS = 255
_HUGE_ROWS = 200_000
_FOLDS = ((5, 3), (3, 3), (3, 2), (2, 2))  # outer and inner, as far as the positives allow

LEAST_SEARCH_FITS = 100
_FITS_AROUND_A_SEARCH = 12  # its final model, its threshold, and the batch that overruns
_FIXED_SECONDS = 30  # to start the workflow again, load or compile kernels, and draw the page
_ADVICE_FITS = 30


@dataclass(frozen=True)
class Design:
    """Settings that replace the preset's, and why. A huge table gets no oversampling."""

    settings: dict[str, Any]
    notes: list[str]
    is_huge: bool


def design(dataset: Dataset, name: str, seed: int, minutes: float) -> Design:
    work = (len(dataset.y) + _OVERHEAD_ROWS) * _width(dataset) / minutes
    is_large = work > _REDUCED_PER_MINUTE
    options = _FOLDS[1:] if is_large else _FOLDS
    outer, inner = _possible_folds(dataset, name, seed, options)
    settings, notes = {"folds": outer, "inner_folds": inner}, []
    if work > _FULL_PER_MINUTE:
        settings["grid_size"] = 1
        notes.append(
            "The table is large for the time allowed, so the experiment is smaller than usual: "
            + (f"{outer} folds, and " if is_large else "")
            + "weights and samplers try only equal classes. Raise --minutes for the full one."
        )
    if (outer, inner) != options[0]:
        notes.append(
            f"The rarer class is too small or too clustered for more than {outer} folds, with "
            f"{inner} inside each for tuning. Expect wide intervals."
        )
    return Design(settings, notes, is_large and len(dataset.y) > _HUGE_ROWS)


def seconds_per_fit(rows: pd.DataFrame) -> dict[str, float]:
    """What a fit of each classifier took in these results."""
    scored = rows[rows.status == "ok"]
    return (
        (scored.seconds / scored.fits).astype(float).groupby(scored.classifier).median().to_dict()
    )


def search_seconds(
    per_fit: dict[str, float], searches: int, folds: int, left: float, cores: int, least_fits: int
) -> dict[str, float]:
    """The seconds for one search, for each classifier that has time for `least_fits` in it.

    A job searches fold after fold, and one more search follows if a search is recommended.
    The slowest classifiers drop out first, and leave their time to the others.
    """
    left -= _FIXED_SECONDS + _ADVICE_FITS * max(per_fit.values())
    names = sorted(per_fit, key=per_fit.__getitem__)
    while names:
        each = left / (math.ceil(len(names) * searches / cores) * folds + 1)
        if each > (least_fits + _FITS_AROUND_A_SEARCH) * per_fit[names[-1]]:
            return {name: each - _FITS_AROUND_A_SEARCH * per_fit[name] for name in names}
        names.pop()
    return {}


def _width(dataset: Dataset) -> int:
    """About how many columns preprocessing makes. One that boosting must bin counts twice."""
    total = 0
    for name, kind in dataset.kinds.items():
        distinct = dataset.X[name].nunique()
        if kind == "categorical":
            total += min(MAX_CATEGORIES, distinct)
        elif kind == "date":
            total += 5
        else:
            total += (TEXT_COMPONENTS if kind == "text" else 1) * (1 + (distinct > _BINS))
    return total


def _possible_folds(
    dataset: Dataset, name: str, seed: int, options: tuple[tuple[int, int], ...]
) -> tuple[int, int]:
    """Draw the folds that the workflow will, to find the most that hold both classes."""
    groups, y, time = related_rows(dataset)[0], dataset.y, dataset.time
    for outer, inner in options:
        try:
            folds = outer_folds(
                dataset, groups, "heldout", outer, 1, derive_seed(seed, name, "split")
            )
            for run, (train, _) in enumerate(folds):
                related = (None if values is None else values[train] for values in (groups, time))
                make_folds(y[train], inner, derive_seed(seed, name, "inner", run), *related)
        except SkewbenchError:
            continue
        return outer, inner
    how = "in time" if time is not None else "over groups of related or identical rows"
    raise SkewbenchError(
        f"The {y.sum():,} positive and {(y == 0).sum():,} negative rows are too few, or spread too "
        f"little {how}, to tune and test on separate rows. Collect more of the rarer class."
    )
