"""Bring a source's files to this machine.

The Snakefile imports this module on every load, so it must import no numerical library.
"""

from pathlib import Path
from typing import Any

from skewbench.config.sources import Source
from skewbench.data.sources.openml import check_openml, fetch_openml
from skewbench.data.sources.pictures import check_images, fetch_images
from skewbench.data.sources.tabular import check_table, fetch_table
from skewbench.data.sources.web import Prober
from skewbench.errors import Unavailable


def probe(
    source: Source, *, mirror: Path | None, allow_large: bool, prober: Prober | None = None
) -> str | None:
    """Return None if the data can probably be had, else the reason and the remedy.

    This downloads and writes nothing, and is safe in threads, which may share a `prober`.
    """
    prober = prober or Prober()
    try:
        if source.has_images:
            check_images(source, mirror, allow_large, prober)
        elif source.has_files:
            check_table(source, mirror, prober)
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
        return fetch_table(source, mirror)
    return fetch_openml(source.openml) if source.openml else {"files": [], "checksums": {}}
