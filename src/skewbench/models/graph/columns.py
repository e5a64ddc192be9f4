"""From a graph's inputs to the encoded matrix: the twin of the reader and of encoding.py."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from skewbench.data.files.schema import Column, FeatureSchema, TimeColumn
from skewbench.data.words import listing, tidy
from skewbench.errors import NotApplicable
from skewbench.models.encoding import Encoding, OneHotEncoding, OrdinalEncoding
from skewbench.models.graph.builder import Declaration, Graph, Tensor
from skewbench.models.graph.spellings import category_codes

OUTPUTS = ("probabilities", "label")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_LARGEST = float(np.finfo(np.float32).max)


class Inputs:
    """Starts a graph, and gives it an input for each column that is asked for.

    `names` gives the schema's name for each of the encoder's columns, where the two differ.
    `amount` has the column by which the model decides, and the amount that a gap counts as.
    `history` names the features of a row's past, which the caller computes.
    """

    def __init__(
        self,
        schema: FeatureSchema,
        time: TimeColumn | None = None,
        names: Mapping[Any, str] | None = None,
        amount: tuple[Any, float] | None = None,
        history: Collection[str] = (),
    ) -> None:
        self._schema = schema
        self._time = time
        self._parts = time.parts if time else {}
        self._names = names or {name: name for name in schema.columns}
        self._missing = sorted({tidy(word).lower() for word in schema.missing})
        self._amount = amount
        self._computed = {*self._parts, *history}
        others = [*([time.name] if time else []), *([amount[0]] if amount else []), *history]
        self._order = list(map(_input_name, dict.fromkeys([*self._names, *others])))
        self._types: dict[str, type] = {}
        self.graph = Graph(self._order)

    @property
    def declarations(self) -> dict[str, Declaration]:
        """Of the inputs in use, in the table's order."""
        used = (name for name in self._order if name in self._types)
        return {name: (self._types[name], ["rows", 1]) for name in used}

    def numbers(self, names: Sequence[Any]) -> Tensor:
        """Infinity is a gap, as are the table's own numbers that were declared missing."""
        values = self.graph.side_by_side([self._input(name, float) for name in names])
        is_gap = values.apply("IsInf")
        for word in self._missing:
            if re.fullmatch(r"[-+]?\d+([.,]\d+)?", word):
                declared = [
                    np.nan if name in self._computed else float(word.replace(",", "."))
                    for name in names
                ]
                is_gap = is_gap.apply("Or", values.apply("Equal", declared))
        return is_gap.where(np.nan, values)

    def amounts(self) -> Tensor:
        assert self._amount is not None
        name, usual = self._amount
        return self.numbers([name]).filled(usual).apply("Max", np.zeros(1))

    def date_fields(self, name: Any) -> list[Tensor]:
        """Days since 1970, the month, the day of the week and the hour."""
        microseconds = (self._input(name, float) * 1e6).apply("Round")
        days = microseconds // 86_400e6
        return [microseconds / 86_400e6, _month(days), (days + 3) % 7, microseconds // 3_600e6 % 24]

    def codes(self, encoding: OrdinalEncoding) -> Tensor:
        cells = self.graph.side_by_side([self._input(name, object) for name in encoding.coded])
        columns = []
        levels = []
        for name, own in zip(encoding.coded, encoding.levels, strict=True):
            if name in self._parts:
                columns.append(Column(kind="categorical"))
                levels.append([level and level.casefold() for level in own])
            else:
                columns.append(self._schema.columns[self._names[name]])
                levels.append(own)
        return category_codes(cells, columns, levels, self._missing)

    def _input(self, name: Any, dtype: type) -> Tensor:
        if self._time and name in self._parts:
            *_, weekday, hour = self.date_fields(self._time.name)
            if self._parts[name] == "hour":
                return hour
            return weekday.filled(-1).cast(np.int64).take_from([*_WEEKDAYS, ""])
        self._types[_input_name(name)] = dtype
        return Tensor(self.graph, _input_name(name))


def encode(encoding: Encoding, inputs: Inputs) -> Tensor:
    """The matrix that `encoding` gives, as doubles."""
    ordinal = encoding.native if isinstance(encoding, OneHotEncoding) else encoding
    if ordinal.texts:
        names = listing(str(text.name) for text in ordinal.texts)
        raise NotApplicable(
            f"ONNX cannot read the free text in {names} as this model does. "
            "Fit it again without that text (--drop), or score it from Python."
        )
    parts = [inputs.numbers(ordinal.numeric)] if ordinal.numeric else []
    parts += [field for name in ordinal.dates for field in inputs.date_fields(name)]
    numbers = inputs.graph.side_by_side(parts) if parts else None
    codes = inputs.codes(ordinal) if ordinal.coded else None
    if isinstance(encoding, OneHotEncoding):
        return inputs.graph.side_by_side(_one_hot(encoding, numbers, codes))
    return inputs.graph.side_by_side(_ordinal(encoding, numbers, codes))


def _ordinal(
    encoding: OrdinalEncoding, numbers: Tensor | None, codes: Tensor | None
) -> list[Tensor]:
    parts = []
    if numbers:
        if encoding.origins:
            origins = dict(encoding.origins)
            width = len(encoding.sources) - len(encoding.coded)
            numbers -= [origins.get(place, 0) for place in range(width)]
        numbers = numbers.apply("Clip", -_LARGEST, _LARGEST)
        parts.append(numbers.cast(encoding.precision).cast(float))
    if codes:
        places = np.arange(max(map(len, encoding.levels)))
        parts.append(codes.take_from(np.r_[places, np.nan, np.nan]))  # UNSEEN and GAP count back
    return parts


def _one_hot(
    encoding: OneHotEncoding, numbers: Tensor | None, codes: Tensor | None
) -> list[Tensor]:
    parts = []
    if numbers:
        scaled = numbers.filled(encoding.fills)
        for centre, spread, factor, shift in encoding.steps:
            scaled = (scaled - centre) / spread * factor + shift
        parts.append(scaled)
        if len(encoding.gappy):
            parts.append(numbers.columns(encoding.gappy).apply("IsNaN").cast(float))
    if codes:
        sizes = np.array(list(map(len, encoding.hot)))
        places = codes.apply("Mod", sizes).apply("Add", sizes.cumsum() - sizes)
        chosen = places.take_from(np.concatenate(encoding.hot).astype(np.int64))
        widths = [hot.max() + 1 for hot in encoding.hot]
        each = chosen.columns(np.arange(len(widths)).repeat(widths))
        parts.append(each.apply("Equal", np.concatenate(list(map(np.arange, widths)))).cast(float))
    return parts


def _month(days: Tensor) -> Tensor:
    """Counted in years that start in March, of which 400 have 146,097 days."""
    in_century = ((days + 719_468) * 4 + 3) % 146_097 // 4
    in_year = (in_century * 4 + 3) % 1461 // 4
    return ((in_year * 5 + 2) // 153 + 2) % 12 + 1


def _input_name(column: Any) -> str:
    """A graph cannot have an input and an output of one name."""
    return f"{column} (input)" if column in OUTPUTS else str(column)
