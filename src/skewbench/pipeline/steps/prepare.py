"""Parse a data set's files."""

from pathlib import Path
from typing import Any

from skewbench.config.sources import Source
from skewbench.data.prepare import prepare
from skewbench.files import read_json
from skewbench.pipeline.paths import manifest, output
from skewbench.pipeline.steps.gate import why_unavailable


def main(key: str, job: dict[str, Any]) -> None:
    target = Path(output("prepare", key))
    if why_unavailable(key):
        target.touch()
    else:
        prepare(Source(**job["spec"]), read_json(Path(manifest(key)))).save(target)
