import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.datasets import make_classification

from skewbench.errors import SkewbenchError
from skewbench.evaluate.methods import rivals
from skewbench.evaluate.methods.method import load_method
from skewbench.evaluate.methods.task import Task
from skewbench.evaluate.spec import Budget
from skewbench.metrics import get_metric, ranking_scores
from skewbench.models.boosters import CatBoost, LightGBM, XGBoost, lightgbm_threads
from skewbench.models.encoding import OneHotEncoding, OrdinalEncoding

AP = get_metric("average_precision")
rng = np.random.default_rng(0)
FRAME = pd.DataFrame({"size": rng.normal(size=900), "shop": rng.choice(list("abcdef"), 900)})
y = (rng.random(900) < expit(2 * FRAME["size"] + 2 * FRAME.shop.isin(["b", "e"]) - 4)).to_numpy(int)
FRAME.loc[::9, ["size", "shop"]] = None
ORDINAL = OrdinalEncoding.fit(FRAME, {"size": "numeric", "shop": "categorical"})
ONE_HOT = OneHotEncoding.fit(ORDINAL, FRAME)
X = ORDINAL(FRAME)


def test_the_ordinal_encoding_keeps_gaps_and_codes():
    assert ORDINAL.categorical == (1,)
    assert np.array_equal(np.isnan(X), FRAME.isna())
    assert pd.crosstab(X[:, 1], FRAME.shop).gt(0).sum().eq(1).all()


def test_lightgbm_is_the_librarys_own_classifier():
    from lightgbm import LGBMClassifier

    theirs = LGBMClassifier(verbose=-1, n_jobs=1, random_state=0).fit(X, y, categorical_feature=[1])
    assert LightGBM((1,)).fit(X, y).predict_proba(X) == pytest.approx(theirs.predict_proba(X))


@pytest.mark.parametrize("kind", [LightGBM, XGBoost, CatBoost])
def test_a_booster_stops_early_and_ranks(kind):
    pytest.importorskip(kind.__name__.lower())
    model = kind((1,), n_estimators=500, learning_rate=0.2)
    model.fit(X[:600], y[:600], validation=(X[600:], y[600:]))
    assert 1 < model.rounds_ < 200
    assert AP(y[600:], model.decision_function(X[600:])) > 3 * y.mean()


TASK = Task(X, y, LightGBM((1,), n_estimators=20), AP, protocol="heldout", categorical=(1,))
TASK = replace(TASK, X_numeric=ONE_HOT(FRAME), blocks=tuple(ONE_HOT.blocks))


@pytest.mark.parametrize("name", ["rus", "nearmiss", "tomek", "enn"])
def test_samplers_that_pick_rows_hand_on_the_ordinal_encoding(name):
    method = load_method(name)
    fitted = method.fit(TASK, **method.grid(TASK)[0])
    theirs = LightGBM((1,), n_estimators=20).fit(X[fitted.kept], y[fitted.kept])
    assert len(fitted.kept) < len(y)
    assert np.array_equal(fitted.model.decision_function(X), theirs.decision_function(X))


@pytest.mark.parametrize(
    "name", ["borderline_smote", "smote_enn", "balanced_forest", "rusboost", "rare_event", "flaml"]
)
def test_the_rivals_have_skill(name):
    if name == "flaml":
        pytest.importorskip("flaml")
    method = load_method(name)
    task = TASK if method.info.own_model == "native" else TASK.numeric
    part = replace(task.on(np.arange(600)), budget=Budget(max_seconds=1))
    fitted = method.fit(part, **method.grid(part)[0])
    models = [fitted.model, *([fitted.replay(np.arange(500))] if fitted.replay else [])]
    assert all(AP(y[600:], ranking_scores(model, task.X[600:])) > 2 * y.mean() for model in models)


def test_rusboost_keeps_going_on_a_rare_class():
    rows, rare = make_classification(2000, weights=[0.96], random_state=0)
    fitted = load_method("rusboost").fit(Task(rows, rare, LightGBM(), AP))
    assert fitted.fits > 20


def test_flaml_copes_with_grouped_rows_that_are_sorted_by_class():
    pytest.importorskip("flaml")
    pytest.importorskip("catboost")
    rows, rare = make_classification(600, weights=[0.95], flip_y=0, random_state=0)
    order = np.argsort(rare)
    task = Task(rows[order], rare[order], LightGBM(), AP, groups=np.arange(600))
    found = rivals._flaml_search(task, max_iter=1, estimator_list=["catboost"])
    assert AP(rare, found.predict_proba(rows)[:, 1]) > 0.5


def test_flaml_copes_with_a_class_that_some_of_its_folds_lack():
    pytest.importorskip("flaml")
    rows, labels = make_classification(300, n_classes=3, n_informative=5, random_state=0)
    labels[:2] = 3
    task = Task(rows, labels, LightGBM(), AP, groups=np.arange(300))
    found = rivals._flaml_search(task, max_iter=2, estimator_list=["rf"], eval_method="holdout")
    assert found.model.best_loss < np.log(4)
    assert found.predict_proba(rows).shape == (300, 4)


@pytest.mark.parametrize(("platform", "threads"), [("darwin", 1), ("linux", 4)])
def test_lightgbm_keeps_to_one_thread_beside_torch_on_macos(monkeypatch, platform, threads):
    monkeypatch.setitem(sys.modules, "torch", sys.modules.get("torch"))
    monkeypatch.setattr(sys, "platform", platform)
    assert lightgbm_threads(4) == threads


@pytest.mark.parametrize(
    ("kind", "params", "message"),
    [
        (LightGBM, {"num_leafs": 2}, "Did you mean 'num_leaf'"),
        (LightGBM, {"class_weight": "balanced"}, "Unknown LightGBM parameter 'class_weight'"),
        (LightGBM, {"eta": 0.3, "learning_rate": 0.1}, "`eta` is `learning_rate`"),
        (XGBoost, {"max_dept": 2}, "Did you mean 'max_depth'"),
        (CatBoost, {"dept": 2}, "dept"),
    ],
)
def test_a_parameter_is_never_ignored(kind, params, message):
    pytest.importorskip(kind.__name__.lower())
    with pytest.raises((SkewbenchError, TypeError), match=message):
        kind(**params).fit(X, y)
