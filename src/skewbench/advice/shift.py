"""How the training rows were spread in each column, and how far new rows differ.

Nothing stored here is a value or word that fewer than `MIN_ROWS` rows have.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from skewbench.advice.clusters import design_effect, intraclass_correlation, typical_size
from skewbench.data.words import MIN_ROWS, quoted

LEAST_SHIFT = 0.1  # the usual level for the population stability index

_DECILES = np.arange(11) / 10
_OWN_BIN = 0.05  # the share of rows from which a number has a bin to itself
_DOMINANT = 0.5  # the share of rows from which the other numbers are also compared without it
_STORED_TERMS = 1000
_COMPARED_LEVELS = 20
_COMMON = 4  # times as many rows as a term needs to be stored
_SURE = 1e-6  # a chance so small that a bin has changed, however much surer another's change is
_PREFER_RISE = 1.1  # where the rows went says more than where they left
_READ_TEXTS = 20_000
_COUNTED_STRANGERS = 100_000
_TEXT_LENGTHS = [7.5, 15.5, 31.5, 63.5, 127.5, 255.5, 511.5]  # characters
_PATTERNS = {"words": r"\S+", "characters": r"\S"}
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# In scripts without spaces, each character counts as a word. Numbers and punctuation do not.
_WORD = f"[{_UNSPACED}]|[^{_UNSPACED}\\s!-@\\[-`{{-~]+"


class Shift(BaseModel):
    """The population stability index, the chance of such a change, and the largest change."""

    shift: float
    p: float
    change: str

    def is_notable(self, chance: float) -> bool:
        return self.shift >= LEAST_SHIFT and self.p < chance


@dataclass(frozen=True)
class _Bins:
    """Training rows and new rows in the same bins.

    Attributes
    ----------
    effects : tuple
        The design effect of each side.
    tests : int
        How many bins there were to choose these from.
    slack : ndarray or 0
        The rows by which the choice of bins may have lowered each training count.
    direction : ndarray or 0
        1 where only a rise matters, and -1 where only a fall does.
    """

    titles: list[str]
    old: np.ndarray
    new: np.ndarray
    effects: tuple[float, float]
    tests: int
    whole: str = "the rows"
    slack: Any = 0
    direction: Any = 0
    against: str = "against"

    def shift(self) -> Shift:
        old, new = self.old, self.new
        both = (old + new) / (old + new).sum()
        then, now = (((n + both) / (n.sum() + 1)).clip(np.finfo(float).tiny) for n in (old, new))
        parts = (now - then) * np.log(now / then)
        chances = self._chances()
        # A bin of a few rows can weigh much in the index by luck alone.
        weights = np.where(chances <= max(np.sqrt(chances.min()), _SURE), parts, 0)
        moves = np.where(weights >= weights.max() / 3, np.abs(now - then), 0)
        place = int(np.argmax(moves * np.where(now > then, _PREFER_RISE, 1)))
        after, before = (_percent(n[place] / n.sum()) for n in (new, old))
        return Shift(
            shift=parts.sum(),
            p=min(2 * self.tests * chances.min(), 1),
            change=f"{self.titles[place]} in {after} of {self.whole}, {self.against} {before}",
        )

    def _chances(self) -> np.ndarray:
        """Fisher's one-sided test of each bin, on counts divided by their design effect."""
        old_rest = self.old.sum() - self.old
        new_rest = self.new.sum() - self.new
        rise = self._rise(self.old + self.slack, old_rest - self.slack, self.new, new_rest)
        fall = self._rise(old_rest, self.old, new_rest, self.new)
        return np.minimum(
            np.where(self.direction >= 0, rise, 1), np.where(self.direction <= 0, fall, 1)
        )

    def _rise(self, old: Any, old_rest: Any, new: Any, new_rest: Any) -> np.ndarray:
        from scipy.stats import hypergeom

        # Rounded towards no change.
        old, old_rest = np.ceil(old / self.effects[0]), np.floor(old_rest / self.effects[0])
        new, new_rest = np.floor(new / self.effects[1]), np.ceil(new_rest / self.effects[1])
        rows = (old + old_rest.clip(0) + new + new_rest).clip(1)
        return np.asarray(hypergeom.sf(new - 1, rows, old + new, new + new_rest))


