"""Bring a source's files to this machine.

The Snakefile imports this module on every load, so it must import no numerical library.
"""

from pathlib import Path
from typing import Any

from skewbench.config.sources import Source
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
        elif _has_files(source):
            check_table(source, mirror, prober)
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
    return fetch_table(source, mirror) if _has_files(source) else {"files": [], "checksums": {}}


def _has_files(source: Source) -> bool:
    return bool(source.file or source.url or source.kaggle or source.package)
