"""Open a recipe of any format, and score new rows with it."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from skewbench.advice.fitted import FittedModel
from skewbench.advice.recipe import Recipe
from skewbench.config.tables import TableOptions
from skewbench.data.files.new_rows import NewRows, read_new_rows
from skewbench.errors import SkewbenchError

if TYPE_CHECKING:
    from skewbench.advice.format_1 import Drift


class RangeWarning(UserWarning):
    """A column's values lie far outside those that the model was trained on."""


class Predictor:
    """The stored model. `drift` is None unless a recipe of format 1 has changed its scores.

    `current` is the recipe as the present format has it.
    """

    def __init__(self, recipe: Recipe, folder: Path | FittedModel) -> None:
        self.recipe = self.current = recipe
        self.drift: Drift | None = None
        if isinstance(folder, FittedModel):
            self.fitted = folder
        elif recipe.steps is None:
            self.fitted = FittedModel.load(recipe.file(Path(folder)))
            recipe.require(self.fitted.view.sources, Path(folder))
        else:
            from skewbench.advice.format_1 import upgraded

            self.current, self.fitted, self.drift = upgraded(recipe, Path(folder))

    def read(self, X: Any, options: TableOptions | None = None) -> NewRows:
        """Read a table or a file as the training table was, with a warning for each far column."""
        if isinstance(X, NewRows):
            return X
        rows = read_new_rows(X, self.current.reading, options)
        for text in rows.far.values():
            warnings.warn(text, RangeWarning, stacklevel=4)
        return rows

    def predict(self, X: Any, threshold: float | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Each row's probability, and whether it is flagged: at or above `threshold`, if given.

        With many classes: its probabilities, and the place of its label.
        """
        return self.judged(self.fitted.scores(self.read(X).columns), threshold)

    def judged(self, scores: np.ndarray, threshold: float | None) -> tuple[np.ndarray, np.ndarray]:
        if (rule := self.recipe.rule) is not None:
            if threshold is not None:
                raise SkewbenchError(
                    "--threshold needs two classes. For other decisions among many, run "
                    "`skewbench compare` with --metric or --costs."
                )
            return rule.calibration(scores), rule(scores)
        assert self.recipe.calibration is not None and self.recipe.score_threshold is not None
        probabilities = self.recipe.calibration(scores)
        if threshold is None:
            return probabilities, scores > self.recipe.score_threshold
        return probabilities, probabilities >= threshold
