"""The real workflow on tiny cases."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest
import yaml
from imblearn.metrics import geometric_mean_score
from joblib import cpu_count
from sklearn.datasets import load_wine
from sklearn.metrics import f1_score

import skewbench
from skewbench.bench.merge import merge
from skewbench.evaluate.methods.registry import METHODS
from skewbench.evaluate.results import Results

FROZEN = Path(__file__).with_name("frozen")
SUMMARIES = {"aggregate", "draw", "report"}
LOCAL_METHODS = """
import os, pathlib, signal, time

class Keep:
    def fit_resample(self, X, y):
        return X[:800], y[:800]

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
            if self.fault == "takes_job":
                os.killpg(0, signal.SIGKILL)
            time.sleep(600)
        return super().fit_resample(X, y)
"""


def flaky(project, *faults):
    (project.folder / "mine.py").write_text(LOCAL_METHODS)
    (project.folder / "broken").touch()
    methods = {f: {"estimator": "mine.py:Flaky", "params": {"fault": f}} for f in faults}
    return {"datasets": "vehicle", "methods": ["org", *faults], "define": {"methods": methods}}


def test_only_what_a_change_affects_runs_again(project):
    source = project.folder / "mine.py"
    source.write_text(LOCAL_METHODS)
    config = {"datasets": "vehicle", "define": {"methods": {"keep": {"estimator": "mine.py:Keep"}}}}
    project.run(**config, methods="org,eus")
    summary = project.table("summary.csv").set_index("method")
    assert set(summary.dataset) == {"vehicle"}
    assert summary.score["org"] == pytest.approx(summary.published["org"], abs=0.001)
    assert "0.936" in (project.out / "report.html").read_text()
    assert "run 2 of 2" in (project.out / "logs/run/vehicle/svm_rbf/eus/0.log").read_text()
    assert str(project.folder) not in (project.out / "provenance.json").read_text()

    assert project.run(**config, methods="org,eus") == set()
    config["methods"] = "org,eus,keep"
    assert project.run(**config) == {"run vehicle/svm_rbf/keep/0"} | SUMMARIES
    source.write_text(LOCAL_METHODS.replace("800", "700"))
    changed = {f"run vehicle/svm_rbf/{method}/0" for method in ("keep", "eus")}
    assert project.run(**config, max_fits=40) == changed | SUMMARIES
    assert set(project.table().query("method == 'keep'").n_kept) == {700}


def test_results_do_not_depend_on_the_cores(project):
    config = {"datasets": "checkerboard_5", "methods": "rus,tu,tu_plus", "runs": 6}
    project.run("summary.csv", **config, cores=8)
    project.run("summary.csv", **config, cores=1, outdir="one")
    one = pd.read_csv(project.folder / "one/results.csv").filter(regex="(?<!seconds)$")
    pd.testing.assert_frame_equal(project.table(), one)
    assert one.query("method == 'rus'").score.nunique() > 6


def test_a_fault_costs_only_its_own_cells_and_is_retried(project):
    config = flaky(project, "raises", "dies", "hangs") | {"timeout_minutes": 0.1}
    project.run(**config)
    statuses = project.table("summary.csv").set_index("method").status.to_dict()
    assert statuses == {"org": "ok", "raises": "failed", "dies": "failed", "hangs": "timeout"}
    assert "No score for vehicle/svm_rbf/raises: RuntimeError: =boom" in project.output
    assert "boom &lt;b&gt;" in (project.out / "report.html").read_text()
    for method in ("raises", "hangs"):
        assert (
            "fit_resample" in (project.out / f"logs/run/vehicle/svm_rbf/{method}/0.log").read_text()
        )

    (project.folder / "broken").unlink()
    retried = {f"run vehicle/svm_rbf/{method}/0" for method in ("raises", "dies", "hangs")}
    assert project.run(**config) == retried | SUMMARIES
    assert set(project.table().status) == {"ok"}
    assert project.run(**config) == set()


def test_a_wholly_killed_job_leaves_a_partial_report(project):
    config = flaky(project, "takes_job")
    project.run(**config, fails=True)
    assert "the report is partial" in project.output
    assert project.table("summary.csv").status.tolist() == ["ok", "failed"]
    (project.folder / "broken").unlink()
    assert project.run(**config) == {"run vehicle/svm_rbf/takes_job/0"} | SUMMARIES
    assert set(project.table().status) == {"ok"}


def test_a_killed_run_blocks_rivals_while_alive_and_then_resumes(project):
    config = flaky(project, "hangs") | {"methods": "org,rus,hangs"}
    command = project.command("summary.csv", **config)
    first = subprocess.Popen(
        command, cwd=project.folder, env=project.env, stderr=subprocess.DEVNULL
    )
    entered = project.folder / "entered"
    while first.poll() is None and not (entered.exists() and entered.read_text()):
        time.sleep(0.1)
    project.call(command, fails=True)
    assert "Another run is writing" in project.output
    job = psutil.Process(int(entered.read_text()))
    first.kill()
    first.wait()
    deadline = time.monotonic() + 60
    while job.is_running() and job.status() != psutil.STATUS_ZOMBIE:
        assert time.monotonic() < deadline, "the job outlived the run"
        time.sleep(0.1)

    (project.folder / "broken").unlink()
    assert "prepare vehicle" not in project.call(command)
    project.run("summary.csv", **config, outdir="clean")
    clean = pd.read_csv(project.folder / "clean/results.csv").filter(regex="(?<!seconds)$")
    pd.testing.assert_frame_equal(project.table(), clean)


def test_a_default_data_set_that_cannot_be_had_is_reported_and_tried_again(project):
    mirror, rows = project.folder / "mirror", "ham\thello my friend\nspam\twin cash now\n" * 10
    mirror.mkdir()
    others = ["page_blocks", "credit_fraud", "retinopathy", "two_gaussians"]
    others += [f"checkerboard_{ratio}" for ratio in (5, 10, 25, 50)]
    config = {
        "methods": "org",
        "mirror": "mirror",
        "adjust": [{"datasets": others, "skip": "Slow."}],
    }
    project.run(**config)
    assert "Unavailable: sms_spam" in project.output
    assert "SKEWBENCH_MIRROR" in (project.out / "report.html").read_text()

    (mirror / "SMSSpamCollection").write_text(rows)  # found, but its checksum is wrong
    project.run("summary.csv", **config)
    assert set(project.table().query("dataset == 'sms_spam'").status) == {"unavailable"}
    assert "fetch sms_spam" in project.run("summary.csv", **config)

    counts = {"sms_spam": {"sha256": None}}
    project.run("summary.csv", **config, define={"datasets": counts})
    assert set(project.table().status) == {"ok"}


@pytest.mark.parametrize(
    ("config", "message"),
    [({"datasets": "sms_spam"}, "sms_spam is unavailable"), ({"max_fit": 9}, "'max_fits'")],
)
def test_a_mistake_stops_the_run_with_one_line(project, config, message):
    project.run(**config, fails=True)
    assert message in project.output.splitlines()[-1]
    assert "Traceback" not in project.output


def test_a_dry_run_of_the_default_writes_nothing(project):
    project.run("--dry-run")
    assert "run_cell" in project.output
    assert not (project.out / "data").exists()


def test_the_run_command_hands_every_argument_on(project):
    settings = ["--config", "datasets=vehicle", "methods=org"]
    project.call([sys.executable, "-m", "skewbench", "run", "-n", *settings, "--", "summary.csv"])
    assert re.search(r"run_cell +1\n", project.output)
    assert not re.search(r"report +1\n", project.output)


def test_new_cells_run_on_top_of_a_base_with_the_same_splits(project):
    config = {"preset": "suite", "datasets": "haberman", "classifiers": "tree"}
    wider = config | {"datasets": "haberman,ecoli1"}
    project.run("summary.csv", **wider, methods="org,rus", outdir="base")
    predictions = pd.read_parquet(project.folder / "base/predictions/haberman")
    predictions = predictions.query("metric == 'mcc'")
    assert sorted(predictions.query("method == 'rus'").row) == list(range(306))

    mine = {"methods": {"border": {"estimator": "imblearn.over_sampling.BorderlineSMOTE"}}}
    config |= {"base": "base", "define": mine, "methods": "org,rus,border", "focus": "border"}
    assert {job for job in project.run(**config) if "run " in job} == {"run haberman/tree/border/0"}
    assert set(project.table().method) == {"org", "rus", "border"}
    assert set(project.table().dataset) == {"haberman"}
    assert list((project.out / "tables").glob("focus*.tex"))
    before, after = (
        json.loads((folder / "provenance.json").read_text())["methods"]
        for folder in (project.folder / "base", project.out)
    )
    assert after["rus"]["base_sources"] == [before["rus"]["source"]]
    assert "source" not in after["rus"]
    assert "base_sources" not in after["border"]
    for earlier, outdir in ((project.out, "second"), (project.folder / "second", "third")):
        jobs = project.run("summary.csv", **config | {"base": str(earlier), "outdir": outdir})
        assert not [job for job in jobs if "run " in job]

    project.run(**config, seed=1, fails=True)
    assert "`seed` is 0 in one and 1" in project.output
    path = project.folder / "base/provenance.json"
    provenance = json.loads(path.read_text())
    provenance["datasets"]["haberman"]["splits"] = "other"
    path.write_text(json.dumps(provenance))
    project.run(**config, fails=True)
    assert "`splits` of haberman" in project.output


@pytest.mark.parametrize("protocol", ["paper", "heldout"])
def test_scores_are_those_of_the_first_release(project, protocol):
    project.run("results.csv", **yaml.safe_load((FROZEN / f"{protocol}.yaml").read_text()))
    # `tu` trains in another form by default; tests/sampling holds that of the release to its rows.
    frozen = pd.read_csv(FROZEN / f"{protocol}.csv")
    now = project.table()[frozen.columns]
    searched = frozen.method.map(METHODS).map(lambda m: m.search)
    pd.testing.assert_frame_equal(now[~searched], frozen[~searched], atol=1e-6)
    # A last digit of the SVM's compiled kernel can send a search another way.
    assert ((now.score - frozen.score)[searched].abs() < 1e-6).mean() > 0.8
    if protocol == "heldout":  # the first release tuned these thresholds on rows that it had seen
        assert now.score_tuned[searched].equals(now.score[searched])


def test_any_product_can_be_asked_for_by_its_path(project):
    config = {"datasets": "vehicle", "methods": "org,rus", "outdir": "results/mine"}
    out, file = project.folder / "results/mine", "predictions/vehicle/svm_rbf/rus/0.parquet"
    jobs = project.run(f"results/mine/{file}", **config)
    assert {job for job in jobs if "/" in job} == {"run vehicle/svm_rbf/rus/0"}
    project.run("results/mine/tables/table3.csv", **config)
    assert not (out / "report.html").exists()
    rows, results = pd.read_parquet(out / file), pd.read_csv(out / "results.csv")
    best = results.query("method == 'rus'").score.max()
    assert geometric_mean_score(rows.y, rows.flagged) == pytest.approx(best)
    assert project.run("results/mine/report.html", **config) == {"report"}
    assert "Report: results/mine/report.html" in project.output
    project.run("--report", "flow.html", **config)
    assert "table3.csv" in (project.folder / "flow.html").read_text()

    (out / "tables/table3.tex").unlink()
    assert project.run(**config) <= {"report"}
    assert (out / "tables/table3.tex").is_file()
    (out / file).unlink()
    (out / "cells/vehicle/svm_rbf/org/0.json").write_text('{"rows": [')
    again = {f"run vehicle/svm_rbf/{method}/0" for method in ("org", "rus")}
    assert project.run(**config) == again | SUMMARIES
    pd.testing.assert_frame_equal(pd.read_parquet(out / file), rows)
    assert project.run(**config) == set()

    project.run(f"results/mine/{file.replace('rus', 'smote')}", **config, fails=True)
    assert "does not ask for the cell vehicle/svm_rbf/smote" in project.output
    assert "KeyError" not in project.output


@pytest.mark.parametrize("flags", [["-j", "1"], ["--cores", "1"], ["--cores", "64"], []], ids=str)
def test_jobs_stay_within_the_users_limit_and_the_machine(project, flags):
    rule = """
