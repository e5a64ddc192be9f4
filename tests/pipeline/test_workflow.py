"""The real workflow on tiny cases. Starting it is slow, so each run shows several things."""

import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest
import yaml
from imblearn.metrics import geometric_mean_score
from sklearn.datasets import load_wine
from sklearn.metrics import f1_score

import skewbench
from skewbench.bench.config import load_config
from skewbench.bench.merge import merge
from skewbench.errors import SkewbenchError
from skewbench.evaluate.methods.registry import METHODS
from skewbench.evaluate.results import Results
from skewbench.folder import OutputFolder

ROOT = Path(__file__).parents[2]
FROZEN = Path(__file__).with_name("frozen")
USERS_FILES = ("tables/mine.tex", "figures/fig1.pdf", "data/raw.csv", "logs/notes.log")
LOCAL_METHODS = """
import logging, os, pathlib, signal, time, warnings
from helper import ROWS

class Keep:
    def fit_resample(self, X, y):
        warnings.warn("It did not converge.\\nRaise max_iter.")
        logging.getLogger("another").info("chatter")
        return X[:ROWS], y[:ROWS]

class Flaky(Keep):
    def __init__(self, fault):
        self.fault = fault

    def fit_resample(self, X, y):
        here = pathlib.Path(__file__).parent
        if (here / "broken").exists():
            (here / "entered").write_text(str(os.getpid()))
            if self.fault == "raises":
                raise RuntimeError("=boom <b>")
            if self.fault == "dies":
                os.kill(os.getpid(), signal.SIGKILL)
            time.sleep(600)
        return super().fit_resample(X, y)
"""


def flaky(project, *faults):
    project.write("mine.py", LOCAL_METHODS)
    project.write("helper.py", "ROWS = 800")
    project.write("broken", "")
    methods = {f: {"estimator": "mine.py:Flaky", "params": {"fault": f}} for f in faults}
    methods["keep"] = {"estimator": "mine.py:Keep"}
    return {
        "datasets": "vehicle",
        "methods": ["org", "rus", *methods],
        "define": {"methods": methods},
    }


def append(path, text):
    path.write_text(path.read_text() + text)


def test_the_life_of_an_outdir(project):
    """The package under test is a copy, which gets edited."""
    for name in ("src", "workflow", "profiles", "envs"):
        shutil.copytree(ROOT / name, project.folder / "copy" / name)
    package = project.folder / "copy/src/skewbench"
    project.env["PYTHONPATH"] = str(package.parent)
    for name in USERS_FILES:
        project.write(project.out / name, "the only copy")
    config = flaky(project, "raises", "dies")

    # A fault costs only its own cells.
    project.run(**config, focus="keep")
    summary = pd.read_csv(project.out / "summary.csv").set_index("method")
    assert set(summary.query("status == 'failed'").index) == {"raises", "dies"}
    assert summary.score["org"] == pytest.approx(summary.published["org"], abs=0.001)
    assert "No score for vehicle/svm_rbf/raises: RuntimeError: =boom" in project.output
    assert "boom &lt;b&gt;" in (project.out / "report.html").read_text()
    logs = project.out / "logs/run/vehicle/svm_rbf"
    assert "fit_resample" in (logs / "raises/0.log").read_text()
    log = (logs / "keep/0.log").read_text()
    assert "UserWarning: It did not converge. Raise max_iter.\n" in log and "chatter" not in log
    assert str(project.folder) not in (project.out / "provenance.json").read_text()
    rows = pd.read_parquet(project.out / "predictions/vehicle/svm_rbf/rus/0.parquet")
    best = project.table().query("method == 'rus'").score.max()
    assert geometric_mean_score(rows.y, rows.flagged) == pytest.approx(best)
    first = project.answer()
    assert "tables/focus.tex" in first

    # Failed and damaged cells run again. A failed drawing leaves the earlier answer whole.
    (project.folder / "broken").unlink()
    (project.out / "cells/vehicle/svm_rbf/org/0.json").write_text('{"rows": [')
    drawing = package / "bench/report/build.py"
    source = drawing.read_text()
    append(drawing, "\nreport_files = None\n")
    again = {f"run vehicle/svm_rbf/{method}/0" for method in ("raises", "dies", "org")}
    assert project.run(**config, fails=True) == again | {"aggregate"}
    assert project.answer() == first

    # Then only the report is left to do, and it replaces all of the earlier one.
    drawing.write_text(source)
    assert project.run(**config) == {"report"}
    assert set(pd.read_csv(project.out / "results.csv").status) == {"ok"}
    assert "tables/focus.tex" not in project.answer()
    assert {(project.out / name).read_text() for name in USERS_FILES} == {"the only copy"}
    project.run("--report", "flow.html", **config)
    assert "table3.csv" in (project.folder / "flow.html").read_text()

    for file in (*package.rglob("*.py"), project.folder / "mine.py"):
        append(file, "\n# A comment.\n")
    for name in ("api/plan.py", "advice/model.py", "cli/compare.py"):
        append(package / name, "\nEDITED = 1\n")
    project.write("helper.py", '"""A docstring."""\nROWS = 800')
    assert project.plan(**config) == {}
    append(package / "render/words.py", "\nEDITED = 1\n")
    assert project.plan(**config) == {"report": 1}
    project.write("helper.py", "ROWS = 700")
    assert project.plan(**config) == {"run_cell": 3, "aggregate": 1, "report": 1}
    append(package / "reward/subset.py", "\nEDITED = 1\n")
    assert project.plan(**config) == {"split": 1, "run_cell": 5, "aggregate": 1, "report": 1}


