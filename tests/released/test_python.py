"""Each function, class and method of the manual is called, with each of its arguments."""

import gzip
import inspect
import socket
from pkgutil import resolve_name
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression

import skewbench
from skewbench.config.tables import TableOptions
from skewbench.data.files.load import load_table
from skewbench.data.load import load_dataset
from skewbench.metrics import get_metric
from tests.released.frozen import ATTRIBUTES, IMPORTS, NAMES

X, y = make_classification(200, 5, weights=[0.85], class_sep=2, flip_y=0, random_state=0)
POSITIVES = int(y.sum())
SEEDED = {"pos_label": 1, "random_state": 0}
WRAPPER = SEEDED | {"estimator": LogisticRegression()}
SEARCH = SEEDED | {"scoring": "f1", "max_fits": 40, "max_seconds": 600, "patience": 500}
# This solver has no fast path, so no kernel is compiled for it.
SEARCH |= {"estimator": LogisticRegression(solver="liblinear"), "n_jobs": 1, "verbose": False}
QUICK = {"classifier": "logistic", "methods": ["org"], "cores": 1, "progress": False}

USES = {}


def uses(name):
    """Register the function that uses this name. It returns an object with the attributes."""
    return lambda function: USES.setdefault(name, function)


@pytest.mark.parametrize("name", IMPORTS)
def test_each_import_works_with_each_argument(name, claims, result, tmp_path):
    target = resolve_name(name)
    signature = inspect.signature(target)
    passed = set()

    def call(*args, **kwargs):
        passed.update(signature.bind(*args, **kwargs).arguments)
        return target(*args, **kwargs)

    found, folder = result
    given = SimpleNamespace(claims=claims, result=found, saved=folder, scratch=tmp_path)
    made = USES[name](call, given)

    assert set(IMPORTS[name]) <= passed
    assert [word for word in ATTRIBUTES.get(name, []) if getattr(made, word) is None] == []
    parameters = signature.parameters
    by_place = [w for w in IMPORTS[name] if parameters[w].kind != inspect.Parameter.KEYWORD_ONLY]
    assert list(parameters)[: len(by_place)] == by_place


def skilled(classifier):
    assert metrics.matthews_corrcoef(y, classifier.fit(X, y).predict(X)) > 0.5
    return classifier


def resampled(sampler):
    kept, labels = sampler.fit_resample(X, y)
    assert np.array_equal(kept, X[sampler.sample_indices_]) and set(labels) == {0, 1}
    return sampler


@uses("skewbench:compare")
def compare(call, given):
    def run(**goal):
        return call(table=given.claims, target="outcome", **QUICK | goal)

    def flagged(found):
        return (found.model.predict(given.claims) == "fraud").mean()

    by_two_costs = run(cost_false_alarm=1, cost_miss=30)
    by_table = run(costs={"paid": {"paid": 0, "fraud": 1}, "fraud": {"paid": 30, "fraud": 0}})
    assert flagged(by_two_costs) == flagged(by_table) > flagged(run(precision="95%"))
    assert flagged(run(capacity="10%")) == pytest.approx(0.1, abs=0.04)

    notes = []
    found = run(
        metric="f2",
        methods=["org", "rus"],
        pick="logistic:rus",
        max_fits=20,
        minutes=5,
        seed=1,
        out=given.scratch,
        progress=notes.append,
        drop=["agent"],
    )
    rows = pd.read_csv(given.scratch / "results.csv")
    assert set(rows.metric) == {"f2"} and set(found.table.method) == {"org", "rus"} and notes
    assert len(found.model.predict(given.claims.drop(columns="agent"))) == 240
    assert "<iframe" in found._repr_html_()
    return found


@uses("skewbench:load")
def load(call, given):
    model = call(folder=given.saved, allow_drift=False)
    assert list(model.classes_) == ["fraud", "paid"] and model.pos_label_ == "fraud"
    assert model.threshold_ == given.result.model.threshold_
    return model


@uses("skewbench.api.result:Result.decide")
def decide(call, given):
    other = call(given.result, pick="logistic:rus", capacity="10%")
    assert (other.model.predict(given.claims) == "fraud").mean() == pytest.approx(0.1, abs=0.04)


@uses("skewbench.api.result:Result.save")
def save_result(call, given):
    call(given.result, folder=given.scratch)
    written = {path.name for path in given.scratch.iterdir()}
    assert written >= {"report.html", "decision.json", "recipe.json", "results.csv", "summary.csv"}


