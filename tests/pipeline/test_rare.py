"""What the preset `rare` rests on: the cap, fair baselines, and the record of versions."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from skewbench.bench.config import load_config
from skewbench.bench.layout import lay_out
from skewbench.bench.merge import merge
from skewbench.bench.pipeline.benchmark import Benchmark
from skewbench.bench.pipeline.run_steps import split
from skewbench.bench.pipeline.settings import Splitting
from skewbench.data.load import load_dataset
from skewbench.errors import SkewbenchError
from skewbench.evaluate.results import Results
from skewbench.evaluate.split import Split
from skewbench.files import read_json, write_json


def test_the_cap_keeps_the_rate_and_every_test_row(tmp_path):
    load_dataset("vehicle").save(tmp_path / "data.parquet")
    write_json(tmp_path / "manifest.json", {"checksums": {}})

    def first_split(rows):
        config = {"preset": "rare", "datasets": "vehicle", "train_rows": rows}
        how = Benchmark(load_config(config, tmp_path)).splitting("vehicle")
        files = tmp_path / "data.parquet", tmp_path / "manifest.json", tmp_path
        split(Splitting.model_validate_json(how), *files)
        return Split.load(tmp_path / "0.npz"), read_json(tmp_path / "about.json")["notes"]

    whole, plain_notes = first_split(1000)
    capped, notes = first_split(200)
    assert len(capped.y) == 200 < len(whole.y)
    assert capped.y.mean() == pytest.approx(whole.y.mean(), abs=0.005)
    assert np.array_equal(capped.test_rows, whole.test_rows)
    assert "200 rows" in notes[-1] and notes[:-1] == plain_notes


@pytest.mark.parametrize("preset", ["rare", "field", "suite"])
def test_each_remedy_has_a_baseline_of_its_own_encoding(preset, tmp_path):
    cells = lay_out(load_config({"preset": preset}, tmp_path)).cells
    remedies = [cell for cell in cells.values() if not cell.info.own_model]
    assert {"smote", "tu_bagging"} <= {cell.method for cell in remedies}
    for cell in remedies:
        if baseline := cells.get(f"{cell.dataset}/{cell.classifier}/org"):
            assert cell.encoding == baseline.encoding
        else:
            assert cell.pair == ("full_tree", "spe")  # a model in its own right


def test_a_merge_hides_no_version():
    stored = Results.load(Path(__file__).parents[1] / "stored/results_0_2")

    def made_with(**versions):
        packages = stored.provenance["packages"] | versions
        return replace(stored, provenance=stored.provenance | {"packages": packages})

    merged = merge(made_with(catboost="1.2.8", flaml="2.8.0"), made_with(catboost="1.2.10"))
    assert merged.provenance["packages"]["catboost"] == "1.2.8 and 1.2.10"
    assert merged.provenance["packages"]["flaml"] == "2.8.0"
    with pytest.raises(SkewbenchError, match="version of lightgbm"):
        merge(made_with(lightgbm="4.6.0"), made_with(lightgbm="4.7.0"))
