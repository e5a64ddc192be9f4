"""The past of each row's entities, for any scikit-learn pipeline."""

import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from skewbench.config.tables import TableOptions
from skewbench.data.durations import as_numbers, read_delay
from skewbench.data.files.frame_reader import FrameReader
from skewbench.data.files.typed import as_frame
from skewbench.data.history.cover import what_is_lacking
from skewbench.data.history.describe import describe
from skewbench.data.history.features import FAMILIES
from skewbench.data.history.log import Log, Roles, spellings_matter
from skewbench.errors import SkewbenchError, unknown
from skewbench.models.history import HistoryPilot


@dataclass(eq=False, repr=False)
class HistoryFeatures(TransformerMixin, BaseEstimator):
    """Replace a log's entity and time columns by features of each row's past.

    The past of a row is the earlier rows that `fit` and `partial_fit` were given, and the earlier
    rows of its own batch. So a fitted transformer holds those rows. Features are NaN where there
    is nothing to compare with. Other columns pass through unchanged, in a DataFrame.

    Parameters
    ----------
    entity : str or list of str
        The columns that say to whom or what an event happens.
    time : str
        A column of dates or numbers.
    label_delay : str or float, optional
        How long a label takes to become known: a duration such as "7d", or a number in the unit
        of `time`. Only with it do features read labels, and only those that are older.
    amount : str, optional
        The number to sum. By default it is the first or, among many, the most telling.
    families : collection of str or "auto", optional
        Some of "counts", "sums", "changes", "usual", "pairs" and "labels"; by default all. "auto"
        keeps those that help on forward folds of the training rows, as `compare` does.

    Attributes
    ----------
    history_ : History
        The features, with their windows.

    Examples
    --------
    >>> log = pd.DataFrame({"card": list("aaba"), "day": [1, 2, 2, 3], "amount": [5, 9, 1, 7]})
    >>> HistoryFeatures("card", "day").fit_transform(log)["card: rows in 1 of day"].tolist()
    [0.0, 1.0, 0.0, 1.0]
    """

    entity: str | Sequence[str]
    time: str
    label_delay: str | float | None = None
    amount: str | None = None
    families: Collection[str] | Literal["auto"] | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        """`y` may have gaps, for rows whose label is not known yet."""
        frame = self._named(X, reset=True)
        given = {name: getattr(self, name) for name in ("entity", "time", "label_delay", "amount")}
        self._options = options = TableOptions.of(given)
        if not options.entity:
            raise SkewbenchError("Name at least one `entity` column.")
        for name in {*options.entity, options.time, options.amount} - {None, *frame}:
            raise unknown("column", str(name), frame.columns)
        time = str(options.time)
        is_dated = not pd.api.types.is_numeric_dtype(frame[time])
        kinds = {time: "date" if is_dated else "numeric"}
        self._reader, parsed = FrameReader.fit(
            frame.drop(columns=options.entity), reading={"kinds": kinds}
        )
        if time not in self._reader.kinds:
            raise SkewbenchError(f"Column {time!r} has the same time in every row. Check `time`.")
        self._kinds = {name: kind for name, kind in self._reader.kinds.items() if name != time}
        counts = pd.Series([] if y is None else np.ravel(y)).value_counts()
        self._classes = counts.index  # the commonest first
        self._roles = Roles(
            time=time,
            is_dated=is_dated,
            label_delay=None
            if y is None
            else read_delay(options.label_delay, time, is_dated=is_dated),
            entities={name: spellings_matter(frame[name]) for name in options.entity},
            amount=options.amount,
        )
        self._past = self._log(frame, parsed, y)
        pilot = HistoryPilot(self._past, np.arange(len(frame)), self._kinds)
        if self.families == "auto":
            if y is None:
                raise SkewbenchError('families="auto" needs `y`, to judge the features by.')
            self.history_ = pilot.choice()
        else:
            families = FAMILIES if self.families is None else self.families
            families = [families] if isinstance(families, str) else families
            for name in set(families) - set(FAMILIES):
                raise unknown("family", name, FAMILIES)
            self.history_ = pilot.proposal().of_families(families)
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Add rows, or labels of rows that it has, to the past. The features stay as they are."""
        if not hasattr(self, "history_"):
            return self.fit(X, y)
        self._past = self._new_log(self._named(X), y).followed_by(self._past)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> pd.DataFrame:
        self.fit(X, y)
        return self._beside(self._named(X), describe(self.history_, self._past))

    def transform(self, X: Any) -> pd.DataFrame:
        """It warns if the rows that it holds end long before these start."""
        check_is_fitted(self)
        frame = self._named(X)
        new = self._new_log(frame, None)
        if self.history_.features and (lack := what_is_lacking(self.history_, new, self._past)):
            warnings.warn(f"{lack} `partial_fit` adds rows.", stacklevel=3)
        return self._beside(frame, describe(self.history_, new.followed_by(self._past), len(new)))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([*self._passed, *self.history_.named], dtype=object)

    @property
    def _passed(self) -> list[str]:
        roles = {self._roles.time, *self._roles.entities}
        return [name for name in self._columns if name not in roles]

    def _named(self, X: Any, *, reset: bool = False) -> pd.DataFrame:
        frame = validate_data(self, as_frame(X), reset=reset, skip_check_array=True)
        if reset:
            self._columns = list(map(str, frame.columns))
        return frame.set_axis(self._columns, axis=1)

    def _new_log(self, frame: pd.DataFrame, y: Any) -> Log:
        return self._log(frame, self._reader.read(frame.drop(columns=self._options.entity))[0], y)

    def _log(self, frame: pd.DataFrame, parsed: pd.DataFrame, y: Any) -> Log:
        check_consistent_length(frame, y)
        time = as_numbers(parsed[self._roles.time].to_numpy())
        if np.isnan(time).any():
            raise SkewbenchError(f"{self.time!r} has a gap. Fill it in, or drop the row.")
        places = np.full(len(frame), -1, np.int8)
        if y is not None:
            places = self._classes.get_indexer(np.ravel(y))
        columns = dict(parsed.items()) | {name: frame[name] for name in self._roles.entities}
        return Log.of(self._roles, time, columns, self._kinds, places)

    def _beside(self, frame: pd.DataFrame, features: pd.DataFrame) -> pd.DataFrame:
        return pd.concat([frame[self._passed], features.set_axis(frame.index)], axis=1)
