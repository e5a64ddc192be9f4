"""Why a row scores as it does, in the table's own columns and words."""

import re
import string
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from skewbench.advice.recipe import Recipe
from skewbench.data.files.new_rows import NewRows
from skewbench.data.words import listing
from skewbench.models.encoding import Encoding
from skewbench.models.explanation import BATCH_ROWS, ScorerParts, TypicalRow, log_odds
from skewbench.models.portable import PortableModel

_ROUNDING = 1e-12  # in log-odds
_LONGEST_VALUE = 60
_TRIED_WORDS = 200
_NAMED_WORDS = 3
_LEAST_SHARE = 0.25  # of what the most telling word adds
# Thai, Japanese and Chinese are written without spaces, so there two characters stand for a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]{{1,2}}|[^\s{_UNSPACED}]+")

Columns = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Explainer:
    """Works on a model's features: the table's columns, parts of its time, and history features."""

    recipe: Recipe
    encoding: Encoding
    scorer: PortableModel

    @property
    def features(self) -> list[str]:
        return list(dict.fromkeys(self.encoding.sources))

    def parts(self, columns: Columns) -> ScorerParts | None:
        """None if this kind of model cannot say."""
        calibration = self.recipe.decision_rule.calibration
        X = self.encoding(columns)
        return ScorerParts.measure(self.scorer, calibration, self.encoding.sources, X)

    @cached_property
    def typical(self) -> TypicalRow | None:
        """Formats 1 and 2 hold none, so there the scorer's own origin serves."""
        if self.recipe.typical:
            return self.recipe.typical
        parts = self.parts({name: np.array([np.nan]) for name in self.features})
        return parts.origin() if parts else None

    def contributions(self, columns: Columns, classes: np.ndarray) -> np.ndarray:
        """(row, feature), to the log-odds of each row's class. It needs a `typical` row."""
        return self._in_batches(columns, classes, lambda own: own.contributions(self.typical))

    def _in_batches(
        self, columns: Columns, classes: np.ndarray, explain: Callable[[Any], np.ndarray]
    ) -> np.ndarray:
        values = np.empty((len(classes), len(self.features)))
        for start in range(0, len(classes), BATCH_ROWS):
            rows = slice(start, start + BATCH_ROWS)
            by_class = explain(self.parts(_take(columns, rows)))
            values[rows] = by_class[np.arange(len(by_class)), classes[rows]]
        return values

    def reasons(
        self, new: NewRows, rows: np.ndarray, labels: np.ndarray, count: int
    ) -> dict[str, list[str]]:
        """For each row the features that raise its score most, with their values as written."""
        columns = _take(new.columns, rows)
        classes = labels if len(new.schema.labels) > 2 else np.ones(len(rows), int)
        texts = np.full((len(rows), count), "", dtype=object)
        if self.typical is None:
            texts[:, 0] = f"No reasons: {self.recipe.title} cannot give any"
        else:
            values = self._ranked_by(columns, classes)
            order = np.argsort(-values, axis=1, kind="stable")[:, :count]
            for place in np.unique(order):
                raised, ranks = np.nonzero((order == place) & (values[:, [place]] > _ROUNDING))
                name = self.features[place]
                texts[raised, ranks] = self._sentences(name, new, rows[raised], classes[raised])
        return {f"reason_{rank + 1}": texts[:, rank].tolist() for rank in range(count)}

    def _ranked_by(self, columns: Columns, classes: np.ndarray) -> np.ndarray:
        """A model of format 1 or 2 gives the reasons that it always gave."""
        if self.recipe.typical:
            return self.contributions(columns, classes)
        return self._in_batches(
            columns, classes, lambda own: own.parts - own.parts.mean(axis=1, keepdims=True)
        )

    def _sentences(
        self, name: str, new: NewRows, rows: np.ndarray, classes: np.ndarray
    ) -> list[str]:
        history = new.schema.history
        if history and (feature := history.named.get(name)):
            return [history.sentence(feature, value) for value in new.columns[name][rows].tolist()]
        written = new.parser.table.columns[name].take(rows).to_pylist()
        sentences = [f"{name} {_is(value)}" for value in written]
        about = new.schema.columns.get(name)
        if about and about.kind == "text" and self.recipe.typical:
            for place, row in enumerate(rows):
                if words := self._telling_words(name, _take(new.columns, [row]), classes[place]):
                    sentences[place] = f"{name} has {listing(words)}"
        return sentences

    def _telling_words(self, name: str, row: Columns, label: int) -> list[str]:
        """The words of one row's text without which its log-odds would fall most."""
        (text,) = row[name]
        spellings = {word.casefold(): word for word in reversed(words_in(text))}
        if not (tried := list(spellings)[-_TRIED_WORDS:]):
            return []
        copies = _take(row, [0] * (1 + len(tried)))
        copies[name] = np.array([text, *(_without(word, text) for word in tried)], dtype=object)
        scores = self.scorer.scores(self.encoding(copies))
        odds = log_odds(self.recipe.decision_rule.calibration.logs(scores))[:, label]
        falls = odds[0] - odds[1:]
        least = max(_LEAST_SHARE * falls.max(), _ROUNDING)
        leading = np.argsort(-falls, kind="stable")[:_NAMED_WORDS]
        return [spellings[tried[place]] for place in leading if falls[place] >= least]


def words_in(text: Any) -> list[str]:
    return [] if pd.isna(text) else list(map(_bare, _WORD.findall(text)))


def _bare(word: str) -> str:
    return word.strip(string.punctuation) or word


def _without(word: str, text: str) -> str:
    return _WORD.sub(lambda found: " " if _bare(found[0]).casefold() == word else found[0], text)


def _take(columns: Columns, rows: Any) -> dict[str, np.ndarray]:
    return {name: values[rows] for name, values in columns.items()}


def _is(value: Any) -> str:
    return "is missing" if pd.isna(value) or value == "" else f"= {shown(value, 12)}"


def shown(value: Any, digits: int) -> str:
    if isinstance(value, float):
        return np.format_float_positional(value, digits, fractional=False, trim="-")
    text = " ".join(str(value).removesuffix(" 00:00:00").split())
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 1]}…"
