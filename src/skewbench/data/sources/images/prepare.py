"""Pair images with their labels and groups, and embed them.

The labels name each image with or without its folders and extension. Unreadable images are named
and left out. Embedding takes about a quarter of a CPU second an image, once, or uses a GPU if one
works. A gated backbone needs HF_TOKEN.
"""

import logging
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from PIL.Image import DecompressionBombError

from skewbench.config.sources import Source
from skewbench.data.dataset import Dataset
from skewbench.data.files.formats import read_raw
from skewbench.data.files.raw import STRING, Expected
from skewbench.data.sources.cache import cache_folder, locked
from skewbench.data.sources.images.backbone import backbone_checksums
from skewbench.data.sources.images.collection import ImageFile, open_images
from skewbench.data.sources.images.framing import crop_margins, decode, square
from skewbench.errors import SkewbenchError, needed, unknown
from skewbench.files import atomic, digest, sha256

if TYPE_CHECKING:
    from skewbench.data.sources.images.encoder import Encoder

SHARD_SIZE = 128

_UNREADABLE = (OSError, SyntaxError, ValueError, BadZipFile, zlib.error, DecompressionBombError)

log = logging.getLogger(__name__)


def prepare_images(source: Source, manifest: dict[str, Any]) -> Dataset:
    labels = Path(manifest["labels"])
    table = _read_labels(labels, source)
    column = source.image_column or table.columns[0]
    if column not in table:
        raise unknown("column", column, table.columns)
    with open_images([Path(path) for path in manifest["images"]]) as image_files:
        table.index = _locate(table[column].fillna(""), image_files)
        rows = table[table.index.notna()]
        _check_pairing(rows, column)
        _roles(rows, source)  # bad labels must fail before hours of embedding
        backbone = Path(manifest["backbone"]["folder"])
        features = embed(
            {name: image_files[name] for name in rows.index}, backbone, crop=source.crop
        )
    if not features:
        raise SkewbenchError(f"None of the {len(rows):,} images can be read. Replace the files.")
    roles = _roles(rows.loc[list(features)], source)
    details = {
        "backbone": manifest["backbone"]["name"],
        "images": len(features),
        "unreadable": [name for name in rows.index if name not in features],
        "labels_without_image": len(table) - len(rows),
        "images_without_label": len(image_files) - len(rows),
    }
    notes = _notes(details) + roles.notes
    if source.sha256 and manifest["checksums"][labels.name] != source.sha256.lower():
        notes.append(f"{labels.name} differs from the published label file.")
    labelled = rows.loc[list(features), source.target].notna()
    embedded = Dataset.from_arrays(np.stack(list(features.values()))[labelled], roles.y)
    return replace(roles, X=embedded.X, kinds=embedded.kinds, notes=notes, details=details)


def _read_labels(path: Path, source: Source) -> pd.DataFrame:
    """Read every column as text, so that an image's name stays as it is written."""
    names = (source.target, source.image_column, source.group, source.time)
    try:
        table = read_raw(path, source, Expected(tuple(filter(None, names)), may_have_units=False))
    except SkewbenchError as error:
        raise SkewbenchError(f"Cannot read {path.name}. {error}") from error
    frame = pd.DataFrame(
        {name: cells.cast(STRING) for name, cells in table.columns.items()}, dtype="str"
    )
    return frame.mask(frame == "")


def _locate(names: Iterable[str], files: Iterable[str]) -> pd.Index:
    """Find the file that each name means. Leading folders and the extension may be left out."""
    meanings = defaultdict(list)
    for file in files:
        for path in (PurePosixPath(file), PurePosixPath(file).with_suffix("")):
            for start in range(len(path.parts)):
                meanings[path.parts[start:]].append(file)
    located = []
    for name in names:
        matches = meanings[PurePosixPath(name.replace("\\", "/")).parts]
        if len(matches) > 1 and name not in matches:
            raise SkewbenchError(
                f"The label of {name!r} fits both {matches[0]} and {matches[1]}. "
                "Write the whole path, or remove one of them."
            )
        located.append(name if name in matches else next(iter(matches), None))
    return pd.Index(located, dtype=object)


