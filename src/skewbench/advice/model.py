"""A recommendation that scores, explains and checks new rows."""

import warnings
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skewbench.advice.answers import Answers
from skewbench.advice.check import Check, check
from skewbench.advice.ranking import decided, own_labels
from skewbench.advice.recipe import Recipe, model_files, read_arrays, read_recipe
from skewbench.advice.replacing import require_same_question, stored_recipe
from skewbench.config.tables import TableOptions
from skewbench.data.files.formats import PART_BYTES
from skewbench.data.files.new_rows import NewRows
from skewbench.data.files.past import load_with_history, open_with_history
from skewbench.data.files.plain_row import PlainRowReader
from skewbench.errors import SkewbenchError
from skewbench.folder import OutputFolder, is_model_file
from skewbench.models.encoding import Encoding
from skewbench.models.portable import PortableModel, UnexportedModel

_BATCH_CELLS = 2_000_000


class RangeWarning(UserWarning):
    """A column's values lie far outside those that the model was trained on."""


def load(folder: str | PathLike[str], *, allow_drift: bool = False) -> "Model":
    """Open the model that `compare` stored. No stored code is run.

    A folder of release 0.1 holds training rows, so its model is fitted again. If an upgrade has
    changed that model much, this is an error unless `allow_drift`. `save` gives it the new format.
    """
    folder = Path(folder)
    raw = read_recipe(folder)
    if raw["format_version"] == 1:
        from skewbench.advice.format_1 import refit

        return Model(*refit(raw, folder, allow_drift=allow_drift))
    recipe = Recipe.validated(raw, folder)
    try:
        return Model(recipe, *read_arrays(recipe, folder))
    except SkewbenchError:
        if read_recipe(folder) == raw:
            raise
    return load(folder)  # a writer has replaced the model meanwhile


