"""Today's code still gives a sample of the committed scores."""

from functools import cache
from pathlib import Path

import pytest

from skewbench.bench.config import load_config
from skewbench.bench.pipeline.benchmark import Benchmark
from skewbench.bench.pipeline.settings import Splitting
from skewbench.bench.pipeline.steps.split import split
from skewbench.data.load import load_dataset
from skewbench.evaluate.results import Results
from skewbench.evaluate.run import run_once
from skewbench.evaluate.split import Split
from skewbench.files import read_json, write_json

REPORTS = Path(__file__).parents[2] / "reports"
SAMPLE = {
    ("paper", "vehicle"): ["svm_rbf/org", "svm_rbf/enn", "svm_rbf/nearmiss"],
    ("suite", "haberman"): ["logistic/smote", "tree/spe", "tree/tu_plus", "boosting/org"],
    ("field", "motorcycle_claim"): ["logistic/org", "lightgbm_default/org", "own/rare_event"],
    ("field", "wilms_relapse"): ["tree/tu_plus", "full_tree/spe", "own/rare_event"],
    ("field", "hpc_job_length"): ["logistic/org", "own/rare_event"],
}
committed = cache(Results.load)


@pytest.mark.parametrize(("preset", "dataset"), SAMPLE)
def test_the_first_run_of_some_cells(preset, dataset, tmp_path, request, monkeypatch):
    if preset == "field":  # the other two come with the install
        monkeypatch.setenv("SKEWBENCH_MIRROR", str(request.getfixturevalue("mirror")))
    bench = Benchmark(load_config({"preset": preset, "datasets": dataset}, tmp_path))
    load_dataset(dataset).save(tmp_path / "data.parquet")
    write_json(tmp_path / "manifest.json", {"checksums": {}})
    how = Splitting.model_validate_json(bench.splitting(dataset))
    split(how, tmp_path / "data.parquet", tmp_path / "manifest.json", tmp_path)
    results = committed(REPORTS / preset)
    facts = results.provenance["datasets"][dataset]
    assert read_json(tmp_path / "about.json")["splits"] == facts["splits"]

    stored = results.rows.query("dataset == @dataset and run == 0")
    stored = stored.set_index(["classifier", "method", "metric", "setting"]).score
    for name in SAMPLE[preset, dataset]:
        cell = bench.layout.cells[f"{dataset}/{name}"]
        for row in run_once(cell, 0, Split.load(tmp_path / "0.npz")).rows:
            before = stored[cell.classifier, cell.method, row["metric"], row["setting"]]
            assert row["score"] == pytest.approx(before, abs=1e-4), name
