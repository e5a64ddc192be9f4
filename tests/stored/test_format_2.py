"""Release 0.2.0 stored these models and wrote these scores. Never make them anew."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import skewbench

STORED = Path(__file__).with_name("format_2")
MODELS = sorted(folder.name for folder in STORED.iterdir() if folder.is_dir())


def assert_scores_as_stored(folder, name):
    expected = pd.read_csv(STORED / f"{name}.csv", keep_default_na=False)
    scored = skewbench.load(folder).score_rows(STORED / "new.csv", reasons=2)
    pd.testing.assert_frame_equal(scored, expected, check_dtype=False, rtol=0, atol=1e-9)


@pytest.mark.parametrize("name", MODELS)
def test_a_model_gives_its_scores_labels_and_reasons(name):
    assert_scores_as_stored(STORED / name, name)


@pytest.mark.parametrize("name", MODELS)
def test_a_model_that_is_saved_again_is_the_same(name, tmp_path):
    skewbench.load(STORED / name).save(tmp_path)
    assert_scores_as_stored(tmp_path, name)
    # Release 0.2.0 asks for an upgrade when it meets a format above 2.
    assert json.loads((tmp_path / "recipe.json").read_bytes())["format_version"] > 2


@pytest.mark.parametrize("name", ["booster", "many_classes"])
def test_a_whole_folder_gives_its_report_again(name, tmp_path):
    folder = shutil.copytree(STORED / name, tmp_path / name)
    subprocess.run([sys.executable, "-m", "skewbench", "report", folder], check=True)
    assert_scores_as_stored(folder, name)
    then, now = (
        (place / "report.md").read_text(encoding="utf-8").split("\n\n")
        for place in (STORED / name, folder)
    )
    facts = [block for block in then if block.startswith(("|", "Use ", "**Use "))]
    assert len(facts) > 4 and set(facts) <= set(now)
