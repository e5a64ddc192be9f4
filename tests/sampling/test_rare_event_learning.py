"""Kinds of table that plain boosters get wrong."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks import generated
from skewbench import RareEventClassifier
from skewbench.classifiers.rare.keep import rows_wanted


def ours(**arguments):
    return RareEventClassifier(random_state=0, random_folds=True, **arguments)


def precision(model, X, y, cut):
    chances = model.fit(X[:cut], y[:cut]).predict_proba(X[cut:])[:, 1]
    return average_precision_score(y[cut:], chances)


@pytest.mark.parametrize("member", ["shallow", "linear"])
def test_events_in_both_tails_are_seen(member):
    X, y = generated.tails(25_000, 1)
    plain = LGBMClassifier(n_estimators=30, verbose=-1, n_jobs=1)
    assert precision(ours(members=[member]), X, y, 5000) > 0.95 * precision(plain, X, y, 5000)


def test_a_narrow_band_is_seen():
    X, y = generated.band(25_000, 1)
    assert precision(ours(members=["shallow"]), X, y, 5000) > 0.65


@pytest.mark.parametrize(
    ("table", "column"),
    [
        (generated.coordinates, {"x0 - x1", "x1 - x0"}),
        (generated.ratios, {"debt / income", "income / debt"}),
        (generated.deviations, {"price - its mean by product"}),
        (generated.crosses, {"rate by origin and target", "rate by target and origin"}),
    ],
)
def test_a_derived_column_stays_where_it_helps(table, column):
    X, y = table(8000, 1)
    model = ours(members=["shallow"])
    without = ours(members=["shallow"], derived=False)
    assert precision(model, X, y, 4000) > 1.1 * precision(without, X, y, 4000)
    assert column & set(model.derived_) and without.derived_ == []

    # What it adds goes to the user's own columns, and all of that makes up the log-odds.
    rows = model.encoding_(X[:50])
    parts = model.scorer_.contributions(rows)
    assert parts.shape == (50, X.shape[1])
    assert np.ptp(model.scorer_.scores(rows) - parts.sum(axis=1)) < 1e-9


@pytest.mark.parametrize("table", [generated.ratios, generated.deviations])
def test_onnx_derives_the_same_columns(table, tmp_path):
    runtime = pytest.importorskip("onnxruntime")
    X, y = table(3000, 1)
    model = ours(members=["shallow", "linear"]).fit(X, y)
    assert model.derived_
    new = X[:200].copy()
    new.iloc[:3, :2] = np.nan
    new.iloc[3:6, 0] = 0
    model.to_onnx(tmp_path / "model.onnx")
    session = runtime.InferenceSession(tmp_path / "model.onnx")
    columns = {given.name: new[given.name] for given in session.get_inputs()}
    inputs = {
        name: (own if own.dtype.kind == "f" else own.fillna("")).to_numpy()[:, None]
        for name, own in columns.items()
    }
    given = session.run(["probabilities"], inputs)[0]
    assert given == pytest.approx(model.predict_proba(new), abs=1e-6)


def test_nothing_is_derived_from_noise():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1500, 5))).add_prefix("x")
    X["kind"] = rng.choice(list("abcde"), 1500)
    assert ours().fit(X, rng.random(1500) < expit(X.x0 - 3)).derived_ == []


def test_no_mean_is_stored_for_a_level_that_few_rows_show():
    X, y = generated.deviations(3000, 1)
    hidden = X.index[X["product"] == "p0"]
    X.loc[hidden[4:], "price"] = np.nan
    model = ours(members=["shallow"]).fit(X, y)
    means = next(c.means for c in model.scorer_.inner.derived if c.operation == "deviation")
    assert np.isnan(means[model.encoding_.levels[0].index("p0")])
    assert np.isfinite(means).sum() == X["product"].nunique() - 1


def test_a_split_takes_one_level_however_many_there_are():
    rng = np.random.default_rng(0)
    codes = rng.integers(1100, size=9000)
    y = rng.random(len(codes)) < expit(2 * rng.normal(size=1100)[codes] - 4)
    model = ours(members=["shallow"], categorical=[0], rates=False).fit(codes[:, None], y)
    splits = model.scorer_.inner.members[0].booster.trees_to_dataframe().threshold.dropna()
    assert len(splits) and not splits.str.contains("|", regex=False).any()


def test_a_giant_weight_is_cut_and_a_heavy_class_is_not():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(5000, 3))
    y = rng.random(5000) < expit(2 * X[:, 0] * X[:, 1] - 4)
    weight = np.ones(2500)
    weight[np.flatnonzero(~y)[:3]] = 1e6
    with pytest.warns(UserWarning, match="sample_weight of 3 rows is over 50 times"):
        model = ours().fit(X[:2500], y[:2500], sample_weight=weight)
    assert roc_auc_score(y[2500:], model.decision_function(X[2500:])) > 0.8
    heavy = ours(members=["linear"]).fit(X, y, sample_weight=np.where(y, 1000, 1))
    assert heavy.predict_proba(X)[:, 1].mean() > 0.9


def test_by_default_the_ratio_falls_as_rare_rows_get_plentiful():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60_000, 1))
    y = np.arange(60_000) < 2500
    for ratio, wanted in ((None, 20_000), (20, 50_000)):
        model = ours(members=["linear"], sampling="random", ratio=ratio).fit(X, y)
        assert len(model.sample_indices_) - 2500 == pytest.approx(wanted, rel=0.03)


@pytest.mark.parametrize(
    ("rare", "common", "wanted"),
    [(10_000, 800_000, 40_000), (10_000, 10_000_000, 100_000), (1000, 10_000_000, 20_000)],
)
def test_a_huge_table_keeps_a_hundredth_of_its_common_rows_up_to_a_ratio_of_20(
    rare, common, wanted
):
    assert rows_wanted(rare, common, None) == wanted
