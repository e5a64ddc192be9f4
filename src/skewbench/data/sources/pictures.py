"""The files of an image data set: its images, their labels and the backbone."""

from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

from skewbench.config.sources import Source
from skewbench.data.sources import competition, kaggle_client
from skewbench.data.sources.albums import open_album
from skewbench.data.sources.backbone import backbone_checksums, check_backbone, fetch_backbone
from skewbench.data.sources.cache import find, mirror_folders
from skewbench.data.sources.web import Prober
from skewbench.errors import Unavailable
from skewbench.files import digest, sha256


class _Plan(NamedTuple):
    images: Path | None
    labels: Path | None
    wanted: list[str]  # the competition's files that stand in for either
    folders: list[Path]
    needs_kaggle: bool


def check_images(source: Source, mirror: Path | None, allow_large: bool, prober: Prober) -> None:
    """Raise Unavailable if the files can be seen to be out of reach."""
    plan = _plan(source, mirror, allow_large)
    if plan.needs_kaggle and (obstacle := kaggle_client.obstacle(prober)):
        raise Unavailable(f"{obstacle}. Run again online, or set `images` to a local folder.")
    check_backbone(source.backbone, mirror, prober)


def fetch_images(source: Source, mirror: Path | None, allow_large: bool) -> dict[str, Any]:
    plan = _plan(source, mirror, allow_large)
    name, backbone = fetch_backbone(source.backbone, mirror)
    files = competition.obtain(source, plan.wanted, plan.folders)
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
        return _Plan(source.images, source.labels, [], [], False)
    folders = mirror_folders(source, mirror)
    if source.images:
        folders = [source.images, source.images.parent, *folders]
    images = _unsplit_images(source, folders)
    labels = source.labels or find(folders, str(source.member))
    wanted = ([] if labels else [str(source.member)]) + ([] if images else source.parts)
    if lacking := competition.lacking(source, wanted, folders):
        competition.check_download(source, lacking, allow_large)
    return _Plan(images, labels, wanted, folders, bool(lacking))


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
        with open_album(images) as album:
            listing = sorted((Path(name).name, picture.size) for name, picture in album.items())
    except BadZipFile as error:
        raise Unavailable(
            f"{images[0].name} is not a whole ZIP file, or one of its parts is truncated. "
            "Replace that copy."
        ) from error
    if not listing:
        raise Unavailable(f"{images[0].name} holds no images. Set `images` to their folder.")
    return digest(listing)
