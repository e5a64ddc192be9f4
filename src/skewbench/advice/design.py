"""How large an experiment a table gets."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from skewbench.data.dataset import Dataset
from skewbench.errors import SkewbenchError
from skewbench.evaluate.split import outer_folds, related_rows
from skewbench.models.native import TEXT_COMPONENTS
from skewbench.models.preprocess import MAX_CATEGORIES
from skewbench.seeds import derive_seed
from skewbench.splits import ScarceClass, make_folds, with_class_names

# The size of the experiment follows from the table and not from a clock, so that it is the same
# on every machine. These are cells, rows × encoded columns, for each minute of one core.
_FULL, _REDUCED = 120_000, 300_000
_FEW_POSITIVES, _LEAST_POSITIVES, _LEAST_ROWS = 200, 30, 1000
_WANTED_POSITIVES, _STRETCH = 75, 4
_FOLDS = ((5, 3), (3, 2), (2, 2))  # outer and inner, as far as the positives allow


@dataclass(frozen=True)
class ComparisonPlan:
    """The rows to compare on, settings that replace the preset's, and why.

    A `reduced` experiment tries the slower classifiers without a remedy only.
    """

    rows: Dataset
    settings: dict[str, Any]
    notes: list[str]
    reduced: bool


def design(dataset: Dataset, name: str, seed: int, core_minutes: float) -> ComparisonPlan:
    # A booster grows a tree for each of many classes, but each split of them is cheaper.
    width = _width(dataset) * len(dataset.labels) / 2
    rarer, notes = np.bincount(dataset.y).min(), []
    reduced = len(dataset.y) * width > _FULL * core_minutes and len(dataset.y) > _LEAST_ROWS
    size, rows_for_one = _REDUCED * core_minutes / width, len(dataset.y) / rarer
    # Among few positives luck picks the winner, so it is better to try fewer pairs on more rows.
    size = np.clip(_WANTED_POSITIVES * rows_for_one, size, _STRETCH * size)
    size = max(size, _LEAST_ROWS, _LEAST_POSITIVES * rows_for_one)
    rows = sample(dataset, round(size), seed)
    options = _FOLDS[1:] if reduced or rarer >= _FEW_POSITIVES else _FOLDS
    outer, inner = _possible_folds(rows, name, seed, options)
    if rows is not dataset:
        notes.append(
            f"The table is large for the time allowed, so models are compared on {len(rows.y):,} "
            f"of its {len(dataset.y):,} rows. Raise --minutes for more."
        )
    if (outer, inner) != options[0]:
        rarest = dataset.labels[np.bincount(dataset.y).argmin()]
        subject = (
            "The rarer class" if len(dataset.labels) == 2 else f"The rarest class, {rarest!r},"
        )
        notes.append(
            f"{subject} is too small or too clustered for more than {outer} folds, with "
            f"{inner} inside each for tuning. Expect wide intervals."
        )
    settings = {"folds": outer, "inner_folds": inner}
    return ComparisonPlan(rows, settings, notes, reduced)


def sample(dataset: Dataset, size: int, seed: int) -> Dataset:
    """About so many rows, in their order, with the same shares of the classes."""
    if size >= len(dataset.y):
        return dataset
    rng, share = np.random.default_rng(derive_seed(seed, "sample")), size / len(dataset.y)
    classes = (np.flatnonzero(dataset.y == label) for label in np.unique(dataset.y))
    rows = np.sort(np.concatenate([rng.permutation(c)[: round(share * len(c))] for c in classes]))
    arrays = {name: getattr(dataset, name) for name in ("y", "groups", "time")}
    kept = {name: array[rows] for name, array in arrays.items() if array is not None}
    return replace(dataset, X=dataset.X.iloc[rows].reset_index(drop=True), **kept)


def _width(dataset: Dataset) -> float:
    """About how many columns' work a row is. One-hot columns are cheap."""
    widths = {"numeric": 1, "date": 4, "text": TEXT_COMPONENTS}
    some = dataset.X.iloc[:: 1 + len(dataset.y) // 10_000]
    return 3 + sum(
        widths.get(kind) or 0.5 + min(MAX_CATEGORIES, some[name].nunique()) / 20
        for name, kind in dataset.kinds.items()
    )


def _possible_folds(
    dataset: Dataset, name: str, seed: int, options: tuple[tuple[int, int], ...]
) -> tuple[int, int]:
    """Draw the folds that the workflow will, to find the most that hold every class."""
    groups, y, time = related_rows(dataset)[0], dataset.y, dataset.time
    for outer, inner in options:
        try:
            folds = outer_folds(
                dataset, groups, "heldout", outer, 1, derive_seed(seed, name, "split")
            )
            for run, (train, _) in enumerate(folds):
                related = (None if values is None else values[train] for values in (groups, time))
                with with_class_names(dataset.labels):
                    make_folds(y[train], inner, derive_seed(seed, name, "inner", run), *related)
        except SkewbenchError as error:
            if isinstance(error, ScarceClass) and (outer, inner) == options[-1]:
                raise
            continue
        return outer, inner
    how = "in time" if time is not None else "over groups of related or identical rows"
    raise SkewbenchError(
        f"The {y.sum():,} positive and {(y == 0).sum():,} negative rows are too few, or spread too "
        f"little {how}, to tune and test on separate rows. Collect more of the rarer class."
    )
