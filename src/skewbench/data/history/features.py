"""What a history feature is, what it is called, and which ones suit a log."""

from collections.abc import Collection, Iterator, Sequence
from itertools import product
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel

from skewbench.data.durations import DAY, HOUR, MINUTE, length_in_words, rounded, time_in_words
from skewbench.data.history.log import Log, Roles
from skewbench.data.history.timeline import gaps_between_rows
from skewbench.data.words import counted, quoted

Statistic = Literal[
    "count",
    "since",
    "sum",
    "change",
    "ratio",
    "distance",
    "pair_count",
    "pair_share",
    "pair_age",
    "rate",
    "hits",
]
# In the order in which they are put to the test, so of two that say the same, the later stays.
FAMILIES: dict[str, tuple[Statistic, ...]] = {
    "sums": ("sum",),
    "changes": ("change",),
    "usual": ("ratio", "distance"),
    "pairs": ("pair_count", "pair_share", "pair_age"),
    "counts": ("count", "since"),
    "labels": ("rate", "hits"),
}
_FAMILY_WORDS = {
    "counts": "counts of rows",
    "sums": "sums",
    "changes": "changes since the last row",
    "usual": "departures from the usual",
    "pairs": "pairs seen before",
    "labels": "earlier labels",
}
# For each statistic: its column's name, a value in words, and a gap in words.
_WORDS: dict[Statistic, tuple[str, str, str]] = {
    "count": ("rows in {window}", "{rows} of this {entity} in the last {window}", ""),
    "since": (
        "time since the last row",
        "the last row of this {entity} was {length} earlier",
        "no row of this {entity} in the last {window}",
    ),
    "sum": (
        "sum of {column} in {window}",
        "{column} adds up to {value} for this {entity} in the last {window}",
        "",
    ),
    "change": (
        "change in {column}",
        "{column} changed by {value} since the last row of this {entity}",
        "no {column} to compare with the last of this {entity}",
    ),
    "ratio": (
        "{column} over its usual",
        "{column} is {value} times the usual for this {entity}",
        "no {column} to compare with the usual for this {entity}",
    ),
    "distance": (
        "{column} less its usual",
        "{column} differs by {value} from the usual for this {entity}",
        "no {column} to compare with the usual for this {entity}",
    ),
    "pair_count": (
        "rows with this {column}",
        "{rows} of this {entity} with this {column} in the last {window}",
        "{entity} or {column} is missing",
    ),
    "pair_share": (
        "share of rows with this {column}",
        "{share} of the rows of this {entity} in the last {window} had this {column}",
        "no {column} to compare with the usual for this {entity}",
    ),
    "pair_age": (
        "time since the first row with this {column}",
        "this {entity} was first seen with this {column} {length} earlier",
        "first row of this {entity} with this {column} in {window}",
    ),
    "rate": (
        "rate of positives in {window}",
        "{share} of the rows of this {entity} were positive in {window} of known labels",
        "no row of this {entity} in {window} of known labels",
    ),
    "hits": (
        "positives in {window}",
        "{rows} of this {entity} turned out positive in {window} of known labels",
        "",
    ),
}
# A month, a quarter and a year are as long as the longest, so that each reaches the one before.
_DATED_WINDOWS = np.array(
    [1, 10, MINUTE, 10 * MINUTE, HOUR, 6 * HOUR]
    + [DAY * days for days in (1, 7, 31, 92, 183, 366, 1096, 3653, 10958)]
)
_WINDOWS = 7  # at most, for each entity
_RHYTHM_ROWS = 500_000


class Feature(BaseModel, frozen=True):
    """A statistic of the rows of the same `entity` that lie at most `window` before a row.

    For labels the window ends the label delay earlier. `column` is the number that is summed or
    compared, or the other half of a pair.
    """

    statistic: Statistic
    entity: str
    window: float
    column: str = ""

    @property
    def family(self) -> str:
        return next(name for name, own in FAMILIES.items() if self.statistic in own)


