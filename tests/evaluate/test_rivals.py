"""Other libraries' models as methods. Those outside the lock files are skipped where missing."""

import re
import sys
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from imblearn.ensemble import EasyEnsembleClassifier
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from skewbench.config.entries import MethodEntry
from skewbench.data.dataset import Dataset
from skewbench.evaluate.methods import rivals
from skewbench.evaluate.methods.method import load_method
from skewbench.evaluate.methods.task import Task
from skewbench.evaluate.spec import Budget
from skewbench.metrics import get_metric
from skewbench.models.boosters import LightGBM

AP = get_metric("average_precision")


@pytest.fixture(scope="module")
def shops():
    """Only the category tells the classes apart, and both columns have gaps."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"size": rng.normal(size=600), "shop": rng.choice(list("abcdef"), 600)})
    frame["y"] = rng.random(600) < expit(5 * frame.shop.isin(["c"]) - 4)
    frame.loc[::19, ["size", "shop"]] = None
    return Dataset.from_frame(frame, "y")


@pytest.mark.parametrize(
    ("method", "module"),
    [("ebm", "interpret"), ("chimeraboost", "chimeraboost"), ("autogluon", "autogluon")],
)
def test_a_heavy_rival_reads_categories_and_gaps(method, module, run, splits_of, shops):
    pytest.importorskip(module, reason=f"{module} is not among the locked packages")
    row = run(method, splits_of(shops)[0], inner_folds=2, members=2).iloc[0]
    assert row.status == "ok", row.message
    assert row.roc_auc > 0.8 and row.score_tuned > 0.4 and row.log_loss < 0.4


@pytest.mark.skipif(bool(find_spec("autogluon")), reason="this is AutoGluon's environment")
def test_autogluon_names_its_environment(run, splits_of, clouds):
    assert "--sdm conda" in run("autogluon", splits_of(clouds)[0]).message[0]


def test_a_missing_rival_names_its_extra(run, splits_of, clouds, monkeypatch):
    monkeypatch.setitem(sys.modules, "chimeraboost", None)
    assert '".[rivals]"' in run("chimeraboost", splits_of(clouds)[0]).message[0]


def test_flaml_gets_the_time_that_it_asks_for(clouds, monkeypatch):
    pytest.importorskip("flaml")
    task = Task(*clouds, None, AP, budget=Budget(max_fits=10))
    rivals.flaml(replace(task, by_clock=False))  # so that no import takes from its time
    monkeypatch.setattr(rivals, "FLAML_SECONDS", 0.5)
    got, necessary = map(float, re.findall(r"(\S+) s\b", rivals.flaml(task).message))
    assert got == max(0.5, necessary) and necessary > 0


def test_flaml_writes_no_files(clouds, tmp_path, monkeypatch):
    pytest.importorskip("flaml")
    pytest.importorskip("catboost")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("shutil.rmtree", lambda *_, **__: None)  # as if the job were killed
    rivals._flaml_search(Task(*clouds, None, AP), max_iter=1, estimator_list=["catboost"])
    assert not list(tmp_path.iterdir())


def test_the_average_is_plain(clouds):
    members = LightGBM(n_estimators=10), LogisticRegression(tol=1e-6)
    model = load_method("logistic_average").fit(Task(*clouds, members[0], AP)).model
    each = [member.fit(*clouds).predict_proba(clouds[0]) for member in members]
    assert model.predict_proba(clouds[0]) == pytest.approx(np.mean(each, axis=0))


def test_a_whole_estimator_runs_as_given(clouds):
    entry = MethodEntry(
        estimator="imblearn.ensemble.EasyEnsembleClassifier", params={"n_estimators": 1}
    )
    model = load_method("easy", entry).fit(Task(*clouds, None, AP, seed=3)).model
    assert model.get_params() == EasyEnsembleClassifier(1, random_state=3).get_params()


@pytest.mark.parametrize("method", ["rus", "smote", "random_search"])
def test_a_remedys_probabilities_are_corrected(method, run, splits_of):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 2))
    split = splits_of((X, rng.random(2000) < expit(X[:, 0] - 3.5)))[0]
    ranked = {"metrics": ["roc_auc"], "grid_size": 1, "max_fits": 10}
    plain, remedy = (run(name, split, "lightgbm_small", **ranked) for name in ("org", method))
    assert remedy.log_loss_calibrated[0] == pytest.approx(plain.log_loss[0], rel=0.2)
    assert method == "random_search" or remedy.log_loss[0] > 2 * plain.log_loss[0]
