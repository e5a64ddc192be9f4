"""Bring a data set's files to this machine."""

from pathlib import Path
from typing import Any

from skewbench.config.sources import Source
from skewbench.data.fetch import fetch
from skewbench.errors import Unavailable
from skewbench.files import write_json
from skewbench.pipeline.paths import manifest, note_failure


def main(key: str, job: dict[str, Any]) -> None:
    context = job["context"]
    mirror = context["mirror"] and Path(context["mirror"])
    try:
        found = fetch(Source(**job["spec"]), mirror=mirror, allow_large=context["allow_large"])
    except Unavailable as error:
        if context["required"]:
            raise
        print(error)
        note_failure("fetch", key)
        found = {"unavailable": str(error)}
    write_json(Path(manifest(key)), found)
