"""A table's columns as features: found in training rows, and read alike from new rows."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from skewbench.data.files.categories import WordCounts
from skewbench.data.files.infer import IDENTIFIER, infer_kind
from skewbench.data.files.parser import ColumnParser
from skewbench.data.files.schema import Column, measured
from skewbench.data.words import counted, listing
from skewbench.errors import SkewbenchError

Feature = tuple[pd.Series, Column]

# A long tail alone can put this share of the rows far outside the training range.
_OUTLIER_SHARE = 0.002


def as_series(values: np.ndarray) -> pd.Series:
    return pd.Series(values, dtype="str" if values.dtype == object else None)


def read_features(
    parser: ColumnParser, names: Iterable[str]
) -> tuple[dict[str, Feature], dict[str, str]]:
    """The features among training columns, and for each other column the reason why it is none."""
    found = {name: _feature(name, parser) for name in names}
    ignored = {name: reason for name, reason in found.items() if isinstance(reason, str)}
    return {name: own for name, own in found.items() if not isinstance(own, str)}, ignored


def read_labels(name: str, parser: ColumnParser, meant: list[str]) -> pd.Series:
    """As written. `meant` has the spellings of a missing value that are classes here."""
    values, codes = parser.spellings(parser.table.columns[name], meant)
    return as_series(np.array(values, dtype=object)[codes]).rename(name)


def set_aside_notes(ignored: dict[str, str]) -> list[str]:
    return [
        f"Set aside as {reason}: {listing(n for n in ignored if ignored[n] == reason)}."
        + (" --kind keeps one." if reason == IDENTIFIER else "")
        for reason in dict.fromkeys(ignored.values())
    ]


def no_features(ignored: dict[str, str]) -> SkewbenchError:
    return SkewbenchError(
        " ".join(["No column is left to predict from.", *set_aside_notes(ignored)])
        + " Add features, or keep a column with --kind."
    )


class NewFeatures:
    """Parses new rows, perhaps in parts, and says at the end what was amiss in all together."""

    def __init__(self, trained: dict[str, Column], outlier_share: float = _OUTLIER_SHARE) -> None:
        self._trained = trained
        self._outlier_share = outlier_share
        self._rows = 0
        self._filled: set[str] = set()
        self._far: Counter[str] = Counter()
        self._first_far: dict[str, float] = {}
        self._words: dict[str, WordCounts] = {}

    def read(self, parser: ColumnParser) -> dict[str, np.ndarray]:
        columns = {}
        self._rows += len(parser.table.lines)
        for name, about in self._trained.items():
            remedy = (
                f"The column was {about.kind} in training: correct the value or empty the cell."
            )
            values = columns[name] = parser.parse(name, about, remedy)[0]
            if name not in self._filled and not pd.isna(values).all():
                self._filled.add(name)
            if len(outside := about.far_outside(measured(values))):
                self._far[name] += len(outside)
                self._first_far.setdefault(name, outside[0])
            if name in self._words:
                self._words[name].add(parser.words[name], about)
            elif name in parser.words:
                self._words[name] = parser.words[name]
        return columns

    def judge(self, notes: list[str]) -> dict[str, str]:
        """Add to the notes. Returns a warning for each column that is far from training."""
        warnings = {}
        with_outliers = []
        for name, about in self._trained.items():
            if name in self._words and (warning := self._words[name].check(name, about, notes)):
                warnings[name] = warning
            if self._rows > 1 and name not in self._filled:
                notes.append(f"{name!r} is missing in every row.")
            if self._far[name] > self._outlier_share * self._rows:
                warnings[name] = _far(name, self._far[name], self._first_far[name], about)
            elif self._far[name]:
                with_outliers.append(name)
        if with_outliers:
            notes.append(
                f"A few values lie far outside the training range of {listing(with_outliers)}."
            )
        return warnings


def read_as_trained(
    parser: ColumnParser, trained: dict[str, Column], outlier_share: float = _OUTLIER_SHARE
) -> dict[str, np.ndarray]:
    """Parse a whole table of new rows. What is amiss joins its notes and the parser's warnings."""
    features = NewFeatures(trained, outlier_share)
    columns = features.read(parser)
    parser.warnings |= features.judge(parser.table.notes)
    return columns


def _feature(name: str, parser: ColumnParser) -> Feature | str:
    given = parser.options.kinds.get(name)
    is_unnamed = name in parser.table.unnamed and not given
    if is_unnamed and 0.5 < np.mean(parser.present(name).codes < 0) < 1:
        return "unnamed and mostly empty"
    kind = given or infer_kind(name, parser)
    if kind == "an identifier" or kind == "empty":
        return kind
    meant_words = parser.distinct(name).meant_words() if kind == "categorical" else []
    remedy = (
        "Correct it, declare it with --missing, "
        f"or read the column otherwise with --kind {name + '=categorical'!r}."
    )
    about = Column(kind=kind, meant_words=meant_words)
    array, written = parser.parse(name, about, remedy)
    if (values := as_series(array)).isna().all():
        return "empty"
    if values.eq(values.iloc[0]).all():  # one value with gaps is a flag, not a constant
        return "constant"
    about = about.model_copy(update=written).spanning(array)
    return values, about.sized_by(array) if kind == "numeric" else about


def _far(name: str, rows: int, example: float, trained: Column) -> str:
    shown = np.r_[trained.span or (), example]
    low, high, one = shown.astype("M8[D]") if trained.kind == "date" else map("{:g}".format, shown)
    return (
        f"{name!r} lies far outside its training range of {low} to {high} in "
        f"{counted(rows, 'row')}, as with {one}. Check its unit; such scores are guesses."
    )
