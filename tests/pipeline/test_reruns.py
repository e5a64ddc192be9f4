"""No change leaves an old score in place, and a change that cannot move one reruns nothing."""

import os
import sys
from pathlib import Path

import grimp
import pytest

from skewbench.bench.config import load_config
from skewbench.bench.pipeline import hooks, machine
from skewbench.bench.pipeline.benchmark import Benchmark
from skewbench.bench.pipeline.data_steps import fetch, prepare
from skewbench.bench.pipeline.reruns import (
    IGNORED_BY,
    entry_digest,
    history,
    is_sound,
    record_history,
)
from skewbench.bench.pipeline.settings import Access
from skewbench.config.entries import MethodEntry
from skewbench.config.sources import Source
from skewbench.errors import SkewbenchError
from skewbench.evaluate.fingerprint import PACKAGE
from skewbench.evaluate.methods.registry import METHODS
from skewbench.files import write_json
from skewbench.folder import OutputFolder

OPTIONAL = Access(mirror=None, allow_large=False, required=False)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_no_stage_ignores_a_module_that_it_imports():
    graph = grimp.build_graph("skewbench", cache_dir=None, exclude_type_checking_imports=True)
    named = {method.module for method in METHODS.values()}
    named |= {"skewbench.models.boosters", "skewbench.models.head"}
    starts = {
        "data": {m for m in graph.modules if m.startswith("skewbench.data.")},
        "scores": {"skewbench.bench.pipeline.run_steps", *named} & graph.modules,
        "results": {"skewbench.bench.curves", "skewbench.bench.merge"},
        "report": {"skewbench.bench.pipeline.report_steps"},
    }
    # The worker imports steps by name, and the package's __init__ its public names on first use.
    for module in graph.find_modules_directly_imported_by("skewbench"):
        graph.remove_import(importer="skewbench", imported=module)
    for stage, modules in starts.items():
        assert all((PACKAGE / part).exists() for part in IGNORED_BY[stage])
        parts = (part.removesuffix(".py").replace("/", ".") for part in IGNORED_BY[stage])
        ignored = tuple(f"skewbench.{part}." for part in parts)
        imported = modules.union(*map(graph.find_upstream_modules, modules))
        assert [module for module in imported if f"{module}.".startswith(ignored)] == [], stage


@pytest.mark.parametrize(
    ("file", "text", "matters"),
    [
        ("lib/far.py", "x = 1", True),
        ("lib/pack/deep/inner.py", "x = 1", True),
        ("own/tools/less.py", "x = 1", True),
        ("weights.txt", "# 1", True),
        ("lib/other.py", "x = 1", False),
        ("own/method.py", "# a comment", False),
        ("lib/pack/deep/inner.py", '"""A docstring."""', False),
    ],
)
def test_a_users_digest_follows_imports_and_arguments(project, monkeypatch, file, text, matters):
    files = {
        "own/method.py": "def f():\n    import far\n    importlib.import_module('tools.less')",
        "lib/far.py": "from pack.deep import inner",
    }
    empty = ("lib/pack/__init__.py", "lib/pack/deep/inner.py", "lib/other.py", "own/tools/less.py")
    files |= dict.fromkeys([*empty, "weights.txt"], "")

    def digest(folder, contents):
        for name, content in contents.items():
            project.write(f"{folder}/{name}", content)
        root = project.folder / folder
        monkeypatch.syspath_prepend(root / "lib")
        params = {"table": str(root / "weights.txt")}
        return entry_digest(MethodEntry(estimator="own/method.py:A", params=params).resolved(root))

    edited = files | {file: f"{files[file]}\n{text}"}
    assert (digest("before", files) != digest("after", edited)) == matters


def test_a_budget_reruns_only_the_methods_that_read_it(tmp_path):
    config = {"datasets": "vehicle", "methods": "org,eus"}
    few, many = (Benchmark(load_config(config | {"max_fits": n}, tmp_path)) for n in (30, 40))
    assert few.cell("vehicle", "svm_rbf", "org") == many.cell("vehicle", "svm_rbf", "org")
    assert few.cell("vehicle", "svm_rbf", "eus") != many.cell("vehicle", "svm_rbf", "eus")
    with pytest.raises(SkewbenchError, match="does not ask for the cell vehicle/svm_rbf/smote"):
        few.cell("vehicle", "svm_rbf", "smote")


def test_a_new_file_with_an_old_date_is_read_again(project):
    project.write_churn()
    source = Source(file=project.folder / "churn.csv", target="left")
    manifest = Path("manifest.json")
    fetch(source, OPTIONAL, manifest)
    prepare(source, manifest, Path("dataset.parquet"))
    assert is_sound(manifest)
    project.write_churn(200)
    os.utime(source.file, (1, 1))
    assert not is_sound(manifest)


def test_a_default_data_set_that_cannot_be_had_is_tried_again(tmp_path, monkeypatch):
    monkeypatch.setenv("SKEWBENCH_OFFLINE", "1")
    monkeypatch.setenv("SKEWBENCH_CACHE", str(tmp_path))
    manifest = Path("manifest.json")
    fetch(Source(url="http://127.0.0.1:9/absent.csv", target="y"), OPTIONAL, manifest)
    assert "unavailable" in manifest.read_text()
    assert not is_sound(manifest)


def test_a_run_from_another_folder_makes_everything_again(tmp_path, monkeypatch):
    out = tmp_path / "out"

    def start_in(name):
        (tmp_path / name).mkdir(exist_ok=True)
        monkeypatch.chdir(tmp_path / name)
        token = history(out).read_text()
        record_history(out)
        return token

    first = start_in("here")
    assert start_in("here") == first
    start_in("elsewhere")
    assert start_in("here") != first


def test_a_deleted_or_replaced_answer_is_published_again(tmp_path):
    folder = OutputFolder(tmp_path / "out")
    receipt = tmp_path / "receipt.json"
    folder.publish({"tables/a.tex": b"a"})
    write_json(receipt, folder.written())
    assert hooks.is_published(folder.path, receipt)
    (folder.path / "tables/a.tex").unlink()
    assert not hooks.is_published(folder.path, receipt)
    folder.publish({"tables/a.tex": b"b"})
    assert not hooks.is_published(folder.path, receipt)


def test_a_folder_with_a_model_is_no_outdir():
    with pytest.raises(SkewbenchError, match="holds a model"):
        hooks.require_no_model(Path(__file__).parents[1] / "stored/format_1")


@pytest.mark.parametrize(("flags", "cores"), [(["-j", "1"], None), (["-nj1"], None), ([], "all")])
def test_the_default_cores_give_way_to_a_limit_on_jobs(monkeypatch, flags, cores):
    monkeypatch.setattr(sys, "argv", ["snakemake", *flags])
    assert machine.default_cores() == cores
