"""Draw the report from the result files."""

from pathlib import Path

from skewbench.report.build import build_report
from skewbench.results.stored import Results


def draw(results: list[Path], advice: Path | None, pages: Path) -> None:
    build_report(Results.read(*results), pages, advice)
