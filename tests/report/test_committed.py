"""The reports in reports/ are what their stored results give."""

from pathlib import Path

import pytest
from matplotlib.image import imread

from skewbench.evaluate.results import Results, write_csv
from tests.report.conftest import build_report

REPORTS = Path(__file__).parents[2] / "reports"


@pytest.mark.parametrize(
    "folder", sorted(REPORTS.glob("*/results.csv")), ids=lambda p: p.parent.name
)
def test_a_rebuild_agrees(folder, tmp_path):
    committed, results = folder.parent, Results.load(folder.parent)
    build_report(results, tmp_path)
    write_csv(tmp_path / "summary.csv", results.summary())
    for name in ("tables", "figures"):
        names = ({path.name for path in (side / name).iterdir()} for side in (committed, tmp_path))
        assert next(names) == next(names)
    for path in [tmp_path / "summary.csv", tmp_path / "report.md", *tmp_path.glob("tables/*")]:
        assert path.read_bytes() == (committed / path.relative_to(tmp_path)).read_bytes(), path.name
    for path in tmp_path.glob("figures/*.png"):
        ours, theirs = imread(path), imread(committed / "figures" / path.name)
        assert ours.shape == theirs.shape, path.name
        # Another processor may round an edge's shading differently.
        assert (abs(ours - theirs) > 0.1).mean() < 1e-5, path.name


def test_the_reports_are_small():
    assert 0 < sum(path.stat().st_size for path in REPORTS.rglob("*")) < 20e6
