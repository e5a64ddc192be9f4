"""Compressed files and archives, opened within the limits."""

import io
import zipfile
from pathlib import PurePosixPath
from typing import Any

from xopen import xopen

from skewbench.data.files import limits
from skewbench.data.words import listing, require_name
from skewbench.errors import SkewbenchError

_TABLES = {".csv", ".tsv", ".tab", ".dat", ".data", ".arff", ".xlsx", ".xls", ".parquet", ".npz"}


def decompress(data: bytes) -> bytes:
    """Undo gzip, bzip2, xz or Zstandard; return anything else as it is."""
    with xopen(io.BytesIO(data), "rb", threads=0) as stream:
        return _read(stream, len(data))


def zip_names(data: bytes) -> list[str]:
    """The files in a zip archive, once it is known that they can be unpacked."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    if any(entry.flag_bits & 1 for entry in entries):
        raise SkewbenchError("The archive is protected by a password. Unpack it first.")
    limits.check_expansion(len(data), sum(entry.file_size for entry in entries))
    return [entry.filename for entry in entries]


def table_names(names: list[str]) -> list[str]:
    """The files of an archive that may be the table."""
    visible = [name for name in names if not PurePosixPath(name).name.startswith(".")]
    tables = [n for n in visible if _TABLES.intersection(PurePosixPath(n.lower()).suffixes)]
    return tables or visible


def choose_member(names: list[str], wanted: str | None) -> str:
    if not names:
        raise SkewbenchError("The archive is empty. Check the export.")
    if len(names) == 1:
        return names[0]
    if wanted is None:
        raise SkewbenchError(f"The archive holds {listing(names)}. Choose one with --sheet.")
    by_base_name = [name for name in names if PurePosixPath(name).name == wanted]
    return by_base_name[0] if len(by_base_name) == 1 else require_name(wanted, names, "file")


def extract(data: bytes, name: str) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive, archive.open(name) as stream:
        return _read(stream, len(data))


def _read(stream: Any, packed: int) -> bytes:
    unpacked = io.BytesIO()
    while block := stream.read(1 << 22):
        limits.check_expansion(packed, unpacked.tell() + len(block))
        unpacked.write(block)
    return unpacked.getvalue()
