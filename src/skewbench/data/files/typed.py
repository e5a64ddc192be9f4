"""Tables whose columns have types: data frames, dicts, Parquet and NPZ."""

import io
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from numbers import Real
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy import sparse

from skewbench.data.files import limits
from skewbench.data.files.distinct import all_match
from skewbench.data.files.raw import STRING, Parts, RawTable
from skewbench.data.files.unpack import reporting_damage
from skewbench.data.words import listing
from skewbench.errors import SkewbenchError

_LABEL_ARRAYS = ("y", "label", "labels", "target", "class")
_TEXT = (pa.string(), STRING, pa.string_view(), pa.null())
_BYTES = (pa.string(), STRING, pa.binary(), pa.large_binary())
_ARROW = (pa.Array, pa.ChunkedArray)
_NUMBER_BYTES = 8
_NAME_ARRAYS = ("feature_names", "columns")


def as_frame(X: Any) -> pd.DataFrame:
    """Any table in memory, with each value and type as it was. An array is not copied."""
    if isinstance(X, pd.DataFrame):
        return X
    if (columns := _named_columns(X)) is not None:
        return _frame(column for _, column in columns).set_axis([n for n, _ in columns], axis=1)
    from sklearn.utils import check_array

    # Left to itself, NumPy makes rows of numbers and words into strings.
    rows = np.array(X, dtype=object) if isinstance(X, list | tuple) else X
    rows = check_array(rows, dtype=None, ensure_all_finite=False)
    if rows.dtype.kind in "SU":
        return _frame(map(_whole_numbers_or_text, rows.astype(str).T))
    if rows.dtype.kind == "O":
        return _frame(rows.T)
    return pd.DataFrame(rows.view(np.uint8) if rows.dtype == bool else rows, copy=False)


def read_frame(frame: Any) -> RawTable:
    """A pandas, Polars or Arrow table, a dict of columns, one row as a dict, or a list of those."""
    if (columns := _named_columns(frame)) is None:
        raise SkewbenchError(
            f"A {type(frame).__name__} has no column names. Pass a DataFrame, a dict or a path."
        )
    return _table((str(name), column) for name, column in columns)


def _named_columns(X: Any) -> list[tuple[Any, Any]] | None:
    if isinstance(X, list) and all(isinstance(row, Mapping) for row in X):
        X = pd.DataFrame(X, dtype=object)
    if isinstance(X, pd.DataFrame):
        return list(X.items())
    if isinstance(X, np.ndarray) and X.dtype.names:
        return [(name, X[name]) for name in X.dtype.names]
    if isinstance(X, Mapping | pd.Series) and not sparse.issparse(X):  # one format is a dict
        is_row = not any(map(pd.api.types.is_list_like, dict(X).values()))
        return [(name, [value] if is_row else value) for name, value in X.items()]
    table = _as_arrow(X)
    return None if table is None else list(zip(table.column_names, table.columns, strict=True))


def _whole_numbers_or_text(column: np.ndarray) -> np.ndarray:
    """An array has one type for all columns, so that digits as text declare nothing."""
    are_numbers = all_match(pa.array(column), r"0|-?[1-9]\d{0,14}")
    return column.astype(np.int64) if are_numbers else column


