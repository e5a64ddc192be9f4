"""Draw the report from the result files."""

from pathlib import Path

from skewbench.bench.report.build import report_files
from skewbench.evaluate.results import Results
from skewbench.folder import OutputFolder


def draw(results: list[Path], pages: Path) -> None:
    OutputFolder(pages).publish(report_files(Results.read(*results)))
