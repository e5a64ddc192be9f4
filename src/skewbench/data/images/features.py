"""Embed images into shards in the per-user cache, so that each is embedded once.

A stopped run resumes from its last shard. An image is embedded again if its name, size or
modification time changes (in an archive, its CRC), or if the backbone's files or this code do.
"""

import logging
import zlib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import BadZipFile

import numpy as np
from PIL.Image import DecompressionBombError

from skewbench.data.images.framing import crop_margins, decode, square
from skewbench.data.sources.albums import Picture
from skewbench.data.sources.backbone import backbone_checksums
from skewbench.data.sources.cache import cache_folder, locked
from skewbench.files import atomic, digest, sha256

if TYPE_CHECKING:
    from skewbench.data.images.encoder import Encoder

SHARD_SIZE = 128

_UNREADABLE = (OSError, SyntaxError, ValueError, BadZipFile, zlib.error, DecompressionBombError)

log = logging.getLogger(__name__)


def embed(pictures: dict[str, Picture], backbone: Path, *, crop: bool) -> dict[str, np.ndarray]:
    """Return the features of each readable image, by name."""

    @cache
    def encoder() -> "Encoder":  # torch and the model load only if there is work for them
        from skewbench.data.images.encoder import Encoder

        return Encoder(backbone)

    keys = {name: digest(name, item.size, item.stamp)[:32] for name, item in pictures.items()}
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
                    image = decode(pictures[name].read())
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
