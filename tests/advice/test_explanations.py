import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.frozen import FrozenEstimator
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.metrics import check_scoring, roc_auc_score
from sklearn.model_selection import cross_val_score

import skewbench
from skewbench.errors import SkewbenchError

FORMAT_2 = Path(__file__).parents[1] / "stored" / "format_2"


def assert_adds_up(model, rows, label):
    chances = model.predict_proba(rows)[:, model.classes_.tolist().index(label)]
    table = model.contributions(rows, label)
    assert list(table) == [*model.feature_names_in_, "baseline"]
    is_resolved = chances < 1 - 1e-8
    sums = table.sum(axis=1).to_numpy()
    assert sums[is_resolved] == pytest.approx(logit(chances[is_resolved]), abs=1e-6)
    assert table.baseline.nunique() == 1
    return table.drop(columns="baseline")


@pytest.fixture(scope="module")
def result(advised, claims):
    return advised(claims(1500), "rus", "lightgbm_small", "outcome", random_folds=True)


@pytest.fixture(scope="module")
def model(result, tmp_path_factory):
    folder = tmp_path_factory.mktemp("explained")
    result.model.save(folder)
    return skewbench.load(folder)


def test_contributions_start_from_a_typical_row_whatever_was_sampled(model, claims):
    rows = claims(1000, 1).set_axis(range(7, 1007))
    table = assert_adds_up(model, rows, "Fraud")
    assert table.index.equals(rows.index)
    assert table.mean().abs().max() < 0.1
    assert (table.amount[rows.amount > 600] > 0).mean() > 0.95
    pd.testing.assert_frame_equal(model.contributions(rows), -model.contributions(rows, "OK"))
    with pytest.raises(SkewbenchError, match="Did you mean 'Fraud'"):
        model.contributions(rows, "fraud")


def test_a_linear_models_contributions_are_its_slopes_times_the_distance(advised, draw):
    rows = draw(600).rename(columns={"c": "baseline"})
    model = advised(rows, "class_weight", random_folds=True).model
    odds = logit(model.predict_proba(rows)[:, 1])
    centred = (rows - rows.mean()).drop(columns="y")
    expected = centred * np.linalg.lstsq(centred, odds)[0]
    table = model.contributions(rows)
    pd.testing.assert_frame_equal(table, expected.assign(baseline_=odds.mean()), atol=1e-6)
    sizes = expected.abs().mean()
    assert model.feature_importances_ == pytest.approx((sizes / sizes.sum()).to_numpy())


@pytest.mark.parametrize("method", ["easy_ensemble", "balance_cascade"])
def test_votes_and_averages_add_up_too(advised, draw, method):
    rows = draw(300, shift=-2.5)
    table = assert_adds_up(advised(rows, method, random_folds=True).model, rows, 1)
    assert np.corrcoef(table.a, rows.a)[0, 1] > 0.7


def test_each_of_many_classes_adds_up_and_goes_to_its_own_column(advised, draw):
    rows = draw(900).assign(y=lambda r: np.select([r.a > 1.2, r.b > 1.2], ["p", "q"], "none"))
    model = advised(rows, "org", random_folds=True).model
    tables = {label: assert_adds_up(model, rows, label) for label in model.classes_}
    assert [tables[label].abs().mean().idxmax() for label in "pq"] == ["a", "b"]
    own = model.predict_proba(rows)[model.predict(rows)[:, None] == model.classes_]
    assert expit(model.contributions(rows).sum(axis=1)).to_numpy() == pytest.approx(own)


@pytest.mark.parametrize("name", ["rare_event", "many_classes", "logistic"])
def test_a_model_of_format_2_adds_up_and_has_no_importances(name):
    model = skewbench.load(FORMAT_2 / name)
    assert_adds_up(model, FORMAT_2 / "new.csv", model.classes_[0])
    assert not hasattr(model, "feature_importances_")


def test_a_model_that_cannot_say_names_another_way():
    with pytest.raises(SkewbenchError, match=r"no contributions for kNN.*permutation_importance"):
        skewbench.load(FORMAT_2 / "knn").contributions(FORMAT_2 / "new.csv")


