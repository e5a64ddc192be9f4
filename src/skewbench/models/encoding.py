"""Turn a table's columns into the matrix that a model reads.

All that is learned comes from training rows, and is held as arrays and names. A table is anything
that gives a column for its name. scikit-learn is imported only to fit, and to read text.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from skewbench.data.words import MIN_ROWS
from skewbench.errors import SkewbenchError, unknown
from skewbench.models.text import Terms, TextBlock, TextEncoding, with_texts

GAP, UNSEEN = -1, -2
TEXT_COMPONENTS = 100
MAX_CATEGORIES = 50
_DATE_FIELDS = 4
_LARGEST = np.finfo(np.float32).max
_RESOLUTION = 1e-4  # of a column's range
_IDENTITY_STEP = np.array([[0.0], [1.0], [1.0], [0.0]])


@dataclass(frozen=True)
class OrdinalEncoding:
    """For models that handle gaps and categories themselves.

    Numbers stay as they are, a date becomes four numbers, and text its leading components.
    Categories come last, as places in their `levels`. A gap is NaN.

    Attributes
    ----------
    levels : list of lists
        The level None stands for all that are rare or unseen. Without it an unseen one is NaN.
    origins : list of pairs
        The place of a number whose values float32 would merge, and what to subtract from it.
    precision : str
        The matrix's type: float64 only if values would merge even then.
    """

    numeric: list[Any]
    dates: list[Any]
    texts: list[TextEncoding]
    coded: list[Any]
    levels: list[list[str | None]]
    origins: Sequence[tuple[int, float]] = ()
    precision: str = "float32"

    @classmethod
    def fit(
        cls,
        table: pd.DataFrame,
        kinds: Mapping[Any, str],
        seed: int = 0,
        text_terms: Terms = "ngrams",
        min_level_rows: int = MIN_ROWS,
    ) -> Self:
        def named(kind: str) -> list[Any]:
            return [name for name in kinds if kinds[name] == kind]

        fit_text = TextEncoding.fit_ngrams if text_terms == "ngrams" else TextEncoding.fit_words
        fitted = (fit_text(name, table[name], TEXT_COMPONENTS, seed) for name in named("text"))
        texts = [text for text in fitted if text is not None]
        levels = [_levels(table[name], min_level_rows) for name in named("categorical")]
        encoding = cls(named("numeric"), named("date"), texts, named("categorical"), levels)
        if not encoding.sources:
            raise SkewbenchError("No column holds anything to learn from; add feature columns.")
        return encoding._keeping_values_apart(table)

    @cached_property
    def sources(self) -> list[Any]:
        """The table's column behind each of the matrix's."""
        dates = [name for name in self.dates for _ in range(_DATE_FIELDS)]
        words = [text.name for text in self.texts for _ in range(text.width)]
        return [*self.numeric, *dates, *words, *self.coded]

    @property
    def categorical(self) -> tuple[int, ...]:
        return tuple(range(len(self.sources) - len(self.coded), len(self.sources)))

    def __call__(self, table: Any) -> np.ndarray:
        numbers = list(self._measures(table))
        for place, origin in self.origins:
            numbers[place] = _minus(numbers[place], origin)
        blocks = []
        for text in self.texts:
            tfidf = text.tfidf(table[text.name])
            if text.terms == "ngrams":
                blocks.append(TextBlock(len(numbers), len(numbers) + text.width, tfidf))
            numbers.extend(text.reduce(tfidf).T)
        # Trees need only the order. R's NA is a kind of NaN whose cast counts as invalid.
        with np.errstate(over="ignore", invalid="ignore"):
            columns = np.array([*map(_filled, numbers), *self.codes(table)], dtype=self.precision)
        columns.clip(-_LARGEST, _LARGEST, out=columns)
        codes = columns[len(numbers) :]
        codes[codes < 0] = np.nan
        return with_texts(np.ascontiguousarray(columns.T), blocks)

    def numbers(self, table: Any) -> list[np.ndarray]:
        """The columns before the codes, in full precision and from their own zero."""
        columns = list(map(_filled, self._measures(table)))
        for text in self.texts:
            columns.extend(text.reduce(text.tfidf(table[text.name])).T)
        return columns

    def _measures(self, table: Any) -> Iterator[np.ndarray]:
        for name in self.numeric:
            yield _numbers(name, table[name])
        for name in self.dates:
            yield from _date_fields(name, table[name])

    def _keeping_values_apart(self, table: pd.DataFrame) -> Self:
        origins = []
        precision = "float32"
        for place, column in enumerate(self._measures(table)):
            if not _merges_in_float32(column):
                continue
            known = np.sort(_finite(column))
            median = known[len(known) // 2].item()
            centred = _minus(known, median)
            if _distinct_in_float32(centred) > _distinct_in_float32(known):
                origins.append((place, median))
                known = centred
            if _merges_in_float32(known):
                precision = "float64"
        return replace(self, origins=origins, precision=precision)

    def codes(self, table: Any) -> list[np.ndarray]:
        columns = []
        for name, known in zip(self.coded, self._places, strict=True):
            column = table[name]
            other = known.get(None, UNSEEN)
            if len(column) == 1 and type(level := np.asarray(column)[0]) is str:
                columns.append(np.array([known.get(level, other)], dtype=np.int32))
                continue
            own, distinct = _factorized(column)
            places = [*(known.get(level, other) for level in distinct), GAP]
            columns.append(np.array(places, dtype=np.int32)[own])
        return columns

    @cached_property
    def _places(self) -> list[dict[str | None, int]]:
        return [{level: place for place, level in enumerate(own)} for own in self.levels]


@dataclass(frozen=True)
class OneHotEncoding:
    """For models that need plain numbers: no gaps and no codes.

    The matrix has the scaled numbers, then an indicator for each that had gaps in training, then a
    one-hot block for each category. A gap is a category, and the rarest and unseen ones are merged.

    Attributes
    ----------
    native : OrdinalEncoding
        Gives the numbers and the codes.
    fills : ndarray
        The median of each number, which takes the place of a gap.
    steps : ndarray
        Scalings to apply in turn. Each has four rows: subtract, divide by, multiply by, add.
    gappy : ndarray
        The places of the numbers that get an indicator.
    hot : list of ndarray
        For each category, the column in its block of each level, then of an unseen level, then
        of a gap. -1 stands for no column.
    """

    native: OrdinalEncoding
    fills: np.ndarray
    steps: np.ndarray
    gappy: np.ndarray
    hot: list[np.ndarray]

    @classmethod
    def fit(
        cls,
        ordinal: OrdinalEncoding,
        table: pd.DataFrame,
        scaling: str = "standard",
        limits: tuple[float, float] = (0.0, 1.0),
        standardise: Sequence[str] = (),
    ) -> Self:
        """`limits` are those of `range` scaling. The columns in `standardise` are standardised
        first, for data whose other columns are already on the scale that they should have."""
        from sklearn.impute import SimpleImputer

        for name in set(standardise) - set(ordinal.numeric):
            raise unknown("numeric column in `standardise`", name, ordinal.numeric)
        numbers = np.array(ordinal.numbers(table), dtype=float).reshape(-1, len(table)).T
        gappy = np.flatnonzero(np.isnan(numbers).any(axis=0))
        hot = list(map(_one_hot_columns, ordinal.levels, ordinal.codes(table)))
        if not numbers.size:
            return cls(ordinal, np.empty(0), np.empty(0), gappy, hot)
        imputer = SimpleImputer(strategy="median", keep_empty_features=True)
        filled = imputer.fit_transform(numbers)
        steps = []
        if places := [ordinal.numeric.index(name) for name in standardise]:
            first = np.tile(_IDENTITY_STEP, filled.shape[1])
            first[:, places] = _scaling_step(filled[:, places], "standard", limits)
            filled = _scaled(filled, first)
            steps.append(first)
        steps.append(_scaling_step(filled, scaling, limits))
        return cls(ordinal, imputer.statistics_, np.array(steps), gappy, hot)

    @property
    def blocks(self) -> list[tuple[int, int]]:
        """The range of columns of each indicator and category. Oversamplers must not blend them."""
        widths = [1] * len(self.gappy) + [int(places.max()) + 1 for places in self.hot]
        return list(pairwise(np.cumsum([len(self.fills), *widths]).tolist()))

    @cached_property
    def sources(self) -> list[Any]:
        numbers = self.native.sources[: len(self.fills)]
        widths = zip(self.native.coded, self.hot, strict=True)
        blocks = [name for name, hot in widths for _ in range(hot.max() + 1)]
        return [*numbers, *(numbers[place] for place in self.gappy), *blocks]

    def __call__(self, table: Any) -> np.ndarray:
        parts: list[np.ndarray] = []
        if len(self.fills):
            numbers = np.array(self.native.numbers(table), dtype=float).T
            gaps = np.isnan(numbers)
            numbers = np.where(gaps, self.fills, numbers)
            for step in self.steps:
                numbers = _scaled(numbers, step)
            parts = [numbers, gaps[:, self.gappy]]
        for codes, hot in zip(self.native.codes(table), self.hot, strict=True):
            parts.append(hot[codes][:, None] == np.arange(hot.max() + 1))
        return np.ascontiguousarray(np.hstack(parts), dtype=float)


Encoding = OrdinalEncoding | OneHotEncoding


def _scaling_step(numbers: np.ndarray, scaling: str, limits: tuple[float, float]) -> np.ndarray:
    from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

    step = np.tile(_IDENTITY_STEP, numbers.shape[1])
    if scaling == "standard":
        scaler = StandardScaler().fit(numbers)
        step[:2] = scaler.mean_, scaler.scale_
    elif scaling == "robust":
        scaler = RobustScaler().fit(numbers)
        step[:2] = scaler.center_, scaler.scale_
    elif scaling == "range":
        scaler = MinMaxScaler(limits).fit(numbers)
        step[2:] = scaler.scale_, scaler.min_
    elif scaling != "none":
        raise unknown("scaling", scaling, ("standard", "range", "robust", "none"))
    return step


def _scaled(numbers: np.ndarray, step: np.ndarray) -> np.ndarray:
    centre, spread, factor, shift = step
    return (numbers - centre) / spread * factor + shift


def _one_hot_columns(levels: list[str | None], codes: np.ndarray) -> np.ndarray:
    """Where scikit-learn's encoder puts each level, an unseen one and a gap."""
    from sklearn.preprocessing import OneHotEncoder

    names = [level or "" for level in [*levels, None]]
    alphabetical = np.argsort(np.argsort(np.array(names, dtype=object)))
    encoder = OneHotEncoder(max_categories=MAX_CATEGORIES, handle_unknown="infrequent_if_exist")
    encoder.fit(alphabetical[codes][:, None])
    hot = encoder.transform(np.insert(alphabetical, -1, -1)[:, None])
    return (hot @ (1 + np.arange(hot.shape[1]))).astype(int) - 1


