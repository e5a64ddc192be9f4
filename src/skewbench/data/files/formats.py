"""Tell a file's format from its content, and read it."""

import re
from os import PathLike
from pathlib import Path
from typing import Any

from skewbench.config.tables import TableOptions
from skewbench.data.files import limits, unpack
from skewbench.data.files.arff import read_arff
from skewbench.data.files.decoding import decoded
from skewbench.data.files.delimited import read_delimited
from skewbench.data.files.raw import Expected, RawTable
from skewbench.data.files.typed import read_frame, read_npz, read_parquet
from skewbench.errors import SkewbenchError

_XLS = b"\xd0\xcf\x11\xe0"
_FOREIGN_WORD = re.compile(r"\w{0,15}[^\x00-\x7f]\w{0,15}")
_RELATION = re.compile(r"(?:\s|%[^\r\n]*+)*+@(relation|attribute)\s", re.IGNORECASE)
_OTHER_FORMATS = {
    "JSON": re.compile(rb'\s*(\[\s*)?\{\s*"|\s*\[\s*\['),
    "HTML or XML": re.compile(rb"\s*<(\?xml|!doctype|html|table)", re.IGNORECASE),
    "a PDF": re.compile(rb"%PDF-"),
    "a tar archive": re.compile(rb".{257}ustar[\0 ]", re.DOTALL),
    "a Git LFS pointer": re.compile(rb"version https://git-lfs"),
}


def read_raw(source: Any, options: TableOptions, expected: Expected) -> RawTable:
    """`source` is a path, or a table in memory."""
    if not isinstance(source, str | PathLike):
        return read_frame(source)
    path = Path(source)
    try:
        with path.open("rb") as stream:
            limits.check_bytes(path.stat().st_size)
            data = stream.read() if path.is_file() else stream.read(limits.MAX_BYTES + 1)
    except OSError as error:
        raise SkewbenchError(f"Cannot read {str(path)!r}: {error.strerror}.") from None
    limits.check_bytes(len(data))
    try:
        found = _open_binary(data, options, expected)
    except (SkewbenchError, MemoryError):
        raise
    except Exception as error:  # on a corrupt file the libraries raise errors of every type
        detail = " ".join(str(error).split())[:120].rstrip(".")
        raise SkewbenchError(
            f"The file is damaged or cut short ({detail}). Save or download it again."
        ) from error
    return found if isinstance(found, RawTable) else _read_text(found, options, expected)


def _open_binary(data: bytes, options: TableOptions, expected: Expected) -> RawTable | bytes:
    """The table of a binary format, or else the unpacked text."""
    packed = len(data)
    data = unpack.decompress(data)
    if _zip_kind(data) == "archive":
        names = unpack.table_names(unpack.zip_names(data))
        data = unpack.decompress(unpack.extract(data, unpack.choose_member(names, options.sheet)))
        limits.check_expansion(packed, len(data))
        if len(names) > 1:
            options = options.model_copy(update={"sheet": None})
    kind = _zip_kind(data)
    if kind == "archive":
        raise SkewbenchError("The archive holds another archive. Unpack it first.")
    if kind == "xlsx" or data.startswith(_XLS):
        from skewbench.data.files.workbook import read_workbook  # openpyxl is slow to import

        return read_workbook(data, options, expected)
    if kind == "npz":
        return read_npz(data)
    return read_parquet(data) if data.startswith(b"PAR1\x15") else data


def _zip_kind(data: bytes) -> str | None:
    if not data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return None
    names = unpack.zip_names(data)
    if "xl/workbook.xml" in names:
        return "xlsx"
    if "[Content_Types].xml" in names or "mimetype" in names:
        raise SkewbenchError("This kind of office document is not read. Save it as .xlsx or CSV.")
    return "npz" if names and all(name.endswith(".npy") for name in names) else "archive"


def _read_text(data: bytes, options: TableOptions, expected: Expected) -> RawTable:
    for name, pattern in _OTHER_FORMATS.items():
        if pattern.match(data):
            raise SkewbenchError(f"The file is {name}, not a table. Save the table as CSV.")
    text, encoding = decoded(data, options.encoding, expected.encoding)
    table = read_arff(text) if _RELATION.match(text) else read_delimited(text, options, expected)
    if not encoding.startswith("utf") and (word := _FOREIGN_WORD.search(text)):
        table.encoding = encoding
        if not options.encoding:
            table.notes.insert(
                0, f"Read the text as {encoding}. If {word[0]!r} is wrong, give --encoding."
            )
    return table
