"""No change leaves an old score in place. The package under test is a copy that gets edited."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from skewbench.bench.pipeline import code
from skewbench.config.entries import MethodEntry

ROOT = Path(__file__).parents[2]
KEEP = """
import importlib
from helper import ROWS

class Keep:
    def fit_resample(self, X, y):
        rows = ROWS - importlib.import_module("tools.less").ROWS
        return X[:rows], y[:rows]
"""


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def cells(jobs):
    return {job.split("/")[2] for job in jobs if job.startswith("run ")}


def test_editing_the_package_or_a_helper_reruns_the_cells(project):
    copy = project.folder / "copy"
    for name in ("src", "workflow"):
        shutil.copytree(ROOT / name, copy / name)
    package = copy / "src/skewbench"
    project.env |= {"PYTHONPATH": str(copy / "src"), "PYTHONDONTWRITEBYTECODE": "1"}
    project.write("mine/keep.py", KEEP)
    project.write("mine/helper.py", "ROWS = 800")
    project.write("mine/tools/less.py", "ROWS = 0")
    methods = {"keep": {"estimator": "mine/keep.py:Keep"}}
    config = {"datasets": "vehicle", "classifiers": "tree", "define": {"methods": methods}}
    config |= {"methods": "easy_ensemble,random_search,keep", "grid_size": 1, "members": 4}

    def run():
        jobs = project.run("summary.csv", **config)
        return cells(jobs), project.table("summary.csv").set_index("method")

    _, first = run()
    assert first.n_kept["keep"] == 800
    project.write("mine/helper.py", "ROWS = 700")
    project.write("mine/tools/less.py", "ROWS = 10")
    edit(package / "report/words.py", "Numbers and lists", "Words")
    ran, summary = run()
    assert (ran, summary.n_kept["keep"]) == ({"keep"}, 690)

    edit(package / "methods/registry.py", 'bagging", "hard"', 'bagging", "soft"')
    assert run()[1].score["easy_ensemble"] != first.score["easy_ensemble"]
    (package / "reward/fast/tree.py").write_text("raise RuntimeError('broken')")
    assert run()[1].status["random_search"] == "failed"


def test_every_file_that_a_score_can_depend_on_is_in_its_digest(tmp_path, monkeypatch):
    script = (
        "import sys, skewbench.bench.pipeline.steps as steps\n"
        "from importlib import import_module\n"
        "from skewbench.evaluate.methods.registry import METHODS\n"
        "for step in ('fetch', 'prepare', 'split', 'select', 'run'):\n"
        "    import_module(f'{steps.__name__}.{step}')\n"
        "for method in METHODS.values(): import_module(method.module)\n"
        "print(*{name.split('.')[1] for name in sys.modules if name.startswith('skewbench.')})"
    )
    parts = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"reward", "methods", "data", "config"} <= set(parts)
    package = shutil.copytree(code.PACKAGE, tmp_path / "p", ignore=shutil.ignore_patterns("*.nb?"))
    monkeypatch.setattr(code, "PACKAGE", package)
    files = [
        p for part in parts for p in [*package.glob(f"{part}/**/*.py"), *package.glob(f"{part}.py")]
    ]
    seen = set()
    for file in files:
        file.write_bytes(file.read_bytes() + b"\n0")
        seen.add(code.of_source.__wrapped__(*code._AFTER_SCORES))
    assert len(seen) == len(files) > 150


@pytest.mark.parametrize("changed", ["lib/far.py", "lib/pack/deep/inner.py", "weights.txt"])
def test_a_users_digest_follows_imports_and_arguments(project, monkeypatch, changed):
    project.write("own/method.py", "def f():\n    import far")
    project.write("lib/far.py", "from pack.deep import inner")
    for name in ("lib/pack/__init__.py", "lib/pack/deep/inner.py", "weights.txt", "lib/other.py"):
        project.write(name, "")
    monkeypatch.syspath_prepend(project.folder / "lib")
    monkeypatch.chdir(project.folder)
    entry = MethodEntry(estimator="own/method.py:Mine", params={"table": "weights.txt"})

    def digest_after(name):
        with (project.folder / name).open("a") as stream:
            stream.write("\n1")
        code._of_class.cache_clear()
        return code.of_entry(entry.resolved(project.folder))

    assert digest_after("lib/other.py") == digest_after("lib/other.py") != digest_after(changed)


def test_a_new_file_with_an_old_date_and_a_run_from_another_folder(project):
    config = project.write_churn()
    project.run("summary.csv", **config)
    project.write_churn(200)
    os.utime(project.folder / "churn.csv", (1, 1))
    project.run("summary.csv", **config)
    assert set(project.table().n_train) == {200}

    config["define"]["datasets"]["churn"]["file"] = str(project.folder / "churn.csv")
    project.out, here = project.folder / "shared", project.folder
    (here / "elsewhere").mkdir()
    scores = []
    for folder, depth in ((here, 1), (here / "elsewhere", 9), (here, 1)):
        project.folder, pin = folder, {"tree": {"params": {"max_depth": depth}}}
        config["define"]["datasets"]["churn"]["classifier"] = pin
        project.run("summary.csv", **config)
        scores.append(project.table().score.item())
    assert scores[0] == scores[2] < scores[1]