def sparse_one_hot(codes: np.ndarray) -> tuple[Any, np.ndarray]:
    """A column for every level of these ordinal codes, and the edges of each category's block."""
    from scipy.sparse import csr_array

    codes = np.nan_to_num(codes, nan=GAP).astype(int)
    edges = np.cumsum([0, *(codes.max(axis=0, initial=0) + 1)])
    rows, columns = np.nonzero(codes >= 0)
    places = rows.astype(np.int32), (codes + edges[:-1])[rows, columns].astype(np.int32)
    return csr_array((np.ones(len(rows), np.float32), places), (len(codes), edges[-1])), edges


def _levels(column: pd.Series, min_rows: int) -> list[str | None]:
    """From the commonest down, so that encoding a column of codes again leaves them as they are.

    Those of fewer than `min_rows` rows count as one level, None.
    """
    codes, distinct = _factorized(column)
    sizes = Counter[str]()
    for level, size in zip(distinct, np.bincount(codes[codes >= 0]).tolist(), strict=True):
        sizes[level] += size
    pooled = Counter[str | None]()
    for level, size in sizes.items():
        pooled[level if size >= min_rows else None] += size
    return [level for level, _ in pooled.most_common()]


def _factorized(column: Any) -> tuple[np.ndarray, list[str]]:
    """Codes and their values as strings, so that 7, 7.0 and "7" are one category."""
    codes, distinct = pd.factorize(column)
    whole = (int(v) if isinstance(v, float) and v.is_integer() else v for v in distinct.tolist())
    return codes, list(map(str, whole))