@dataclass
class Tally:
    """All that is kept of a column of new rows, which may come in parts.

    Attributes
    ----------
    counts, other_counts, terms
        The rows in the bins of the histogram, of its `others` and of its `familiarity`.
    strangers : Counter
        The rows of each level that is not stored. Of very many, the commonest are kept.
    is_other : list
        For each part, its length and a bit for each row: whether it counts among the `others`.
    """

    counts: Any = 0
    other_counts: Any = 0
    terms: Any = 0
    strangers: Counter[str] = field(default_factory=Counter)
    is_other: list[tuple[int, np.ndarray]] = field(default_factory=list)


class Familiarity(BaseModel):
    """How much of a column consists of rare or new terms, of `uncommon` and of `common` ones.

    Terms are categories or words. In `counts`, a training row's terms are judged by the unrelated
    rows alone, so that it is as much a stranger as a new row will be (as in Good and Turing's
    estimate of unseen species).
    """

    uncommon: list[str]
    common: list[str]
    least_rows: int
    counts: list[float]
    correlation: float

    @classmethod
    def fit(cls, kind: str, values: pd.Series, units: np.ndarray | None) -> Self:
        terms = _terms(kind, values)
        rows = terms.index.to_numpy()
        codes, names = pd.factorize(terms)
        sizes = np.bincount(codes)
        least = max([MIN_ROWS, *(np.sort(sizes)[::-1][_STORED_TERMS:][:1] + 1)])
        edges = [least, _COMMON * least]
        related = 1 if units is None else terms.groupby([codes, units[rows]]).transform("size")
        members = _shares_by_row(rows, np.digitize(sizes[codes] - related, edges))
        classes = np.digitize(sizes, edges)
        return cls(
            uncommon=sorted(names[classes == 1]),
            common=sorted(names[classes == 2]),
            least_rows=least,
            counts=members.sum(axis=0).tolist(),
            correlation=intraclass_correlation(members, _at(units, np.unique(rows))),
        )

    def count(self, kind: str, values: pd.Series, share: float) -> np.ndarray:
        terms = _terms(kind, values, share)
        classes = terms.isin(self.uncommon).to_numpy() + 2 * terms.isin(self.common).to_numpy()
        return _shares_by_row(terms.index.to_numpy(), classes).sum(axis=0)

    def bins(self, kind: str, counts: np.ndarray, sizes: tuple[float, float]) -> _Bins:
        then, now = (design_effect(self.correlation, size) for size in sizes)
        noun, whole = ("word", "its words") if kind == "text" else ("category", "the filled rows")
        return _Bins(
            [f"a rare or new {noun}", f"a known but uncommon {noun}", f"a common {noun}"],
            np.array(self.counts),
            counts,
            # All rows of a term pass from one class to the next together.
            (then * 2 * self.least_rows, now),
            tests=3,
            whole=whole,
            direction=np.array([1, -1, -1]),
        )


