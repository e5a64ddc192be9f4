"""Images by name, in a folder or in a ZIP file that is cut into parts."""

import io
import zipfile
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import accumulate
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

_SUFFIXES = {".jpeg", ".jpg", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp"}


class ImageFile(NamedTuple):
    size: int
    stamp: int  # changes with the content: a CRC in an archive, else the time of the last change
    read: Callable[[], bytes]


class JoinedFiles(io.RawIOBase):
    """Several files read as one, without a copy."""

    def __init__(self, streams: list[io.FileIO]) -> None:
        self._streams = streams
        self._starts = [0, *accumulate(stream.seek(0, io.SEEK_END) for stream in streams)]
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._starts[-1])[whence]
        if position < 0:
            raise OSError("cannot seek before the start")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        index = bisect_right(self._starts, self._position) - 1
        if index == len(self._streams):
            return 0
        self._streams[index].seek(self._position - self._starts[index])
        count = self._streams[index].readinto(buffer) or 0
        self._position += count
        return count


@contextmanager
def open_images(paths: list[Path]) -> Iterator[dict[str, ImageFile]]:
    """Yield the images by relative path. Raise BadZipFile if a part is short or missing."""
    if paths[0].is_dir():
        yield _in_folder(paths[0])
        return
    with ExitStack() as stack:
        joined = JoinedFiles([stack.enter_context(io.FileIO(path)) for path in paths])
        archive = stack.enter_context(zipfile.ZipFile(io.BufferedReader(joined)))
        # zipfile shifts all offsets by the bytes that are lacking, instead of complaining.
        if any(item.header_offset < 0 for item in archive.infolist()):
            raise zipfile.BadZipFile("the archive is shorter than its directory says")
        yield {
            item.filename: ImageFile(item.file_size, item.CRC, partial(archive.read, item))
            for item in archive.infolist()
            if _is_image(item.filename)
        }


def _in_folder(folder: Path) -> dict[str, ImageFile]:
    image_files = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if _is_image(name) and path.is_file():
            status = path.stat()
            image_files[name] = ImageFile(status.st_size, status.st_mtime_ns, path.read_bytes)
    return image_files


def _is_image(name: str) -> bool:
    path = PurePosixPath(name)
    return path.suffix.lower() in _SUFFIXES and not any(p.startswith(".") for p in path.parts)