@uses("skewbench.advice.model:Model.save")
def save_model(call, given):
    call(given.result.model, folder=given.scratch)
    assert skewbench.load(given.scratch).threshold_ == given.result.model.threshold_


@uses("skewbench.advice.model:Model.predict_proba")
def predict_proba(call, given):
    chances = call(given.result.model, X=given.claims)
    assert metrics.roc_auc_score(given.claims.outcome == "fraud", chances[:, 0]) > 0.9
    one_row = given.claims.iloc[1].to_dict()
    assert call(given.result.model, one_row)[0] == pytest.approx(chances[1])


@uses("skewbench.advice.model:Model.predict")
def predict(call, given):
    assert (call(given.result.model, X=given.claims) == given.claims.outcome).mean() > 0.85


@uses("skewbench.advice.model:Model.score_rows")
def score_rows(call, given):
    rows = call(given.result.model, X=given.claims, top=200, reasons=1, threshold=0)
    assert list(rows) == ["line", "probability", "label", "rank", "reason_1"]
    assert len(rows) == 200 and set(rows.label) == {"fraud"}
    assert rows.reason_1.iloc[0].startswith("amount")


@uses("skewbench.advice.model:Model.check")
def check(call, given):
    assert call(given.result.model, X=given.claims, options=None).ok
    found = call(given.result.model, given.claims.assign(amount=given.claims.amount + 2))
    assert not found.ok and found.shifted == ["amount"]
    return found


@uses("skewbench:RareEventClassifier")
def rare_event(call, given):
    model = call(
        scoring="f2",
        costs=[[0, 1], [3, 0]],
        sampling="random",
        ratio=10,
        members=["shallow", "linear"],
        rates=False,
        categorical=[],
        n_jobs=1,
        verbose=False,
        **SEEDED,
    )
    assert set(skilled(model).weights_) <= {"shallow", "linear"}
    return model