class ColumnHistogram(BaseModel):
    """`counts` has the rows up to each of `edges`, or of each of `levels`; then all others, and
    then the missing ones. Dates move on by nature, so only their gaps are counted.
    Text is counted by its length in `text_unit`.

    Attributes
    ----------
    correlation, unit_size
        How alike related training rows are, and how many of them come together.
    dominant, others
        A number that most rows have, and the histogram of the rows that have another.
    """

    kind: str
    edges: list[float] = []
    levels: list[str] = []
    counts: list[int] = []
    text_unit: Literal["words", "characters"] = "words"
    correlation: float = 0
    unit_size: float = 1
    dominant: float | None = None
    others: "ColumnHistogram | None" = None
    familiarity: Familiarity | None = None

    @classmethod
    def fit(cls, kind: str, values: pd.Series, units: np.ndarray | None = None) -> Self:
        histogram = cls._fit_bins(kind, values, units)
        sizes = values.value_counts()
        if kind == "numeric" and len(sizes) > 2 and sizes.iloc[0] >= _DOMINANT * sizes.sum():
            rest = np.flatnonzero(values.notna() & (values != sizes.index[0]))
            if len(rest) >= 2 * MIN_ROWS:
                histogram.dominant = float(sizes.index[0])
                histogram.others = cls._fit_bins(kind, values.iloc[rest], _at(units, rest))
        elif kind == "text" or (kind == "categorical" and len(sizes) > _COMPARED_LEVELS):
            histogram.familiarity = Familiarity.fit(kind, values, units)
        return histogram

    @classmethod
    def _fit_bins(cls, kind: str, values: pd.Series, units: np.ndarray | None) -> Self:
        histogram = cls(kind=kind, text_unit="characters", unit_size=typical_size(units))
        if kind == "text":
            histogram.edges = _TEXT_LENGTHS
        elif kind == "numeric" and values.notna().any():
            histogram.edges = _edges(values.dropna().to_numpy())
        elif kind == "categorical":
            sizes = values.value_counts().head(_STORED_TERMS)
            histogram.levels = sizes.index[sizes >= MIN_ROWS].tolist()
        places = histogram._places(values)
        counts = np.bincount(places, minlength=histogram._size)
        histogram.counts = counts.tolist()
        largest = np.argsort(-counts, kind="stable")[: 2 * _COMPARED_LEVELS]
        if units is not None:
            members = places[:, None] == np.r_[largest, len(counts) - 1]
            histogram.correlation = intraclass_correlation(members, units)
        return histogram

    def count(self, tally: Tally, values: pd.Series, share: float = 1) -> None:
        """Add some new rows to the tally. They are this `share` of all."""
        tally.counts += self._counts(values)
        if self.others:
            is_other = (values.notna() & (values != self.dominant)).to_numpy()
            tally.other_counts += self.others._counts(values[is_other])
            tally.is_other.append((len(is_other), np.packbits(is_other)))
        if self.familiarity:
            tally.terms += self.familiarity.count(self.kind, values, share)
        if self.kind == "categorical":
            if len(tally.strangers) > 2 * _COUNTED_STRANGERS:
                tally.strangers = Counter(dict(tally.strangers.most_common(_COUNTED_STRANGERS)))
            strangers = values[~values.isin(self.levels)].value_counts(sort=False)
            tally.strangers.update(strangers.to_dict())

    def shift(self, tally: Tally, units: np.ndarray | None, chance: float) -> Shift:
        """The first notable change in any view of the column, or else that of its histogram.

        Without `units`, the new rows are taken to be related as the training rows were.
        """
        size = self.unit_size if units is None else typical_size(units)
        views = [self._bins(tally.counts, size)]
        if self.others:
            if units is not None and tally.other_counts.any():
                bits = [np.unpackbits(own, count=rows) for rows, own in tally.is_other]
                rest_size = typical_size(units[np.concatenate(bits).view(bool)])
            else:
                rest_size = self.others.unit_size
            bins = self.others._bins(tally.other_counts, rest_size)
            views.append(replace(bins, whole=f"the rows that are not {self.dominant:g}"))
        if self.familiarity:
            views.append(self.familiarity.bins(self.kind, tally.terms, (self.unit_size, size)))
        if self.kind == "categorical":
            views += self._commonest_stranger(tally, views[0].effects)
        views = [view for view in views if view.old.sum() and view.new.sum()]
        shifts = [replace(view, tests=view.tests * len(views)).shift() for view in views]
        return next((shift for shift in shifts if shift.is_notable(chance)), shifts[0])

    @property
    def _size(self) -> int:
        return len(self.edges) + len(self.levels) + 2

    def _places(self, values: pd.Series) -> np.ndarray:
        is_filled = values.notna().to_numpy()
        known = values[is_filled]
        places = np.where(is_filled, 0, self._size - 1)
        if self.kind == "categorical":
            found = pd.Index(self.levels, dtype=object).get_indexer(known)
            places[is_filled] = np.where(found < 0, len(self.levels), found)
        elif self.kind != "date":
            numbers = known.str.count(_PATTERNS[self.text_unit]) if self.kind == "text" else known
            places[is_filled] = np.searchsorted(self.edges, numbers)
        return places

    def _counts(self, values: pd.Series) -> np.ndarray:
        return np.bincount(self._places(values), minlength=self._size)

    def _bins(self, new: np.ndarray, unit_size: float) -> _Bins:
        old = np.array(self.counts)
        then, now = (design_effect(self.correlation, n) for n in (self.unit_size, unit_size))
        bins = _Bins(self._titles(), old, new, (then, now), tests=len(old))
        return _commonest_levels(bins) if self.kind == "categorical" else bins

    def _commonest_stranger(self, tally: Tally, effects: tuple[float, float]) -> list[_Bins]:
        """The commonest level that is not stored, against the most rows that it can have had."""
        if not tally.strangers:
            return []
        ((name, size),) = tally.strangers.most_common(1)
        *stored, others, _ = self.counts
        most = min(others, min(stored, default=MIN_ROWS - 1))
        bins = _Bins(
            [quoted(name), "anything else"],
            np.array([most, sum(self.counts) - most]),
            np.array([size, tally.counts.sum() - size]),
            effects,
            tests=others + len(tally.strangers),
            direction=np.array([1, -1]),
            against="against at most",
        )
        return [bins]

    def _titles(self) -> list[str]:
        if not self.edges:
            rest = "a rare or new category" if self.kind == "categorical" else "filled in"
            return [*map(quoted, self.levels), rest, "missing"]
        unit = f" {self.text_unit}" if self.kind == "text" else ""
        ends = _shown(self.edges)
        inner = (
            f"{high}{unit}" if low == high else f"between {low} and {high}{unit}"
            for low, high in pairwise(ends)
        )
        return [f"below {ends[0]}{unit}", *inner, f"above {ends[-1]}{unit}", "missing"]


