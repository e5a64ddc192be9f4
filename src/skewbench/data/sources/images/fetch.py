"""The files of an image data set: its images, their labels and the backbone.

Images and labels are local, or are those of a Kaggle competition, whose archive comes in parts.
"""

import logging
import shutil
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

from skewbench.config.sources import Source
from skewbench.data.sources import kaggle_client, web
from skewbench.data.sources.cache import cache_folder, extract, find, locked, mirror_folders, verify
from skewbench.data.sources.images.backbone import (
    backbone_checksums,
    fetch_backbone,
    find_backbone,
)
from skewbench.data.sources.images.collection import open_images
from skewbench.errors import Unavailable
from skewbench.files import digest, sha256

log = logging.getLogger(__name__)


class _Plan(NamedTuple):
    images: Path | None
    labels: Path | None
    wanted: list[str]  # the competition's files that are needed where those two are None
    folders: list[Path]


def check_images(source: Source, mirror: Path | None, allow_large: bool) -> None:
    """Raise Unavailable if the files are not on this machine and may not be downloaded."""
    _plan(source, mirror, allow_large)
    find_backbone(source.backbone, mirror)


def fetch_images(source: Source, mirror: Path | None, allow_large: bool) -> dict[str, Any]:
    plan = _plan(source, mirror, allow_large)
    name, backbone = fetch_backbone(source.backbone, mirror)
    files = _obtain_files(source, plan.wanted, plan.folders)
    labels = plan.labels or files[str(source.member)]
    images = [plan.images] if plan.images else [files[part] for part in source.parts]
    return {
        "images": [str(path.absolute()) for path in images],
        "labels": str(labels.absolute()),
        "backbone": {"name": name, "folder": str(backbone)},
        "checksums": {
            labels.name: sha256(labels),
            "image names and sizes": _listing_checksum(images),
            **{f"backbone/{file}": value for file, value in backbone_checksums(backbone).items()},
        },
    }


def _plan(source: Source, mirror: Path | None, allow_large: bool) -> _Plan:
    for key, path in (("images", source.images), ("labels", source.labels)):
        if path and not path.exists():
            raise Unavailable(f"{path} does not exist. Correct `{key}`.")
    if not source.competition:
        return _Plan(source.images, source.labels, [], [])
    folders = mirror_folders(source, mirror)
    if source.images:
        folders = [source.images, source.images.parent, *folders]
    images = _unsplit_images(source, folders)
    labels = source.labels or find(folders, str(source.member))
    wanted = ([] if labels else [str(source.member)]) + ([] if images else source.parts)
    places = [*folders, _downloads(source)]
    if lacking := [name for name in wanted if not find(places, name, ("", ".zip"))]:
        _check_download(source, lacking, allow_large)
    return _Plan(images, labels, wanted, folders)


def _unsplit_images(source: Source, folders: list[Path]) -> Path | None:
    """Find the images of `train.zip.001`, ... as `train/`, as `train.zip` or lying loose."""
    stem = source.parts[0].partition(".")[0]
    places = [source.images] if source.images else folders
    for path in (place / name for place in places for name in (stem, f"{stem}.zip")):
        if path.exists():
            return path
    if source.images:
        return None if find(places, source.parts[0], ("", ".zip")) else source.images
    if source.mirror_folder and folders and any(folders[0].glob("*.jp*g")):
        return folders[0]
    return None


def _listing_checksum(images: list[Path]) -> str:
    try:
        with open_images(images) as image_files:
            listing = sorted((Path(name).name, file.size) for name, file in image_files.items())
    except BadZipFile as error:
        raise Unavailable(
            f"{images[0].name} is not a whole ZIP file, or one of its parts is truncated. "
            "Replace that copy."
        ) from error
    if not listing:
        raise Unavailable(f"{images[0].name} holds no images. Set `images` to their folder.")
    return digest(listing)


def _downloads(source: Source) -> Path:
    return cache_folder("downloads", source.competition, source.sha256)


def _check_download(source: Source, names: list[str], allow_large: bool) -> None:
    """Raise Unavailable if downloading these files is forbidden or bound to fail."""
    is_large = bool(set(names) & set(source.parts))
    if is_large and not allow_large:
        raise Unavailable(
            f"The download needs {source.disk_gb:g} GB of disk, so it starts only when the data "
            f"set is named in `datasets` or the preset is `paper`. {_mirror_hint(source)}"
        )
    web.check_online(_mirror_hint(source))
    if not kaggle_client.has_credentials():
        raise Unavailable(
            f"A competition needs a Kaggle account. {kaggle_client.SIGN_IN} {_mirror_hint(source)}"
        )
    if is_large:
        _check_space(source)


def _obtain_files(source: Source, names: list[str], folders: list[Path]) -> dict[str, Path]:
    """Return the files, unwrapping and downloading into the cache where needed."""
    folder = _downloads(source)
    found = {name: find([*folders, folder], name) for name in names}
    if all(found.values()):
        return {name: path for name, path in found.items() if path}
    if any(not found[name] for name in names if name in source.parts):
        _check_space(source)
        log.warning("%s needs %g GB of disk in %s", source.competition, source.disk_gb, folder)
    with locked(folder):
        paths = {n: find([*folders, folder], n) or _obtain_file(source, n, folders) for n in names}
        if parts := [path for name, path in paths.items() if name in source.parts]:
            _check_parts(parts, folder, source)
    return paths


def _obtain_file(source: Source, name: str, folders: list[Path]) -> Path:
    path = _downloads(source) / Path(name).name
    if wrapped := find(folders, f"{name}.zip"):
        extract(wrapped, name, path, None, "Replace that copy.")
        return path
    expected = source.sha256 if name == source.member else None
    staging = path.with_name(f".{path.name}")
    download = partial(kaggle_client.download_competition_file, str(source.competition))
    try:
        staged = download(name, staging, _mirror_hint(source))
    except Unavailable as error:
        if web.http_status(error.__cause__) not in (403, 404):
            raise
        staged = download(
            f"{name}.zip", staging, _mirror_hint(source)
        )  # as older competitions list it
    remedy = f"Run again to retry. {_mirror_hint(source)}"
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
        with open_images(parts):
            return
    except BadZipFile as error:
        full = max(path.stat().st_size for path in parts)
        suspects = [path for path in parts[:-1] if path.stat().st_size < full] or parts[-1:]
        for path in suspects:
            if path.parent == folder:
                path.unlink()
        raise Unavailable(
            f"{', '.join(path.name for path in suspects)} is truncated or damaged. "
            f"Run again to retry. {_mirror_hint(source)}"
        ) from error


def _check_space(source: Source) -> None:
    folder = _downloads(source)
    free = shutil.disk_usage(next(p for p in (folder, *folder.parents) if p.exists())).free
    needed = source.disk_gb * 1e9 - web.folder_bytes(folder)
    if free < needed:
        raise Unavailable(
            f"The download needs {needed / 1e9:.0f} GB of disk and the cache has {free / 1e9:.0f} "
            "GB free. Make room, or set SKEWBENCH_CACHE to a folder on a larger disk."
        )


def _mirror_hint(source: Source) -> str:
    place = f"{source.mirror_folder}/ in " if source.mirror_folder else ""
    return (
        f"Or put {source.member} and the archive's parts, or their images, in {place}the folder "
        "that SKEWBENCH_MIRROR names."
    )