def test_a_killed_run_keeps_other_writers_out_while_alive_and_then_resumes(project):
    config = flaky(project, "hangs")
    command = project.command("aggregate", **config)
    first = subprocess.Popen(
        command, cwd=project.folder, env=project.env, stderr=subprocess.DEVNULL
    )
    entered = project.folder / "entered"
    try:
        while first.poll() is None and not (entered.exists() and entered.read_text()):
            time.sleep(0.1)
        project.call(command, fails=True)
        assert "Another run is writing" in project.output
        with pytest.raises(SkewbenchError, match="Another run"), OutputFolder(project.out).locked():
            pass
        job = psutil.Process(int(entered.read_text()))
    finally:
        first.kill()
        first.wait()
    deadline = time.monotonic() + 60
    while job.is_running() and job.status() != psutil.STATUS_ZOMBIE:
        assert time.monotonic() < deadline, "the job outlived the run"
        time.sleep(0.1)

    (project.folder / "broken").unlink()
    assert "prepare vehicle" not in project.call(command)
    scores = project.table().set_index("method")
    assert set(scores.status) == {"ok"}
    assert set(scores.score[["hangs"]]) == set(scores.score[["keep"]])


@pytest.mark.parametrize("protocol", ["paper", "heldout"])
def test_scores_are_those_of_the_first_release(project, protocol):
    cores = 1 if protocol == "heldout" else 8  # neither may matter
    project.run(
        "aggregate", cores=cores, **yaml.safe_load((FROZEN / f"{protocol}.yaml").read_text())
    )
    # `tu` trains in another form by default; tests/sampling holds that of the release to its rows.
    frozen = pd.read_csv(FROZEN / f"{protocol}.csv")
    now = project.table()[frozen.columns]
    searched = frozen.method.map(METHODS).map(lambda m: m.search)
    pd.testing.assert_frame_equal(now[~searched], frozen[~searched], atol=1e-6)
    # A last digit of the SVM's compiled kernel can send a search another way.
    assert ((now.score - frozen.score)[searched].abs() < 1e-6).mean() > 0.8
    if protocol == "heldout":  # the first release tuned these thresholds on rows that it had seen
        assert now.score_tuned[searched].equals(now.score[searched])


def test_the_default_run_ends_with_a_leaderboard_unless_its_cells_are_chosen(project):
    plan = project.plan()
    assert plan["leaderboard_run_cell"] >= 36 and plan["leaderboard_report"] == plan["report"] == 1
    assert not load_config({"methods": "org"}, project.folder).settings.leaderboard


