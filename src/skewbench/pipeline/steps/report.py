"""Draw the report from the result files."""

from pathlib import Path
from typing import Any

from skewbench.report.build import build_report
from skewbench.results.stored import Results


def main(key: str, job: dict[str, Any]) -> None:
    build_report(Results.load(Path()), Path())
