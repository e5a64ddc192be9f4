import csv
import subprocess
import sys

import numpy as np
import pytest
from pydantic import ValidationError
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, fbeta_score

from skewbench.config.catalogue import catalogue, further_suite_names, suite_names, workflow_root
from skewbench.config.sources import DEFAULT_BACKBONE, Source
from skewbench.data.load import load_dataset
from skewbench.errors import SkewbenchError

with (workflow_root() / "workflow/suite.csv").open() as stream:
    SUITE = list(csv.DictReader(stream))


@pytest.fixture
def mirrored(mirror, monkeypatch):
    monkeypatch.setenv("SKEWBENCH_MIRROR", str(mirror))


def test_every_entry_is_valid_credited_and_survives_json():
    entries = catalogue()
    assert (len(suite_names()), len(further_suite_names()), len(entries)) == (57, 15, 134)
    assert len({entries[name]["family"] for name in suite_names()}) == 28
    for entry in entries.values():
        source = Source.model_validate(entry)
        assert source.title and source.credit and source.family
        assert Source.model_validate_json(source.model_dump_json()) == source
    assert all(field.description for field in Source.model_fields.values())


def test_names_mean_the_same_files_as_in_imbalanced_learn(tmp_path):
    from imblearn.datasets import fetch_datasets

    members = {n: e["member"] for n, e in catalogue().items() if e.get("format") == "imblearn"}
    (tmp_path / "zenodo").mkdir()
    for name, member in members.items():
        np.savez(tmp_path / "zenodo" / member, data=[name], label=[1])
    theirs = fetch_datasets(data_home=str(tmp_path), download_if_missing=False)
    assert {name: bunch.data[0] for name, bunch in theirs.items()} == {n: n for n in members}


@pytest.mark.parametrize("row", SUITE, ids=lambda row: row["name"])
def test_suite_sets_have_their_listed_size(row, request):
    if row["collection"] == "zenodo":
        request.getfixturevalue("mirrored")
    dataset = load_dataset(row["name"])
    assert dataset.X.shape == (int(row["rows"]), int(row["features"]))
    assert dataset.y.sum() == int(row["positives"])


def test_nominal_and_missing_values_are_kept():
    assert set(load_dataset("flare-F").kinds.values()) == {"categorical"}
    assert load_dataset("cleveland-0_vs_4").X.isna().sum().sum() == 4


def test_two_gaussians_give_the_published_scores():
    data = load_dataset("two_gaussians")
    model = LogisticRegression().fit(data.X[~data.is_test], data.y[~data.is_test])
    scores = [f1_score(data.y[r], model.predict(data.X[r])) for r in (~data.is_test, data.is_test)]
    assert scores == pytest.approx([0.2750, 0.2904], abs=1e-3)


@pytest.mark.parametrize("ratio", [5, 10, 25, 50])
def test_checkerboard_cells_alternate(ratio):
    data = load_dataset(f"checkerboard_{ratio}")
    assert np.bincount(data.y).tolist() == [80 * ratio, 80]
    colour = np.floor(data.X.to_numpy()).sum(axis=1) % 2
    assert (colour == data.y).mean() == pytest.approx(0.80, abs=0.05)
    assert data.X.equals(load_dataset(f"checkerboard_{ratio}").X)


def test_the_uci_originals(mirrored):
    original, keel = load_dataset("vehicle_uci"), load_dataset("vehicle")
    assert sorted(np.c_[original.X, original.y].tolist()) == sorted(np.c_[keel.X, keel.y].tolist())
    blocks = load_dataset("page_blocks_uci")
    assert (blocks.X.shape, blocks.y.sum()) == ((5473, 10), 560)


def test_sms_has_the_papers_vocabulary_and_score(mirrored):
    data = load_dataset("sms_spam")
    terms = TfidfVectorizer().fit_transform(data.X["text"])
    assert (data.kinds, terms.shape, data.y.sum()) == ({"text": "text"}, (5574, 8749), 747)
    X = TruncatedSVD(100, random_state=0).fit_transform(terms)
    predicted = LogisticRegression(C=10).fit(X, data.y).predict(X)
    assert 0.936 < fbeta_score(data.y, predicted, beta=0.5) < 0.945


def test_fraud_keeps_every_row_and_drops_time(mirrored):
    data = load_dataset("credit_fraud")
    assert (data.X.shape, data.y.sum()) == ((284807, 29), 492)
    assert list(data.X) == [*(f"V{index}" for index in range(1, 29)), "Amount"]


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(SkewbenchError, match="Did you mean 'vehicle'"):
        load_dataset("vehicel")


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"target": "y"}, "needs one of"),
        ({"fiel": "a.csv"}, "Extra inputs"),
        ({"url": "a.csv"}, "pattern"),
        ({"kaggle": "slug"}, "pattern"),
        ({"file": "a.csv", "sha256": "abc"}, "pattern"),
        ({"file": "a.csv", "negative": 0}, "do not apply"),
        ({"file": "a.csv", "entity": "card"}, "need `time`"),
        ({"file": "a.csv", "label_delay": 0}, "need `time`"),
        ({"file": "a.csv", "time": "t", "label_delay": "3m"}, "Give a duration"),
        ({"file": "a.csv", "time": "t", "label_delay": -1}, "Give a duration"),
        ({"file": "a.csv", "time": "t", "entity": ["a", "a"]}, "twice"),
        ({"file": "a.csv", "time": "t", "entity": "t"}, "cannot be the entity"),
        ({"file": "a.csv", "target": "y", "amount": "y"}, "cannot be the amount"),
        ({"file": "a.csv", "further_urls": {"http://localhost/b": "0" * 64}}, "`preparation`"),
        ({"images": "a", "target": "y"}, "needs `labels`"),
        ({"images": "a", "labels": "b", "target": "y", "group_pattern": "("}, "regular"),
    ],
)
def test_bad_entries_are_refused(entry, message):
    with pytest.raises(ValidationError, match=message):
        Source(**entry)


@pytest.mark.parametrize("delay", ["7d", "36 hours", 0, 2, 1.5])
def test_a_delay_is_stored_as_given(delay):
    source = Source(file="a.csv", time="t", entity="card", label_delay=delay)
    stored = Source.model_validate_json(source.model_dump_json())
    assert (stored.entity, repr(stored.label_delay)) == (["card"], repr(delay))


def test_resolving_makes_folders_absolute_and_leaves_hub_names(tmp_path):
    source = Source(images="eyes", labels="a.csv", target="y").resolved(tmp_path)
    assert source.local_files() == [tmp_path / "eyes", tmp_path / "a.csv"]
    assert source.backbone == DEFAULT_BACKBONE
    (tmp_path / "model").mkdir()
    local = source.model_copy(update={"backbone": "model"}).resolved(tmp_path)
    assert local.backbone == str(tmp_path / "model")


def test_probing_the_catalogue_imports_no_heavy_library(tmp_path):
    code = """
import sys
from skewbench.config.catalogue import catalogue
from skewbench.config.sources import Source
from skewbench.data.fetch import probe
entries = catalogue().values()
print(sum(probe(Source(**entry), mirror=None, allow_large=True) is None for entry in entries))
print({"numpy", "pandas", "sklearn", "kaggle", "torch"} & set(sys.modules))
"""
    environment = {"HOME": str(tmp_path), "SKEWBENCH_OFFLINE": "1"}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert output.split() == ["60", "set()"]
    assert not any(tmp_path.iterdir())