def read_parquet(source: IO[bytes], part_bytes: int | None) -> Parts:
    described = pq.ParquetFile(source)
    about = described.metadata
    schema = described.schema_arrow
    size = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
    rows = max(about.num_rows, 1)
    if part_bytes:
        row_bytes = max(size // rows, _NUMBER_BYTES * about.num_columns, 1)
        rows = min(rows, 1 + part_bytes // row_bytes)
    share = rows / max(about.num_rows, 1)
    limits.check_shape(rows, about.num_columns)
    limits.check_bytes(int(share * size))
    # A long value that every row repeats is stored once, so its size shows only in its dictionary.
    first = [about.row_group(0).column(i) for i in range(about.num_columns * bool(about.num_rows))]
    coded = [column.path_in_schema for column in first if column.has_dictionary_page]
    flat = [field.name for field in schema if not pa.types.is_nested(field.type)]
    file = pq.ParquetFile(source, read_dictionary=coded, buffer_size=1 << 16, pre_buffer=False)

    def table(stored: pa.Table, count: int) -> RawTable:
        limits.check_bytes(int(share * size) + _repeated_bytes(stored))
        read = iter(stored.columns)
        return _table(
            (
                "" if name == "__index_level_0__" else name,
                next(read).cast(kind) if name in flat else pa.nulls(count, kind),
            )
            for name, kind in zip(schema.names, schema.types, strict=True)
        )

    def tables() -> Iterator[RawTable]:
        held = []  # a batch ends with its row group, which may be small
        with reporting_damage():
            for batch in file.iter_batches(rows, columns=flat, use_threads=False):
                held.append(batch)
                if (count := sum(map(len, held))) >= rows / 2:
                    yield table(pa.Table.from_batches(held), count)
                    held.clear()
            if held:
                yield table(pa.Table.from_batches(held), sum(map(len, held)))

    def cut() -> Iterator[tuple[dict[str, pa.Array], np.ndarray]]:
        done = 0
        for part in tables():
            yield part.columns, done + part.lines
            done += len(part.lines)

    if rows < about.num_rows:
        parts = Parts(next(tables()), about.num_rows, cut)
    else:
        parts = Parts.whole(table(file.read(flat, use_threads=False), about.num_rows))
    saved = (schema.pandas_metadata or {}).get("columns", [])  # Parquet lacks this type
    parts.outline.categorical |= {c["name"] for c in saved if c["pandas_type"] == "categorical"}
    return parts


def _repeated_bytes(table: pa.Table) -> int:
    chunks = (chunk for column in table.columns for chunk in column.chunks)
    return sum(
        pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
        for chunk in chunks
        if pa.types.is_dictionary(chunk.type) and chunk.dictionary.type in _BYTES
    )


def read_npz(data: bytes) -> RawTable:
    """Each vector is a column, and each matrix a set of columns."""
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as archive:
            arrays = dict(archive)
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        raise SkewbenchError(
            "The file holds Python objects, which could run code when read. "
            "Save arrays of numbers or strings."
        ) from None
    names = [str(name) for key in _NAME_ARRAYS if key in arrays for name in arrays.pop(key).flat]
    arrays = {k: v for k, v in arrays.items() if v.ndim and k != "target_names"}
    if len({len(v) for v in arrays.values()}) != 1 or any(v.ndim > 2 for v in arrays.values()):
        shapes = listing(f"{name} {array.shape}" for name, array in arrays.items())
        raise SkewbenchError(
            f"The arrays {shapes} do not make one table. Save a dense matrix X and its labels y."
        )
    rows = len(next(iter(arrays.values())))
    limits.check_shape(rows, sum(array[:1].size for array in arrays.values()))
    found = []
    matrices = [name for name, array in arrays.items() if array[:1].size > 1]
    for name, array in arrays.items():
        if array.dtype.names:
            columns = {field: array[field] for field in array.dtype.names}
        elif name in matrices:
            prefix = "x" if len(matrices) == 1 else f"{name}_"
            default = [f"{prefix}{index}" for index in range(array.shape[1])]
            fits = len(matrices) == 1 and len(set(names)) == len(default)
            columns = dict(zip(names if fits else default, array.T, strict=True))
        else:
            columns = {name: array.ravel()}
        found += [
            (n, v.astype(str if v.dtype.kind == "S" else v.dtype.newbyteorder("=")))
            for n, v in columns.items()
        ]
    table = _table(found)
    vectors = [name for name in table.columns if name in arrays]
    labels = [name for name in table.columns if name.lower() in _LABEL_ARRAYS]
    table.target = labels[0] if labels else vectors[0] if len(vectors) == 1 else None
    return table


def _as_arrow(frame: Any) -> pa.Table | None:
    if (polars := sys.modules.get("polars")) and isinstance(
        frame, polars.DataFrame | polars.LazyFrame
    ):
        frame = frame.lazy().collect()
        for column in frame.get_columns():
            if str(column.dtype).endswith("Int128"):  # Arrow has no such type
                narrow = column.cast(polars.Int64, strict=False)
                fits = narrow.null_count() == column.null_count()
                frame = frame.with_columns(narrow if fits else column.cast(polars.String))
    return pa.table(frame) if hasattr(frame, "__arrow_c_stream__") else None


def _frame(columns: Iterable[Any]) -> pd.DataFrame:
    """Mixed columns stay objects, as do whole numbers that a gap would make into rounded floats."""
    series = {}
    for place, column in enumerate(columns):
        values, stored = _array(column)
        if stored is not None:
            series[place] = pd.Series(list(column), dtype=object)
            continue
        is_long = pa.types.is_integer(values.type) and (pc.max(pc.abs(values)).as_py() or 0) > 2**53
        series[place] = values.to_pandas(integer_object_nulls=is_long, date_as_object=False)
    return pd.DataFrame(series, copy=False)


def _array(values: Any) -> tuple[pa.Array, np.ndarray | None]:
    """A column, and if it mixes types, as a file's column may, which of its cells are numbers."""
    try:
        array = values if isinstance(values, _ARROW) else pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        cells = pd.Series(list(values), dtype=object)
        stored = np.array([isinstance(cell, Real) and abs(float(cell)) < 2**63 for cell in cells])
        if any(map(pd.api.types.is_list_like, cells)):
            return pa.nulls(len(cells), pa.list_(pa.null())), stored
        return pa.array(cells.map(str, na_action="ignore"), STRING, from_pandas=True), stored
    if getattr(array.type, "tz", None) and not isinstance(values, _ARROW):
        # Once FLAML or Spark is imported, Arrow takes a datetime's local clock for UTC.
        array = pa.array(pd.to_datetime(values, utc=True)).cast(array.type)
    if isinstance(getattr(array.type, "value_type", array.type), pa.BaseExtensionType):
        # Such as the intervals of pandas.cut, periods and UUIDs, which read well as text.
        texts = pd.Series(values if hasattr(values, "iloc") else array.to_pylist(), dtype=object)
        array = pa.array(texts.map(str, na_action="ignore"), STRING, from_pandas=True)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array, None


def _table(columns: Iterable[tuple[str, Any]]) -> RawTable:
    table = RawTable({}, np.empty(0), typed=True)
    sizes = set()
    for name, column in columns:
        values, stored = _array(column)
        sizes.add(len(values))
        is_coded = pa.types.is_dictionary(values.type)
        if (plain := _plain(values.dictionary if is_coded else values)) is None:
            table.notes.append(f"Skipped the column {name!r}, whose type is {values.type}.")
        elif is_coded:
            table.categorical.add(table.add(name, plain.take(values.indices)))
        else:
            table.add(name, plain, stored)
    if len(sizes) != 1 or 0 in sizes:
        raise SkewbenchError(
            "The table has no rows, or columns of unequal length. Check the export."
        )
    table.lines = np.arange(1, sizes.pop() + 1)
    return table


def _plain(values: pa.Array) -> pa.Array | None:
    """As numbers, moments or text; None for any other type."""
    kind, types = values.type, pa.types
    if types.is_integer(kind):
        return values
    if types.is_decimal(kind) and kind.scale == 0:  # as databases keep long codes
        with suppress(pa.ArrowInvalid):
            return values.cast(pa.int64())
        return values.cast(STRING)
    if types.is_floating(kind) or types.is_decimal(kind):
        return values if kind == pa.float64() else values.cast(pa.float64(), safe=False)
    if types.is_timestamp(kind) or types.is_date(kind):
        return values.cast(pa.timestamp("us", getattr(kind, "tz", None)), safe=False)
    if types.is_duration(kind):
        return pa.array(values.to_pandas().dt.total_seconds())
    if types.is_boolean(kind):
        return pc.if_else(values, "True", "False").cast(STRING)
    if kind in _TEXT or types.is_time(kind):
        return values if kind == STRING else values.cast(STRING)
    if kind in _BYTES:
        with suppress(pa.ArrowInvalid):  # older programs store text so
            return values.cast(STRING)
    return None
