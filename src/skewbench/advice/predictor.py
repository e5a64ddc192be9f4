"""Open a recipe: fit it again, check it against its stored scores, and score new rows."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from skewbench import __version__
from skewbench.advice.fitting import prepared, refitted
from skewbench.advice.recipe import Recipe
from skewbench.metrics import ranking_scores
from skewbench.results.provenance import package_versions

ROUNDING = 1e-4  # a smaller change of a probability is not worth a word
SLIGHT = 0.02  # of the mean probability, and of the labels
_BATCH = 100_000


@dataclass(frozen=True)
class Drift:
    """How the refitted model differs from the stored one on the checked rows."""

    rows: int
    relabelled: int
    largest: float
    relative: float
    upgrades: list[str]

    @property
    def is_slight(self) -> bool:
        return self.relative <= SLIGHT and self.relabelled <= SLIGHT * self.rows

    def __str__(self) -> str:
        cause = (
            f"Changed since then: {', '.join(self.upgrades)}."
            if self.upgrades
            else "The versions are the same, so the machine differs or the recipe was edited."
        )
        return (
            f"Fitted again, the model differs from the stored one: on {self.rows:,} checked rows, "
            f"probabilities moved by up to {self.largest:.2g} and {self.relabelled:,} labels "
            f"changed. {cause}"
        )


class Predictor:
    """The stored model. `drift` is None if it gives the scores that it gave when it was stored."""

    def __init__(self, recipe: Recipe, folder: Path) -> None:
        self.recipe, rows = recipe, recipe.rows(folder)
        with threadpool_limits(1):  # as in the workflow, so that sums round the same way
            self._preprocessor, task = prepared(recipe.steps, rows)
            self._model = refitted(recipe.steps, task)
            self.drift = _drift(recipe, ranking_scores(self._model, task.X[recipe.check_rows]))

    def predict(
        self, X: pd.DataFrame, threshold: float | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's probability, and whether it is flagged: at or above `threshold`, if given."""
        batches = (X.iloc[start : start + _BATCH] for start in range(0, len(X), _BATCH))
        scores = np.concatenate(
            [ranking_scores(self._model, self._preprocessor.transform(batch)) for batch in batches]
        )
        probabilities = self.recipe.calibration(scores)
        if threshold is None:
            return probabilities, scores > self.recipe.score_threshold
        return probabilities, probabilities >= threshold


def _drift(recipe: Recipe, now: np.ndarray) -> Drift | None:
    then, cut = np.array(recipe.check_scores), recipe.score_threshold
    moves = np.abs(recipe.calibration(now) - recipe.calibration(then))
    relabelled = int(((now > cut) != (then > cut)).sum())
    if moves.max() <= ROUNDING and not relabelled:
        return None
    upgrades = [
        f"{name} {recipe.versions[name]} to {version}"
        for name, version in ({"skewbench": __version__} | package_versions()).items()
        if recipe.versions.get(name, version) != version
    ]
    relative = moves.sum() / recipe.calibration(then).sum()
    return Drift(len(now), relabelled, float(moves.max()), float(relative), upgrades)