def _check_pairing(rows: pd.DataFrame, column: str) -> None:
    if rows.empty:
        raise SkewbenchError(
            f"No value of column {column!r} names one of the images. "
            "Check `images`, or set `image_column` to the column with their names."
        )
    if rows.index.has_duplicates:
        name = rows.index[rows.index.duplicated()][0]
        raise SkewbenchError(f"The image {name} has several rows of labels. Keep one.")


def _roles(rows: pd.DataFrame, source: Source) -> Dataset:
    roles = source.roles
    if source.group_pattern and not source.group:
        groups = [_group(name, source.group_pattern) for name in rows.index]
        rows, roles["group"] = rows.assign(group_pattern=groups), "group_pattern"
    return Dataset.from_frame(rows, str(source.target), **roles)


def _group(name: str, pattern: str) -> str:
    if not (match := re.search(pattern, PurePosixPath(name).stem)):
        raise SkewbenchError(
            f"The name {name} does not fit `group_pattern`. Rename it, or set `group`."
        )
    return match[0]


def _notes(details: dict[str, Any]) -> list[str]:
    notes = [
        f"The features are those of the frozen backbone {details['backbone']}, "
        f"on {details['images']:,} images."
    ]
    if names := details["unreadable"]:
        shown = ", ".join(names[:10]) + (", ..." if len(names) > 10 else "")
        notes.append(f"Unreadable images, left out: {len(names):,} ({shown}).")
    if count := details["labels_without_image"]:
        notes.append(f"Labels without an image, left out: {count:,}.")
    if count := details["images_without_label"]:
        notes.append(f"Images without a label, left out: {count:,}.")
    return notes


def embed(files: dict[str, ImageFile], backbone: Path, *, crop: bool) -> dict[str, np.ndarray]:
    """Return the features of each readable image, by name.

    They are kept in the cache in shards, so a stopped run resumes from its last shard. An image is
    embedded again if its name, size or modification time changes (in an archive, its CRC), or if
    the backbone's files, framing.py or encoder.py do.
    """

    @cache
    def encoder() -> "Encoder":  # torch and the model load only if there is work for them
        needed("torch")
        from skewbench.data.sources.images.encoder import Encoder

        return Encoder(backbone)

    keys = {name: digest(name, item.size, item.stamp)[:32] for name, item in files.items()}
    code = [sha256(Path(__file__).with_name(name)) for name in ("framing.py", "encoder.py")]
    folder = cache_folder("features", code, backbone_checksums(backbone), crop)
    with locked(folder):
        known = _read_shards(folder)
        pending = [name for name, key in keys.items() if key not in known]
        log.info("%d of %d images are in the cache", len(keys) - len(pending), len(keys))
        for start in range(0, len(pending), SHARD_SIZE):
            images = {}
            for name in pending[start : start + SHARD_SIZE]:
                try:
                    image = decode(files[name].read())
                except _UNREADABLE as error:
                    log.warning("Cannot read %s: %s", name, error)
                    continue
                images[keys[name]] = square(crop_margins(image) if crop else image, encoder().side)
            if images:
                features = encoder()(list(images.values()))
                with atomic(folder / f"shard-{digest(*images)[:16]}.npz") as temporary:
                    np.savez(temporary, keys=list(images), features=features)
                known.update(zip(images, features, strict=True))
            log.info("Embedded %d of %d", min(start + SHARD_SIZE, len(pending)), len(pending))
    return {name: known[key] for name, key in keys.items() if key in known}


def _read_shards(folder: Path) -> dict[str, np.ndarray]:
    known: dict[str, np.ndarray] = {}
    for path in sorted(folder.glob("shard-*.npz")):
        try:
            with path.open("rb") as stream, np.load(stream) as shard:
                known.update(zip(shard["keys"].tolist(), shard["features"], strict=True))
        except (BadZipFile, EOFError, ValueError):
            log.warning("The shard %s is damaged; its images will be embedded again", path.name)
            path.unlink()
    return known
