"""Formats whose columns have types: Parquet and NPZ."""

import io

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from skewbench.data.files import limits
from skewbench.data.files.raw import STRING, RawTable
from skewbench.data.words import listing
from skewbench.errors import SkewbenchError

_LABEL_ARRAYS = ("y", "label", "labels", "target", "class")
_NAME_ARRAYS = ("feature_names", "columns")


def read_parquet(data: bytes) -> RawTable:
    file = pq.ParquetFile(pa.BufferReader(data))
    about = file.metadata
    limits.check_shape(about.num_rows, about.num_columns)
    limits.check_bytes(sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)))
    source = file.read(use_threads=False)
    table = _table(source.num_rows)
    for name, column in zip(source.column_names, source.columns, strict=True):
        if pa.types.is_nested(column.type) or isinstance(column.type, pa.BaseExtensionType):
            table.notes.append(f"Skipped the column {name!r}, whose type is {column.type}.")
        else:
            _add(table, "" if name == "__index_level_0__" else name, column.combine_chunks())
    return table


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
    table = _table(rows)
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
        for column, values in columns.items():
            _add(table, column, pa.array(values.astype(values.dtype.newbyteorder("="))))
    vectors = [name for name in table.columns if name in arrays]
    labels = [name for name in table.columns if name.lower() in _LABEL_ARRAYS]
    table.target = labels[0] if labels else vectors[0] if len(vectors) == 1 else None
    return table


def _table(rows: int) -> RawTable:
    if not rows:
        raise SkewbenchError("The file has column names but no rows. Check the export.")
    return RawTable({}, np.arange(1, rows + 1))


def _add(table: RawTable, name: str, values: pa.Array) -> str:
    kind = values.type
    if pa.types.is_boolean(kind):
        values = pc.if_else(values, "True", "False")
    elif pa.types.is_duration(kind):
        values = pa.array(values.to_pandas().dt.total_seconds())
    is_number = any(
        test(values.type)
        for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    )
    text = values.cast(STRING) if is_number else pc.utf8_trim_whitespace(values.cast(STRING))
    added = table.add(name, text, np.ones(len(values), bool) if is_number else None)
    if pa.types.is_dictionary(kind) and not pa.types.is_string(kind.value_type):
        table.categorical.add(added)
    return added
