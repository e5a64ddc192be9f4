"""Parse a data set's files."""

from pathlib import Path

from skewbench.bench.pipeline.flags import as_keys
from skewbench.config.sources import Source
from skewbench.data import prepare as preparing
from skewbench.errors import SkewbenchError
from skewbench.files import read_json


def prepare(source: Source, manifest: Path, dataset: Path) -> None:
    found = read_json(manifest)
    if "unavailable" in found:
        dataset.touch()
        return
    try:
        preparing.prepare(source, found).save(dataset)
    except SkewbenchError as error:
        raise SkewbenchError(as_keys(str(error))) from error