def _numbers(name: Any, column: Any) -> np.ndarray:
    """Whole numbers stay whole, since a float holds only 53 bits. Their gaps are masked."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return np.asarray(column)
    if column.dtype.kind == "m":
        return np.asarray(column / np.timedelta64(1, "s"))
    if column.dtype.kind in "iu":
        whole = column.to_numpy(f"{column.dtype.kind}8", na_value=0)
        return np.ma.masked_array(whole, np.asarray(column.isna()))
    column = pd.Series(column, dtype=object)
    numbers = _all_converted(name, pd.to_numeric(column, errors="coerce"), column, "numbers")
    return numbers.to_numpy(float, na_value=np.nan)


def _filled(column: np.ndarray) -> np.ndarray:
    """With NaN for what is masked."""
    if isinstance(column, np.ma.MaskedArray):
        return np.where(column.mask, np.nan, column.data)
    return column


def _finite(column: np.ndarray) -> np.ndarray:
    known = np.ma.compressed(column)
    return known[np.isfinite(known)]


def _minus(column: np.ndarray, origin: float) -> np.ndarray:
    """As float64. Whole numbers are subtracted in two halves, which neither round nor overflow."""
    if column.dtype.kind not in "iu":
        return column.astype(float) - origin
    high, low = np.divmod(np.asarray(column, f"{column.dtype.kind}8"), 2**32)
    origin_high, origin_low = divmod(origin, 2**32)
    difference = (high.astype(float) - origin_high) * 2**32 + (low.astype(float) - origin_low)
    return np.where(np.ma.getmaskarray(column), np.nan, difference)


def _merges_in_float32(column: np.ndarray) -> bool:
    """Whether values become equal that differ by 1, or by `_RESOLUTION` of the column's range."""
    if np.can_cast(column.dtype, np.float32) or not len(known := _finite(column)):
        return False
    low, high = known.min().item(), known.max().item()
    step = min(1, _RESOLUTION * (high - low))
    if max(-low, high) * float(np.finfo(np.float32).eps) < step:  # spares most columns a sort
        return False
    values = np.unique(known)
    merged = np.flatnonzero(np.diff(_as_float32(values)) == 0)
    return bool((values[merged + 1] - values[merged] >= step).any())


