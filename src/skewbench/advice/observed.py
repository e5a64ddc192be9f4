"""What `check` keeps of new rows as their parts go by: counts, and a few bytes for each row."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from skewbench.advice.ranking import ScoredRows
from skewbench.advice.recipe import Recipe
from skewbench.advice.shift import Tally
from skewbench.data.files.grouping import Grouping, read_groupings
from skewbench.data.files.new_rows import NewRows
from skewbench.data.files.raw import RawTable
from skewbench.data.files.schema import measured
from skewbench.data.labels import known_labels
from skewbench.data.words import require_name, split_at_commas
from skewbench.errors import SkewbenchError

NO_LABEL = -1


class Observed:
    """The arrays have an entry for each row. Only labels need `risk` to `orders`, so
    without a target column those are empty.

    Attributes
    ----------
    tallies : dict
        Of each column.
    y, given : ndarray
        The place of the true class, or `NO_LABEL`, and that of the model's label.
    risk : ndarray
        The probability of any class but the `usual` one.
    time, amounts : ndarray or None
    orders : dict
        The columns that may say how recent a row is: the time column, or else every date.
    time_error : SkewbenchError or None
        Why the time column cannot be read.
    units : ndarray or None
        The groups, if the rows carry the column. A row without one is a group of its own.
    groupings : dict
        For each column in `by`. Only with those are the `probabilities` kept.
    new_classes : dict
        The number of rows of each label that training lacked.
    notes : list of str
        With the warnings.
    """

    def __init__(self, recipe: Recipe, parts: Iterable[ScoredRows], by: Sequence[str]) -> None:
        self._recipe = recipe
        self._by = by
        self._by_columns: RawTable | None = None
        self.usual = int(np.sum(recipe.confusion or [[1]], axis=1).argmax())
        self.tallies = {name: Tally() for name in recipe.spreads}
        self.orders: dict[str, np.ndarray] = {}
        self.time_error: SkewbenchError | None = None
        self._unknown: Counter[str] = Counter()
        kept: dict[str, np.ndarray] = {}
        for part in parts:
            rows = part.rows
            for name, histogram in recipe.spreads.items():
                histogram.count(self.tallies[name], rows.X[name], len(rows.lines) / rows.total)
            _keep(kept, self._outcomes(part), rows)
            self._keep_by_columns(rows.parser.table)
            _keep(self.orders, self._orders(rows), rows)
        self.notes = [*rows.notes, *rows.far.values()]
        self.y = kept["y"]
        self.given = kept["given"]
        self.risk = kept.get("risk", np.empty(0))
        self.probabilities = kept.get("probabilities", np.empty(0))
        self.groupings: dict[str, Grouping] = {}
        if table := self._by_columns:
            self.groupings = read_groupings(table.columns, table, rows.parser.options, rows.schema)
        self.amounts = kept.get("amounts")
        self.units = _units(kept["groups"]) if "groups" in kept else None
        if self.time_error:
            self.orders = {}
        self.time = self.orders.get(rows.schema.time.name) if rows.schema.time else None
        self.new_classes = dict(self._unknown.most_common())
        if self._unknown and (self.y == NO_LABEL).all():  # another kind of label, which is an error
            known_labels(
                pd.Series(list(self._unknown), name=rows.schema.target), rows.schema.labels
            )

    def _keep_by_columns(self, table: RawTable) -> None:
        """As written, since only the whole of a column shows its kind and its bands."""
        if wanted := split_at_commas(self._by, table.columns):
            names = (require_name(name, table.columns) for name in wanted)
            own = replace(table, columns={name: table.columns[name] for name in names})
            self._by_columns = self._by_columns.followed_by(own) if self._by_columns else own

    def _outcomes(self, part: ScoredRows) -> dict[str, np.ndarray]:
        rows = part.rows
        place = np.min_scalar_type(-len(rows.schema.labels))
        found = {"y": self._labels(rows).astype(place), "given": part.labels.astype(place)}
        chances = self._recipe.decision_rule.calibration(part.scores)
        if self._by:
            found["probabilities"] = chances.astype(np.float32)
        if rows.target is not None:
            risk = chances if chances.ndim == 1 else 1 - chances[:, self.usual]
            found["risk"] = risk.astype(np.float32)
            if rows.amounts is not None:
                found["amounts"] = rows.amounts
        if self._recipe.group in rows.parser.table.columns:
            names, codes = rows.parser.spellings(rows.parser.table.columns[self._recipe.group], [])
            hashes = pd.util.hash_array(np.array(names, dtype=object))
            found["groups"] = np.where(pd.isna(names), 0, hashes)[codes]
        return found

    def _labels(self, rows: NewRows) -> np.ndarray:
        if rows.target is None:
            return np.full(len(rows.lines), NO_LABEL)
        codes, labels = pd.factorize(rows.target)
        places = np.full(len(labels) + 1, NO_LABEL)
        for code, (label, count) in enumerate(
            zip(labels, np.bincount(codes[codes >= 0]), strict=True)
        ):
            try:
                (places[code],) = known_labels(pd.Series([label]), rows.schema.labels)
            except SkewbenchError:
                self._unknown[label] += int(count)
        return places[codes]

    def _orders(self, rows: NewRows) -> dict[str, np.ndarray]:
        if rows.target is None or self.time_error:
            return {}
        try:
            if rows.schema.time and rows.time is not None:
                return {rows.schema.time.name: rows.time}
        except SkewbenchError as error:
            self.time_error = error
            return {}
        dates = (name for name, about in rows.schema.columns.items() if about.kind == "date")
        return {name: measured(rows.columns[name]) for name in dates}


def _keep(kept: dict[str, np.ndarray], found: dict[str, np.ndarray], rows: NewRows) -> None:
    for name, values in found.items():
        if name not in kept:
            kept[name] = np.empty((rows.total, *values.shape[1:]), values.dtype)
        kept[name][rows.start : rows.start + len(values)] = values


def _units(hashes: np.ndarray) -> np.ndarray:
    """Codes from 0, for the hashes of the groups' names. A gap has the hash 0."""
    units, names = pd.factorize(hashes)
    gaps = np.flatnonzero(hashes == 0)
    units[gaps] = len(names) + np.arange(len(gaps))
    return units
