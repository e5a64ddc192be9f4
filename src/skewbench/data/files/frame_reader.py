"""Give an estimator's input to the package's reader, without copying columns of plain numbers."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from skewbench.config.tables import TableOptions
from skewbench.data.files.features import (
    as_series,
    no_features,
    read_as_trained,
    read_features,
    set_aside_notes,
)
from skewbench.data.files.infer import IDENTIFIER, starts_as_amounts
from skewbench.data.files.parser import ColumnParser
from skewbench.data.files.raw import RawTable
from skewbench.data.files.schema import Column, FeatureSchema
from skewbench.data.files.typed import read_frame
from skewbench.data.words import LARGEST_EXACT, tidy
from skewbench.errors import SkewbenchError, unknown

_OPTIONS = ("kinds", "drop", "missing", "decimal", "day_first", "year_first", "century_from")
_HEAD_ROWS = 2000
_BLOCK_ROWS = 20_000
_LONG_NUMBER = 1e15  # from here on, whole numbers may be codes


@dataclass(frozen=True)
class FrameReader:
    """How the training frame was read. `names` gives the reader's name for each column's label."""

    names: dict[Any, str]
    options: TableOptions
    schema: FeatureSchema
    notes: list[str]
    identifiers: list[Any]  # the labels of the columns set aside as such

    @property
    def kinds(self) -> dict[Any, str]:
        columns = self.schema.columns
        return {label: columns[name].kind for label, name in self.names.items() if name in columns}

    @classmethod
    def fit(
        cls,
        frame: pd.DataFrame,
        categorical: Collection[Any] = (),
        reading: Mapping[str, Any] | None = None,
    ) -> tuple[Self, pd.DataFrame]:
        """The reader, and the frame's features. Options name columns by label or by position."""
        has_names = not pd.api.types.is_integer_dtype(frame.columns)
        names = _names(frame)
        options = _options(names, categorical, reading or {})
        frame = frame.set_axis(list(names.values()), axis=1)
        plain = {}
        for name, span in ({} if options.missing else _spans(frame)).items():
            head = frame[name].to_numpy()[:_HEAD_ROWS]
            kind = options.kinds.get(name)
            # In a matrix without names, no number is taken for a row counter.
            if not kind and span[0] < span[1] and max(np.abs(span)) < _LONG_NUMBER:
                kind = "numeric" if not has_names or starts_as_amounts(name, head) else None
            if kind == "numeric":
                about = Column(kind=kind, span=None if np.isnan(span[0]) else span)
                plain[name] = about.sized_by(frame[name].to_numpy())
            elif kind == "categorical":
                plain[name] = Column(kind=kind)
        rest = [name for name in frame if name not in plain and name not in options.drop]
        table = replace(_table(frame, rest), first=frame.columns[0])
        features, ignored = read_features(ColumnParser(table, options), table.columns)
        columns = {name: about for name, about in plain.items() if name not in options.drop}
        columns |= {name: about for name, (_, about) in features.items()}
        if not columns:
            raise no_features(ignored)
        schema = FeatureSchema(columns=columns, missing=options.missing)
        identifiers = [label for label, name in names.items() if ignored.get(name) == IDENTIFIER]
        reader = cls(names, options, schema, table.notes + set_aside_notes(ignored), identifiers)
        return reader, reader._with(frame, {name: values for name, (values, _) in features.items()})

    def read(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
        """New rows with the same columns in the same order, and warnings about them."""
        frame = frame.set_axis(list(self.names.values()), axis=1)
        spans = {} if self.options.missing else _spans(frame)
        rest = {
            name: about
            for name, about in self.schema.columns.items()
            if name not in spans or not _needs_no_reading(spans[name], about)
        }
        table = _table(frame, list(rest))
        for name in rest.keys() - table.columns.keys():
            raise SkewbenchError(f"Column {name!r} holds lists or objects. Give single values.")
        parser = ColumnParser(table, self.options, self.schema)
        # Most folds of a cross-validation have a few far values, which need no warning.
        columns = read_as_trained(parser, rest, outlier_share=0.1)
        parsed = {name: as_series(values) for name, values in columns.items()}
        return self._with(frame, parsed), list(parser.warnings.values())

    def _with(self, frame: pd.DataFrame, parsed: dict[str, pd.Series]) -> pd.DataFrame:
        """The frame under its own labels, with the parsed columns in place of the written ones."""
        if parsed:
            own = frame.reset_index(drop=True)
            frame = pd.DataFrame({name: parsed.get(name, own[name]) for name in own}, copy=False)
        return frame.set_axis(list(self.names), axis=1)


def _names(frame: pd.DataFrame) -> dict[Any, str]:
    names = pd.Index([tidy(str(label)) or "Unnamed" for label in frame])
    if names.has_duplicates:
        name = names[names.duplicated()][0]
        raise SkewbenchError(f"Several columns are named {name!r}. Rename them.")
    return dict(zip(frame, names, strict=True))


def _options(
    names: dict[Any, str], categorical: Collection[Any], reading: Mapping[str, Any]
) -> TableOptions:
    by_place_or_label = dict(enumerate(names.values())) | names

    def find(column: Any) -> str:
        if column not in by_place_or_label:
            raise unknown("column", str(column), names.values())
        return by_place_or_label[column]

    for option in reading.keys() - set(_OPTIONS):
        raise unknown("option in `reading`", option, _OPTIONS)
    kinds = {**reading.get("kinds", {}), **dict.fromkeys(categorical, "categorical")}
    drop = reading.get("drop", [])
    named = {
        "kinds": {find(column): kind for column, kind in kinds.items()},
        "drop": list(map(find, [drop] if isinstance(drop, str) else drop)),
    }
    return TableOptions.of({**reading, **named})


def _table(frame: pd.DataFrame, names: list[str]) -> RawTable:
    return read_frame(frame[names]) if names else RawTable({}, np.empty(0))


def _spans(frame: pd.DataFrame) -> dict[str, tuple[float, float]]:
    """The least and greatest value of each column of NumPy numbers that floats hold exactly."""
    is_plain = [isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in frame.dtypes]
    numbers = frame if all(is_plain) else frame.loc[:, is_plain]
    low = high = np.full(numbers.shape[1], np.nan)
    for start in range(0, len(numbers), _BLOCK_ROWS):
        block = numbers.iloc[start : start + _BLOCK_ROWS].to_numpy()
        low = np.fmin(low, np.fmin.reduce(block))
        high = np.fmax(high, np.fmax.reduce(block))
    too_large = np.fmax(-low, high) >= LARGEST_EXACT
    ends = zip(numbers, low.tolist(), high.tolist(), too_large, strict=True)
    return {name: (least, greatest) for name, least, greatest, large in ends if not large}


def _needs_no_reading(span: tuple[float, float], trained: Column) -> bool:
    if trained.kind == "numeric":
        return not trained.unit and not len(trained.far_outside(np.array(span)))
    return trained.kind == "categorical" and trained.categories is None
