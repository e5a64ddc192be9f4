"""The manual's examples run, and its generated parts are current."""

import itertools
import os
import re
import runpy
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import matthews_corrcoef

ROOT = Path(__file__).parents[2]
PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("reports/*/notes.md")),
]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("text", blocks("docs/extending.md", "yaml"), ids=lambda t: t.split()[-1])
def test_each_example_of_extending_runs(project, text):
    for code in blocks("docs/extending.md", "python"):
        (project.folder / re.match(r"# file: (\S+)", code)[1]).write_text(code)
    project.write_churn()
    config = yaml.safe_load(text)
    project.out = project.folder / "results/quick"
    targets = ["summary.csv", *(["worst_rows"] if "worst.smk" in text else [])]
    project.run(*targets, **config, grid_size=2, outdir="results/quick")
    if "worst_rows" in targets:
        assert len(pd.read_csv(project.folder / "worst.csv").query("y == 1 and not flagged")) == 5
    summary = project.table("summary.csv")
    assert sorted(summary.method) == sorted(config["methods"])
    assert set(summary.dataset) == set(config["datasets"])
    assert (summary.score > 0.4).all()


def run_example(page):
    names = {}
    exec(blocks(page, "python")[0], names)
    return names


def test_the_readmes_sampler_drops_rows_and_keeps_the_skill():
    names = run_example("README.md")
    X, y, kept = names["X"], names["y"], names["sampler"].sample_indices_
    assert np.array_equal(names["X_kept"], X[kept]) and len(kept) < len(y)
    plain, sampled = (LogisticRegression().fit(X[rows], y[rows]) for rows in (slice(None), kept))
    assert matthews_corrcoef(y, sampled.predict(X)) >= matthews_corrcoef(y, plain.predict(X)) - 0.02


def test_the_pipeline_of_the_methods_page_has_skill(capsys):
    run_example("docs/methods.md")
    assert float(capsys.readouterr().out) > 0.4


def test_the_configuration_reference_is_current():
    reference = runpy.run_path(str(ROOT / "docs/make_reference.py"))["reference"]
    assert (ROOT / "docs/configuration.md").read_text() == reference()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_each_difference_from_the_paper_has_its_cause():
    page = (ROOT / "reports/paper/notes.md").read_text()
    explained = {
        pair
        for row in re.findall(r"^\| (`.+?) \| (`.+?) \| \[", page, re.MULTILINE)
        for pair in itertools.product(*(re.findall(r"`(.+?)`", names) for names in row))
    }
    far = pd.read_csv(ROOT / "reports/paper/tables/differences.csv")
    assert explained == set(zip(far.dataset, far.method, strict=True))


def test_the_conda_file_pins_what_the_lock_does():
    conda = yaml.safe_load((ROOT / "envs/environment.yaml").read_text())["dependencies"][-1]["pip"]
    assert conda == (ROOT / "envs/requirements.txt").read_text().splitlines()[1:]


def test_the_worked_example_runs(project):
    (project.folder / "examples").symlink_to(ROOT / "examples")
    project.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{project.env['PATH']}"
    project.call(["bash", "-ec", "".join(blocks("docs/example.md", "sh"))])
    assert "Use " in project.output and "Needs attention: 3" in project.output
    listed = pd.read_csv(project.folder / "to_prepare.csv")
    assert len(listed) == 150 and "carrier = EV" in set(listed.reason_1)
    with chdir(project.folder):
        assert run_example("docs/example.md")["chances"]["cancelled"] > 0.05