@pytest.mark.parametrize(
    ("words", "gap", "written"),
    [
        ("urgent late lost parcel refund thanks twice", " ", "thanks URGENT parcel"),
        ("紧急 迟到 丢失 包裹 退款 谢谢 两次", "", "谢谢紧急包裹"),
    ],
)
def test_a_texts_reason_names_its_words(advised, words, gap, written):
    rng = np.random.default_rng(0)
    telling = words.split()[0]
    notes = pd.Series([gap.join(rng.choice(words.split(), 3)) for _ in range(400)])
    y = rng.random(400) < np.where(notes.str.contains(telling), 0.6, 0.02)
    rows = pd.DataFrame({"note": notes, "y": y})
    result = advised(rows, "org", kinds={"note": "text"}, random_folds=True)
    reason = result.model.score_rows({"note": written}, reasons=1).reason_1[0]
    assert reason.startswith(f"note has '{telling.upper()}'")
    assert result.decision.drivers[0].highest == telling


def test_scikit_learns_tools_take_the_stored_model(model, claims):
    rows = claims(400, 1)
    X, y = rows.drop(columns=["outcome", "claim_id"]), rows.outcome
    auc = roc_auc_score(y == "Fraud", model.predict_proba(X)[:, 0])
    assert check_scoring(scoring="roc_auc")(model, X, y) == pytest.approx(auc)
    assert model.score(X, y) == check_scoring(scoring="accuracy")(model, X, y)
    assert cross_val_score(FrozenEstimator(model), X, y, scoring="roc_auc", cv=2).min() > 0.7
    found = permutation_importance(model, X, y, scoring="roc_auc", n_repeats=2, random_state=0)
    assert X.columns[found.importances_mean.argmax()] == "amount"
    assert model.feature_names_in_[model.feature_importances_.argmax()] == "amount"
    curve = partial_dependence(model, X, ["amount"], custom_values={"amount": [400.0, 700.0]})
    assert curve.average[0, 0] > curve.average[0, 1]  # of classes_[1], which is OK
    with pytest.raises(SkewbenchError, match="FrozenEstimator"):
        model.fit(X, y)


def test_explaining_imports_no_more_than_scoring(advised, draw, tmp_path):
    advised(draw(300), "org", random_folds=True).model.save(tmp_path)
    code = (
        f"import sys, skewbench; model = skewbench.load({str(tmp_path)!r})\n"
        "model.contributions({'a': 1, 'b': 1, 'c': 1}); print('sklearn' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_the_estimator_explains_from_a_typical_row_and_not_from_the_kept_ones():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(40_000, 3)), columns=list("abc")).assign(same=1.0)
    y = rng.random(len(X)) < expit(2 * X.a + X.b - 7.5)
    model = skewbench.RareEventClassifier(members=["shallow"], random_folds=True, random_state=0)
    stored = pickle.dumps(model.fit(X, y))
    rows = X[:2100]
    table = assert_adds_up(model, rows, True)
    assert len(model.sample_indices_) < 6000 and table.mean().abs().max() < 0.1
    assert (table.a[rows.a > 1] > 0).mean() > 0.95 and not table.same.any()
    sizes = table.abs().mean()
    assert model.feature_importances_ == pytest.approx((sizes / sizes.sum()).to_numpy(), abs=0.04)
    pd.testing.assert_frame_equal(
        pickle.loads(stored).contributions(rows), model.contributions(rows)
    )
    # No training row is in the pickle: its first two values would stand side by side.
    assert not any(row.tobytes() in stored for row in X[["a", "b"]][:400].to_numpy("f4"))


def test_the_estimator_adds_up_with_rates_dates_derived_columns_and_many_classes():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1200, 2)), columns=["a", "b"])
    X["shop"] = pd.Categorical(rng.integers(60, size=1200))
    X["till"] = rng.choice(["front", "back"], 1200)
    X["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(300, size=1200), "D")
    y = np.select([(X.a - X.b).abs() < 0.2, X.shop.cat.codes < 6], ["near", "shop"], "none")
    model = skewbench.RareEventClassifier(
        members=["shallow", "linear"], random_folds=True, random_state=0
    ).fit(X, y)
    assert model.derived_ and max(map(len, model.scorer_.rates.columns)) == 2
    rows = X[:200]
    assert assert_adds_up(model, rows, "near").abs().mean().idxmax() in ("a", "b")
    assert assert_adds_up(model, rows, "shop").abs().mean().idxmax() == "shop"
    own = model.predict_proba(rows)[model.predict(rows)[:, None] == model.classes_]
    assert expit(model.contributions(rows).sum(axis=1)).to_numpy() == pytest.approx(own)


def test_the_report_knows_how_the_leading_columns_act(result):
    amount, shop = result.decision.drivers[:2]
    sizes = dict(amount.effects)
    assert sizes.pop("missing") and next(iter(sizes.values())) < 0 < list(sizes.values())[-1]
    assert (shop.column, shop.highest, len(shop.effects)) == ("shop", "north", 3)
