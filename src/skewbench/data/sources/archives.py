"""Take one file out of whatever it came in, and check it."""

import gzip
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase, BytesIO
from pathlib import Path, PurePosixPath
from typing import IO

from skewbench.errors import Unavailable
from skewbench.files import atomic, sha256

SUFFIXES = ("", ".gz", ".Z", ".zip")
DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, tarfile.TarError, ValueError)

Stream = IO[bytes] | BufferedIOBase


def verify(path: Path, expected: str | None, name: str, remedy: str) -> str:
    """Return the file's checksum, if it is the expected one."""
    actual = sha256(path)
    if expected and actual != expected.lower():
        raise Unavailable(
            f"The checksum of {name} is {actual[:12]}... instead of {expected[:12]}... {remedy}"
        )
    return actual


def extract(
    container: Path, member: str, destination: Path, expected: str | None, remedy: str
) -> str:
    """Unpack `member` and return its checksum. A damaged file never reaches `destination`."""
    if expected and destination.is_file() and sha256(destination) == expected.lower():
        return expected.lower()
    with atomic(destination) as temporary:
        try:
            with _open(container, member) as stream, temporary.open("wb") as output:
                shutil.copyfileobj(stream, output, 1 << 20)
        except Unavailable:
            raise
        except DAMAGE as error:
            raise Unavailable(f"{container.name} is truncated or damaged. {remedy}") from error
        return verify(temporary, expected, destination.name, remedy)


@contextmanager
def _open(container: Path, member: str) -> Iterator[Stream]:
    name = PurePosixPath(member).name
    if container.name in (f"{name}.gz", f"{name}.Z"):
        with container.open("rb") as stream:
            yield _decompressed(stream, container.name, name)
    elif zipfile.is_zipfile(container):
        with zipfile.ZipFile(container) as archive:
            entry = _entry(archive.namelist(), member, container)
            with archive.open(entry) as packed:
                yield _decompressed(packed, entry, name)
    else:
        with tarfile.open(container) as tar:
            entry = _entry([item.name for item in tar if item.isfile()], member, container)
            content = tar.extractfile(entry)
            assert content is not None
            yield _decompressed(content, entry, name)


def _entry(entries: list[str], member: str, container: Path) -> str:
    names = (member, f"{member}.gz", f"{member}.Z")
    matches = [entry for entry in entries if entry in names] or [
        entry for entry in entries if entry.endswith(tuple(f"/{name}" for name in names))
    ]
    if len(matches) != 1:
        raise Unavailable(
            f"{container.name} holds {'more than one' if matches else 'no'} {member}. "
            f"Set `member` to one of: {', '.join((matches or entries)[:10])}."
        )
    return matches[0]


def _decompressed(stream: IO[bytes], entry: str, name: str) -> Stream:
    if entry.endswith(f"{name}.gz"):
        return gzip.GzipFile(fileobj=stream)
    if entry.endswith(f"{name}.Z"):
        from unlzw3 import unlzw

        return BytesIO(unlzw(stream.read()))
    return stream