class History(Roles):
    """The features that describe a row's past. It holds nothing of any entity.

    Attributes
    ----------
    start : float
        The time of the first training row, before which no history is asked for.
    longest_gap : float
        The longest time for which the training table had no row.
    entity_counts : dict
        How many entities each column had.
    """

    features: list[Feature]
    start: float
    longest_gap: float
    entity_counts: dict[str, int]

    @property
    def named(self) -> dict[str, Feature]:
        return {f"{own.entity}: {self._words(own, 0)}": own for own in self.features}

    @property
    def columns(self) -> set[str]:
        """Those that the features read, besides the time and the label."""
        return {name for own in self.features for name in (own.entity, own.column) if name}

    @property
    def entities_read(self) -> list[str]:
        return [name for name in self.entities if name in self.columns]

    @property
    def uses_labels(self) -> bool:
        return any(own.family == "labels" for own in self.features)

    @property
    def reach(self) -> float:
        """How far back the features look."""
        return max(own.window + self.lag(own) for own in self.features)

    @property
    def needs(self) -> str:
        labels = ", with their labels where known" if self.uses_labels else ""
        return f"the rows of the {self.length(self.reach)} before the new ones{labels}"

    def lag(self, feature: Feature) -> float:
        return (self.label_delay or 0) if feature.family == "labels" else 0

    def of_families(self, families: Collection[str]) -> "History":
        kept = [own for own in self.features if own.family in families]
        return self.model_copy(update={"features": kept})

    def when(self, time: float) -> str:
        return time_in_words(time, is_dated=self.is_dated)

    def length(self, length: float) -> str:
        words = length_in_words(length, is_dated=self.is_dated)
        return words if self.is_dated else f"{words} of {self.time}"

    def summary(self) -> str:
        if not self.features:
            entities = " or ".join(map(quoted, self.entities))
            return f"The past of {entities} did not help on later rows, so no history is needed."
        families = {own.family for own in self.features}
        kinds = ", ".join(words for name, words in _FAMILY_WORDS.items() if name in families)
        return (
            f"Each row is described by {counted(len(self.features), 'feature')} of the past of "
            f"{' and '.join(map(quoted, self.entities_read))}: {kinds}. Scoring needs {self.needs}."
        )

    def sentence(self, feature: Feature, value: float) -> str:
        """A value in words, such as "4 rows of this card in the last hour"."""
        if np.isnan(value):
            return self._words(feature, 2) or f"{feature.entity} is missing"
        rows = {0: "no row", 1: "1 row"}.get(int(value), f"{value:,.0f} rows")
        values = {"value": rounded(value), "share": f"{value:.0%}", "length": self.length(value)}
        return self._words(feature, 1, rows=rows, **values)

    def _words(self, feature: Feature, form: int, **values: str) -> str:
        template = _WORDS[feature.statistic][form]
        window = self.length(feature.window)
        if self.is_dated and "last {window}" in template:
            window = window.removeprefix("1 ")
        return template.format(**dict(feature) | {"window": window}, **values)


def propose(log: Log, leading: Sequence[str]) -> History:
    """Every feature that suits the log, for the `leading` numbers and categories.

    Only the first number is summed. Without a delay, no feature reads a label.
    """
    roles = log.roles
    times = np.unique(log.time)
    features: list[Feature] = []
    counts = {}
    for entity in roles.entities:
        codes, distinct = pd.factorize(log.keys[entity])
        counts[entity] = len(distinct)
        if windows := _windows(codes, log.time, np.ptp(times), roles.is_dated):
            others = [name for name in roles.entities if name not in counts]  # each pair once
            features += _features(log, entity, windows, [*others, *leading])
    if roles.label_delay is None:
        features = [own for own in features if own.family != "labels"]
    return History(
        **roles.model_dump(),
        features=features,
        start=times[0],
        longest_gap=np.diff(times).max(initial=0),
        entity_counts=counts,
    )


def _features(log: Log, entity: str, windows: list[float], columns: list[str]) -> Iterator[Feature]:
    longest = windows[-1:]
    numbers = [name for name in columns if name in log.numbers]
    keys = [name for name in columns if name in log.keys]
    amounts = [name for name in numbers if not (log.numbers[name] <= 0).any()]
    plan: list[tuple[Statistic, list[float], list[str]]] = [
        ("count", windows, [""]),
        ("since", longest, [""]),
        ("sum", windows[:3], numbers[:1]),
        ("change", longest, numbers),
        ("ratio", longest, amounts),
        ("distance", longest, [name for name in numbers if name not in amounts]),
        ("pair_count", longest, keys),
        ("pair_share", longest, keys),
        ("pair_age", longest, keys),
        ("rate", windows[-4:], [""]),
        ("hits", windows[-3:], [""]),
    ]
    for statistic, lengths, names in plan:
        for window, column in product(lengths, names):
            yield Feature(statistic=statistic, entity=entity, window=window, column=column)


def _windows(codes: np.ndarray, time: np.ndarray, span: float, is_dated: bool) -> list[float]:
    """Round lengths, from the entities' quick returns to the table's span, if any returns."""
    some = codes % (1 + len(codes) // _RHYTHM_ROWS) == 0
    gaps = gaps_between_rows(codes[some], time[some])
    if not len(gaps):
        return []
    quick = np.quantile(gaps, 0.05)
    lengths = _DATED_WINDOWS
    if not is_dated:
        powers = range(int(np.log10(quick)) - 1, int(np.log10(span)) + 2)
        lengths = np.array([float(f"{digit}e{power}") for power in powers for digit in (1, 3)])
    first = min(np.searchsorted(lengths, quick), len(lengths) - 1)
    last = max(np.searchsorted(lengths, span, side="right") - 1, first)
    places = np.unique(np.linspace(first, last, _WINDOWS).round().astype(int))
    return list(lengths[places].astype(float).tolist())
