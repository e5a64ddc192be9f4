"""A table of many classes, through `compare`, the commands and the workflow."""

import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.metrics import confusion_matrix, f1_score
from typer.testing import CliRunner

import skewbench
from skewbench.cli.app import app
from skewbench.config.tables import TableOptions
from skewbench.data.files.cost_table import read_costs
from skewbench.data.files.load import load_table
from skewbench.errors import NotApplicable, SkewbenchError
from skewbench.evaluate.build import build
from skewbench.evaluate.classifiers import CLASSIFIERS
from skewbench.evaluate.export import export
from skewbench.evaluate.methods.method import load_method
from skewbench.evaluate.methods.registry import METHODS
from skewbench.evaluate.methods.task import Task
from skewbench.evaluate.spec import Budget
from skewbench.metrics import get_metric, ranking_scores

LABELS = ("<b>leak</b>", "jam", "none", "wear")


def faults(rows, seed=0):
    rng = np.random.default_rng(seed)
    heat, load, line = rng.normal(size=rows), rng.normal(size=rows), rng.choice([*"abc"], rows)
    odds = np.c_[2 * heat - 4, 2 * (line == "a") - 3, np.zeros(rows), 2 * load - 2.5]
    y = (softmax(odds, axis=1).cumsum(axis=1) < rng.random((rows, 1))).sum(axis=1)
    return pd.DataFrame({"heat": heat, "load": load, "line": line, "fault": np.array(LABELS)[y]})


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def compared(table, **others):
    quick = {"classifier": "logistic", "methods": "org", "progress": False, "cores": 1}
    return skewbench.compare(table, "fault", **quick | others)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    faults(1500).to_csv(folder / "old.csv", index=False)
    faults(3000, 1).to_csv(folder / "new.csv", index=False)
    result = compared(folder / "old.csv", methods="org,rus,rare_event", out=folder / "model")
    return folder, result


def test_the_result_holds_on_new_rows_and_after_storing(stored):
    (folder, result), new = stored, faults(3000, 1)
    model = skewbench.load(folder / "model")
    assert model.classes_.tolist() == list(LABELS)
    assert np.array_equal(model.predict_proba(new), result.model.predict_proba(new))
    assert model.predict_proba(new).sum(axis=1) == pytest.approx(1)
    shares = new.fault.value_counts(normalize=True).sort_index()
    assert model.predict_proba(new).mean(axis=0) == pytest.approx(shares, abs=0.02)
    places = (np.log(model.predict_proba(new)) + model.threshold_).argmax(axis=1)
    assert np.array_equal(model.predict(new), model.classes_[places])
    achieved = f1_score(new.fault, model.predict(new), average="macro")
    assert achieved == pytest.approx(result.decision.chosen.score, abs=0.04)
    assert result.decision.chosen.beats_no_skill
    assert set(result.table.metric) == {"f1_macro"}


def test_the_report_has_the_confusion_matrix_and_each_class(stored):
    folder, result = stored
    matrix = pd.read_csv(
        folder / "model/tables/confusion.csv", index_col=0, thousands=","
    ).to_numpy()
    assert matrix.sum(axis=1).tolist() == faults(1500).fault.value_counts().sort_index().tolist()
    classes = pd.read_csv(folder / "model/tables/classes.csv")
    assert classes.recall.tolist() == pytest.approx(np.diag(matrix) / matrix.sum(axis=1), abs=1e-6)
    assert classes.precision.tolist() == pytest.approx(
        np.diag(matrix) / matrix.sum(axis=0), abs=1e-6
    )
    assert "<b>leak" not in (folder / "model/report.html").read_text()
    assert "positive" not in repr(result)
    assert run("report", folder / "model").exit_code == 0


def test_the_commands(stored):
    folder, _ = stored
    facts = json.loads(run("inspect", folder / "old.csv", "--target", "fault", "--json").stdout)
    assert facts["classes"] == faults(1500).fault.value_counts().to_dict()
    assert "4 classes" in run("inspect", folder / "old.csv", "--target", "fault").stdout

    done = run("predict", folder / "model", folder / "new.csv", "--top", 400, "--reasons", 1)
    scored = pd.read_csv(io.StringIO(done.stdout))
    assert list(scored)[1:] == ["label", *(f"probability_{k}" for k in LABELS), "rank", "reason_1"]
    assert scored.probability_none.is_monotonic_increasing
    for label, column in ((LABELS[0], "heat"), ("wear", "load")):
        assert scored.reason_1[scored.label == label].str.startswith(column).mean() > 0.9
    with pytest.raises(SkewbenchError, match="needs two classes"):
        skewbench.load(folder / "model").score_rows(faults(5), threshold=0.5)

    assert run("check", folder / "model", folder / "new.csv").exit_code == 0
    swapped = faults(3000, 1).replace({"jam": "wear", "wear": "jam"})
    swapped.to_csv(folder / "swapped.csv", index=False)
    done = run("check", folder / "model", folder / "swapped.csv")
    assert done.exit_code == 3
    assert any("Recall of 'wear'" in n and "needs attention" in n for n in done.stdout.split("\n"))


def test_costs_give_the_label_of_least_expected_cost(stored, tmp_path):
    costs = pd.DataFrame(1 - np.eye(4), LABELS, LABELS).mul([40, 5, 1, 2], axis=0)
    costs.iloc[::-1].to_csv(tmp_path / "costs.csv")
    result, new = stored[1].decide(costs=tmp_path / "costs.csv"), faults(3000, 1)
    given = result.model.predict(new)
    assert np.array_equal(given, (result.model.predict_proba(new) @ costs).idxmin(axis=1))
    cost = (confusion_matrix(new.fault, given) * costs.to_numpy()).sum()
    saved = 1 - cost / costs.loc[new.fault].sum().min()
    assert saved == pytest.approx(result.decision.chosen.score, abs=0.1)
    assert "At your costs" in repr(result)


