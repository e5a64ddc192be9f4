"""The reports in reports/ are what their stored results give."""

from pathlib import Path

import pytest

from skewbench.bench.report.build import report_files
from skewbench.evaluate.results import Results
from skewbench.files import sha256
from skewbench.folder import OutputFolder

REPORTS = Path(__file__).parents[2] / "reports"


@pytest.mark.parametrize(
    "folder", sorted(REPORTS.glob("*/results.csv")), ids=lambda p: p.parent.name
)
def test_a_rebuild_gives_the_same_words_and_numbers(folder, undrawn):
    committed = folder.parent
    results = Results.load(committed)
    files = report_files(results) | {"summary.csv": results.files()["summary.csv"]}
    present = {f"{path.parent.name}/{path.name}" for path in committed.glob("[tf]*/*")}
    assert present == {name for name in files if "/" in name}
    for name, content in files.items():
        if not name.endswith((".png", ".pdf", ".html")):
            assert content == (committed / name).read_bytes(), name
    written = OutputFolder(committed).written()
    assert {name: written[name] for name in files} == {n: sha256(committed / n) for n in files}


def test_the_reports_are_small():
    assert 0 < sum(path.stat().st_size for path in REPORTS.rglob("*")) < 20e6
