"""A default data set whose download failed leaves a manifest that says so, and empty outputs."""

from pathlib import Path

from skewbench.files import read_json
from skewbench.pipeline.paths import manifest


def why_unavailable(key: str) -> str | None:
    """For any job's key, which starts with its data set."""
    return read_json(Path(manifest(key.partition("/")[0]))).get("unavailable")