def test_new_cells_run_on_top_of_the_committed_suite(project):
    load_wine(as_frame=True).frame.to_csv(project.folder / "wine.csv", index=False)
    define = {
        "datasets": {"wine": {"file": "wine.csv", "target": "target", "metrics": "f1_macro"}},
        "methods": {"border": {"estimator": "imblearn.over_sampling.BorderlineSMOTE"}},
    }
    cells = {"datasets": "haberman,wine", "classifiers": "tree", "methods": "org,border"}
    base = ROOT / "reports/suite"
    budget = {"runs": 20, "max_fits": 640}
    jobs = project.run(preset="suite", base=str(base), define=define, **cells, **budget)
    ran = {job.removeprefix("run ").rpartition("/")[0] for job in jobs if job.startswith("run ")}
    assert ran == {"haberman/tree/border", "wine/tree/org", "wine/tree/border"}

    results = Results.load(project.out)
    assert set(results.rows.dataset) == {"haberman", "wine"}
    assert results.provenance["methods"]["rus"]["base_sources"]
    assert "base_sources" not in results.provenance["methods"]["border"]
    assert len(merge(Results.load(base), results).rows) > len(results.rows)
    if (ROOT / ".git").exists():
        assert re.search(r"[0-9a-f]{12,}(-dirty)?$", results.provenance["commit"])
    rows = pd.read_parquet(project.out / "predictions/wine/tree/org")
    scores = [f1_score(run.y, run.label, average="macro") for _, run in rows.groupby("run")]
    summary = results.summary().query("dataset == 'wine' and method == 'org'")
    assert summary.score.item() == pytest.approx(sum(scores) / len(scores))
    assert "3 classes" in (project.out / "report.html").read_text()


def test_the_preset_compare_gives_the_commands_scores_and_model(project):
    project.write_churn(400)
    file = project.folder / "it's {a} $(table).csv"
    target = "--left; $HOME"
    pd.read_csv(project.folder / "churn.csv").rename(columns={"left": target}).to_csv(
        file, index=False
    )
    pairs = {"classifier": "tree", "methods": "org,rus,rare_event"}
    ours = skewbench.compare(file, target, minutes=30, progress=False, **pairs)
    entry = {"file": file.name, "target": target}
    project.run(preset="compare", define={"datasets": {"table": entry}}, **pairs)
    columns = ["classifier", "method", "run", "score", "score_tuned", "threshold"]
    pd.testing.assert_frame_equal(
        ours.results.rows[columns], Results.load(project.out).rows[columns]
    )
    stored = skewbench.load(project.out / "advice")
    assert stored.predict_proba(file) == pytest.approx(ours.model.predict_proba(file))


@pytest.mark.parametrize("name", ["report.md", "data/vehicle/splits/mine.txt"])
def test_a_file_of_the_users_in_the_way_stops_the_run(project, name):
    project.write(project.out / name, "the only copy")
    project.run(datasets="vehicle", fails=True)
    assert "skewbench did not write it" in project.output.splitlines()[-1]
    assert "Traceback" not in project.output
    assert [file for file in project.out.rglob("*") if file.is_file()] == [project.out / name]
    assert (project.out / name).read_text() == "the only copy"


def test_a_dry_run_takes_every_argument_and_writes_nothing(project):
    settings = ["--config", "datasets=vehicle", "methods=org,rus"]
    target = "results/quick/predictions/vehicle/svm_rbf/org/0.parquet"
    project.call([sys.executable, "-m", "skewbench", "run", "-n", *settings, "--", target])
    assert re.search(r"run_cell +1\n", project.output)
    assert not re.search(r"report +1\n", project.output)
    assert not (project.folder / "results").exists()


def test_another_workflow_can_use_this_one_as_a_module(project):
    example = re.search(r"```python\n(module.*?)```", (ROOT / "docs/workflow.md").read_text(), re.S)
    project.write("Snakefile", example[1].replace("path/to/skewbench", str(ROOT)))
    project.call([sys.executable, "-m", "snakemake", "--dry-run", "--printshellcmds"])
    assert re.search(r"skewbench_report +1\n", project.output)
    assert "paper/table3.tex" in project.output
