"""The steps that bring a data set to this machine and parse it."""

from pathlib import Path

from skewbench.bench.pipeline.reruns import stamps
from skewbench.bench.pipeline.settings import Access, as_keys
from skewbench.config.sources import Source
from skewbench.data import fetch as fetching
from skewbench.data import prepare as preparing
from skewbench.errors import SkewbenchError, Unavailable
from skewbench.files import read_json, write_json


def fetch(source: Source, access: Access, manifest: Path) -> None:
    """If a data set that is not required cannot be had, its manifest says so, and its cells too."""
    try:
        found = fetching.fetch(source, mirror=access.mirror, allow_large=access.allow_large)
    except Unavailable as error:
        if access.required:
            raise
        print(error)
        write_json(manifest, {"unavailable": str(error), "retry": True})
        return
    read = [*map(str, source.local_files()), *found.get("files", [])]
    if source.has_images:
        read += [*found["images"], found["labels"], found["backbone"]["folder"]]
    write_json(manifest, found | {"watched": stamps(read), "retry": False})


def prepare(source: Source, manifest: Path, dataset: Path) -> None:
    found = read_json(manifest)
    if "unavailable" in found:
        dataset.touch()
        return
    try:
        preparing.prepare(source, found).save(dataset)
    except SkewbenchError as error:
        raise SkewbenchError(as_keys(str(error))) from error
