"""Today's code still gives a sample of the committed scores."""

from functools import cache
from pathlib import Path

import pytest

from skewbench.bench.config import load_config
from skewbench.bench.pipeline.benchmark import Benchmark
from skewbench.bench.pipeline.run_steps import split
from skewbench.bench.pipeline.settings import Splitting
from skewbench.data.load import load_dataset
from skewbench.evaluate.results import Results
from skewbench.evaluate.run import evaluate
from skewbench.evaluate.split import Split
from skewbench.files import read_json, write_json

REPORTS = Path(__file__).parents[2] / "reports"
SAMPLE = {
    ("paper", "vehicle"): ["svm_rbf/org", "svm_rbf/enn", "svm_rbf/nearmiss"],
    ("suite", "haberman"): ["logistic/smote", "tree/spe", "tree/tu_plus", "boosting/org"],
    ("field", "motorcycle_claim"): ["logistic/org", "lightgbm_default/org"],
    ("field", "wilms_relapse"): ["tree/tu_plus", "full_tree/spe", "own/rare_event"],
    ("field", "hpc_job_length"): ["logistic/org"],
    ("rare", "abalone_19"): ["lightgbm_small/smote", "own/rare_event"],
}
# No field data set comes with the install. So that the field's models are checked without a mirror
# too, these are their scores in release 0.2.0 on the first fold of haberman: average precision,
# and MCC at the tuned threshold.
FIELD_MODELS = {
    "logistic/org": (0.53631, 0.39394),
    "lightgbm_default/org": (0.44389, 0.22426),
    "tree/tu_plus": (0.46473, 0.27059),
    "full_tree/spe": (0.41835, 0.24816),
}
committed = cache(Results.load)


def first_runs(preset, dataset, names, folder):
    """The rows of each cell's first run. The splits are left in `folder`."""
    bench = Benchmark(load_config({"preset": preset, "datasets": dataset}, folder))
    load_dataset(dataset).save(folder / "data.parquet")
    write_json(folder / "manifest.json", {"checksums": {}})
    how = Splitting.model_validate_json(bench.splitting(dataset))
    split(how, folder / "data.parquet", folder / "manifest.json", folder)
    cells = {name: bench.layout.cells[f"{dataset}/{name}"] for name in names}
    return {name: evaluate(c, 0, Split.load(folder / "0.npz")).rows for name, c in cells.items()}


@pytest.mark.parametrize(("preset", "dataset"), SAMPLE)
def test_the_first_run_of_some_cells(preset, dataset, tmp_path, request, monkeypatch):
    if preset in ("field", "rare"):  # the others come with the install
        monkeypatch.setenv("SKEWBENCH_MIRROR", str(request.getfixturevalue("mirror")))
    runs = first_runs(preset, dataset, SAMPLE[preset, dataset], tmp_path)
    results = committed(REPORTS / preset)
    facts = results.provenance["datasets"][dataset]
    assert read_json(tmp_path / "about.json")["splits"] == facts["splits"]

    stored = results.rows.query("dataset == @dataset and run == 0")
    stored = stored.set_index(["classifier", "method", "metric", "setting"]).score
    for name, rows in runs.items():
        for row in rows:
            before = stored[*name.split("/"), row["metric"], row["setting"]]
            assert row["score"] == pytest.approx(before, abs=1e-4), name


def test_the_fields_models_score_as_released_on_data_that_come_with_the_install(tmp_path):
    for name, rows in first_runs("field", "haberman", FIELD_MODELS, tmp_path).items():
        scores = [row["score_tuned"] for row in rows]
        assert scores == pytest.approx(FIELD_MODELS[name], abs=1e-4), name
