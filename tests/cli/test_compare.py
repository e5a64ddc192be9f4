import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import skewbench
from skewbench.api.folder import default_folder
from skewbench.cli import main
from skewbench.cli.report import report
from skewbench.errors import SkewbenchError
from skewbench.folder import OutputFolder

FLAGS = ["--target", "outcome", "--cores", "1"]
POSITIVE = "<b>fraud</b>"


def write_claims(path, rows=400, leak=False):
    rng = np.random.default_rng(rows)
    size = rng.normal(size=rows)
    fraud = size + rng.normal(0, 0.7, rows) > 1.3
    frame = pd.DataFrame({"claim_id": [f"C{i:04}" for i in range(rows)], "size": size.round(3)})
    frame = frame.assign(
        shop=rng.choice(list("abc"), rows), outcome=np.where(fraud, POSITIVE, "ok")
    )
    if leak:
        frame["refund"] = np.where(fraud & (rng.random(rows) < 0.3), "yes", "no")
    frame.to_csv(path, index=False)
    return path


def compare(*arguments):
    command = [sys.executable, "-m", "skewbench", "compare", *map(str, arguments), *FLAGS]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def answer(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.fixture
def refusal(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    write_claims(tmp_path / "claims.csv")

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["skewbench", "compare", *FLAGS, *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        assert stop.value.code.startswith("Error: ") and "\n" not in stop.value.code
        return stop.value.code

    return call


def test_one_folder_through_a_first_run_a_failure_and_a_changed_file(tmp_path):
    file, out = write_claims(tmp_path / "my {claims} $x.csv", leak=True), tmp_path / "an out"
    flags = ["--methods", "org,rus,random_search", "--max-fits", "12", "--out", out]
    flags += ["--classifier", "logistic"]
    done = compare(file, *flags)
    assert done.returncode == 0, done.stderr
    assert "100%" in done.stderr and "\x1b" not in done.stdout
    page = (out / "report.html").read_text(encoding="utf-8")
    for text in (done.stdout, page):
        for words in ("Use logistic regression", "Of every 1,000 rows", "give the target away"):
            assert words in text
        assert "Set aside as an identifier" in text
    assert POSITIVE not in page and "No skill" in page
    results = pd.read_csv(out / "results.csv")
    assert set(results.method) == {"org", "rus", "random_search"}
    assert set(zip(results.protocol, results.status, strict=True)) == {("heldout", "ok")}
    chosen = json.loads((out / "decision.json").read_text(encoding="utf-8"))["chosen"]
    rows = results[results.method == chosen["method"]]
    first = pd.read_csv(out / "tables/thresholds.csv").iloc[0]
    assert first.caught_per_1000 == pytest.approx(1000 * rows.tp_tuned.sum() / 400)
    assert first.false_alarms_per_1000 == pytest.approx(1000 * rows.fp_tuned.sum() / 400)
    assert (out / "figures/calibration.png").is_file()

    before = answer(out)
    failed = compare(file, "--methods", "class_weight", "--classifier", "knn", "--out", out)
    assert failed.returncode == 1
    assert failed.stderr.splitlines()[-1].startswith("Error: No method gave a score")
    assert answer(out) == before

    os.utime(write_claims(file, rows=300), (0, 0))
    done = compare(file, *flags[-2:], "--methods", "org", "--capacity", "20%", "--out", out)
    assert done.returncode == 0, done.stderr
    assert "for a capacity of 20%" in done.stdout
    assert set(pd.read_csv(out / "results.csv").metric) == {"recall_at_top:0.2"}
    assert skewbench.load(out).recipe.promised.rows == 300
    assert len(list(out.glob("model-*"))) == 1

    page = (out / "report.html").read_bytes()
    (out / "report.html").unlink()
    report([out])
    assert (out / "report.html").read_bytes() == page
    (out / "decision.json").write_text("{}", encoding="utf-8")
    with pytest.raises(SkewbenchError, match=r"decision\.json is damaged"):
        report([out])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--target outcom", "Did you mean 'outcome'"),
        ("--metric mmc", "Did you mean 'mcc'"),
        ("--methods org,smot", "Did you mean 'smote'"),
        ("--pick tree:org", "Choose from"),
        ("--capacity 400", "covers all 400 rows"),
        ("--classifier os.system", "Unknown classifier"),
        ("--cost-miss 5", "Give both"),
        ("--cost-miss nan --cost-false-alarm 1", "Give both"),
        ("--precision 90", "0.25 or 25%"),
        ("--capacity 100%", "0.25 or 25%"),
        ("--precision 90% --metric f1", "either --metric or --precision"),
        ("--minutes 0", "above 0"),
        ("--max-fits 3", "10 or more"),
        ("--group outcome", "outcome"),
        ("--out claims.csv", "is a file"),
    ],
)
def test_bad_flags_get_one_line_and_leave_nothing(refusal, flags, message):
    assert message in refusal("claims.csv", *flags.split())
    assert [path.name for path in Path().iterdir()] == ["claims.csv"]


@pytest.mark.parametrize("content", [b"", bytes(range(256)) * 9, b"a,outcome\n" + b"1,ok\n" * 50])
def test_bad_files_get_one_line_and_leave_nothing(refusal, content):
    Path("claims.csv").write_bytes(content)
    refusal("claims.csv")
    assert not Path("results").exists()


def test_the_users_own_files_are_safe(refusal):
    shutil.copy("claims.csv", "results.csv")
    assert "did not write it" in refusal("results.csv", "--out", ".")
    assert "did not write it" in refusal("claims.csv", "--out", ".")


def test_one_folder_takes_one_run_at_a_time(refusal):
    with OutputFolder(Path("out")).locked():
        assert "Another run" in refusal("claims.csv", "--out", "out")


def test_a_default_folder_keeps_the_model_of_another_file_or_target(refusal, undrawn):
    quick = {"classifier": "logistic", "methods": "org", "progress": False}
    assert default_folder(Path("claims.north.csv.gz")) == Path("results/claims.north")
    Path("old").mkdir()
    old = write_claims(Path("old/claims.csv"), rows=300)
    skewbench.compare(old, "outcome", out=default_folder(old), **quick)
    before = answer(Path("results/claims"))
    assert "model of another table" in refusal("claims.csv")
    assert "model of the target 'outcome'" in refusal(old, "--target", "shop")
    assert "would be overwritten" in refusal(
        "results/claims/results.csv", "--out", "results/claims"
    )
    assert answer(Path("results/claims")) == before
    assert default_folder(write_claims(old, rows=200)) == Path("results/claims")
    old.unlink()
    assert "model of another table" in refusal("claims.csv")
    assert default_folder(Path("claims.csv"), replace=True) == Path("results/claims")
    stored = (path.read_bytes() for path in Path("results").rglob("*") if path.is_file())
    assert not any(str(Path.cwd()).encode() in content for content in stored)
