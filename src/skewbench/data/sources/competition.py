"""A Kaggle competition's label file and the parts of its image archive."""

import logging
import shutil
from functools import partial
from pathlib import Path
from zipfile import BadZipFile

from skewbench.config.sources import Source
from skewbench.data.sources import kaggle_client, web
from skewbench.data.sources.albums import open_album
from skewbench.data.sources.archives import extract, verify
from skewbench.data.sources.cache import cache_folder, find, locked
from skewbench.errors import Unavailable

log = logging.getLogger(__name__)


def downloads(source: Source) -> Path:
    return cache_folder("downloads", source.competition, source.sha256)


def lacking(source: Source, names: list[str], folders: list[Path]) -> list[str]:
    """Name the files that would have to be downloaded."""
    return [name for name in names if not find([*folders, downloads(source)], name, ("", ".zip"))]


def check_download(source: Source, names: list[str], allow_large: bool) -> None:
    """Raise Unavailable if downloading these files is forbidden or bound to fail."""
    is_large = bool(set(names) & set(source.parts))
    if is_large and not allow_large:
        raise Unavailable(
            f"The download needs {source.disk_gb:g} GB of disk, so it starts only when the data "
            f"set is named in `datasets` or the preset is `paper`. {_by_hand(source)}"
        )
    if web.is_offline():
        raise Unavailable(f"SKEWBENCH_OFFLINE forbids the download: unset it. {_by_hand(source)}")
    if not kaggle_client.has_credentials():
        raise Unavailable(
            f"A competition needs a Kaggle account. {kaggle_client.SIGN_IN} {_by_hand(source)}"
        )
    if is_large:
        _check_space(source)


def obtain(source: Source, names: list[str], folders: list[Path]) -> dict[str, Path]:
    """Return the files, unwrapping and downloading into the cache where needed."""
    folder = downloads(source)
    found = {name: find([*folders, folder], name) for name in names}
    if all(found.values()):
        return {name: path for name, path in found.items() if path}
    if any(not found[name] for name in names if name in source.parts):
        _check_space(source)
        log.warning("%s needs %g GB of disk in %s", source.competition, source.disk_gb, folder)
    with locked(folder):
        paths = {n: find([*folders, folder], n) or _bring(source, n, folders) for n in names}
        if parts := [path for name, path in paths.items() if name in source.parts]:
            _check_parts(parts, folder, source)
    return paths


def _bring(source: Source, name: str, folders: list[Path]) -> Path:
    path = downloads(source) / Path(name).name
    if wrapped := find(folders, f"{name}.zip"):
        extract(wrapped, name, path, None, "Replace that copy.")
        return path
    expected = source.sha256 if name == source.member else None
    staging = path.with_name(f".{path.name}")
    download = partial(kaggle_client.download_competition_file, str(source.competition))
    try:
        staged = download(name, staging, _by_hand(source))
    except Unavailable as error:
        if web.status_of(error.__cause__) not in (403, 404):
            raise
        staged = download(f"{name}.zip", staging, _by_hand(source))  # as older competitions list it
    remedy = f"Run again to retry. {_by_hand(source)}"
    try:
        if staged.name == path.name:
            verify(staged, expected, name, remedy)
            staged.replace(path)
        else:
            extract(staged, name, path, expected, remedy)
    finally:
        shutil.rmtree(staging)
    return path


def _check_parts(parts: list[Path], folder: Path, source: Source) -> None:
    """If the parts do not join, drop only the suspects from the cache: the rest took hours."""
    try:
        with open_album(parts):
            return
    except BadZipFile as error:
        full = max(path.stat().st_size for path in parts)
        suspects = [path for path in parts[:-1] if path.stat().st_size < full] or parts[-1:]
        for path in suspects:
            if path.parent == folder:
                path.unlink()
        raise Unavailable(
            f"{', '.join(path.name for path in suspects)} is truncated or damaged. "
            f"Run again to retry. {_by_hand(source)}"
        ) from error


def _check_space(source: Source) -> None:
    folder = downloads(source)
    free = shutil.disk_usage(next(p for p in (folder, *folder.parents) if p.exists())).free
    needed = source.disk_gb * 1e9 - web.folder_bytes(folder)
    if free < needed:
        raise Unavailable(
            f"The download needs {needed / 1e9:.0f} GB of disk and the cache has {free / 1e9:.0f} "
            "GB free. Make room, or set SKEWBENCH_CACHE to a folder on a larger disk."
        )


def _by_hand(source: Source) -> str:
    place = f"{source.mirror_folder}/ in " if source.mirror_folder else ""
    return (
        f"Or put {source.member} and the archive's parts, or their images, in {place}the folder "
        "that SKEWBENCH_MIRROR names."
    )