@uses("skewbench:RareEventClassifier.fit")
def fit(call, given):
    model = skewbench.RareEventClassifier(members=["linear"], random_state=0)
    rows = np.arange(len(y))
    call(model, X=X, y=y, sample_weight=1.0 + y, groups=rows // 2, time=rows)
    assert metrics.roc_auc_score(y, model.predict_proba(X)[:, 1]) > 0.9


@uses("skewbench:RareEventClassifier.with_scoring")
def with_scoring(call, given):
    model = skewbench.RareEventClassifier(members=["linear"], random_state=0).fit(X, y)
    assert 0 < call(model, scoring="recall_at_top:0.05").predict(X).sum() < model.predict(X).sum()


@uses("skewbench:TrainableBaggingClassifier")
def trainable_bagging(call, given):
    model = call(n_estimators=2, reward="training", episodes=5, learning_rate=0.2, **SEARCH)
    assert len(skilled(model).estimators_) == 2 and model.n_fits_ <= 40
    return model


@uses("skewbench:SelfPacedEnsembleClassifier")
def self_paced(call, given):
    model = skilled(call(n_estimators=2, n_bins=3, ratio=2, **WRAPPER))
    assert [len(rows) for rows in model.estimators_samples_] == [3 * POSITIVES] * 2
    return model


@uses("skewbench:UnderBaggingClassifier")
def under_bagging(call, given):
    model = skilled(call(n_estimators=2, ratio=2, voting="hard", boost_rounds=2, **WRAPPER))
    assert set(model.predict_proba(X).ravel()) <= {0, 0.5, 1}


@uses("skewbench:BalanceCascadeClassifier")
def balance_cascade(call, given):
    model = skilled(call(n_estimators=2, ratio=1, cut="half", **WRAPPER))
    assert [len(pool) for pool in model.pools_] == [len(y) - POSITIVES, POSITIVES]
    return model


@uses("skewbench:CostSensitiveClassifier")
def cost_sensitive(call, given):
    model = skilled(call(scoring="f0.5", cv=2, n_weights=3, **WRAPPER))
    assert model.route_ == "parambath"
    return model


@uses("skewbench:ReinforcedClassifier")
def reinforced(call, given):
    training = {"steps": 30, "draws": 5, "cross_entropy_weight": 0.1, "learning_rate": 0.05}
    skilled(call(scoring="f1", **training, **WRAPPER))


@uses("skewbench:TrainableUnderSampler")
def trainable(call, given):
    gru = {"hidden": 4, "n_components": 3, "curriculum": False, "form": "code"}
    resampled(call(variant="published", **gru, **SEARCH))
    training = {"subset": "best", "episodes": 4, "learning_rate": 0.2, "contested": 20}
    sampler = resampled(call(variant="plus", reward="out_of_fold", cv=2, **training, **SEARCH))
    assert sampler.reward_ == "out_of_fold" and sampler.stop_reason_ == "max_fits"
    assert set(sampler.history_) >= {"fits", "seconds", "reward", "best"}
    return sampler


@uses("skewbench.sampling.policies.form:Form")
def form(call, given):
    options = dict.fromkeys(["two_outputs", "weak_pretraining", "standardised", "penalised"], True)
    options |= {"adds_mistakes": False, "gated": False, "majority_rate": 0.2}
    made = call(**options)
    assert {name: getattr(made, name) for name in options} == options
    resampled(skewbench.TrainableUnderSampler(variant="published", form=options, **SEARCH))


@uses("skewbench:RandomSearchUnderSampler")
def random_search(call, given):
    sampler = resampled(call(**SEARCH))
    assert sampler.n_fits_ == 40
    return sampler


@uses("skewbench:EvolutionaryUnderSampler")
def evolutionary(call, given):
    sampler = resampled(call(population=10, balance_penalty=0.2, drop_bias=False, **SEARCH))
    assert sampler.n_fits_ == 40
    return sampler


@uses("skewbench:HardMiningUnderSampler")
def hard_mining(call, given):
    sampler = resampled(call(scoring="f1", ratio=2, rounds=1, **WRAPPER))
    assert len(sampler.rounds_[0]) == 3 * POSITIVES
    return sampler


@uses("skewbench.data.load:load_dataset")
def dataset(call, given):
    vehicle = call(name="vehicle", allow_large=False)
    assert vehicle.X.shape == (846, 18) and vehicle.y.sum() == 217
    return vehicle


@uses("skewbench.data.files.load:load_table")
def table(call, given):
    found = call(path=given.claims, options=TableOptions(target="outcome"))
    assert np.array_equal(found.y, given.claims.outcome == "fraud")
    assert set(found.details) >= {"schema", "warnings", "ignored", "columns"}
    return found


@uses("skewbench.data.files.load:load_new_rows")
def new_rows(call, given):
    training = load_table(given.claims, TableOptions(target="outcome"))
    path = given.scratch / "new.csv"
    given.claims.to_csv(path, sep="~", index=False)
    rows = call(path=path, schema=training.details["schema"], options=TableOptions(separator="~"))
    assert list(rows.X) == list(training.X) and rows.X.amount.equals(training.X.amount)


@uses("skewbench.metrics:get_metric")
def metric(call, given):
    assert call(name="gmean")(np.array([1, 1, 1, 0]), np.array([1, 0, 0, 0])) == 3**-0.5


@uses("skewbench.reward.subset:SubsetReward")
def subset_reward(call, given):
    keep = np.arange(len(y)) % 3 > 0
    weights = 1.0 + y
    reward = call(
        estimator=LogisticRegression(),
        X=X,
        y=y,
        scoring=get_metric("f1"),
        X_eval=X[~keep],
        y_eval=y[~keep],
        sample_weight=weights,
        fast=False,
    )
    plain = LogisticRegression().fit(X[keep], y[keep], weights[keep])
    assert reward(keep) == pytest.approx(metrics.f1_score(y[~keep], plain.predict(X[~keep])))
    assert reward.path == "general" and reward(y == 0) == reward.worst
    return reward


@uses("skewbench.reward.pool:RewardPool")
def reward_pool(call, given):
    with call(reward=np.mean, n_jobs=None) as pool:
        assert pool.map(np.array([[True, False], [True, True]])).tolist() == [0.5, 1]


TRUTH = np.array([1, 0, 1, 1, 0, 0, 0, 0])
LABELS = np.array([1, 1, 1, 0, 0, 0, 0, 0])
RANKING = np.linspace(0.9, 0.1, 8)
CHANCES = np.c_[1 - RANKING, RANKING]
PRECISIONS, RECALLS, _ = metrics.precision_recall_curve(TRUTH, RANKING)
# What each metric is given, and its value. LABELS has one false alarm and one miss.
METRICS = {
    "mcc": (LABELS, metrics.matthews_corrcoef(TRUTH, LABELS)),
    "gmean": (LABELS, (2 / 3 * 4 / 5) ** 0.5),
    "balanced_accuracy": (LABELS, metrics.balanced_accuracy_score(TRUTH, LABELS)),
    "f1_macro": (LABELS, metrics.f1_score(TRUTH, LABELS, average="macro")),
    "f1": (LABELS, metrics.f1_score(TRUTH, LABELS)),
    "f0.5": (LABELS, metrics.fbeta_score(TRUTH, LABELS, beta=0.5)),
    "f2": (LABELS, metrics.fbeta_score(TRUTH, LABELS, beta=2)),
    "roc_auc": (RANKING, metrics.roc_auc_score(TRUTH, RANKING)),
    "average_precision": (RANKING, metrics.average_precision_score(TRUTH, RANKING)),
    "auprc_trapezoid": (RANKING, metrics.auc(RECALLS, PRECISIONS)),
    "savings:1:9": (LABELS, 1 - 10 / 5),
    "savings:1:9:0.5": (LABELS, 1 - 10 / (0.5 * 5 + 0.5 * 27)),
    "recall_at_precision:0.9": (RANKING, 1 / 3),
    "recall_at_top:0.25": (RANKING, 1 / 3),
    "neg_log_loss": (CHANCES, -metrics.log_loss(TRUTH, CHANCES)),
    "costs:0:1:9:0": (LABELS, 1 - 10 / 5),
}


@pytest.mark.parametrize("name", NAMES["metrics"])
def test_each_metric_keeps_its_meaning(name):
    predicted, expected = METRICS[name]
    assert get_metric(name)(TRUTH, predicted) == pytest.approx(expected)


def vehicles_in_a_mirror(folder):
    labels = np.repeat(["bus", "saab", "opel", "van"], [218, 217, 212, 199])
    for letter, part in zip("abcdefghi", np.array_split(np.arange(846), 9), strict=True):
        text = "".join(f"{row} {row % 7} {labels[row]}\n" for row in part)
        (folder / f"xa{letter}.dat.gz").write_bytes(gzip.compress(text.encode()))


def mirror(folder, monkeypatch):
    vehicles_in_a_mirror(folder)
    monkeypatch.setenv("SKEWBENCH_MIRROR", str(folder))
    assert load_dataset("vehicle_uci").y.sum() == 217


def cache(folder, monkeypatch):
    monkeypatch.setenv("SKEWBENCH_CACHE", str(folder / "cache"))
    mirror(folder, monkeypatch)
    assert any(path.is_file() for path in (folder / "cache").rglob("*"))


def offline(folder, monkeypatch):
    monkeypatch.setenv("SKEWBENCH_OFFLINE", "1")
    with pytest.raises(ValueError, match="SKEWBENCH_OFFLINE"):
        load_dataset("sms_spam")


def timeout(folder, monkeypatch):
    monkeypatch.delenv("SKEWBENCH_OFFLINE")
    monkeypatch.setenv("SKEWBENCH_TIMEOUT", "soon")
    with pytest.raises(ValueError, match="SKEWBENCH_TIMEOUT cannot be 'soon'"):
        load_dataset("sms_spam")


def backbone(folder, monkeypatch):
    images = folder / "retinopathy/train"
    images.mkdir(parents=True)
    Image.new("RGB", (8, 8)).save(images / "10_left.jpeg")
    (images.parent / "trainLabels.csv").write_text("image,level\n10_left,0\n")
    monkeypatch.setenv("SKEWBENCH_MIRROR", str(folder))
    monkeypatch.setenv("SKEWBENCH_BACKBONE", str(folder / "my_network"))
    with pytest.raises(ValueError, match="my_network"):
        load_dataset("retinopathy")


VARIABLES = {
    "SKEWBENCH_MIRROR": mirror,
    "SKEWBENCH_CACHE": cache,
    "SKEWBENCH_OFFLINE": offline,
    "SKEWBENCH_TIMEOUT": timeout,
    "SKEWBENCH_BACKBONE": backbone,
}


@pytest.mark.parametrize("name", NAMES["variables"])
def test_each_variable_has_its_effect(name, tmp_path, monkeypatch):
    def refuse(*args, **kwargs):
        pytest.fail("The test tried to use the network.")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    VARIABLES[name](tmp_path, monkeypatch)