class Model:
    """A fitted model that reads new rows as it read its training table.

    Its methods take a pandas, Polars or Arrow table, a dict of columns, one row as a dict, a list
    of such rows, or a file's path. Columns go by name, and those that it does not use are ignored.
    A model that was made with `entity` also needs `history`: a table of earlier rows, with their
    labels where known. Any number of threads may use one model at once.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted as scikit-learn sorts them.
    pos_label_
        The label that is flagged; None with many classes.
    threshold_ : float or ndarray
        The probability above which it is or, with an `amount`, the probability times amount. With
        many classes, the offset that is added to the log of each one's probability before the
        highest is taken.
    warnings_ : list of str
        What `compare` found wrong.
    """

    def __init__(self, recipe: Recipe, encoding: Encoding, scorer: PortableModel) -> None:
        self.recipe = recipe
        self.encoding = encoding
        self.scorer = scorer
        self._rule = recipe.decision_rule
        self._plain_row = PlainRowReader(recipe.reading)
        self._labels = recipe.reading.label_values()
        self._order = np.argsort(self._labels)
        has_two = len(self._labels) == 2
        self.classes_ = self._labels[self._order]
        self.pos_label_ = self._labels.tolist()[1] if has_two else None
        self.threshold_ = self._rule.cutoff if has_two else np.take(self._rule.cutoff, self._order)
        self.warnings_ = recipe.warnings
        self.feature_names_in_ = np.array(list(recipe.reading.columns), dtype=object)

    def __repr__(self) -> str:
        if self.pos_label_ is None:
            return f"<{self.recipe.title}: {len(self.classes_)} classes>"
        if review := self._rule.review:
            return f"<{self.recipe.title}: flags {review.selection(f'{self.threshold_:.3g}')}>"
        return f"<{self.recipe.title}: flags {self.pos_label_!r} above {self.threshold_:.3g}>"

    def predict_proba(self, X: Any, *, history: Any = None) -> np.ndarray:
        """A column for each of `classes_`."""
        columns = self._plain_row.read(X) or self._read(X, history).columns
        chances = self._rule.calibration(self.raw_scores(columns))
        by_class = chances if chances.ndim == 2 else np.array([1 - chances, chances]).T
        return by_class.take(self._order, axis=1)

    def predict(self, X: Any, *, history: Any = None) -> np.ndarray:
        """Labels in the training table's words, at the stored threshold.

        Under a capacity per period, the best of each period's rows in `X` are flagged. Where `X`
        has only a few rows of a period, or one, they must also be above `threshold_`.
        """
        if not self._rule.review and (columns := self._plain_row.read(X)):
            labels = own_labels(self.recipe, columns, self.raw_scores(columns))
        else:
            (scored,) = decided(self.recipe, self.raw_scores, [self._read(X, history)])
            labels = scored.labels
        return self._labels[labels.astype(int)]

    def score_rows(
        self,
        X: Any,
        top: int | str | None = None,
        reasons: int = 0,
        threshold: float | None = None,
        *,
        history: Any = None,
    ) -> pd.DataFrame:
        """The table that `skewbench predict` writes: identifiers, `probability` and `label`.

        With an `amount` there is `expected_saving` too: the probability times the amount, less the
        cost of a review. Rows are then ranked by that.

        With many classes there is `probability_<class>` for each, the likeliest rows are those
        least likely to be of the commonest class, and the reasons are for the row's label.

        Parameters
        ----------
        top : int or str, optional
            Keep only this many rows, the likeliest first, with their `rank`. "10/day" keeps as many
            of each calendar day, in order of time; so with an hour, week, month or year.
        reasons : int, default=0
            Add `reason_1` and so on: the columns that raise the row's score most.
        threshold : float, optional
            Flag from this probability, and not from the stored one.
        """
        answers = Answers(self, top, reasons, threshold)
        (table,) = answers.tables([self._read(X, history)])
        table["label"] = self._labels[table["label"].to_numpy()]
        return table.set_axis(X.index[table.index]) if isinstance(X, pd.DataFrame) else table

    def check(self, X: Any, options: TableOptions | None = None, *, history: Any = None) -> Check:
        """Compare new rows with the training rows and, if they have labels, with the promises.

        The result's `ok` is False if something needs attention, and `shifted` names the columns.
        """
        with open_with_history(X, self.recipe.reading, options, history, PART_BYTES) as parts:
            return check(self.recipe, decided(self.recipe, self.raw_scores, parts))

    def history_features(self, X: Any, *, history: Any = None) -> pd.DataFrame:
        """The columns that describe each row's past, as the model reads them."""
        columns = self._read(X, history).columns
        names = self.recipe.reading.history.named if self.recipe.reading.history else {}
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame({name: columns[name] for name in names}, index=index)

    def save(self, folder: str | PathLike[str], *, replace: bool = False) -> None:
        """Store the model alone. At every moment the folder holds a whole one, old or new.

        A model of another target or table is replaced only with `replace`. The report of a
        replaced model goes with it.
        """
        files = self.files()
        with OutputFolder(Path(folder)).locked() as output:
            earlier = None
            if not replace:
                require_same_question(output, self.recipe.reading)
                earlier = stored_recipe(output)
            is_same = earlier is not None and earlier.decision_rule == self._rule
            report = [name for name in output.written() if not is_model_file(name)]
            output.publish(files, keep=report if is_same else ())

    def to_onnx(self, path: str | PathLike[str], *, without_lots: bool = False) -> None:
        """Write one ONNX graph from the raw columns to `probabilities` and `label`.

        It needs the extra `onnx`. A row's label is what `predict` gives that row alone, and a model
        that the graph cannot match is refused.

        Parameters
        ----------
        without_lots : bool, default=False
            If the model fills its capacity by lot among tied rows, let the graph flag none of them.
        """
        from skewbench.models.graph.columns import Inputs
        from skewbench.models.graph.export import write_onnx

        if self.recipe.tie_break and not without_lots:
            raise SkewbenchError(
                "ONNX cannot draw the lots by which this model fills its capacity among tied rows. "
                "Give --without-lots (in Python, without_lots=True) to flag none of those rows."
            )
        schema = self.recipe.reading
        amount = (schema.amount.name, schema.amount.usual) if schema.amount else None
        history = schema.history.named if schema.history else ()
        inputs = Inputs(schema, schema.time, amount=amount, history=history)
        write_onnx(Path(path), inputs, self.encoding, self.scorer, self._rule, self._labels)

    def files(self) -> dict[str, bytes]:
        if isinstance(self.scorer, UnexportedModel):
            raise SkewbenchError(
                f"{self.recipe.title} is of a kind that cannot be stored without its code. "
                "Use `pick` to choose another pair, or keep this model with joblib."
            )
        return model_files(self.recipe, self.encoding, self.scorer)

    def raw_scores(self, columns: Mapping[str, Any]) -> np.ndarray:
        return np.concatenate([self.scorer.scores(X) for X in self._batches(columns)])

    def column_effects(
        self, columns: Mapping[str, Any], labels: np.ndarray | None = None
    ) -> pd.DataFrame | None:
        # What each of the table's columns adds to each row's score; None if the model cannot say.
        # With many classes: to its label's score, by default the likeliest's, over the mean.
        places, names = pd.factorize(np.array(self.encoding.sources, dtype=object))
        parts = []
        start = 0
        for X in self._batches(columns):
            if (effects := self.scorer.contributions(X)) is None:
                return None
            if effects.ndim == 3:
                given = (
                    self.scorer.scores(X).argmax(1) if labels is None else labels[start:][: len(X)]
                )
                effects = effects[np.arange(len(X)), given] - effects.mean(axis=1)
            parts.append(pd.DataFrame(effects.T).groupby(places).sum().to_numpy().T)
            start += len(X)
        return pd.DataFrame(np.vstack(parts), columns=names)

    def _read(self, X: Any, history: Any) -> NewRows:
        if isinstance(X, NewRows):
            return X
        rows = load_with_history(X, self.recipe.reading, past=history)
        for text in rows.far.values():
            warnings.warn(text, RangeWarning, stacklevel=3)
        return rows

    def _batches(self, columns: Mapping[str, Any]) -> Iterator[np.ndarray]:
        arrays = {name: np.asarray(columns[name]) for name in columns}
        rows = len(next(iter(arrays.values())))
        batches = rows // max(_BATCH_CELLS // max(len(self.encoding.sources), 100), 1)
        if batches < 2:
            yield self.encoding(arrays)
            return
        size = -(-rows // batches)  # even ones, since trees score a short batch more slowly
        for start in range(0, rows, size):
            yield self.encoding({name: a[start : start + size] for name, a in arrays.items()})
