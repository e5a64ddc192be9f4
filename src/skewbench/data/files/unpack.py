"""Compressed files and archives. Their content tells their format, not their names."""

import errno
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
_START_BYTES = 1 << 16


def decompressed(stream: IO[bytes]) -> IO[bytes]:
    """Undo gzip, bzip2, xz or Zstandard; pass anything else through."""
    return xopen(stream, "rb", threads=0)


@contextmanager
def reporting_damage() -> Iterator[None]:
    try:
        yield
    except (SkewbenchError, MemoryError):
        raise
    except Exception as error:  # on a corrupt file the libraries raise errors of every type
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise
        detail = " ".join(str(error).split())[:120].rstrip(".")
        raise SkewbenchError(
            f"The file is damaged or cut short ({detail}). Save or download it again."
        ) from error


def is_archive(data: bytes) -> bool:
    return data.startswith(ZIP_SIGNATURES) or data[257:263] in (b"ustar\0", b"ustar ")


@contextmanager
def open_archive(stream: IO[bytes]) -> Iterator[Members]:
    """List a ZIP or tar archive. The names in it are never used as paths on this machine."""
    if not start(stream).startswith(ZIP_SIGNATURES):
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


def check_zip_size(file: IO[bytes]) -> None:
    """Hold a ZIP file that another library will unpack, such as a workbook, to the limits."""
    with zipfile.ZipFile(file) as archive:
        unpacked = sum(entry.file_size for entry in archive.infolist())
    limits.check_expansion(size(file), unpacked)
    limits.check_bytes(unpacked)


def copy_within_limits(stream: IO[bytes], copy: IO[bytes], packed_bytes: float) -> IO[bytes]:
    """Read and close a stream, stopping as soon as it expands too far. Returns the copy."""
    with stream:
        while block := stream.read(_BLOCK_BYTES):
            limits.check_expansion(packed_bytes, copy.tell() + len(block))
            if isinstance(copy, io.BytesIO):
                limits.check_bytes(copy.tell() + len(block))
            copy.write(block)
    copy.seek(0)
    return copy


def start(file: IO[bytes]) -> bytes:
    """Enough of a file to tell its format."""
    file.seek(0)
    data = file.read(_START_BYTES)
    file.seek(0)
    return data


def size(file: IO[bytes]) -> int:
    end = file.seek(0, io.SEEK_END)
    file.seek(0)
    return end
