"""The reports in reports/ are what their stored results give."""

from importlib import resources
from pathlib import Path

import pandas as pd
import pytest

from skewbench.bench.report.build import joined_files, report_files
from skewbench.evaluate.results import CELL_KEY, Results
from skewbench.files import sha256
from skewbench.folder import OutputFolder
from skewbench.render.files import pages_only

REPORTS = Path(__file__).parents[2] / "reports"
JOINED = ("rare", "field", "events", "suite")


@pytest.mark.parametrize(
    "folder", sorted(REPORTS.glob("*/results.csv")), ids=lambda p: p.parent.name
)
def test_a_rebuild_gives_the_same_words_and_numbers(folder, undrawn):
    committed = folder.parent
    results = Results.load(committed)
    files = report_files(results) | {"summary.csv": results.files()["summary.csv"]}
    if not any(committed.glob("tables/*.tex")):  # it was built with --brief
        files = pages_only(files)
    present = {f"{path.parent.name}/{path.name}" for path in committed.glob("[tf]*/*")}
    assert present == {name for name in files if "/" in name}
    for name, content in files.items():
        if not name.endswith((".png", ".pdf", ".html")):
            assert content == (committed / name).read_bytes(), name
    written = OutputFolder(committed).written()
    assert {name: written[name] for name in files} == {n: sha256(committed / n) for n in files}


def test_the_joined_page_is_current(undrawn):
    reports = {f"../{name}": Results.load(REPORTS / name) for name in JOINED}
    assert joined_files(reports)["report.md"] == (REPORTS / "leaderboard/report.md").read_bytes()


def test_the_full_budgets_scores_are_those_of_the_committed_run():
    kept = pd.read_csv(resources.files("skewbench.bench.report.paper") / "full_budget.csv")
    cells = kept.merge(Results.load(REPORTS / "paper").summary(), on=CELL_KEY)
    assert len(cells) == len(kept)
    assert cells.score_x.tolist() == pytest.approx(cells.score_y.tolist(), abs=1e-6)


def test_the_reports_are_small():
    assert 0 < sum(path.stat().st_size for path in REPORTS.rglob("*")) < 20e6
