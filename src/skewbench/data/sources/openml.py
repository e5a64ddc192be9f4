"""A data set from OpenML, through scikit-learn's loader, which checks its checksum and retries."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from skewbench.data.sources import web
from skewbench.data.sources.cache import cache_folder, locked
from skewbench.errors import Unavailable
from skewbench.files import atomic, sha256


def check_openml(number: int) -> None:
    if web.is_offline() and not _stored(number).is_file():
        raise Unavailable(f"SKEWBENCH_OFFLINE forbids the download of OpenML's {number}: unset it.")


def fetch_openml(number: int) -> dict[str, Any]:
    """The table is kept as Parquet, whose `attrs` hold the names of OpenML's target columns."""
    check_openml(number)
    path = _stored(number)
    with locked(path.parent):
        if not path.is_file():
            _download(number, path)
    return {"files": [str(path)], "checksums": {path.name: sha256(path)}}


def _download(number: int, path: Path) -> None:
    from sklearn import datasets

    try:
        with TemporaryDirectory(dir=path.parent) as home:
            found = datasets.fetch_openml(data_id=number, data_home=home, as_frame=True)
    except (OSError, ValueError) as error:
        raise Unavailable(
            f"OpenML's data set {number} cannot be had ({error}). Check the ID and run again, or "
            "download it and give it as `file`."
        ) from error
    found.frame.attrs = {"targets": found.target_names}
    with atomic(path) as temporary:
        found.frame.to_parquet(temporary)


def _stored(number: int) -> Path:
    return cache_folder("openml", number) / f"openml-{number}.parquet"
