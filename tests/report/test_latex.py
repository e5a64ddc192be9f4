"""Tables and figures go into a paper as they are."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from skewbench.render import latex
from skewbench.render.document import Table, TableCell

pytestmark = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
REPORTS = Path(__file__).parents[2] / "reports"
AWKWARD = [r"$\frac{$ 50% #1 {{ 7 }} x^2 a_b & <c> |~", "[1] Größe", "* † ‡ ± × – −"]


def compiled(folder, parts):
    """The log of an article with just the packages that the parts ask for."""
    body = "\n\\clearpage\n".join(parts)
    packages = "".join(set(re.findall(r"(?m)^% Needs (.+)", body)))
    source = rf"\documentclass{{article}}{packages}\begin{{document}}" + f"\n{body}\n"
    (folder / "paper.tex").write_text(source + r"\end{document}", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1000:]
    return done.stdout


def fits(log):
    overhangs = map(float, re.findall(r"Overfull \\[hv]box \(([\d.]+)pt", log))
    return "Float too large" not in log and max(overhangs, default=0) < 10


@pytest.mark.parametrize("rows", [1, 60])
def test_any_text_compiles_and_a_long_table_goes_on_in_further_floats(tmp_path, rows):
    tables = (
        Table(f"t{i}", text, [text] * 9, [[TableCell(text, text, True)] * 9] * rows, text, [text])
        for i, text in enumerate(AWKWARD)
    )
    sources = [latex.table(table) for table in tables]
    assert all(("continued" in source) == (rows > 1) for source in sources)
    assert "Float too large" not in compiled(tmp_path, sources)


@pytest.mark.parametrize("columns", [0, 40])
def test_any_number_of_columns_fits_the_page(tmp_path, columns):
    numbers = [TableCell(f"7.{i:03}", "± 0.026") for i in range(columns)]
    header = ["Model", *["A data set"] * columns]
    source = latex.table(
        Table("wide", "Wide", header, [["Tuned LightGBM + ADASYN", *numbers]] * 40)
    )
    assert all(source.count(entry.text) == 40 for entry in numbers)
    assert fits(compiled(tmp_path, [source]))


@pytest.mark.parametrize("report", sorted(REPORTS.glob("*/tables")), ids=lambda p: p.parent.name)
def test_the_committed_tables_and_figures_compile_and_fit_the_page(report, tmp_path):
    shutil.copytree(report.with_name("figures"), tmp_path / "figures")
    tables = [path.read_text(encoding="utf-8") for path in sorted(report.glob("*.tex"))]
    figures = [
        rf"\noindent\includegraphics[width=\linewidth]{{figures/{path.name}}}"
        for path in tmp_path.glob("figures/*.pdf")
    ]
    for path, source in zip(sorted(report.glob("*.tex")), tables, strict=True):
        lines = path.with_suffix(".md").read_text(encoding="utf-8").splitlines()
        rows = sum(line.startswith("| ") for line in lines) - 2
        assert source.count(" \\\\\n") - source.count(r"\toprule") == rows, path.name
    log = compiled(tmp_path, tables + figures)
    assert fits(log) and "multiply defined" not in log
