"""Bring a source's files to this machine.

The Snakefile imports this module on every load, so it must import no numerical library.
"""

from pathlib import Path
from typing import Any

from skewbench.config.sources import Source
from skewbench.data.sources.images.fetch import check_images, fetch_images
from skewbench.data.sources.tabular import check_openml, check_table, fetch_openml, fetch_table
from skewbench.errors import Unavailable


def probe(source: Source, *, mirror: Path | None, allow_large: bool) -> str | None:
    """Give the reason and the remedy if the data is not here and may not be downloaded.

    This asks no server and writes nothing. Whether a download works shows only in `fetch`.
    """
    try:
        if source.has_images:
            check_images(source, mirror, allow_large)
        elif source.has_files:
            for part in source.file_sources:
                check_table(part, mirror)
        elif source.openml:
            check_openml(source.openml)
    except Unavailable as error:
        return str(error)
    return None


def fetch(source: Source, *, mirror: Path | None, allow_large: bool) -> dict[str, Any]:
    """Find the files in the mirror or the cache, or else download them; or raise Unavailable.

    Only with `allow_large` is a competition's archive downloaded. The manifest holds JSON values:
    the local paths, and under "checksums" each file's SHA-256 by name.
    """
    if source.has_images:
        return fetch_images(source, mirror, allow_large)
    if source.has_files:
        parts = [fetch_table(part, mirror) for part in source.file_sources]
        return {
            "files": [file for part in parts for file in part["files"]],
            "checksums": {name: sha for part in parts for name, sha in part["checksums"].items()},
        }
    return fetch_openml(source.openml) if source.openml else {"files": [], "checksums": {}}
