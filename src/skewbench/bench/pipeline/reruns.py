"""Reasons to run a job again that Snakemake cannot see by itself.

Their records lie beside Snakemake's own, so a dry run writes nothing under outdir.
"""

import re
import uuid
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path

from skewbench.errors import SkewbenchError
from skewbench.files import digest, read_json, write_text

_RECORDS = Path(".snakemake/skewbench")
_HISTORY = ".history"


def history(out: Path) -> Path:
    """An input that is renewed if someone else has written to `out`.

    Snakemake keeps each job's settings under the folder in which it started. Products that were
    made from another folder, or copied here, have no such record and would pass for current.
    """
    ours, theirs = _record("history", out), out / _HISTORY
    if not ours.is_file() or (out.exists() and _text(ours) != _text(theirs)):
        write_text(ours, uuid.uuid4().hex)
    return ours


def claim(out: Path) -> None:
    write_text(out / _HISTORY, _text(_record("history", out)))


def retry(pattern: Path) -> Callable[[Mapping[str, str]], str]:
    """A parameter that changes whenever a job's JSON product turns out to be unsound."""
    return lambda wildcards: _last_rejected(Path(str(pattern).format(**wildcards)))


@cache
def _last_rejected(product: Path) -> str:
    record = _record("rejected", product)
    if product.exists() and not is_sound(product):
        write_text(record, uuid.uuid4().hex)
    return _text(record)


def is_sound(product: Path) -> bool:
    """It can be read, records no failure, and the files that it describes are unchanged."""
    try:
        content = read_json(product)
    except SkewbenchError:
        return False
    if not isinstance(content, dict) or content.get("retry", True):
        return False
    watched = content.get("watched", {})
    if watched and not product.with_name("dataset.parquet").exists():
        return False  # the files are needed again, and may have left the cache or been bad
    return all(watched[name] == stamp for name, stamp in stamps(watched).items())


def stamps(names: Iterable[str]) -> dict[str, str]:
    """Sizes and dates of those that exist. Snakemake would miss a new file with an old date."""

    def stamp(path: Path) -> str:
        stats = (file.stat() for file in [path, *sorted(path.rglob("*"))] if file.is_file())
        return digest([(stat.st_size, stat.st_mtime_ns) for stat in stats])

    return {name: stamp(Path(name)) for name in names if Path(name).exists()}


def plain(path: Path) -> Path:
    """The path or, if Snakemake would read a wildcard in it, a link to it."""
    if not re.search("[{}<>]", str(path)):
        return path
    link = _record("links", path.absolute())
    if not link.is_symlink():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(path.absolute())
    return link


def _record(kind: str, path: Path) -> Path:
    return _RECORDS / kind / digest(path)[:24]


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8") if path.is_file() else ""
