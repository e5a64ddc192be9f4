"""A recommendation that scores, explains and checks new rows."""

import uuid
import warnings
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skewbench.advice.check import Check, check
from skewbench.advice.predictor import Predictor
from skewbench.advice.reasons import reasons_of
from skewbench.advice.recipe import PATTERNS, Recipe, model_file
from skewbench.config.tables import TableOptions
from skewbench.data.files.new_rows import read_new_rows
from skewbench.errors import SkewbenchError
from skewbench.files import sha256
from skewbench.packing import pack


def load(folder: str | PathLike[str], *, allow_drift: bool = False) -> "Model":
    """Open the model that `compare` stored. No stored code is run.

    A folder of release 0.1 holds training rows, so its model is fitted again. If an upgrade has
    changed that model much, this is an error unless `allow_drift`. `save` gives it the new format.
    """
    model = Model(Recipe.load(Path(folder)), Path(folder))
    if (drift := model.predictor.drift) is not None:
        if not (drift.is_slight or allow_drift):
            raise SkewbenchError(f"{drift} Run `skewbench compare` again, or pass --allow-drift.")
        warnings.warn(str(drift), stacklevel=2)
    return model


class Model:
    """A fitted model that reads new rows as it read its training table.

    Its methods take a pandas, Polars or Arrow table, a dict of columns, one row as a dict, a list
    of such rows, or a file's path. Columns go by name, and those that it does not use are ignored.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted as scikit-learn sorts them.
    pos_label_
        The label that is flagged; None with many classes.
    threshold_ : float or ndarray
        The probability above which it is. With many classes, the offset that is added to the log
        of each one's probability before the highest is taken.
    warnings_ : list of str
        What `compare` found wrong.
    """

    def __init__(self, recipe: Recipe, source: Any) -> None:
        self.predictor = Predictor(recipe, source)
        self._recipe, self._fitted = self.predictor.current, self.predictor.fitted
        self._labels = self._recipe.reading.label_values()
        self._order = np.argsort(self._labels)
        self.classes_, self.warnings_ = self._labels[self._order], recipe.warnings
        self.pos_label_ = None if recipe.rule else self._labels.tolist()[1]
        self.threshold_ = (
            np.take(recipe.threshold, self._order) if recipe.rule else recipe.threshold
        )
        self.feature_names_in_ = np.array(list(recipe.reading.columns), dtype=object)

    def __repr__(self) -> str:
        if self._recipe.rule:
            return f"<{self._recipe.title}: {len(self.classes_)} classes>"
        return f"<{self._recipe.title}: flags {self.pos_label_!r} above {self.threshold_:.3g}>"

    def predict_proba(self, X: Any) -> np.ndarray:
        """A column for each of `classes_`."""
        chances = self.predictor.predict(X)[0]
        return (chances if chances.ndim == 2 else np.c_[1 - chances, chances])[:, self._order]

    def predict(self, X: Any) -> np.ndarray:
        """Labels in the training table's words, at the stored threshold."""
        return self._labels[self.predictor.predict(X)[1].astype(int)]

    def score_rows(
        self, X: Any, top: int | None = None, reasons: int = 0, threshold: float | None = None
    ) -> pd.DataFrame:
        """The table that `skewbench predict` writes: identifiers, `probability` and `label`.

        With many classes there is `probability_<class>` for each, the likeliest rows are those
        least likely to be of the commonest class, and the reasons are for the row's label.

        Parameters
        ----------
        top : int, optional
            Keep only this many rows, the likeliest first, with their `rank`.
        reasons : int, default=0
            Add `reason_1` and so on: the columns that raise the row's score most.
        threshold : float, optional
            Flag from this probability, and not from the stored one.
        """
        check_request(top, reasons, threshold)
        rows = self.predictor.read(X)
        scores = self._fitted.scores(rows.columns)
        chances, places = self.predictor.judged(scores, threshold)
        if chances.ndim == 2:
            scores = -chances[:, np.sum(self._recipe.confusion or [[1]], axis=1).argmax()]
        chosen = np.argsort(-scores, kind="stable")[:top] if top else np.arange(len(scores))
        chances, places = chances[chosen], places[chosen].astype(int)
        answer: dict[str, Any] = {"label": self._labels[places]}
        if chances.ndim == 2:
            names = (f"probability_{label}" for label in self._recipe.reading.labels)
            answer |= dict(zip(names, chances.T, strict=True))
        else:
            answer = {"probability": chances} | answer
        if top:
            answer["rank"] = np.arange(1, len(chosen) + 1)
        if reasons:
            columns = {name: values[chosen] for name, values in rows.columns.items()}
            parts = self._fitted.contributions(columns, places)
            if parts is None:
                answer |= {f"reason_{rank + 1}": "" for rank in range(reasons)}
                answer["reason_1"] = f"No reasons: {self._recipe.title} cannot give any"
            else:
                answer |= reasons_of(parts, rows.habits.table, chosen, reasons)
        table = (
            rows.identifiers
            if len(rows.identifiers.columns)
            else pd.DataFrame({"line": rows.lines})
        )
        table = table.rename(columns={name: f"{name} (input)" for name in answer})
        if isinstance(X, pd.DataFrame):
            table = table.set_axis(X.index)
        return table.iloc[chosen].assign(**answer)

    def check(self, X: Any, options: TableOptions | None = None) -> Check:
        """Compare new rows with the training rows and, if they have labels, with the promises.

        The result's `ok` is False if something needs attention, and `shifted` names the columns.
        """
        rows = read_new_rows(X, self._recipe.reading, options)
        return check(self._recipe, rows, self.predictor.predict(rows)[1])

    def require_storable(self) -> None:
        if not self._fitted.storable:
            raise SkewbenchError(
                f"{self._recipe.title} is of a kind that cannot be stored without its code. "
                "Use `pick` to choose another pair, or keep this model with joblib."
            )

    def save(self, folder: str | PathLike[str]) -> None:
        """Store the model alone. At every moment the folder holds a whole one, old or new."""
        self.require_storable()
        folder = Path(folder)
        pack(draft := folder / f".{uuid.uuid4().hex}.npz", [self._fitted.view, self._fitted.scorer])
        kept = draft.replace(folder / model_file(checksum := sha256(draft)))
        self._recipe.model_copy(update={"model_sha256": checksum}).save(folder)
        for old in {path for pattern in PATTERNS for path in folder.glob(pattern)} - {kept}:
            old.unlink()


def check_request(top: int | None, reasons: int, threshold: float | None) -> None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise SkewbenchError(f"--threshold cannot be {threshold:g}. Give a probability, 0 to 1.")
    for flag, count, least in (("top", top, 1), ("reasons", reasons, 0)):
        if count is not None and not (isinstance(count, int | np.integer) and count >= least):
            raise SkewbenchError(
                f"--{flag} cannot be {count!r}. Give a whole number, {least} or more."
            )
