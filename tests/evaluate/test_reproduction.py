"""The paper's recipes, as the config holds them, give the published scores."""

from functools import cache
from pathlib import Path

import pytest

from skewbench.bench.config import load_config
from skewbench.bench.layout import lay_out
from skewbench.data.load import load_dataset
from skewbench.evaluate.run import evaluate


@pytest.fixture(scope="module")
def scores(splits_of):
    @cache
    def split(dataset, scaling, text_terms, *standardise):
        return splits_of(
            load_dataset(dataset), "paper", scaling, text_terms=text_terms, standardise=standardise
        )[0]

    def of(key):
        dataset, _, method = key.split("/")
        config = load_config({"preset": "paper", "datasets": dataset, "methods": method}, Path())
        cell = lay_out(config).cells[key]
        entry = config.datasets[dataset]
        rows = evaluate(
            cell, 0, split(dataset, entry.scaling, entry.text_terms, *entry.standardise)
        ).rows
        return [row for row in rows if row["metric"] == cell.metrics[0]]

    return of


@pytest.mark.parametrize(
    ("cell", "expected", "tolerance"),
    [
        ("vehicle/svm_rbf/org", [0.935699], 1e-6),
        ("vehicle/svm_rbf/tomek", [0.938146], 1e-6),
        ("vehicle/svm_rbf/allknn", [0.857956], 1e-6),
        ("vehicle/svm_rbf/enn", [0.877197], 1e-6),
        ("vehicle/svm_rbf/eus", [0.960], 6e-3),  # one run; a bias to drop rows gives under 0.953
        ("page_blocks/svm_rbf/org", [0.897876], 1e-6),
        ("page_blocks/svm_rbf/tomek", [0.894907], 1e-6),
        ("page_blocks/svm_rbf/allknn", [0.866841], 1e-6),
        ("page_blocks/svm_rbf/enn", [0.878248], 1e-6),
        ("two_gaussians/logistic/org", [0.2750, 0.2904], 1e-4),
        ("two_gaussians/knn/org", [0.356, 0.268], 5e-4),
        ("two_gaussians/tree/org", [0.2502, 0.2387], 1e-4),
    ],
)
def test_without_a_download(scores, cell, expected, tolerance):
    assert [row["score"] for row in scores(cell)] == pytest.approx(expected, abs=tolerance)


@pytest.mark.xfail(strict=True, reason="The paper's settings give 0.064 and 0.043.")
def test_the_linear_svm_on_two_gaussians(scores):
    ours = [row["score"] for row in scores("two_gaussians/svm_linear/org")]
    assert ours == pytest.approx([0.106, 0.084], abs=0.01)


def test_sms(scores, mirror, monkeypatch):
    monkeypatch.setenv("SKEWBENCH_MIRROR", str(mirror))
    assert 0.936 <= scores("sms_spam/logistic/org")[0]["score"] <= 0.945


def test_fraud(scores, mirror, monkeypatch):
    monkeypatch.setenv("SKEWBENCH_MIRROR", str(mirror))
    (row,) = scores("credit_fraud/tree/org")
    assert row["n_train"] == 284_807
    assert row["score"] == pytest.approx(0.8489, abs=1e-4)
    assert row["average_precision"] == pytest.approx(0.783, abs=1e-3)
    # The paper prints this under NearMiss. The tree's seed breaks ties between splits, which moves
    # it by 0.002; a raw `Amount` gives 0.832.
    assert scores("credit_fraud/tree/enn")[0]["score"] == pytest.approx(0.817, abs=3e-3)
