"""Each format_N/ has models that were stored in that format, and their scores. Keep them as is."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import skewbench
from skewbench.advice.recipe import STORED_CLASSES

STORED = Path(__file__).parent
MODELS = sorted(path.parent for path in STORED.glob("format_[23]/*/recipe.json"))
WITH_REPORT = [folder for folder in MODELS if (folder / "report.md").exists()]


def name(folder):
    return f"{folder.parent.name}/{folder.name}"


def assert_scores_as_stored(folder, frozen):
    expected = pd.read_csv(frozen.with_suffix(".csv"), keep_default_na=False)
    scored = skewbench.load(folder).score_rows(frozen.with_name("new.csv"), reasons=2)
    pd.testing.assert_frame_equal(scored, expected, check_dtype=False, rtol=0, atol=1e-9)


def test_every_class_that_a_model_can_hold_is_frozen():
    held = set()
    for path in STORED.glob("format_*/*/model-*.npz"):
        with np.load(path) as arrays:
            held |= set(re.findall(r'"\$": "(\w+)"', arrays["outline"].tobytes().decode()))
    assert held - {"array"} == set(STORED_CLASSES)


@pytest.mark.parametrize("frozen", MODELS, ids=name)
def test_a_model_gives_its_scores_labels_and_reasons(frozen):
    assert_scores_as_stored(frozen, frozen)


@pytest.mark.parametrize("frozen", MODELS, ids=name)
def test_a_model_that_is_saved_again_is_the_same(frozen, tmp_path):
    skewbench.load(frozen).save(tmp_path)
    assert_scores_as_stored(tmp_path, frozen)
    # Release 0.2.0 asks for an upgrade when it meets a format above 2.
    assert json.loads((tmp_path / "recipe.json").read_bytes())["format_version"] > 2


def test_a_model_with_history_and_amounts_gives_its_list():
    root = STORED / "format_3_events"
    model = skewbench.load(root / "model")
    scored = model.score_rows(root / "new.csv", reasons=2, history=root / "past.csv.gz")
    expected = pd.read_csv(root / "model.csv", keep_default_na=False)
    pd.testing.assert_frame_equal(scored, expected, check_dtype=False, rtol=0, atol=1e-9)


@pytest.mark.parametrize("frozen", WITH_REPORT, ids=name)
def test_a_whole_folder_gives_its_report_again(frozen, tmp_path):
    folder = shutil.copytree(frozen, tmp_path / "copy")
    subprocess.run([sys.executable, "-m", "skewbench", "report", folder], check=True)
    assert_scores_as_stored(folder, frozen)
    then, now = (
        (place / "report.md").read_text(encoding="utf-8").split("\n\n")
        for place in (frozen, folder)
    )
    facts = [block for block in then if block.startswith(("|", "Use "))]
    assert len(facts) > 4 and set(facts) <= set(now)