@pytest.mark.parametrize(
    "text",
    [
        ",1,2,none\n1,0,1.5,2\n2,3,0,4\nnone,5,6,0\n",
        "\ufefftrue;None;1.0;2\r\nNONE;;5;6\r\n1;2;;1,5\r\n2;4;3;\r\n",
    ],
)
def test_costs_as_people_save_them(text, tmp_path):
    (tmp_path / "costs.csv").write_bytes(text.encode())
    found = read_costs(tmp_path / "costs.csv", ("1", "2", "none"))
    assert found.tolist() == [[0, 1.5, 2], [3, 0, 4], [5, 6, 0]]


def test_one_class_against_the_rest_with_a_matrix_of_costs():
    costs = {"jam": {"not jam": 20}, "not jam": {"jam": 1}}
    result = compared(faults(600), positive="jam", costs=costs)
    assert (result.decision.metric, result.model.pos_label_) == ("savings:1:20", "jam")


@pytest.mark.parametrize("metric", ["log_loss", "roc_auc", "gmean"])
@pytest.mark.parametrize("method", ["threshold", "random_search"])
def test_other_goals(metric, method):
    result = compared(faults(500), metric=metric, methods=method, max_fits=10)
    assert result.decision.chosen.score > result.decision.no_skill
    assert set(result.model.predict(faults(500, 1))) == set(LABELS)


def test_labels_that_follow_from_nothing_have_no_skill():
    table = faults(600).assign(fault=faults(600, 1).fault)
    assert repr(compared(table)).startswith("Nothing clearly beats no skill")


@pytest.mark.parametrize(
    ("labels", "others", "message"),
    [
        (np.linspace(0, 1, 600), {}, "looks continuous"),
        (np.arange(600) % 60, {}, "looks continuous"),
        ([f"case {n}" for n in range(600)], {}, "like an identifier"),
        ([f"kind {n % 120}" for n in range(600)], {}, "the limit is 100 classes"),
        (["a"] * 300 + ["b"] * 297 + ["odd"] * 3, {}, r"'odd' \(3\)"),
        (np.arange(600) % 3, {"precision": 0.9}, "--positive"),
        (np.arange(600) % 3, {"metric": "f1"}, "f1_macro"),
    ],
)
def test_refusals(labels, others, message):
    with pytest.raises(SkewbenchError, match=message):
        compared(faults(600).assign(fault=labels), **others)


def test_a_class_in_one_group_is_named():
    table = faults(600).assign(plant=lambda t: np.where(t.fault == "jam", -1, t.index % 30))
    with pytest.raises(SkewbenchError, match=r"class 'jam' number .* \(in 1 groups"):
        compared(table, group="plant")


def test_only_a_column_that_follows_from_a_class_is_taken_for_a_leak():
    table = faults(2000).assign(repair=lambda t: t.load.where(t.fault != "none"))
    (warning,) = load_table(table, TableOptions(target="fault")).details["warnings"]
    assert "'repair' may give the target away: alone it separates 'none' from the rest" in warning


def test_numbers_are_classes_in_order_of_value():
    options = TableOptions(target="fault", kinds={"fault": "categorical"})
    data = load_table(faults(600).assign(fault=np.arange(600) % 60), options)
    assert data.labels == tuple(map(str, range(60)))
    assert np.array_equal(data.y, np.arange(600) % 60)


def task_of(classifier):
    table, entry = faults(500), CLASSIFIERS[classifier]
    params = entry.params | ({"n_estimators": 10} if entry.encoding == "native" else {})
    y = np.searchsorted(LABELS, table.fault)
    model = build(entry.estimator, params, random_state=0)
    X = table[["heat", "load"]].to_numpy()
    return Task(
        X, y, model, get_metric("f1_macro"), budget=Budget(max_fits=40, grid_size=1, members=3)
    )


@pytest.mark.parametrize(
    ("classifier", "method"),
    [
        *(
            ("tree", name)
            for name, info in METHODS.items()
            if info.storable and name not in ("cost_sensitive", "rl", "enn")
        ),
        *((name, "org") for name in CLASSIFIERS if name not in ("svm_rbf", "mlp")),
        ("svm_linear", "rus_bagging"),
    ],
)
def test_every_pair_can_be_stored(classifier, method):
    task, method = task_of(classifier), load_method(method)
    model = method.fit(task, **method.grid(task)[0]).model
    scorer = export(model, task.X)
    assert scorer.scores(task.X).shape == (500, 4)
    assert scorer.scores(task.X) == pytest.approx(ranking_scores(model, task.X), abs=1e-5)
    assert (parts := scorer.contributions(task.X)) is None or parts.shape == (500, 4, 2)


def test_a_sampler_that_loses_a_class_gives_no_score():
    with pytest.raises(NotApplicable, match="lack a class"):
        load_method("enn").fit(task_of("tree"))


def test_flaml_takes_many_classes():
    task = replace(task_of("tree"), budget=Budget(max_seconds=0.5))
    assert ranking_scores(load_method("flaml").fit(task).model, task.X).shape == (500, 4)


@pytest.mark.parametrize("pair", [("tree", "cost_sensitive"), ("logistic", "rl"), ("mlp", "org")])
def test_what_is_made_for_two_classes_is_not_applicable(pair):
    with pytest.raises(NotApplicable, match="Only binary"):
        load_method(pair[1]).fit(task_of(pair[0]))
