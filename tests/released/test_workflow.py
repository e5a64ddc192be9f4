"""The workflow takes each key and name of the manual, and writes each column."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

from tests.released.frozen import FLAGS, KEYS, NAMES

CONFIG = yaml.safe_load(Path(__file__).with_name("every_key.yaml").read_text())
RULE = """\
rule joined:
    input:
        predictions("claims", "weak", "smaller"),
        OUT / "summary.csv",
    output:
        touch("joined.txt"),
"""


def run(folder, config, *words):
    (folder / "mine.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "skewbench", "run", *words, "--configfile", "mine.yaml"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def project(tmp_path_factory, claims):
    folder = tmp_path_factory.mktemp("project")
    claims.to_csv(folder / "claims.csv", index=False)
    (folder / "mine.smk").write_text(RULE)
    run(folder, CONFIG, "joined", "--cores", "1")
    return folder


def test_the_config_has_every_key():
    define = CONFIG["define"]
    entries = {
        "Settings": [CONFIG],
        "Adjustment": CONFIG["adjust"],
        "Definitions": [define],
        "DatasetEntry": define["datasets"].values(),
        "MethodEntry": define["methods"].values(),
        "ClassifierEntry": define["classifiers"].values(),
    }
    for kind, keys in KEYS.items():
        assert set(keys) <= set().union(*entries[kind])


def test_a_run_follows_the_config_and_writes_every_column(project):
    out = project / "first"
    for name in ("results.csv", "summary.csv"):
        assert set(pd.read_csv(out / name)) >= set(NAMES[name])
    assert set(pd.read_parquet(out / "predictions")) >= set(NAMES["predictions"])
    rows = pd.read_csv(out / "results.csv")
    assert sorted(rows.method) == ["org", "org", "smaller", "smaller"]
    assert set(zip(rows.classifier, rows.metric, rows.status, strict=True)) == {
        ("weak", "f2", "ok")
    }
    assert json.loads((out / "provenance.json").read_text())["config"]["seed"] == 3
    assert (project / "joined.txt").exists()


def test_a_dry_run_on_slurm_takes_every_name(project):
    # An adjustment must name known data sets, but does not need their files.
    all_data = {"datasets": NAMES["datasets"] + NAMES["groups"], "runs": 1}
    changes = {
        "preset": "field",
        "outdir": "second",
        "base": "first",
        "methods": [*NAMES["methods"], "smaller"],
        "classifiers": [*NAMES["classifiers"], "weak"],
        "adjust": [*CONFIG["adjust"], all_data],
    }
    target = "second/predictions/claims/logistic/rus/0.parquet"
    plan = run(project, CONFIG | changes, target, "-n", *FLAGS["run"])
    assert "run_cell" in plan and "profiles/slurm" in plan


# The two tests above use the others.
@pytest.mark.parametrize("preset", sorted(set(NAMES["presets"]) - {"suite", "field"}))
def test_each_preset_plans_its_cells(tmp_path, preset):
    config = {"preset": preset, "datasets": "vehicle", "methods": "org", "classifier": "tree"}
    assert "run_cell" in run(
        tmp_path, config | {"metric": "f1"}, f"results/{preset}/summary.csv", "-n"
    )


def test_merge_and_report(cli, project):
    shutil.copytree(project / "first", "part")
    cli("merge", "part", project / "first", "--out", "whole")
    cli("report", "whole", "--out", "rebuilt")
    assert sorted(pd.read_csv("rebuilt/summary.csv").method) == ["org", "smaller"]
    page = Path("rebuilt/report.md").read_text()
    assert "Old claims" in page and "Fewer paid claims" in page
    assert Path("rebuilt/report.html").exists()
    assert not cli.unused_flags("merge") and not cli.unused_flags("report")