def _commonest_levels(bins: _Bins) -> _Bins:
    """The levels with the most rows in both tables, then all others, and the missing ones.

    A level was stored for its count, which may have been luck. So the test is corrected for as
    many levels as there can have been, and the others get back the rows that luck can have taken.
    """
    old, new = bins.old, bins.new
    weight = old / old.sum() + new / new.sum()
    named = np.argsort(-weight[:-2], kind="stable")[:_COMPARED_LEVELS]
    rest = "another category" if len(named) < len(old) - 2 else bins.titles[-2]
    old, new = (np.r_[n[named], n[:-1].sum() - n[named].sum(), n[-1]] for n in (old, new))
    luck = min(2 * np.sqrt(bins.effects[0] * old[:-2]).sum(), 3 * old[-2])
    return replace(
        bins,
        titles=[*(bins.titles[place] for place in named), rest, "missing"],
        old=old,
        new=new,
        tests=bins.tests + int(bins.old[-2]),
        slack=np.r_[np.zeros(len(named)), luck, 0],
        direction=np.r_[np.zeros(len(named)), 1, 0],  # the choice itself makes the others fall
    )


def _edges(numbers: np.ndarray) -> list[float]:
    """The least number, the deciles and the greatest, each moved a little if few rows have it."""
    marks = np.unique(np.quantile(numbers, _DECILES, method="lower"))
    gaps = np.diff(marks) if len(marks) > 1 else np.abs(marks) + 1
    edges = []
    for place, mark in enumerate(marks):
        rows = np.count_nonzero(numbers == mark)
        if rows >= MIN_ROWS:
            edges.append(mark)
            if place == 0 or rows >= _OWN_BIN * len(numbers):
                edges.append(np.nextafter(mark, -np.inf))
        else:
            step = 10.0 ** np.floor(np.log10(gaps[max(place - 1, 0) : place + 1].min() / 2))
            steps = np.ceil(mark / step - 1.01) if place == 0 else np.floor(mark / step + 1.01)
            edges.append(steps * step)
    return np.unique(edges).tolist()


def _shown(edges: list[float]) -> list[str]:
    """With as many digits as tell them apart. An edge just below a number is shown as that."""
    numbers = [0 if abs(edge) < np.finfo(float).tiny else edge for edge in edges]
    texts = [[f"{number:.{digits}g}" for number in numbers] for digits in range(6, 15)]
    return next(own for own in texts if len(set(own)) == len(set(texts[-1])))


def _percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.1 else f"{share:.0%}"


def _terms(kind: str, values: pd.Series, share: float = 1) -> pd.Series:
    """Each row's category, or its distinct words, indexed by the row's place.

    Of many texts only some are read, and so fewer of a part that is a `share` of all rows.
    """
    values = values.reset_index(drop=True).dropna().astype(object)
    if kind != "text":
        return values
    texts = values.iloc[:: 1 + int(len(values) / share) // _READ_TEXTS]
    return texts.str.casefold().str.findall(_WORD).map(dict.fromkeys).map(list).explode().dropna()


def _shares_by_row(rows: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """For each distinct row, the share of its terms that is in each of the three classes."""
    distinct, places = np.unique(rows, return_inverse=True)
    counts = np.bincount(3 * places + classes, minlength=3 * len(distinct)).reshape(-1, 3)
    return counts / counts.sum(axis=1, keepdims=True)


def _at(units: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    return None if units is None else units[rows]
