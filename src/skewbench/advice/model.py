"""A recommendation that scores, explains and checks new rows."""

import warnings
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skewbench.advice.capacity import draw_lots, within_quota
from skewbench.advice.check import Check, check
from skewbench.advice.reasons import reasons_for
from skewbench.advice.recipe import Recipe, model_files, read_arrays, read_recipe
from skewbench.advice.replacing import require_same_question, stored_recipe
from skewbench.config.tables import TableOptions
from skewbench.data.files.new_rows import NewRows
from skewbench.data.files.past import load_with_history
from skewbench.data.words import counted
from skewbench.errors import SkewbenchError
from skewbench.folder import OutputFolder, is_model_file
from skewbench.models.encoding import Encoding
from skewbench.models.portable import PortableModel, UnexportedModel
from skewbench.review import Quota, ranks_within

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
    labels where known.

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
        chances = self._rule.calibration(self.raw_scores(self._read(X, history).columns))
        return (chances if chances.ndim == 2 else np.c_[1 - chances, chances])[:, self._order]

    def predict(self, X: Any, *, history: Any = None) -> np.ndarray:
        """Labels in the training table's words, at the stored threshold.

        Under a capacity per period, the best of each period's rows in `X` are flagged. Where `X`
        has only a few rows of a period, or one, they must also be above `threshold_`.
        """
        rows = self._read(X, history)
        return self._labels[self._decide(rows, self.raw_scores(rows.columns)).astype(int)]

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
        check_request(top, reasons, threshold)
        if threshold is not None and self.pos_label_ is None:
            raise SkewbenchError(
                "--threshold needs two classes. For other decisions among many, run "
                "`skewbench compare` with --metric or --costs."
            )
        rows = self._read(X, history)
        scores = self.raw_scores(rows.columns)
        chances = self._rule.calibration(scores)
        places = self._decide(rows, scores) if threshold is None else chances >= threshold
        if chances.ndim == 2:
            commonest = np.sum(self.recipe.confusion or [[1]], axis=1).argmax()
            scores = -chances[:, commonest]
        chosen = np.arange(len(scores))
        if top:
            quota = Quota.parse(top)
            periods = _periods(rows, quota) if quota else np.zeros(len(scores), dtype=int)
            ranks = self._ranks(rows, periods, scores, places)
            chosen = np.flatnonzero(ranks < (quota.count if quota else top))
            chosen = chosen[np.lexsort((ranks[chosen], periods[chosen]))]
        places = places[chosen].astype(int)
        answer = self._answer(chances[chosen], places)
        if (review := self._rule.review) and review.by_amount:
            answer["expected_saving"] = review.catch(chances, rows.amounts)[chosen] - review.cost
        if top:
            answer["rank"] = ranks[chosen] + 1
        if reasons:
            answer |= self._reasons(rows, chosen, places, reasons)
        table = rows.identifiers
        if table.columns.empty:
            table = pd.DataFrame({"line": rows.lines})
        table = table.rename(columns={name: f"{name} (input)" for name in answer})
        if isinstance(X, pd.DataFrame):
            table = table.set_axis(X.index)
        return table.iloc[chosen].assign(**answer)

    def check(self, X: Any, options: TableOptions | None = None, *, history: Any = None) -> Check:
        """Compare new rows with the training rows and, if they have labels, with the promises.

        The result's `ok` is False if something needs attention, and `shifted` names the columns.
        """
        rows = load_with_history(X, self.recipe.reading, options, history)
        scores = self.raw_scores(rows.columns)
        given = self._decide(rows, scores)
        return check(self.recipe, rows, given, self._rule.calibration(scores))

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

    def _decide(self, rows: NewRows, scores: np.ndarray) -> np.ndarray:
        """Flags or, with many classes, the place of each row's class."""
        labels = self._rule.labels(scores, rows.amounts)
        priorities = self._rule.priorities(scores, rows.amounts)
        if tie_break := self.recipe.tie_break:
            labels |= tie_break.admits(priorities, draw_lots(rows.columns))
        if not (review := self._rule.review):
            return labels
        if quota := review.quota:
            dates = np.full(len(scores), np.nan) if rows.time is None else rows.time
            if (is_undated := np.isnan(dates)).any():
                rows.notes.append(
                    f"The time is missing in {counted(int(is_undated.sum()), 'row')}. There the "
                    f"threshold alone decides, and the capacity of {quota} is not kept."
                )
            periods = quota.periods(dates)
            ranks = self._ranks(rows, periods, scores, labels)
            best = within_quota(quota.count, periods, ranks, labels, self.recipe.whole_period)
            labels = np.where(is_undated, labels, best)
        return np.asarray(labels & (priorities > review.cost))

    def _ranks(
        self, rows: NewRows, periods: np.ndarray, scores: np.ndarray, labels: np.ndarray
    ) -> np.ndarray:
        """Each row's place in its period. Of tied rows the flagged come first, and then by lot."""
        is_tied = pd.Index(scores).duplicated(keep=False)
        lots = np.zeros(len(scores))
        if is_tied.any():
            tied = {name: values[is_tied] for name, values in rows.columns.items()}
            tied |= {
                n: own.to_numpy(str).astype(object) for n, own in rows.identifiers[is_tied].items()
            }
            lots[is_tied] = draw_lots(tied)
        priorities = self._rule.priorities(scores, rows.amounts)
        return ranks_within(periods, priorities, scores, labels == 1, lots)

    def _read(self, X: Any, history: Any) -> NewRows:
        if isinstance(X, NewRows):
            return X
        rows = load_with_history(X, self.recipe.reading, past=history)
        for text in rows.far.values():
            warnings.warn(text, RangeWarning, stacklevel=3)
        return rows

    def _batches(self, columns: Mapping[str, Any]) -> Iterator[np.ndarray]:
        arrays = {name: np.asarray(columns[name]) for name in columns}
        size = _BATCH_CELLS // max(len(self.encoding.sources), 100)
        for start in range(0, len(next(iter(arrays.values()))), size):
            yield self.encoding({name: a[start : start + size] for name, a in arrays.items()})

    def _answer(self, chances: np.ndarray, places: np.ndarray) -> dict[str, Any]:
        if chances.ndim == 1:
            return {"probability": chances, "label": self._labels[places]}
        names = (f"probability_{label}" for label in self.recipe.reading.labels)
        return {"label": self._labels[places], **dict(zip(names, chances.T, strict=True))}

    def _reasons(
        self, rows: NewRows, chosen: np.ndarray, places: np.ndarray, count: int
    ) -> dict[str, Any]:
        columns = {name: values[chosen] for name, values in rows.columns.items()}
        if (effects := self.column_effects(columns, places)) is not None:
            return reasons_for(effects, rows, chosen, count)
        blank = {f"reason_{rank + 1}": "" for rank in range(count)}
        return blank | {"reason_1": f"No reasons: {self.recipe.title} cannot give any"}


def _periods(rows: NewRows, quota: Quota) -> np.ndarray:
    time = rows.schema.time
    if time is None or not time.is_dated:
        raise SkewbenchError(
            f"--top {quota} needs a model that `compare` made with dates as its --time. "
            f"Or score each {quota.period} on its own, with --top {quota.count}."
        )
    if rows.time is None or np.isnan(rows.time).any():
        raise SkewbenchError(f"--top {quota} needs a date in {time.name!r} for every row. Add it.")
    return quota.periods(rows.time)


def check_request(top: int | str | None, reasons: int, threshold: float | None) -> None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise SkewbenchError(f"--threshold cannot be {threshold:g}. Give a probability, 0 to 1.")
    if top is not None and not (_is_count(top, 1) or Quota.parse(top)):
        raise SkewbenchError(
            f"--top cannot be {top!r}. Give a whole number, 1 or more, or so many for each hour, "
            "day, week, month or year, as in 10/day."
        )
    if not _is_count(reasons, 0):
        raise SkewbenchError(f"--reasons cannot be {reasons!r}. Give a whole number, 0 or more.")


def _is_count(value: object, least: int) -> bool:
    return isinstance(value, int | np.integer) and bool(value >= least)
