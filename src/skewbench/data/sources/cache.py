"""The per-user cache, the mirror that is searched before it, and checksums of their files.

The mirror may hold each file as it is, with .gz, .Z or .zip added, or inside the publisher's
archive under the name that it was downloaded with. A copy with the wrong checksum is an error.

    SMSSpamCollection, creditcard.csv, page-blocks.data, xaa.dat ... xai.dat
    zenodo/x1data.npz ... x27data.npz
    retinopathy/trainLabels.csv
    retinopathy/train/10_left.jpeg ...    any subset; or train.zip, or train.zip.001 ... 005
    field/source/...                      the field data, as published
    dinov2-small/                         optional: the backbone
"""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import IO

from skewbench.config.sources import Source
from skewbench.data.files import unpack
from skewbench.errors import SkewbenchError, Unavailable, needed
from skewbench.files import atomic, digest, sha256

COMPRESSED_SUFFIXES = (".gz", ".Z")


def cache_folder(kind: str, *key: object) -> Path:
    """Name the cache's folder for a key, without creating it."""
    root = Path(
        os.environ.get("SKEWBENCH_CACHE") or needed("platformdirs").user_cache_dir("skewbench")
    )
    return root.expanduser().absolute() / kind / digest(*key)[:16]


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Create a folder of the cache, and keep other jobs out of it."""
    lock = needed("filelock").FileLock(folder.with_suffix(".lock"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except OSError as error:
        raise Unavailable(
            f"Cannot write to the cache ({error}). Set SKEWBENCH_CACHE to a writable folder."
        ) from error
    try:
        yield
    finally:
        lock.release()


def mirror_folders(source: Source, mirror: Path | None) -> list[Path]:
    if mirror is None:
        return []
    mirror = mirror.absolute()
    return [mirror / source.mirror_folder, mirror] if source.mirror_folder else [mirror]


def find(folders: Iterable[Path], name: str, suffixes: Iterable[str] = ("",)) -> Path | None:
    """Return the first file that has the name, followed by one of the suffixes."""
    paths = (folder / (name + suffix) for folder in folders for suffix in suffixes)
    return next((path for path in paths if path.is_file()), None)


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
        with temporary.open("wb") as output:
            try:
                _copy_member(container, member, output)
            except SkewbenchError as error:
                raise Unavailable(f"{container.name}: {error}") from error
            except Exception as error:  # each decompressor has error types of its own
                if isinstance(error, OSError) and error.errno:  # such as a full disk
                    raise
                raise Unavailable(f"{container.name} is truncated or damaged. {remedy}") from error
        return verify(temporary, expected, destination.name, remedy)


def _copy_member(container: Path, member: str, output: IO[bytes]) -> None:
    """The container is the member compressed, or an archive that holds it, compressed or not."""
    name = PurePosixPath(member).name
    with ExitStack() as stack:
        stream: IO[bytes] = stack.enter_context(container.open("rb"))
        entry = container.name
        if entry not in (name + suffix for suffix in COMPRESSED_SUFFIXES):
            members = stack.enter_context(unpack.open_archive(stream))
            entry = _find_member(members, member)
            stream = stack.enter_context(members[entry]())
        if entry.endswith(f"{name}.gz"):
            stream = stack.enter_context(unpack.decompressed(stream))
        elif entry.endswith(f"{name}.Z"):
            stream = BytesIO(needed("unlzw3").unlzw(stream.read()))
        shutil.copyfileobj(stream, output)


def _find_member(members: unpack.Members, member: str) -> str:
    compressed = (member + suffix for suffix in COMPRESSED_SUFFIXES)
    matches = unpack.matching_members(members, member, *compressed)
    if len(matches) != 1:
        raise SkewbenchError(
            f"The archive holds {'more than one' if matches else 'no'} {member}. "
            f"Set `member` to one of: {', '.join((matches or list(members))[:10])}."
        )
    return matches[0]
