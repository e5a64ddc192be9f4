"""The per-user cache, and the mirror that is searched before it."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_dir

from skewbench.config.sources import Source
from skewbench.errors import Unavailable
from skewbench.files import digest


def cache_folder(kind: str, *key: object) -> Path:
    """Name the cache's folder for a key, without creating it."""
    root = Path(os.environ.get("SKEWBENCH_CACHE") or user_cache_dir("skewbench"))
    return root.expanduser().absolute() / kind / digest(*key)[:16]


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Create a folder of the cache, and keep other jobs out of it."""
    lock = FileLock(folder.with_suffix(".lock"))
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
