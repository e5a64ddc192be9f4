"""Tell a file's format from its content, and read it."""

import codecs
import re
from io import BytesIO
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import Any

import chardet

from skewbench.config.tables import TableOptions
from skewbench.data.files import limits, unpack
from skewbench.data.files.arff import read_arff
from skewbench.data.files.delimited import read_delimited
from skewbench.data.files.raw import Expected, RawTable
from skewbench.data.files.typed import read_frame, read_npz, read_parquet
from skewbench.data.files.workbook import read_workbook
from skewbench.data.words import listing, require_name
from skewbench.errors import SkewbenchError

_XLS = b"\xd0\xcf\x11\xe0"
_TABLE_SUFFIX = re.compile(r"(?i)\.(csv|tsv|tab|dat|data|arff|xlsx?|parquet|npz)(\.[^/]*)?$")
_WEAK_GUESS = 0.02  # chardet's confidence; tables have little prose, so 0.03 is already usual
_RELATION = re.compile(r"(?:\s|%[^\r\n]*+)*+@(relation|attribute)\s", re.IGNORECASE)
_OTHER_FORMATS = {
    "JSON": re.compile(rb'\s*(\[\s*)?\{\s*"|\s*\[\s*\['),
    "HTML or XML": re.compile(rb"\s*<(\?xml|!doctype|html|table)", re.IGNORECASE),
    "a PDF": re.compile(rb"%PDF-"),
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
    packed_bytes = len(data)
    data = _decompress(data, packed_bytes)
    kind = _container_kind(data)
    if kind == "archive":
        with unpack.open_archive(BytesIO(data)) as members:
            tables = _likely_tables(members)
            stream = tables[_choose_member(tables, options.sheet)]()
            data = _decompress(unpack.read_within_limits(stream, packed_bytes), packed_bytes)
        if len(tables) > 1:  # `sheet` named the file, so it names no sheet in it
            options = options.model_copy(update={"sheet": None})
        kind = _container_kind(data)
    if kind == "archive":
        raise SkewbenchError("The archive holds another archive. Unpack it first.")
    if kind == "xlsx" or data.startswith(_XLS):
        return read_workbook(data, options, expected)
    if kind == "npz":
        return read_npz(data)
    return read_parquet(data) if data.startswith(b"PAR1\x15") else data


def _decompress(data: bytes, packed_bytes: int) -> bytes:
    return unpack.read_within_limits(unpack.decompressed(BytesIO(data)), packed_bytes)


def _container_kind(data: bytes) -> str | None:
    """Tell a plain archive from the formats that are ZIP files inside."""
    if not unpack.is_archive(data):
        return None
    if not data.startswith(unpack.ZIP_SIGNATURES):
        return "archive"
    unpack.check_zip_size(data)
    with unpack.open_archive(BytesIO(data)) as members:
        names = list(members)
    if "xl/workbook.xml" in names:
        return "xlsx"
    if "[Content_Types].xml" in names or "mimetype" in names:
        raise SkewbenchError("This kind of office document is not read. Save it as .xlsx or CSV.")
    return "npz" if names and all(name.endswith(".npy") for name in names) else "archive"


def _likely_tables(members: unpack.Members) -> unpack.Members:
    visible = [name for name in members if not PurePosixPath(name).name.startswith(".")]
    tables = list(filter(_TABLE_SUFFIX.search, visible))
    return {name: members[name] for name in tables or visible}


def _choose_member(members: unpack.Members, wanted: str | None) -> str:
    if not members:
        raise SkewbenchError("The archive is empty. Check the export.")
    if len(members) == 1:
        return next(iter(members))
    if wanted is None:
        raise SkewbenchError(f"The archive holds {listing(members)}. Choose one with --sheet.")
    matches = unpack.matching_members(members, wanted)
    return matches[0] if len(matches) == 1 else require_name(wanted, members, "file")


def _read_text(data: bytes, options: TableOptions, expected: Expected) -> RawTable:
    for name, pattern in _OTHER_FORMATS.items():
        if pattern.match(data):
            raise SkewbenchError(f"The file is {name}, not a table. Save the table as CSV.")
    text, encoding, confidence = _decode(data, options.encoding)
    table = read_arff(text) if _RELATION.match(text) else read_delimited(text, options, expected)
    if not (options.encoding or encoding.startswith("utf") or text.isascii()):
        table.encoding = encoding
        # Western code pages share most letters, so a weak choice among them seldom matters.
        is_western = text == data.decode("cp1252", errors="replace")
        table.encoding_is_weak = confidence < _WEAK_GUESS and not is_western
        table.notes.insert(
            0, f"Read the text as {encoding}, which is a guess. If it is wrong, give --encoding."
        )
    return table


def _decode(data: bytes, given: str | None) -> tuple[str, str, float]:
    """The text, the encoding that it had, and how sure that is."""
    # Among all eras' encodings are UTF-7 and HZ, for which chardet can mistake plain ASCII.
    era = chardet.EncodingEra.MODERN_WEB
    guess = None if given else chardet.detect(data, encoding_era=era, max_bytes=len(data) + 1)
    encoding = guess["encoding"] if guess else given
    try:
        if encoding is None:
            raise UnicodeError("it is binary")
        text = data.decode(encoding)
    except (LookupError, UnicodeError) as error:
        raise SkewbenchError(
            f"The file cannot be read as text ({error}). Save it as UTF-8 CSV, Excel or Parquet, "
            "or give its --encoding, such as cp1252."
        ) from None
    # Neither a byte-order mark nor DOS's end-of-file mark is content.
    text = text.removeprefix("\ufeff").rstrip("\x1a")
    return text, codecs.lookup(encoding).name, guess["confidence"] if guess else 1