def _distinct_in_float32(values: np.ndarray) -> int:
    return len(np.unique(_as_float32(values)))


def _as_float32(values: np.ndarray) -> np.ndarray:
    """Widened again, so that differences cannot overflow."""
    return values.astype(float).clip(-_LARGEST, _LARGEST).astype(np.float32).astype(float)


def _date_fields(name: Any, column: Any) -> np.ndarray:
    """Days since 1970, the month, the day of the week and the hour, in UTC."""
    if not (isinstance(column.dtype, np.dtype) and column.dtype.kind == "M"):
        column = pd.Series(column)
        parsed = pd.to_datetime(column, format="ISO8601", utc=True, errors="coerce")
        column = _all_converted(name, parsed, column, "dates such as 2024-01-31").dt.tz_localize(
            None
        )
    moments = np.asarray(column)
    months, days, hours = (moments.astype(f"M8[{unit}]").astype(np.int64) for unit in "MDh")
    since = (moments - np.datetime64(0, "s")) / np.timedelta64(1, "D")
    return np.where(np.isnat(moments), np.nan, [since, months % 12 + 1, (days + 3) % 7, hours % 24])


def _all_converted(name: Any, converted: pd.Series, column: pd.Series, what: str) -> pd.Series:
    if len(lost := column[converted.isna() & column.notna()]):
        raise SkewbenchError(
            f"Column {name!r} is read as {what}, but holds {lost.iloc[0]!r}. "
            "Correct that value, or make it missing."
        )
    return converted
