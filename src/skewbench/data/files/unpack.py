"""Compressed files and archives. Their content tells their format, not their names."""

import io
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

from xopen import xopen

from skewbench.data.files import limits
from skewbench.errors import SkewbenchError

Members = dict[str, Callable[[], Any]]  # for each file in an archive, a function that opens it

ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
_BLOCK_BYTES = 1 << 22


def decompressed(stream: IO[bytes]) -> IO[bytes]:
    """Undo gzip, bzip2, xz or Zstandard; pass anything else through."""
    return xopen(stream, "rb", threads=0)


def is_archive(data: bytes) -> bool:
    return data.startswith(ZIP_SIGNATURES) or data[257:263] in (b"ustar\0", b"ustar ")


@contextmanager
def open_archive(stream: IO[bytes]) -> Iterator[Members]:
    """List a ZIP or tar archive. The names in it are never used as paths on this machine."""
    signature = stream.read(4)
    stream.seek(0)
    if signature not in ZIP_SIGNATURES:
        with tarfile.open(fileobj=stream) as tar:
            yield {item.name: partial(tar.extractfile, item) for item in tar if item.isfile()}
        return
    with zipfile.ZipFile(stream) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        if any(entry.flag_bits & 1 for entry in entries):
            raise SkewbenchError("The archive is protected by a password. Unpack it first.")
        yield {entry.filename: partial(archive.open, entry) for entry in entries}


def matching_members(members: Members, *names: str) -> list[str]:
    """The members that have one of the names as their path, or else as the end of it."""
    endings = tuple(f"/{name}" for name in names)
    exact = [member for member in members if member in names]
    return exact or [member for member in members if member.endswith(endings)]


def check_zip_size(data: bytes) -> None:
    """Hold a ZIP file that another library will unpack, such as a workbook, to the limits."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_expansion(len(data), sum(entry.file_size for entry in archive.infolist()))


def read_within_limits(stream: IO[bytes], packed_bytes: int) -> bytes:
    """Read and close a stream, stopping as soon as it expands too far."""
    unpacked = io.BytesIO()
    with stream:
        while block := stream.read(_BLOCK_BYTES):
            limits.check_expansion(packed_bytes, unpacked.tell() + len(block))
            unpacked.write(block)
    return unpacked.getvalue()
