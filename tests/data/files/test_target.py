import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.metrics import roc_auc_score

from skewbench.data.dataset import Dataset
from skewbench.data.files.leaks import find_leaks


@pytest.mark.parametrize(
    ("common", "rare", "labels"),
    [
        ([0], [1], ("0", "1")),
        ([1], [-1], ("1", "-1")),
        (["0.0", "0"], ["3.0", "3"], ("0", "3")),
        ([False], [True], ("False", "True")),
        (["No", "no", "N", "No"], ["Yes", "TRUE", "1", "Yes"], ("No", "Yes")),
        (["<=50K", "<=50K", "<=50K."], [">50K"], ("<=50K", ">50K")),
        (["none"], ["fraud"], ("none", "fraud")),
        (["-"], ["+"], ("-", "+")),
    ],
)
def test_labels_of_any_type(frame, load, common, rare, labels):
    dataset = load(frame.assign(status=(rare * 12)[:12] + (common * 48)[:48]))
    assert dataset.labels == labels
    assert dataset.y.tolist() == [1] * 12 + [0] * 48


def test_positive_may_be_the_majority_in_any_case(frame, load):
    dataset = load(frame, positive="OK")
    assert (dataset.labels, dataset.y.sum()) == (("fraud", "ok"), 48)


def test_one_against_the_rest(load):
    wine = load_wine(as_frame=True).frame
    assert load(wine, target="target").labels == ("0", "1", "2")
    dataset = load(wine, target="target", positive=2)
    assert dataset.labels == ("not 2", "2")
    np.testing.assert_array_equal(dataset.y, wine.target == 2)
    np.testing.assert_array_equal(dataset.X, wine.drop(columns="target"))


def test_rows_without_a_label_are_left_out(frame, load):
    frame.loc[[0, 1], "status"] = ["", "N/A"]
    dataset = load(frame, time="joined")
    assert dataset.X.age.tolist() == frame.age[2:].tolist()
    assert len(dataset.y) == len(dataset.time) == 58
    assert "Left out 2 rows with a missing label." in dataset.notes


def test_unusable_targets(frame, refusal):
    assert "only 'ok'" in refusal(frame.assign(status="ok"))
    assert "no labels" in refusal(frame.assign(status=""))
    assert "3 positive ('fraud') and 12 negative" in refusal(frame[:15])
    assert "Did you mean 'fraud'" in refusal(frame, positive="frod")


def test_leaks_are_pointed_out_and_kept(load):
    rng = np.random.default_rng(0)
    y = np.arange(2000) < 100
    few = np.arange(2000) < 8
    table = pd.DataFrame(
        {
            "score": y + rng.normal(0, 0.2, 2000),
            "outcome": np.where(y, rng.choice(list("ab"), 2000), rng.choice(list("cd"), 2000)),
            "flag": few.astype(int),
            "refund": np.where(np.arange(2000) < 30, rng.random(2000) + 1, 0),
            "closed": np.where(few, "2024-01-01", ""),
            "honest": y + rng.normal(0, 1, 2000),
            "shop": rng.integers(0, 700, 2000).astype(str).astype(object) + "-shop",
            "status": y,
        }
    )
    dataset = load(table)
    warnings = {text.split("'")[1]: text for text in dataset.details["warnings"]}
    assert list(warnings) == ["score", "outcome", "flag", "refund", "closed"]
    assert f"ROC AUC {roc_auc_score(y, table.score):.3f}" in warnings["score"]
    assert "8 of the 8 rows where it is 1 are 'True'" in warnings["flag"]
    assert "30 of the 30 rows where it is not 0" in warnings["refund"]
    assert list(dataset.X) == list(table)[:-1]


@pytest.mark.parametrize("categories", [2, 10, 50, 150])
def test_noise_is_no_leak(categories):
    rng, y = np.random.default_rng(0), (np.arange(200) < 20).astype(int)
    for _ in range(50):
        noise = pd.Series(rng.integers(0, categories, 200))
        table = pd.DataFrame({"word": noise.astype(str), "number": noise.astype(float), "y": y})
        assert not find_leaks(Dataset.from_frame(table, "y"))
