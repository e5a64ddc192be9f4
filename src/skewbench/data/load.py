"""Built-in data sets outside the workflow."""

import os
from pathlib import Path

from skewbench.config.catalogue import catalogue
from skewbench.config.sources import Source
from skewbench.data.dataset import Dataset
from skewbench.data.fetch import fetch
from skewbench.data.prepare import prepare
from skewbench.errors import unknown


def load_dataset(name: str, *, allow_large: bool = False) -> Dataset:
    """Fetch and parse a data set of the catalogue, searching `SKEWBENCH_MIRROR` first.

    Examples
    --------
    >>> vehicle = load_dataset("vehicle")
    >>> vehicle.X.shape, int(vehicle.y.sum())
    ((846, 18), 217)
    """
    entries = catalogue()
    if name not in entries:
        raise unknown("data set", name, entries)
    source = Source.model_validate(entries[name])
    folder = os.environ.get("SKEWBENCH_MIRROR")
    mirror = Path(folder).expanduser() if folder else None
    return prepare(source, fetch(source, mirror=mirror, allow_large=allow_large))
