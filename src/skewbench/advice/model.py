"""A recommendation that scores, explains and checks new rows."""

import warnings
from collections.abc import Iterator, Mapping
from copy import copy
from os import PathLike
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from skewbench.advice.answers import Answers
from skewbench.advice.check import Check, check
from skewbench.advice.ranking import decided, own_labels
from skewbench.advice.reasons import Explainer
from skewbench.advice.recipe import Recipe, model_files, read_arrays, read_recipe
from skewbench.advice.replacing import require_same_question, stored_recipe
from skewbench.config.tables import TableOptions
from skewbench.data.files.formats import PART_BYTES
from skewbench.data.files.new_rows import NewRows
from skewbench.data.files.past import load_with_history, open_with_history
from skewbench.data.files.plain_row import PlainRowReader
from skewbench.data.words import column_names
from skewbench.errors import SkewbenchError
from skewbench.folder import OutputFolder, is_model_file
from skewbench.models.encoding import Encoding
from skewbench.models.explanation import by_column, contributions_table, place_of_class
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
    feature_names_in_ : ndarray
        The table's columns that its features are made from.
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
        inputs = dict.fromkeys(recipe.reading.made_from.values())
        self.feature_names_in_ = np.array(list(inputs), dtype=object)
        self.n_features_in_ = len(inputs)
        self.explainer = Explainer(recipe, encoding, scorer)
        self._history = None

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

    def contributions(self, X: Any, label: Any = None, *, history: Any = None) -> pd.DataFrame:
        """What each of `feature_names_in_` adds to each row's log-odds, and last the `baseline`.

        The baseline is a typical training row's log-odds. Each row of the table adds up to the
        log-odds of the probability that `predict_proba` gives for `label`: by default the positive
        class or, with many classes, the row's predicted one.
        """
        if (typical := self.explainer.typical) is None:
            raise SkewbenchError(
                f"There are no contributions for {self.recipe.title}. Use scikit-learn's "
                "permutation_importance, or pick logistic regression, a booster or rare_event."
            )
        rows = self._read(X, history)
        label = self.pos_label_ if label is None else label
        if label is None:
            classes = own_labels(self.recipe, rows.columns, self.raw_scores(rows.columns))
        else:
            classes = np.full(len(rows.lines), place_of_class(label, self._labels))
        values = self.explainer.contributions(rows.columns, classes)
        made_from = self.recipe.reading.made_from
        names = self.feature_names_in_.tolist()
        values = by_column(values, [made_from[name] for name in self.explainer.features], names)
        return contributions_table(values, np.take(typical.log_odds, classes), names, X)

    @property
    def feature_importances_(self) -> np.ndarray:
        """For each of `feature_names_in_`, its share of all contributions to training rows."""
        if self.recipe.importances is None:
            raise AttributeError(
                f"There are no feature_importances_ for {self.recipe.title}: it gives no "
                "contributions, or release 0.2 or 0.1 stored it. Use permutation_importance."
            )
        return np.array(self.recipe.importances)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, as for any scikit-learn classifier. For a rare class, prefer another scorer."""
        return float(np.average(self.predict(X) == np.asarray(y), weights=sample_weight))

    def with_history(self, history: Any) -> "Model":
        """A copy that uses this `history` where none is given, as in scikit-learn's tools."""
        other = copy(self)
        other._history = history
        return other

    def check(
        self,
        X: Any,
        options: TableOptions | None = None,
        *,
        history: Any = None,
        by: str | list[str] | None = None,
    ) -> Check:
        """Compare new rows with the training rows and, if they have labels, with the promises.

        The result's `ok` is False if something needs attention, and `shifted` names the columns.
        With `by`, which names any of the rows' columns, its `by` has the figures for each group.
        """
        past = self._past(history)
        with open_with_history(X, self.recipe.reading, options, past, PART_BYTES) as parts:
            return check(
                self.recipe, decided(self.recipe, self.raw_scores, parts), column_names(by)
            )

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

    def fit(self, X: Any, y: Any = None) -> NoReturn:
        """scikit-learn knows an estimator by this method. A stored model cannot be fitted again."""
        raise SkewbenchError(
            "This model is fitted already. Run `skewbench.compare` for a new one or, for tools "
            "that refit, wrap it in scikit-learn's FrozenEstimator."
        )

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            "classifier",
            TargetTags(required=True),
            classifier_tags=ClassifierTags(),
            input_tags=InputTags(allow_nan=True, string=True),
        )

    def _past(self, history: Any) -> Any:
        return self._history if history is None else history

    def _read(self, X: Any, history: Any) -> NewRows:
        if isinstance(X, NewRows):
            return X
        rows = load_with_history(X, self.recipe.reading, past=self._past(history))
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
