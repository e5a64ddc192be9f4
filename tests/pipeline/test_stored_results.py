"""Results of releases 0.1 (21f679b) and 0.2 (7dd19af) still open, merge and serve as a base."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from skewbench.bench.config import load_config
from skewbench.bench.pipeline.benchmark import Benchmark
from skewbench.bench.pipeline.report_steps import aggregate
from skewbench.bench.pipeline.reruns import entry_digests
from skewbench.bench.pipeline.settings import About
from skewbench.cli.app import app
from skewbench.config.entries import MethodEntry
from skewbench.errors import SkewbenchError
from skewbench.evaluate.provenance import RESULT_FILES, edited_methods
from skewbench.evaluate.results import Results

STORED = Path(__file__).parents[1] / "stored"
SHARED = {"preset": "suite", "datasets": "haberman", "metrics": "mcc"}
SHARED |= {"folds": 2, "repeats": 1, "grid_size": 1}
CELLS = {
    "results_0_1": {"classifiers": "tree", "methods": "org,rus"},
    "results_0_2": {"classifiers": "lightgbm,mlp", "methods": "org"},
}


def scores(folder):
    return sorted(pd.read_csv(folder / "results.csv").score)


def command(*words):
    done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.output


@pytest.mark.parametrize("name", CELLS)
def test_the_report_is_rebuilt(name, tmp_path):
    folder = shutil.copytree(STORED / name, tmp_path / name)
    command("report", folder)
    stored = pd.read_csv(folder / "results.csv").query("method == 'org' and scored_on == 'test'")
    for mean in stored.groupby("classifier").score.mean():
        assert f"{abs(mean):.3f}" in (folder / "report.md").read_text()


def test_the_two_merge(tmp_path):
    command("merge", *(STORED / name for name in CELLS), "--out", tmp_path)
    assert scores(tmp_path) == sorted(score for name in CELLS for score in scores(STORED / name))


@pytest.mark.parametrize("name", CELLS)
def test_as_a_base_every_cell_is_reused(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = SHARED | CELLS[name] | {"base": STORED / name}
    bench = Benchmark(load_config(config, tmp_path))
    assert bench.jobs == []
    about = About.model_validate_json(bench.about)
    aggregate(about, [], [], [], [], bench.base_files, [tmp_path / file for file in RESULT_FILES])
    pd.testing.assert_frame_equal(Results.load(tmp_path).rows, Results.load(STORED / name).rows)

    other_seed = Benchmark(load_config(config | {"seed": 1}, tmp_path))
    with pytest.raises(SkewbenchError, match="`seed` is 0 in one and 1"):
        assert other_seed.jobs


def test_a_remedy_is_not_set_against_a_baseline_that_was_tuned_otherwise(tmp_path):
    config = SHARED | {"classifiers": "lightgbm", "methods": "org,rus"}
    bench = Benchmark(load_config(config | {"base": STORED / "results_0_2"}, tmp_path))
    with pytest.raises(SkewbenchError, match="`params` of haberman/lightgbm"):
        assert bench.jobs


def test_a_users_class_is_known_by_its_bytes_or_by_its_code(tmp_path):
    def described(folder, text):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "mine.py").write_text(text)
        digests = entry_digests(MethodEntry(estimator=f"{tmp_path / folder}/mine.py:Mine"))
        return {"methods": {"mine": {"entry": {"estimator": "mine.py:Mine"}} | digests}}

    now = described("same", "class Mine: pass\n")
    # As release 0.2.0 recorded that file.
    then = {
        "methods": {"mine": {"entry": {"estimator": "mine.py:Mine"}, "source": "02fc07030d341fa1"}}
    }
    assert not edited_methods(now, then)
    assert not edited_methods(described("commented", "class Mine: pass  # why\n"), now)
    assert edited_methods(described("edited", "class Mine: x = 1\n"), now) == {"mine"}