rule wait:
    output: "waited/{n}"
    resources: processes=1
    shell: "touch busy.{wildcards.n}; sleep 0.5; echo busy.* > {output}; rm busy.{wildcards.n}"
"""
    project.write("wait.smk", rule)
    targets = [f"waited/{n}" for n in range(min(cpu_count(), 4) + 1)]
    command = project.command(*targets, *flags, cores=None, datasets="vehicle", methods="org")
    project.call([*command, "--config", "rules=wait.smk"])
    most = max(len((project.folder / name).read_text().split()) for name in targets)
    assert most <= (1 if "1" in flags else cpu_count())


def test_a_missing_file_is_named_although_there_are_rules(project):
    project.write("none.smk", "")
    config = project.write_churn()
    (project.folder / "churn.csv").unlink()
    assert project.run(**config, rules=["none.smk"], fails=True) == set()
    assert "churn.csv" in project.output


def test_a_failed_preparation_gives_its_cause_and_no_old_score(project):
    config = project.write_churn() | {"datasets": "churn,vehicle"}
    project.run("summary.csv", **config)
    config["define"]["datasets"]["churn"]["target"] = "calls"
    project.run(**config, fails=True)
    summary = project.table("summary.csv").set_index("dataset")
    assert summary.status.to_dict() == {"churn": "failed", "vehicle": "ok"}
    assert "looks continuous or like an identifier" in summary.message["churn"]
    assert "logs/prepare/churn.log" in summary.message["churn"]
    assert project.run(**config | {"datasets": "vehicle"}) == SUMMARIES
    assert "churn.log" not in (project.out / "report.html").read_text()


def test_a_file_system_without_flock(project):
    project.write(
        "site/sitecustomize.py",
        "import errno, fcntl\n"
        "def refuse(*arguments): raise OSError(errno.ENOSYS, 'Function not implemented')\n"
        "fcntl.flock = refuse\n",
    )
    project.env |= {"PYTHONPATH": str(project.folder / "site")}
    project.run("summary.csv", datasets="vehicle", methods="org", worker=False)
    assert project.table().status.tolist() == ["ok"]


def test_a_part_merges_with_the_committed_suite(project):
    project.run(
        "summary.csv", preset="suite", datasets="haberman", methods="org", runs=20, max_fits=640
    )
    committed, part = Results.load(FROZEN.parents[2] / "reports/suite"), Results.load(project.out)
    merged = merge(committed, part)
    pd.testing.assert_series_equal(merged.rows.score, committed.rows.score, atol=1e-6)
    org = merged.provenance["methods"]["org"]
    assert org["source"] == part.provenance["methods"]["org"]["source"]
    assert org["base_sources"]
    if (FROZEN.parents[2] / ".git").exists():
        assert re.fullmatch(r"[0-9a-f]{12,}(-dirty)?", part.provenance["commit"])


def test_compare_gives_the_workflows_scores_and_model(project):
    project.write_churn(400)
    file, entry = project.folder / "churn.csv", {"file": "churn.csv", "target": "left"}
    pairs = {"classifier": "tree,lightgbm", "methods": "org,rus,rare_event"}
    ours = skewbench.compare(file, "left", minutes=30, progress=False, **pairs)
    config = pairs | {"preset": "compare", "define": {"datasets": {"table": entry}}}
    project.run(**config)
    theirs = Results.load(project.out).rows
    columns = ["classifier", "method", "run", "score", "score_tuned", "threshold"]
    pd.testing.assert_frame_equal(ours.results.rows[columns], theirs[columns])
    stored = skewbench.load(project.out / "advice")
    assert stored.predict_proba(file) == pytest.approx(ours.model.predict_proba(file))


@pytest.mark.parametrize("preset", ["quick", "suite", "field"])
def test_a_table_of_many_classes(project, preset):
    load_wine(as_frame=True).frame.to_csv(project.folder / "wine.csv", index=False)
    methods = "org,smote,cost_sensitive,tu_plus" + ",rare_event" * (preset == "field")
    define = {"datasets": {"wine": {"file": "wine.csv", "target": "target"}}}
    cells = {"datasets": "wine", "classifiers": "tree", "methods": methods, "metrics": "f1_macro"}
    project.run(preset=preset, define=define, folds=2, repeats=1, grid_size=1, **cells)
    summary = project.table("summary.csv").set_index("method")
    assert summary.pop("status").drop("cost_sensitive").eq("ok").all()
    assert "two classes" in summary.message["cost_sensitive"]
    assert "3 classes" in (project.out / "report.html").read_text()
    rows = pd.read_parquet(project.out / "predictions/wine/tree/org")
    scores = [f1_score(run.y, run.label, average="macro") for _, run in rows.groupby("run")]
    assert summary.score["org"] == pytest.approx(sum(scores) / len(scores))
